"""Round trips of generated graphs, with arbitrary names, through independent writers."""

import io
import json
import tempfile
from pathlib import Path

import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import io as scipy_io

import nbdask as nb
from tests.formats.test_workbooks import build_workbook

QUICK = settings(max_examples=25, derandomize=True, database=None, deadline=None)
NAMES = st.text("abzZ019 #%&<>,;:'-_.é名", max_size=6).map("n{}x".format)


@st.composite
def weighted_graphs(draw):
    """A graph that is not complete, and may have isolated nodes."""
    names = draw(st.lists(NAMES, min_size=5, max_size=12, unique_by=str.casefold))
    pairs = [(a, b) for index, a in enumerate(names) for b in names[:index]]
    graph = nx.empty_graph(names)
    for pair in draw(st.lists(st.sampled_from(pairs), min_size=1, max_size=9, unique=True)):
        graph.add_edge(*pair, weight=draw(st.sampled_from([0.5, 1.0, 2.0, 7.25])))
    return graph


def write_with(write):
    def write_graph(graph):
        write(graph, buffer := io.BytesIO())
        return buffer.getvalue()

    return write_graph


def write_dl(graph):
    labels = "\n".join(f'"{name}"' for name in graph)
    rows = "\n".join(" ".join(map(str, row)) for row in nx.to_numpy_array(graph).tolist())
    return f"DL\nN={len(graph)}\nLABELS:\n{labels}\nDATA:\n{rows}\n".encode()


def write_gdf(graph):
    nodes = "".join(f'"{name}"\n' for name in graph)
    edges = "".join(f'"{a}","{b}",{weight}\n' for a, b, weight in graph.edges(data="weight"))
    return f"nodedef>name VARCHAR\n{nodes}edgedef>node1,node2,weight DOUBLE\n{edges}".encode()


def write_matrix_sheet(graph):
    rows = zip(graph, nx.to_numpy_array(graph).tolist(), strict=True)
    return build_workbook(one=[[None, *graph], *([name, *row] for name, row in rows)])


NAMED_WRITERS = {
    "gml": write_with(nx.write_gml),
    "graphml": write_with(nx.write_graphml),
    "gexf": write_with(nx.write_gexf),
    "net": write_with(nx.write_pajek),
    "json": lambda graph: json.dumps(nx.node_link_data(graph)).encode(),
    "dot": lambda graph: nx.nx_agraph.to_agraph(graph).string().encode(),
    "dl": write_dl,
    "gdf": write_gdf,
    "xlsx": write_matrix_sheet,
}
NUMBERED_WRITERS = {
    "g6": lambda graph: nx.to_graph6_bytes(graph, header=False),
    "s6": lambda graph: nx.to_sparse6_bytes(nx.convert_node_labels_to_integers(graph)),
    "mtx": write_with(lambda graph, file: scipy_io.mmwrite(file, nx.to_scipy_sparse_array(graph))),
    "mat": write_with(lambda graph, file: scipy_io.savemat(file, {"A": nx.to_numpy_array(graph)})),
}


def read_content(content, suffix, **options):
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, f"net.{suffix}")
        path.write_bytes(content)
        return nb.read(path, **options)


@pytest.mark.parametrize("suffix", NAMED_WRITERS)
@QUICK
@given(graph=weighted_graphs())
def test_names_and_weights_survive(suffix, graph):
    found = read_content(NAMED_WRITERS[suffix](graph), suffix, min_weight=1).to_networkx()
    expected = {frozenset((a, b)) for a, b, weight in graph.edges(data="weight") if weight >= 1}
    assert set(found) == set(graph)
    assert set(map(frozenset, found.edges)) == expected


@pytest.mark.parametrize("suffix", NUMBERED_WRITERS)
@QUICK
@given(graph=weighted_graphs())
def test_node_order_survives(suffix, graph):
    found = read_content(NUMBERED_WRITERS[suffix](graph), suffix)
    assert (found.to_scipy().toarray() == nx.to_numpy_array(graph, weight=None)).all()
