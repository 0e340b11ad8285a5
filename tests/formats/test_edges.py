import bz2
import gzip
import lzma
import random

import networkx as nx
import numpy as np
import pytest

import nbdask as nb
from nbdask.formats import text

TRIANGLE = ["1~2", "1~3", "2~3"]
PEOPLE = ["ann~bob", "ann~cy", "bob~cy"]
RING = "".join(f"{a},{b}\n" for a, b in zip("abcdefghijkl", "bcdefghijkla", strict=True))


@pytest.mark.parametrize(
    "content",
    [
        "1 2\n2 3\n3 1",
        "1\t2\n2 3\n  3   1  \n",
        "\ufeff1,2\r\n2,3\r3,1\n\n\n",
        '"1";"2"\n"2";"3"\n;\n"3";"1"\n',
        "1|2\n2|3\n3|1\n",
        "1, 2,\n2, 3,\n3, 1,\n",
        "# a comment\n1 2\n  % another\n2 3\n \n3 1\n",
        "Source,Target\n1,2\n2,3\n3,1\n",
        "target,source\n1,2\n2,3\n3,1\n",
        "FromNodeId ToNodeId\n1 2\n2 3\n3 1\n",
        "FromNodeId\tToNodeId\n1 2\n2 3\n3 1\n",
        "WEIGHT;Target ;id;Source\n0,5;1;7;2\n1,5;2;8;3\n2;3;9;1\n",
        "# weight, source, target\n9,1,2\n8,2,3\n7,3,1\n",
        "My network, 2001\n\nsource,target\n1,2\n2,3\n3,1\n",
        "Exported by,Ann\nDate,today\nsource,target\n1,2\n2,3\n3,1\n",
        "A title of some words\n1 2\n2 3\n3 1\n",
        "1 2\n\n2 3 0.5\n3 1 0.5\n",
        "Mail from Ann to Bob\n1 2\n2 3\n3 1\n",
        "1\t2\tsent from here to there\n2\t3\tok\n3\t1\tall is well\n",
        "from to weight\n1 2 0,5\n2 3 1,5\n3 1 2,5\n",
        "3\n1 2\n2 3\n3 1\n",
        "sep=;\nfrom;to\n1;2\n2;3\n3;1\n",
        "left,right\n1,2\n2,3\n3,1\n",
        "u v\n1 2\n2 3\n3 1\n",
        "#from,to\n1,2\n#4,5\n#from,to\n2,3\n# a,b\n3,1\n",
        "from,to\n1,2\nfrom,to\n2,3\n3,1\n",
        ",0,1\n0,1,2\n1,2,3\n2,3,1\n",
        ",p,q\n0,1,2\n1,2,3\n2,3,1\n",
        '"from" "to"\n' + "".join(f'"{n + 1}" {n % 3 + 1} {(n + 1) % 3 + 1}\n' for n in range(12)),
        "1 2 0,5\n2 3 1,25\n3 1 2\n",
        "1 2 5\n2 3 1\n3 1 2\n",
        "1 2\n2 3 0.5\n3 1 # why\n",
        "1 2 {}\n2 3 {'weight': 2, 'colour': 'red'}\n3 1 {'weight': 1}\n",
        "1.0 2.0\n2 3\n3.000000000000000000e+00 1e+00\n",
        "1.000 2.000\n2.000 3.000\n3.000 1.000\n",
        "1 2 2001-03-14 09:30:00\n2 3 2001-03-14 09:31:00\n3 1 2001-03-15 10:00:00\n",
        "1291597340 1 2 MED ADM\n1291597360 2 3 ADM MED\n1291597380 3 1 MED MED\n",
        "0.5 1 2\n0.25 2 3\n0.75 3 1\n",
    ],
)
def test_ways_to_write_a_triangle(edges, content):
    assert edges(content) == TRIANGLE


