"""The non-backtracking distance (paper, section 5)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from nbdask.arrays import Complexes, Reals
from nbdask.checks import check_choice
from nbdask.errors import InputError
from nbdask.graph import Graph
from nbdask.measures.protocol import Description, Measure, Recipe, compute_description
from nbdask.spectral import Rank, Selection, Spectrum, compute_spectrum, cone
from nbdask.spectral.selection import DEFAULT_MAX_RANK
from nbdask.spectral.solve import spectrum_seconds
from nbdask.transport import METRICS, distance_tile


@dataclass(frozen=True)
class NBD(Measure):
    """A metric between the folded leading eigenvalues of two graphs.

    The parameters are those of `nbdask.distance`. Settings that mean the same are equal:

    >>> NBD(rank=20, max_rank=5).distance_recipe
    {'name': 'nbd', 'rank': 20, 'cone': False, 'metric': 'emd'}
    """

    name: ClassVar[str] = "nbd"
    comparison_parameters: ClassVar[tuple[str, ...]] = ("metric",)

    rank: Rank = "rho"
    max_rank: int = DEFAULT_MAX_RANK
    cone: bool = False
    metric: str = "emd"

    def __post_init__(self) -> None:
        selection = self.selection
        check_choice("metric", self.metric, METRICS)
        if self.cone not in (False, True):
            raise InputError(f"cone must be True or False: {self.cone!r}")
        canonical = {
            "rank": str(self.rank) if isinstance(self.rank, str) else int(self.rank),
            "max_rank": int(selection.max_rank) if self.rank == "rho" else DEFAULT_MAX_RANK,
            "cone": bool(self.cone),
        }
        for name, value in canonical.items():
            object.__setattr__(self, name, value)

    @property
    def selection(self) -> Selection:
        return Selection(self.rank, self.max_rank)

    def describe(self, graph: Graph) -> Description:
        return to_description(compute_spectrum(cone(graph) if self.cone else graph, self.selection))

    def compare(self, first: Description, second: Description) -> float:
        return float(self.compare_tile([first, second])[0, 1])

    def compare_tile(
        self, rows: Sequence[Description], columns: Sequence[Description] | None = None
    ) -> Reals:
        others = None if columns is None else [column.values for column in columns]
        return distance_tile([row.values for row in rows], others, self.metric)

    def points(self, description: Description) -> tuple[Complexes, Reals] | None:
        values = description.values
        return (values, np.ones(len(values))) if self.metric == "emd" else None

    def describe_seconds(self, n_nodes: int, n_edges: int) -> float:
        if self.cone:
            n_nodes, n_edges = n_nodes + 1, n_edges + n_nodes
        return spectrum_seconds(n_nodes, n_edges, self.selection)

    def compare_seconds(self, n_values: float) -> float:
        return METRICS[self.metric].seconds(n_values)

    @property
    def description_recipe(self) -> Recipe:
        # Named for what is stored, so that every measure on the same spectra can share them.
        return super().description_recipe | {"name": "spectrum"}

    @property
    def _settings(self) -> Recipe:
        unused = None if self.rank == "rho" else "max_rank"
        return {name: value for name, value in super()._settings.items() if name != unused}


def to_description(spectrum: Spectrum) -> Description:
    evidence = {name: getattr(spectrum, name) for name in ("status", "residual", "capped")}
    return Description(spectrum.values, evidence)


def to_spectrum(description: Description) -> Spectrum:
    evidence: dict[str, Any] = dict(description.evidence)
    return Spectrum(description.values, **evidence)


def describe_item(measure: Measure, item: Graph | Spectrum) -> Description:
    """Describe a graph, or take a spectrum as it is if the measure compares spectra."""
    if isinstance(item, Graph):
        return compute_description(measure, item)
    if not isinstance(measure, NBD):
        raise InputError(f"{measure.name} compares graphs, not spectra")
    return to_description(item)
