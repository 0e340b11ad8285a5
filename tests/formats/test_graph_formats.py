"""DOT, UCINET DL, GDF and TNTP, and details of the specifications of other graph formats."""

import io
import json
import sys
from datetime import datetime

import igraph
import networkx as nx
import pytest

import nbdask as nb
from nbdask.formats import read_events

DOT = """/* A comment with a { */
strict digraph "the graph" {
  charset="latin1"; node [label=<<b>}"</b>>]; edge [weight=3]
  a:port -> {b "c d"} -> "é"  // }
  subgraph cluster { a -> "é" [weight=1]; lonely }
}
"""


@pytest.mark.parametrize("name", ["net.dot", "net.gv", "net.txt"])
def test_dot(save, edges, name):
    assert (
        edges(DOT, name)
        == edges(DOT, name, format="edges")
        == ["a~b", "a~c d", "a~é", "b~é", "c d~é"]
    )
    assert edges(DOT, name, min_weight=2) == ["a~b", "a~c d", "b~é", "c d~é"]
    graph = nb.read(save(DOT, name))
    assert (graph.n_nodes, graph.dropped.directed) == (5, True)


def test_dot_charset_is_ignored(edges):
    assert edges("graph { charset=unknown; a -- b }") == ["a~b"]


def test_dot_with_several_graphs(save):
    graphs = nb.read_all(save("graph{a--b};\ngraph{a--b--c}\n// end", "net.dot"))
    assert [(graph.name, graph.n_edges) for graph in graphs] == [("net/1", 1), ("net/2", 2)]


@pytest.mark.parametrize(
    ("content", "line"),
    [("graph {\na -- ;\n}", 2), ('graph {a}\ngraph {\n"a -- b}', 3), ("graph {a -- b}\nc -- d", 2)],
)
def test_dot_error_is_one_line_and_leaves_the_parser_usable(edges, capfd, content, line):
    with pytest.raises(nb.InputError, match=f"not valid DOT: .*line {line}"):
        edges(content, "net.dot")
    assert capfd.readouterr() == ("", "")
    assert edges("graph {x -- y}", "net.dot") == ["x~y"]


def test_dot_statement_that_overflows_the_parser_is_refused(edges):
    with pytest.raises(nb.InputError, match="not valid DOT"):
        edges("graph {" + " -- ".join(map(str, range(20_000))) + "}")


def test_dot_names_its_extra(edges, monkeypatch):
    monkeypatch.setitem(sys.modules, "pygraphviz", None)
    with pytest.raises(nb.InputError, match=r"pygraphviz, from the extra \[dot\]"):
        edges(DOT, "net.dot")


@pytest.mark.parametrize(
    "content",
    [
        "dl n=4 labels: a,b,c,d data: 0 2 0 0 2 0 3 0\n0 3 0 1 0 0 1 0",
        'DL\nN=4\nFORMAT = FULLMATRIX DIAGONAL PRESENT\nROW LABELS:\n"a"\n"b"\n"c"\n"d"\n'
        'COLUMN LABELS:\n"a"\n"b"\n"c"\n"d"\nDATA:\n1e38 2 0 0\n2 0 3 0\n0 3 0 1\n0 0 1 0\n',
        "dl n=4\nlabels embedded\ndata:\nd c b a\na 0 0 2 0\nb 0 3 0 2\nc 1 0 3 0\nd 0 1 0 0",
        "dl n = 4, diagonal = absent\nlabels:\na b c d\ndata:\n2 0 0\n2 3 0\n0 3 1\n0 0 1",
        "dl n=4 format=lowerhalf diagonal absent labels: a b c d data:\n2\n0 3\n0 0 1",
        "dl n=4 labels: a b c d format=upperhalf data:\n0 2 0 0\n0 3 0\n0 1\n0",
        "dl n=4 format=edgelist1\nlabels:\na,b,c,d\ndata:\n1 2 2\n2 3 3\n3 4\n1 4 0",
        "dl n=4 format=edgelist1\nlabels embedded:\ndata:\na b 2\nB c 3\nc d",
        "dl n=4 format=nodelist1\nlabels embedded\ndata:\nb a a c c c\nc d",
    ],
)
def test_ucinet_layouts(edges, content):
    assert edges(content) == ["a~b", "b~c", "c~d"]
    assert edges(content, "net.dl", min_weight=2) == ["a~b", "b~c"]


