"""Graphs written by other libraries read back the same, and damaged files never give a trace."""

import gzip
import io
import json
import random
import tarfile
import zipfile

import networkx as nx
import numpy as np
import pytest
from compression import zstd
from scipy import io as scipy_io
from scipy import sparse

import nbdask as nb
from nbdask.formats import Failure, ReadOptions, discover, read_events
from tests.formats.test_properties import NAMED_WRITERS


def written(write):
    def writer(graph):
        buffer = io.BytesIO()
        write(graph, buffer)
        return buffer.getvalue()

    return writer


def lines(rows):
    return "".join(" ".join(map(str, row)) + "\n" for row in rows).encode()


def metis(graph):
    rows = [[x for b in graph[a] for x in (b + 1, graph[a][b]["weight"])] for a in graph]
    return lines([[len(graph), len(graph.edges), 1], ["%", "comment"], *rows])


def zipped(graph, buffer):
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("net.txt", lines(graph.edges))


def tarred(graph, buffer):
    content, member = lines(graph.edges), tarfile.TarInfo("net.txt")
    member.size = len(content)
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        archive.addfile(member, io.BytesIO(content))


def mbox(graph):
    message = (
        "From x Mon Jan  1 09:00:00 2001\nFrom: {}\nTo: {}\nDate: 1 Jan 2001 09:00 +0100\n\nHi\n\n"
    )
    return "".join(message.format(*edge) for edge in graph.edges).encode()


def write_postfix(graph):
    prefix = "Mar  2 09:00:01 mx postfix/smtp[8]: {:06}:"
    return "".join(
        f"{prefix.format(index)} from=<{a}>\n{prefix.format(index)} to=<{b}>, status=sent\n"
        for index, (a, b) in enumerate(graph.edges)
    ).encode()


def write_tntp(graph):
    header = f"<NUMBER OF NODES> {len(graph)}\n<NUMBER OF LINKS> {len(graph.edges)}\n"
    return header.encode() + lines([a + 1, b + 1, w, ";"] for a, b, w in graph.edges(data="weight"))


def write_dl_edges(graph):
    header = f"dl n={len(graph)} format=edgelist1\nlabels embedded\ndata:\n"
    return header.encode() + lines(graph.edges(data="weight"))


def write_dynamic_gexf(graph):
    graph = graph.copy()
    nx.set_edge_attributes(graph, "2020-01-01", "start")
    nx.set_node_attributes(graph, [("2020-01-01", "2020-01-03")], "spells")
    return written(nx.write_gexf)(graph)


def table(graph):
    return nx.to_pandas_edgelist(graph)


def adjacency(graph):
    return nx.to_scipy_sparse_array(graph)


