"""Which graphs a store holds, where each came from, and what the user said about it."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from nbdask.checks import did_you_mean
from nbdask.errors import InputError
from nbdask.store.chunks import Document
from nbdask.store.log import Log
from nbdask.store.migration import RecordMigration


class Member(NamedTuple):
    """A named graph. Members with the same content share their edges and all results."""

    name: str
    content_hash: str
    labels_hash: str | None
    n_nodes: int
    n_edges: int
    position: list[int]
    """Sorts members into store order, which is that of the inputs and not that of arrival."""
    origin: str | None
    """The key of the input, or None for a graph given in memory."""
    dropped: Document
    metadata: Document
    options: Document | None = None
    """The non-default reading options of a graph given in memory. An `Origin` has a file's."""
    group: str | None = None
    """The `group_by` value of a graph given in memory."""


class Origin(NamedTuple):
    """An input that was given to the store."""

    key: str
    name: str
    location: str
    position: int
    options: Document
    """How it is read, so that a repair can read it again."""
    fingerprint: str | None
    """The state in which it was read, or None until it has been."""
    names: list[str]
    failures: dict[str, str]


class Catalogue:
    """The state that a log of changes adds up to."""

    def __init__(self, log: Log) -> None:
        self._log = log
        self.members: dict[str, Member] = {}
        self.origins: dict[str, Origin] = {}
        self.annotations: dict[str, Document] = {}
        self._first_position = 0
        self._pending_records: list[Document] | None = None
        migration = RecordMigration()
        log.replay(self._apply, migration.parse_records)
        self.was_migrated = migration.has_changes
        """Whether the log holds records, such as credentials, that were normalised in memory."""

    @property
    def next_position(self) -> int:
        """A number past that of every input so far."""
        return self._first_position + self._log.length

    def in_order(self, names: Iterable[str] | None = None) -> list[Member]:
        members = self.members.values() if names is None else self.select(names)
        return sorted(members, key=lambda member: (member.position, member.name))

    def select(self, names: Iterable[str]) -> list[Member]:
        try:
            return [self.members[name] for name in names]
        except KeyError as error:
            hint = did_you_mean(name := error.args[0], self.members)
            raise InputError(f"the store has no graph named {name!r}{hint}") from None

    def metadata(self, member: Member) -> Document:
        """What the input said of a graph, overlaid with what the user said."""
        return member.metadata | self.annotations.get(member.name, {})

    def put_member(self, member: Member) -> None:
        if self.members.get(member.name) != member:
            fields = member._asdict()
            unset = [name for name in Member._field_defaults if fields[name] is None]
            self._record({"graph": {name: fields[name] for name in fields if name not in unset}})

    def put_origin(self, origin: Origin) -> None:
        if self.origins.get(origin.key) != origin:
            self._record({"input": origin._asdict()})

    def remove_member(self, name: str) -> None:
        self._record({"remove_graph": name})

    def remove_origin(self, key: str) -> None:
        self._record({"remove_input": key})

    def annotate(self, name: str, values: Document) -> None:
        if not self.is_annotated(name, values):
            self._record({"annotate": {"name": name, "values": values}})

    def replace_annotations(self, name: str, values: Document) -> None:
        """Set the annotations of a member to `values`, discarding any others."""
        if not self.annotations.get(name, {}).keys() <= values.keys():
            member = self.members[name]
            self.remove_member(name)
            self.put_member(member)
        self.annotate(name, values)

    @contextmanager
    def batch_changes(self) -> Iterator[None]:
        """Log the changes of the block together, or none of them if it raises.

        After an exception, this object is ahead of its log and must be discarded.
        """
        self._pending_records = []
        try:
            yield
            self._log.append_records(self._pending_records)
        finally:
            self._pending_records = None

    def is_annotated(self, name: str, values: Document) -> bool:
        return values.items() <= self.annotations.get(name, {}).items()

    @property
    def has_history(self) -> bool:
        """Whether the log holds any record that a later one or a migration overrules."""
        current = len(self.members) + len(self.origins) + len(self.annotations)
        return self.was_migrated or self._log.length > current + (self._first_position > 0)

    def copy_from(self, other: "Catalogue") -> None:
        """Take on the state of another, without its history. This one must be empty."""
        self._record({"first_position": other.next_position})
        for origin in other.origins.values():
            self.put_origin(origin)
        for member in other.members.values():
            self.put_member(member)
        for name, values in other.annotations.items():
            self.annotate(name, values)

    def _record(self, record: Document) -> None:
        if self._pending_records is None:
            self._log.append_record(record)
        else:
            self._pending_records.append(record)
        self._apply(record)

    def _apply(self, record: Document) -> None:
        ((change, subject),) = record.items()
        if change == "graph":
            self.members[subject["name"]] = Member(**subject)
        elif change == "input":
            self.origins[subject["key"]] = Origin(**subject)
        elif change == "annotate":
            self.annotations.setdefault(subject["name"], {}).update(subject["values"])
        elif change == "remove_graph":
            del self.members[subject]
            self.annotations.pop(subject, None)
        elif change == "remove_input":
            self.origins.pop(subject, None)  # Migration merges two signatures of one URL.
        else:
            self._first_position = record["first_position"]
