"""The iterative solver, against dense eigenvalues and closed forms."""

import math
from types import SimpleNamespace

import networkx as nx
import numpy as np
import pytest
from scipy.sparse.linalg import eigsh

import nbdask as nb
from nbdask import memory
from nbdask.spectral import components, peeling
from nbdask.spectral.arnoldi import Arnoldi
from nbdask.spectral.rounds import Round
from tests.spectral.graphs import (
    HARD_GRAPHS,
    cycles_through_one_node,
    relabelled,
    subdivided,
    with_equal_gadgets,
)
from tests.spectral.oracle import assert_same_values, cut, dense_eigenvalues


@pytest.mark.parametrize("kind", HARD_GRAPHS)
def test_equals_dense_eigenvalues(kind, no_dense_fallback):
    graph = HARD_GRAPHS[kind]()
    assert nb.shave(graph).n_nodes > 1000
    dense = dense_eigenvalues(graph)
    # Past rank 150 these two reach moduli that are all tied, which only the dense solver orders.
    for rank in ("rho", 1, 7, 60, 150 if kind in ("long cycles", "many components") else 300):
        spectrum = nb.spectrum(graph, rank)
        assert_same_values(spectrum.values, cut(dense, rank))
        assert 0 < spectrum.residual < 1e-7


@pytest.mark.parametrize("seed", range(12))
def test_equals_dense_eigenvalues_on_random_products(seed, no_dense_fallback):
    """Products of graphs repeat eigenvalues without having twins."""
    random = np.random.default_rng(seed)
    factor = nx.gnp_random_graph(int(random.integers(9, 13)), 0.5, seed=seed)
    other = [nx.cycle_graph(17), nx.hypercube_graph(4), nx.wheel_graph(19)][seed % 3]
    graph = nx.cartesian_product(factor, other)
    dense = dense_eigenvalues(graph)
    for rank in ("rho", int(random.integers(2, 40))):
        assert_same_values(nb.spectrum(graph, rank).values, cut(dense, rank))


def test_a_value_repeated_more_often_than_a_block_is_wide(no_dense_fallback):
    gadget = nx.gnp_random_graph(12, 0.6, seed=2)
    graph = with_equal_gadgets(nx.barabasi_albert_graph(150, 2, seed=1), gadget, 28)
    values = nb.spectrum(graph, rank=30).values
    assert np.isclose(values, values[10], rtol=1e-9).sum() == 27
    assert_same_values(values, cut(dense_eigenvalues(graph), 30))


def test_jordan_blocks_are_replaced_by_their_mean(no_dense_fallback):
    """Two 4-regular graphs under one hub give μ = 4 = 2√q, so λ = 2 is a double root."""
    graph = nx.disjoint_union_all(
        [
            subdivided(nx.gnp_random_graph(40, 0.15, seed=1), 3),
            nx.circulant_graph(7, [1, 2]),
            nx.circulant_graph(9, [1, 2]),
        ]
    )
    graph.add_edges_from((0, node) for node in list(graph)[-16:])
    dense = dense_eigenvalues(graph)
    is_block = np.abs(dense - 2) < 1e-5
    assert is_block.sum() == 2
    dense[is_block] = 2
    for rank in (2, 3, 4, 12, 40):
        assert_same_values(nb.spectrum(graph, rank).values, cut(dense, rank), tolerance=1e-8)


@pytest.mark.parametrize("dimension", [10, 12])
def test_hypercubes_past_the_dense_size(dimension, no_dense_fallback):
    """In ten dimensions 45 Jordan blocks lie exactly on √λ₁ = 3, and none may pass the ρ rule."""
    graph = nx.hypercube_graph(dimension)
    roots = [
        np.roots([1, 2 * k - dimension, dimension - 1])[0]
        for k in range(dimension + 1)
        for _ in range(math.comb(dimension, k))
        if (dimension - 2 * k) ** 2 > 4 * (dimension - 1)
    ]
    assert_same_values(nb.spectrum(graph).values, roots, tolerance=1e-9)


def test_a_large_regular_graph_keeps_one_value(no_dense_fallback):
    graph = nx.random_regular_graph(3, 6000, seed=2)
    top = eigsh(nx.to_scipy_sparse_array(graph, dtype=float), 4, return_eigenvectors=False)
    assert len(nb.spectrum(graph)) == (np.abs(top) > 8**0.5).sum() < 4


def test_many_copies_of_a_large_component(no_dense_fallback):
    one = nx.barabasi_albert_graph(200, 3, seed=1)
    values = nb.spectrum(nx.disjoint_union_all([one] * 11), rank=11).values
    assert values == pytest.approx([np.abs(dense_eigenvalues(one)).max()] * 11, rel=1e-9)


def test_two_long_cycles_through_one_node():
    """B is that of two loops with each step 600 long: the 600th roots of 3 tie at the top."""
    spectrum = nb.spectrum(cycles_through_one_node(600, 600))
    turns = np.exp(2j * np.pi * np.arange(-149, 151) / 600)
    assert spectrum.lambda1 == pytest.approx(1.00183, abs=1e-5)
    assert spectrum.capped
    assert_same_values(spectrum.values, 3 ** (1 / 600) * turns)


