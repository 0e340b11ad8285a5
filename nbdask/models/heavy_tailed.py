"""Models with hubs but no geometry."""

import numpy as np
from numpy.typing import ArrayLike

from nbdask.arrays import Integers, Reals
from nbdask.checks import check_range
from nbdask.compiled import kernel
from nbdask.errors import InputError
from nbdask.graph import Graph
from nbdask.models.draw import Draw, check_exponent, is_new_edge, on_plain_numbers

_KRONECKER_ROUNDS = 50


@on_plain_numbers
def barabasi_albert(n: int, mean_degree: float = 15, *, seed: int = 0) -> Graph:
    """Preferential attachment: each new node joins ``mean_degree // 2`` older ones, by degree.

    An odd mean degree is thus rounded down, and the default gives about 14, as in the paper.

    >>> barabasi_albert(1000)
    Graph('barabasi_albert-1000-0', 1,000 nodes, 6,951 edges)
    """
    draw = Draw("barabasi_albert", n, mean_degree, seed)
    check_range("mean_degree", mean_degree, 2, n - 1)
    ends = _attach(draw.rng, n, int(mean_degree // 2))
    return draw.graph(ends[::2], ends[1::2])


@kernel
def _attach(rng: np.random.Generator, n: int, links: int) -> Integers:
    """The two ends of each edge in turn. A uniform pick among them is a pick by degree."""
    ends = np.empty(2 * links * (n - links), np.int64)
    last_chosen_by = np.zeros(n, np.int64)
    for node in range(links, n):
        earlier = 2 * links * (node - links)
        for link in range(links):
            target = ends[int(rng.random() * earlier)] if earlier else link
            while last_chosen_by[target] == node:
                target = ends[int(rng.random() * earlier)]
            last_chosen_by[target] = node
            ends[earlier + 2 * link], ends[earlier + 2 * link + 1] = node, target
    return ends


@on_plain_numbers
def configuration(
    n: int, mean_degree: float = 15, *, exponent: float = 2.3, seed: int = 0
) -> Graph:
    """Degrees drawn from a power law of this mean and rounded down, with stubs paired at random.

    The law is cut at n − 1, and loops and repeats are erased, so the graph falls short of the mean:
    the default gives about 10 at 1,000 nodes and 12 at 10,000, as in the paper's Table 2.

    >>> graph = configuration(1000)
    >>> bool(graph.degrees.max() > 10 * np.median(graph.degrees))
    True
    """
    draw = Draw("configuration", n, mean_degree, seed)
    check_exponent(exponent)
    least = mean_degree * (exponent - 2) / (exponent - 1)
    too_large = (least / max(n - 1, 1)) ** (exponent - 1)  # No node can have more than n − 1.
    wanted = least * draw.rng.uniform(too_large, 1, n) ** (-1 / (exponent - 1))
    stubs = draw.rng.permutation(np.repeat(np.arange(n), wanted.astype(np.int64)))
    half = len(stubs) // 2
    return draw.graph(stubs[:half], stubs[half : 2 * half])


@on_plain_numbers
def kronecker(
    n: int,
    mean_degree: float = 15,
    *,
    initiator: ArrayLike = ((0.9, 0.6), (0.6, 0.4)),
    seed: int = 0,
) -> Graph:
    """A stochastic Kronecker graph: edges fall by a Kronecker power of the 2 × 2 `initiator`.

    Only the initiator's proportions count, since `mean_degree` sets the number of edges. Where n
    is not a power of two, the graph is on the first n nodes of the next power. The paper does not
    give its initiator; the default matches the clustering and the isolated nodes of its Table 2,
    whose graphs have 1,024, 4,096 and 8,192 nodes and mean degrees of 14.5, 18.3 and 18.3.

    >>> kronecker(1024, mean_degree=10)
    Graph('kronecker-1024-0', 1,024 nodes, 5,120 edges)
    """
    draw = Draw("kronecker", n, mean_degree, seed)
    shares = _quadrant_shares(initiator)
    n_edges = round(n * mean_degree / 2)
    pairs = np.empty((2, 0), np.int64)
    for _ in range(_KRONECKER_ROUNDS):
        count = max(2 * (n_edges - pairs.shape[1]), n_edges // 2)
        dropped = _descend(draw.rng, shares, (n - 1).bit_length(), count)
        pairs = np.hstack([pairs, dropped[:, dropped.max(axis=0) < n]])
        pairs = pairs[:, is_new_edge(*pairs)]
        if pairs.shape[1] >= n_edges:
            return draw.graph(*pairs[:, :n_edges])
    raise InputError(f"this initiator favours too few pairs for a mean degree of {mean_degree}")


def _quadrant_shares(initiator: ArrayLike) -> Reals:
    problem = InputError(f"initiator must be a 2 × 2 table of weights from 0: {initiator!r}")
    try:
        weights = np.asarray(initiator, np.float64)
    except (TypeError, ValueError) as error:
        raise problem from error
    if weights.shape != (2, 2) or not (weights.min() >= 0 and 0 < weights.sum() < np.inf):
        raise problem
    return weights.ravel() / float(weights.sum())


def _descend(rng: np.random.Generator, shares: Reals, levels: int, count: int) -> Integers:
    """Rows and columns of `count` cells, each reached by picking a quadrant at every level."""
    cells = np.zeros((2, count), np.int64)
    first, second, third = np.cumsum(shares)[:3]
    for _ in range(levels):
        picks = rng.random(count)
        is_lower = picks >= second
        cells <<= 1
        cells[0] += is_lower
        cells[1] += (picks >= first) ^ is_lower ^ (picks >= third)
    return cells
