"""What the page shows of a timeline."""

from typing import Any

import numpy as np

from nbdask.arrays import Array
from nbdask.plots.framing import TITLES, busy_span, moments, weekends
from nbdask.reporting.page import rounded
from nbdask.temporal import Timeline


def timeline_content(timeline: Timeline) -> dict[str, Any]:
    start, end = moments(timeline)
    span = busy_span(timeline.n_edges)
    alerting = np.flatnonzero(timeline.alert).tolist()
    return {
        "names": _names(timeline, start),
        "middles": _plain(start + (end - start) / 2),
        "view": _plain(np.concatenate([start[span][:1], end[span][-1:]])),
        "hidden": len(timeline) - len(start[span]),
        "weekends": [
            _plain(day + np.array([0, 2], "m8[D]")) for day in weekends(start[span], end[span])
        ],
        "partial": timeline.partial.tolist(),
        "columns": {
            name: {"title": title, "values": rounded(getattr(timeline, name), _digits(name))}
            for name, title in TITLES.items()
        },
        "alerts": [
            alert.to_dict() | {"place": place}
            for place, alert in zip(alerting, timeline.alerts, strict=True)
        ],
        "measure": timeline.measure,
        "reference": timeline.reference,
        "timezone": timeline.timezone,
        "threshold": timeline.threshold,
        "rate": timeline.false_alarm_rate,
    }


def _digits(column: str) -> int:
    return 15 if column in ("n_nodes", "n_edges") else 5


def _names(timeline: Timeline, start: Array) -> list[str]:
    """Each window's start, with the day of the week, and the time only where it matters."""
    import pandas

    if timeline.timezone is None:
        return [str(text) for text in timeline.start]
    times = pandas.DatetimeIndex(start)
    clock = " %H:%M:%S" if times.second.any() else " %H:%M" * any(times != times.normalize())
    return list(times.strftime(f"%a %Y-%m-%d{clock}"))


def _plain(times: Array) -> Any:
    return (
        np.datetime_as_string(times, "ms").tolist() if times.dtype.kind == "M" else times.tolist()
    )
