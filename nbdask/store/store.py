"""One consistent state of a store, and the commits of its one writer."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from copy import copy
from dataclasses import replace
from functools import cached_property
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from nbdask.errors import InputError, StoreError
from nbdask.formats.files import is_url
from nbdask.graph import Dropped, Graph
from nbdask.store.catalogue import Catalogue, Member
from nbdask.store.chunks import ChunkedArray, Document, group_document
from nbdask.store.distances import Distances
from nbdask.store.files import CONTROL, DamageError, Files, LocalFiles, in_parallel
from nbdask.store.listing import write_listing
from nbdask.store.log import Log
from nbdask.store.manifest import Manifest, digest, read_manifest
from nbdask.store.packing import PackedGraph, unpack
from nbdask.store.shelf import Shelf
from nbdask.tables import local_path
from nbdask.urls import redact_text, redact_url

DEFAULT_TILE_SIZE = 256
CATALOGUE = "catalogue"
MONITOR_NOTES = "monitor/notes"
_CATALOGUE = f"{CATALOGUE}/records"


def open_files(location: str | os.PathLike[str], options: Mapping[str, Any] | None = None) -> Files:
    text = os.fspath(location)
    if text.startswith("s3://"):
        from nbdask.store.s3 import S3Files

        return S3Files(text, options or {})
    if is_url(text) or text in ("", "file://"):
        raise InputError(f"a store is a folder or an s3:// URL, not {redact_url(text)!r}")
    return LocalFiles(local_path(text))


class Store:
    """The store as of one commit, read as it is needed, plus changes not yet committed.

    Anyone may read. Changes reach the files only between `begin` and `end`, under the lock.
    """

    def __init__(self, files: Files, tile_size: int = DEFAULT_TILE_SIZE) -> None:
        self.files = files
        self.manifest = read_manifest(files) or Manifest(tile_size)
        self._recipes = dict(self.manifest.recipes)
        self._made_from = dict(self.manifest.made_from)
        self._published: dict[str, Document] = {}
        self._listed_length: int | None = None
        self._may_have_litter = False
        self._close_all()

    @property
    def exists(self) -> bool:
        return self.manifest.generation > 0

    @property
    def is_monitored(self) -> bool:
        """Whether it holds the windows of a log, and not a corpus."""
        return MONITOR_NOTES in self.stored_groups()

    def is_current(self) -> bool:
        """Whether nobody has written since this state was read, or is writing now."""
        stored = read_manifest(self.files) or Manifest(self.manifest.tile_size)
        return stored == self.manifest and stored.settled

    @cached_property
    def catalogue(self) -> Catalogue:
        return Catalogue(self.log(_CATALOGUE))

    def log(self, path: str) -> Log:
        if path not in self._logs:
            length = self.manifest.lengths.get(path, 0)
            self._logs[path] = Log(self.files, self.manifest.place(path), length)
        return self._logs[path]

    def shelf(self, path: str) -> Shelf:
        if path not in self._shelves:
            self._shelves[path] = Shelf(path, self.log)
        return self._shelves[path]

    def distances(self, path: str) -> Distances:
        if path not in self._distances:
            rows, side = self.log(f"{path}/row"), self.manifest.tile_size
            self._distances[path] = Distances(self.files, self.manifest.place(path), rows, side)
        return self._distances[path]

    def group(self, kind: str, recipe: Mapping[str, Any], made_from: str | None = None) -> str:
        """The path of the results of one kind, such as `descriptions`, with this recipe."""
        plain = json.loads(json.dumps(dict(recipe), default=_as_number))
        path = f"{kind}/{re.sub(r'[^a-zA-Z0-9-]+', '-', plain['name'])[:40]}-{digest(plain)}"
        self._recipes[path] = plain
        if made_from:
            self._made_from[path] = made_from
        return path

    def groups(self, kind: str) -> dict[str, Document]:
        """The recipe of each committed group of one kind, by path."""
        recipes = self.manifest.recipes
        return {path: recipes[path] for path in recipes if path.startswith(f"{kind}/")}

    def stored_groups(self) -> list[str]:
        """The path of every group that has a committed log."""
        return list(dict.fromkeys(map(_group_of, self.manifest.lengths)))

    def put_graph(self, graph: PackedGraph) -> None:
        """Keep a graph's edges and labels, under their hashes."""
        self.shelf("edges").put(graph.content_hash, graph.edges)
        if key := graph.labels_hash:
            self.shelf("labels").put(key, np.frombuffer(graph.labels, np.uint8))

    def holds_graph(self, member: Member) -> bool:
        """False only where a repair found damage and could not read the input again."""
        has_labels = member.labels_hash is None or member.labels_hash in self.shelf("labels")
        return has_labels and member.content_hash in self.shelf("edges")

    def read_graph(self, member: Member) -> Graph:
        if not self.holds_graph(member):
            raise StoreError(f"the stored copy of {member.name!r} was damaged: add it again")
        key = member.labels_hash
        labels = self.shelf("labels").read(key).tobytes() if key else b""
        graph = unpack(member.n_nodes, self.shelf("edges").read(member.content_hash), labels)
        metadata = self.catalogue.metadata(member)
        return replace(
            graph, name=member.name, dropped=Dropped(**member.dropped), metadata=metadata
        )

    @property
    def unwritten_bytes(self) -> int:
        parts: list[Log | Distances] = [*self._logs.values(), *self._distances.values()]
        return sum(part.unwritten_bytes for part in parts)

    def begin(self) -> None:
        """Start writing. The caller holds the lock, and this state is the latest."""
        was_in_order = self.exists and self.manifest.settled
        self._may_have_litter = not self.manifest.settled
        self._write_manifest(settled=False)
        if was_in_order:
            self._published, self._listed_length = self.documents(), self.log(_CATALOGUE).length
        else:
            self.restate()

    def restate(self) -> None:
        """Have every derived file written anew by the end, as a kill or damage calls for."""
        self._published, self._listed_length = {}, None
        self._publish()

    def commit(self) -> None:
        """Make every change durable: data, then the manifest, then tiles, which cite it."""
        if not self.unwritten_bytes:
            return
        self.files.barrier()
        lengths = self._write_logs()
        if lengths != self.manifest.lengths:
            self._write_manifest(**self._contents(lengths))
            self._publish()
        self._write_tiles()

    @contextmanager
    def rewriting(self, group: str) -> Iterator["Store"]:
        """A draft in which a group is empty. Fill it, and it takes the group's place at one stroke.

        The draft is in a folder that no manifest has cited, so a kill leaves only litter.
        """
        self.commit()
        self._may_have_litter = True
        self._write_manifest()  # This generation, and so the folder, is then never used again.
        old, draft = self.manifest, copy(self)
        lengths = {path: size for path, size in old.lengths.items() if _group_of(path) != group}
        compacted = old.compacted | {group: old.generation}
        draft.manifest = replace(old, lengths=lengths, compacted=compacted)
        draft._close_all()
        yield draft
        draft.spill()
        self._close_all()
        if group == CATALOGUE:
            self._listed_length = None
        self._write_manifest(**self._contents(draft.manifest.lengths), compacted=compacted)
        self._publish()
        self._sweep()

    def spill(self) -> None:
        """Move the changes to a draft from memory to its files, and commit nothing."""
        self.manifest = replace(self.manifest, lengths=self._write_logs())
        self._write_tiles()

    def end(self, *, was_interrupted: bool) -> None:
        """Commit, and leave everything in order for readers without nbdask."""
        self.commit()
        self._scrub_catalogue()
        self.files.barrier()
        if self._may_have_litter:
            self._write_manifest()  # After a write that failed, the stored one may be another.
            self._sweep()
        self._publish()
        log = self.log(_CATALOGUE)
        if self._listed_length != log.length:
            # Ctrl-C can fall between a record's entering the log and the catalogue in memory.
            write_listing(self.files, Catalogue(log) if was_interrupted else self.catalogue)
        self.files.barrier()
        self._write_manifest(settled=True)

    def documents(self) -> dict[str, Document]:
        """Every `zarr.json` that follows from the manifest, by path. nbdask itself reads none."""
        documents = {CONTROL: ChunkedArray(self.files, CONTROL, "uint8", ()).document()}
        manifest = self.manifest
        for path, length in manifest.lengths.items():
            for parent in map(str, PurePosixPath(path).parents[:-1]):
                recipe = manifest.recipes.get(parent)
                documents[manifest.place(parent)] = group_document(recipe and {"recipe": recipe})
            log = Log(self.files, manifest.place(path), length)
            documents |= log.documents()
            if path.endswith("/row"):
                folder = manifest.place(_group_of(path))
                documents |= Distances(self.files, folder, log, manifest.tile_size).documents()
        return documents

    def _scrub_catalogue(self) -> None:
        """Rewrite the catalogue if its files hold anything that reading it had to normalise."""
        log = self.log(_CATALOGUE)
        with suppress(DamageError):  # A repair is a write too, and scrubs once it has succeeded.
            uncommitted = log.read_uncommitted_text()
            if self.catalogue.was_migrated or any(redact_text(x) != x for x in uncommitted):
                # After an interrupt, `self.catalogue` may be ahead of the log.
                committed = Catalogue(log)
                with self.rewriting(CATALOGUE) as draft:
                    draft.catalogue.copy_from(committed)

    def _close_all(self) -> None:
        self._logs: dict[str, Log] = {}
        self._shelves: dict[str, Shelf] = {}
        self._distances: dict[str, Distances] = {}
        vars(self).pop("catalogue", None)

    def _write_logs(self) -> dict[str, int]:
        """Make the new chunks durable, and return the lengths that would commit them."""
        old = self.manifest.lengths
        grown = {path: log for path, log in self._logs.items() if log.length > old.get(path, 0)}
        if grown:
            chunks = [chunk for log in grown.values() for chunk in log.unwritten()]
            in_parallel(lambda job: job[0].write(*job[1:]), chunks)
            self.files.barrier()
        return old | {path: log.length for path, log in grown.items()}

    def _write_tiles(self) -> None:
        for log in self._logs.values():
            log.mark_written()
        for distances in self._distances.values():
            distances.flush()

    def _contents(self, lengths: dict[str, int]) -> dict[str, Any]:
        """The manifest's account of these logs and of their groups."""
        groups = set(map(_group_of, lengths))
        return {
            "lengths": lengths,
            "recipes": {path: recipe for path, recipe in self._recipes.items() if path in groups},
            "made_from": {path: base for path, base in self._made_from.items() if path in groups},
        }

    def _sweep(self) -> None:
        """Delete the folders that groups have moved out of, and drafts that were never finished."""
        groups = {*self.stored_groups(), *self.manifest.compacted}
        for parent in set(map(_group_of, groups)):
            for name in self.files.children(parent):
                folder = f"{parent}/{name}".removeprefix("/")
                group = re.sub(r"\.\d+$", "", folder)
                if group in groups and folder != self.manifest.place(group):
                    self.files.delete_folder(folder)

    def _publish(self) -> None:
        """Write each `zarr.json` that is not known to be up to date."""

        def write(path: str) -> None:
            self.files.write(f"{path}/zarr.json", json.dumps(documents[path]).encode())

        documents = self.documents()
        in_parallel(write, [p for p in documents if documents[p] != self._published.get(p)])
        self._published = documents

    def _write_manifest(self, **changes: Any) -> None:
        manifest = replace(self.manifest, generation=self.manifest.generation + 1, **changes)
        manifest.write(self.files)
        self.manifest = manifest


def _group_of(path: str) -> str:
    return path.rpartition("/")[0]


def _as_number(parameter: Any) -> Any:
    if isinstance(parameter, np.generic):
        return parameter.item()
    raise InputError(
        f"a measure's parameters must be numbers, text or lists of them: {parameter!r}"
    )
