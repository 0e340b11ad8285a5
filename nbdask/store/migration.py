"""Normalising catalogue records that hold URL credentials, or names that are not valid Unicode."""

import json
import re
from collections.abc import Iterable

from nbdask.formats.registry import ARCHIVE_SUFFIXES, split_name
from nbdask.phrases import escape_surrogates
from nbdask.store.chunks import Document
from nbdask.store.manifest import digest
from nbdask.store.packing import plain_values
from nbdask.urls import redact_text, redact_url


def make_origin_key(location: str | None, name: str) -> str:
    return digest({"location": location, "name": name})


class RecordMigration:
    """Maps each record of a catalogue, in log order, to the one that this release would write."""

    def __init__(self) -> None:
        self.has_changes = False
        """Whether any record so far differs from its stored form."""
        self._origin_keys: dict[str, str] = {}

    def parse_records(self, text: str) -> Iterable[Document]:
        """Parse a JSON list of records, and migrate them unless none can be affected."""
        records: list[Document] = json.loads(text)
        if self._origin_keys or "://" in text or "\\ud" in text:
            return map(self._migrate_record, records)
        return records

    def _migrate_record(self, record: Document) -> Document:
        ((change, subject),) = record.items()
        migrated = subject
        if change == "graph":
            migrated = subject | {
                "name": escape_surrogates(subject["name"]),
                "origin": self._origin_keys.get(subject["origin"], subject["origin"]),
                "metadata": plain_values(subject["metadata"]),
            }
        elif change == "input":
            migrated = self._migrate_origin(subject)
        elif change == "annotate":
            name, values = escape_surrogates(subject["name"]), plain_values(subject["values"])
            migrated = {"name": name, "values": values}
        elif change == "remove_graph":
            migrated = escape_surrogates(subject)
        elif change == "remove_input":
            migrated = self._origin_keys.get(subject, subject)
        self.has_changes |= migrated != subject
        return {change: migrated}

    def _migrate_origin(self, origin: Document) -> Document:
        url = origin["location"]
        name, location = escape_surrogates(origin["name"]), _migrate_location(url, origin["name"])
        key = origin["key"]
        if (name, location) != (origin["name"], url):
            key = self._origin_keys[origin["key"]] = make_origin_key(location, name)

        def migrate_text(text: str) -> str:
            return escape_surrogates(redact_text(text.replace(url, location)))

        return origin | {
            "key": key,
            "name": name,
            "location": location,
            "names": list(map(escape_surrogates, origin["names"])),
            "failures": {
                migrate_text(label): migrate_text(cause)
                for label, cause in origin["failures"].items()
            },
        }


def _migrate_location(location: str, name: str) -> str:
    if "://" not in location:
        return location
    if location.startswith("file:///"):
        return location.removeprefix("file://")
    # An archive member's path follows the query, which may itself contain slashes.
    path, _, query = location.partition("?")
    archive_name, _, member_name = map(re.escape, name.partition("/"))
    member = re.search(rf"(/\.)?(/{archive_name})?/{member_name or archive_name}[^/]*$", query)
    if member and split_name(path)[1] in ARCHIVE_SUFFIXES:
        location = redact_url(location.removesuffix(member[0])) + member[0]
    return redact_url(location)
