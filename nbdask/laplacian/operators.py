"""A Laplacian as the eigenvalues known in closed form, and one sparse matrix per component."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from nbdask.arrays import Integers, Reals
from nbdask.compiled import kernel
from nbdask.graph import Graph
from nbdask.interrupts import call_interruptibly
from nbdask.lanes import WIDTH, add_multiple, load_row, store_row
from nbdask.spectral.blocks import aligned_lanes
from nbdask.spectral.reduction import Reduction


class Interval(NamedTuple):
    low: float
    high: float

    def to_unit(self, values: Reals) -> Reals:
        """The affine map that takes this interval to [−1, 1]."""
        return (2 * values - self.low - self.high) / (self.high - self.low)


@dataclass(frozen=True, eq=False)
class Operator:
    """diag(`diagonal`) − S P S, where P has ones between neighbours and S = diag(`scales`).

    It is the Laplacian of one component, on vectors that are constant on each class of twins.
    """

    indptr: Integers
    indices: Integers
    diagonal: Reals
    scales: Reals
    null_vector: Reals

    @property
    def n_nodes(self) -> int:
        return len(self.diagonal)

    def all_eigenvalues(self) -> Reals:
        matrix = np.diag(self.diagonal)
        rows = np.repeat(np.arange(self.n_nodes), np.diff(self.indptr))
        matrix[rows, self.indices] = -self.scales[rows] * self.scales[self.indices]
        values = call_interruptibly(dense_seconds(self.n_nodes), np.linalg.eigvalsh, matrix)
        return np.asarray(values, np.float64)

    def chebyshev(self, rows: Reals, degree: int, interval: Interval, without: Reals) -> Reals:
        """Multiply `WIDTH` vectors by the Chebyshev polynomial that is small on `interval`.

        The orthonormal rows of `without` are projected out after each product.
        """
        current, previous = self._workspace
        np.multiply(rows.T, self.scales[:, None], out=current)
        previous[:] = 0.0
        recurrence = self._recurrence(interval)
        left, right = without / self.scales, (without * self.scales).T
        for step in range(degree):
            _advance(*recurrence, current, previous, 2.0 if step else 1.0)
            current, previous = previous, current
            if len(without):
                current -= right @ (left @ current)
        return np.divide(current.T, self.scales, order="C")

    def chebyshev_traces(self, n_products: int, interval: Interval) -> Reals:
        """The traces of the Chebyshev polynomials up to degree 2 · `n_products`, exactly."""
        sums = _unit_vector_products(
            *self._recurrence(interval), self.scales, *self._workspace, n_products
        )
        # T₂ₖ = 2 Tₖ² − T₀ and T₂ₖ₋₁ = 2 Tₖ Tₖ₋₁ − T₁.
        return np.append(self.n_nodes, 2 * sums - np.tile([sums[0], self.n_nodes], n_products))

    def quadrature(self, n_steps: int) -> tuple[Reals, Reals]:
        """Gauss's nodes and weights for the density of eigenvalues, as seen by random vectors.

        Each has a row for each of `WIDTH` vectors. Nodes ascend, and weights sum to 1. The
        eigenvalue 0 is left out.
        """
        from scipy.linalg import eigh_tridiagonal

        current, previous = self._workspace
        probes = np.random.default_rng(0).standard_normal(current.shape)
        null = self.null_vector / np.linalg.norm(self.null_vector)
        probes -= np.outer(null, null @ probes)
        current[:] = probes / np.linalg.norm(probes, axis=0) * self.scales[:, None]
        previous[:] = 0.0
        recurrence = self._recurrence(Interval(-1.0, 1.0))
        diagonals, norms = _lanczos(*recurrence, self.scales, current, previous, n_steps)
        rules = list(map(eigh_tridiagonal, diagonals.T, norms[:-1].T))
        return np.array([rule[0] for rule in rules]), np.array([rule[1][0] ** 2 for rule in rules])

    def _recurrence(self, interval: Interval) -> tuple[Integers, Integers, Reals, Reals]:
        """The matrix, mapped to the unit interval, as it acts on S·x: there P is a plain sum."""
        across = -2 * self.scales**2 / (interval.high - interval.low)
        return self.indptr, self.indices, interval.to_unit(self.diagonal), across

    def __reduce__(self) -> tuple[Any, ...]:
        """Omit the cached workspace, whose alignment a copy would lose."""
        return Operator, tuple(getattr(self, field.name) for field in fields(self))

    @cached_property
    def _workspace(self) -> tuple[Reals, Reals]:
        current, previous = aligned_lanes(2, self.n_nodes)
        return current, previous


def product_seconds(n_nodes: int, n_arcs: int) -> float:
    return (0.7e-9 * n_arcs + 3e-9 * n_nodes) * (1 + min(n_nodes / 50_000, 4))


def dense_seconds(n_nodes: int) -> float:
    return 2e-8 * n_nodes**2 + 5e-11 * n_nodes**3


def split_laplacian(graph: Graph, *, normalised: bool) -> tuple[Reals, list[Operator]]:
    """D − A, or I − D^(−½) A D^(−½) with 0 for an isolated node, as values and matrices.

    A vector that sums to zero on twins of degree d, and vanishes elsewhere, is an eigenvector of
    D − A for d, or for d + 1 if the twins are adjacent.
    """
    degrees = graph.degrees
    in_pair = degrees == 1
    in_pair[in_pair] = degrees[graph.indices[graph.indptr[:-1][in_pair]]] == 1
    known = [np.zeros(np.count_nonzero(degrees == 0)), np.tile([0.0, 2.0], in_pair.sum() // 2)]
    rest, operators = graph.subgraph((degrees > 0) & ~in_pair), []
    for part in Reduction(rest).pencils if rest.n_nodes else []:
        degree = part.excess + 1
        unit = degree if normalised else 1.0
        twin_values = (degree + (part.inner_degrees > 0)) / unit
        known.append(np.repeat(twin_values, part.sizes.astype(np.int64) - 1))
        diagonal, scales = (degree - part.inner_degrees) / unit, np.sqrt(part.sizes / unit)
        operators.append(Operator(part.indptr, part.indices, diagonal, scales, scales * unit))
    return np.concatenate(known), operators


@kernel
def _advance(
    indptr: Integers,
    indices: Integers,
    own: Reals,
    across: Reals,
    current: Reals,
    previous: Reals,
    factor: float,
) -> None:
    """previous ← factor · matrix · current − previous. No row of the matrix is empty."""
    for node in range(len(own)):
        start, stop = np.uint64(indptr[node]), np.uint64(indptr[node + 1])
        neighbours = load_row(current, indices[start])
        for arc in range(start + np.uint64(1), stop):
            neighbours = neighbours + load_row(current, indices[arc])
        rest = load_row(current, node) * (factor * own[node]) - load_row(previous, node)
        store_row(previous, node, add_multiple(rest, neighbours, factor * across[node]))


@kernel
def _inner_products(first: Reals, second: Reals, weights: Reals) -> Reals:
    """Lane by lane: `first` with `second` in row 0, and with itself in row 1."""
    sums = np.zeros((2, WIDTH))
    mixed, squares = load_row(sums, 0), load_row(sums, 1)
    for node in range(len(weights)):
        row = load_row(first, node)
        mixed = add_multiple(mixed, row * load_row(second, node), weights[node])
        squares = add_multiple(squares, row * row, weights[node])
    store_row(sums, 0, mixed)
    store_row(sums, 1, squares)
    return sums


@kernel
def _unit_vector_products(
    indptr: Integers,
    indices: Integers,
    own: Reals,
    across: Reals,
    scales: Reals,
    current: Reals,
    previous: Reals,
    n_products: int,
) -> Reals:
    """The traces of T₁T₀, T₁T₁, T₂T₁, T₂T₂ and so on, from a block of columns at a time."""
    sums, weights = np.zeros(2 * n_products), 1 / scales**2
    for first in range(0, len(own), WIDTH):
        current[:] = previous[:] = 0.0
        for lane in range(min(WIDTH, len(own) - first)):
            node = first + lane
            previous[node, lane], current[node, lane] = scales[node], own[node] * scales[node]
            for neighbour in indices[indptr[node] : indptr[node + 1]]:
                current[neighbour, lane] = across[neighbour] * scales[node]
        for step in range(n_products):
            if step:
                _advance(indptr, indices, own, across, current, previous, 2.0)
                current, previous = previous, current
            products = _inner_products(current, previous, weights)
            sums[2 * step] += products[0].sum()
            sums[2 * step + 1] += products[1].sum()
    return sums


@kernel
def _lanczos(
    indptr: Integers,
    indices: Integers,
    own: Reals,
    across: Reals,
    scales: Reals,
    current: Reals,
    previous: Reals,
    n_steps: int,
) -> tuple[Reals, Reals]:
    """A tridiagonal matrix for each lane. Quadrature survives the loss of orthogonality."""
    diagonals, couplings = np.zeros((n_steps, WIDTH)), np.zeros((n_steps, WIDTH))
    weights, inverses = 1 / scales**2, np.zeros((1, WIDTH))
    for step in range(n_steps):
        _advance(indptr, indices, own, across, current, previous, 1.0)
        store_row(diagonals, step, load_row(_inner_products(previous, current, weights), 0))
        for node in range(len(own)):
            along = load_row(current, node) * load_row(diagonals, step)
            store_row(previous, node, load_row(previous, node) - along)
        squares = _inner_products(previous, current, weights)
        for lane in range(WIDTH):
            couplings[step, lane] = max(np.sqrt(squares[1, lane]), 1e-100)
            inverses[0, lane] = 1 / couplings[step, lane]
        for node in range(len(own)):
            store_row(previous, node, load_row(previous, node) * load_row(inverses, 0))
            store_row(current, node, load_row(current, node) * load_row(couplings, step))
        current, previous = previous, current
    return diagonals, couplings