WEIGHTED = {
    "networkx.edgelist": written(nx.write_edgelist),
    "net.csv": lambda graph: table(graph).to_csv().encode(),
    "log.csv": lambda graph: (
        table(graph).assign(time="14/03/2001 9:30").to_csv(index=False).encode()
    ),
    "savetxt.txt": written(lambda graph, buffer: np.savetxt(buffer, table(graph))),
    "matrix.csv": lambda graph: nx.to_pandas_adjacency(graph).to_csv().encode(),
    "out.net-konect": lambda graph: b"% sym posweighted\n" + lines(graph.edges(data="weight")),
    "net.mtx": written(lambda graph, buffer: scipy_io.mmwrite(buffer, adjacency(graph))),
    "dense.mtx": written(
        lambda graph, buffer: scipy_io.mmwrite(buffer, adjacency(graph).toarray())
    ),
    "net.gml": written(nx.write_gml),
    "net.graphml": written(nx.write_graphml),
    "net.gexf": written(nx.write_gexf),
    "net.net": written(nx.write_pajek),
    "net.json": lambda graph: json.dumps(nx.node_link_data(graph, edges="edges")).encode(),
    "net.cyjs": lambda graph: json.dumps(nx.cytoscape_data(graph)).encode(),
    "rows.json": lambda graph: table(graph).to_json(orient="records").encode(),
    "net.jsonl": lambda graph: table(graph).to_json(orient="records", lines=True).encode(),
    "net.graph": metis,
    **{f"net.{suffix}": NAMED_WRITERS[suffix] for suffix in ("dl", "dot", "gdf", "xlsx")},
    "edges.dl": write_dl_edges,
    "net.tntp": write_tntp,
    "dynamic.gexf": write_dynamic_gexf,
    "net.npz": written(lambda graph, buffer: sparse.save_npz(buffer, adjacency(graph))),
    "net.npy": written(lambda graph, buffer: np.save(buffer, table(graph))),
    "net.mat": written(lambda graph, buffer: scipy_io.savemat(buffer, {"A": adjacency(graph)})),
    "net.parquet": lambda graph: table(graph).to_parquet(),
    "net.feather": written(lambda graph, buffer: table(graph).to_feather(buffer)),
}
WRITERS = WEIGHTED | {
    "net.txt.gz": lambda graph: gzip.compress(lines(graph.edges)),
    "net.adjlist": written(nx.write_adjlist),
    "net.sif": lambda graph: lines([a, "pp", *graph[a]] for a in graph),
    "net.g6": lambda graph: nx.to_graph6_bytes(graph, header=False),
    "net.s6": nx.to_sparse6_bytes,
    "net.mbox": mbox,
    "postfix.log": write_postfix,
    "net.txt.zst": lambda graph: zstd.compress(lines(graph.edges)),
    "net.zip": written(zipped),
    "net.tar.gz": written(tarred),
}
COUNTED_FROM_ONE = ("net.mtx", "dense.mtx", "net.graph", "net.tntp", "net.mat")


def random_graph(seed, n_nodes):
    dice = random.Random(seed)
    graph = nx.compose(nx.path_graph(n_nodes), nx.gnp_random_graph(n_nodes, 0.15, seed=seed))
    nx.set_edge_attributes(graph, {edge: dice.randint(1, 9) for edge in graph.edges}, "weight")
    return graph


def pairs(graph, name):
    ends = graph.labels[graph.edges].astype(int) - (name in COUNTED_FROM_ONE)
    return set(map(frozenset, ends.tolist()))


@pytest.mark.parametrize("name", WRITERS)
@pytest.mark.parametrize(("seed", "n_nodes"), [(0, 7), (1, 20), (2, 70)])
def test_round_trip(save, name, seed, n_nodes):
    truth = random_graph(seed, n_nodes)
    path = save(WRITERS[name](truth), name)
    graph = nb.read(path)
    assert graph.n_nodes == n_nodes
    assert pairs(graph, name) == set(map(frozenset, truth.edges))
    if name in WEIGHTED:
        heavy = {frozenset((a, b)) for a, b, weight in truth.edges(data="weight") if weight >= 5}
        assert graph.dropped.weighted
        assert pairs(nb.read(path, min_weight=5), name) == heavy


@pytest.mark.parametrize("name", [name for name in WRITERS if name.startswith("net.")])
def test_as_windows_and_old_macs_save_text(save, name):
    content = WRITERS[name](random_graph(3, 9))
    expected = nb.read(save(content, name)).content_hash
    copies = [gzip.compress(content)]
    if content.isascii() and b"\0" not in content:
        copies += [b"\xef\xbb\xbf" + content.replace(b"\n", b"\r\n"), content.rstrip(b"\n")]
        copies += [content.replace(b"\n", b"\r")] * (name != "net.mbox")
    for copy in copies:
        assert nb.read(save(copy, name.upper())).content_hash == expected


@pytest.mark.parametrize(
    "suffix", ["mtx", "gml", "graphml", "gexf", "net", "json", "jsonl", "npz", "parquet", "mbox"]
)
def test_formats_are_known_by_their_content(save, suffix):
    truth = random_graph(4, 9)
    graph = nb.read(save(WRITERS[f"net.{suffix}"](truth), "net.txt"))
    assert graph.n_edges == len(truth.edges)


