from dataclasses import dataclass
from typing import ClassVar

import networkx as nx
import numpy as np
import pytest

import nbdask as nb
from nbdask.measures import NBD

KARATE = nx.karate_club_graph()

# The graph, λ₁, values under the ρ rule, and the distance to KARATE under that rule and at rank 20.
# The numbers come from dense eigenvalues and POT.
SMALL_GRAPHS = [
    (lambda: nx.balanced_tree(2, 4), 0.00000, 1, 3.30897, 2.40499),
    (lambda: nx.empty_graph(0), 0.00000, 1, 3.30897, 2.40499),
    (lambda: nx.cycle_graph(3), 1.00000, 1, 3.18106, 1.73688),
    (lambda: nx.bull_graph(), 1.00000, 1, 3.18106, 1.73688),
    (lambda: nx.cycle_graph(100), 1.00000, 1, 3.18106, 2.62077),
    (lambda: nx.complete_graph(4), 2.00000, 1, 3.21342, 1.27964),
    (lambda: nx.complete_graph(10), 8.00000, 1, 7.31652, 1.11841),
    (lambda: nx.petersen_graph(), 2.00000, 1, 3.21342, 1.25552),
    (lambda: nx.lollipop_graph(5, 10), 3.00000, 1, 3.47754, 0.95151),
    (lambda: nx.florentine_families_graph(), 2.06609, 7, 1.98596, 1.18647),
    (lambda: KARATE, 5.29278, 6, 0.00000, 0.00000),
    (lambda: nx.les_miserables_graph(), 10.75348, 20, 1.52329, 2.15531),
    (lambda: nx.disjoint_union_all([KARATE] * 6), 5.29278, 36, 0.00000, 2.18595),
    (lambda: nx.disjoint_union_all([nx.complete_graph(5)] * 30), 3.00000, 30, 3.47754, 3.98969),
    (
        lambda: nx.disjoint_union(nx.complete_graph(5), nx.cycle_graph(6)),
        3.00000,
        1,
        3.47754,
        1.24275,
    ),
    (lambda: nx.ring_of_cliques(20, 5), 3.43484, 100, 1.60710, 3.77426),
    (lambda: nx.ring_of_cliques(40, 5), 3.43484, 200, 1.60667, 4.16235),
    (lambda: nx.hypercube_graph(7), 6.00000, 16, 3.13846, 2.74770),
    (lambda: nx.grid_2d_graph(10, 10), 2.79026, 32, 2.17260, 1.28682),
    (lambda: nx.complete_bipartite_graph(30, 40), 33.63034, 60, 5.54553, 6.96266),
    (lambda: nx.random_regular_graph(3, 200, seed=1), 2.00000, 1, 3.21342, 2.63556),
    (lambda: nx.barabasi_albert_graph(300, 3, seed=1), 9.21351, 3, 2.50892, 1.17940),
    (lambda: nx.gnp_random_graph(300, 0.05, seed=1), 15.53203, 35, 2.45825, 2.49055),
    (lambda: nx.watts_strogatz_graph(500, 6, 0.05, seed=1), 5.07791, 152, 0.97829, 5.34949),
    (lambda: nx.wheel_graph(500), 10.33136, 3, 6.85948, 2.67683),
]


@dataclass(frozen=True)
class EdgeCount(nb.Measure):
    name: ClassVar[str] = "edge-count"

    def describe(self, graph):
        if not graph.n_edges:
            raise nb.TooLargeError("no edges to count")
        return nb.Description(np.array([graph.n_edges], float))

    def compare(self, first, second):
        return abs(first.values[0] - second.values[0])


def relabelled(graph, seed):
    nodes = list(graph)
    copy = nx.empty_graph([nodes[i] for i in np.random.default_rng(seed).permutation(len(nodes))])
    copy.add_edges_from(graph.edges)
    return copy


@pytest.mark.parametrize(("build", "lambda1", "kept", "under_rho", "at_rank_20"), SMALL_GRAPHS)
def test_known_spectra_and_distances(build, lambda1, kept, under_rho, at_rank_20):
    graph = build()
    spectrum = nb.spectrum(graph)
    assert spectrum.lambda1 == pytest.approx(lambda1, abs=1e-5)
    assert len(spectrum) == kept
    assert nb.distance(spectrum, KARATE) == pytest.approx(under_rho, abs=1e-5)
    assert nb.distance(graph, KARATE, rank=20) == pytest.approx(at_rank_20, abs=1e-5)


@pytest.mark.parametrize("rank", ["rho", "all", 1, 2, 5, 12, 50])
@pytest.mark.parametrize(
    "graph", [nx.cycle_graph(10), nx.petersen_graph(), nx.gnp_random_graph(150, 0.1, seed=1)]
)
def test_relabelling_changes_nothing(graph, rank):
    spectra = nb.spectrum(graph, rank), nb.spectrum(relabelled(graph, seed=1), rank)
    for metric in ("emd", "hausdorff", "euclidean"):
        assert nb.distance(*spectra, metric=metric) < 1e-6


