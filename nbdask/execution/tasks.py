"""What runs on a worker. Tasks return values and never touch the store."""

from __future__ import annotations

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from nbdask.arrays import Array, Reals
from nbdask.cores import one_blas_thread
from nbdask.errors import ConvergenceError, InputError
from nbdask.execution.work import LONG_TASK_SECONDS, explain
from nbdask.formats import Failure, Source
from nbdask.graph import Graph
from nbdask.measures import Describer, Description, Measure
from nbdask.measures.protocol import compute_description
from nbdask.store.packing import PackedGraph, pack, plain_values, unpack


class Undescribed(NamedTuple):
    cause: str
    is_final: bool
    """Whether the same code would fail again, on any machine."""


@dataclass
class Harvest:
    """All that came of one source."""

    graphs: list[PackedGraph] = field(default_factory=list)
    failures: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    description: Description | Undescribed | None = None
    """Of its only graph, if that was described straight away."""
    layout: str = ""
    is_grouped: bool = False
    """Whether the graphs are named by `group_by` values, and not by their positions."""


class Descriptions(list[Description]):
    """A list that travels as plain bytes, which pickle several times faster than small arrays."""

    def __reduce__(self) -> tuple[Any, ...]:
        parts = [(item.values.tobytes(), item.values.dtype.str, item.evidence) for item in self]
        return _from_bytes, (parts,)


def _from_bytes(parts: list[tuple[bytes, str, dict[str, Any]]]) -> list[Description]:
    return [Description(np.frombuffer(data, dtype).copy(), notes) for data, dtype, notes in parts]


class HashFilter:
    """A set of content hashes that is small enough to go with every task.

    It may claim a hash that it was never given, but never denies one that it was.
    """

    def __init__(self, hashes: Iterable[str], capacity: int) -> None:
        self._bits = bytearray(max(1 << 14, 2 * capacity))
        for content_hash in hashes:
            self.add(content_hash)

    def add(self, content_hash: str) -> None:
        byte, bit = self._place(content_hash)
        self._bits[byte] |= bit

    def __contains__(self, content_hash: str) -> bool:
        byte, bit = self._place(content_hash)
        return bool(self._bits[byte] & bit)

    def _place(self, content_hash: str) -> tuple[int, int]:
        byte, bit = divmod(int(content_hash[:12], 16), 8)
        return byte % len(self._bits), 1 << bit


def read_sources(
    sources: Sequence[tuple[Source, bool]], measure: Describer | None, known: HashFilter
) -> list[Harvest | None]:
    """Read each source, and describe the graph of those that are marked for it.

    A source of many graphs is only read, so that they can be spread over the workers. None
    stands for a source that this machine cannot see.
    """
    harvests: list[Harvest | None] = []
    deadline = time.monotonic() + LONG_TASK_SECONDS
    with one_blas_thread():
        for source, is_marked in sources:
            if not source.reachable():
                harvests.append(None)
                continue
            is_in_time = time.monotonic() < deadline
            harvest, graph = read_source(source)
            is_new = graph is not None and graph.content_hash not in known
            if measure and graph and is_marked and is_in_time and is_new:
                known.add(graph.content_hash)
                harvest.description = _describe(measure, graph)
            harvests.append(harvest)
    return harvests


def read_source(source: Source) -> tuple[Harvest, Graph | None]:
    """The harvest, and the graph itself where there is exactly one."""
    harvest, last = Harvest(), None
    try:
        for item in source.read():
            if isinstance(item, Failure):
                harvest.failures[item.name] = item.cause
            else:
                harvest.graphs.append(pack(last := item.graph))
                harvest.layout = item.layout
                harvest.is_grouped = item.group is not None
                harvest.notes += [f"{last.name}: {note}" for note in item.notes]
    except Exception as error:
        return Harvest(failures={source.name: explain(error)}), None
    return harvest, last if len(harvest.graphs) == 1 else None


def describe_graphs(
    graphs: Sequence[tuple[int, Array]], measure: Describer
) -> list[Description | Undescribed]:
    """Describe packed graphs, or only the first ones if the batch proves too long."""
    results: list[Description | Undescribed] = []
    deadline = time.monotonic() + LONG_TASK_SECONDS
    with one_blas_thread():
        for n_nodes, edges in graphs:
            if results and time.monotonic() > deadline:
                break
            results.append(_describe(measure, unpack(n_nodes, edges)))
    return results


def compare_blocks(
    blocks: Sequence[tuple[list[Description], list[Description] | None]], measure: Measure
) -> list[tuple[Reals, str | None]]:
    """The distances of each block, with NaN and a cause where a pair has none."""
    with one_blas_thread():
        return [_compare(measure, rows, columns) for rows, columns in blocks]


def _describe(measure: Describer, graph: Graph) -> Description | Undescribed:
    try:
        description = compute_description(measure, graph)
        return Description(description.values, plain_values(description.evidence))
    except Exception as error:
        return Undescribed(explain(error), isinstance(error, InputError | ConvergenceError))


def _compare(
    measure: Measure, rows: list[Description], columns: list[Description] | None
) -> tuple[Reals, str | None]:
    others = rows if columns is None else columns
    shape = len(rows), len(others)
    try:
        values = np.asarray(measure.compare_tile(rows, columns), np.float64).reshape(shape)
        return values, "the measure gave NaN" if np.isnan(values).any() else None
    except Exception as error:
        cause = explain(error)
    # One pair must not take its neighbours with it.
    values = np.zeros(shape)
    for i, j in np.ndindex(shape):
        if columns is None and j <= i:
            values[i, j] = values[j, i]
            continue
        try:
            values[i, j] = measure.compare(rows[i], others[j])
        except Exception as error:
            values[i, j], cause = np.nan, explain(error)
    return values, cause if np.isnan(values).any() else None