PIECES = [*(bytes([byte]) for byte in b'\0\n\r\t "#%,;-.<>[]{}()*:@\\09e\xff'), b"9" * 25, b"1e999"]
PIECES += [b"nan", b"null", b"[]", b"{}", b"\xc2\xb2", b"\xd9\xa3", b"\xc2\xa0", b"9" * 5000]


def mutated(content, dice):
    for _ in range(dice.choice([1, 1, 2, 4])):
        at = dice.randrange(dice.choice([len(content), min(len(content), 40)]) + 1)
        after = content[at + dice.choice([0, 0, 1, 1, 2, 9, len(content)]) :]
        start = dice.randrange(len(content) + 1)
        piece = dice.choice(
            [b"", content[start : start + 12], dice.choice(PIECES), dice.choice(PIECES)]
        )
        content = content[:at] + piece + after
    return content


def check_mutations(save, name, seed, count):
    dice = random.Random(f"{name}{seed}")
    content = WRITERS[name](random_graph(seed, 5))
    refused = 0
    for _ in range(count):
        path = save(mutated(content, dice), name)
        options = ReadOptions(**dice.choice([{}, {}, {"min_weight": 3}, {"density": 0.3}]))
        items = [item for source in discover(path, options).sources for item in source.load()]
        assert items
        for item in items:
            if isinstance(item, Failure):
                refused += 1
                assert item.cause.startswith(str(path))
                assert item.cause.isprintable()
            else:
                assert (item.to_scipy() != item.to_scipy().T).nnz == 0
        if name in ("log.csv", "net.mbox", "postfix.log", "dynamic.gexf"):
            try:
                assert all(len(part.sources) == len(part.times) for part in read_events(path))
            except nb.NbdaskError:
                refused += 1
    return refused


@pytest.mark.parametrize("name", WRITERS)
def test_mutated_files_give_a_graph_or_our_own_error(save, name):
    assert check_mutations(save, name, seed=0, count=120) > 0


@pytest.mark.parametrize("suffix", ["graphml", "graphmlz", "gml", "pajek"])
def test_igraph_files_keep_their_names(tmp_path, edges, suffix):
    igraph = pytest.importorskip("igraph")
    rows = [("Zoë", "R&D", 1), ("R&D", 'q"', 5), ('q"', "Zoë", 7)]
    graph, path = igraph.Graph.TupleList(rows, weights=True), tmp_path / f"net.{suffix}"
    graph.write(str(path), format=suffix)
    assert edges(nb.read(path, min_weight=2)) == ['R&D~q"', 'Zoë~q"']


def test_cytoscape_json_of_nodes_that_count_from_one(save, edges):
    assert edges(json.dumps(nx.cytoscape_data(nx.path_graph([1, 2, 3])))) == ["1~2", "2~3"]


@pytest.mark.parametrize("name", ["net.adjlist", "net.txt"])
def test_a_multi_line_adjacency_list_is_not_taken_for_edges(save, name):
    with pytest.raises(nb.InputError, match="multi-line"):
        nb.read(save(written(nx.write_multiline_adjlist)(random_graph(0, 7)), name))


@pytest.mark.parametrize("layout", [np.array, sparse.coo_array])
@pytest.mark.parametrize("kind", ["general", "rectangle", "symmetric", "skew-symmetric"])
def test_matrix_market_as_scipy_reads_it(save, layout, kind):
    values = np.random.default_rng(0).integers(-3, 4, (6, 6))
    matrix = {"rectangle": values[:4], "symmetric": values + values.T, "general": values}.get(
        kind, values - values.T
    )
    symmetry = "general" if kind == "rectangle" else kind
    write = written(lambda matrix, buffer: scipy_io.mmwrite(buffer, matrix, symmetry=symmetry))
    path = save(write(layout(matrix)), "net.mtx")
    heavy = sparse.coo_array(scipy_io.mmread(path, spmatrix=False)).toarray() >= 2
    if kind == "rectangle":
        heavy = np.pad(heavy, ((0, 6), (4, 0)))
    expected = np.argwhere(np.triu(heavy | heavy.T, 1))
    assert nb.read(path, min_weight=2).edges.tolist() == expected.tolist()
