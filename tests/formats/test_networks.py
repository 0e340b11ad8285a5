"""The quirks of each network format."""

import csv
import io
import json

import networkx as nx
import numpy as np
import pytest
from scipy import sparse

import nbdask as nb

GRAPHML = '<graphml xmlns="http://graphml.graphdrawing.org/xmlns"><graph>{}</graph></graphml>'
MTX = "%%MatrixMarket matrix coordinate pattern general\n"


def npz(**arrays):
    buffer = io.BytesIO()
    np.savez(buffer, **arrays)
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("name", "content", "n_nodes", "expected"),
    [
        ("out.x", "% bip unweighted\n1 1\n2 1\n", 3, ["left:1~right:1", "left:2~right:1"]),
        ("out.x", "% asym positive\n1 2  1 99\n2 3\n", 3, ["1~2", "2~3"]),
        ("x.mtx", "%MatrixMarket matrix coordinate pattern symmetric\n4 4 1\n2 1\n", 4, ["1~2"]),
        ("x.mtx", MTX + "1 2 1\n1 1\n", 3, ["left:1~right:1"]),
        ("x.mtx", "3 3 2\n1 2 0\n2 3 0.5\n", 3, ["2~3"]),
        (
            "x.gml",
            'Creator "[b]"\ngraph [ # why\n node [ id 1 label "Zo&#235; # 1" graphics [ id 9 ] ]\n'
            'node [ id 2 label "é" ] edge [ source 1 target 2 ] edge [ source 2 target 1 ] ]',
            2,
            ["Zoë # 1~é"],
        ),
        (
            "x.gml",
            'graph [ node [ id 1 label "a" ] node [ id 2 label "a" ] edge [ source 1 target 2 ] ]',
            2,
            ["1~2"],
        ),
        (
            "x.graphml",
            GRAPHML.format(
                '<edge source="a" target="&lt;b&gt;"/>'
                '<node id="a"><graph><node id="&lt;b&gt;"/></graph></node>'
            ),
            2,
            ["<b>~a"],
        ),
        ("x.net", '*Vertices 3\n1 "a b"\n2 c\n3 d\n*Arcslist\n1 2 3\n', 3, ["a b~c", "a b~d"]),
        ("x.net", '% why\n*vertices 3\n*Arcs\n*Edges :1 "likes"\n1 2 c Blue\n', 3, ["1~2"]),
        ("x.net", "*Vertices 3 1\n*Matrix\n0 1\n*Partition p\n*Vertices 3\n1\n2\n", 3, ["1~3"]),
        (
            "x.json",
            json.dumps(
                {"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 1, "target": 0}]}
            ),
            2,
            ["a~b"],
        ),
        (
            "x.json",
            json.dumps(
                {"nodes": [{"id": 2}, {"id": 0}, {"id": 1}], "links": [{"source": 0, "target": 1}]}
            ),
            3,
            ["0~1"],
        ),
        ("x.json", "[[1, 2], [2, 3]]", 3, ["1~2", "2~3"]),
        ("x.sif", "a b\tpp\tc\td\nlone\n", 4, ["a b~c", "a b~d"]),
        ("x.graph", "% why\n4 1\n\n3\n% again\n2\n", 4, ["2~3"]),
        ("x.graph", "2 1 011 2\n7 7 2 5\n8 8 1 5\n", 2, ["1~2"]),
        ("x.g6", "A?\n", 2, []),
        ("x.adjlist", "a b C# # source target target\nd e\n", 5, ["C#~a", "a~b", "d~e"]),
        ("x.json", '{"links": [], "edges": [["a", "b"]]}', 2, ["a~b"]),
        ("x.graphml", GRAPHML.format('<node id="a"><data><x:node id="b"/></data></node>'), 1, []),
        ("out.x", "% bip\n" + "% more\n" * 30 + "1 1\n", 2, ["left:1~right:1"]),
    ],
)
def test_quirks(save, edges, name, content, n_nodes, expected):
    graph = nb.read(save(content, name))
    assert (graph.n_nodes, edges(graph)) == (n_nodes, expected)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("x.mtx", MTX + "3 3 2\n1 2\n", "promises 2 entries.*cut short"),
        ("x.mtx", MTX + "3 3 1\n0 2\n", "line 3: '0' is not a row from 1 to 3"),
        ("x.gml", "graph [\n node [ id 1 ]\n edge [ source 1 target 2 ] ]", "line 3: no node.*'2'"),
        ("x.gml", "graph [\n node [ id 1 ]\n node [ id 1 ] ]", "line 3: two nodes"),
        ("x.gml", "graph [ node [ id 1 ]", "cut short"),
        ("x.gml", 'Creator "Ann"', "no graph"),
        ("x.graphml", '<graphml>\n<graph><node id="a"/>', "line 2.*cut-short"),
        ("x.graphml", GRAPHML.format("<hyperedge/>"), "hyperedge"),
        ("x.graphml", '<!DOCTYPE g [<!ENTITY a "b">]><graphml>&a;</graphml>', "not expanded"),
        ("x.net", "*Vertices 2\n*Edges\n1 3\n", "line 3: '3' is not a node"),
        ("x.net", '*Vertices 2\n1 "a"\n', "cut short"),
        ("x.json", '{"nodes": [],\n"links": [', "line 2"),
        ("x.json", '{"name": "a"}', "links"),
        ("x.sif", "a pp b\nb pp\n", "line 2"),
        ("x.graph", "3 2\n2\n1 3\n", "cut short"),
        ("x.graph", "1 2\n2 3\n3 1\n", "--format edges"),
        ("x.g6", "X}rM\n", "line 1.*25 nodes"),
        ("x.s6", ":~A\n", "cut short"),
        ("x.mtx", MTX.replace("general", "symmetric") + "2 3 1\n2 1\n", "square"),
        ("x.mtx", "%%MatrixMarket matrix array real general\n2 2\n0\nnan\n1\n0\n", "is NA"),
        ("x.graphml", GRAPHML.format('<locator href="y.graphml"/>'), "another file"),
        ("x.sif", "a pp #b\n#b pp c\n", "line 2.*quotes"),
        ("x.lgl.gz", "# a\nb 1\nc 2\n# b\nc 3\n", "LGL is not read"),
        ("x.tgf", "1 a\n2 b\n#\n1 2\n", "TGF is not read"),
        ("x.npz", npz(edges=np.array([[{}, {}]], object)), "pickle"),
        ("x.npz", npz(a=[1], b=[2]), "one array"),
        (
            "x.npz",
            npz(format="csr", shape=[2, 2], data=[1], indices=[9], indptr=[0, 1, 1]),
            "valid",
        ),
        ("x.docx", b"PK\3\4" + bytes(26) + b"[Content_Types].xml", "save it as CSV"),
    ],
)
def test_faults(save, name, content, cause):
    with pytest.raises(nb.InputError, match=cause):
        nb.read(save(content, name))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.mtx", MTX + f"{10**12} {10**12} 1\n1 2\n"),
        ("x.mtx", MTX + f"9 9 {10**12}\n1 2\n"),
        ("x.mtx", "%%MatrixMarket matrix array real general\n1000000 1000000\n1\n"),
        ("x.net", f"*Vertices {10**12}\n*Edges\n1 2\n"),
        ("x.graph", f"{10**12} 1\n2\n1\n"),
        ("x.s6", ":~~}~~~~~\n"),
        ("x.npz", npz(format="coo", shape=[10**12] * 2, data=[1], row=[0], col=[1])),
        ("x.gml", "graph [ " * 100_000),
        ("x.graphml", "<graphml>" + "<a>" * 100_000),
        ("x.json", "[" * 100_000),
    ],
    ids=lambda value: str(value[:20]),
)
def test_claims_past_the_limits_are_refused(save, name, content):
    with pytest.raises(nb.TooLargeError):
        nb.read(save(content, name))


