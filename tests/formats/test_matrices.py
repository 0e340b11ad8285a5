import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import io, sparse

import nbdask as nb

NAMED = ["a~b", "a~c", "b~c", "c~d"]


@pytest.fixture
def correlations():
    return pd.DataFrame(np.random.default_rng(0).normal(size=(30, 12))).add_prefix("r").corr()


@pytest.mark.parametrize(
    "content",
    [
        ",a,b,c,d\na,0,1,1,0\nb,1,0,1,0\nc,1,1,0,1\nd,0,0,1,0\n",
        "who;A;B;C;D\na;0;0,5;1;0\nb;0,5;0;1;0\nc;1;1;0;2\nd;0;0;2;0\n",
        "a b c d\na 0 1 1 0\nb 1 0 1 0\nc 1 1 0 1\nd 0 0 1 0\n",
        "a,b,c,d\n0,1,1,0\n1,0,1,0\n1,1,0,1\n0,0,1,0\n",
        "a,0,1,1,0\nb,1,0,1,0\nc,1,1,0,1\nd,0,0,1,0\n",
        ",d,c,b,a\na,0,1,1,0\nb,0,1,0,1\nc,1,0,1,1\nd,0,1,0,0\n",
        "Title\n\n,a,b,c,d\na,NA,1,1,\nb,,NA,1,\nc,,,NA,1\nd,,,,NA\n",
    ],
)
def test_labelled_adjacency(edges, content):
    assert edges(content) == NAMED


@pytest.mark.parametrize("header", [True, False])
@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("size", [3, 4, 6, 150])
@pytest.mark.parametrize("scale", [1, 7, 0.25])
def test_matrices_as_pandas_saves_them(save, header, index, size, scale):
    upper = np.triu(np.random.default_rng(size).random((size, size)) < 0.5, 1)
    upper[0, 1], upper[0, 2] = True, False
    matrix = (upper | upper.T) * scale
    graph = nb.read(save(pd.DataFrame(matrix).to_csv(header=header, index=index)))
    assert np.array_equal(graph.to_scipy().toarray(), matrix != 0)


def test_names_as_r_saves_them(edges):
    assert edges('"","X1","X2","X3"\n"1",0,1,0\n"2",1,0,1\n"3",0,1,0\n') == ["1~2", "2~3"]


def test_incidence(save, edges):
    assert edges(",u,v,w\ns,1,1,0\nt,0,2,1\n") == ["s~u", "s~v", "t~v", "t~w"]
    graph = nb.read(save("1,0,1,1\n0,1,1,0\n"), format="incidence")
    assert (graph.n_nodes, graph.n_edges) == (6, 5)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("0 1 5\n1 0 3\n1 2 0\n", "--format matrix or --format edges"),
        ("0,1,1,0\n1,0,1,0\n1,1,0,1\n", "cut short"),
        ("0,1,1,0,0\n1,0,1,0,0\n", "cut short"),
        ("0,1,1,0\n1,0,1,0\n1,1,0,1\n0,0", "line 4"),
        (",a,b,c,d\na,0,1,1,0\nb,1,0,1,0\nc,1,1,0,1\n", "only some names"),
        (",a,b,c\nx,0,1,0\ny,1,0,1\nz,0,1,0\n", "--format incidence"),
        (",a,b,c\na,0,1,0\nb,1,0,NA\nc,0,1,0\n", "row 'b', column 'c'"),
        (",a,b,c\na,0,1,0\nb,1,0,yes\nc,0,1,0\n", "line 3: 'yes'"),
        (",u,v,w,note\nr,1,1,0,x\ns,0,1,1,x\nt,1,0,1,x\n", "no plain matrix"),
        (",u,v,w,x\ns,1,1,0,0\nt,0,1,1,1\nTotal,1,3,1,1\n", "totals"),
    ],
)
def test_doubtful_matrices(save, content, cause):
    with pytest.raises(nb.InputError, match=cause):
        nb.read(save(content))


