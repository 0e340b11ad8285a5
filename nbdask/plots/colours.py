"""What a column of values looks like, in a plot and in the report. Nothing here draws."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from nbdask.analysis.columns import column_for
from nbdask.arrays import Integers, Reals

if TYPE_CHECKING:
    import pandas

PALETTE = ("#0072B2", "#E69F00", "#009E73", "#CC79A7", "#56B4E9", "#D55E00", "#000000")
"""Okabe and Ito's colours for colour-blind readers, less the yellow, which is faint on white."""
GREY, ALERT = "#A0A0A0", "#D55E00"
MOST_GROUPS = 14

_QUANTITIES = ("n_nodes", "n_edges")
_LOG_RATIO = 50


@dataclass(frozen=True)
class Groups:
    """Each item's place in `labels`. Rare and missing values share the last place, in grey."""

    title: str
    codes: Integers
    labels: list[str]
    colours: list[str]


@dataclass(frozen=True)
class Scale:
    """A number for each item, or NaN."""

    title: str
    values: Reals

    @property
    def is_logarithmic(self) -> bool:
        return bool(0 < _LOG_RATIO * np.nanmin(self.values) < np.nanmax(self.values))


def colouring(column: pandas.Series) -> Groups | Scale:
    """Groups for text and for a few whole numbers, such as classes; otherwise a scale.

    >>> import pandas
    >>> colouring(pandas.Series(["b", "a", None, "b"])).labels
    ['a', 'b', 'unknown']
    >>> colouring(pandas.Series([0.5, 900])).is_logarithmic
    True
    """
    title, column = "" if column.name is None else str(column.name), column.infer_objects()
    if column.dtype.kind in "iuf":
        values = column.to_numpy(float, na_value=np.nan)
        values = np.where(np.isfinite(values), values, np.nan)
        known = np.unique(values[~np.isnan(values)])
        is_class = len(known) <= MOST_GROUPS and not (known % 1).any()
        if len(known) > 1 and (title in _QUANTITIES or not is_class):
            return Scale(title, values)
    return grouping(column)


def grouping(column: pandas.Series) -> Groups:
    """The commonest values as groups, in their natural order."""
    cells = column.astype(object).map(text_of, na_action="ignore")
    counts = cells.value_counts().index.tolist()
    labels = sorted(counts[:MOST_GROUPS], key=_natural)
    places = {label: place for place, label in enumerate(labels)}
    codes = np.array([places.get(cell, len(labels)) for cell in cells], np.int64)
    colours = [PALETTE[place % len(PALETTE)] for place in range(len(labels))]
    if len(labels) in codes:
        labels.append("all others" if len(counts) > MOST_GROUPS else "unknown")
        colours.append(GREY)
    return Groups("" if column.name is None else str(column.name), codes, labels, colours)


def colour_column(colour: Any, metadata: pandas.DataFrame) -> pandas.Series:
    """What `column_for` takes, or a clustering."""
    import pandas

    from nbdask.analysis import Clustering

    if isinstance(colour, Clustering):
        colour = pandas.Series(colour.labels, colour.names, "category", "cluster")
    return column_for("color", colour, metadata)


def text_of(cell: object) -> str:
    """A value as it was given: a gap in a column turns its whole numbers into floats."""
    return str(cell).removesuffix(".0") if isinstance(cell, float) else str(cell)


def _natural(label: str) -> tuple[float, str]:
    return float(label) if label.removeprefix("-").isdecimal() else np.inf, label
