"""The graphs of a store that are nearest to one graph, with no matrix and no writing."""

from __future__ import annotations

import os
from collections.abc import Iterator
from heapq import nsmallest
from typing import TYPE_CHECKING, Any

import numpy as np

from nbdask.checks import did_you_mean
from nbdask.corpus.describing import describe, hashes_of, read_descriptions, require_some, shelf_of
from nbdask.corpus.job import Job
from nbdask.corpus.stored_options import format_options, infer_options
from nbdask.errors import InputError, NbdaskError
from nbdask.formats import Failure, ReadOptions, discover, read
from nbdask.formats.files import is_url
from nbdask.graph import Graph
from nbdask.measures import Description, Measure
from nbdask.measures.nbd import describe_item
from nbdask.measures.search import Index, Nearest
from nbdask.spectral import Spectrum
from nbdask.store import Store
from nbdask.tables import local_path

if TYPE_CHECKING:
    import pandas


class Directory:
    """An index of a store's distinct descriptions, and the graphs that have each."""

    def __init__(self, job: Job, measure: Measure) -> None:
        members = describe(job, measure, job.store.catalogue.in_order())
        require_some(job, members, "search the graphs")
        self.measure, self.failures = measure, dict(job.run.failures)
        self.names = [member.name for member in members]
        shelf = shelf_of(job.store, measure)
        descriptions = read_descriptions(shelf, hashes_of(members))
        alike: dict[tuple[object, ...], list[int]] = {}
        for position, item in enumerate(descriptions):
            content = item.values.dtype.char, item.values.tobytes(), repr(item.evidence)
            alike.setdefault(content, []).append(position)
        self.holders = list(alike.values())
        """For each number in the index, the positions in `names` that have its description."""
        self.index = Index.build(measure, [descriptions[held[0]] for held in self.holders])
        self._catalogue_length = job.store.catalogue.next_position
        self._store, self._recipe = job.store, measure.distance_recipe

    def serves(self, store: Store, measure: Measure) -> bool:
        is_unchanged = store.catalogue.next_position == self._catalogue_length
        # The repr shows limits, which no recipe holds. `==` would fail on an array as a field.
        is_same = (repr(measure), measure.distance_recipe) == (repr(self.measure), self._recipe)
        return store is self._store and is_unchanged and is_same and self._is_whole

    def ranking(self, nearest: Nearest, k: int) -> list[tuple[float, int]]:
        """The first k graphs behind the nearest descriptions, as distances and positions."""
        found = zip(nearest.numbers.tolist(), nearest.distances.tolist(), strict=True)
        graphs: Iterator[tuple[float, int]] = (
            (distance, position)
            for number, distance in found
            for position in self.holders[number][:k]
        )
        return nsmallest(k, graphs)

    @property
    def _is_whole(self) -> bool:
        """False once a graph that had failed has been described after all."""
        shelf, members = shelf_of(self._store, self.measure), self._store.catalogue.members
        return not any(members[name].content_hash in shelf for name in self.failures)


def read_query(
    job: Job, graph: Any, options: dict[str, Any], *, stored_options: bool
) -> str | Graph | Spectrum:
    """Return a member's name or a spectrum as it is, and read anything else as a graph."""
    catalogue = job.store.catalogue
    if isinstance(graph, Spectrum) or (isinstance(graph, str) and graph in catalogue.members):
        return graph
    if isinstance(graph, str) and not is_url(graph) and not os.path.lexists(local_path(graph)):
        for source in discover(graph, ReadOptions()).sources:  # It may still be a glob.
            if isinstance(source.outcome, Failure):
                hint, cause = did_you_mean(graph, catalogue.members), source.outcome.cause
                raise InputError(f"the store has no graph named {graph!r}{hint}, and {cause}")
    inherited = infer_options(catalogue, graph, options) if stored_options else {}
    try:
        query = read(graph, **inherited, **options)
    except InputError as error:
        if not inherited:
            raise
        raise InputError(
            f"{error} (read with the store's {format_options(inherited)}:"
            " pass --no-stored-options, or stored_options=False, to disable that)"
        ) from error
    if inherited:
        job.note(f"read the query with the store's options: {format_options(inherited)}")
    return query


def nearest_to(
    job: Job, directory: Directory, query: str | Graph | Spectrum, k: int
) -> pandas.DataFrame:
    import pandas

    index, names = directory.index, directory.names
    description = _description_of(job, directory.measure, query)
    n_wanted = k + isinstance(query, str)
    nearest = index.search(index.query(description), n_wanted, Nearest())
    job.run.compared += nearest.n_compared
    ranking = [row for row in directory.ranking(nearest, n_wanted) if names[row[1]] != query][:k]
    columns = {
        "name": pandas.Series([names[position] for _, position in ranking], dtype=str),
        "distance": np.array([distance for distance, _ in ranking]),
    }
    return pandas.DataFrame(columns, copy=False)


def _description_of(job: Job, measure: Measure, query: str | Graph | Spectrum) -> Description:
    if isinstance(query, Spectrum):
        return describe_item(measure, query)
    shelf = shelf_of(job.store, measure)
    stored = job.store.catalogue.members[query] if isinstance(query, str) else query
    if stored.content_hash in shelf:
        return read_descriptions(shelf, [stored.content_hash])[0]
    if isinstance(query, str):
        raise NbdaskError(f"{query} failed: {job.run.failures[query]}")
    job.run.described += 1
    return describe_item(measure, query)
