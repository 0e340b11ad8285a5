"""How far a call has come, and who gets to hear of it."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from html import escape
from typing import Any, NamedTuple

from nbdask.phrases import duration

_QUIET_SECONDS = 1.0
"""A call that is over sooner leaves its cell's output alone."""
_REDRAW_SECONDS = 0.25


class Progress(NamedTuple):
    """How far one stage of a run has come."""

    stage: str
    """Such as `describing` or `comparing`."""
    done: int
    """The graphs or distances that are finished."""
    total: int
    """All that the stage has found to do."""
    fraction: float
    """Of the estimated work, which says more than the count where graphs differ in size."""


type Listener = Callable[[Progress], None]

supervisor: ContextVar[Listener | None] = ContextVar("supervisor", default=None)
"""Hears of every call in its thread, however deep, and can stop it by raising."""


@contextmanager
def watching(listener: Listener | None = None) -> Iterator[Listener]:
    """Where one call reports: to the listener and the supervisor, or else to a notebook's bar."""
    listeners = [each for each in (listener, supervisor.get()) if each is not None]
    bar = NotebookBar()

    def report(state: Progress) -> None:
        for each in listeners or [bar]:
            each(state)

    try:
        yield report
    finally:
        bar.clear()


class NotebookBar:
    """A bar in the running cell, in plain HTML. Outside a notebook it does nothing."""

    def __init__(self) -> None:
        self._clock = Clock()
        self._output: Any = None
        self._next_draw = time.monotonic() + _QUIET_SECONDS

    def __call__(self, state: Progress) -> None:
        detail = self._clock.detail(state)
        if time.monotonic() >= self._next_draw:
            self._next_draw = time.monotonic() + _REDRAW_SECONDS
            self.show(f"{state.stage}: {detail}", state.fraction)

    def show(self, text: str, fraction: float | None = None) -> None:
        bar = "" if fraction is None else f'<progress value="{fraction:.3f}"></progress> '
        self._publish({"text/plain": text, "text/html": bar + escape(text)})

    def clear(self) -> None:
        if self._output is not None:
            self._publish({"text/plain": "", "text/html": ""})

    def _publish(self, content: dict[str, str]) -> None:
        ipython: Any = sys.modules.get("IPython")
        if self._output is not None:
            self._output.update(content, raw=True)
        elif ipython and hasattr(ipython.get_ipython(), "kernel"):
            self._output = ipython.display.display(content, raw=True, display_id=True)


class Clock:
    """The time left in a stage, from its rate so far."""

    def __init__(self) -> None:
        self._starts: dict[str, float] = {}
        self._first: dict[str, tuple[float, float]] = {}
        self._fraction, self._end = 0.0, 0.0

    def detail(self, state: Progress) -> str:
        now, counts = time.monotonic(), f"{state.done:,} of {state.total:,}"
        start = self._starts.setdefault(state.stage, now)
        if not 0 < state.fraction < 1:
            self._first.pop(state.stage, None)
            if state.fraction >= 1:
                del self._starts[state.stage]
            return counts
        first, head_start = self._first.setdefault(state.stage, (now, state.fraction))
        if state.fraction <= head_start:
            return counts
        # Start-up should not count, but first results come in a bunch that promises too much.
        if now - first < first - start:
            first, head_start = start, 0.0
        if state.fraction != self._fraction:
            rate = (state.fraction - head_start) / max(now - first, 1e-9)
            self._fraction, self._end = state.fraction, now + (1 - state.fraction) / rate
        return f"{counts}, about {duration(max(1, self._end - now))} left"
