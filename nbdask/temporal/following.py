"""Watching a log as it grows."""

import logging
import math
import os
import time
from collections import deque
from collections.abc import Iterator
from typing import Any

from nbdask.errors import InputError, NbdaskError
from nbdask.formats import ReadOptions, discover
from nbdask.tables import local_path
from nbdask.temporal.grid import Duration
from nbdask.temporal.monitoring import Location, monitor
from nbdask.temporal.timeline import Timeline

_LOOK_SECONDS = 1.0
_BURST, _BUSY_SECONDS = 12, 300.0
"""Each reading of a changed log stores the open window again, so a busy log is read in bursts."""


def follow(
    events: Any,
    every: Duration | None,
    store: Location,
    *,
    interval: float | None = None,
    **options: Any,
) -> Iterator[Timeline]:
    """Run `monitor` now and whenever the log changes, and yield each timeline. It never ends.

    Give `on_alert` to get each new or updated alert, across restarts. `interval` is the seconds
    between looks at the log. By default a change is seen within a second, and a log that never
    rests is read every five minutes. Trouble after the first reading, such as a file that is
    missing while it is rotated, is logged and tried again.
    """
    if interval is not None and not 0 < interval < 1e9:
        raise InputError(f"the interval is a number of seconds above 0, not {interval!r}")
    state = _state_of(events, options)
    if not state:
        raise InputError("only files can be followed, not a pipe or a table in memory")
    yield monitor(events, every, store, live=True, **options)
    options |= {"forget": None, "restore": None}
    readings = deque([-math.inf] * _BURST + [time.monotonic()], _BURST)
    trouble = None
    while True:
        time.sleep(interval or _LOOK_SECONDS)
        now, latest = time.monotonic(), _state_of(events, options)
        may_read = interval is not None or now - readings[0] > _BURST * _BUSY_SECONDS
        # Windows also end by the clock, or an outage would go unseen until it was over.
        if now - readings[-1] < _BUSY_SECONDS and not (may_read and (latest != state or trouble)):
            continue
        state = latest
        readings.append(now)
        try:
            timeline = monitor(events, every, store, live=True, **options)
        except (NbdaskError, FileNotFoundError) as error:
            if str(error) != trouble:
                logging.getLogger("nbdask").warning(
                    "%s; trying again", error, extra={"is_event": True}
                )
            trouble = str(error)
        else:
            trouble = None
            yield timeline


def _state_of(events: Any, options: dict[str, Any]) -> list[str]:
    """Empty where a table in memory is among the inputs, or a pipe, which can be read only once."""
    paths = events if isinstance(events, list | tuple) else [events]
    if not all(isinstance(path, str | os.PathLike) and not _is_pipe(path) for path in paths):
        return []
    sources = discover(paths, ReadOptions(format=options.get("format"))).sources
    return [source.fingerprint for source in sources]


def _is_pipe(path: str | os.PathLike[str]) -> bool:
    try:
        return local_path(path).is_fifo() or local_path(path).is_char_device()
    except OSError:
        return False
