"""What every analysis of a whole matrix checks first, and how its results become tables."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from nbdask.errors import InputError
from nbdask.matrix import DistanceMatrix
from nbdask.memory import require_memory

if TYPE_CHECKING:
    import pandas
    from numpy.typing import ArrayLike

type MatrixLike = DistanceMatrix | pandas.DataFrame | ArrayLike

_COPIES = 4
"""The most arrays of the matrix's size that an analysis holds at once."""
_ROUNDING = 1e-6
_BLOCK = 256


def as_square(matrix: MatrixLike) -> DistanceMatrix:
    """The distances among one set of graphs, in memory, or an error that says why they are not."""
    square = matrix if isinstance(matrix, DistanceMatrix) else _from_table(matrix)
    if not len(square) or square.names != square.columns:
        raise InputError("this needs distances among one set of graphs, the same on both axes")
    check_size(len(square))
    values = square.values
    least, most = values.min(), values.max()
    if not (least >= -_ROUNDING * most and np.isfinite(most)):
        raise InputError("distances must be finite and not negative")
    if values.diagonal().max() > _ROUNDING * most:
        raise InputError(
            "a graph's distance to itself must be 0: is this a matrix of similarities?"
        )
    for start in range(0, len(values), _BLOCK):
        band = slice(start, start + _BLOCK)
        if np.abs(values[start:, band] - values[band, start:].T).max() > _ROUNDING * most:
            raise InputError("distances must be symmetric")
    return square


def check_size(n_graphs: int) -> None:
    require_memory(_COPIES * 8 * n_graphs**2, f"the whole matrix of {n_graphs:,} graphs takes")


def beside_metadata(matrix: DistanceMatrix, columns: Mapping[str, Any]) -> pandas.DataFrame:
    """A row for each graph, with these columns and then the matrix's metadata."""
    import pandas

    table = pandas.DataFrame(columns, matrix.metadata.index)
    others = matrix.metadata.rename(columns={name: f"{name}_metadata" for name in columns})
    return pandas.concat([table, others], axis=1)


def _from_table(table: Any) -> DistanceMatrix:
    try:
        values = np.asarray(table, np.float64)
    except (TypeError, ValueError, KeyError):
        values = np.empty(0)
    if values.ndim != 2:
        kind = type(table).__name__
        raise InputError(f"give a matrix of distances, as `pairwise` returns, not this {kind}")
    axes = table.axes if hasattr(table, "axes") else map(range, values.shape)
    return DistanceMatrix(values, *axes)
