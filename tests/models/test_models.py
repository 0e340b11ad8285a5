import numpy as np
import pytest

from nbdask import InputError, TooLargeError, models
from nbdask.models.geometric import _close_pairs

every_model = pytest.mark.parametrize("model", models.MODELS.values())


def clustering(graph):
    """The mean local coefficient of the nodes that have an edge."""
    adjacency, degrees = graph.to_scipy(), graph.degrees
    closed = (adjacency @ adjacency).multiply(adjacency).sum(axis=1)
    return (closed / np.maximum(degrees * (degrees - 1), 1))[degrees > 0].mean()


# The paper's Table 2. It prints the clustering of ER-1k as 0.15, where G(n, p) has p = 0.015.
@pytest.mark.parametrize(
    ("model", "n", "asked", "mean_degree", "mean_clustering", "spread"),
    [
        (models.barabasi_albert, 1000, 15, 13.90, 0.05, 0.001),
        (models.barabasi_albert, 5000, 15, 13.98, 0.02, 0.001),
        (models.configuration, 1000, 15, 10.20, 0.17, 0.05),
        (models.configuration, 5000, 15, 11.40, 0.13, 0.05),
        (models.erdos_renyi, 1000, 15, 14.99, 0.015, 0.01),
        (models.erdos_renyi, 5000, 15, 15.00, 0.00, 0.01),
        (models.hyperbolic, 1000, 15, 14.72, 0.82, 0.08),
        (models.hyperbolic, 5000, 15, 14.67, 0.82, 0.08),
        (models.kronecker, 1024, 14.54, 14.54, 0.03, 0.001),
        (models.kronecker, 4096, 18.27, 18.27, 0.01, 0.001),
        (models.watts_strogatz, 1000, 15, 14.00, 0.67, 0.001),
        (models.watts_strogatz, 5000, 15, 14.00, 0.67, 0.001),
    ],
)
def test_matches_the_papers_table(model, n, asked, mean_degree, mean_clustering, spread):
    graphs = [model(n, asked, seed=seed) for seed in range(30)]
    assert np.mean([g.degrees.mean() for g in graphs]) == pytest.approx(mean_degree, rel=spread)
    measured = np.mean([clustering(graph) for graph in graphs[: 30_000 // n]])
    assert measured == pytest.approx(mean_clustering, abs=0.006 + spread / 3)


@every_model
def test_the_seed_alone_decides_the_graph(model):
    first, again, other = model(300, seed=1), model(np.int64(300), seed=1), model(300, seed=2)
    assert first.content_hash == again.content_hash != other.content_hash
    assert first.name == again.name != other.name
    assert (first.n_nodes, str(first.dropped)) == (300, "nothing dropped")


@every_model
@pytest.mark.parametrize("types", [(np.int16, np.int8), (np.uint64, np.float16)])
def test_numpy_numbers_count_as_their_values(model, types):
    graph = model(types[0](10_000), mean_degree=types[1](15))
    assert graph.content_hash == model(10_000).content_hash


@every_model
@pytest.mark.parametrize(
    "arguments",
    [{"n": 0}, {"n": 99.5}, {"n": 10}, {"mean_degree": -1}, {"mean_degree": np.nan}, {"seed": -1}],
)
def test_bad_arguments_are_refused(model, arguments):
    with pytest.raises(InputError):
        model(**{"n": 100} | arguments)


@every_model
def test_an_absurd_size_is_refused_at_once(model):
    with pytest.raises(TooLargeError):
        model(10**12)


@pytest.mark.parametrize(
    ("model", "arguments"),
    [
        (models.configuration, {"exponent": 2}),
        (models.hyperbolic, {"exponent": 1.5}),
        (models.hyperbolic, {"mean_degree": 90}),
        (models.kronecker, {"initiator": [1, 2]}),
        (models.kronecker, {"initiator": [[1, 0], [0, 1]]}),
        (models.stochastic_block, {"blocks": 50}),
        (models.stochastic_block, {"mixing": 2}),
        (models.watts_strogatz, {"rewiring": -0.1}),
    ],
)
def test_impossible_parameters_are_refused(model, arguments):
    with pytest.raises(InputError):
        model(100, **arguments)


@pytest.mark.parametrize("n", [1, 2, 7, 8])
def test_erdos_renyi_can_reach_every_pair(n):
    assert models.erdos_renyi(n, n - 1).n_edges == n * (n - 1) // 2


@pytest.mark.parametrize(("n", "mean_degree"), [(7, 6), (12, 10), (200, 8)])
def test_rewiring_loses_no_edge(n, mean_degree):
    assert models.watts_strogatz(n, mean_degree, rewiring=1).n_edges == n * mean_degree // 2


def test_blocks_have_the_degree_and_mixing_asked_for():
    graph = models.stochastic_block(5000, 12, blocks=7, mixing=0.25)
    blocks = graph.edges * 7 // 5000
    assert graph.degrees.mean() == pytest.approx(12, rel=0.02)
    assert np.mean(blocks[:, 0] != blocks[:, 1]) == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize("exponent", [2.8, 4])
def test_hyperbolic_degree_holds_at_other_exponents(exponent):
    graph = models.hyperbolic(20_000, 8, exponent=exponent)
    assert graph.degrees.mean() == pytest.approx(8, rel=0.05)


def test_hyperbolic_search_equals_trying_every_pair():
    rng = np.random.default_rng(0)
    radii, angles = 9 * rng.random(400) ** 0.3, np.sort(rng.random(400)) * 2 * np.pi
    cosh, sinh = np.cosh(radii), np.sinh(radii)
    apart = np.outer(cosh, cosh) - np.outer(sinh, sinh) * np.cos(angles[:, None] - angles)
    expected = np.argwhere(np.triu(apart <= np.cosh(9), 1))
    assert np.array_equal(np.unique(np.sort(_close_pairs(radii, angles, 9).T), axis=0), expected)
