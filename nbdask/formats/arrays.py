"""NumPy arrays and SciPy sparse matrices, in memory or saved. Nothing is unpickled."""

import math
from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from scipy import sparse

from nbdask.arrays import Array
from nbdask.checks import library_errors
from nbdask.errors import InputError
from nbdask.formats.columnar import columns_table, read_table
from nbdask.formats.decompression import check_zip_size
from nbdask.formats.limits import check_size
from nbdask.formats.matrices import MATRIX_FORMATS, lists_edges, matrix_records
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records
from nbdask.formats.tabular.table import Table
from nbdask.phrases import listed, quoted

_WIDEST_EDGE_ARRAY = 4
_SUITESPARSE_VARIABLE = "Problem.A"


def read_numpy(stream: IO[bytes], options: ReadOptions) -> Iterator[Records]:
    with library_errors("not a valid NumPy file"):
        stream.seek(0)
        if stream.read(2) == b"PK":
            check_zip_size(stream)
        stream.seek(0)
        loaded = np.load(stream, allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return read_array(loaded, options)
        if {"format", "shape"} <= set(loaded.files):
            check_size(int(loaded["shape"].max()))
            stream.seek(0)
            return _read_value(sparse.load_npz(stream), options)
        names = [name for name in loaded.files if name == options.variable] or loaded.files
        variables = {name: np.asarray(loaded[name]) for name in names}
    return read_variables(variables, options)


def read_variables(
    variables: dict[str, Any], options: ReadOptions, *, is_matlab: bool = False
) -> Iterator[Records]:
    """Yield the graphs of one variable, which is an array, a sparse matrix or a list of those."""
    name = _select_variable(variables, options.variable)
    for records in _read_value(variables[name], options, is_matlab=is_matlab):
        if len(variables) > 1 or is_matlab:
            records.format += f", {'MATLAB ' * is_matlab}variable {quoted(name)}"
        yield records


def is_numeric(value: Any) -> bool:
    return (isinstance(value, np.ndarray) or sparse.issparse(value)) and value.dtype.kind in "biuf"


def _select_variable(variables: dict[str, Any], name: str | None) -> str:
    """Return `name`, or else the only array, or else the only square one beside node attributes."""
    if not variables:
        raise InputError("the file holds no numeric array")
    choices = listed(list(variables), 12)
    if name is not None and name not in variables:
        raise InputError(f"no array is called {quoted(name)}: choose from {choices}")
    if name is not None or _SUITESPARSE_VARIABLE in variables:
        return name or _SUITESPARSE_VARIABLE
    shapes = {
        key: (len(value), *value[0].shape) if isinstance(value, list) else value.shape
        for key, value in variables.items()
    }
    shapes = {key: shape for key, shape in shapes.items() if math.prod(shape) > 1} or shapes
    if len(shapes) == 1:
        return next(iter(shapes))
    squares = [key for key, shape in shapes.items() if len(shape) > 1 and _has_square_sides(shape)]
    if len(squares) == 1 and all(
        set(shape) & set(shapes[squares[0]]) and not _may_list_edges(variables[key])
        for key, shape in shapes.items()
    ):
        return squares[0]
    raise InputError(f"the file holds more than one array: pass --variable with one of {choices}")


def _may_list_edges(value: Any) -> bool:
    is_pairs = isinstance(value, np.ndarray) and value.ndim == 2 and 2 in value.shape
    return is_pairs and is_numeric(value) and np.array_equal(value, np.round(value))


def _has_square_sides(shape: tuple[int, ...]) -> bool:
    return shape[0] == shape[1] > 1 or shape[-2] == shape[-1] > 1


def _read_value(value: Any, options: ReadOptions, *, is_matlab: bool = False) -> Iterator[Records]:
    if isinstance(value, list):
        return _read_matrices(value, options, is_matlab)
    if not sparse.issparse(value):
        return read_array(value, options, is_matlab=is_matlab)
    return iter([_read_matrix(value, options, is_matlab)])


def read_array(array: Array, options: ReadOptions, *, is_matlab: bool = False) -> Iterator[Records]:
    """A row per edge, a column per edge as in PyTorch Geometric, a matrix, or a stack of matrices.

    MATLAB numbers nodes from 1, and stacks matrices along the last axis.
    """
    if array.ndim > 1 and not array.size and max(array.shape) > _WIDEST_EDGE_ARRAY:
        raise InputError(f"an array of shape {array.shape} is empty")
    if is_matlab and array.ndim == 2 and 1 in array.shape:
        raise InputError(f"a vector of shape {array.shape} is neither a matrix nor an edge list")
    if array.ndim == 3 and is_numeric(array) and array.size:
        axis = _find_stack_axis(array, options, default=2 if is_matlab else 0)
        return _read_matrices(np.moveaxis(array, axis, 0), options, is_matlab)
    if array.ndim == 2 and is_numeric(array):
        guessing = not (options.format == "edges" or options.columns or options.group_by)
        if options.format in MATRIX_FORMATS or (guessing and _is_matrix(array, options)):
            return iter([_read_matrix(array, options, is_matlab)])
    return read_table(array_table(array), options)


def _find_stack_axis(array: Array, options: ReadOptions, default: int) -> int:
    """Return the first or last axis: the one that leaves square, or else symmetric, matrices."""
    if options.says_two_mode:
        return default
    views = {axis: np.moveaxis(array, axis, 0) for axis in (default, 2 - default)}
    axes = [axis for axis, view in views.items() if view.shape[1] == view.shape[2]]
    if not axes:
        raise InputError(
            f"an array of shape {array.shape} is no stack of square matrices: "
            "pass --format incidence if they are two-mode"
        )
    symmetric = (
        axis for axis in axes if all(np.allclose(m, m.T, equal_nan=True) for m in views[axis])
    )
    return next(symmetric, axes[0]) if len(axes) > 1 else axes[0]


def _read_matrices(matrices: Any, options: ReadOptions, is_matlab: bool) -> Iterator[Records]:
    for number, matrix in enumerate(matrices, 1):
        try:
            records = _read_matrix(matrix, options, is_matlab)
        except InputError as error:
            raise type(error)(f"matrix {number}: {error}") from None
        records.member = str(number) * (len(matrices) > 1)
        yield records


def _read_matrix(matrix: Any, options: ReadOptions, is_matlab: bool) -> Records:
    if hasattr(matrix, "check_format"):
        with library_errors("not a valid sparse matrix"):
            matrix.check_format(full_check=True)
    elif isinstance(matrix, np.ndarray):
        matrix = np.ma.filled(matrix, 0)
    return matrix_records(matrix, options, first_label=int(is_matlab))


def _is_matrix(array: Array, options: ReadOptions) -> bool:
    n_rows, n_columns = array.shape
    if array.dtype == bool or n_rows == n_columns >= _WIDEST_EDGE_ARRAY:
        return True
    if n_rows > 2 and n_columns > _WIDEST_EDGE_ARRAY:
        if options.bipartite:
            return True
        if n_rows > n_columns and lists_edges(array):
            return False
        raise InputError(
            f"an array of {n_rows:,} rows and {n_columns:,} columns may be a two-mode matrix or a "
            "list of edges: say --format incidence or --format edges"
        )
    if array.shape == (2, 3) and array.dtype.kind in "iu" and not options.chooses_by_weight:
        raise InputError(
            "two rows of three numbers may be two weighted edges or three plain ones: "
            "say --format edges for two, or transpose the array for three"
        )
    is_symmetric = n_rows == n_columns > 1 and np.array_equal(array, array.T, equal_nan=True)
    # The path [[0, 1], [1, 2]] is symmetric too.
    return is_symmetric and (n_rows > 2 or array[0, 0] == array[1, 1])


def array_table(array: Array) -> Table:
    if array.dtype.names and array.ndim == 1:
        return columns_table([(name, array[name]) for name in array.dtype.names], "array")
    if array.ndim != 2:
        raise InputError(f"an array of edges or a matrix has two dimensions, not {array.ndim}")
    columns = array if len(array) == 2 and array.shape[1] > 3 else array.T
    return columns_table(
        [(str(at), column) for at, column in enumerate(np.asarray(columns))], "array"
    )
