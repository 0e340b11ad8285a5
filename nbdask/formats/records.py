"""What a reader finds in a file, before edges are chosen and repeats are dropped."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np

from nbdask.arrays import Array, Integers, Reals
from nbdask.errors import InputError
from nbdask.phrases import quoted


@dataclass
class Records:
    """The nodes of one graph, and its edges as the input lists them."""

    labels: Array
    ends: Integers
    """A row of two positions in `labels` per record."""
    weights: Reals | None = None
    """NaN where a record has none. A reader may leave them out unless the options need them."""
    weighted: bool = False
    _: KW_ONLY
    uniform: bool = False
    """The weights, though left out, are all the same."""
    directed: bool = False
    n_left: int = 0
    """In a two-mode network, the number of nodes on the first side."""
    from_matrix: bool = False
    declared_pair_count: int | None = None
    """The number of possible pairs, if `labels` omits isolated nodes."""
    known_pair_count: int | None = None
    """The number of possible pairs without the nodes whose weights are all missing."""
    member: str = ""
    """Which graph of a file that holds several."""
    metadata: dict[str, Any] = field(default_factory=dict)
    format: str = ""
    columns: dict[str, str] = field(default_factory=dict)
    """The column that was taken for each role."""
    notes: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)


class RecordsBuilder:
    """Collects nodes and edges one at a time, for formats that declare their nodes."""

    def __init__(self) -> None:
        self.directed = False
        self.declares_direction = True
        """Whether `directed=False` means undirected, so that a-b and b-a are parallel edges."""
        self._titles: dict[Hashable, Any] = {}
        self._edges: list[tuple[Hashable, Hashable, str]] = []
        self._weights: list[float] = []

    def add_node(self, key: Hashable, title: Any, place: str) -> None:
        if key is None:
            raise InputError(f"{place}: a node has no id")
        if key in self._titles:
            raise InputError(f"{place}: two nodes have the id {quoted(key)}")
        self._titles[key] = title

    def add_edge(self, source: Hashable, target: Hashable, place: str) -> None:
        if source is None or target is None:
            raise InputError(f"{place}: an edge lacks its source or its target")
        self._edges.append((source, target, place))
        self._weights.append(np.nan)

    def title_node(self, key: Hashable, title: str) -> None:
        self._titles[key] = title

    def weigh_last_edge(self, weight: Any) -> None:
        """A weight that is no number counts as missing, which matters only to weight options."""
        try:
            self._weights[-1] = float(weight)
        except (TypeError, ValueError, OverflowError):
            self._weights[-1] = np.nan

    def build(self) -> Records:
        """Nodes go by their titles where each has its own, and otherwise by their ids."""
        keys = list(self._titles)
        if not keys:
            # With no node declared, a misspelt id cannot be told from a new node.
            keys = sorted({key for edge in self._edges for key in edge[:2]}, key=str)
        position = {key: index for index, key in enumerate(keys)}
        ends = []
        for source, target, place in self._edges:
            try:
                ends.append((position[source], position[target]))
            except KeyError as error:
                raise InputError(f"{place}: no node has the id {quoted(error.args[0])}") from None
        titles = set(self._titles.values()) - {None, ""}
        labels = list(self._titles.values()) if len(titles) == len(keys) else keys
        weights, pairs = np.array(self._weights), np.array(ends, np.int32).reshape(-1, 2)
        if self.declares_direction and not self.directed:
            pairs.sort(axis=1)
        return Records(
            label_array(labels),
            pairs,
            weights,
            weighted=bool(((weights != 1) & ~np.isnan(weights)).any()),
            directed=self.directed,
        )


def build_all(builders: list[RecordsBuilder], format_name: str) -> Iterator[Records]:
    """The graphs of one file, numbered if there are several."""
    if not builders:
        raise InputError(f"there is no graph in this {format_name} file")
    for number, builder in enumerate(builders, 1):
        records = builder.build()
        records.format, records.member = format_name, str(number) * (len(builders) > 1)
        yield records


def label_array(labels: list[Any]) -> Array:
    """Integers where every label is one, or is spelt exactly as one."""
    try:
        numbers = [int(label) for label in labels]
        spellings = set(map(str, numbers))
        if len(spellings) == len(labels) and spellings.issuperset(map(str, labels)):
            return np.array(numbers, np.int64)
    except (TypeError, ValueError, OverflowError):
        pass
    return np.fromiter(labels, object, len(labels))


def two_mode_labels(left: Array, right: Array) -> Array:
    """Both sides in one list, marked by side where they share a name."""
    sides = [str(label) for label in left.tolist()], [str(label) for label in right.tolist()]
    if set(sides[0]).isdisjoint(sides[1]):
        return label_array(sides[0] + sides[1])
    return marked_sides(left, right)


def marked_sides(left: Array, right: Array) -> Array:
    marked = [f"left:{label}" for label in left] + [f"right:{label}" for label in right]
    return np.array(marked, object)
