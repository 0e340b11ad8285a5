"""MATLAB and NumPy files, stacks of matrices, and the cells of a matrix that are not edges."""

import io
import sys
from pathlib import Path

import h5py
import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io as scipy_io
from scipy import sparse

import nbdask as nb
from nbdask.formats.matlab_validation import validate_elements

GRAPHS = [nx.gnm_random_graph(7, count, seed=count) for count in (6, 9, 12)]
STACK = np.stack([nx.to_numpy_array(graph) for graph in GRAPHS])
EXPECTED = [sorted(map(list, graph.edges)) for graph in GRAPHS]


def list_edges(inputs, **options):
    return [graph.edges.tolist() for graph in nb.read_all(inputs, **options)]


def build_mat(variables, **options):
    scipy_io.savemat(buffer := io.BytesIO(), variables, **options)
    return buffer.getvalue()


def write_mat_7_3(path, fill):
    with h5py.File(path, "w", userblock_size=512) as file:
        fill(file)
    with path.open("r+b") as stream:
        stream.write(b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM")
    return path


@pytest.mark.parametrize("options", [{}, {"do_compression": True}, {"format": "4"}])
@pytest.mark.parametrize("convert", [np.array, sparse.csc_array])
def test_matlab_versions(save, options, convert):
    graph = nb.read(save(build_mat({"A": convert(STACK[0])}, **options), "net.mat"))
    assert (graph.name, graph.edges.tolist()) == ("net", EXPECTED[0])
    assert graph.labels.tolist() == list(range(1, 8))


def test_matlab_text_file_is_a_table(save):
    np.savetxt(buffer := io.BytesIO(), STACK[0])
    assert list_edges(save(buffer.getvalue(), "net.mat")) == EXPECTED[:1]


@pytest.mark.parametrize(
    "variables",
    [
        {"xyz": np.ones((7, 3)), "CIJ": STACK[0], "count": 7, "title": "a study"},
        {"Problem": {"A": sparse.csc_array(STACK[0]), "Zeros": sparse.csc_array(STACK[1])}},
        {"results": {"subject": {"fc": STACK[0]}}},
    ],
)
def test_default_variable(save, variables):
    assert list_edges(save(build_mat(variables), "net.mat")) == EXPECTED[:1]


@pytest.mark.parametrize("suffix", ["mat", "npz"])
@pytest.mark.parametrize("other", [STACK[0], np.array(EXPECTED[2]), np.array(EXPECTED[2][:7]).T])
def test_ambiguous_variables_need_the_option(save, suffix, other):
    variables = {"other": other, "fc": STACK[1]}
    np.savez(buffer := io.BytesIO(), **variables)
    path = save(build_mat(variables) if suffix == "mat" else buffer.getvalue(), f"net.{suffix}")
    with pytest.raises(nb.InputError, match="--variable with one of 'other', 'fc'"):
        nb.read(path)
    with pytest.raises(nb.InputError, match="no array is called 'sc'"):
        nb.read(path, variable="sc")
    assert list_edges(path, variable="fc") == EXPECTED[1:2]


@pytest.mark.parametrize("axis", [0, 2])
def test_three_dimensional_array_is_a_collection(save, axis):
    array = np.moveaxis(STACK, 0, axis)
    np.save(buffer := io.BytesIO(), array)
    paths = save(buffer.getvalue(), "scans.npy"), save(build_mat({"fc": array}), "scans.mat")
    for given in (array, *paths):
        assert list_edges(given) == EXPECTED
    assert [graph.name for graph in nb.read_all(paths[0])] == ["scans/1", "scans/2", "scans/3"]
    cube = np.moveaxis(STACK[[0, 1, 2, 0, 1, 2, 0]], 0, axis)
    assert list_edges(cube) == (EXPECTED * 3)[:7]


def test_stack_of_rectangles_needs_the_format():
    with pytest.raises(nb.InputError, match="--format incidence"):
        nb.read_all(np.ones((2, 3, 5)))
    assert [graph.n_edges for graph in nb.read_all(np.ones((2, 3, 5)), format="incidence")] == [
        15
    ] * 2


def test_cell_and_struct_arrays_are_collections(save):
    cells, structs = np.empty(3, object), np.empty(3, [("fc", object), ("id", object)])
    for index, matrix in enumerate(STACK):
        cells[index], structs[index] = sparse.csc_array(matrix), (matrix, f"s{index}")
    assert list_edges(save(build_mat({"nets": cells}), "cells.mat")) == EXPECTED
    assert list_edges(save(build_mat({"subjects": structs}), "structs.mat")) == EXPECTED


def test_matlab_7_3(tmp_path):
    def fill(file):
        file["stack"] = STACK  # HDF5 has MATLAB's axes in reverse order.
        file["edges"] = np.array(EXPECTED[2], float).T
        file["title"] = np.array([[104], [105]], np.uint16)
        file["title"].attrs["MATLAB_class"] = np.bytes_("char")
        matrix, group = sparse.csc_array(STACK[1]), file.create_group("study/A")
        group.attrs["MATLAB_sparse"] = np.uint64(7)
        group["data"] = matrix.data
        group["ir"], group["jc"] = matrix.indices.astype("u8"), matrix.indptr.astype("u8")
        cells = [file.create_dataset(f"#refs#/{i}", data=STACK[i]).ref for i in range(3)]
        file.create_dataset("cells", data=[cells], dtype=h5py.ref_dtype)

    path = write_mat_7_3(tmp_path / "net.mat", fill)
    with pytest.raises(nb.InputError, match=r"one of 'cells', 'edges', 'stack', 'study.A'$"):
        nb.read(path)
    assert list_edges(path, variable="stack") == list_edges(path, variable="cells") == EXPECTED
    assert list_edges(path, variable="study.A") == EXPECTED[1:2]
    assert list_edges(path, variable="edges") == EXPECTED[2:]


def test_matlab_7_3_reads_no_other_file_and_no_oversized_array(tmp_path):
    (tmp_path / "other").write_bytes(STACK[0].tobytes())

    def fill(file):
        file.create_dataset("outside", (7, 7), float, external=str(tmp_path / "other"))
        file.create_dataset("huge", (10**5, 10**4), float, chunks=True)

    path = write_mat_7_3(tmp_path / "net.mat", fill)
    with pytest.raises(nb.InputError, match="another file"):
        nb.read(path, variable="outside")
    with pytest.raises(nb.TooLargeError, match="500 times"):
        nb.read(path, variable="huge")


def test_missing_extra_is_named(tmp_path, monkeypatch):
    path = write_mat_7_3(tmp_path / "net.mat", lambda file: None)
    monkeypatch.setitem(sys.modules, "h5py", None)
    with pytest.raises(nb.InputError, match=r"h5py, from the extra \[matlab\]"):
        nb.read(path)


def build_frame():
    return nx.to_pandas_adjacency(nx.relabel_nodes(nx.karate_club_graph(), "n{}".format))


@pytest.mark.parametrize(
    ("row", "column"),
    [("All", "All"), ("total", "total"), ("合計", "合計"), ("Sum", None), (None, "degree")],
)
def test_margins_are_ignored(edges, caplog, row, column):
    frame = build_frame()
    expected = edges(frame.to_csv(), min_weight=3)
    if column:
        frame[column] = frame.sum(axis=1)
    if row:
        frame.loc[row] = frame.sum()
    assert edges(frame.to_csv(), min_weight=3) == expected
    assert "holds totals" in caplog.text
    assert edges(nb.read(frame, min_weight=3)) == expected


@pytest.mark.parametrize("layout", ["first", "empty corner", "no names"])
def test_other_layouts_of_margins(save, layout):
    frame = build_frame()
    frame["Suma"] = frame.sum(axis=1)
    frame.loc["Suma"] = frame.sum()
    if layout == "first":
        frame = frame.iloc[::-1, ::-1]
    elif layout == "empty corner":
        frame.iloc[-1, -1] = np.nan
    graph = nb.read(save(frame.to_csv(header=layout != "no names", index=layout != "no names")))
    assert (graph.n_nodes, graph.n_edges) == (34, 78)


def test_crossed_out_diagonal(edges):
    content = ",a,b,c,d\na,x,2,,1\nb,2,x,1,0\nc,0,1,X,0\nd,1,0,0,x\n"
    assert edges(content) == ["a~b", "a~d", "b~c"]
    with pytest.raises(nb.InputError, match="row 'b', column 'd'"):
        edges(content.replace("x,1,0", "x,1,x"))


def test_matlab_vector_is_refused(save):
    with pytest.raises(nb.InputError, match="vector"):
        nb.read(save(build_mat({"weights": np.arange(6.0)}), "net.mat"))


def test_no_small_graph_has_a_margin():
    """The atlas has every graph of up to seven nodes."""
    for graph in nx.graph_atlas_g()[19:]:
        matrix = nx.to_numpy_array(graph)
        assert nb.read(matrix).n_nodes == nb.read(matrix[::-1, ::-1]).n_nodes == len(graph)
    weighted = nx.windmill_graph(4, 3)
    nx.set_edge_attributes(weighted, {(a, b): (b + 1) // 2 for a, b in weighted.edges}, "weight")
    assert nb.read(nx.to_numpy_array(weighted)).n_nodes == 9


def test_margins_of_a_crosstab():
    visits = pd.DataFrame(list(nx.davis_southern_women_graph().edges), columns=["who", "event"])
    graph = nb.read(pd.crosstab(visits["who"], visits["event"], margins=True))
    assert (graph.n_nodes, graph.n_edges) == (32, 89)


def test_margin_of_means_is_refused(edges):
    frame = build_frame()
    frame["All"] = frame.mean(axis=1)
    frame.loc["All"] = frame.mean()
    with pytest.raises(nb.InputError, match="'All' is named like totals"):
        edges(frame.to_csv())
    assert len(edges(frame.to_csv(), format="matrix")) == 78 + 34


@pytest.mark.parametrize(
    "graph",
    [
        nx.relabel_nodes(nx.windmill_graph(3, 3), {0: "hub"}),  # Its row equals the column sums.
        nx.relabel_nodes(nx.path_graph(7), {0: "all"}),
    ],
)
def test_last_node_is_not_a_margin(edges, graph):
    frame = nx.to_pandas_adjacency(graph, sorted(graph, key=str)).rename(index=str, columns=str)
    assert len(edges(frame.to_csv())) == len(graph.edges)


@pytest.mark.parametrize(("mark", "blank"), [("x", ""), ("X", "-"), ("✓", ""), ("TRUE", "FALSE")])
@pytest.mark.parametrize("corner", ["", "who"])
def test_marks_are_edges(edges, mark, blank, corner):
    frame = build_frame().rename_axis(corner)
    marked = frame.map(lambda weight: mark if weight else blank)
    assert edges(marked.to_csv()) == edges(frame.to_csv())


@pytest.mark.parametrize("suffix", ["csv", "npy", "mtx"])
@pytest.mark.parametrize("has_nan_triangle", [False, True])
def test_nodes_with_only_nan_are_isolated(save, caplog, suffix, has_nan_triangle):
    matrix = np.corrcoef(np.random.default_rng(0).normal(size=(9, 30)))
    matrix[[2, 6]] = matrix[:, [2, 6]] = np.nan
    cut = np.sort(np.nan_to_num(matrix, nan=-1)[np.triu_indices(9, 1)])[-9]
    expected = np.argwhere(np.triu(matrix >= cut, 1)).tolist()
    if has_nan_triangle:
        matrix[np.tril_indices(9)] = np.nan
    write = {"csv": np.savetxt, "npy": np.save, "mtx": scipy_io.mmwrite}[suffix]
    write(buffer := io.BytesIO(), matrix)
    path = save(buffer.getvalue(), f"net.{suffix}")
    graph = nb.read(path, density=0.25)
    assert (graph.n_nodes, graph.edges.tolist()) == (9, expected)
    assert "2 nodes with only NaN" in caplog.text
    with pytest.raises(nb.InputError, match="complete graph"):
        nb.read(path)


def test_other_nan_is_refused():
    matrix = STACK[2].copy()
    matrix[3] = np.nan  # The column still says who named this node.
    for array in (matrix, np.full((5, 5), np.nan)):
        with pytest.raises(nb.InputError, match="is NA"):
            nb.read(array)


def test_validation_accepts_what_matlab_wrote():
    directory = Path(scipy_io.__file__).parent / "matlab/tests/data"
    paths = sorted(directory.glob("test*_[67].*_*.mat"))
    assert len(paths) > 50
    for path in paths:
        with path.open("rb") as stream:
            if scipy_io.matlab.matfile_version(stream)[0] == 1:
                validate_elements(stream, path.stat().st_size)


@pytest.mark.parametrize(("offset", "value"), [(176, 0), (176, 14), (145, 8), (163, 100)])
def test_damaged_matlab_file_does_not_crash_scipy(save, offset, value):
    """These change the type of the data, the complex flag and the row count."""
    content = bytearray(build_mat({"A": STACK[0], "B": 1}))
    content[offset] = value
    with pytest.raises(nb.InputError, match="damaged"):
        nb.read(save(bytes(content), "net.mat"))
