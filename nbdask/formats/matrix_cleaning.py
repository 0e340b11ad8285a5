"""The entries of a matrix that are not edges: margins of totals, and regions of NaN."""

import math
import re
from itertools import compress
from typing import Any, NamedTuple

import numpy as np

from nbdask.arrays import Booleans, Integers
from nbdask.errors import InputError
from nbdask.formats.records import Records
from nbdask.phrases import counted, listed, quoted

_TOTAL = re.compile(
    r"((grand|row|col|column)[ _.]?)?(totals?|sums?)|all|margins?|σ|gesamt|summe|totale|totaal",
    re.IGNORECASE,
)
_MIN_UNNAMED_SIZE = 5
"""In a smaller matrix without names, a row may equal the column sums by chance."""


def drop_margins(
    entries: Any, rows: list[str], columns: list[str], *, is_explicit: bool
) -> tuple[Any, list[str], list[str], list[str]]:
    """Return a COO matrix and its names without a last or first row or column of sums, and notes.

    A full row or column that is named like totals and has other values is refused, unless the
    format `is_explicit`.
    """
    smallest = 2 if rows or columns else _MIN_UNNAMED_SIZE
    if min(entries.shape) < smallest or max(entries.shape) > entries.nnz + len(rows + columns):
        return entries, rows, columns, []
    known = entries.copy()
    known.data[~np.isfinite(known.data)] = 0
    for index, side in ((-1, "last"), (0, "first")):
        are_margins = _find_margins(known, rows, columns, index, is_explicit)
        if any(are_margins):
            body = slice(None, -1) if index else slice(1, None)
            row_slice, column_slice = (body if flag else slice(None) for flag in are_margins)
            kinds = compress(("row", "column"), are_margins)
            notes = [f"ignored the {side} {kind}, which holds totals" for kind in kinds]
            entries = entries.tocsr()[row_slice, column_slice].tocoo()
            return entries, rows[row_slice], columns[column_slice], notes
    return entries, rows, columns, []


def _find_margins(
    entries: Any, rows: list[str], columns: list[str], index: int, is_explicit: bool
) -> list[bool]:
    """Return whether the row at `index`, and the column at `index`, is a margin."""
    row = _Line.measure(entries, 0, index)
    if not (row.is_sum or rows or columns):
        return [False, False]
    lines = row, _Line.measure(entries, 1, index)
    is_pair = all(line.is_sum for line in lines) and any(line.is_conclusive for line in lines)
    has_extra_column = bool(rows) and rows == (columns[:-1] if index else columns[1:])
    are_margins = []
    for line, names, is_extra in zip(
        lines, (rows, columns), (False, has_extra_column), strict=True
    ):
        is_named = bool(names and _TOTAL.fullmatch(names[index]))
        are_margins.append(line.is_sum and (is_named or is_pair or is_extra))
        # Sorted names may start with a node "All", so only the last is in doubt.
        if is_named and index and line.is_full and not (line.is_sum or is_explicit):
            raise InputError(
                f"{quoted(names[index])} is named like totals, but does not hold the sums: remove "
                "it, or pass --format matrix or --format incidence if it is a node"
            )
    return are_margins


class _Line(NamedTuple):
    """How one row compares with the other rows, or one column with the other columns."""

    is_sum: bool
    is_full: bool
    """Whether it is non-zero wherever another is."""
    is_conclusive: bool
    """Whether it is a sum by more than chance, unlike the row of a node in a triangle."""

    @classmethod
    def measure(cls, entries: Any, axis: int, index: int) -> "_Line":
        is_own = entries.coords[axis] == index % entries.shape[axis]
        positions, length = entries.coords[1 - axis], entries.shape[1 - axis]
        own = np.bincount(positions[is_own], entries.data[is_own], length)
        sums = np.delete(np.bincount(positions, entries.data, length) - own, index)
        # The corner belongs to the other margin, and may be empty.
        corner, own = own[index], np.delete(own, index)
        is_full = bool(own[sums != 0].all())
        if not (own.any() and np.allclose(sums, own, rtol=1e-6, atol=0)):
            return cls(False, is_full, False)
        term_counts = np.delete(
            np.bincount(positions[~is_own & (entries.data != 0)], None, length), index
        )
        is_distinctive = math.isclose(corner, own.sum(), rel_tol=1e-6) or len(set(own) - {0}) > 2
        return cls(True, is_full, is_distinctive and bool(term_counts.max() > 1))


def drop_missing_values(records: Records) -> None:
    """Remove the NaN of a diagonal, a whole triangle or a whole node, and raise at any other."""
    assert records.weights is not None
    if not (is_missing := np.isnan(records.weights)).any():
        return
    node_count, left_count = len(records.labels), records.n_left
    sources, targets = records.ends.T
    is_known = ~is_missing & (sources != targets)
    is_unexplained = is_missing & (sources != targets)
    for is_in_triangle in (sources < targets, sources > targets) if not left_count else ():
        is_full = (is_unexplained & is_in_triangle).sum() == node_count * (node_count - 1) // 2
        if is_full and node_count > 2 and is_known.any():
            is_unexplained &= ~is_in_triangle
    is_absent = _find_absent_nodes(records.ends[is_unexplained], node_count, left_count)
    is_absent[records.ends[is_known]] = False
    is_absent &= not is_absent.all()
    is_unexplained &= ~is_absent[sources] & ~is_absent[targets]
    if is_unexplained.any():
        row, column = records.labels[records.ends[is_unexplained.argmax()]]
        raise InputError(
            f"row {quoted(row)}, column {quoted(column)} is NA: neither an edge nor none"
        )
    if is_absent.any():
        left, total = int((~is_absent[:left_count]).sum()), int((~is_absent).sum())
        records.known_pair_count = left * (total - left) or total * (total - 1) // 2
        records.notes.append(
            f"{counted(node_count - total, 'node')} with only NaN and so no edges: "
            f"{listed(records.labels[is_absent].tolist())}"
        )
    records.ends, records.weights = records.ends[~is_missing], records.weights[~is_missing]


def _find_absent_nodes(missing: Integers, node_count: int, left_count: int) -> Booleans:
    """Return by node whether its pairs with all possible neighbours are among `missing`."""
    low, high = np.sort(missing, axis=1).astype(np.int64).T
    pairs = np.divmod(np.unique(low * node_count + high), node_count)
    counts = np.bincount(np.concatenate(pairs), minlength=node_count)
    possible = np.full(node_count, left_count or node_count - 1)
    possible[:left_count] = node_count - left_count
    is_absent: Booleans = counts == possible
    return is_absent
