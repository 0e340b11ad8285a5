"""From whatever a user gives to a list of sources, without parsing any file."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, KeysView, Mapping, ValuesView
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from nbdask.errors import InputError
from nbdask.formats.files import is_url
from nbdask.formats.folders import Sorter, failed
from nbdask.formats.listing import list_files
from nbdask.formats.memory import is_edge_list, read_object
from nbdask.formats.options import ReadOptions
from nbdask.formats.registry import split_name
from nbdask.formats.source import READ_ERRORS, Failure, Source, normalise_name
from nbdask.phrases import counted, listed
from nbdask.tables import local_path
from nbdask.urls import redact_url


@dataclass(frozen=True)
class Discovery:
    sources: list[Source]
    notes: list[str]
    """What was ignored."""


def discover(inputs: Any, options: ReadOptions) -> Discovery:
    """The sources in one input, in a list of inputs, or in a mapping from names to inputs.

    Inputs keep their order, and the files of a folder or an archive go in natural order. An input
    that cannot be listed becomes a source that fails, so that the others go on.
    """
    sorter = Sorter(options)
    unnamed: Counter[str] = Counter()
    sources: list[Source] = []
    for name, item in each_input(inputs):
        if isinstance(item, str | os.PathLike):
            sources += _renamed(_path_sources(os.fsdecode(item), sorter), name)
        else:
            sources += _object_sources(item, name, options, unnamed)
    ignored = sorted(sorter.ignored)
    notes = [f"ignored {counted(len(ignored), 'file')}: {listed(ignored)}"] if ignored else []
    if not sources and ignored:
        alone = InputError("this is a side file of a TU set: give its folder or its _A.txt")
        sources.append(failed(split_name(ignored[0])[0], ignored[0], alone))
    return Discovery(sources, notes)


def each_input(inputs: Any) -> Iterator[tuple[str | None, Any]]:
    """Each single input, with the name that a mapping gives it."""
    if isinstance(inputs, Mapping):
        yield from ((normalise_name(str(name)), item) for name, item in inputs.items())
    elif isinstance(inputs, set | frozenset):
        yield from ((None, item) for item in sorted(inputs, key=str))
    elif isinstance(inputs, list | tuple | Iterator | KeysView | ValuesView) and not is_edge_list(
        inputs
    ):
        for item in inputs:
            yield from each_input(item)
    else:
        yield None, inputs


def _path_sources(given: str, sorter: Sorter) -> list[Source]:
    try:
        listing = list_files(given)
        if "zarr.json" in listing.files and not listing.single:
            raise InputError("this is a store, and no network: nbdask status shows what it holds")
        sources = sorter.sources(listing)
        if not sources and not listing.single:
            raise InputError("there is no network here")
    except READ_ERRORS as error:
        path = redact_url(given) if is_url(given) else str(local_path(given))
        location = path if is_url(given) else str(Path(path).absolute())
        return [
            failed(split_name(Path(path.partition("?query-")[0]).name)[0] or path, location, error)
        ]
    return sources


def _renamed(sources: list[Source], name: str | None) -> Iterable[Source]:
    for source in sources:
        if name is None:
            yield source
            continue
        new = name if len(sources) == 1 else f"{name}/{source.name}"
        outcome = replace(source.outcome, name=new) if isinstance(source.outcome, Failure) else None
        yield replace(source, name=new, outcome=outcome)


def _object_sources(
    thing: Any, name: str | None, options: ReadOptions, unnamed: Counter[str]
) -> Iterator[Source]:
    """A graph with no name is called after its content, and numbered if that repeats."""
    try:
        for reading in read_object(thing, name, options):
            own = normalise_name(reading.graph.name)
            if not own:
                own = f"graph-{reading.graph.content_hash[:8]}"
                unnamed[own] += 1
                own += f"-{unnamed[own]}" * (unnamed[own] > 1)
            graph = reading.graph if own == reading.graph.name else replace(reading.graph, name=own)
            yield Source(own, None, options, outcome=replace(reading, graph=graph))
    except READ_ERRORS as error:
        yield failed(name or type(thing).__name__, None, error)
