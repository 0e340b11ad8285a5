"""Eigenvalues with the evidence for them."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from nbdask import display
from nbdask.arrays import Complexes
from nbdask.errors import InputError
from nbdask.graph import Graph
from nbdask.spectral.selection import spectral_order

type Status = Literal["ok", "empty-core", "cycles-only", "given"]

_SHOWN = 5


def status_of(core: Graph) -> Status:
    """Whether λ₁ ≤ 1 is decided by the 2-core's shape, never by a computed value."""
    if not core.n_nodes:
        return "empty-core"
    return "ok" if core.n_edges > core.n_nodes else "cycles-only"


@dataclass(frozen=True, eq=False, repr=False)
class Spectrum:
    """The leading non-backtracking eigenvalues of a graph, with multiplicity."""

    values: Complexes
    """By modulus descending, ties by real part descending, each pair upper half first."""
    status: Status = "ok"
    """`ok`: λ₁ > 1. `empty-core`: a forest, whose spectrum is {0}. `cycles-only`: the core has no
    degree above 2, so λ₁ is 1. `given`: from `from_values`."""
    residual: float = 0.0
    """The largest relative residual on B′ of the vectors behind the values, or NaN if `given`."""
    capped: bool = False
    """Whether more values pass the ρ rule than `max_rank` lets in."""

    def __post_init__(self) -> None:
        frozen = np.array(self.values, np.complex128)
        frozen.flags.writeable = False
        object.__setattr__(self, "values", frozen)

    @classmethod
    def from_values(cls, values: ArrayLike) -> Spectrum:
        """Take eigenvalues that were computed elsewhere. They are ordered, and none is cut.

        >>> Spectrum.from_values([-1j, 2, 1j]).values.tolist() == [2, 1j, -1j]
        True
        """
        try:
            given = np.asarray(values, np.complex128)
        except (TypeError, ValueError) as error:
            raise InputError(f"eigenvalues must be numbers: {error}") from error
        if given.ndim != 1 or not len(given):
            raise InputError(f"a spectrum is a list of one or more values, not shape {given.shape}")
        if not np.isfinite(given).all():
            raise InputError("a spectrum cannot hold NaN or infinity")
        return cls(given[spectral_order(given)], "given", residual=float("nan"))

    @property
    def lambda1(self) -> float:
        """The largest modulus."""
        return float(abs(self.values[0]))

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        capped = ", capped" * self.capped
        return f"Spectrum({len(self)} values, λ₁ = {self.lambda1:.6g}, {self.status}{capped})"

    def _repr_html_(self) -> str:
        facts = {
            "λ₁": f"{self.lambda1:.6g}",
            "real values": int((self.values.imag == 0).sum()),
            "status": self.status + ", cut at max_rank" * self.capped,
            "residual": "" if self.status == "given" else f"{self.residual:.1e}",
        }
        rows = ([value.real, value.imag, abs(value)] for value in self.values[:_SHOWN].tolist())
        leading = display.table(["real", "imaginary", "modulus"], rows, len(self))
        return display.card(f"Spectrum of {len(self):,} values", facts, leading)