@pytest.mark.parametrize(
    "content",
    [
        "dl nr=2, nc=3\nrow labels:\nann bob\ncol labels:\nx y z\ndata:\n1 1 0\n0 1 1",
        "dl nr=2 nc=3 row labels embedded col labels embedded data: x y z ann 1 1 0 bob 0 1 1",
        "dl nr=2 nc=3 format=nodelist2 labels embedded data:\nann x y\nbob y z",
    ],
)
def test_ucinet_two_modes(edges, content):
    assert edges(content) == ["ann~x", "ann~y", "bob~y", "bob~z"]


@pytest.mark.parametrize("layout", ["fullmatrix", "edgelist1"])
def test_ucinet_agrees_with_igraph(save, layout):
    graph = nx.gnm_random_graph(12, 20, seed=1, directed=True)
    rows = {
        "fullmatrix": nx.to_numpy_array(graph, dtype=int).tolist(),
        "edgelist1": [[a + 1, b + 1] for a, b in graph.edges],
    }[layout]
    body = "".join(" ".join(map(str, row)) + "\n" for row in rows)
    path = save(f"DL n=12\nformat = {layout}\ndata:\n{body}", "net.dl")
    assert nb.read(path).content_hash == nb.read(igraph.Graph.Read_DL(str(path))).content_hash


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "x.dl",
            "dl n=3 nm=2 matrix labels: likes,hates data: 0 1 0 1 0 1 0 1 0 0 0 1 0 0 0 1 0 0",
        ),
        ("x.dl", "dl n=3 nm=2 format=el1 level labels: likes hates data:\n1 2\n2 3\n!\n1 3\n"),
        ("x.net", '*Vertices 3\n*Arcs :1 "likes"\n1 2\n*Edges :2 "hates"\n1 3\n*Edges :1\n2 3\n'),
        ("x.net", '*Vertices 3\n*Arcs\n*Edgeslist :1 "likes"\n2 1 3\n*Arcs :2 "hates"\n3 1\n'),
    ],
)
def test_each_relation_is_a_graph(save, edges, name, content):
    found = {graph.name: edges(graph) for graph in nb.read_all(save(content, name))}
    assert found == {"x/likes": ["1~2", "2~3"], "x/hates": ["1~3"]}
    assert edges(content, name, variable="hates") == ["1~3"]


GDF = """nodedef>name VARCHAR,label VARCHAR,size DOUBLE
s1,'Low, Ken',1.0
s2,"O'Neil",2.0
s3,Cy,3.0
s4,Di,3.0
edgedef>node1 VARCHAR,node2 VARCHAR, weight DOUBLE,directed BOOLEAN
s1,s2,2.5,false
s2,s3,1.0,false
"""
TNTP = """<NUMBER OF ZONES> 2
<NUMBER OF NODES> 4
<NUMBER OF LINKS> 3
<ORIGINAL HEADER>~ Tail Head ;
<END OF METADATA>

~\tinit_node\tterm_node\tcapacity\tlength\t;
\t1\t2\t900.5\t6\t;
\t2\t1\t900.5\t6\t;
\t2\t3\t100\t6;
"""