@pytest.mark.parametrize(
    "content",
    [
        "ann bob\nbob cy\ncy ann\n",
        "ann\tbob\nbob cy\ncy\tann\n",
        " ann , bob \nbob,cy\ncy,ann\n",
        "Friends\nann,bob\nbob,cy\ncy,ann\n",
        "Friends of ann\n\nann bob\nbob cy\ncy ann\n",
        "gene_1\tgene_2\nann\tbob\nbob\tcy\ncy\tann\n",
        "id,Node A,Node B\nx,ann,bob\ny,bob,cy\nz,cy,ann\n",
        "u,v\nann,bob\nbob,cy\ncy,ann\n",
        "Hero,Friend,Scenes\nann,bob,3\nbob,cy,inf\ncy,ann,1\n",
        "Scenes,Hero,Friend\n3,ann,bob\n4,bob,cy\n1,cy,ann\n",
        "0,ann,bob\n1,bob,cy\n2,cy,ann\n",
        '"V1" "V2"\n"1" "ann" "bob"\n"2" "bob" "cy"\n"3" "cy" "ann"\n',
        'source,target,note\nann,bob,"two\nlines, ""quoted"""\nbob,cy\ncy,ann,#1\n',
    ],
)
def test_ways_to_write_a_triangle_of_names(edges, content):
    assert edges(content) == PEOPLE


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("a#1 b\nC# F#\n", ["C#~F#", "a#1~b"]),
        ("C# F#\n", ["C#~F#"]),
        ("Ken Low\tJo Park\n", ["Jo Park~Ken Low"]),
        ('"Low, Ken",Jo\n', ["Jo~Low, Ken"]),
        ('"Ken Low" "Jo ""J"" Park"\n', ['Jo "J" Park~Ken Low']),
        ('"Big" Al,Jo\n', ['"Big" Al~Jo']),
        ("NA null\n007 7\n", ["007~7", "NA~null"]),
        ("NA,null\nnull,007\n007,7\n7,NA\n", ["007~7", "007~null", "7~NA", "NA~null"]),
        ("source,target\nNA,null\n007,7\n", ["007~7", "NA~null"]),
        ("1.1 1.10\n1.10 1\n", ["1.1~1.10", "1~1.10"]),
        ("-1 1\n-0 0\n", ["-0~0", "-1~1"]),
        ("(0, 1) (0, 2) {}\n(0, 2) (1, 2) {}\n", ["(0, 1)~(0, 2)", "(0, 2)~(1, 2)"]),
        ("node1 node2\nnode3 node4\n", ["node1~node2", "node3~node4"]),
        ("a b\nc d\n", ["a~b", "c~d"]),
        ("a b\n1 2\n2 a\n", ["1~2", "2~a", "a~b"]),
        ("=1+1 <b>\n", ["<b>~=1+1"]),
        ("<b> [red]\n", ["<b>~[red]"]),
        ('"#a",#b\n', ["#a~#b"]),
        ("Jos\u00e9,Ann\u00a0Lee\nJose\u0301,Ann Lee\n", ["Ann Lee~Jos\u00e9"]),
        ("ann 10\nbob 10\nann 11\n", ["10~ann", "10~bob", "11~ann"]),
        ("99999999999999999999 99999999999999999998\n", [f"{10**20 - 2}~{10**20 - 1}"]),
    ],
)
def test_names_stay_what_they_are(edges, content, expected):
    assert edges(content) == expected


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        ("# only a comment\n", "no edges"),
        ("source,target\n", "no row below"),
        ("1,2\n3 4\n4 5\n", "line 1: 1 cell"),
        ("1 2\n2 3\n3", "line 3: 1 cell.*cut short"),
        ("source,target\n1,2\n2,\n", "line 3: the target is empty"),
        ("source,target\nann,bob\nLow, Ken,jo\n", "line 3: 3 cells"),
        ("ann bob\nKen Low jo\nbob jo\n", "line 2: 3 cells"),
        ("1 2 3\n2 3\n3 4\n", "line 1: 3 cells.*--format"),
        ("Ken Low Jo Park\nJo Park Al Day\n", "--columns"),
        ("a likes b\nb likes c\nc likes a\n", "--columns"),
        ("20 1 2\n40 2 3\n60 3 1\n80 1 3\n", "--columns"),
        ("0.31 0.52\n0.77 0.18\n", "--columns"),
        ("id,label,group\n1,ann,x\n2,bob,y\n", "--columns"),
        ("source,source,target\n1,2,3\n", "'source', 'source'.*--columns"),
        ('a,b\n"c,d\ne,f\n', "line 2: a quote"),
        ('a,b\n"c,d\n"e,f\n', "line 2: a quote"),
        ("go to\nto be\nfrom to\nbe from\n", "line 3.*--no-header"),
        ("hero,friend\n" + RING, "line 1.*--header"),
        ("0,1\n" + RING, "line 1.*--header"),
        ("6 10\n" + "".join(f"{a} {b}\n" for a, b in nx.complete_graph(5).edges), "--header"),
        ("from,to\n(id),(id)\n1,2\n2,3\n3,1\n", "below the header"),
        ("from,to\n1,2\n2,3\nTotal,5\n", "line 4.*totals"),
        ("1,2\n#N/A,3\n", "line 2.*spreadsheet"),
        ("from,to\nann,#cats\n#cats,#dogs\n", "line 3.*quotes"),
        ("tag,user\n#cats,bob\ndogs,ann\n", "line 2.*quotes"),
        ("ann #cats\n#dogs bob\n", "line 2.*quotes"),
        ("3;1\n3.000;2\n", "thousands"),
        ("# Nodes: 3 Edges: 3\n1 2\n2 3", "cut short"),
        (gzip.compress(b"1 2\n" * 100)[:-12], "cut short"),
        (b"\x80\x04K\x01.", "pickle"),
        ("<!DOCTYPE html>\n<html>", "web page"),
    ],
)
def test_doubtful_and_bad_files_get_one_line(save, content, cause):
    path = save(content)
    with pytest.raises(nb.InputError, match=cause) as caught:
        nb.read(path)
    assert str(caught.value).startswith(f"{path}: ")
    assert str(caught.value).isprintable()


