"""Reporting each unreadable row once, however many files and runs repeat it."""

import logging

import numpy as np
from pandas.util import hash_array

from nbdask.arrays import Reals
from nbdask.corpus.job import Job
from nbdask.formats.tabular.badrows import BadRows
from nbdask.phrases import counted, one_line, some_of
from nbdask.store.manifest import digest
from nbdask.temporal.event_table import rank_duplicates

_MAX_CAUSES, _MAX_LINE_NUMBERS = 10, 1000
"""Per file, in the notes. `Run.failures` has every row."""


class SkippedRows:
    def __init__(self, job: Job) -> None:
        self._job, self._shelf = job, job.store.shelf("monitor/skipped")
        self._stored = np.concatenate([np.empty(0), *self._shelf.get(list(self._shelf.entries))])
        self._new = np.empty(0)
        self._files: list[tuple[str, BadRows, list[int]]] = []

    def add(self, location: str, bad_rows: BadRows, *, may_repeat: bool) -> None:
        """Queue the report of a file's bad rows. Unless `may_repeat`, all of them are new."""
        if not bad_rows.rows:
            return
        lines = np.array(sorted(bad_rows.rows))
        hashes = _hash_rows([bad_rows.rows[line].content for line in lines.tolist()])
        is_known = np.isin(hashes, self._stored) | np.isin(hashes, self._new)
        self._new = np.append(self._new, hashes[~is_known])
        if new_lines := lines[~(is_known & may_repeat)].tolist():
            self._files.append((location, bad_rows, new_lines))

    def report(self) -> None:
        for location, bad_rows, lines in self._files:
            self._job.start_writing()  # It may restart the run, which would repeat the report.
            notes = [f"{location}: skipped {counted(len(lines), 'row')} that cannot be read"]
            for line in lines:
                name, cause = f"{location}: {bad_rows.unit} {line}", bad_rows.rows[line].cause
                self._job.run.failures[name] = cause
                notes += [f"{name}: {cause}"] * (len(notes) <= _MAX_CAUSES)
            if others := lines[_MAX_CAUSES:]:
                notes.append(
                    f"{location}: also {bad_rows.unit} {some_of(others, _MAX_LINE_NUMBERS)}"
                )
            for note in notes:
                logging.getLogger("nbdask").warning(
                    "%s", one_line(Exception(note)), extra={"is_event": True}
                )

    def save(self) -> None:
        if len(self._new):
            self._job.start_writing()
            self._shelf.put(digest({"hashes": self._new.tolist()}), self._new)


def _hash_rows(contents: list[str]) -> Reals:
    """Return a hash for each row, exact as a float64. Equal rows differ by their rank."""
    hashes = hash_array(np.array(contents, object), categorize=False) >> 12
    order = np.argsort(hashes, kind="stable")
    result = np.empty(len(hashes))
    result[order] = hashes[order] + rank_duplicates(hashes[order])
    return result
