"""The rules for names: what an input adds to the catalogue, replaces, or may not touch."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterable

from nbdask.corpus.annotations import AnnotationRemap, remap_annotations
from nbdask.corpus.job import Job
from nbdask.errors import InputError
from nbdask.execution.tasks import Harvest
from nbdask.formats import Reading, ReadOptions, Source
from nbdask.formats.folders import natural_key
from nbdask.formats.layout_log import log_layout
from nbdask.formats.source import normalise_name
from nbdask.phrases import escape_surrogates, some_of
from nbdask.store import Catalogue, Member, Origin, Store
from nbdask.store.migration import make_origin_key
from nbdask.store.packing import PackedGraph

_DROPPED_ANNOTATIONS = "dropped the annotations of {}: no unique match in the changed input"


def origin_key(source: Source) -> str:
    return make_origin_key(source.location, source.name)


def identity(source: Source) -> tuple[str, str]:
    """Equal for an input that is given twice."""
    # Two URLs that differ only in redacted parts may still serve different files.
    url = next((file.path for file in source.files.values()), "")
    return source.name, source.location + url if source.location else source.fingerprint


def is_filed(store: Store, source: Source, *, retry: bool = False) -> bool:
    """Whether reading a file again could change nothing."""
    origin = store.catalogue.origins.get(origin_key(source))
    if origin is None or origin.fingerprint != source.fingerprint:
        return False
    # A file that gave nothing may have lacked permission or memory, which its state does not show.
    if origin.failures and (retry or not origin.names):
        return False
    members = map(store.catalogue.members.get, origin.names)
    return all(
        member and member.origin == origin.key and store.holds_graph(member) for member in members
    )


def without_namesakes(job: Job, sources: list[Source]) -> list[Source]:
    """Of inputs with one name, the one that the store knows, or else the first. The rest fail."""
    by_name: dict[str, list[Source]] = defaultdict(list)
    for source in sources:
        by_name[source.name].append(source)
    members = job.store.catalogue.members
    kept = []
    for name, namesakes in by_name.items():
        owner = members[name].origin if name in members else None
        first = next((one for one in namesakes if origin_key(one) == owner), namesakes[0])
        kept.append(first)
        for number, other in enumerate(namesakes, 1):
            if identity(other) != identity(first):
                rival = first.location or "another graph"
                label = f"{name} ({other.location or f'number {number} of that name'})"
                label, rival = escape_surrogates(label), escape_surrogates(rival)
                job.fail(label, f"{rival} has the same name: rename one, or give their folder")
            elif number > 1 and other.location is None:
                job.note(f"{name} was given more than once, and is stored once")
    return kept


def clash(catalogue: Catalogue, graph: PackedGraph, source: Source) -> str | None:
    """Why a graph may not have its name. Only the file that gave a graph may change it unasked."""
    old = catalogue.members.get(graph.name)
    if old is None or not _differs(old, graph) or old.origin == origin_key(source):
        return None
    origin = catalogue.origins.get(old.origin or "")
    whence = f", from {escape_surrogates(origin.location)}" if origin else ""
    return f"the store has another graph of that name{whence}: use --replace, or rename one"


def rejected(name: str, source: Source) -> str:
    """What to call a graph whose own name belongs to another."""
    return f"{name} ({escape_surrogates(source.location or 'given in memory')})"


def _differs(member: Member, graph: PackedGraph) -> bool:
    return (member.content_hash, member.labels_hash) != (graph.content_hash, graph.labels_hash)


class Filing:
    """Enters harvests into the catalogue, and sums up in notes what that changed."""

    def __init__(self, job: Job, *, replace: bool) -> None:
        self._job, self._replace = job, replace
        self._catalogue = job.store.catalogue
        self._given: set[str] = set()
        self._unchanged_keys: set[str] = set()
        """The origins whose files are as before, so that only their options can differ."""
        self._notes: dict[str, list[str]] = defaultdict(list)

    def expect(self, source: Source) -> None:
        """Reserve a file's place, so that store order does not depend on what finishes first."""
        self._job.start_writing()
        key, position = origin_key(source), self._catalogue.next_position
        options = source.options.get_overrides()
        new = Origin(key, source.name, str(source.location), position, options, None, [], {})
        old = self._catalogue.origins.get(key, new)
        if old is new or old.fingerprint != source.fingerprint:
            self._catalogue.put_origin(old._replace(fingerprint=None))
        if (
            old.fingerprint
            and old.fingerprint
            == dataclasses.replace(source, options=ReadOptions(**old.options)).fingerprint
        ):
            self._unchanged_keys.add(key)

    def keep(self, source: Source) -> list[Member]:
        """Count a file that need not be read again."""
        origin = self._catalogue.origins[origin_key(source)]
        return self._account(origin.names, origin.failures)

    def file(self, source: Source, harvest: Harvest) -> list[Member]:
        """Store what was read, and return the members that the source stands for."""
        # An interrupt must not commit shifted graphs without their remapped annotations.
        with self._catalogue.batch_changes():
            names, failures = self._store_graphs(source, harvest)
        if harvest.layout and source.location:
            log_layout(source.name, harvest.layout)
        for note in harvest.notes:
            self._job.note(note)
        self._job.run.read += len(harvest.graphs)
        return self._account(names, failures)

    def _store_graphs(self, source: Source, harvest: Harvest) -> tuple[list[str], dict[str, str]]:
        """Update the catalogue, and return the stored names and the failures."""
        is_file = source.location is not None and source.outcome is None
        origin = self._catalogue.origins[origin_key(source)] if is_file else None
        remap = self._plan_remap(origin, harvest) if origin else None
        names, failures = [], dict(harvest.failures)
        for index, graph in enumerate(harvest.graphs):
            if obstacle := self._obstacle(graph, source):
                failures[rejected(graph.name, source)] = obstacle
            else:
                self._file_graph(graph, source, origin, index)
                self._given.add(graph.name)
                names.append(graph.name)
        if origin:
            if harvest.graphs:
                self._remove_vanished(origin, {*names, *failures}, is_remapped=remap is not None)
                origin = origin._replace(options=source.options.get_overrides())
            done = origin._replace(fingerprint=source.fingerprint, names=names, failures=failures)
            self._catalogue.put_origin(done)
        if remap:
            self._apply_remap(remap, names)
        return names, failures

    def _plan_remap(self, origin: Origin, harvest: Harvest) -> AnnotationRemap | None:
        """Return the new annotations if names are positions that may have shifted, else None."""
        catalogue = self._catalogue
        if not (catalogue.annotations and harvest.graphs) or harvest.is_grouped:
            return None
        if origin.key in self._unchanged_keys:
            return None
        new_names = [graph.name for graph in harvest.graphs]
        # A file that was moved has a new origin, and an archive's only member has a shorter name.
        related_names = [
            *new_names,
            origin.name,
            f"{origin.name}/1",
            origin.name.rpartition("/")[0],
        ]
        origins = {origin.key: origin}
        for member in filter(None, map(catalogue.members.get, related_names)):
            other = catalogue.origins.get(member.origin or "")
            if other and (other.name == origin.name or other.location == origin.location):
                origins[other.key] = other
        old_names = {member.name for one in origins.values() for member in self._get_members(one)}
        old_names.update(name for name in new_names if name in catalogue.members)
        if not old_names or old_names.union(new_names) == {origin.name}:
            return None
        old_graphs = catalogue.select(sorted(old_names, key=natural_key))
        return remap_annotations(catalogue, old_graphs, harvest.graphs)

    def _apply_remap(self, remap: AnnotationRemap, stored_names: list[str]) -> None:
        for name in stored_names:
            self._catalogue.replace_annotations(name, remap.values.get(name, {}))
        overwritten_names = set(stored_names)
        for name in remap.unmatched_names:
            if name in overwritten_names or name not in self._catalogue.members:
                self._notes[_DROPPED_ANNOTATIONS].append(name)

    def _get_members(self, origin: Origin) -> list[Member]:
        members = self._catalogue.members
        # A reading that failed left the graphs of the one before it, but not their names.
        names: Iterable[str] = members if origin.failures else origin.names
        return [one for one in map(members.get, names) if one and one.origin == origin.key]

    def report(self) -> None:
        for note, names in self._notes.items():
            self._job.note(note.format(some_of(names)))

    def _account(self, names: list[str], failures: dict[str, str]) -> list[Member]:
        for name, cause in failures.items():
            self._job.fail(name, cause)
        self._given.update(names)
        return self._catalogue.select(names)

    def _obstacle(self, graph: PackedGraph, source: Source) -> str | None:
        if graph.name in self._given:
            return "another graph of these inputs has the same name: rename one"
        return None if self._replace else clash(self._catalogue, graph, source)

    def _file_graph(
        self, graph: PackedGraph, source: Source, origin: Origin | None, index: int
    ) -> None:
        old = self._catalogue.members.get(graph.name)
        place = origin.position if origin else self._catalogue.next_position
        new = Member(
            name=graph.name,
            content_hash=graph.content_hash,
            labels_hash=graph.labels_hash,
            n_nodes=graph.n_nodes,
            n_edges=len(graph.edges) // 2,
            position=old.position if old else [place, index],
            origin=origin.key if origin else None,
            dropped=graph.dropped,
            metadata=graph.metadata,
        )
        if isinstance(source.outcome, Reading):
            new = new._replace(
                options=source.options.get_overrides() or None, group=source.outcome.group
            )
        if old and _differs(old, graph):
            self._notes["replaced {}: the input has changed"].append(graph.name)
        elif old and origin is None:
            new = old._replace(
                metadata=old.metadata | new.metadata,
                options=new.options or old.options,
                group=new.group or old.group,
            )
        elif old and new.origin != old.origin:
            self._notes["already stored from another place, and unchanged: {}"].append(graph.name)
        if new != old or not self._job.store.holds_graph(new):
            self._job.start_writing()
            self._job.store.put_graph(graph)
            self._catalogue.put_member(new)

    def _remove_vanished(self, origin: Origin, present: set[str], *, is_remapped: bool) -> None:
        for name in (member.name for member in self._get_members(origin)):
            if name not in present:
                if not is_remapped and self._catalogue.annotations.get(name):
                    self._notes[_DROPPED_ANNOTATIONS].append(name)
                self._catalogue.remove_member(name)
                self._notes["removed {}: no longer in the input"].append(name)


def remove(job: Job, names: list[str]) -> None:
    """Remove the graphs of these names, and the inputs of these names with all their graphs."""
    catalogue, names = job.store.catalogue, list(map(normalise_name, names))
    inputs = defaultdict(list)
    for origin in catalogue.origins.values():
        for name in {origin.name, *origin.failures}:
            inputs[name].append(origin)
    if unknown := [name for name in names if name not in catalogue.members and name not in inputs]:
        raise InputError(f"the store has no graph named {some_of(unknown)}: nothing was removed")
    job.start_writing()
    origins = {o.key for name in names for o in inputs[name] if o.name == name or not o.names}
    doomed = set(names)
    for member in list(catalogue.members.values()):
        if member.name in doomed or member.origin in origins:
            catalogue.remove_member(member.name)
    for key in origins:
        catalogue.remove_origin(key)