def test_a_huge_shape_in_memory_is_refused():
    with pytest.raises(nb.TooLargeError):
        nb.read(sparse.coo_array(([1], ([0], [1])), shape=(10**12, 10**12)))


@pytest.mark.parametrize("n_nodes", [1, 2, 3, 4, 8, 16, 17, 62, 63, 200])
def test_graph6_and_sparse6_at_the_edges_of_their_codes(save, n_nodes):
    truths = [nx.gnp_random_graph(n_nodes, min(0.3, 2 / n_nodes), seed=seed) for seed in range(8)]
    for write in (nx.to_graph6_bytes, nx.to_sparse6_bytes):
        graphs = nb.read_all(save(b"".join(map(write, truths)), "all.g6"))
        for graph, truth in zip(graphs, truths, strict=True):
            assert graph.content_hash == nb.Graph.from_networkx(truth).content_hash
            assert not graph.dropped.loops


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("x.mtx", MTX + "2 2 1\n1 2\n"),
        ("x.gml", "graph [ directed 1 edge [ source 1 target 2 ] ]"),
        ("x.gexf", '<gexf><graph><edge source="1" target="2" type="directed"/></graph></gexf>'),
        ("x.net", "*Vertices 2\n*Arcs\n1 2\n"),
        ("x.net", "*Vertices 2\n*Matrix\n0 1\n0 0\n"),
        ("x.graphml", GRAPHML.format('<edge source="1" target="2" directed="true"/>')),
        ("x.json", '{"directed": true, "links": [[1, 2]]}'),
        ("x.txt", "# Directed graph\n1 2\n"),
        ("x.csv", "Source,Target,Type\n1,2,Directed\n"),
        ("out.x", "% asym unweighted\n1 2\n"),
    ],
)
def test_direction_is_reported_as_dropped(save, name, content):
    assert str(nb.read(save(content, name)).dropped) == "direction dropped"


def test_members_of_a_file_are_numbered(save):
    assert [graph.name for graph in nb.read_all(save("A_\nBw\n", "all.g6"))] == ["all/1", "all/2"]
    two = "<graphml>" + '<graph><node id="a"/></graph>' * 2 + "</graphml>"
    assert [graph.name for graph in nb.read_all(save(two, "two.graphml"))] == ["two/1", "two/2"]


def test_every_public_file_gives_its_counts(shared):
    with (shared / "data/index.tsv").open() as index:
        rows = [row for row in csv.DictReader(index, delimiter="\t") if row["nodes"]]
    assert rows
    for row in rows:
        graphs = nb.read_all(shared / "data" / row["file"])
        counts = np.array([(graph.n_nodes, graph.n_edges) for graph in graphs])
        found = counts if "per graph" in row["notes"] else counts.sum(axis=0)
        assert (found == (int(row["nodes"]), int(row["edges"]))).all(), row["file"]


def test_a_gexf_weight_may_be_an_attribute(edges):
    gexf = (
        '<gexf><graph><edges><edge source="a" target="b"/><edge source="b" target="c"><attvalues>'
        '<attvalue for="weight" value="5" {}/></attvalues></edge></edges></graph></gexf>'
    )
    assert edges(gexf.format(""), min_weight=2) == ["b~c"]
    with pytest.raises(nb.InputError, match="1 of them have none"):
        edges(gexf.format('start="2001"'), min_weight=2)