@pytest.mark.parametrize(
    ("content", "expected", "weight"),
    [(GDF, ["Cy~O'Neil", "Low, Ken~O'Neil"], 2), (TNTP, ["1~2", "2~3"], 500)],
)
def test_gdf_and_tntp(save, edges, content, expected, weight):
    assert edges(content) == expected
    assert len(edges(content, min_weight=weight)) == 1
    assert nb.read(save(content)).n_nodes == 4


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (GDF.partition("edgedef")[0], "cut short"),
        (GDF + "s1,s9\n", "line 9: no node has the id 's9'"),
        (TNTP.rpartition("\t2\t3")[0], "promises 3 links, and there are 2"),
        ("<NUMBER OF ZONES> 2\n<END OF METADATA>\nOrigin 1\n2 : 5.0;\n", "_net.tntp"),
        ("dl n=3 data: 0 1 0 1 0 1 0 1", "cut short"),
        ("dl n=2 data: 0 1 1 0 0", "more values"),
        ("dl n=90000000 data: 0 1 1 0", "cut short"),
        ("dl n=2 format=edgelist1 data:\n1 3", "'3' is not one of the 2"),
        ("dl n=2 format=blockmatrix data:\nrows 1", "'blockmatrix' is not read"),
    ],
)
def test_malformed_files(edges, content, cause):
    with pytest.raises(nb.InputError, match=cause):
        edges(content)


@pytest.mark.parametrize("prefix", [b"[[", b"[{"])
def test_graph6_suffix_outranks_a_json_signature(save, prefix):
    code = prefix + b"A" * 62  # The first character says that there are 28 nodes.
    assert nb.read(save(code + b"\n", "net.g6")).n_edges == len(nx.from_graph6_bytes(code).edges)


def test_metis_suffix_outranks_only_a_chance_signature(edges):
    assert edges("% sym matrix of a path\n3 2\n2\n1 3\n2\n", "net.graph") == ["1~2", "2~3"]
    assert edges("% sym unweighted\n1 2\n2 3\n", "net.graph") == ["1~2", "2~3"]
    matrix_market = "%%MatrixMarket matrix coordinate pattern general\n3 3 1\n1 2\n"
    assert edges(matrix_market, "net.graph") == ["1~2"]


def build_gexf(edges, graph="", nodes="", declarations=""):
    nodes = nodes or '<node id="a"/><node id="b"/><node id="c"/>'
    body = f"{declarations}<nodes>{nodes}</nodes><edges>{edges}</edges>"
    return f"<gexf><graph {graph}>{body}</graph></gexf>"


@pytest.mark.parametrize("reference", ["for", "id"])
def test_gexf_weight_attribute(edges, reference):
    declarations = """<attributes class="node"><attribute id="1" title="weight"/></attributes>
    <attributes class="edge"><attribute id="0" title="Weight"><default>5</default></attribute>
    <attribute id="1" title="age"><default>0</default></attribute></attributes>"""
    values = f'<attvalue {reference}="0" value="{{}}"/><attvalue {reference}="1" value="9"/>'
    edge = f'<edge source="a" target="{{}}"><attvalues>{values}</attvalues></edge>'
    body = edge.format("b", 4) + edge.format("c", 2) + '<edge source="b" target="c"/>'
    assert edges(build_gexf(body, declarations=declarations), min_weight=3) == ["a~b", "b~c"]


