"""What a spectrum is, on graphs small enough for exact answers."""

import networkx as nx
import numpy as np
import pytest

import nbdask as nb
from tests.spectral.graphs import relabelled, with_twins
from tests.spectral.oracle import assert_same_values, cut, dense_eigenvalues

KARATE = nx.karate_club_graph()


@pytest.mark.parametrize("graph", [nx.balanced_tree(2, 4), nx.empty_graph(5), nx.empty_graph(0)])
@pytest.mark.parametrize("rank", ["rho", 5, "all"])
def test_a_forest_has_the_spectrum_zero(graph, rank):
    spectrum = nb.spectrum(graph, rank)
    assert (spectrum.values.tolist(), spectrum.status) == ([0], "empty-core")


@pytest.mark.parametrize("length", [3, 4, 5, 10, 101])
def test_a_cycle_has_each_root_of_unity_twice(length):
    graph = nx.cycle_graph(length)
    graph.add_edge(0, "leaf")
    roots = np.exp(2j * np.pi * np.arange(length) / length)
    assert_same_values(nb.spectrum(graph, "all").values, np.tile(roots, 2), tolerance=1e-13)
    assert nb.spectrum(graph).values.tolist() == [1]
    assert nb.spectrum(graph).status == "cycles-only"


def test_a_very_long_cycle_needs_no_solver():
    values = nb.spectrum(nx.cycle_graph(100_000), rank=4).values
    turn = np.exp(2j * np.pi / 100_000)
    assert values == pytest.approx([1, 1, turn, turn.conjugate()], abs=1e-15)


@pytest.mark.parametrize(("graph", "size"), [(nx.bull_graph(), 6), (nx.lollipop_graph(5, 10), 10)])
def test_a_core_smaller_than_the_rank_gives_all_its_values(graph, size):
    assert len(nb.spectrum(graph, rank=300)) == size


def test_every_component_counts():
    values = nb.spectrum(nx.disjoint_union_all([KARATE] * 6), rank=6).values
    assert values == pytest.approx([5.2928] * 6, abs=1e-4)


def test_thousands_of_components():
    parts = [nx.complete_graph(4), nx.cycle_graph(5), nx.wheel_graph(6)] * 700
    spectrum = nb.spectrum(nx.disjoint_union_all(parts))
    assert spectrum.capped
    assert spectrum.values == pytest.approx([np.abs(dense_eigenvalues(parts[2])).max()] * 300)


def test_a_connected_graph_can_repeat_values():
    moduli = np.abs(nb.spectrum(nx.ring_of_cliques(20, 5), rank=5).values)
    assert moduli == pytest.approx([3.435, 3.412, 3.412, 3.344, 3.344], abs=1e-3)


def test_ties_go_by_real_part():
    assert nb.spectrum(nx.hypercube_graph(7)).values == pytest.approx([6, -6] + [3] * 7 + [-3] * 7)


def test_jordan_blocks_on_the_threshold_stay_out():
    graph = nx.hypercube_graph(10)
    assert len(nb.spectrum(graph)) == 22
    assert nb.spectrum(graph, rank=300).values[22:112].tolist() == [3] * 90


@pytest.mark.parametrize("seed", range(4))
def test_the_bulk_of_a_regular_graph_stays_out_under_every_labelling(seed):
    graph = relabelled(nx.random_regular_graph(3, 200, seed=1), seed)
    assert nb.spectrum(graph).values == pytest.approx([2])


def test_the_cap_is_reported():
    assert not nb.spectrum(KARATE, max_rank=6).capped
    capped = nb.spectrum(KARATE, max_rank=5)
    assert capped.capped
    assert capped.values.tolist() == nb.spectrum(KARATE).values[:5].tolist()


def test_weights_loops_repeats_and_labels_change_nothing():
    messy = nx.MultiDiGraph(nx.relabel_nodes(KARATE, str))
    messy.add_edges_from([("0", "0"), ("0", "1"), ("5", "5")])
    assert nb.spectrum(messy).values == pytest.approx(nb.spectrum(KARATE).values)
    assert nb.spectrum(messy).lambda1 == pytest.approx(5.2928, abs=1e-4)


def test_the_cone_joins_a_new_node_to_every_node():
    tree = nx.random_labeled_tree(30, seed=1)
    tree.add_node("alone")
    coned = nx.compose(tree, nx.star_graph(["apex", *tree]))
    assert_same_values(nb.spectrum(tree, cone=True).values, cut(dense_eigenvalues(coned), "rho"))


@pytest.mark.parametrize("seed", range(10))
def test_twins_give_the_values_of_the_whole_graph(seed):
    graph = with_twins(nx.gnp_random_graph(30, 0.15, seed=seed), seed % 3)
    assert_same_values(nb.spectrum(graph, "all").values, dense_eigenvalues(graph))


def test_power_sums_of_every_small_graph_are_exact():
    """Σλᵏ = tr(B′ᵏ) is an integer, and fixes every value with its multiplicity."""
    for graph in nx.graph_atlas_g()[::3]:
        if nb.shave(graph).n_nodes:
            values = nb.spectrum(graph, "all").values
            matrix = nb.ihara_matrix(nb.shave(graph)).toarray()
            for k in range(1, len(values) + 1):
                trace = np.trace(np.linalg.matrix_power(matrix, k))
                assert (values**k).sum() == pytest.approx(trace, abs=1e-10 * abs(values[0]) ** k)


@pytest.mark.parametrize("rank", [0, -1, 2.5, True, "most", None])
def test_a_meaningless_rank_is_refused(rank):
    with pytest.raises(nb.InputError, match="rank must be"):
        nb.spectrum(KARATE, rank)


@pytest.mark.parametrize(
    "compute",
    [
        lambda number: nb.spectrum(nx.ring_of_cliques(70, 4), max_rank=number(127)).values,
        lambda number: nb.spectrum(KARATE, number(127)).values,
        lambda number: nb.embed(KARATE, number(3)).coordinates,
        lambda number: list(nb.cycle_counts(nx.complete_graph(4), number(127)).items()),
    ],
)
def test_narrow_numpy_integers_count_as_their_values(compute):
    assert np.array_equal(compute(np.int8), compute(int))
