"""A monitored network over time."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from nbdask.checks import check_choice
from nbdask.plots import canvas
from nbdask.plots.colours import ALERT, PALETTE
from nbdask.plots.framing import TITLES, busy_span, moments, weekends

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

    from nbdask.temporal import Timeline

_WEEKEND = "0.91"
_TWO_DAYS = np.timedelta64(2, "D")
_MOST_DOTTED = 120
_MARKS: dict[str, dict[str, Any]] = {
    "partial": {"c": "white", "edgecolors": PALETTE[0]},
    "alert": {"c": ALERT, "marker": "D"},
}


def timeline(
    monitored: Timeline, column: str = "distance_to_reference", *, ax: Axes | None = None
) -> Axes:
    """One column of a timeline, with weekends shaded and alerts and partial windows marked.

    Times are on the clock of the timeline's own zone. `"score"` comes with its threshold.

    >>> import pandas, nbdask as nb
    >>> from nbdask.temporal import monitor
    >>> log = pandas.DataFrame({"source": [1, 2], "target": [2, 3], "time": [0, 5]})
    >>> timeline(monitor(log, every=2), "n_edges").get_ylabel()
    'edges'
    """
    from nbdask.temporal import Timeline

    canvas.require(monitored, Timeline, "monitor")
    check_choice("column", column, TITLES)
    ax = canvas.axes(ax, 11, 3.5)
    span = busy_span(monitored.n_edges)
    start, end = (times[span] for times in moments(monitored))
    middle, values = start + (end - start) / 2, getattr(monitored, column)[span]
    marker = "." if len(values) <= _MOST_DOTTED else ""
    ax.plot(middle, values, color=PALETTE[0], linewidth=1, marker=marker)
    keys: dict[str, Artist] = {}
    for name, style in _MARKS.items():
        if (chosen := getattr(monitored, name)[span]).any():
            marks = ax.scatter(middle[chosen], values[chosen], 25, zorder=3, **style)
            marks.set_clip_on(False)  # The latest window lies at the very edge.
            keys[name] = marks
    if column == "score":
        keys["threshold"] = ax.axhline(monitored.threshold, color=ALERT, ls="--", linewidth=0.9)
    for saturday in weekends(start, end):
        keys["weekend"] = ax.axvspan(saturday, saturday + _TWO_DAYS, color=_WEEKEND, lw=0, zorder=0)
    if keys:
        canvas.legend(ax, list(keys.values()), list(keys))
    ax.set_ylabel(TITLES[column])
    _time_axis(ax, monitored, len(monitored) - len(values))
    if len(values):
        ax.set_xlim(np.min(start), np.max(end))
    return ax


def _time_axis(ax: Axes, monitored: Timeline, n_hidden: int) -> None:
    from matplotlib import dates

    hidden = f"; {n_hidden:,} stray and empty windows are left out" * bool(n_hidden)
    ax.set_xlabel(f"{monitored.timezone or 'time'}{hidden}")
    if monitored.timezone:
        # The times are already on the local clock, and must not be shifted again.
        locator = dates.AutoDateLocator("UTC")  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        formatter = dates.ConciseDateFormatter(locator, "UTC")  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_formatter(formatter)
