"""tr exp(−tL) for the normalised Laplacian L, with no eigenvalues and no sampling.

The exponential is a short series of Chebyshev polynomials, whose traces are summed over every
unit vector. The series is shorter the narrower the interval that holds all eigenvalues but the 0.
"""

import math

import numpy as np
from scipy.special import ive

from nbdask.arrays import Reals
from nbdask.graph import Graph
from nbdask.interrupts import call_interruptibly
from nbdask.lanes import WIDTH
from nbdask.laplacian.operators import (
    Interval,
    Operator,
    dense_seconds,
    product_seconds,
    split_laplacian,
)

_TOLERANCE = 1e-9
"""The most that cutting the series adds to the trace, for each node."""
_ALWAYS_DENSE = 300
_LARGEST_DENSE = 8000
_LANCZOS_STEPS = 60
_MARGIN = 0.02
"""Several times what those steps of Lanczos can fall short of an extreme eigenvalue by."""


class HeatTrace:
    """The plan for one graph, which takes linear time to make."""

    def __init__(self, graph: Graph, times: Reals) -> None:
        self._times = times
        self._known, operators = split_laplacian(graph, normalised=True)
        self._dense: list[Operator] = []
        self._series: list[tuple[Operator, Interval, Reals]] = []
        self.seconds = 0.0
        """A rough time for `compute` on one core."""
        for operator in operators:
            self._plan(operator)
        self.peak_bytes = 16 * max((operator.n_nodes for operator in self._dense), default=0) ** 2

    def compute(self) -> Reals:
        parts = [self._known, *(operator.all_eigenvalues() for operator in self._dense)]
        values, counts = np.unique(np.concatenate(parts), return_counts=True)
        traces = np.zeros(len(self._times))
        for start in range(0, len(values), 4096):
            span = slice(start, start + 4096)
            traces += np.exp(-np.outer(self._times, values[span])) @ counts[span]
        for operator, interval, coefficients in self._series:
            degree = coefficients.shape[1] - 1
            # The eigenvalue 0 may lie outside the interval, so it is counted apart.
            at_zero = np.polynomial.chebyshev.chebvander(interval.to_unit(np.zeros(1)), degree)[0]
            seconds = _series_seconds(operator.n_nodes, len(operator.indices), degree // 2)
            moments = call_interruptibly(seconds, operator.chebyshev_traces, degree // 2, interval)
            traces += 1 + coefficients @ (moments - at_zero)
        return traces

    def _plan(self, operator: Operator) -> None:
        n_nodes = operator.n_nodes
        if n_nodes > _ALWAYS_DENSE:
            interval = _enclosure(operator)
            coefficients = _series(self._times, interval)
            seconds = _series_seconds(n_nodes, len(operator.indices), coefficients.shape[1] // 2)
            if seconds < dense_seconds(n_nodes) or n_nodes > _LARGEST_DENSE:
                self._series.append((operator, interval, coefficients))
                self.seconds += seconds
                return
        self._dense.append(operator)
        self.seconds += dense_seconds(n_nodes)


def heat_seconds(n_nodes: int, n_edges: int) -> float:
    """A rough time on one core from the size alone, between a short series and the longest."""
    return 5e-4 + min(dense_seconds(n_nodes), _series_seconds(n_nodes, 2 * n_edges, 18))


def _series_seconds(n_nodes: int, n_arcs: int, n_products: int) -> float:
    return math.ceil(n_nodes / WIDTH) * n_products * product_seconds(n_nodes, n_arcs)


def _enclosure(operator: Operator) -> Interval:
    """An interval around every eigenvalue but the component's one 0."""
    nodes, weights = operator.quadrature(_LANCZOS_STEPS)
    # Rounding brings the 0 back, but with next to no weight.
    others = nodes[weights > 1e-20]
    return Interval(max(others.min() - _MARGIN, 0.0), min(others.max() + _MARGIN, 2.0))


def _series(times: Reals, interval: Interval) -> Reals:
    """A row of Chebyshev coefficients of exp(−tλ) for each time, up to an even degree."""
    degrees = np.arange(2 * math.isqrt(int(20 * times.max())) + 21)
    radius = (interval.high - interval.low) / 2
    sizes = 2 * ive(degrees, radius * times[:, None]) * np.exp(-interval.low * times[:, None])
    sizes[:, 0] /= 2
    tails = np.cumsum(sizes[:, ::-1], axis=1).max(axis=0)[::-1]
    n_terms = max(np.count_nonzero(tails > _TOLERANCE) | 1, 3)
    return np.asarray((sizes * (-1.0) ** degrees)[:, :n_terms])