def test_a_full_matrix_of_weights_is_refused_in_every_form(save, tmp_path, correlations):
    correlations.to_parquet(tmp_path / "full.parquet")
    np.save(tmp_path / "full.npy", correlations)
    long = correlations.stack().rename_axis(["source", "target"]).rename("weight")
    forms = [
        correlations,
        correlations.to_numpy(),
        sparse.csr_array(correlations),
        save(correlations.to_csv(), "full.csv"),
        save(correlations.to_csv(header=False, index=False, sep=" "), "bare.txt"),
        save(long.to_csv(), "long.csv"),
        tmp_path / "full.parquet",
        tmp_path / "full.npy",
    ]
    weights = correlations.to_numpy()[np.triu_indices(12, 1)]
    for form in forms:
        with pytest.raises(nb.InputError, match="--min-weight or --density"):
            nb.read(form)
        assert nb.read(form, min_weight=0.1).n_edges == (weights >= 0.1).sum()
        assert nb.read(form, density=1).n_edges == 66
        sparser = nb.read(form, density=1 / 6)
        assert (sparser.n_nodes, sparser.n_edges) == (12, 11)


def test_density_keeps_the_heaviest(correlations):
    kept = nb.read(correlations, density=0.2).to_scipy().toarray() > 0
    others = ~kept & ~np.eye(12, dtype=bool)
    assert correlations.to_numpy()[kept].min() > correlations.to_numpy()[others].max()


def test_a_clique_of_ones_is_no_full_matrix():
    assert nb.read(1 - np.eye(6)).n_edges == 15


def test_ties_are_kept_whole(edges, caplog):
    assert edges("a b 3\nb c 2\nc d 2\nd a 1\n", density=1 / 3) == ["a~b", "b~c", "c~d"]
    assert "ties" in caplog.text


def test_the_weight_of_a_pair(edges):
    both_ways_and_twice = "from,to,weight\na,b,2\nb,a,2\nb,c,2\nb,c,2\nc,d,3\nd,c,1\n"
    assert edges(both_ways_and_twice, min_weight=3) == ["b~c", "c~d"]
    log = "from,to,time\na,b,1\na,b,2\nb,c,3\n"
    assert edges(log, min_weight=2) == ["a~b"]
    assert edges("from,to,p,q\na,b,1,9\nb,c,9,1\n", columns="from,to,q", min_weight=5) == ["a~b"]


@pytest.mark.parametrize(
    "weights",
    [("0.3", "0.29"), ("0,3", "0,299"), ("3e-1", "−1"), ("1.234,5", "0"), ("1,234.5", "0")],
)
def test_ways_to_write_a_weight(edges, weights):
    assert edges("from;to;weight\na;b;{}\nb;c;{}\n".format(*weights), min_weight=0.3) == ["a~b"]


@pytest.mark.parametrize("weight", ["1,234", "heavy", "", "NaN"])
def test_a_weight_matters_only_when_edges_are_chosen(edges, weight):
    content = f"from;to;weight\na;b;2\nb;c;{weight}\n"
    assert edges(content) == ["a~b", "b~c"]
    with pytest.raises(nb.InputError, match="line 3"):
        edges(content, min_weight=1)


def test_largest_component(edges):
    path_then_triangle = "1 2 1\n2 3 1\n4 5 1\n5 6 1\n6 4 1\n7 8 1\n"
    assert edges(path_then_triangle, largest_component=True) == ["4~5", "4~6", "5~6"]
    assert edges("1 2 5\n2 3 1\n3 4 5\n4 5 5\n", min_weight=2, largest_component=True) == [
        "3~4",
        "4~5",
    ]


def test_a_networkx_graph_with_a_weight_on_every_pair_is_refused():
    graph = nx.from_numpy_array(np.corrcoef(np.random.default_rng(0).random((12, 30))))
    with pytest.raises(nb.InputError, match="complete graph"):
        nb.spectrum(graph)
    assert nb.read(graph, density=0.5).n_edges == 33
    assert nb.read(nx.from_numpy_array(np.full((12, 12), 2.0))).n_edges == 66


@pytest.mark.parametrize("nodes", [[2, 0, 1], [2, 0, 1, 3], [5, 7, 9], [4, 0, 8, 1, 6, 2]])
def test_a_frame_of_numbered_nodes_in_any_order_is_a_matrix(nodes):
    graph = nx.path_graph(nodes)
    assert nx.utils.edges_equal(
        nb.read(nx.to_pandas_adjacency(graph)).to_networkx().edges, graph.edges
    )


