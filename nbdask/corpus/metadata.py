"""Matching the rows of a user's metadata table to stored graphs."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from nbdask.corpus.job import Job
from nbdask.errors import InputError
from nbdask.formats.metadata import Rows
from nbdask.formats.registry import split_name
from nbdask.formats.source import normalise_name
from nbdask.phrases import some_of
from nbdask.store import Catalogue
from nbdask.store.packing import plain_values

if TYPE_CHECKING:
    import pandas


def metadata_frame(table: Mapping[str, list[Any]]) -> pandas.DataFrame:
    """The catalogue's table by name, less what is of use only to the store."""
    import pandas

    return pandas.DataFrame(table).set_index("name").drop(columns="content_hash")


def annotate_graphs(job: Job, rows: Rows) -> None:
    """Merge each row into the annotations of the graph that its key identifies."""
    catalogue = job.store.catalogue
    rows = {normalise_name(key): values for key, values in rows.items()}
    names_by_group = _index_by_group(catalogue)
    candidates = {key: _find_graphs(key, catalogue, names_by_group) for key in rows}
    matches = {key: names[0] for key, names in candidates.items() if len(names) == 1}
    unknown_keys = [key for key, names in candidates.items() if not names]
    ambiguous_keys = [key for key, names in candidates.items() if len(names) > 1]
    ambiguity = ambiguous_keys and (
        f"the metadata keys {some_of(ambiguous_keys)} are --group-by values of several inputs:"
        f" use full graph names, such as {candidates[ambiguous_keys[0]][0]}"
    )
    if rows and not matches:
        raise InputError(
            ambiguity or f"the metadata names no graph of the store, only {some_of(unknown_keys)}"
        )
    if duplicates := [name for name, count in Counter(matches.values()).items() if count > 1]:
        raise InputError(f"the metadata has more than one row for {some_of(duplicates)}")
    for key, name in matches.items():
        if not catalogue.is_annotated(name, values := plain_values(rows[key])):
            job.start_writing()
            catalogue.annotate(name, values)
    if unknown_keys:
        job.note(f"skipped the metadata of graphs that the store lacks: {some_of(unknown_keys)}")
    if ambiguity:
        job.note(f"skipped ambiguous rows, because {ambiguity}")


def _find_graphs(key: str, catalogue: Catalogue, names_by_group: dict[str, list[str]]) -> list[str]:
    """Return the graphs that have `key` as their name, else group value, else file name."""
    if key in catalogue.members:
        return [key]
    if key in names_by_group:
        return names_by_group[key]
    stem = split_name(key)[0]
    return [stem] if stem in catalogue.members else []


def _index_by_group(catalogue: Catalogue) -> dict[str, list[str]]:
    """Return the names of the graphs that have each `group_by` value."""
    names_by_group = defaultdict(list)
    for member in catalogue.members.values():
        if member.group is not None:
            names_by_group[member.group].append(member.name)
        elif (
            origin := catalogue.origins.get(member.origin or "")
        ) and "group_by" in origin.options:
            names_by_group[member.name.removeprefix(f"{origin.name}/")].append(member.name)
    return names_by_group
