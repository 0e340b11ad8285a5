"""The group `graphs`: the catalogue as plain columns, for readers that have only Zarr or xarray."""

import json
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from nbdask.arrays import Array
from nbdask.store.catalogue import Catalogue
from nbdask.store.chunks import ChunkedArray, group_document
from nbdask.store.files import DamageError, Files, in_parallel

GROUP = "graphs"
OWN_COLUMNS = ("name", "content_hash", "n_nodes", "n_edges")
_CHUNK_LENGTH = 1 << 15


def table_of(catalogue: Catalogue) -> dict[str, list[Any]]:
    """A row for each graph in store order: its own columns, then all its metadata."""
    members = catalogue.in_order()
    table = {name: [getattr(member, name) for member in members] for name in OWN_COLUMNS}
    rows = [catalogue.metadata(member) for member in members]
    for name in dict.fromkeys(name for row in rows for name in row):
        table[_unused(name, table)] = [row.get(name) for row in rows]
    return table


def write_listing(files: Files, catalogue: Catalogue) -> None:
    """Replace the group. A column is hidden while it changes, so none is out of step."""
    old = {f"{GROUP}/{name}" for name in files.children(GROUP) if name != "zarr.json"}
    in_parallel(files.delete, [f"{path}/zarr.json" for path in old])
    files.barrier()
    columns = list(_columns(files, catalogue))
    # A column that has shrunk would keep the rows of removed graphs in its last chunks.
    n_chunks = -(-len(catalogue.members) // _CHUNK_LENGTH)
    has_shrunk = len(files.children(f"{GROUP}/name/c")) > n_chunks
    for path in old if has_shrunk else old - {array.path for array, _ in columns}:
        files.delete_folder(path)
    chunks = [(array, *chunk) for array, values in columns for chunk in _chunks(array, values)]
    in_parallel(lambda job: job[0].write(job[2], job[1]), chunks)
    files.barrier()
    documents = {array.path: array.document(graph=len(values)) for array, values in columns}
    in_parallel(
        lambda item: files.write(f"{item[0]}/zarr.json", json.dumps(item[1]).encode()),
        (documents | {GROUP: group_document()}).items(),
    )


def check_listing(files: Files, catalogue: Catalogue) -> Iterator[DamageError]:
    yield from check_document(files, GROUP, group_document())
    for array, values in _columns(files, catalogue):
        yield from check_document(files, array.path, array.document(graph=len(values)))
        for index, chunk in _chunks(array, values):
            try:
                if not np.array_equal(array.read(index), chunk, equal_nan=array.dtype != "str"):
                    yield array.damage("is out of date", index)
            except DamageError as damage:
                yield damage


def check_document(files: Files, path: str, expected: dict[str, Any]) -> Iterator[DamageError]:
    key = f"{path}/zarr.json"
    content = files.read(key)
    try:
        if json.loads(content or b"") == expected:
            return
    except ValueError:
        pass
    yield DamageError(files.location, key, "is not as it was written" if content else "is missing")


def _columns(files: Files, catalogue: Catalogue) -> Iterator[tuple[ChunkedArray, Array]]:
    taken = {"graph": None}
    for name, cells in table_of(catalogue).items():
        # A column's name is the user's text, and becomes a folder.
        folder = _unused(re.sub(r"[^\w -]|^_+", "_", name)[:60] or "_", taken)
        taken[folder] = None
        dtype, values = _typed(cells, is_text=name in OWN_COLUMNS[:2])
        yield ChunkedArray(files, f"{GROUP}/{folder}", dtype, (_CHUNK_LENGTH,)), values


def _unused(name: str, taken: dict[str, Any]) -> str:
    """A name that differs from the others even where a file system ignores case."""
    while name.casefold() in map(str.casefold, taken):
        name += "_"
    return name


def _typed(cells: list[Any], is_text: bool) -> tuple[str, Array]:
    kinds = set(map(type, cells))
    if not is_text and kinds <= {int} and all(abs(cell) < 2**63 for cell in cells):
        return "int64", np.array(cells, np.int64)
    if kinds == {bool}:
        return "bool", np.array(cells)
    if not is_text and kinds <= {int, float, type(None)}:
        return "float64", np.array(cells, np.float64)
    texts = ("" if cell is None else str(cell) for cell in cells)
    return "str", np.array([text.encode(errors="replace").decode() for text in texts], object)


def _chunks(array: ChunkedArray, values: Array) -> Iterator[tuple[int, Array]]:
    for index, start in enumerate(range(0, len(values), _CHUNK_LENGTH)):
        chunk, part = array.blank(), values[start : start + _CHUNK_LENGTH]
        chunk[: len(part)] = part
        yield index, chunk
