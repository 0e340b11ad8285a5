"""Short stand-ins for long vectors, on which orthogonalisation is several times cheaper.

A sparse random map keeps every length in a subspace within a small factor, provided that it has
twice the subspace's dimension. Vectors whose sketches are orthonormal are therefore a
well-conditioned basis, which is all that Arnoldi needs (Balabanov and Grigori 2022).
"""

import math

import numpy as np
from scipy import linalg

from nbdask.arrays import Array, Integers, Reals
from nbdask.compiled import kernel
from nbdask.errors import ConvergenceError

_FOLDS = 4
"""Places that each entry goes to. With one, two hubs that collide could not be told apart."""


def sketch_length(length: int, dimension: int) -> int:
    """The length of a sketch, or of the vector itself where a sketch would save little."""
    shorter = _FOLDS * math.ceil((2 * dimension + 128) / _FOLDS)
    return shorter if 1.5 * shorter < length else length


class Sketch:
    """A map for vectors of this length, within subspaces of up to this dimension."""

    def __init__(self, length: int, dimension: int, random: np.random.Generator) -> None:
        self.length = sketch_length(length, dimension)
        width = self.length // _FOLDS
        self._signs = random.integers(2, size=(_FOLDS, length), dtype=np.int8) - np.float32(0.5)
        self._shifts = random.integers(width, size=(_FOLDS, math.ceil(length / width)))

    def __call__(self, rows: Reals) -> Reals:
        if self.length == rows.shape[1]:
            return rows.copy()
        return _fold(rows, self._signs, self._shifts, self.length // _FOLDS)

    def orthonormalise(self, rows: Reals) -> tuple[Reals, Reals]:
        """Combine the rows in place so that their sketches are orthonormal.

        Returns those sketches, and the upper triangle R with old = Rᵀ·new.
        """
        sketches, earlier = self(rows), None
        triangle, inverse, condition = _cholesky(sketches)
        # Cholesky is several times quicker than Householder, but squares the condition number.
        if not condition < 1e3:
            columns, earlier = linalg.qr(
                rows.T, overwrite_a=True, mode="economic", check_finite=False
            )
            rows[:] = columns.T
            sketches = self(rows)
            triangle, inverse, condition = _cholesky(sketches)
            if not condition < 1e3:
                raise ConvergenceError("a sketch lost a direction of the Krylov basis")
        for vectors in (rows, sketches):
            # Overwriting is only a hint. Where it is taken, the assignment copies nothing.
            vectors[:] = linalg.blas.dtrmm(1.0, inverse, vectors.T, side=1, overwrite_b=True).T
        return sketches, triangle if earlier is None else triangle @ earlier


def _cholesky(rows: Reals) -> tuple[Reals, Reals, float]:
    """The triangle R with RᵀR = rows·rowsᵀ, its inverse, and about its condition number."""
    triangle, failed = linalg.lapack.dpotrf(rows @ rows.T)
    if failed:
        return triangle, triangle, math.inf
    inverse, _ = linalg.lapack.dtrtri(triangle)
    return triangle, inverse, float(np.abs(triangle).max() * np.abs(inverse).max())


@kernel
def _fold(rows: Reals, signs: Array, shifts: Integers, width: int) -> Reals:
    """Cut each row into pieces, and add them up with random signs and cyclic shifts."""
    sketches, sums = np.empty((len(rows), _FOLDS * width)), np.empty(2 * width)
    for row in range(len(rows)):
        for fold in range(_FOLDS):
            sums[:] = 0.0
            for piece in range(shifts.shape[1]):
                entries = rows[row, piece * width : (piece + 1) * width]
                flips, shifted = signs[fold, piece * width :], sums[shifts[fold, piece] :]
                for i in range(len(entries)):
                    shifted[i] += flips[i] * entries[i]
            wrapped, overhang = sketches[row, fold * width :], sums[width:]
            for i in range(width):
                wrapped[i] = sums[i] + overhang[i]
    return sketches
