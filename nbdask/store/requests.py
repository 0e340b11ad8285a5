"""Which distances are wanted, and where they fall among the tiles."""

from __future__ import annotations

from collections.abc import Iterator, Sequence, Set
from dataclasses import dataclass

import numpy as np

from nbdask.arrays import Booleans, Integers

type Tile = tuple[int, int]
"""A tile's row and column. Only tiles on or above the diagonal are named."""

_NEIGHBOURHOOD = 16
"""Tiles are visited in squares of this side, so that descriptions are reused while in memory."""


@dataclass(frozen=True)
class Rectangle:
    """Every row against every column, as content hashes."""

    rows: Sequence[str]
    columns: Sequence[str]

    @property
    def n_pairs(self) -> int:
        """Counting no distance twice, and none of a graph to itself."""
        rows, columns = set(self.rows), set(self.columns)
        shared = len(rows & columns)
        return len(rows) * len(columns) - shared * (shared + 1) // 2

    def among(self, keys: Set[str]) -> Rectangle:
        return Rectangle(
            *([key for key in side if key in keys] for side in (self.rows, self.columns))
        )

    @staticmethod
    def cut(rows: Integers, columns: Integers, side: int) -> Cells:
        return _RectangleCells(rows, columns, side)


@dataclass(frozen=True)
class Pairs:
    """Each row against the column in the same place."""

    rows: Sequence[str]
    columns: Sequence[str]

    @property
    def n_pairs(self) -> int:
        pairs = zip(self.rows, self.columns, strict=True)
        return len({frozenset(pair) for pair in pairs if pair[0] != pair[1]})

    def among(self, keys: Set[str]) -> Pairs:
        pairs = zip(self.rows, self.columns, strict=True)
        kept = [(row, column) for row, column in pairs if row in keys and column in keys]
        return Pairs([row for row, _ in kept], [column for _, column in kept])

    @staticmethod
    def cut(rows: Integers, columns: Integers, side: int) -> Cells:
        return _PairCells(rows, columns, side)


type Request = Rectangle | Pairs


class _RectangleCells:
    def __init__(self, rows: Integers, columns: Integers, side: int) -> None:
        self._is_row, self._is_column = marked = _marked(rows, columns, side)
        self.involved = marked[0] | marked[1]
        between = np.outer(self._is_row.sum(1), self._is_column.sum(1))
        shared = (self._is_row & self._is_column).sum(1)
        self._counts = between + between.T - np.outer(shared, shared)
        tiles = np.argwhere(np.triu(self._counts))
        self.tiles = tiles[np.lexsort((tiles // _NEIGHBOURHOOD).T[::-1])]
        np.fill_diagonal(self._counts, between.diagonal() - shared * (shared + 1) // 2)

    def mask(self, tile: Tile) -> Booleans:
        (i, j), is_row, is_column = tile, self._is_row, self._is_column
        wanted: Booleans = np.outer(is_row[i], is_column[j]) | np.outer(is_column[i], is_row[j])
        return wanted

    def count(self, tiles: Integers) -> int:
        return int(self._counts[tuple(tiles.T)].sum())


class _PairCells:
    def __init__(self, rows: Integers, columns: Integers, side: int) -> None:
        marked, self._side = _marked(rows, columns, side), side
        self.involved = marked[0] | marked[1]
        self._cells = {tile: cells for tile, _, cells in group_by_tile(rows, columns, side)}
        self.tiles = np.array(list(self._cells), np.int64).reshape(-1, 2)

    def mask(self, tile: Tile) -> Booleans:
        wanted = np.zeros((self._side, self._side), bool)
        wanted[self._cells[tile]] = True
        return wanted | wanted.T if tile[0] == tile[1] else wanted

    def count(self, tiles: Integers) -> int:
        return sum(count_cells((i, j), self.mask((i, j))) for i, j in tiles.tolist())


type Cells = _RectangleCells | _PairCells
"""A request in slots: a row for each of its tiles, the slots involved, and masks and counts."""


def group_by_tile(
    rows: Integers, columns: Integers, side: int
) -> Iterator[tuple[Tile, Integers, tuple[Integers, Integers]]]:
    """For each tile that holds some of these pairs: which they are, and their cells in it."""
    low, high = np.minimum(rows, columns), np.maximum(rows, columns)
    codes = (low // side) << 32 | high // side
    order = np.argsort(codes, kind="stable")
    for which in np.split(order, np.flatnonzero(np.diff(codes[order], prepend=-1)))[1:]:
        yield divmod(int(codes[which[0]]), 1 << 32), which, (low[which] % side, high[which] % side)


def count_cells(tile: Tile, cells: Booleans) -> int:
    """The distances that a mask on a tile stands for."""
    return int(np.count_nonzero(np.triu(cells, 1) if tile[0] == tile[1] else cells))


def _marked(rows: Integers, columns: Integers, side: int) -> Booleans:
    """Whether each slot is a row and whether it is a column, by tile and offset."""
    n_tiles = max(rows.max(initial=0), columns.max(initial=0)) // side + 1
    marked = np.zeros((2, n_tiles, side), bool)
    marked[0].flat[rows], marked[1].flat[columns] = True, True
    return marked
