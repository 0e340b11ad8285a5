"""Distances between named graphs, and the files that they are written to."""

from __future__ import annotations

import io
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, Protocol, TextIO

import numpy as np
from numpy.typing import DTypeLike

from nbdask import display
from nbdask.arrays import Array, Reals
from nbdask.checks import did_you_mean
from nbdask.errors import InputError, missing_extra
from nbdask.phrases import recipe_text
from nbdask.tables import Destination, atomic_output, check_output, csv_field

if TYPE_CHECKING:
    import dask.array
    import pandas
    import xarray

_BLOCK_CELLS = 1 << 22
"""Cells held at once while writing."""
_TEXT_CELLS = 1 << 17
"""Cells turned into text at once."""
_DASK_CHUNK = 2048
_SHOWN = 5
_BY_NAME_ONLY = "look up names, as in matrix['a', 'b'], or index matrix.values"


class Cells(Protocol):
    """A two-dimensional array that may read only the slices that it is asked for."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype[Any]: ...

    def __getitem__(self, key: tuple[slice, slice], /) -> Any: ...


class DistanceMatrix:
    """Distances between named graphs: a symmetric square, or one set against another.

    `m["a", "b"]` is a distance, `m["a"]` a row as a Series, and `m[["a", "b"]]` the matrix of
    those graphs. A matrix from a store stays there until `values` or a conversion asks for all of
    it. Lookups, `to_dask` and `write` work on a matrix larger than memory.

    >>> matrix = DistanceMatrix(np.array([[0, 1.5], [1.5, 0]]), ["a", "b"])
    >>> matrix["a", "b"]
    1.5
    >>> matrix.to_pandas().loc["b"].tolist()
    [1.5, 0.0]
    """

    def __init__(
        self,
        values: Cells,
        names: Iterable[str],
        columns: Iterable[str] | None = None,
        recipe: Mapping[str, Any] | None = None,
        metadata: pandas.DataFrame | Callable[[], pandas.DataFrame] | None = None,
    ) -> None:
        """`metadata` is a table indexed by name, or a function that makes one when it is needed."""
        self.names = _distinct(names)
        """The graph of each row."""
        self.columns = self.names if columns is None else _distinct(columns)
        """The graph of each column."""
        self.recipe = dict(recipe or {})
        """The measure's name and parameters."""
        self._cells, self._metadata = values, metadata
        if tuple(values.shape) != self.shape:
            raise InputError(f"names for shape {self.shape} do not fit values of {values.shape}")

    @property
    def shape(self) -> tuple[int, int]:
        """The numbers of rows and of columns."""
        return len(self.names), len(self.columns)

    @cached_property
    def values(self) -> Reals:
        """The whole matrix, in memory."""
        return self._read(slice(None), slice(None))

    @cached_property
    def metadata(self) -> pandas.DataFrame:
        """A row for each graph, rows first, with what its corpus knew of it."""
        import pandas

        given = self._metadata() if callable(self._metadata) else self._metadata
        names = list(dict.fromkeys([*self.names, *self.columns]))
        return pandas.DataFrame(given).reindex(pandas.Index(names, dtype=str, name="name"))

    def __len__(self) -> int:
        return len(self.names)

    def __contains__(self, name: object) -> bool:
        return any(name in known for known in self._positions)

    def __getitem__(self, key: Any) -> Any:
        if isinstance(key, tuple) and all(np.ndim(part) == 2 for part in key):
            return self.values[key]  # From `numpy.ix_`, as scikit-learn cuts out its folds.
        if isinstance(key, tuple) and len(key) == 2:
            row, column = self._place(0, key[0]), self._place(1, key[1])
            return float(self._read(slice(row, row + 1), slice(column, column + 1))[0, 0])
        if isinstance(key, str):
            row = self._place(0, key)
            return self._frame(self._read(slice(row, row + 1), slice(None)), [key]).loc[key]
        if isinstance(key, tuple) or not isinstance(key, Iterable):
            raise TypeError(_BY_NAME_ONLY)
        return self._among(list(key))

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.array(self.values, dtype, copy=copy)

    def __repr__(self) -> str:
        recipe = f", {recipe_text(self.recipe)}" * bool(self.recipe)
        return f"DistanceMatrix({len(self.names):,} × {len(self.columns):,}{recipe})"

    def _repr_html_(self) -> str:
        corner = self._read(*(slice(0, min(_SHOWN, length)) for length in self.shape))
        more = ["…"] * (len(self.columns) > _SHOWN)
        rows = ([name, *row, *more] for name, row in zip(self.names, corner.tolist(), strict=False))
        return display.card(
            f"DistanceMatrix, {len(self.names):,} × {len(self.columns):,}",
            {"measure": recipe_text(self.recipe), "metadata": ", ".join(self._fields)},
            display.table(["", *self.columns[:_SHOWN], *more], rows, len(self)),
        )

    def to_pandas(self, *by: str) -> pandas.DataFrame:
        """A table with the names as its index and columns, and the recipe as its `attrs`.

        Columns of `metadata` that are named in `by` become outer levels of both, to group by.
        """
        import pandas

        if by:
            check_columns(by, self._fields)
        frame = self._frame(self.values, self.names)
        if by:
            frame.index, frame.columns = (
                pandas.MultiIndex.from_frame(self.metadata.loc[axis].reset_index()[[*by, "name"]])
                for axis in (self.names, self.columns)
            )
        frame.attrs.update(self.recipe)
        return frame

    def to_xarray(self) -> xarray.DataArray:
        """An array along `graph_i` and `graph_j`, with the recipe as its attributes.

        A column `year` of `metadata` gives the coordinates `year_i` and `year_j`.
        """
        try:
            import xarray
        except ImportError as error:
            raise missing_extra("to_xarray", "xarray", "xarray") from error

        coordinates: dict[str, Any] = {}
        for axis, names in (("i", self.names), ("j", self.columns)):
            for field, cells in self.metadata.loc[names].items():
                coordinates[f"{field}_{axis}"] = (f"graph_{axis}", cells.to_numpy())
            coordinates[f"graph_{axis}"] = names
        dimensions = "graph_i", "graph_j"
        return xarray.DataArray(self.values, coordinates, dimensions, "distance", self.recipe)

    def to_dask(self) -> dask.array.Array:
        """A lazy array, which reads nothing until it is computed."""
        import dask.array

        lazy: dask.array.Array = dask.array.from_array(  # type: ignore[no-untyped-call]
            _DaskSource(self._cells), _DASK_CHUNK, name=False, fancy=False, meta=np.empty((0, 0))
        )
        return lazy

    def write(self, path: Destination) -> None:
        """Save as `.csv`, `.parquet` or `.npy`, to the last bit. The file appears whole or not.

        CSV and Parquet have a column `name`, then a column for each graph. `.npy` has no names.
        """
        path = check_destination(path)
        with atomic_output(path) as stream:
            _WRITERS[path.suffix.lower()](self, stream)

    def write_csv(self, stream: TextIO) -> None:
        """Write CSV to an open text stream, with names in the header and the first column."""
        stream.write(",".join(map(csv_field, ["name", *self.columns])) + "\n")
        for names, block in self._blocks():
            lines = zip(names, _csv_rows(block), strict=True)
            stream.writelines(f"{csv_field(name)}{row}\n" for name, row in lines)

    @cached_property
    def _positions(self) -> list[dict[str, int]]:
        return [{name: i for i, name in enumerate(axis)} for axis in (self.names, self.columns)]

    def _place(self, axis: int, name: str) -> int:
        if not isinstance(name, str):
            raise TypeError(_BY_NAME_ONLY)
        if name not in (known := self._positions[axis]):
            raise KeyError(f"the matrix has no graph named {name!r}{did_you_mean(name, known)}")
        return known[name]

    def _among(self, names: list[str]) -> DistanceMatrix:
        is_square = self.names == self.columns
        rows = np.array([self._place(0, name) for name in names], np.int64)
        columns = rows if is_square else np.arange(len(self.columns))
        values, height = np.empty((len(rows), len(columns))), self._block_height
        for start in np.unique(rows // height * height).tolist():
            inside = (start <= rows) & (rows < start + height)
            block = self._read(slice(start, rows[inside].max() + 1), slice(None))
            values[inside] = block[np.ix_(rows[inside] - start, columns)]
        others = None if is_square else self.columns
        return DistanceMatrix(values, names, others, self.recipe, self._metadata)

    @property
    def _block_height(self) -> int:
        """A power of two, which keeps blocks in step with the chunks of a store."""
        return 1 << max(1, _BLOCK_CELLS // max(1, len(self.columns))).bit_length() - 1

    @property
    def _fields(self) -> list[str]:
        return [] if self._metadata is None else [str(field) for field in self.metadata.columns]

    def _read(self, rows: slice, columns: slice) -> Reals:
        return np.asarray(self._cells[rows, columns], np.float64)

    def _blocks(self) -> Iterator[tuple[list[str], Reals]]:
        height = self._block_height
        for start in range(0, len(self), height):
            rows = slice(start, min(start + height, len(self)))
            yield self.names[rows], np.ascontiguousarray(self._read(rows, slice(None)))

    def _frame(self, values: Reals, names: list[str]) -> pandas.DataFrame:
        import pandas

        return pandas.DataFrame(values, pandas.Index(names, dtype=str, name="name"), self.columns)

    def _save_csv(self, stream: BinaryIO) -> None:
        # A file name that is not valid UTF-8 is written as the bytes that it was.
        text = io.TextIOWrapper(stream, "utf-8", "surrogateescape", newline="")
        self.write_csv(text)
        text.detach()

    def _save_npy(self, stream: BinaryIO) -> None:
        header = {"descr": np.dtype(np.float64).str, "fortran_order": False, "shape": self.shape}
        np.lib.format.write_array_header_1_0(stream, header)
        for _, block in self._blocks():
            stream.write(block.data)

    def _save_parquet(self, stream: BinaryIO) -> None:
        import pyarrow
        from pyarrow import parquet

        # The schema's metadata lets pandas restore the index, which pandas itself puts last.
        schema = pyarrow.Schema.from_pandas(self._frame(np.empty((0, len(self.columns))), []))
        index = schema.field(len(self.columns)).with_type(pyarrow.string())
        schema = schema.remove(len(self.columns)).insert(0, index)
        options = {"use_dictionary": False, "write_statistics": False}
        with parquet.ParquetWriter(stream, schema, **options) as writer:
            for names, block in self._blocks():
                flat = pyarrow.array(block.ravel("F"))
                columns = [flat.slice(i, len(names)) for i in range(0, len(flat), len(names))]
                writer.write_table(pyarrow.table([names, *columns], schema=schema))


_WRITERS = {
    ".csv": DistanceMatrix._save_csv,
    ".parquet": DistanceMatrix._save_parquet,
    ".npy": DistanceMatrix._save_npy,
}


def check_destination(path: Destination) -> Path:
    """Refuse, before any work, a path that `DistanceMatrix.write` would refuse after it."""
    return check_output(path, _WRITERS)


def check_columns(asked: Iterable[str], known: list[str]) -> None:
    if unknown := [name for name in asked if name not in known]:
        held = ", ".join(known) or "no columns"
        raise InputError(f"no column {unknown[0]!r} in the metadata, which has {held}")


class _DaskSource:
    """Cells that take whole numbers as well as slices, since Dask passes a user's index on."""

    ndim = 2

    def __init__(self, cells: Cells) -> None:
        self.cells, self.shape, self.dtype = cells, cells.shape, cells.dtype

    def __getitem__(self, key: tuple[slice | int, slice | int]) -> Array:
        rows, columns = (at if isinstance(at, slice) else slice(at, at + 1) for at in key)
        kept_axes = tuple(slice(None) if isinstance(at, slice) else 0 for at in key)
        return np.asarray(np.asarray(self.cells[rows, columns])[kept_axes])


def _csv_rows(block: Reals) -> Iterator[str]:
    """Each row with a comma before every number, in the fewest digits that read back exactly."""
    height, width = block.shape
    if block.size < _TEXT_CELLS:  # Done before Arrow would have loaded.
        yield from ("".join(f",{value!r}" for value in row) for row in block.tolist())
        return

    import pyarrow
    from pyarrow import compute

    def wrap(kind: Any, length: int, *parts: Any) -> Any:  # `pyarrow.array` would import pandas.
        return pyarrow.Array.from_buffers(kind, length, [None, *map(pyarrow.py_buffer, parts)])

    comma = wrap(pyarrow.string(), 1, np.array([0, 1], np.int32), b",")[0]
    step = max(1, _TEXT_CELLS // width)
    for start in range(0, height, step):
        cells = block[start : start + step].ravel()
        digits = wrap(pyarrow.float64(), len(cells), cells).cast(pyarrow.string())
        bounds = np.arange(0, len(cells) + 1, width, dtype=np.int32)
        rows = pyarrow.ListArray.from_arrays(wrap(pyarrow.int32(), len(bounds), bounds), digits)
        yield from (f",{row}" for row in compute.binary_join(rows, comma).to_pylist())


def _distinct(names: Iterable[str]) -> list[str]:
    listed = [str(name) for name in names]
    if len(set(listed)) < len(listed):
        raise InputError(f"two graphs are named {Counter(listed).most_common(1)[0][0]!r}")
    return listed