@pytest.mark.parametrize("option", [{"bipartite": True}, {"format": "incidence"}])
def test_a_square_matrix_is_two_mode_when_asked(tmp_path, option):
    matrix = sparse.coo_array(np.eye(5) + np.eye(5, k=1))
    io.mmwrite(tmp_path / "square.mtx", matrix)
    for given in (matrix, matrix.toarray(), tmp_path / "square.mtx"):
        assert nx.is_isomorphic(nb.read(given, **option).to_networkx(), nx.path_graph(10))


def test_a_frame_of_booleans_is_a_matrix(edges):
    frame = pd.DataFrame(nx.to_numpy_array(nx.path_graph(5)) > 0)
    assert edges(nb.read(frame)) == ["0~1", "1~2", "2~3", "3~4"]


def test_a_matrix_whose_rows_lost_their_names_is_no_edge_list(save):
    with pytest.raises(nb.InputError, match=r"cannot infer the source and target.*--columns"):
        nb.read(save(",a,b,c,d\n,0,1,1,0\n,1,0,1,0\n,1,1,0,1\n,0,0,1,0\n"))


@pytest.mark.parametrize("size", [4, 5, 8])
def test_a_small_directed_matrix_with_loops_is_no_edge_list(save, size):
    matrix = 2 * np.eye(size, dtype=int) + 3 * np.eye(size, k=1, dtype=int)
    frame = pd.DataFrame(matrix)
    for given in (matrix, frame, save(frame.to_csv(header=False, index=False))):
        assert nb.read(given).edges.tolist() == [[at, at + 1] for at in range(size - 1)]


@pytest.mark.parametrize(
    ("matrix", "n_edges"),
    [([[0, 0], [0, 0]], 0), ([[0, 5], [5, 0]], 1), ([[2, 1, 0], [1, 0, 3], [0, 3, 0]], 2)],
)
def test_a_tiny_symmetric_array_is_a_matrix(matrix, n_edges):
    for graph in (nb.read(np.array(matrix)), nb.read(pd.DataFrame(matrix))):
        assert (graph.labels.tolist(), graph.n_edges) == (list(range(len(matrix))), n_edges)


def test_arrays_of_two_meanings_are_asked_about():
    triangle = np.array([[0, 1, 2], [1, 2, 0]])
    counts = np.random.default_rng(0).poisson(1, (20, 5))
    for array in (triangle, counts):
        with pytest.raises(nb.InputError, match="--format edges"):
            nb.read(array)
    assert (nb.read(triangle.T).n_edges, nb.read(triangle, format="edges").n_edges) == (3, 2)
    assert nb.read(counts, format="incidence").n_edges == np.count_nonzero(counts)


def test_masked_entries_are_no_edges(correlations):
    values = correlations.to_numpy()
    assert nb.read(np.ma.masked_less(values, 0.1)).n_edges == (np.triu(values, 1) >= 0.1).sum()


def test_accents_may_be_spelt_in_two_ways_on_the_two_sides(edges):
    content = ",a,b,e\u0301\na,0,1,0\nb,1,0,1\n\u00e9,0,1,0\n"
    assert edges(content) == ["a~b", "b~\u00e9"]


def test_a_matrix_in_parquet_may_have_a_named_index(tmp_path, edges):
    frame = nx.to_pandas_adjacency(nx.Graph(pair.split("~") for pair in NAMED))
    frame.rename_axis("who").to_parquet(tmp_path / "net.parquet")
    assert edges(nb.read(tmp_path / "net.parquet")) == NAMED


@pytest.mark.parametrize("third", [[1] * 6, np.arange(6) + 0.5, np.arange(6) + 1e9])
def test_a_list_with_as_many_columns_as_edges_is_no_matrix(save, third):
    rows = np.column_stack([np.arange(1, 7), np.arange(2, 8), third, np.eye(6)[:, :3]])
    text = pd.DataFrame(rows).to_csv(header=False, index=False)
    for given in (save(text), rows[:, :5]):
        assert nb.read(given).edges.tolist() == [[at, at + 1] for at in range(6)]