def test_every_kind_of_input_is_the_same_graph(tmp_path):
    nx.write_edgelist(KARATE, tmp_path / "karate.txt", data=False)
    inputs = [
        nx.to_scipy_sparse_array(KARATE),
        nb.Graph.from_networkx(KARATE),
        tmp_path / "karate.txt",
        str(tmp_path / "karate.txt"),
        nx.relabel_nodes(KARATE, str),
        nx.MultiGraph([*KARATE.edges, *KARATE.edges, (0, 0)]),
    ]
    for graph in inputs:
        assert nb.distance(graph, KARATE) < 1e-9
        assert nb.shave(graph).n_nodes == 33
        assert nb.ihara_matrix(graph).shape == (68, 68)
        assert nb.nonbacktracking_matrix(graph).shape == (156, 156)
        assert nb.cycle_counts(graph)[3] == 6 * 45


def test_forests_are_alike_until_they_are_coned():
    forests = [nx.path_graph(6), nx.star_graph(5), nx.empty_graph(5), nx.empty_graph(0)]
    assert not nb.pairwise(forests).values.any()
    assert nb.distance(*forests[:2], cone=True) > 0.01


def test_a_spectrum_is_compared_as_it_is():
    first, second = nb.Spectrum.from_values([5, 1]), nb.Spectrum.from_values([5, 3])
    assert nb.distance(first, second, rank=1) == pytest.approx(1)
    with pytest.raises(nb.InputError, match="edge-count compares graphs, not spectra"):
        nb.distance(first, second, EdgeCount())


@pytest.mark.parametrize(
    "options", [{"rank": 0}, {"metric": "cosine"}, {"measure": "nope"}, {"rnak": 3}]
)
def test_bad_options_are_refused_even_with_nothing_to_compute(options):
    with pytest.raises(nb.InputError):
        nb.distance(KARATE, KARATE, **options)
    with pytest.raises(nb.InputError):
        nb.pairwise([], **options)


@pytest.mark.parametrize("options", [{}, {"rank": 9, "metric": "hausdorff"}, {"cone": True}])
def test_pairwise_has_the_bits_of_distance(options):
    graphs = [nx.gnp_random_graph(20, 0.3, seed=seed) for seed in range(4)]
    expected = np.array([[nb.distance(g, h, **options) for h in graphs] for g in graphs])
    assert np.array_equal(nb.pairwise(graphs, **options), expected)
    assert np.array_equal(
        nb.pairwise(graphs[:1], against=iter(graphs[1:]), **options), expected[:1, 1:]
    )


def test_pairwise_keeps_every_member_under_a_name_of_its_own():
    web, taken = nx.cycle_graph(4), nx.cycle_graph(5)
    web.name, taken.name = "web", "web (2)"
    matrix = nb.pairwise(
        [web, nx.path_graph(3), taken, web, nb.spectrum(web)], against={7: web, "7": web}
    )
    assert matrix.names == ["web", "1", "web (2)", "web (3)", "4"]
    assert matrix.columns == ["7", "7 (2)"]
    assert matrix.recipe == NBD().distance_recipe


def test_pairwise_reads_folders_and_files(tmp_path):
    for n in (4, 5):
        nx.write_edgelist(nx.complete_graph(n), tmp_path / f"k{n}.txt", data=False)
    assert nb.pairwise(tmp_path)["k4", "k5"] == pytest.approx(1)
    matrix = nb.pairwise([tmp_path, KARATE], against={"mine": tmp_path / "k5.txt"})
    assert matrix.shape == (3, 1)
    assert matrix["k5", "mine"] == 0


def test_pairwise_describes_identical_graphs_once(monkeypatch):
    described, describe = [], NBD.describe
    monkeypatch.setattr(NBD, "describe", lambda self, g: described.append(g) or describe(self, g))
    matrix = nb.pairwise(
        [KARATE, nx.petersen_graph(), KARATE.copy()], against=[nx.petersen_graph()]
    )
    assert len(described) == 2
    assert matrix.values.ravel() == pytest.approx([3.21342, 0, 3.21342], abs=1e-5)


def test_pairwise_takes_a_measure_of_ones_own_and_names_a_graph_that_fails():
    assert nb.pairwise([KARATE, nx.path_graph(9)], measure=EdgeCount()).values[0, 1] == 70
    with pytest.raises(nb.TooLargeError, match="graph 'bare': no edges to count"):
        nb.pairwise({"karate": KARATE, "bare": nx.empty_graph(3)}, measure=EdgeCount())


@pytest.mark.parametrize(
    "graph", [KARATE, nb.Graph.from_networkx(KARATE), nx.to_scipy_sparse_array(KARATE)]
)
def test_pairwise_refuses_a_single_graph(graph):
    with pytest.raises(nb.InputError, match="list, mapping or folder"):
        nb.pairwise(graph)


def test_pairwise_of_none_and_of_one():
    assert nb.pairwise([]).shape == (0, 0)
    assert nb.pairwise([KARATE], against=[]).shape == (1, 0)
    assert nb.pairwise([KARATE]).values.tolist() == [[0]]
