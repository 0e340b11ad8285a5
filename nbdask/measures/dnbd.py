"""The distributional non-backtracking distance (Mellor and Grusovin 2019)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nbdask.arrays import Complexes, Integers, Reals
from nbdask.graph import Graph
from nbdask.interrupts import call_interruptibly
from nbdask.measures.bases import EuclideanMeasure
from nbdask.measures.lists import euclidean_sketch
from nbdask.measures.protocol import Description
from nbdask.spectral import Selection, compute_spectrum, shave
from nbdask.spectral.direct import direct_bytes, direct_seconds, solve_directly
from nbdask.spectral.estimates import ACCURACY
from nbdask.spectral.pencil import Pencil
from nbdask.spectral.reduction import Reduction

BINS = 100
_BELOW_THE_AXIS = -1
_SPLITS = {3: 1e-4, 4: 1e-3}
"""How far rounding is taken to move apart the values of a Jordan block, by its least size."""


@dataclass(frozen=True)
class DistributionalNBD(EuclideanMeasure):
    """The Euclidean distance between cumulative distributions of all the eigenvalues of B′.

    An eigenvalue λ of the 2-core with Im λ ≥ 0 lies at r = ln |λ| / ln λ₁ and θ = arg λ, on a grid
    of 100 × 100 cells. A description lists the cell of each.
    """

    name: ClassVar[str] = "dnbd"

    def describe(self, graph: Graph) -> Description:
        core = shave(graph)
        if not core.n_nodes:
            return Description(np.zeros(1), {"status": "empty-core"})
        reduction = Reduction(core)
        pencils, twins = reduction.pencils, reduction.twin_values
        cause = f"every eigenvalue of a 2-core of {core.n_nodes:,} nodes"
        self.admit(cause, sum(map(_quick_seconds, pencils)), max(map(_quick_bytes, pencils)))
        parts = [_quick_values(pencil) for pencil in pencils]
        values = np.concatenate([*parts, twins, twins.conj()])
        lambda1 = np.abs(values).max()
        if any(_is_in_doubt(part, _cells(part, lambda1)) for part in parts):
            values = compute_spectrum(core, Selection("all")).values
        cells = _cells(values, lambda1)
        return Description(np.sort(cells[cells != _BELOW_THE_AXIS]).astype(np.float64))

    def _vector(self, description: Description) -> Reals:
        return cumulative_shares(description)

    def sketch(self, descriptions: Sequence[Description]) -> Reals:
        squares = (
            cumulative_shares(item).reshape(10, 10, 10, 10).swapaxes(1, 2) for item in descriptions
        )
        return np.reshape([euclidean_sketch(square.ravel(), 100) for square in squares], (-1, 100))

    def describe_seconds(self, n_nodes: int, n_edges: int) -> float:
        return 1e-3 + _eigvals_seconds(n_nodes)

    def compare_seconds(self, n_values: float) -> float:
        return 6e-6


def cumulative_shares(description: Description) -> Reals:
    """For each cell, the share of values that lie no further out in either r or θ."""
    counts = np.bincount(description.values.astype(np.int64), minlength=BINS**2)
    below = counts.reshape(BINS, BINS).cumsum(axis=0).cumsum(axis=1)
    return np.asarray(below.ravel() / len(description.values))


def _cells(values: Complexes, lambda1: float) -> Integers:
    """A value on an edge, or within the solver's accuracy of it, belongs to the cell above.

    Eigenvalues do lie exactly there: ±1, the imaginary ones, and the circle of a regular graph.
    """
    angles = (np.abs(np.angle(values)) + ACCURACY) / np.pi
    # A 2-core of cycles alone has every modulus 1, which is r = 0 as in any other graph.
    has_range = lambda1 > 1 + ACCURACY
    radii = (np.log(np.abs(values)) + ACCURACY) / np.log(lambda1) if has_range else 0 * angles
    r, theta = (np.clip(share * BINS, 0, BINS - 1).astype(np.int64) for share in (radii, angles))
    return np.where(values.imag < -ACCURACY * np.abs(values), _BELOW_THE_AXIS, r * BINS + theta)


def _quick_values(pencil: Pencil) -> Complexes:
    """Without eigenvectors, and so without error bounds, LAPACK takes under half the time."""
    if pencil.is_regular:
        return solve_directly(pencil).estimates.values
    from scipy.linalg import eigvals

    matrix, seconds = pencil.dense_operator().T, _quick_seconds(pencil)
    return np.asarray(
        call_interruptibly(seconds, eigvals, matrix, overwrite_a=True, check_finite=False)
    )


def _is_in_doubt(values: Complexes, cells: Integers) -> bool:
    """Whether some values might be one Jordan block that rounding has spread over several cells.

    A block of two moves by the square root of the rounding error, which is within `ACCURACY`.
    """
    from scipy.spatial import KDTree

    _, distinct = np.unique(values.round(9), return_index=True)
    points, cells = np.column_stack([values.real, values.imag])[distinct], cells[distinct]
    gaps, nearest = KDTree(points).query(points, k=max(_SPLITS))
    groups = (cells[nearest[gaps[:, size - 1] < split, :size]] for size, split in _SPLITS.items())
    return any((group != group[:, :1]).any() for group in groups)


def _quick_seconds(pencil: Pencil) -> float:
    return direct_seconds(pencil) if pencil.is_regular else _eigvals_seconds(pencil.n_nodes)


def _quick_bytes(pencil: Pencil) -> int:
    return direct_bytes(pencil) if pencil.is_regular else 40 * pencil.n_nodes**2


def _eigvals_seconds(n_nodes: int) -> float:
    return 8e-7 * n_nodes**2 + 1.6e-9 * n_nodes**3
