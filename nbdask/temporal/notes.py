"""What a store remembers of a monitored log besides graphs and events. See docs/store.md."""

import json
from dataclasses import asdict
from typing import Any

from nbdask.corpus.job import Job
from nbdask.errors import InputError
from nbdask.store.manifest import digest
from nbdask.store.store import MONITOR_NOTES
from nbdask.temporal.cleaning import Cleaning
from nbdask.temporal.grid import Grid


class Notes:
    """Plain values by key, in a log whose last record of a key counts. None is no value."""

    def __init__(self, job: Job) -> None:
        self._job, self._log = job, job.store.log(f"{MONITOR_NOTES}/records")
        self._values: dict[str, Any] = {}
        self._log.replay(lambda record: self._apply(record["key"], record["value"]))

    def get(self, key: str) -> Any:
        return self._values.get(key)

    def under(self, prefix: str) -> dict[str, Any]:
        """The values whose keys begin so, by the rest of their keys."""
        items = self._values.items()
        return {key.removeprefix(prefix): value for key, value in items if key.startswith(prefix)}

    def put(self, key: str, value: Any) -> None:
        value = json.loads(json.dumps(value))
        if self._values.get(key) != value:
            self._job.start_writing()
            self._log.append_record({"key": key, "value": value})
            self._apply(key, value)

    def _apply(self, key: str, value: Any) -> None:
        if value is None:
            self._values.pop(key, None)
        else:
            self._values[key] = value


def check_grid(job: Job, notes: Notes, grid: Grid) -> None:
    """A store's moments and the names of its windows hold for one grid."""
    stored = notes.get("grid")
    if stored is None and job.store.catalogue.members:
        raise InputError(f"{job.store.files.location} holds other graphs: give a store of its own")
    for name, value in grid.arguments.items():
        if stored is not None and stored[name] != value:
            raise InputError(
                f"the store was made with --{name} {stored[name]}, not {value}: give the same, or "
                "use another store"
            )


def note_cleaning(job: Job, notes: Notes, cleaning: Cleaning) -> None:
    """An option that was left off by mistake would otherwise change every window unseen."""
    digests = {name: digest({name: value}) for name, value in asdict(cleaning).items()}
    stored = notes.get("cleaning") or digests
    if changed := [
        f"--{name.replace('_', '-')}" for name in digests if digests[name] != stored[name]
    ]:
        job.note(f"{' and '.join(changed)} changed since the last run: all windows follow")
    notes.put("cleaning", digests)