def test_options_settle_what_cannot_be_known(edges):
    assert edges("20 1 2\n40 2 3\n60 3 1\n", columns="2,3") == TRIANGLE
    assert edges("1 2 3\n2 3\n3 1\n", columns=[1, 2]) == TRIANGLE
    assert edges("x,Hero,Friend\nq,ann,bob\n", columns="hero,FRIEND") == ["ann~bob"]
    assert len(edges("hero,friend\n" + RING, header=True)) == 12
    assert len(edges("hero,friend\n" + RING, header=False)) == 13
    assert edges("from to\nto from\n", header=False) == ["from~to"]
    assert edges("1 2 3\n2 3\n4\n", format="adjlist") == TRIANGLE


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"columns": "from,whom"}, "no column is called 'whom'"),
        ({"columns": "0,1"}, "1 to 2"),
        ({"columns": "from"}, "two or three"),
        ({"columns": "from,1"}, "different"),
        ({"density": 2}, "share"),
        ({"format": "excel"}, "unknown format"),
        ({"colums": "1,2"}, "not colums"),
        ({"min_weight": 1}, "has none"),
        ({"min_weight": "1"}, "must be a number"),
        ({"density": "half"}, "share"),
        ({"columns": 2}, "two or three"),
        ({"header": 0}, "True or False"),
    ],
)
def test_bad_options(save, options, cause):
    with pytest.raises(nb.InputError, match=cause):
        nb.read(save("from,to\n1,2\n"), **options)


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
@pytest.mark.parametrize("name", ["net.txt.gz", "net.csv", "net.gml", "net.zip", "net"])
def test_content_outranks_the_suffix(save, edges, pack, name):
    graph = nb.read(save(pack(b"1;2\n2;3\n3;1\n"), name))
    assert (graph.name, edges(graph)) == ("net", TRIANGLE)


