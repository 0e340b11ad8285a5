"""Adjacency and incidence matrices, from a table or from an array."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from nbdask.arrays import Array
from nbdask.errors import InputError
from nbdask.formats.limits import check_size
from nbdask.formats.matrix_cleaning import drop_margins, drop_missing_values
from nbdask.formats.numbering import number_nodes
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records, label_array, two_mode_labels
from nbdask.formats.tabular.cells import MISSING_WORDS, NUMBER, Cells
from nbdask.formats.tabular.names import one_spelling
from nbdask.formats.tabular.table import FEWEST_SAMPLE_ROWS, Table
from nbdask.formats.tabular.vocabulary import EPOCH_SECONDS, is_counter
from nbdask.phrases import listed

MATRIX_FORMATS = ("matrix", "incidence")
_WIDEST_EDGE_LIST = 8
_MARKS = dict.fromkeys(["x", "×", "✓", "✔", "*", "y", "yes", "true"], 1.0)
_MARKS |= dict.fromkeys(["", "0", "-", ".", "n", "no", "false"], 0.0)
_WHICH = "say --format matrix (rows and columns are the same nodes) or --format incidence"


@dataclass(frozen=True)
class Frame:
    """Which sides of a matrix carry labels."""

    header: bool
    stub: bool
    """Whether the first column names the rows."""


def find_frame(rows: list[list[str]], options: ReadOptions) -> Frame | None:
    """How these first rows of a table frame a matrix, or None if they are an edge list."""
    forced = options.format in MATRIX_FORMATS
    width = max(map(len, rows))
    small = width < 3 or (len(rows) < 3 and width <= 4)
    if not forced and (small or options.columns or options.group_by is not None):
        return None
    if (not rows[0][0] or rows[0][1 : len(rows)] == [row[0] for row in rows[1:]]) and _are_marks(
        cell for row in rows[1:] for cell in row[1:]
    ):
        rows = rows[:1] + [
            [row[0], *(f"{_MARKS[cell.lower()]:.0f}" for cell in row[1:])] for row in rows[1:]
        ]
    top, below = rows[0], [row[0] for row in rows[1:]]
    short = len(top) == width - 1 and not all(map(_is_value, top))
    names = top if short else top[1:]
    corner = short or (not top[0] and len(set(names)) == len(names) and all(names))
    numbered_columns, numbered_rows = _numbered_sides(rows, width)
    mirrored = names[: len(below)] == below and len(set(top)) == width and not _is_value(top[0])
    stub = corner or mirrored or numbered_rows or not all(map(_is_value, below))
    header = corner or mirrored or numbered_columns or not all(map(_is_value, top[stub:]))
    frame = Frame(header if options.header is None else options.header, stub)
    block = [(row + [""] * width)[frame.stub : width] for row in rows[frame.header :]]
    return frame if forced or (block and _is_matrix(block, frame, names, below, corner)) else None


def _numbered_sides(rows: list[list[str]], width: int) -> tuple[bool, bool]:
    """Whether the first row numbers the columns, and whether the first column numbers the rows."""
    top, side = rows[0], [row[0] for row in rows]
    if top[: len(side)] == side and len(set(top)) == width > 3:
        # The first row and column of any symmetric matrix look like this too.
        is_frame = {cell for row in rows[1:] for cell in row[1:]} <= {"0", "1"}
        return is_frame, is_frame
    one_wider = len(rows) == width - 1 or FEWEST_SAMPLE_ROWS <= len(rows) < width
    return is_counter(top) and len(rows) != width, is_counter(side) and one_wider


def _is_matrix(
    block: list[list[str]], frame: Frame, names: list[str], stubs: list[str], corner: bool
) -> bool:
    cells = {cell for row in block for cell in row}
    n_rows, n_columns = len(block), len(block[0])
    if frame.header and frame.stub:
        if len(set(stubs)) < len(stubs):
            return False
        if len(set(_folded(stubs)) & set(_folded(names))) > max(n_rows, n_columns) * 0.7:
            return True
    # One bad cell should be reported as such, not turn the matrix into an edge list.
    bad = [cell for cell in cells if not _is_value(cell)]
    if len(bad) > 1 or (bad and sum(row.count(bad[0]) for row in block) > 1):
        return False
    if corner and frame.header and (n_columns > 4 or not all(map(str.isdigit, stubs))):
        return True
    if n_columns < 3 or (n_columns == 3 != n_rows and not (frame.header or frame.stub)):
        return False
    values = {cell: _value(cell) for cell in cells}
    grid = np.array([[values[cell] for cell in row] for row in block])
    binary = set(values.values()) <= {0, 1}
    mostly_zero = frame.stub and (grid == 0).mean() > 0.3 and len(set(stubs)) == len(stubs)
    if binary or mostly_zero or (n_columns > _WIDEST_EDGE_LIST and n_rows <= n_columns):
        return True
    # Few lists have as many edges as columns, and fewer still so many zeros.
    is_bare_square = n_rows == n_columns > 3 and not frame.header
    if is_bare_square and (n_rows > 4 or (grid == 0).sum() > 3) and not lists_edges(grid):
        return True
    return 3 <= n_rows <= n_columns and _has_matrix_shape(grid)


def lists_edges(grid: Array) -> bool:
    """Whether two columns of ids, with no loop, precede one that is plainly of another kind."""
    ends, rest = grid[:, :2], grid[:, 2:]
    are_ids = np.isfinite(ends).all() and (ends % 1 == 0).all() and ends.min() >= 0
    if not are_ids or ends.max() < 2 or (ends[:, 0] == ends[:, 1]).any():
        return False
    is_constant = (rest == rest[0]) & (rest != 0)
    are_times = (rest >= EPOCH_SECONDS[0]) & (ends.max() < EPOCH_SECONDS[0])
    kinds = is_constant, are_times, np.isfinite(rest) & (rest != rest.round())
    return any(kind.all(axis=0).any() for kind in kinds)


def _has_matrix_shape(grid: Array) -> bool:
    square = grid[:, : len(grid)]
    if np.allclose(square, square.T) and (np.ptp(square.diagonal()) == 0 or len(grid) > 3):
        return True
    if (grid[:, :2] % 1 != 0).any(axis=0).all():
        return True
    if not square.diagonal().any() and grid.shape == (3, 3):
        raise InputError("three rows of three numbers: say --format matrix or --format edges")
    return not square.diagonal().any()


def _is_value(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell)) or cell.lower() in MISSING_WORDS or cell.lower() == "inf"


def _value(cell: str) -> float:
    value = float(cell.replace(",", ".")) if NUMBER.fullmatch(cell) else 0.0
    return value if abs(value) < 1e300 else 0.0


def read_matrix(table: Table, stub: bool, options: ReadOptions) -> Records:
    sample = [row[stub:] for row in table.sample]
    parse_cells = None
    if _are_marks(cell for row in sample for cell in row):
        parse_cells = _parse_marks
    elif all("".join(row[index : index + 1]).lower() == "x" for index, row in enumerate(sample)):
        parse_cells = _parse_crossed_numbers
    parts, row_names = [], []
    for batch in table.batches():
        grid = (
            np.column_stack([parse_cells(batch.column(i)) for i in range(stub, table.width)])
            if parse_cells
            else batch.grid(stub, table.width)
        )
        parts.append(sparse.coo_array(grid))
        row_names += batch.column(0).texts() if stub else []
    records = matrix_records(sparse.vstack(parts), options, row_names, table.names[stub:])
    records.format, records.notes = f"{records.format}, {table.format}", table.notes + records.notes
    return records


def _are_marks(cells: Iterable[str]) -> bool:
    """Return whether ties are marked by a word or symbol such as x, and none by a number."""
    distinct = {cell.lower() for cell in cells}
    return distinct <= _MARKS.keys() and any(map(_MARKS.get, distinct))


def _parse_marks(cells: Cells) -> Array:
    values = np.array([_MARKS.get(text.lower(), np.nan) for text in cells.texts()])
    cells.refuse(np.isnan(values), "{} is not a mark such as x, unlike the cells above it")
    return values


def _parse_crossed_numbers(cells: Cells) -> Array:
    """Return the numbers of a matrix whose diagonal is crossed out, with NaN for an x."""
    is_crossed = np.array([text.lower() == "x" for text in cells.texts()])
    is_number = ~is_crossed & (cells.lengths > 0)
    values = np.where(is_crossed, np.nan, 0)
    values[is_number] = cells[is_number].numbers()
    return values


def matrix_records(
    matrix: Any,
    options: ReadOptions,
    rows: list[str] | None = None,
    columns: list[str] | None = None,
    *,
    first_label: int = 0,
) -> Records:
    """The records of a sparse or dense matrix. Without names, nodes count from `first_label`."""
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf":
        raise InputError(
            f"a matrix has two dimensions of real numbers, not {matrix.ndim} of {matrix.dtype}"
        )
    check_size(max(matrix.shape))
    rows, columns = (list(map(one_spelling, names or [])) for names in (rows, columns))
    entries, rows, columns, notes = drop_margins(
        sparse.coo_array(matrix, dtype=np.float64, copy=True),
        rows,
        columns,
        is_explicit=options.format in MATRIX_FORMATS,
    )
    for names in (rows, columns):
        if len(set(names)) < len(names) or "" in names:
            raise InputError(f"each row and column needs a name of its own, unlike {listed(names)}")
    entries.eliminate_zeros()
    is_incidence = _is_incidence(entries, rows, columns, options)
    if rows or columns:
        records = _name_nodes(entries, rows, columns, is_incidence)
    else:
        shape = entries.shape if is_incidence else entries.shape[:1]
        records = number_nodes(np.column_stack(entries.coords), *shape, first_label=first_label)
    shape = (len(records.labels),) * 2
    _set_entries(
        records, _distinct_entries(sparse.coo_array((entries.data, records.ends.T), shape))
    )
    drop_missing_values(records)
    records.format = "incidence matrix" if is_incidence else "adjacency matrix"
    if not is_incidence:
        entries = sparse.coo_array((records.weights, records.ends.T), shape)
        if _is_asymmetric(entries):
            records.directed = bool(
                (entries.row < entries.col).any() and (entries.row > entries.col).any()
            )
        else:
            _set_entries(records, sparse.triu(entries))
    records.weighted = bool(np.any(records.weights != 1))
    records.from_matrix, records.notes = True, notes + records.notes
    return records


def _name_nodes(entries: Any, rows: list[str], columns: list[str], is_incidence: bool) -> Records:
    """Return the labels and ends of a matrix that has names on at least one side."""
    if is_incidence:
        left, right = (
            label_array(names or list(range(size)))
            for names, size in zip((rows, columns), entries.shape, strict=True)
        )
        ends = np.column_stack([entries.row, entries.col + len(left)])
        return Records(two_mode_labels(left, right), ends, n_left=len(left))
    if rows and set(rows) != set(columns) and len(set(_folded(rows))) == len(rows):
        spelt = dict(zip(_folded(rows), rows, strict=True))
        columns = [spelt.get(name, "") for name in _folded(columns)]
    targets = entries.col
    if rows and set(rows) == set(columns):
        position = {name: at for at, name in enumerate(rows)}
        targets = np.array([position[name] for name in columns])[targets]
    return Records(label_array(rows or columns), np.column_stack([entries.row, targets]))


def _set_entries(records: Records, entries: Any) -> None:
    entries.eliminate_zeros()
    records.ends, records.weights = np.column_stack(entries.coords), entries.data


def _distinct_entries(entries: Any) -> Any:
    """Return the entries in row order, with repeats added up. Without any, this needs no sort."""
    if (by_rows := entries.tocsr()).nnz == entries.nnz:
        return by_rows.tocoo(copy=False)
    entries.sum_duplicates()
    return entries


def _is_asymmetric(entries: Any) -> bool:
    """Correlations that were computed apart differ in their last digits."""
    matrix = entries.tocsr()
    return bool((abs(matrix - matrix.T) > 1e-9 * abs(matrix)).nnz)


def _is_incidence(entries: Any, rows: list[str], columns: list[str], options: ReadOptions) -> bool:
    """Whether rows and columns are different nodes."""
    n_rows, n_columns = entries.shape
    if options.says_two_mode:
        return True
    same = (
        not (rows and columns)
        or set(_folded(rows)) == set(_folded(columns))
        or _same_up_to_spelling(rows, columns)
    )
    if n_rows == n_columns and (same or options.format == "matrix"):
        return False
    if options.format == "matrix" or not (rows and columns):
        raise InputError(
            f"an adjacency matrix is square, and this has {n_rows:,} rows and "
            f"{n_columns:,} columns: if it is not cut short, say --format incidence"
        )
    if shared := sorted(set(rows) & set(columns)):
        raise InputError(
            f"only some names ({listed(shared, 3)}) are both a row and a column: {_WHICH}"
        )
    if n_rows == n_columns > 2 and not (_is_asymmetric(entries) and entries.diagonal().any()):
        raise InputError(
            f"the matrix looks one-mode, yet rows and columns have different names: {_WHICH}"
        )
    return True


def _folded(names: list[str]) -> list[str]:
    return [name.casefold() for name in names]


def _same_up_to_spelling(rows: list[str], columns: list[str]) -> bool:
    """R turns the column names 1 and "Ken Low" into X1 (or V1) and Ken.Low."""
    return [re.sub(r"\W", ".", row) for row in rows] == [
        re.sub(r"^[XV](?=\d)|(\W)", lambda match: "." if match[1] else "", name) for name in columns
    ]
