"""A value for each graph, in whichever way the user gives it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from nbdask.errors import InputError
from nbdask.matrix import check_columns

if TYPE_CHECKING:
    import pandas


def column_for(argument: str, given: Any, metadata: pandas.DataFrame) -> pandas.Series:
    """From a column of the metadata, a mapping or Series by name, or values in the graphs' order.

    >>> import pandas
    >>> column_for("groups", {2: "b", 9: "z"}, pandas.DataFrame(index=["1", "2"])).tolist()
    [nan, 'b']
    """
    import pandas

    if isinstance(given, str):
        check_columns([given], list(map(str, metadata.columns)))
        return metadata[given]
    is_table = isinstance(given, Mapping | pandas.Series)
    column = pandas.Series(list(given) if isinstance(given, Iterable) and not is_table else given)
    if isinstance(given, Mapping) or (is_table and _holds_names(column.index, metadata.index)):
        column = column.set_axis(column.index.map(str))
        if not column.index.isin(metadata.index).any():
            raise InputError(f"the keys of {argument} name no graph of the matrix")
        if column.groupby(level=0).nunique().max() > 1:
            raise InputError(f"{argument} gives one graph two values")
        return column[~column.index.duplicated()].reindex(metadata.index)
    if len(column) != len(metadata):
        wanted = f"a value for each of {len(metadata):,} graphs"
        raise InputError(f"{argument} needs {wanted}, not {len(column):,}, or values by name")
    return column


def _holds_names(index: pandas.Index, names: pandas.Index) -> bool:
    """pandas keeps any evenly spaced numbers as a range, be they positions or the graphs' ids."""
    import pandas

    if not isinstance(index, pandas.RangeIndex):
        return True
    is_default = index.name is None and (index.start, index.step) == (0, 1)
    return not is_default and bool(names.isin(index.map(str)).all())
