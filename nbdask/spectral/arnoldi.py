"""Block Arnoldi: a Krylov basis of any operator, and its leading Schur vectors."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from nbdask.arrays import Reals
from nbdask.errors import ConvergenceError
from nbdask.interrupts import call_interruptibly, check_cancellation
from nbdask.spectral.blocks import add_combinations, best_fit
from nbdask.spectral.costs import CostModel
from nbdask.spectral.sketching import Sketch

_MOST_CANCELLATION = 1e-6
"""The Arnoldi relation holds for any basis. It only has to be well conditioned."""
_STRETCH = 4096
GUESS_MARGIN = 1 / 30
"""True residuals run up to this much above the guessed ones."""


@dataclass(frozen=True, eq=False)
class RitzValues:
    """The operator's eigenvalues as a Krylov space sees them, by modulus descending."""

    moduli: Reals
    residuals: Reals
    n_converged: int
    """How many of the first have converged, never splitting a conjugate pair."""
    coordinates: Reals
    """The Schur vector of each converged value, as a column of coefficients of the basis."""


class Arnoldi:
    """The relation operator(V) = H·V + (one more block), with the vectors of V as rows."""

    def __init__(
        self, operator: Callable[[Reals], None], start: Reals, storage: Reals, sketch: Sketch
    ) -> None:
        """`operator` works in place on a block of rows. The basis grows in `storage`."""
        self._operator, self._storage, self._width = operator, storage, len(start)
        self._sketch, self._sketches = sketch, np.empty((len(storage), sketch.length))
        self._block_columns: list[Reals] = []
        self._log_growths: list[float] = []
        self.size = 0
        storage[: self._width] = start
        self._sketches[: self._width], _ = sketch.orthonormalise(storage[: self._width])

    @property
    def is_full(self) -> bool:
        return self.size + 2 * self._width > len(self._storage)

    def extend(self) -> None:
        """Add one block."""
        old, new, end = self.size, self.size + self._width, self.size + 2 * self._width
        basis, block, known = self._storage[:new], self._storage[new:end], self._sketches[:new]
        block[:] = basis[old:]
        self._operator(block)
        column, triangle = np.zeros((end, self._width)), np.eye(self._width)
        sketches = self._sketch(block)
        # Once is enough, unless the space is nearly invariant and the rest is rounding error.
        for _ in range(8):
            amounts = best_fit(sketches, known)
            add_combinations(block, -amounts, basis)
            column[:new] += amounts @ triangle
            sketches, factor = self._sketch.orthonormalise(block)
            triangle = factor @ triangle
            if np.abs(factor.diagonal()).min() > _MOST_CANCELLATION * np.abs(amounts).max():
                break
        else:
            raise ConvergenceError("the Krylov basis lost its orthogonality")
        column[new:], self._sketches[new:end], self.size = triangle, sketches, new
        self._block_columns.append(column)
        self._log_growths.append(np.log(np.abs(triangle.diagonal()) + 1e-300).mean())

    def guess(self, tolerance: float) -> tuple[Reals, float]:
        """Rough moduli, descending, and the modulus down to which values have converged.

        The operator scales the k-th block by about the modulus of the values that the block is
        adding to the space, and every block that it scales by less than a value's modulus
        shrinks that value's residual by their ratio. No Schur form is needed to see this.
        """
        rising, counts = np.sort(self._log_growths), np.arange(1, len(self._log_growths) + 1)
        level = ((np.cumsum(rising) - np.log(tolerance * GUESS_MARGIN)) / counts).min()
        logs = np.interp(np.arange(self.size), (counts - 0.5) * self._width, rising[::-1])
        return np.exp(logs), float(np.exp(level))

    def ritz_values(self, tolerance: float) -> RitzValues:
        """Sort the Schur form as far as its relative residuals are under `tolerance`."""
        size, width = self.size, self._width
        hessenberg = np.zeros((size + width, size), order="F")
        for column in self._block_columns:
            hessenberg[: len(column), len(column) - 2 * width : len(column) - width] = column
        form, vectors = call_interruptibly(
            CostModel.look_seconds(size), linalg.schur, hessenberg[:size], check_finite=False
        )
        remainder = hessenberg[size:, size - width :]
        done = 0
        while done < size:
            check_cancellation()
            largest = done + int(_schur_moduli(form)[done:].argmax())
            # LAPACK may refuse to swap nearly equal values. What it leaves is a Schur form still.
            form, vectors, _ = linalg.lapack.dtrexc(
                form, vectors, largest + 1, done + 1, overwrite_a=True, overwrite_q=True
            )
            stop = done + 1 + int(done + 1 < size and form[done + 1, done] != 0)
            residual = np.linalg.norm(remainder @ vectors[-width:, done:stop])
            if not residual <= tolerance * _schur_moduli(form[done:stop, done:stop])[0]:
                break
            done = stop
        moduli = _schur_moduli(form)
        residuals = np.linalg.norm(remainder @ vectors[-width:], axis=0)
        order = np.append(np.arange(done), done + np.argsort(-moduli[done:], kind="stable"))
        return RitzValues(moduli[order], residuals[order], done, vectors[:, :done])

    def combine(self, coordinates: Reals) -> Reals:
        """The vectors with these columns of coefficients, as rows that overwrite the basis."""
        vectors = self._storage[: coordinates.shape[1]]
        for start in range(0, vectors.shape[1], _STRETCH):
            entries = slice(start, start + _STRETCH)
            vectors[:, entries] = coordinates.T @ self._storage[: self.size, entries]
        return vectors


def _schur_moduli(form: Reals) -> Reals:
    """The modulus at each place of a real Schur form, whose 2 × 2 blocks have equal diagonals."""
    squares = form.diagonal() ** 2
    imaginary_squares = -form.diagonal(1) * form.diagonal(-1)
    squares[:-1] += imaginary_squares
    squares[1:] += imaginary_squares
    return np.sqrt(squares)
