"""Finding damage, and mending what the store's own copies can mend."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np

from nbdask.arrays import Array, Reals
from nbdask.store.distances import Distances
from nbdask.store.files import DamageError, Files
from nbdask.store.listing import check_document, check_listing
from nbdask.store.log import Log
from nbdask.store.manifest import SPARE, read_manifest
from nbdask.store.requests import Rectangle, Tile
from nbdask.store.store import CATALOGUE, Store


@dataclass
class Losses:
    """What mending had to give up, by group. It now counts as missing."""

    entries: dict[str, list[str]] = field(default_factory=dict)
    distances: dict[str, list[Rectangle]] = field(default_factory=dict)


def find_damage(files: Files) -> dict[str, str]:
    """Read every file that counts, and return the problem of each damaged one by its key."""
    try:
        store = Store(files)
    except DamageError as damage:
        return {damage.key: damage.problem}
    found: dict[str, str] = {}
    for finding in _Inspection(store, None).findings():
        found.setdefault(finding.key, finding.problem)
    if found and (latest := read_manifest(files)) and latest.compacted != store.manifest.compacted:
        return find_damage(files)  # The files were moved while they were being read.
    return found


def restore_manifest(files: Files) -> None:
    """Put the spare in the place of a damaged manifest."""
    with suppress(DamageError):
        read_manifest(files)
        return
    files.lock()
    try:
        if manifest := read_manifest(files, SPARE):
            manifest.write(files)
    finally:
        files.unlock()


def mend(store: Store) -> Losses:
    """Restore what has a second copy, and clear the rest. The store must be open for writing."""
    losses = Losses()
    for _ in _Inspection(store, losses).findings():
        pass
    store.commit()
    store.restate()
    return losses


class _Inspection:
    """One walk serves both to find and, given somewhere to note the losses, to mend."""

    def __init__(self, store: Store, losses: Losses | None) -> None:
        self._store, self._losses = store, losses

    def findings(self) -> Iterator[DamageError]:
        store = self._store
        paths = list(store.manifest.lengths)
        for path in paths:
            yield from self._check_log(store.log(path))
        checks = [self._check_spare_manifest(), self._check_derived(), self._check_members()]
        for group, _, name in (path.rpartition("/") for path in paths):
            if name == "row":
                checks.append(self._check_distances(group))
            elif name == "records" and group != CATALOGUE:
                checks.append(self._check_shelf(group))
        for check in checks:
            try:
                yield from check
            except DamageError as damage:  # What it stands on is damaged.
                yield damage

    def _check_log(self, log: Log) -> Iterator[DamageError]:
        for index in range(log.n_chunks):
            good, bad = None, []
            for copy in log.copies:
                try:
                    good = log.read_chunk(copy, index)
                except DamageError as damage:
                    bad.append(copy)
                    yield damage
            # Blank numbers are safe: each array in them then fails its own checksum.
            for copy in bad if self._losses else []:
                if good is not None or copy.dtype != "str":
                    copy.write(copy.blank() if good is None else good, index)

    def _check_spare_manifest(self) -> Iterator[DamageError]:
        try:
            read_manifest(self._store.files, SPARE)
        except DamageError as damage:
            yield damage

    def _check_derived(self) -> Iterator[DamageError]:
        """These files lag behind while a writer is at work, and after it was killed."""
        store = self._store
        if store.exists and store.manifest.settled:
            found = list(check_listing(store.files, store.catalogue))
            for path, document in store.documents().items():
                found += check_document(store.files, path, document)
            if store.is_current():
                yield from found

    def _check_members(self) -> Iterator[DamageError]:
        for member in self._store.catalogue.members.values():
            if not self._store.holds_graph(member):
                problem = "lost its stored copy, and its input is gone or changed: add or remove it"
                yield DamageError(self._store.files.location, f"graph {member.name!r}", problem)

    def _check_shelf(self, group: str) -> Iterator[DamageError]:
        shelf = self._store.shelf(group)
        for key, damage in list(shelf.damaged()):
            yield damage
            if self._losses:
                shelf.forget(key)
                self._losses.entries.setdefault(group, []).append(key)

    def _check_distances(self, group: str) -> Iterator[DamageError]:
        distances = self._store.distances(group)
        for block, tiles in distances.coverage_blocks():
            try:
                claims = [distances.covered(tile).copy() for tile in tiles]
                is_covered = True
            except DamageError as damage:
                yield damage
                claims, is_covered = [np.zeros(distances.side, np.uint8)] * len(tiles), False
                if self._losses:
                    distances.clear_coverage(block)
            for tile, claimed in zip(tiles, claims, strict=True):
                values, found = _best_copy(distances, tile, claimed)
                yield from found
                if self._losses and (found or (values is not None and not is_covered)):
                    if values is None:
                        lost = self._losses.distances.setdefault(group, [])
                        lost.append(distances.extent(tile))
                    distances.replace_tile(
                        tile, distances.matrix.blank() if values is None else values
                    )
                    distances.flush()


def _best_copy(
    distances: Distances, tile: Tile, claimed: Array
) -> tuple[Reals | None, list[DamageError]]:
    """A tile's values from itself or else from its mirror, and the damage to either."""
    best, found = None, []
    for index in dict.fromkeys([tile, tile[::-1]]):
        try:
            is_due = claimed.any() or best is not None
            stored = distances.matrix.read(*index) if is_due else distances.matrix.find(*index)
            if stored is None:
                continue
            values = stored if index == tile else stored.T
            if best is None:
                best = distances.checked(values, claimed, index)
            elif ((values != best) & ~np.isnan(best)).any():
                found.append(distances.matrix.damage("differs from its mirror", *index))
        except DamageError as damage:
            found.append(damage)
    return best, found
