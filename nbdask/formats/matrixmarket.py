"""Matrix Market. SciPy's reader refuses the common banner with one %, and trusts the sizes."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

import numpy as np

from nbdask.arrays import Integers, Reals
from nbdask.errors import InputError
from nbdask.formats.counts import check_count, split_sizes
from nbdask.formats.limits import check_size
from nbdask.formats.matrix_cleaning import drop_missing_values
from nbdask.formats.numbering import number_nodes
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records
from nbdask.formats.tabular.rows import Rows
from nbdask.formats.text import numbered_lines


def read_matrix_market(stream: IO[bytes], options: ReadOptions) -> Iterator[Records]:
    top = next((line.lower() for _, line in numbered_lines(stream) if line.strip()), "")
    banner = set(top.split()) if re.match(r"\s*%+\s*matrixmarket", top) else {"general"}
    if "complex" in banner:
        raise InputError("complex entries are no weights of edges")
    is_array, is_general = "array" in banner, "general" in banner
    if is_array:
        sizes, line, blocks = split_sizes(stream, "rows and columns", range(2, 3))
    else:
        sizes, line, blocks = split_sizes(stream, "rows, columns and entries", range(3, 4))
    n_rows, n_columns = map(int, sizes[:2])
    n_entries = n_rows * n_columns if is_array else int(sizes[2])
    check_size(max(n_rows, n_columns), n_entries)
    if n_rows != n_columns and banner & {"symmetric", "skew-symmetric"}:
        raise InputError(f"line {line}: a symmetric matrix is square, and this is not")
    if is_array:
        ends, weights = _read_array(blocks, banner, n_rows, n_columns)
    else:
        ends, weights = _read_entries(blocks, banner, n_rows, n_columns)
        check_count(len(ends), n_entries, "entries")
    ends, weights = ends[weights != 0], weights[weights != 0]
    is_two_mode = n_rows != n_columns or (options.says_two_mode and is_general)
    records = number_nodes(ends, n_rows, n_columns * is_two_mode)
    # The other direction has the other sign, and a pair weighs as much as its heavier one.
    records.weights = np.abs(weights) if "skew-symmetric" in banner else weights
    if is_array:
        drop_missing_values(records)
    yield replace(
        records,
        weighted=bool(((weights != 1) & ~np.isnan(weights)).any()),
        directed=is_general and not is_two_mode,
        from_matrix=True,
        format="Matrix Market",
    )


def _read_entries(
    blocks: Iterator[Rows], banner: set[str], n_rows: int, n_columns: int
) -> tuple[Integers, Reals]:
    pairs, values = [], []
    for rows in blocks:
        row = rows.column(0).integers(1, n_rows, "a row")
        column = rows.column(1).integers(1, n_columns, "a column")
        pairs.append(np.column_stack([row - 1, column - 1]).astype(np.int32))
        third = rows.column(2)
        values.append(third.numbers())
        if banner & {"real", "integer"}:
            third.refuse(np.isnan(values[-1]), "{} is not a value")
    return np.concatenate(pairs), np.concatenate(values)


def _read_array(
    blocks: Iterator[Rows], banner: set[str], n_rows: int, n_columns: int
) -> tuple[Integers, Reals]:
    """The values go down the columns, from the diagonal if the matrix is symmetric."""
    values = np.concatenate([rows.cells_from(0)[0].numbers() for rows in blocks])
    if "general" in banner:
        check_count(len(values), n_rows * n_columns, "values")
        column, row = np.divmod(np.flatnonzero(values), n_rows or 1)
    else:
        skew = int("skew-symmetric" in banner)
        check_count(len(values), n_rows * (n_rows + 1) // 2 - skew * n_rows, "values")
        column, row = (side[values != 0] for side in np.triu_indices(n_rows, skew))
    return np.column_stack([row, column]), values[values != 0]
