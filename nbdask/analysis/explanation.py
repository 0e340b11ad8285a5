"""Why two graphs are as far apart as they are: which eigenvalues moved where."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from nbdask import display
from nbdask.arrays import Complexes, Reals
from nbdask.comparables import Comparable, as_comparable
from nbdask.errors import InputError
from nbdask.measures import NBD, Measure, resolve_measure
from nbdask.measures.nbd import describe_item, to_spectrum
from nbdask.phrases import recipe_text
from nbdask.spectral import Spectrum
from nbdask.transport.plan import optimal_moves

if TYPE_CHECKING:
    import pandas

_SHOWN = 5


@dataclass(frozen=True, eq=False, repr=False)
class TransportPlan:
    """The moves that turn one folded spectrum into another, the dearest first, from `explain`."""

    sources: Complexes
    """Where each move starts: an eigenvalue of the first graph, in the upper half-plane."""
    targets: Complexes
    """Where it ends: an eigenvalue of the second."""
    masses: Reals
    """The share of the spectrum that it carries. The shares add up to 1."""
    spectra: tuple[Spectrum, Spectrum] | None
    """Of both graphs, or None if the measure does not compare non-backtracking spectra."""
    names: tuple[str, str]
    """Of both graphs, or `first` and `second` where they have none."""

    @property
    def costs(self) -> Reals:
        """Mass times length for each move. The costs add up to the distance."""
        return self.masses * np.abs(self.targets - self.sources)

    @property
    def distance(self) -> float:
        """The sum of the costs."""
        return float(self.costs.sum())

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each move: `source`, `target`, `mass`, `cost` and `share` of the distance."""
        import pandas

        return pandas.DataFrame(self._columns)

    def __len__(self) -> int:
        return len(self.masses)

    def __repr__(self) -> str:
        first, second = self.names
        return f"TransportPlan({first!r} to {second!r}, {len(self)} moves, {self.distance:.6g})"

    def _repr_html_(self) -> str:
        rows = zip(*(cells[:_SHOWN].tolist() for cells in self._columns.values()), strict=True)
        facts = {"from": self.names[0], "to": self.names[1], "distance": self.distance}
        moves = display.table(list(self._columns), rows, len(self))
        return display.card("TransportPlan", facts, moves)

    @property
    def _columns(self) -> dict[str, Any]:
        moves = {"source": self.sources, "target": self.targets, "mass": self.masses}
        return moves | {"cost": self.costs, "share": self.costs / (self.distance or 1)}


def explain(
    first: Comparable, second: Comparable, measure: str | Measure = "nbd", **parameters: Any
) -> TransportPlan:
    """The transport plan behind `distance`, which takes the same arguments.

    Moves along the real axis speak of density and communities, and moves off it of hubs and short
    cycles (paper, section 4.3). Where several plans are equally cheap, this is one of them.

    >>> plan = explain(Spectrum.from_values([5, 3j, -3j]), Spectrum.from_values([8, 2j, -2j]))
    >>> plan.sources.tolist(), plan.targets.tolist(), plan.costs.round(3).tolist()
    ([(5+0j), 3j], [(8+0j), 2j], [1.0, 0.667])
    """
    chosen = resolve_measure(measure, **parameters)
    items = as_comparable(first), as_comparable(second)
    descriptions = [describe_item(chosen, item) for item in items]
    start, end = map(chosen.points, descriptions)
    if start is None or end is None:
        recipe = recipe_text(chosen.distance_recipe)
        raise InputError(f"only an earth mover's distance has a transport plan, not {recipe}")
    sources, targets, masses = optimal_moves(start, end)
    order = np.argsort(-masses * np.abs(targets - sources), kind="stable")
    spectra = None
    if isinstance(chosen, NBD):
        spectra = to_spectrum(descriptions[0]), to_spectrum(descriptions[1])
    names = getattr(items[0], "name", "") or "first", getattr(items[1], "name", "") or "second"
    return TransportPlan(sources[order], targets[order], masses[order], spectra, names)
