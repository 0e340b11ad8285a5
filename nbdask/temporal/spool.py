"""Events in a temporary file, so that a log may be larger than memory."""

import math
import os
import tempfile
import weakref
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from nbdask.arrays import Array, Reals

EVENT = np.dtype([("source", "<u4"), ("target", "<u4"), ("moment", "<f8"), ("message", "<u4")])
"""People go by number. Half of a message's hash is enough to tell those of one sender apart."""
BATCH_SIZE = 1 << 20
_INDEX_STEP = 1 << 10


class EventSpool:
    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(prefix="nbdask-")  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._runs: list[tuple[int, int]] = []
        """The start and stop of each call of `append`."""
        self.length = 0

    def append(self, events: Array) -> None:
        self._write(self.length, events)
        self._runs.append((self.length, self.length + len(events)))
        self.length += len(events)

    def read(self, start: int, stop: int) -> Array:
        size = (stop - start) * EVENT.itemsize
        return np.frombuffer(os.pread(self._file.fileno(), size, start * EVENT.itemsize), EVENT)

    def iterate_partitions(self, offset: int = 0) -> Iterator[Array]:
        """Yield about `BATCH_SIZE` events at a time. Those of one moment stay together.

        The calls of `append` that added the first `offset` events are left out.
        """
        runs = [
            (start, stop, self._sort_run(start, stop))
            for start, stop in self._runs
            if offset <= start < stop
        ]
        samples = np.sort(np.concatenate([np.empty(0), *(run[2] for run in runs)]))
        bounds = np.unique(samples[:: max(1, BATCH_SIZE // _INDEX_STEP)])
        for earliest, end in pairwise([*bounds, math.inf]):
            pieces = []
            for start, stop, index in runs:
                low, high = index.searchsorted([earliest, end]) * _INDEX_STEP + start
                events = self.read(max(start, low - _INDEX_STEP), min(stop, high))
                pieces.append(events[slice(*events["moment"].searchsorted([earliest, end]))])
            yield np.concatenate(pieces)

    def _sort_run(self, start: int, stop: int) -> Reals:
        """Sort a run by time in the file, and return the moment of every `_INDEX_STEP`th event."""
        events = self.read(start, stop)
        events = events[np.argsort(events["moment"], kind="stable")]
        self._write(start, events)
        return events["moment"][::_INDEX_STEP].copy()

    def _write(self, start: int, events: Array) -> None:
        self._file.seek(start * EVENT.itemsize)
        self._file.write(events.data)
        self._file.flush()