def test_repeats_and_loops_are_counted(save):
    graph = nb.read(save("1 2\n2 1\n1 1\n"))
    assert (graph.n_edges, str(graph.dropped)) == (1, "1 repeated, 1 loop dropped")


@pytest.mark.parametrize("large", [30_000_000, 9_000_000_000, 2**63 - 1])
def test_ids_far_apart(save, large):
    graph = nb.read(save(f"{large} 5\n"))
    assert graph.labels.dtype == np.int64
    assert graph.labels.tolist() == [5, large]


@pytest.mark.parametrize(
    ("content", "note"),
    [
        ("Friends\nann,bob\nbob,cy\n", "skipped 1 row above"),
        ("1 2\n2 3\n3 4\n4 NA\n", "took 'NA' for a name"),
        ("ann bob\nAnn cy\n", "look alike"),
        ("ann bob\nann. cy\n", "look alike"),
        ("a b\n#c d\n", "for comments"),
        ("hero friend\nann bob\nbob cy\n", "--header would skip it"),
        ("# Nodes: 3 Edges: 3\n1 2\n", "promise 3 edges"),
        ("graph,from,to\n1,1,2\n", "--group-by graph"),
    ],
)
def test_judgements_are_noted(save, caplog, content, note):
    nb.read(save(content))
    assert note in caplog.text


@pytest.mark.parametrize("seed", range(12))
def test_any_block_size_and_order_give_the_same_graph(save, monkeypatch, seed):
    dice = random.Random(seed)
    spell = dice.choice(["{}", "{}000000000", "é{}", '"a, {}"']).format
    pairs = [(dice.randrange(1, 150), dice.randrange(1, 150)) for _ in range(600)]
    truth = nx.Graph((spell(a).strip('"'), spell(b).strip('"')) for a, b in pairs)
    truth.remove_edges_from(list(nx.selfloop_edges(truth)))
    hashes = set()
    for block_bytes in (2**20, dice.randrange(20, 200)):
        monkeypatch.setattr(text, "BLOCK_BYTES", block_bytes)
        dice.shuffle(pairs)
        rows = "".join(f'{spell(a)},{spell(b)},"x\r\ny"\r\n' for a, b in pairs)
        graph = nb.read(save("from,to,note\r\n" + rows))
        found = nx.relabel_nodes(graph.to_networkx(), str)
        assert nx.utils.edges_equal(found.edges, truth.edges)
        assert graph.dropped.repeated + graph.dropped.loops == len(pairs) - len(truth.edges)
        hashes.add(graph.content_hash)
        assert graph.content_hash == nb.Graph.from_edges(*graph.edges.T, graph.labels).content_hash
    assert len(hashes) == 1


def test_a_long_message_in_the_first_row(edges):
    body = "# some, words; and more\n" * 300
    assert edges(f'from,to,text\nann,bob,"{body}"\nbob,cy,hi\ncy,ann,hi\n') == PEOPLE


def test_row_numbers_with_no_header_are_not_taken_for_nodes(edges):
    rows = "".join(f"{n},{a},{b}\n" for n, (a, b) in enumerate(nx.karate_club_graph().edges))
    with pytest.raises(nb.InputError, match="--columns"):
        edges(rows)
    assert len(edges("".join(f"{n},{n // 2 - 1},{n % 7}\n" for n in range(1, 60)))) == 59


def test_two_mode_lists(edges):
    expected = ["left:1~right:1", "left:2~right:1"]
    assert edges("userId,movieId,rating\n1,1,5\n2,1,4\n") == expected
    assert edges("1 1\n2 1\n", bipartite=True) == expected


def test_capitals_above_small_letters_are_a_header(edges):
    assert len(edges("Hero,Friend\n" + RING)) == 12


def test_ratings_of_items_are_not_taken_for_nodes(edges):
    assert len(edges("1 11 2\n1 12 1\n2 11 3\n2 13 2\n3 12 1\n3 13 3\n")) == 6


