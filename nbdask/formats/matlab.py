"""MATLAB files: through SciPy up to version 7, and through h5py for version 7.3."""

from collections.abc import Iterator
from typing import IO, Any

import numpy as np
from scipy import sparse

from nbdask.checks import library_errors
from nbdask.errors import InputError, missing_extra
from nbdask.formats.arrays import is_numeric, read_variables
from nbdask.formats.decompression import get_packed_size
from nbdask.formats.limits import BoundedReader, check_nesting, check_unpacked
from nbdask.formats.matlab_validation import validate_elements
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records


def read_matlab(stream: IO[bytes], options: ReadOptions) -> Iterator[Records]:
    from scipy.io import matlab

    with library_errors("not a valid MATLAB file"):
        packed_size = get_packed_size(stream)
        stream.seek(0)
        major_version, _ = matlab.matfile_version(stream)
        if major_version == 2:
            variables = _Hdf5Loader(packed_size).load_file(stream, options.variable)
        else:
            if major_version == 1:
                validate_elements(stream, packed_size)
            variables = {
                path: array
                for name, value in matlab.loadmat(BoundedReader(stream), spmatrix=False).items()
                if not name.startswith("__")
                for path, array in _flatten_value(name, value)
            }
    return read_variables(variables, options, is_matlab=True)


def _flatten_value(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield each numeric array by its dotted path. A cell array of such arrays is a list."""
    check_nesting(name.count("."))
    if is_numeric(value):
        yield name, value
    elif isinstance(value, np.ndarray) and value.dtype.names:
        for field in value.dtype.names:
            yield from _flatten_value(f"{name}.{field}", value[field])
    elif isinstance(value, np.ndarray) and value.dtype == object and value.size:
        cells = list(value.ravel("F"))
        if len(cells) == 1:
            yield from _flatten_value(name, cells[0])
        elif all(map(is_numeric, cells)):
            yield name, cells


class _Hdf5Loader:
    """Loads numeric arrays, and checks their total declared size before each allocation."""

    def __init__(self, packed_size: int) -> None:
        try:
            import h5py
        except ImportError:
            raise missing_extra("a MATLAB 7.3 file", "h5py", "matlab") from None
        self._h5py, self._packed_size, self._total_size = h5py, packed_size, 0

    def load_file(self, stream: IO[bytes], variable: str | None) -> dict[str, Any]:
        with self._h5py.File(stream) as file:
            nodes: dict[str, Any] = {}
            # This follows no link to another file, and visits an object only once.
            file.visititems(lambda path, node: nodes.update({path.replace("/", "."): node}))
            names = [variable] if variable in nodes else nodes
            values = {
                name: self._load_value(nodes[name])
                for name in names
                if not name.startswith("#") and "MATLAB_sparse" not in nodes[name].parent.attrs
            }
        return {name: value for name, value in values.items() if value is not None}

    def _load_value(self, node: Any, *, is_cell: bool = False) -> Any:
        """Return an array, a list of arrays, or None for any other type."""
        if "MATLAB_sparse" in node.attrs:
            return self._load_sparse(node)
        if not isinstance(node, self._h5py.Dataset) or "MATLAB_empty" in node.attrs:
            return None
        if node.dtype.kind in "biuf" and node.attrs.get("MATLAB_class") not in (b"char", "char"):
            return self._load_dataset(node).T
        if is_cell or not self._h5py.check_ref_dtype(node.dtype):
            return None
        references = self._load_dataset(node).ravel()
        cells = [self._load_value(node.file[item], is_cell=True) for item in references]
        return None if any(cell is None for cell in cells) else cells

    def _load_sparse(self, group: Any) -> Any:
        data, indices, indptr = (
            self._load_dataset(group[name])
            if isinstance(group.get(name, getlink=True), self._h5py.HardLink)
            else np.empty(0, np.int64)  # A matrix of zeros has only "jc".
            for name in ("data", "ir", "jc")
        )
        shape = int(group.attrs["MATLAB_sparse"]), len(indptr) - 1
        return sparse.csc_array((data, indices.astype(np.int64), indptr.astype(np.int64)), shape)

    def _load_dataset(self, dataset: Any) -> Any:
        if dataset.external or dataset.is_virtual:
            raise InputError(f"the data of {dataset.name} is in another file")
        self._total_size += dataset.nbytes
        check_unpacked(self._total_size, self._packed_size)
        return np.asarray(dataset[()])
