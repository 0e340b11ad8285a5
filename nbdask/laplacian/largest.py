"""The largest eigenvalues of D − A with their multiplicities, by filtered block Lanczos.

A Chebyshev polynomial presses the unwanted eigenvalues into [−1, 1] and spreads the wanted ones
far above, so that the basis need be little longer than the list that is wanted. A block of eight
random vectors finds up to eight copies of a value. Where it finds that many, what has converged
is locked and a new block looks for more.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg

from nbdask.arrays import Reals
from nbdask.errors import ConvergenceError
from nbdask.graph import Graph
from nbdask.lanes import WIDTH
from nbdask.laplacian.operators import (
    Interval,
    Operator,
    dense_seconds,
    product_seconds,
    split_laplacian,
)
from nbdask.memory import require_memory
from nbdask.spectral.blocks import add_combinations, overlaps

_TOLERANCE = 1e-6
"""Of a relative residual. It bounds a value's error, which is mostly near its square."""
_CLUSTER = 1e3 * _TOLERANCE
"""Filtered values as close as this might hide a further one behind small residuals."""
_RANGE = 1e7
"""The filter's largest value. Rounding errors grow by as much."""
_HIGHEST_DEGREE = 400


def largest_eigenvalues(graph: Graph, count: int) -> Reals:
    """The `count` largest, descending, or all where there are fewer."""
    known, operators = split_laplacian(graph, normalised=False)
    values = np.concatenate([known, *(_of_component(operator, count) for operator in operators)])
    return np.maximum(np.sort(values)[::-1][:count], 0.0)


def largest_seconds(n_nodes: int, n_edges: int, count: int) -> float:
    """A rough time on one core."""
    if n_nodes <= _dense_limit(count):
        return 3e-4 + dense_seconds(n_nodes)
    basis = _usual_basis(count)
    products = basis * product_seconds(n_nodes, 2 * n_edges)
    return products + 1e-10 * n_nodes * basis**2 + 4e-10 * basis**3


def largest_bytes(n_nodes: int, count: int) -> int:
    if n_nodes <= _dense_limit(count):
        return 16 * n_nodes**2
    return 8 * n_nodes * _usual_basis(count)


def _dense_limit(count: int) -> int:
    """Up to this size, LAPACK finds every eigenvalue sooner."""
    return 300 + 5 * count // 2


def _usual_basis(count: int) -> int:
    return 3 * count // 2 + 120


def _of_component(operator: Operator, count: int) -> Reals:
    if operator.n_nodes > _dense_limit(count):
        values = _Search(operator, count).run()
        if values is not None:
            return values
    require_memory(16 * operator.n_nodes**2, f"the Laplacian of {operator.n_nodes:,} nodes takes")
    return operator.all_eigenvalues()


@dataclass(frozen=True)
class _Filter:
    """The Chebyshev polynomial that is within ±1 from 0 to `cut`, and rises from there."""

    cut: float
    degree: int

    @classmethod
    def reaching(cls, cut: float, top: float) -> "_Filter":
        """The steepest that stays within `_RANGE` up to `top`."""
        growth = max(math.acosh(max(2 * top / cut - 1, 1)), math.acosh(_RANGE) / _HIGHEST_DEGREE)
        return cls(cut, max(int(math.acosh(_RANGE) / growth), 1))

    def forward(self, values: Reals) -> Reals:
        growths: Reals = self.degree * np.arccosh(2 * values / self.cut - 1)
        return np.cosh(np.minimum(growths, 100))

    def backward(self, images: Reals) -> Reals:
        growths: Reals = np.arccosh(np.maximum(images, 1))
        return np.asarray((np.cosh(growths / self.degree) + 1) * self.cut / 2)


class _Round(NamedTuple):
    """Converged eigenvalues beside the locked ones, and their vectors in the round's basis."""

    values: Reals
    coordinates: Reals
    next_filter: _Filter | None
    """None if no value is missing."""


