"""P-values: uniform under the null hypothesis, and small under a real difference."""

from dataclasses import dataclass
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

import nbdask as nb
from nbdask.analysis import Significance, permutation_test, rewiring_test


def assert_uniform(pvalues, draws):
    """Each of the possible values, 1 to draws + 1 over draws + 1, is as likely as any other."""
    ranks = np.rint(np.array(pvalues) * (draws + 1)).astype(int)
    counts = np.bincount(ranks - 1, minlength=draws + 1)
    fit = stats.chisquare(counts).pvalue
    print(f"\n{len(ranks)} p-values: counts {counts.tolist()}, chi-square p = {fit:.2f}")
    assert fit > 0.001


def random_graph(seed):
    """Uniform among the graphs with its degrees, with no help from edge swaps."""
    return nx.gnm_random_graph(12, 26, seed=seed)


def test_permutation_pvalues_are_uniform_under_the_null_hypothesis():
    values = nb.pairwise([random_graph(seed) for seed in range(400)]).values
    rng, pvalues = np.random.default_rng(0), []
    for seed in range(1000):
        some = rng.choice(400, 20, replace=False)
        groups = [0] * 4 + [1] * 7 + [2] * 9
        pvalues.append(permutation_test(values[some][:, some], groups, draws=9, seed=seed).pvalue)
    assert_uniform(pvalues, 9)


@pytest.mark.parametrize("n_graphs", [1, 2])
def test_rewiring_pvalues_are_uniform_under_the_null_hypothesis(n_graphs):
    pvalues = [
        rewiring_test(*map(random_graph, [seed, 1000 + seed][:n_graphs]), draws=4, seed=seed).pvalue
        for seed in range(150)
    ]
    assert_uniform(pvalues, 4)


def test_structure_beyond_the_degrees_is_significant():
    cliques, lattice = nx.ring_of_cliques(6, 5), nx.ring_of_cliques(7, 5)
    apart = rewiring_test(cliques, nx.gnm_random_graph(30, 66, seed=1), draws=19, rank=10)
    assert apart.statistic == nb.distance(cliques, nx.gnm_random_graph(30, 66, seed=1), rank=10)
    assert (apart.pvalue, len(apart.null)) == (0.05, 19)
    assert apart.zscore > 3
    assert rewiring_test(cliques, cliques, draws=19, alternative="less", rank=10).pvalue == 0.05
    assert rewiring_test(lattice, draws=19, rank=10).pvalue == 0.05


def test_rounding_is_not_significant():
    assert rewiring_test(nx.complete_graph(5), nx.complete_graph(7), draws=9).pvalue == 1
    # Under the ρ rule a cubic graph has only λ₁ = 2, whatever its edges.
    assert rewiring_test(nx.petersen_graph(), draws=9).pvalue == 1
    assert permutation_test(np.zeros((4, 4)), list("aabb")).pvalue == 1


def test_a_draw_that_fails_is_an_error():
    @dataclass(frozen=True)
    class Picky(nb.Measure):
        name = "picky"

        def describe(self, graph):
            raise nb.ConvergenceError("no luck")

        def compare(self, first, second):
            return 0.0

    with pytest.raises(nb.NbdaskError, match="no luck"):
        rewiring_test(nx.petersen_graph(), measure=Picky())


def test_the_statistic_is_the_analysis_of_variance_on_squared_distances():
    points = np.random.default_rng(0).normal(size=(12, 1))
    found = permutation_test(cdist(points, points) ** 2, [0] * 3 + [1] * 4 + [2] * 5)
    right = stats.f_oneway(*np.split(points[:, 0], [3, 7])).statistic
    assert found.statistic == pytest.approx(right)


def test_the_pvalue_approaches_that_of_all_permutations():
    points = np.random.default_rng(3).normal(size=(8, 1)) + np.repeat([0, 1], 4)[:, None]
    distances = cdist(points, points)
    within = [
        sum(distances[np.ix_(side, side)].sum() for side in (half, np.delete(range(8), half)))
        for half in map(list, combinations(range(8), 4))
    ]
    right = np.mean(np.array(within) <= within[0] + 1e-9)
    found = permutation_test(distances, list("aaaabbbb"), draws=20_000)
    assert found.pvalue == pytest.approx(right, abs=0.01)


def test_groups_may_be_given_in_any_form_and_may_leave_graphs_out():
    points, names = np.random.default_rng(0).normal(size=(7, 2)), list("abcdefg")
    kinds = pd.Series(["x", "x", None, "y", "x", "y", "y"], names)
    matrix = nb.DistanceMatrix(cdist(points, points), names, metadata=kinds.to_frame("kind"))
    kept = np.delete(points, 2, axis=0)
    right = permutation_test(cdist(kept, kept), list("xxyxyy")).statistic
    forms = "kind", kinds[::-1], kinds.dropna().to_dict(), list(kinds), pd.Series(list(kinds))
    for groups in forms:
        assert permutation_test(matrix, groups).statistic == pytest.approx(right)


@pytest.mark.parametrize(
    ("groups", "message"),
    [
        ("kind", "no column 'kind'"),
        ([1, 2], "each of 3 graphs, not 2"),
        ([1, 1, 1], "two or more groups"),
        ([1, 2, 3], "more graphs than groups"),
        ([None] * 3, "two or more groups"),
        ({"z": 1}, "name no graph"),
    ],
)
def test_unusable_groups_are_refused(groups, message):
    with pytest.raises(nb.InputError, match=message):
        permutation_test(1 - np.eye(3), groups)


def test_each_alternative_counts_its_own_tail():
    null = np.arange(9.0)
    tails = [Significance("", 7, null, side).pvalue for side in ("greater", "less", "two-sided")]
    assert tails == [0.3, 0.9, 0.6]
    with pytest.raises(nb.InputError, match="unknown alternative"):
        rewiring_test(nx.petersen_graph(), alternative="more")
