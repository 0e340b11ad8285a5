"""Erasing what no graph of a store needs any more."""

from collections.abc import Iterator, Set
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from nbdask.arrays import Array, Booleans, Integers
from nbdask.store.chunks import Document
from nbdask.store.distances import Distances
from nbdask.store.requests import Rectangle, Tile
from nbdask.store.store import CATALOGUE, MONITOR_NOTES, Store

_SPILL_BYTES = 1 << 26
_EVENT_COLUMN_COUNTS = {"monitor/events": 3, "monitor/times": 1}
"""`monitor/people` is never rewritten: events cite its positions."""
_SPANS = "monitor/spans"


def compact(store: Store) -> bool:
    """Rewrite each group that holds anything unneeded, and say whether there was one.

    The store must be open for writing.
    """
    store.commit()
    members = list(store.catalogue.members.values())
    contents = {member.content_hash for member in members}
    labels = {member.labels_hash for member in members if member.labels_hash}
    before = store.manifest.compacted
    for group in store.stored_groups():
        if group == CATALOGUE:
            _compact_catalogue(store)
        elif group.startswith("distances/"):
            _compact_distances(store, group, contents)
        elif group == "edges" or group.startswith("descriptions/"):
            _compact_shelf(store, group, contents)
        elif group == "labels":
            _compact_shelf(store, group, labels)
    if store.is_monitored:
        _compact_monitor(store)
    return store.manifest.compacted != before


def _compact_catalogue(store: Store) -> None:
    if store.catalogue.has_history:
        with store.rewriting(CATALOGUE) as draft:
            draft.catalogue.copy_from(store.catalogue)


def _compact_monitor(store: Store) -> None:
    """Erase the events that do not count. The notes go first, so none ever cites an erased row."""
    notes = _compact_notes(store, MONITOR_NOTES)
    cited = {
        key
        for name, note in notes.items()
        if name.startswith(("reading/", "file/"))
        for key in (*note["spans"], *note.get("provisional_spans", ()))
    }
    spans = store.shelf(_SPANS)
    is_counted = np.zeros(notes.get("n_events", 0), np.bool_)
    for key in spans.in_stored_order(cited & spans.entries.keys()):
        for start, stop in spans.read(key).astype(np.int64).reshape(-1, 2).tolist():
            is_counted[start:stop] = True
    _compact_shelf(store, _SPANS, cited)
    for group in _EVENT_COLUMN_COUNTS:
        _erase_rows(store, group, is_counted)


def _compact_notes(store: Store, group: str) -> dict[str, Any]:
    """Keep the last value of each key, except those of removed events, and return them."""
    log = store.log(path := f"{group}/records")
    latest: dict[str, Document] = {record["key"]: record for record in log.read_records()}
    kept = [
        record
        for key, record in latest.items()
        if record["value"] is not None and not key.startswith("removed/")
    ]
    if len(kept) < log.length:
        with store.rewriting(group) as draft:
            for record in kept:
                draft.log(path).append_record(record)
    return {record["key"]: record["value"] for record in kept}


def _erase_rows(store: Store, group: str, is_counted: Booleans) -> None:
    """Overwrite the other rows with zeros, so that every row keeps its number."""
    old, column_count = store.shelf(group), _EVENT_COLUMN_COUNTS[group]

    def get_mask(key: str) -> Array:
        stop = int(key) + old.length(key) // column_count
        return np.tile(~is_counted[int(key) : stop], column_count)

    keys = old.in_stored_order(old.entries)
    if len(keys) == old.n_records and not any(
        (mask := get_mask(key)).any() and old.read(key)[mask].any() for key in keys
    ):
        return
    with store.rewriting(group) as draft:
        for key in keys:
            values = np.where(get_mask(key), 0, old.read(key))
            draft.shelf(group).put(key, values, old.entries[key].get("evidence"))
            _spill_if_due(draft)


def _compact_shelf(store: Store, group: str, needed: Set[str]) -> None:
    old = store.shelf(group)
    kept, failed = old.entries.keys() & needed, old.failures.keys() & needed
    if len(kept) + len(failed) == old.n_records:
        return
    with store.rewriting(group) as draft:
        new = draft.shelf(group)
        for key in old.in_stored_order(kept):
            new.put(key, old.read(key), old.entries[key].get("evidence"))
            _spill_if_due(draft)
        for key in sorted(failed):
            new.fail(key, old.failures[key]["failure"], old.failures[key]["final_in"])


def _compact_distances(store: Store, group: str, needed: Set[str]) -> None:
    old = store.distances(group)
    kept = [key for key in old.keys if key in needed]
    if len(kept) == len(old.keys):
        return
    with store.rewriting(group) as draft:
        new = draft.distances(group)
        new.enrol(Rectangle(kept, []))
        sources = list(_sources(old.slots(kept), old.side))
        for tile in combinations_with_replacement(range(new.n_tiles), 2):
            _gather(old, new, tile, sources[tile[0]], sources[tile[1]])
            _spill_if_due(draft)


type _Source = tuple[int, Integers, Integers]
"""An old band of tiles, the offsets in it that are kept, and the offsets that they get."""


def _sources(slots: Integers, side: int) -> Iterator[list[_Source]]:
    """Where each new band of tiles comes from."""
    for start in range(0, len(slots), side):
        bands, offsets = np.divmod(slots[start : start + side], side)
        places = {band: np.flatnonzero(bands == band) for band in np.unique(bands).tolist()}
        yield [(band, offsets[at], at) for band, at in places.items()]


def _gather(
    old: Distances, new: Distances, tile: Tile, rows: list[_Source], columns: list[_Source]
) -> None:
    for i, old_rows, new_rows in rows:
        for j, old_columns, new_columns in columns:
            if old.covered(source := (min(i, j), max(i, j))).any():
                stored = old.read_tile(source)
                cells = (stored if i <= j else stored.T)[np.ix_(old_rows, old_columns)]
                if not np.isnan(cells).all():
                    new.open_tile(tile)[np.ix_(new_rows, new_columns)] = cells


def _spill_if_due(draft: Store) -> None:
    if draft.unwritten_bytes > _SPILL_BYTES:
        draft.spill()
