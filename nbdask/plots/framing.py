"""Which part of a large result is shown, in a plot and in the report. Nothing here draws."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from nbdask.arrays import Array, Booleans, Integers, Reals

if TYPE_CHECKING:
    from nbdask.temporal import Timeline

TITLES = {
    "distance_to_reference": "distance to reference",
    "distance_to_previous": "distance to previous",
    "lambda1": "λ₁",
    "r0": "eigenvalues above √λ₁",
    "n_nodes": "nodes",
    "n_edges": "edges",
    "score": "score",
}
"""The columns of a timeline that can be drawn."""

_DAY = np.timedelta64(1, "D")
_MOST_WEEKENDS = 54
"""More would be stripes too thin to tell apart."""


def block_means(distances: Reals, order: Integers, most: int) -> tuple[Reals, int]:
    """The ordered matrix in at most `most` blocks a side, and how many graphs a block spans.

    >>> block_means(np.arange(9.0).reshape(3, 3), np.array([2, 1, 0]), most=2)[0].tolist()
    [[6.0, 4.5], [1.5, 0.0]]
    """
    span = -(-len(order) // most)
    blocks = [order[start : start + span] for start in range(0, len(order), span)]
    rows = np.array([distances[block].mean(axis=0) for block in blocks])
    return np.array([rows[:, block].mean(axis=1) for block in blocks]).T, span


def run_bounds(labels: Integers) -> Integers:
    """Where each run of equal labels starts, and where the last one ends.

    >>> run_bounds(np.array([1, 1, 0, 2, 2])).tolist()
    [0, 2, 3, 5]
    """
    return np.flatnonzero(np.diff(labels, prepend=-1, append=-1))


def is_skewed(distances: Reals) -> bool:
    """Whether a few far graphs would leave all the rest in one colour on a linear scale."""
    positive = distances[distances > 0]
    return bool(len(positive) and np.quantile(positive, 0.25) < positive.max() / 6)


def moments(timeline: Timeline) -> tuple[Array, Array]:
    """Where windows start and end on the time zone's own clock, or as plain numbers."""
    table = timeline.to_pandas()
    start, end = (
        (table[name].dt.tz_localize(None) if timeline.timezone else table[name]).to_numpy()
        for name in ("start", "end")
    )
    return start, end


def busy_span(n_edges: Integers) -> slice:
    """All windows, unless most are one empty stretch, as after a stray date: then its busier side.

    >>> busy_span(np.array([1, 0, 0, 0, 0, 0, 0, 9, 0, 9]))
    slice(7, 10, None)
    """
    busy = np.flatnonzero(n_edges)
    gaps = np.diff(busy) - 1
    if not len(gaps) or gaps.max() <= len(n_edges) / 2:
        return slice(0, len(n_edges))
    before = int(gaps.argmax()) + 1
    if before > len(busy) - before:
        return slice(0, int(busy[before - 1]) + 1)
    return slice(int(busy[before]), len(n_edges))


def weekends(start: Array, end: Array) -> Array:
    """The Saturdays that begin the weekends of some windows, if those last a day at most."""
    if start.dtype.kind != "M" or not len(start) or np.median(end - start) > _DAY:
        return np.empty(0, "M8[D]")
    days = np.arange(start[0].astype("M8[D]") - _DAY, end[-1].astype("M8[D]") + _DAY)
    is_saturday: Booleans = np.is_busday(days, weekmask="Sat") & (days < end[-1])
    return days[is_saturday] if is_saturday.sum() <= _MOST_WEEKENDS else days[:0]