class _Search:
    def __init__(self, operator: Operator, count: int) -> None:
        self._operator, self._count, self._n_nodes = operator, count, operator.n_nodes
        self._filter = _Filter.reaching(*_bracket(operator, count))
        self._random = np.random.default_rng(1)
        self._basis = np.empty((0, operator.n_nodes))
        """Locked vectors, and then the blocks of this round."""
        self._locked = np.empty(0)
        self._n_outliers = 0
        """The first locked vectors, which are beyond the filter's range."""

    def run(self) -> Reals | None:
        """None if the basis outgrew most of the space, where a dense solver is the better."""
        while found := self._round():
            if not found.next_filter:
                return np.sort(np.append(self._locked, found.values))[-self._count :]
            self._lock(found.values, found.coordinates)
            if found.next_filter != self._filter:
                self._filter, self._n_outliers = found.next_filter, len(self._locked)
        return None

    def _round(self) -> _Round | None:
        start = stop = _whole_blocks(len(self._locked))
        block, _ = self._orthonormal(self._random.standard_normal((WIDTH, self._n_nodes)), start)
        unwanted, diagonals, couplings = Interval(0.0, self._filter.cut), [], []
        next_check = start + (4 * WIDTH if start else 4 * self._count // 3 + 12 * WIDTH)
        while stop < 2 * self._n_nodes // 3:
            self._append(block, stop)
            stop += WIDTH
            outliers = self._basis[: self._n_outliers]
            image = self._operator.chebyshev(block, self._filter.degree, unwanted, outliers)
            recent = self._basis[max(start, stop - 2 * WIDTH) : stop]
            amounts = overlaps(image, recent)
            add_combinations(image, -amounts, recent)
            block, coupling = self._orthonormal(image, stop)
            diagonals.append(amounts[-WIDTH:])
            couplings.append(coupling)
            if stop >= next_check:
                if found := self._check(diagonals, couplings):
                    return found
                next_check = stop + max((stop - start) // 5, 4 * WIDTH)
        return None

    def _check(self, diagonals: list[Reals], couplings: list[Reals]) -> _Round | None:
        """What the round has found, or None if it should go on."""
        images, coordinates = _ritz_pairs(diagonals, couplings)
        residuals = np.linalg.norm(couplings[-1] @ coordinates[-WIDTH:], axis=0)
        n_good = int(np.append((residuals <= _TOLERANCE * images) & (images > 1), False).argmin())
        values = self._filter.backward(images)
        found = partial(_Round, values[:n_good], coordinates[:, :n_good])

        best = np.sort(np.append(self._filter.forward(self._locked), images))[::-1][: self._count]
        if _may_hide_copies(images[:n_good], best[-1]):
            return found(self._filter)
        if len(best) == self._count and _has_passed(images, n_good, best[-1]):
            return found(None)
        # A few hubs can hold the filter down to a degree at which the rest hardly converges.
        steeper = _Filter.reaching(self._filter.cut, values[min(n_good, len(values) - 1)])
        is_slow = len(images) > 3 * _usual_basis(self._count) // 2
        return found(steeper) if is_slow and steeper.degree >= 4 * self._filter.degree else None

    def _append(self, block: Reals, place: int) -> None:
        if place + WIDTH > len(self._basis):
            n_rows = max(3 * place // 2, 3 * _usual_basis(self._count) // 2)
            require_memory(8 * place * self._n_nodes, f"a basis for {self._n_nodes:,} nodes takes")
            # Rows take memory only once they are written.
            grown = np.empty((n_rows, self._n_nodes))
            grown[:place] = self._basis[:place]
            self._basis = grown
        self._basis[place : place + WIDTH] = block

    def _orthonormal(self, block: Reals, n_before: int) -> tuple[Reals, Reals]:
        """New rows Q, orthogonal to the basis, and R with what was new in `block` = Rᵀ Q."""
        basis, factor = self._basis[:n_before], np.eye(WIDTH)
        for _ in range(8):
            columns, triangle = linalg.qr(
                block.T, overwrite_a=True, mode="economic", check_finite=False
            )
            block, factor = np.ascontiguousarray(columns.T), triangle @ factor
            amounts = overlaps(block, basis)
            add_combinations(block, -amounts, basis)
            # What is taken out spoils the rows' own orthogonality only by its square.
            if np.linalg.norm(amounts) < 1e-7:
                return block, factor
        raise ConvergenceError("the Laplacian's Krylov basis cannot be kept orthogonal")

    def _lock(self, values: Reals, coordinates: Reals) -> None:
        n_locked = len(self._locked)
        start = _whole_blocks(n_locked)
        vectors = coordinates.T @ self._basis[start : start + len(coordinates)]
        self._basis[n_locked : n_locked + len(values)] = vectors
        self._locked = np.append(self._locked, values)
        self._basis[len(self._locked) : _whole_blocks(len(self._locked))] = 0.0


def _whole_blocks(n_rows: int) -> int:
    return -(-n_rows // WIDTH) * WIDTH


def _bracket(operator: Operator, count: int) -> tuple[float, float]:
    """A point with more than `count` eigenvalues above it, and about the largest of them.

    By the inequalities of Chebyshev, Markov and Stieltjes, the weights beyond a node understate
    the mass above it. The margin is five standard deviations of the random vectors' count.
    """
    nodes, weights = operator.quadrature(40 + math.isqrt(operator.n_nodes) // 2)
    order = np.argsort(-nodes[:, :-1], axis=None)
    counts = np.cumsum(weights[:, 1:].ravel()[order]) * operator.n_nodes / WIDTH
    place = np.searchsorted(counts[:-1], count + 2.5 * math.sqrt(count) + 4)
    cut, top = float(nodes[:, :-1].ravel()[order[place]]), float(nodes.max())
    # A repeated value may lie right on the node.
    return max(cut - max(0.02 * min(cut, top - cut), 1e-6 * cut), 1e-3), top


def _may_hide_copies(values: Reals, least: float) -> bool:
    """Whether a cluster fills a block. More copies of the `least` wanted value change nothing."""
    firsts, lasts = values[: 1 - WIDTH], values[WIDTH - 1 :]
    return bool(((firsts - lasts <= _CLUSTER * lasts) & (firsts > least * (1 + 1e-8))).any())


def _has_passed(images: Reals, n_good: int, least: float) -> bool:
    """Whether a round's first `n_good` values include all that it could find above `least`."""
    rest = images[n_good:].max(initial=1.0)
    if rest >= least:
        return False
    if n_good and images[n_good - 1] <= least * (1 + 1e-8):
        return True
    # Higher values converge sooner, so they prove nothing, and the rest may never converge. But
    # after this many blocks a wanted value would have grown out of it.
    return (len(images) - n_good) / WIDTH * math.acosh(least / rest) > 20


def _ritz_pairs(diagonals: list[Reals], couplings: list[Reals]) -> tuple[Reals, Reals]:
    """The eigenvalues, descending, and eigenvectors of a block tridiagonal matrix."""
    n_blocks = len(diagonals)
    matrix, steps = np.zeros((n_blocks, WIDTH, n_blocks, WIDTH)), np.arange(n_blocks)
    matrix[steps, :, steps] = diagonals
    matrix[steps[1:], :, steps[:-1]] = couplings[:-1]
    values, vectors = np.linalg.eigh(matrix.reshape(n_blocks * WIDTH, -1))
    return values[::-1], vectors[:, ::-1]
