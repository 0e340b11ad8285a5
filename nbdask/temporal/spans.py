"""Sets of row numbers as spans: a sorted array with a start and a stop in each line."""

from collections.abc import Iterable

import numpy as np

from nbdask.arrays import Booleans, Integers


def merge_spans(pieces: Iterable[Integers]) -> Integers:
    """Return the union of spans that may overlap and be in any order.

    >>> merge_spans([np.array([[5, 7], [0, 2]]), np.array([[1, 3], [7, 8]])]).tolist()
    [[0, 3], [5, 8]]
    """
    spans = np.concatenate([np.empty((0, 2), np.int64), *pieces])
    starts, stops = np.sort(spans, axis=0).T
    gaps = np.flatnonzero(starts[1:] > stops[:-1])
    return np.column_stack(
        [np.append(starts[:1], starts[gaps + 1]), np.append(stops[gaps], stops[-1:])]
    )


def to_spans(rows: Integers) -> Integers:
    return merge_spans([np.column_stack([rows, rows + 1])])


def count_rows(spans: Integers) -> int:
    return int(np.diff(spans).sum())


def contains_rows(spans: Integers, rows: Integers) -> Booleans:
    """By row: whether it is in one of the spans."""
    return np.asarray(spans.ravel().searchsorted(rows, "right") % 2 == 1)


def subtract_spans(spans: Integers, others: Integers) -> Integers:
    """Return the rows of `spans` that are not in `others`.

    >>> subtract_spans(np.array([[0, 9]]), np.array([[2, 4], [8, 12]])).tolist()
    [[0, 2], [4, 8]]
    """
    if not len(spans):
        return spans
    bounds = others.ravel()
    inner = bounds[slice(*bounds.searchsorted([spans[0, 0], spans[-1, 1]]))]
    edges = np.union1d(spans, inner)
    is_kept = contains_rows(spans, edges[:-1]) & ~contains_rows(others, edges[:-1])
    return np.column_stack([edges[:-1][is_kept], edges[1:][is_kept]])


def intersect_spans(spans: Integers, others: Integers) -> Integers:
    return subtract_spans(spans, subtract_spans(spans, others))
