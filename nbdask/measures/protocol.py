"""What storing, tiling and resuming need to know about a way of comparing graphs."""

from __future__ import annotations

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import ClassVar

import numpy as np

from nbdask.arrays import Array, Complexes, Reals
from nbdask.checks import check_positive
from nbdask.errors import TooLargeError
from nbdask.graph import Graph
from nbdask.measures.fingerprint import Fingerprint, is_built_in, own_members
from nbdask.memory import require_memory
from nbdask.transport.bounds import sketch_clouds

type Scalar = bool | int | float | str | None
type Recipe = dict[str, Scalar]
"""A name and parameters, fit for JSON. Results with equal recipes are interchangeable."""

_INERT = ("name", "comparison_parameters", "describe_seconds", "compare_seconds", "sketch")
_COMPARING = ("compare", "compare_tile", "points")
"""An edit of the first members changes no result, and one of these no description."""


@dataclass(frozen=True, eq=False)
class Description:
    """All that a measure keeps of one graph."""

    values: Array
    """One dimension of any length, `float64` or `complex128`, with no NaN."""
    evidence: Mapping[str, Scalar] = field(default_factory=dict)
    """How far the values can be trusted, such as a status or a residual."""


@dataclass(frozen=True)
class Describer(ABC):
    """Something that is computed of each graph alone, and that a corpus keeps.

    It is a frozen dataclass whose fields are its parameters.
    """

    name: ClassVar[str]
    """With the fields, and the code of a class of your own, the key of stored results."""

    @abstractmethod
    def describe(self, graph: Graph) -> Description:
        """Summarise one graph, or raise an error that names why not.

        Results are shared by all graphs with the same edges, so `graph` has the labels 0 to n − 1,
        and no name or metadata.
        """

    def describe_seconds(self, n_nodes: int, n_edges: int) -> float:
        """A rough time on one core, to order and batch tasks and to forecast a run."""
        return 1e-3 + 1e-5 * (n_nodes + n_edges)

    @property
    def description_recipe(self) -> Recipe:
        """Everything but the graph that a description depends on."""
        return self._settings | self._code.get("description", {})

    @property
    def _settings(self) -> Recipe:
        names = [item.name for item in fields(self) if not item.metadata.get("is_limit")]
        return {"name": self.name} | {name: getattr(self, name) for name in names}

    @cached_property
    def _code(self) -> dict[str, Recipe]:
        """What a user's class changes in each recipe. It must stay as it is while a call runs."""
        if is_built_in(type(self)):
            return {}
        settings = {name: self._as_scalar(value) for name, value in self._settings.items()}
        members = [item for item in own_members(self) if item[0] not in _INERT]
        describing = [item for item in members if item[0] not in _COMPARING]
        fingerprint = Fingerprint(self)
        description = {"code": fingerprint.add(describing)} if describing else {}
        describes_by_comparing = not fingerprint.attributes.isdisjoint(_COMPARING)
        distance = {"code": fingerprint.add(members)} if members else {}
        if describes_by_comparing:
            description = distance
        return {"description": settings | description, "distance": settings | distance}

    def _as_scalar(self, value: object) -> Scalar:
        """A field as JSON can hold it: itself, or else its type and a digest."""
        value = value.item() if isinstance(value, np.number | np.bool_) else value
        if isinstance(value, float) and not math.isfinite(value):
            return str(value)
        if value is None or isinstance(value, int | float | str):
            return value
        return f"{type(value).__name__} {Fingerprint(self).add(value)}"


def compute_description(describer: Describer, graph: Graph) -> Description:
    """Call `describe` with only what `content_hash` covers, and validate and cast its result."""
    description = describer.describe(Graph(graph.indptr, graph.indices, np.arange(graph.n_nodes)))
    if not isinstance(description, Description):
        raise TypeError(f"describe must return a Description, not {type(description).__name__}")
    dtype = np.complex128 if np.iscomplexobj(description.values) else np.float64
    values = np.asarray(description.values, dtype)
    if values.ndim != 1 or np.isnan(values).any():
        raise ValueError("a description's values must be one-dimensional and hold no NaN")
    return Description(values, description.evidence)


