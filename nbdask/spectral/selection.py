"""Which eigenvalues a spectrum keeps, and in what order."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from nbdask.arrays import Complexes, Integers, Reals
from nbdask.checks import check_range
from nbdask.errors import InputError

type Rank = int | Literal["rho", "all"]
type Floor = Callable[[Reals], float]
"""Given the moduli found so far, the modulus down to which every eigenvalue is needed."""

TIE = 1e-6
"""Moduli within this relative distance are tied, and the ρ rule clears √λ₁ by as much."""

DEFAULT_MAX_RANK = 300


@dataclass(frozen=True)
class Selection:
    """The rule that cuts a spectrum: above √λ₁ up to `max_rank`, the first `rank`, or all."""

    rank: Rank = "rho"
    max_rank: int = DEFAULT_MAX_RANK

    def __post_init__(self) -> None:
        if isinstance(self.rank, str) and self.rank not in ("rho", "all"):
            raise InputError(f"rank must be 'rho', 'all' or a whole number from 1: {self.rank!r}")
        for name in ["max_rank"] if isinstance(self.rank, str) else ["rank", "max_rank"]:
            check_range(name, getattr(self, name), 1, whole=True)
            # NumPy's integers would wrap around in the solver's sums.
            object.__setattr__(self, name, int(getattr(self, name)))

    @property
    def limit(self) -> int | None:
        """The most values that are kept."""
        if self.rank == "all":
            return None
        return self.max_rank if self.rank == "rho" else self.rank

    def threshold(self, lambda1: float) -> float:
        """The modulus that a value must exceed."""
        return lambda1**0.5 * (1 + TIE) if self.rank == "rho" else 0.0

    def floor(self, moduli: Reals) -> float:
        """Given some of a graph's moduli, the least that any other must have to matter.

        More moduli raise it, unless they lengthen the run of ties at the cut.
        """
        if not len(moduli) or self.limit is None:
            return 0.0
        lambda1 = float(moduli.max())
        floor = min(self.threshold(lambda1), lambda1 * (1 - TIE))
        # Under the ρ rule one more value tells whether the cap cut the list.
        needed = self.limit + (self.rank == "rho")
        if len(moduli) < needed:
            return floor
        descending = np.sort(moduli)[::-1]
        runs = _tie_runs(descending)
        return max(floor, float(descending[runs == runs[needed - 1]][-1]) * (1 - TIE))

    def choose(self, values: Complexes) -> tuple[Integers, bool]:
        """The positions of the kept values in order, and whether `max_rank` cut them short."""
        order = spectral_order(values)
        if self.rank != "rho":
            return order[: self.limit], False
        moduli = np.abs(values[order])
        above = moduli > self.threshold(moduli.max())
        above[0] = True
        return order[above][: self.max_rank], bool(above.sum() > self.max_rank)

    def is_decided(self, moduli: Reals, errors: Reals) -> bool:
        """Whether the same values are kept wherever the moduli lie within their relative errors."""
        order = np.argsort(-moduli)
        moduli, errors = moduli[order], errors[order]
        if (np.abs(moduli - self.threshold(moduli[0])) < (errors + errors[0]) * moduli).any():
            return False
        if self.limit is None or len(moduli) <= self.limit:
            return True
        # A link matters if it could join or part the run of ties at the cut.
        gaps, doubts = 1 - moduli[1:] / moduli[:-1], errors[1:] + errors[:-1]
        runs = np.append(0, np.cumsum(gaps > TIE + doubts))
        at_cut = (runs[:-1] == runs[self.limit]) & (runs[1:] == runs[self.limit - 1])
        return not (at_cut & (np.abs(gaps - TIE) < doubts)).any()


def spectral_order(values: Complexes) -> Integers:
    """Positions by modulus descending; ties by real part descending; each pair upper half first."""
    moduli = np.abs(values)
    by_modulus = np.argsort(-moduli)
    runs = np.empty(len(values), np.int64)
    runs[by_modulus] = _tie_runs(moduli[by_modulus])
    # Copies of a value differ by rounding. They must alternate with their conjugates all the same.
    order = np.lexsort((-values.real, runs))
    folded = (values.real + 1j * np.abs(values.imag))[order]
    is_new = np.abs(np.diff(folded, prepend=np.inf)) > 1e-3 * TIE * moduli[order]
    group, is_lower = np.cumsum(is_new), values.imag[order] < 0
    lower_before: Integers = np.cumsum(is_lower) - is_lower
    upper_before = np.arange(len(values)) - lower_before
    first = np.flatnonzero(is_new)[group - 1]
    copy = np.where(
        is_lower, lower_before - lower_before[first], upper_before - upper_before[first]
    )
    return order[np.lexsort((is_lower, copy, group))]


def _tie_runs(descending: Reals) -> Integers:
    """Number the runs of tied neighbours."""
    return np.append(0, np.cumsum(descending[1:] < descending[:-1] * (1 - TIE)))