def test_edges_split_in_three_turn_lambda1_by_cube_roots_of_unity(no_dense_fallback):
    core = nx.gnp_random_graph(50, 0.5, seed=1)
    lambda1 = np.abs(dense_eigenvalues(core)).max() ** (1 / 3)
    values = nb.spectrum(subdivided(core, 3), rank=3).values
    assert values == pytest.approx(lambda1 * np.exp(2j * np.pi * np.array([0, 1, -1]) / 3))


def test_the_same_call_gives_the_same_bytes_and_leaves_global_randomness_alone():
    graph = nb.models.barabasi_albert(1500, 8, seed=4)
    state = np.random.get_state()[1].copy()  # noqa: NPY002
    first, second = (nb.spectrum(graph, rank=40).values for _ in range(2))
    assert first.tobytes() == second.tobytes()
    assert (np.random.get_state()[1] == state).all()  # noqa: NPY002


@pytest.mark.parametrize("seed", range(3))
def test_relabelling_changes_nothing(seed):
    graph = nx.powerlaw_cluster_graph(600, 3, 0.6, seed=seed)
    for rank in ("rho", 25):
        first, second = (nb.spectrum(g, rank).values for g in (graph, relabelled(graph, seed)))
        assert first == pytest.approx(second, rel=1e-8)


def test_the_residual_is_that_of_the_ihara_matrix():
    graph = nb.shave(nx.powerlaw_cluster_graph(400, 3, 0.6, seed=1))
    spectrum = nb.spectrum(graph, rank=5)
    matrix = nb.ihara_matrix(graph).toarray()
    for value in spectrum.values:
        # No vector does better than the least singular value.
        least = np.linalg.svd(matrix - value * np.eye(len(matrix)), compute_uv=False)[-1]
        assert least / abs(value) <= spectrum.residual + 1e-14


def test_giving_up_falls_back_on_the_dense_solver(monkeypatch):
    monkeypatch.setattr(peeling, "_MOST_IDLE_ROUNDS", 0)
    graph = nx.barabasi_albert_graph(200, 3, seed=1)
    assert_same_values(nb.spectrum(graph).values, cut(dense_eigenvalues(graph), "rho"))


@pytest.mark.parametrize("seed", range(2))
def test_a_round_that_stalls_above_a_crowded_circle_ends_before_its_basis_is_full(
    monkeypatch, seed
):
    """75 values stand out, and the next 1,900 lie near √13, where a low power resolves none."""
    extend, sizes = Arnoldi.extend, []

    class CircleReachedError(Exception):
        pass

    def count(arnoldi):
        extend(arnoldi)
        sizes.append(arnoldi.size)

    def start_above_the_circle(model, locked, *settings):
        if len(locked) >= 75:
            raise CircleReachedError
        return Round(model, locked, *settings)

    monkeypatch.setattr(Arnoldi, "extend", count)
    monkeypatch.setattr(peeling, "Round", start_above_the_circle)
    with pytest.raises(CircleReachedError):
        nb.spectrum(nb.models.watts_strogatz(1000, seed=seed))
    assert max(sizes) < 500


def test_a_plan_that_beats_the_dense_solver_is_followed_whatever_was_spent(
    monkeypatch, no_dense_fallback
):
    plan, graph = Round.plan, nx.watts_strogatz_graph(300, 14, 0.01, seed=1)
    just_quicker = components.direct_seconds(None) - 1e-9
    monkeypatch.setattr(
        Round, "plan", lambda *given: plan(*given)._replace(restarting=just_quicker)
    )
    assert_same_values(nb.spectrum(graph, 30).values, cut(dense_eigenvalues(graph), 30))


@pytest.fixture
def little_memory(monkeypatch):
    monkeypatch.setattr(memory, "_UNCHECKED_BYTES", 0)
    host = SimpleNamespace(total=10**8, available=10**8)
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: host)


def test_a_tie_too_large_for_the_dense_solver_is_an_error_not_a_shorter_list(little_memory):
    with pytest.raises(nb.TooLargeError, match=r"too close to separate.* 600 connected nodes"):
        nb.spectrum(nx.wheel_graph(600), rank=10)


def test_a_krylov_basis_that_cannot_fit_is_refused_before_it_starts(little_memory):
    with pytest.raises(nb.TooLargeError, match="300 eigenvalues of 5,000 connected nodes"):
        nb.spectrum(nb.models.erdos_renyi(5000))


def test_the_whole_spectrum_of_a_large_graph_is_refused():
    with pytest.raises(nb.TooLargeError, match="whole spectrum"):
        nb.spectrum(nb.models.erdos_renyi(200_000, 6), rank="all")


@pytest.mark.parametrize("name", ["oregon1_010331", "ca-GrQc", "p2p-Gnutella08", "wiki-Vote"])
def test_public_networks(shared, name):
    table = np.loadtxt(shared / "expected/spectra" / f"{name}.csv", delimiter=",", skiprows=1)
    values = nb.spectrum(shared / "data/snap" / f"{name}.txt").values
    assert_same_values(values, table[:, 0] + 1j * table[:, 1])
