"""Models that join nodes which lie near each other, and so are rich in triangles."""

from functools import lru_cache

import numpy as np

from nbdask.arrays import Integers, Reals
from nbdask.checks import check_range
from nbdask.errors import InputError
from nbdask.graph import Graph
from nbdask.models.draw import Draw, check_exponent, is_new_edge, on_plain_numbers

_REWIRING_ROUNDS = 100
_RADII = 1e-2, 150.0
"""The smallest and largest hyperbolic disc that is searched for a mean degree."""


@on_plain_numbers
def watts_strogatz(
    n: int, mean_degree: float = 15, *, rewiring: float = 0.01, seed: int = 0
) -> Graph:
    """A ring with ``mean_degree // 2`` neighbours a side, and some edges sent to random nodes.

    An odd mean degree is thus rounded down, and the default gives 14, as in the paper. Each edge
    is rewired with probability `rewiring`.

    >>> watts_strogatz(1000)
    Graph('watts_strogatz-1000-0', 1,000 nodes, 7,000 edges)
    """
    draw = Draw("watts_strogatz", n, mean_degree, seed)
    check_range("mean_degree", mean_degree, 2, n - 1)
    check_range("rewiring", rewiring, 0, 1)
    gaps, sources = np.divmod(np.arange(n * int(mean_degree // 2)), n)
    targets = (sources + gaps + 1) % n
    waiting = np.flatnonzero(draw.rng.random(len(sources)) < rewiring)
    # An edge that finds no free place, as in a complete graph, stays where it is.
    for _ in range(_REWIRING_ROUNDS):
        if not len(waiting):
            break
        offers = draw.rng.integers(n, size=len(waiting))
        is_new = is_new_edge(np.append(sources, sources[waiting]), np.append(targets, offers))
        is_free = is_new[len(sources) :]
        targets[waiting[is_free]] = offers[is_free]
        waiting = waiting[~is_free]
    return draw.graph(sources, targets)


@on_plain_numbers
def hyperbolic(n: int, mean_degree: float = 15, *, exponent: float = 2.3, seed: int = 0) -> Graph:
    """Random points of a hyperbolic disc, joined where they are closer than its radius.

    Degrees follow a power law with this `exponent` (Krioukov et al. 2010, at temperature 0). The
    radius makes `mean_degree` the expected value; one graph's strays from it with its hubs.

    >>> hyperbolic(1000, seed=1).name
    'hyperbolic-1000-1'
    """
    draw = Draw("hyperbolic", n, mean_degree, seed)
    check_exponent(exponent)
    steepness = (exponent - 1) / 2
    disc = _disc_radius(mean_degree / max(n - 1, 1), steepness)
    radii = 2 / steepness * np.arcsinh(np.sqrt(draw.rng.random(n)) * np.sinh(steepness * disc / 2))
    angles = np.sort(draw.rng.random(n)) * 2 * np.pi
    return draw.graph(*_close_pairs(radii, angles, disc))


def _close_pairs(radii: Reals, angles: Reals, disc: float) -> Integers:
    """Pairs within `disc` of each other, found ring by ring among points in order of angle."""
    rings = radii.astype(np.int64)
    parts = []
    for ring in np.unique(rings):
        members, seekers = np.flatnonzero(rings == ring), np.flatnonzero(rings <= ring)
        # No member can be reached at a wider angle than the innermost one.
        reach = _widest_angle(radii[seekers], radii[members].min(), disc)
        three_turns = (angles[members] + 2 * np.pi * np.arange(-1, 2)[:, None]).ravel()
        starts = np.searchsorted(three_turns, angles[seekers] - reach)
        counts = np.searchsorted(three_turns, angles[seekers] + reach, "right") - starts
        places = np.arange(counts.sum()) + np.repeat(starts + counts - np.cumsum(counts), counts)
        pairs = np.stack([np.repeat(seekers, counts), members[places % len(members)]])
        inner, outer = pairs = pairs[:, radii[pairs[0]] < radii[pairs[1]]]
        apart = np.pi - np.abs(np.pi - np.abs(angles[inner] - angles[outer]))
        parts.append(pairs[:, apart <= _widest_angle(radii[inner], radii[outer], disc)])
    return np.hstack(parts)


def _widest_angle(first: Reals, second: Reals | float, disc: float) -> Reals:
    """The angle at which points at these radii are `disc` apart, by the law of cosines."""
    haversine = (np.cosh(disc) - np.cosh(first - second)) / (2 * np.sinh(first) * np.sinh(second))
    angle: Reals = 2 * np.arcsin(np.sqrt(np.clip(haversine, 0, 1)))
    return angle


@lru_cache
def _disc_radius(density: float, steepness: float) -> float:
    """The radius at which two random points are joined with probability `density`.

    The usual closed form holds only for huge graphs when the exponent is near 2, so integrate.
    """
    from scipy.optimize import brentq

    nodes, weights = np.polynomial.legendre.leggauss(128)

    def excess(disc: float) -> float:
        radii = (nodes + 1) * disc / 2
        mass = weights * np.exp(steepness * (radii - disc)) * -np.expm1(-2 * steepness * radii)
        joined = mass @ _widest_angle(radii[:, None], radii, disc) @ mass / np.pi / mass.sum() ** 2
        return float(joined - density)

    if not excess(_RADII[0]) > 0 > excess(_RADII[1]):
        raise InputError("a hyperbolic graph needs a mean_degree above 0 and up to about n / 2")
    return float(brentq(excess, *_RADII))
