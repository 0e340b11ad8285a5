"""Values reach the graphs that they were meant for."""

import pandas as pd
import pytest

from nbdask.analysis.columns import column_for


@pytest.mark.parametrize(
    ("index", "names", "expected"),
    [
        (pd.RangeIndex(1, 4), "312", "cab"),
        (pd.RangeIndex(3, name="graph"), "201", "cab"),
        (pd.RangeIndex(3), "201", "abc"),
        (pd.RangeIndex(1, 4), "xyz", "abc"),
    ],
)
def test_a_range_of_ids_is_no_order(index, names, expected):
    column = column_for("groups", pd.Series(list("abc"), index), pd.DataFrame(index=list(names)))
    assert "".join(column) == expected
