"""One measure's distances: a symmetric matrix in tiles, in which NaN means not computed."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from nbdask.arrays import Array, Booleans, Integers, Reals
from nbdask.store.chunks import ChunkedArray, Document
from nbdask.store.files import Files, in_parallel
from nbdask.store.log import Log
from nbdask.store.requests import Cells, Rectangle, Request, Tile, count_cells

_ROW, _COLUMN, _SOLID = 1, 2, 4
"""Bits of a tile's coverage, at each offset: that row has a cell; that column has a cell; every
such row has a cell in every such column, so that the coverage tells all without the tile."""
_COVERAGE_SIDE = 32


class Distances:
    """A graph gets its slot, a row and a column, when a distance of it is first asked for.

    So a subset of a large store fills few tiles, and tiles follow the order of the request.
    """

    def __init__(self, files: Files, path: str, rows: Log, tile_size: int) -> None:
        self.side, self._files, self._rows = tile_size, files, rows
        self.matrix = ChunkedArray(files, f"{path}/matrix", "float64", (tile_size, tile_size))
        block = (_COVERAGE_SIDE, _COVERAGE_SIDE, tile_size)
        self.coverage = ChunkedArray(files, f"{path}/coverage", "uint8", block)
        self._blocks: dict[Tile, Array] = {}
        self._unwritten: dict[Tile, Reals] = {}

    @cached_property
    def keys(self) -> list[str]:
        """The content hash in each slot."""
        return self._rows.read_text()

    @cached_property
    def slot_of(self) -> dict[str, int]:
        return {key: slot for slot, key in enumerate(self.keys)}

    @property
    def n_tiles(self) -> int:
        return -(-self._rows.length // self.side)

    @property
    def unwritten_bytes(self) -> int:
        return len(self._unwritten) * 8 * self.side**2

    def slots(self, keys: Iterable[str]) -> Integers:
        return np.array([self.slot_of[key] for key in keys], np.int64)

    def enrol(self, request: Request) -> None:
        """Give slots to the graphs that have none. They must be committed before any tile is."""
        keys = dict.fromkeys([*request.rows, *request.columns])
        new = [key for key in keys if key not in self.slot_of]
        self._start_coverage(self._rows.length, self._rows.length + len(new))
        start = self._rows.append_text(new)
        self.keys.extend(new)
        self.slot_of.update(zip(new, range(start, start + len(new)), strict=True))

    def count_missing(self, request: Request) -> int:
        """How many distances a request lacks, whether or not its graphs have slots."""
        enrolled = request.among(self.slot_of.keys())
        count = request.n_pairs - enrolled.n_pairs
        for wanted, tiles, is_begun in self._unfinished(enrolled):
            count += wanted.count(tiles[~is_begun])
            count += sum(count_cells(*gap) for gap in self._gaps_in(wanted, tiles[is_begun]))
        return count

    def gaps(self, request: Request) -> Iterator[tuple[Tile, Booleans]]:
        """The wanted cells that are not recorded. On the diagonal the mask is symmetric."""
        for wanted, tiles, _ in self._unfinished(request):
            yield from self._gaps_in(wanted, tiles)

    def open_tile(self, tile: Tile) -> Reals:
        """A tile to fill in. The next commit writes it; open it again after that."""
        if tile not in self._unwritten:
            self._unwritten[tile] = self.read_tile(tile)
        return self._unwritten[tile]

    def read_tile(self, tile: Tile) -> Reals:
        if tile in self._unwritten:
            return self._unwritten[tile]
        claimed = self.covered(tile)
        values = self.matrix.read(*tile) if claimed.any() else self.matrix.find(*tile)
        return self.matrix.blank() if values is None else self.checked(values, claimed, tile)

    def checked(self, values: Reals, claimed: Array, tile: Tile) -> Reals:
        """The values, if they hold at least what a coverage that was read before them claims."""
        rows, columns = claimed & _ROW > 0, claimed & _COLUMN > 0
        known = ~np.isnan(values)[rows][:, columns]
        is_whole = known.all() if claimed[0] & _SOLID else known.any(0).all() & known.any(1).all()
        if not is_whole:
            raise self.matrix.damage("is out of date", *tile)
        return values

    def covered(self, tile: Tile) -> Array:
        """A tile's coverage, as a view that can be written."""
        (i, row), (j, column) = (divmod(index, _COVERAGE_SIDE) for index in tile)
        coverage: Array = self._block(i, j)[row, column]
        return coverage

    def extent(self, tile: Tile) -> Rectangle:
        """The graphs whose rows and columns have any cell in a tile."""
        rows, columns = (
            [
                self.keys[slot]
                for slot in index * self.side + np.flatnonzero(self.covered(tile) & bit)
            ]
            for index, bit in zip(tile, (_ROW, _COLUMN), strict=True)
        )
        return Rectangle(rows, columns)

    def clear_coverage(self, block: Tile) -> None:
        self._blocks[block] = self.coverage.blank()
        self.coverage.write(self._blocks[block], *block, 0)

    def replace_tile(self, tile: Tile, values: Reals) -> None:
        self._unwritten[tile] = values

    def flush(self) -> None:
        """Write mirrors, then tiles, then coverage, so that none claims more than the last."""
        tiles = self._unwritten
        if not tiles:
            return
        in_parallel(self._write_mirror, tiles)
        self._files.barrier()
        in_parallel(lambda tile: self.matrix.write(tiles[tile], *tile), tiles)
        self._files.barrier()
        for tile, values in tiles.items():
            self.covered(tile)[:] = _coverage_of(values)
        blocks = {(i // _COVERAGE_SIDE, j // _COVERAGE_SIDE) for i, j in tiles}
        in_parallel(lambda block: self.coverage.write(self._blocks[block], *block, 0), blocks)
        self._files.barrier()
        self._unwritten = {}

    def coverage_blocks(self) -> Iterator[tuple[Tile, list[Tile]]]:
        """Each chunk of the coverage, with the tiles that it tells of."""
        starts = range(0, self.n_tiles, _COVERAGE_SIDE)
        spans = [range(start, min(start + _COVERAGE_SIDE, self.n_tiles)) for start in starts]
        for i, rows in enumerate(spans):
            for j, columns in enumerate(spans[i:], i):
                yield (i, j), [(row, column) for row in rows for column in columns if row <= column]

    def documents(self) -> dict[str, Document]:
        """The `zarr.json` of each array, by path."""
        n_slots, n_tiles = self._rows.length, self.n_tiles
        return {
            self.matrix.path: self.matrix.document(row=n_slots, column=n_slots),
            self.coverage.path: self.coverage.document(
                tile_row=n_tiles, tile_column=n_tiles, offset=self.side
            ),
        }

    def _start_coverage(self, old_slots: int, new_slots: int) -> None:
        """Every chunk of the coverage exists from the first, so that a lost one shows."""
        old, new = (-(-slots // (self.side * _COVERAGE_SIDE)) for slots in (old_slots, new_slots))
        in_parallel(self.clear_coverage, [(i, j) for j in range(old, new) for i in range(j + 1)])

    def _write_mirror(self, tile: Tile) -> None:
        if tile[0] != tile[1]:
            self.matrix.write(self._unwritten[tile].T, *tile[::-1])

    def _block(self, i: int, j: int) -> Array:
        if (i, j) not in self._blocks:
            self._blocks[i, j] = self.coverage.read(i, j, 0)
        return self._blocks[i, j]

    def _unfinished(self, request: Request) -> Iterator[tuple[Cells, Integers, Booleans]]:
        """The tiles of a request, less those that their coverage shows at a glance to be done.

        They come a chunk of the coverage at a time, with which of them hold anything.
        """
        wanted = request.cut(self.slots(request.rows), self.slots(request.columns), self.side)
        involved = wanted.involved.astype(np.uint8)
        as_rows, as_columns = involved * _ROW | _SOLID, involved * _COLUMN
        is_first = np.diff(wanted.tiles // _COVERAGE_SIDE, axis=0, prepend=-1).any(1)
        for tiles in np.split(wanted.tiles, np.flatnonzero(is_first))[1:]:
            block = self._block(*(tiles[0] // _COVERAGE_SIDE).tolist())
            coverage = block[tuple(tiles.T % _COVERAGE_SIDE)]
            is_open = ((as_rows[tiles[:, 0]] | as_columns[tiles[:, 1]]) & ~coverage).any(1)
            yield wanted, tiles[is_open], coverage[is_open].any(1)

    def _gaps_in(self, wanted: Cells, tiles: Integers) -> Iterator[tuple[Tile, Booleans]]:
        for i, j in tiles.tolist():
            missing = wanted.mask((i, j)) & ~self._known((i, j))
            if missing.any():
                yield (i, j), missing

    def _known(self, tile: Tile) -> Booleans:
        coverage = self.covered(tile)
        if coverage[0] & _SOLID or not coverage.any():
            return np.outer(coverage & _ROW > 0, coverage & _COLUMN > 0)
        return ~np.isnan(self.read_tile(tile))


def _coverage_of(values: Reals) -> Array:
    known = ~np.isnan(values)
    rows, columns = known.any(1), known.any(0)
    is_solid = 0 < np.count_nonzero(known) == rows.sum() * columns.sum()
    return np.asarray(rows * _ROW | columns * _COLUMN | is_solid * _SOLID, np.uint8)
