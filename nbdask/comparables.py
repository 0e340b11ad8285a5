"""From what a caller gives to graphs and spectra in memory, each under a name of its own."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from scipy import sparse

from nbdask.errors import InputError, NbdaskError
from nbdask.formats import GraphLike, read, read_all
from nbdask.formats.source import normalise_name
from nbdask.graph import Graph
from nbdask.spectral import Spectrum

type Comparable = GraphLike | Spectrum
type Collection = str | os.PathLike[str] | Iterable[Comparable] | Mapping[Any, Comparable]


def as_comparable(item: Comparable) -> Graph | Spectrum:
    return item if isinstance(item, Spectrum) else read(item)


def is_several(given: object) -> bool:
    """NetworkX graphs, sparse matrices and tables can be iterated over, but not for graphs."""
    is_one = hasattr(given, "adj") or hasattr(given, "columns") or sparse.issparse(given)
    return isinstance(given, Iterable) and not (is_one or isinstance(given, str | Spectrum))


def by_name(collection: Collection) -> dict[str, Graph | Spectrum]:
    """Every member under a name of its own. None is merged, so positions stay the caller's."""
    named: dict[str, Graph | Spectrum] = {}
    counts: dict[str, int] = {}
    for given, item in _members(collection):
        name = given = normalise_name(given) or str(len(named))
        while name in named:
            counts[given] = counts.get(given, 1) + 1
            name = f"{given} ({counts[given]})"
        named[name] = item
    return named


@contextmanager
def blaming(name: str) -> Iterator[None]:
    """Say which of many graphs an error is about, and keep its type."""
    try:
        yield
    except NbdaskError as error:
        error.args = (f"graph {name!r}: {error}",)
        raise
    except Exception as error:
        error.add_note(f"while working on graph {name!r}")
        raise


def _members(collection: Collection) -> Iterator[tuple[str, Graph | Spectrum]]:
    if isinstance(collection, str | os.PathLike):
        collection = [collection]
    if not is_several(collection):
        kind = type(collection).__name__
        raise InputError(f"give a list, mapping or folder of graphs, not one {kind}")
    is_named = isinstance(collection, Mapping)
    for key, item in (
        collection.items() if isinstance(collection, Mapping) else enumerate(collection)
    ):
        if isinstance(item, str | os.PathLike) and not is_named:
            yield from ((graph.name, graph) for graph in read_all(item))
            continue
        with blaming(normalise_name(str(key))):
            member = as_comparable(item)
        yield str(key) if is_named else getattr(member, "name", ""), member
