"""Estimates the solve time of graphs whose eigenvalues cluster at the cut, without solving them.

Weight each edge uv by the mean of log(d(u) − 1) and log(d(v) − 1). Along a non-backtracking walk,
the mean weight approximates log λ₁, and the variance per step measures the width of the annulus
around √λ₁ that holds the bulk of the spectrum. The variance is near 0 for nearly regular,
biregular and evenly subdivided graphs, and for long chains. Peeling needs a power of M inversely
proportional to that width, unless enough real eigenvalues lie outside the annulus to fill the
selection, as in a lattice.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import connected_components

from nbdask.graph import Graph
from nbdask.lanes import WIDTH
from nbdask.spectral.direct import dense_seconds
from nbdask.spectral.pencil import Pencil
from nbdask.spectral.reduction import Reduction
from nbdask.spectral.selection import Selection
from nbdask.spectral.shaving import shave
from nbdask.spectral.solve import spectrum_seconds

MIN_NODE_COUNT = 400
"""Below this size even a dense solve takes well under a second."""
_MAX_CLUSTERED_VARIANCE = 0.03
_SLOWDOWN_TIMES_VARIANCE = 0.1
"""Fitted to nearly regular graphs of 3,000 nodes."""
_LANCZOS_STEPS = 30


class _GrowthRate(NamedTuple):
    mean: float
    variance: float


def estimate_clustered_seconds(graph: Graph, selection: Selection) -> float:
    """Return the time on one core for components with a clustered spectrum, or 0 if it has none.

    This takes time linear in the edges.
    """
    if selection.limit is None or (core := shave(graph)).n_nodes < MIN_NODE_COUNT:
        return 0.0
    pencils = Reduction(core).pencils
    rates = {p: _compute_growth_rate(p) for p in pencils if p.n_nodes >= MIN_NODE_COUNT}
    # The bulk of a component that grows more slowly than another lies below the cut.
    min_leading_rate = 0.98 * max((rate.mean for rate in rates.values()), default=0.0)
    seconds = 0.0
    for pencil, rate in rates.items():
        if (
            not pencil.is_regular  # It is solved through its adjacency matrix.
            and rate.variance < _MAX_CLUSTERED_VARIANCE
            and rate.mean >= min_leading_rate
            and _count_real_outliers(pencil, math.exp(rate.mean / 2)) < selection.limit
        ):
            typical_seconds = spectrum_seconds(pencil.n_nodes, len(pencil.indices) // 2, selection)
            slowdown = _SLOWDOWN_TIMES_VARIANCE / max(rate.variance, 1e-12)
            seconds += min(typical_seconds * slowdown, dense_seconds(pencil.n_nodes))
    return seconds


def _compute_growth_rate(pencil: Pencil) -> _GrowthRate:
    """A walk cannot leave a chain of degree-2 nodes, so a chain's weights are summed first."""
    sources, targets = sparse.triu(pencil.pattern).nonzero()
    log_excess, edge_count = np.log(pencil.excess), len(sources)
    weights = (log_excess[sources] + log_excess[targets]) / 2
    # Link each edge to its ends of degree 2. The components of those links are the chains.
    ends, edges = np.append(sources, targets), np.tile(np.arange(edge_count), 2)
    is_inner, size = pencil.excess[ends] == 1, edge_count + pencil.n_nodes
    links = sparse.coo_array(
        (ends[is_inner] + 1, (edges[is_inner], edge_count + ends[is_inner])), (size, size)
    )
    chains = connected_components(links, directed=False)[1][:edge_count]
    deviations = np.bincount(chains, weights - weights.mean())
    return _GrowthRate(float(weights.mean()), float(deviations @ deviations / edge_count))


def _count_real_outliers(pencil: Pencil, radius: float) -> float:
    """Estimate how many real eigenvalues exceed `radius` in modulus, by Lanczos quadrature.

    Each is an eigenvalue outside [−1, 1] of S·A·S, where S² = radius / (radius² + Q).
    """
    scales = np.sqrt(radius / (radius**2 + pencil.excess))[:, None]
    signs = np.random.default_rng(0).choice([-1, 1], (pencil.n_nodes, WIDTH))
    current = signs / math.sqrt(pencil.n_nodes)
    previous = np.zeros_like(current)
    diagonals, norms = np.zeros((2, _LANCZOS_STEPS, WIDTH))
    for step in range(_LANCZOS_STEPS):
        following = scales * pencil.multiply(scales * current) - norms[step - 1] * previous
        diagonals[step] = (following * current).sum(axis=0)
        following -= diagonals[step] * current
        norms[step] = np.linalg.norm(following, axis=0)
        previous, current = current, following / np.maximum(norms[step], 1e-300)
    rules = map(linalg.eigh_tridiagonal, diagonals.T, norms[:-1].T)
    share = sum((vectors[0, np.abs(nodes) > 1] ** 2).sum() for nodes, vectors in rules) / WIDTH
    return max(1.0, float(share * pencil.n_nodes))  # λ₁ is always one.