def test_errors_name_the_line_in_a_later_block(save, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 64)
    rows = b"1 2\r\n" * 500
    for fault in (b"3\r\n", b"3 \x81\r\n", b"3 \0\r\n"):
        with pytest.raises(nb.InputError, match="line 501:"):
            nb.read(save(rows + fault + rows))


def test_group_by(save, edges):
    path = save("day,from,to\n10,a,b\n2,b,c\n10,b,d\n2,c,b\n", "long.csv")
    graphs = nb.read_all(path, group_by="DAY")
    assert {graph.name: edges(graph) for graph in graphs} == {
        "long/2": ["b~c"],
        "long/10": ["a~b", "b~d"],
    }
    assert [graph.n_nodes for graph in graphs] == [2, 3]
    assert len(nb.read_all(save("x 1 2\ny 2 3\nx 3 1\n"), group_by=1)) == 2
    with pytest.raises(nb.InputError, match="read_all"):
        nb.read(path, group_by="day")


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("node1,node2,start,end", "{a},{b},{n},9"),
        ("parent,child,start,end", "{a},{b},{n},9"),
        ("id1,id2,row,col", "{a},{b},{n},9"),
        ("person1,person2,from,to", "{a},{b},2001-03-0{n},2002-01-01"),
        ("name,partner,start,end", "{a},{b},2001-03-0{n},2002-01-01"),
        ("lat1,lat2,city1,city2", "0.{n},1.{n},{a},{b}"),
        ("regulator,target,score1,score2", "{a},{b},{n},9"),
        ("sex1,sex2,id1,id2", "f,m,{a},{b}"),
    ],
)
def test_paired_attributes_are_not_the_ends(edges, header, row):
    rows = [
        row.format(a=pair.split("~")[0], b=pair.split("~")[1], n=n)
        for n, pair in enumerate(PEOPLE, 1)
    ]
    assert edges("\n".join([header, *rows])) == PEOPLE


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("a,b,start,end", "{a},{b},10{a},20{b}"),
        ("person1,person2,from,to", "p{a},p{b},199{a},200{b}"),
        ("author,coauthor,paper", "p{a},p{b},w{a}{b}"),
        ("", "friend,{a},{b}"),
        ("", "{a} -> {b}"),
        ("", "200{b},{a},{b}"),
        ("", "[{a}, {b}]"),
        ("", "{a}: {b}"),
        ("", "{a}\t{b},{a}"),
        ("source,target", "p{a},p{a};p{b}"),
    ],
)
def test_cells_that_may_not_be_the_ends_are_asked_about(save, header, row):
    rows = [row.format(a=a, b=b) for a, b in nx.petersen_graph().edges]
    with pytest.raises(nb.InputError, match="--columns"):
        nb.read(save("\n".join([header, *rows])))


def test_a_melted_matrix_that_starts_with_equal_weights_is_not_the_complete_graph(save):
    rows = [f"{a},{b},{int(a > 12 and b == a + 1)}" for a, b in nx.complete_graph(30).edges]
    path = save("\n".join(["source,target,weight", *rows]))
    with pytest.raises(nb.InputError, match="complete graph"):
        nb.read(path)
    assert nb.read(path, min_weight=1).n_edges == 16


def test_rows_of_no_weight_get_a_note(edges, caplog):
    assert edges("source,target,weight\n1,2,0\n2,3,1\n3,1,2\n") == TRIANGLE
    assert "weight 0" in caplog.text


@pytest.mark.parametrize(
    "comment", ["#a,d", "#edges,3", "#done, at last", "## part 2, later", "#TODO: a,b", "#--,--"]
)
def test_comments_as_wide_as_the_table_are_no_rows(edges, comment):
    assert edges(f"a,b\n{comment}\nb,c\n") == ["a~b", "b~c"]
    assert edges(f"1,2\n{comment}\n2,3\n") == ["1~2", "2~3"]


def test_a_list_of_hashtags_may_have_rules_and_a_last_word(edges):
    assert edges("ann #cats\n#---- ----\nbob #cats\n#end\n") == ["#cats~ann", "#cats~bob"]