@pytest.mark.parametrize("is_directed", [False, True])
@pytest.mark.parametrize("suffix", ["gml", "graphml", "gexf", "net", "json", "dot", "gdf"])
def test_opposite_records_add_up_only_if_undirected(edges, suffix, is_directed):
    rows = [("a", "b", 2), ("b", "a", 2), ("b", "c", 3)]
    graph = nx.DiGraph()
    graph.add_weighted_edges_from(rows)
    if suffix == "json":
        text = json.dumps(nx.node_link_data(graph))
    elif suffix == "dot":
        text = "digraph {" + "".join(f"{a}->{b}[weight={w}]" for a, b, w in rows) + "}"
    elif suffix == "gdf":
        text = "edgedef>node1,node2,weight,directed\n"
        text += "".join(f"{a},{b},{w},true\n" for a, b, w in rows)
    else:
        getattr(nx, f"write_{suffix.replace('net', 'pajek')}")(graph, buffer := io.BytesIO())
        text = buffer.getvalue().decode()
    changes = {'="directed': '="undirected', "directed 1": "", "*arcs": "*edges", "true": "false"}
    for old, new in () if is_directed else (changes | {"digraph": "graph", "->": "--"}).items():
        text = text.replace(old, new)
    expected = ["b~c"] if is_directed else ["a~b", "b~c"]
    assert edges(text, f"net.{suffix}", min_weight=3) == expected


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("% sym multiposweighted\n1 2 2\n2 1 2\n2 3 3\n", ["1~2", "2~3"]),
        ("% asym multiposweighted\n1 2 2\n2 1 2\n2 3 3\n", ["2~3"]),
        ("Source,Target,Type,Weight\n1,2,Undirected,2\n2,1,Undirected,2\n", ["1~2"]),
        ("Source,Target,Type,Weight\n1,2,Directed,2\n2,1,Directed,2\n", []),
    ],
)
def test_opposite_rows_add_up_only_if_undirected(edges, content, expected):
    assert edges(content, min_weight=3) == expected


def list_events(path):
    (events,) = read_events(path)
    sources, targets = events.labels[events.sources], events.labels[events.targets]
    return list(zip(sources + targets, events.times.tolist(), strict=True))


@pytest.mark.parametrize(
    ("edge", "expected"),
    [
        ('start="1.5" end="3">', [1.5, 2, 3]),
        ('start="1" endopen="3">', [1, 2]),
        ('><spells><spell end="1"/><spell start="4"/></spells>', [0, 1, 4, 5]),
        ('><slices><slice start="2" end="2"/></slices>', [2]),
        ('timestamps="&lt;[1.0, 4.0]&gt;">', [1, 4]),
        ('intervals="&lt;[1, 2]; [4, 5]&gt;">', [1, 2, 4, 5]),
        (">", [0, 1, 2, 3, 4, 5]),
    ],
)
def test_gexf_spells(save, edge, expected):
    content = build_gexf(f'<edge source="a" target="b" {edge}</edge>', 'start="0" end="5"')
    assert list_events(save(content)) == [("ab", time) for time in expected]


def test_gexf_edge_exists_only_with_its_nodes(save):
    nodes = '<node id="a" start="1" end="3"/><node id="b" start="2" end="9"/>'
    content = build_gexf('<edge source="a" target="b"/>', nodes=nodes)
    assert list_events(save(content)) == [("ab", 2), ("ab", 3)]


def test_gexf_time_zone(save):
    edge = '<edge source="a" target="b" start="2020-07-01T09:00:00" end="2020-07-02T05:00:00Z"/>'
    found = list_events(save(build_gexf(edge, 'timezone="Europe/Paris"')))
    assert found == [("ab", datetime(2020, 7, 1, 7)), ("ab", datetime(2020, 7, 1, 22))]


def test_dynamic_gexf_in_the_monitor(save, tmp_path, caplog):
    def count_edges(body):
        path = save(build_gexf(body, 'timeformat="date"'), "net.gexf")
        timeline = nb.monitor(path, every="1mo", store=tmp_path / "store")
        return timeline.to_pandas()["n_edges"].tolist()

    first = '<edge source="a" target="b" start="2020-01-20" end="2020-03-05"/>'
    second = '<edge source="b" target="c" start="2020-03-31" end="2020-04-01"/>'
    assert count_edges(first) == [1, 1, 1]
    assert count_edges(second) == [1, 1, 2, 1]
    nb.read(tmp_path / "net.gexf")
    assert "times dropped" in caplog.text


def test_gexf_spell_expansion_is_limited(save):
    path = save(build_gexf('<edge source="a" target="b" start="0" end="1e30"/>'))
    with pytest.raises(nb.TooLargeError):
        list_events(path)
