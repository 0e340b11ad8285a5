"""Regular components, whose eigenvalues follow from those of A.

With every degree q + 1, each eigenvalue μ of A gives the two roots of λ² − μλ + q. For
|μ| < 2√q both lie on the circle of radius √q, where no power of M separates them.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nbdask.arrays import Reals
from nbdask.spectral.estimates import ROUNDING, Estimates, Leading
from nbdask.spectral.pencil import Pencil
from nbdask.spectral.selection import Floor, Selection


def from_adjacency(adjacency_values: Reals, defects: Reals, excess: float) -> Estimates:
    """Both roots for each μ. A is symmetric, so μ is within its defect ‖Ax − μx‖ of the truth."""
    half = adjacency_values / 2
    doubt = defects + 4 * ROUNDING * (excess + 1)
    # At a double root the square root would turn rounding into an error of 1e-8.
    is_double = np.abs(np.abs(half) - np.sqrt(excess)) <= doubt
    half = np.where(is_double, np.copysign(np.sqrt(excess), half), half)
    spread = np.sqrt(np.where(is_double, 0.0, half**2 - excess).astype(np.complex128))
    larger = half + np.where(half < 0, -spread, spread)
    values = np.concatenate([larger, np.where(larger.imag == 0, excess / larger, larger.conj())])
    errors = np.divide(doubt, 2 * np.abs(spread), out=np.zeros(len(half)), where=~is_double)
    return Estimates(values, np.tile(defects, 2) / np.hypot(np.abs(values), 1), np.tile(errors, 2))


def peel_regular(
    pencil: Pencil, floor: Floor, limit: int, peel: Callable[[Pencil, Floor], Leading | None]
) -> Leading | None:
    """Peel a stand-in with a far smaller Q, whose eigenvalues are real unless μ is near zero."""
    excess = float(pencil.excess[0])
    radius, small_excess = excess**0.5, excess / 64

    def convert(moduli: Reals | float, source: float, target: float) -> Reals:
        """The larger root's modulus for the same μ under another q."""
        larger = np.maximum(moduli, source**0.5)
        half = (larger + source / larger) / 2
        return np.asarray(np.maximum(half + np.sqrt(np.maximum(half**2 - target, 0)), target**0.5))

    def stand_in_floor(moduli: Reals) -> float:
        needed = floor(convert(moduli, small_excess, excess))
        if needed > radius:
            return float(convert(needed, excess, small_excess))
        # The cut may fall on the circle, where ties go by real part, so by μ descending.
        return Selection(3 * limit // 2 + 16).floor(moduli)

    leading = peel(replace(pencil, excess=np.full(pencil.n_nodes, small_excess)), stand_in_floor)
    if leading is None or leading.vector is None or leading.frontier <= 1.01 * small_excess**0.5:
        return None
    positions = np.flatnonzero(leading.estimates.moduli >= leading.frontier * (1 - 1e-9))
    found, stand_in_vector = leading.estimates[positions], leading.vector
    values = found.values.real
    defects = found.residuals * np.hypot(values, 1)
    estimates = from_adjacency(values + small_excess / values, defects, excess)
    frontier = float(convert(leading.frontier, small_excess, excess))
    if frontier >= floor(estimates.moduli):
        # What is missing of the circle cannot matter if enough values come before it in the order.
        ahead = (estimates.values.real > 0) & (estimates.moduli > radius * (1 - 1e-12))
        if frontier > radius or ahead.sum() < limit:
            return None
        frontier = -np.inf
    return Leading(estimates, frontier, lambda at: stand_in_vector(positions[at % len(positions)]))
