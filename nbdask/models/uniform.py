"""Models in which pairs of nodes are joined independently, at one or two rates."""

from itertools import pairwise

import numpy as np

from nbdask.arrays import Integers
from nbdask.checks import check_range
from nbdask.errors import InputError
from nbdask.graph import Graph
from nbdask.models.draw import Draw, on_plain_numbers


@on_plain_numbers
def erdos_renyi(n: int, mean_degree: float = 15, *, seed: int = 0) -> Graph:
    """G(n, p): every pair is an edge with probability ``mean_degree / (n - 1)``.

    >>> erdos_renyi(5, mean_degree=4)
    Graph('erdos_renyi-5-0', 5 nodes, 10 edges)
    """
    draw = Draw("erdos_renyi", n, mean_degree, seed)
    return draw.graph(*_random_pairs(draw.rng, n, mean_degree / max(n - 1, 1)))


@on_plain_numbers
def stochastic_block(
    n: int, mean_degree: float = 15, *, blocks: int = 4, mixing: float = 0.1, seed: int = 0
) -> Graph:
    """Planted communities of equal size, with the share `mixing` of edges between them.

    Node i is in block ``i * blocks // n``.

    >>> edges = stochastic_block(100, blocks=2, mixing=0).edges
    >>> bool((edges[:, 0] // 50 == edges[:, 1] // 50).all())
    True
    """
    draw = Draw("stochastic_block", n, mean_degree, seed)
    check_range("blocks", blocks, 2, n, whole=True)
    check_range("mixing", mixing, 0, 1)
    block = np.arange(n) * blocks // n
    bounds = np.searchsorted(block, np.arange(blocks + 1))
    arcs_inside = int((np.diff(bounds) ** 2).sum()) - n
    inside = _rate((1 - mixing) * mean_degree * n, arcs_inside, "inside")
    between = _rate(mixing * mean_degree * n, n * (n - 1) - arcs_inside, "between")

    anywhere = _random_pairs(draw.rng, n, between)
    parts = [anywhere[:, block[anywhere[0]] != block[anywhere[1]]]]
    parts += [low + _random_pairs(draw.rng, high - low, inside) for low, high in pairwise(bounds)]
    return draw.graph(*np.hstack(parts))


def _rate(wanted_arcs: float, possible_arcs: int, where: str) -> float:
    if wanted_arcs > possible_arcs:
        raise InputError(f"this mean_degree and mixing need more edges {where} blocks than fit")
    return wanted_arcs / max(possible_arcs, 1)


def _random_pairs(rng: np.random.Generator, n: int, probability: float) -> Integers:
    """Two rows of nodes, in which each unordered pair is a column with this probability."""
    n_pairs = int(n) * (int(n) - 1) // 2
    picks = rng.choice(n_pairs, rng.binomial(n_pairs, probability), replace=False, shuffle=False)
    # On a ring, pairs are numbered by their gap and then their start, with no square root to round.
    gaps, starts = np.divmod(picks, n)
    return np.stack([starts, (starts + gaps + 1) % n])
