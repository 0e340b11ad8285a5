"""Node names that are valid, but more likely the result of a faulty export."""

import unicodedata
from bisect import bisect_left
from collections.abc import Sequence
from functools import partial
from itertools import repeat

import numpy as np

from nbdask.arrays import Array, Integers
from nbdask.errors import InputError
from nbdask.formats.tabular.vocabulary import SOURCES, TARGETS
from nbdask.phrases import listed, quoted

_NULL_NAMES = ("NULL", "null", "NA", "N/A", "<NA>", "NaN", "nan", "None", "(null)")


def check_labels(labels: Array, delimiter: str) -> None:
    """Raise at an empty name, and at one that looks like rows swallowed by a stray quote."""
    for label in labels.tolist() if labels.dtype == object else ():
        if not label:
            raise InputError("the name '' is empty")
        if "\n" in label and delimiter and delimiter in label:
            raise InputError(f"the name {quoted(label)} spans lines: is a quote left open?")


def check_second_header(labels: Array, pairs: Integers) -> None:
    """Raise if an isolated edge joins two column names, as after concatenating different files."""
    sources, targets = (
        _find_labels(labels, [form(word) for word in words for form in (str, str.title, str.upper)])
        for words in (SOURCES, TARGETS)
    )
    if sources and targets:
        is_name = np.isin(pairs, sources + targets)
        rows = pairs[is_name.any(axis=1)]
        if np.isin(rows, sources).any(axis=1).all() and np.isin(rows, targets).any(axis=1).all():
            names = listed(labels[rows[0]].tolist())
            raise InputError(
                f"the row {names} may be a second header: remove it, or pass --columns"
            )


def describe_suspect_labels(labels: Array) -> list[str]:
    """Return notes on names that may be missing values, or misspellings of each other."""
    if labels.dtype != object or not len(labels):
        return []
    names, notes = labels.tolist(), []
    is_numbered = names[len(names) // 2].isdigit()
    others = [name for name in names if not name.isdigit()] if is_numbered else []
    if 0 < len(others) <= min(5, len(names) // 4):
        notes.append(f"among numbered nodes, took {listed(others)} for a name too")
    elif nulls := [names[index] for index in _find_labels(labels, _NULL_NAMES)]:
        notes.append(f"took {listed(nulls)} for a name: remove those rows if it is a missing value")
    # Hashes keep a second copy of a million names out of memory.
    folded = map(str.casefold, map(partial(unicodedata.normalize, "NFKC"), names))
    codes = np.fromiter(map(hash, map(str.rstrip, folded, repeat("."))), np.int64, len(names))
    ordered = np.sort(codes)
    if (repeated := ordered[1:][ordered[1:] == ordered[:-1]]).size:
        alike = sorted(labels[np.isin(codes, repeated)].tolist(), key=str.casefold)
        notes.append(f"names that look alike are different nodes: {listed(alike, 4)}")
    return notes


def _find_labels(labels: Array, names: Sequence[str]) -> list[int]:
    """Return the indices of those of `names` that are among the sorted `labels`."""
    found = ((bisect_left(labels, name), name) for name in names if labels.dtype == object)
    return [index for index, name in found if index < len(labels) and labels[index] == name]