@dataclass(frozen=True)
class Measure(Describer):
    """Describe each graph once, then compare descriptions (paper, section 5.3.3).

    A measure is a frozen dataclass whose fields are its parameters. `compare` must be symmetric,
    zero for equal descriptions, and safe to call from several threads.
    """

    comparison_parameters: ClassVar[tuple[str, ...]] = ()
    """The fields that `describe` ignores, so that changing them describes nothing again."""

    def __init_subclass__(cls) -> None:
        """Shortcuts that were written for a parent's distance would give wrong results silently."""
        super().__init_subclass__()
        own = vars(cls)
        stale = [
            method
            for method in ("compare_tile", "points", "sketch")
            if method not in own and getattr(cls, method) is not getattr(Measure, method)
        ]
        if stale and ("compare" in own or "compare_tile" in own):
            raise TypeError(
                f"{cls.__name__} changes the distance, so it must also define {', '.join(stale)}"
            )

    @abstractmethod
    def compare(self, first: Description, second: Description) -> float:
        """The distance between two graphs, from their descriptions."""

    def compare_tile(
        self, rows: Sequence[Description], columns: Sequence[Description] | None = None
    ) -> Reals:
        """Every row against every column; without columns, the rows' own symmetric square."""
        tile = np.zeros((len(rows), len(rows if columns is None else columns)))
        for i, j in np.ndindex(tile.shape):
            if columns is not None:
                tile[i, j] = self.compare(rows[i], columns[j])
            elif i < j:
                tile[i, j] = tile[j, i] = self.compare(rows[i], rows[j])
        return tile

    def points(self, description: Description) -> tuple[Complexes, Reals] | None:
        """Points and their masses, if the distance is the earth mover's between such points.

        A measure that gives them gets `nbdask.explain` and a `sketch`. Only proportions count.
        """
        return None

    def sketch(self, descriptions: Sequence[Description]) -> Reals | None:
        """A row for each description, for a search to rule graphs out without comparing them.

        The sum of the absolute differences between two rows must be a proven lower bound of their
        distance, and a row must depend on its own description alone. None means no bound.
        """
        clouds = [self.points(description) for description in descriptions]
        if not clouds or any(cloud is None for cloud in clouds):
            return None
        return sketch_clouds([cloud for cloud in clouds if cloud])

    def compare_seconds(self, n_values: float) -> float:
        """A rough time for one pair of descriptions of this length, to size tiles."""
        return 1e-5 + 1e-8 * n_values

    @property
    def distance_recipe(self) -> Recipe:
        """Everything but the two graphs that a distance depends on."""
        return self._settings | self._code.get("distance", {})

    @property
    def description_recipe(self) -> Recipe:
        recipe = super().description_recipe
        return {key: recipe[key] for key in recipe if key not in self.comparison_parameters}


@dataclass(frozen=True)
class CostlyMeasure(Measure):
    """A measure that a large graph can put out of reach. Its `describe` calls `admit` first."""

    max_seconds: float = field(default=600.0, kw_only=True, metadata={"is_limit": True})
    """The longest that one graph may be expected to take. It is no part of any recipe."""

    def __post_init__(self) -> None:
        check_positive("max_seconds", self.max_seconds)

    def admit(self, cause: str, seconds: float, n_bytes: int = 0) -> None:
        """Raise `TooLargeError` unless work of this expected time and peak memory can be done.

        `cause` names the work, as in ``"all distances among 900,000 nodes"``. The time must come
        from a model, never from a clock, so that every machine refuses the same graphs.
        """
        require_memory(n_bytes, f"choose another measure: {self.name} needs {cause}, which takes")
        if seconds > self.max_seconds:
            raise TooLargeError(
                f"{self.name} needs {cause}, which takes about {float(f'{seconds:.2g}'):,.10g} s: "
                f"raise max_seconds (--max-seconds) from {self.max_seconds:g}, "
                "or choose another measure"
            )
