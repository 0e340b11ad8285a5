"""Computing the distances that a request lacks."""

from collections import deque
from functools import cache, partial

import numpy as np

from nbdask.arrays import Integers, Reals
from nbdask.corpus.describing import is_tame, read_descriptions, shelf_of
from nbdask.corpus.job import Job
from nbdask.errors import NbdaskError
from nbdask.execution import Task
from nbdask.execution.blocks import Block, cover
from nbdask.execution.tasks import Descriptions, compare_blocks
from nbdask.measures import Description, Measure
from nbdask.store import Distances, MatrixView, Request, Store
from nbdask.store.requests import Tile, count_cells

_TASK_PAIRS = 1 << 19
_TASK_VALUES = 1 << 20
"""With the pairs, this bounds the bytes that go to and from a worker, whatever the measure."""
_LIGHT_VALUES = 1000
"""Descriptions up to this long are compared in milliseconds and megabytes."""


def distances_of(store: Store, measure: Measure) -> Distances:
    descriptions = store.group("descriptions", measure.description_recipe)
    return store.distances(store.group("distances", measure.distance_recipe, descriptions))


def compare(job: Job, measure: Measure, request: Request) -> MatrixView:
    """The requested distances, all in the store. The graphs must have been described."""
    distances = distances_of(job.store, measure)
    is_enrolled = distances.slot_of.keys() >= {*request.rows, *request.columns}
    if not is_enrolled or next(distances.gaps(request), None):
        job.start_writing()
        distances.enrol(request)
        stage = _Comparing(job, measure, request)
        job.work_through("comparing", stage)
        if stage.trouble:
            raise NbdaskError(stage.trouble)
    rows, columns = distances.slots(request.rows), distances.slots(request.columns)
    return MatrixView(distances.matrix, rows, columns)


class _Comparing:
    """Tiles are opened one by one as workers come free, so memory does not grow with the matrix."""

    def __init__(self, job: Job, measure: Measure, request: Request) -> None:
        self._job, self._measure = job, measure
        self._shelf = shelf_of(job.store, measure)
        self._distances = distances_of(job.store, measure)
        keys = list({*request.rows, *request.columns})
        self._lengths = np.zeros(len(self._distances.keys), np.int64)
        self._lengths[self._distances.slots(keys)] = [self._shelf.length(key) for key in keys]
        self._pair_seconds = max(
            1e-9, measure.compare_seconds(int(self._lengths.sum()) / len(keys))
        )
        self._is_light = bool(self._lengths.max() <= _LIGHT_VALUES)
        self._total = self._distances.count_missing(request)
        self._taken = self._done = 0
        self._gaps = self._distances.gaps(request)
        self._blocks: deque[tuple[Tile, Block]] = deque()
        self.trouble: str | None = None

    @property
    def seconds_left(self) -> float:
        return (self._total - self._taken) * self._pair_seconds

    @property
    def counts(self) -> tuple[int, int]:
        return self._done, self._total

    def suits_threads(self) -> bool:
        return self._is_light and is_tame(self._measure)

    def take(self, seconds: float) -> Task | None:
        most_pairs = min(max(1, int(seconds / self._pair_seconds)), _TASK_PAIRS)
        batch: list[tuple[Tile, Block]] = []
        n_pairs = n_values = 0
        while self._blocks or self._open_next_tile():
            tile, block = self._blocks[0]
            size = sum(int(self._lengths[slots].sum()) for slots in self._slots(tile, block))
            fits = n_pairs + block.n_pairs <= most_pairs and n_values + size <= _TASK_VALUES
            if batch and not fits:
                break
            self._blocks.popleft()
            if fits or block.n_pairs == 1:
                batch.append((tile, block))
                n_pairs, n_values = n_pairs + block.n_pairs, n_values + size
            else:
                self._blocks.extendleft((tile, part) for part in reversed(block.split()))
        self._taken += n_pairs
        return self._task(batch) if batch else None

    def _open_next_tile(self) -> bool:
        for tile, missing in self._gaps:
            values, is_symmetric = self._distances.read_tile(tile), tile[0] == tile[1]
            # After a kill a tile may hold more than its coverage admits, and that is kept.
            found = missing & ~np.isnan(values)
            self._total -= count_cells(tile, found)
            if is_symmetric:
                involved = np.flatnonzero(missing.diagonal())
                values[involved, involved] = 0.0
            if is_symmetric or found.any():
                self._distances.replace_tile(tile, values)
            blocks = cover(missing & ~found, is_symmetric=is_symmetric)
            self._blocks.extend((tile, block) for block in blocks)
            self._job.commit_if_due()
            if self._blocks:
                return True
        return False

    def _task(self, batch: list[tuple[Tile, Block]]) -> Task:
        n_pairs = sum(block.n_pairs for _, block in batch)
        return Task(
            f"{n_pairs:,} distances",
            n_pairs * self._pair_seconds,
            partial(compare_blocks, self._descriptions(batch), self._measure),
            finish=partial(self._finish, batch),
            fail=partial(self._fail, n_pairs),
        )

    def _descriptions(
        self, batch: list[tuple[Tile, Block]]
    ) -> list[tuple[list[Description], list[Description] | None]]:
        keys = self._distances.keys

        @cache  # Neighbouring tiles share a side, which is then read and sent once.
        def side(slots: tuple[int, ...]) -> Descriptions:
            return Descriptions(read_descriptions(self._shelf, [keys[slot] for slot in slots]))

        sides = ([side(tuple(slots.tolist())) for slots in self._slots(*item)] for item in batch)
        return [(rows, columns[0] if columns else None) for rows, *columns in sides]

    def _slots(self, tile: Tile, block: Block) -> list[Integers]:
        sides = zip(tile, block, strict=True)
        return [i * self._distances.side + inner for i, inner in sides if inner is not None]

    def _finish(
        self, batch: list[tuple[Tile, Block]], results: list[tuple[Reals, str | None]]
    ) -> None:
        for (tile, block), (values, cause) in zip(batch, results, strict=True):
            cells = block.cells
            if block.columns is None:
                values = np.triu(values, 1) + np.triu(values, 1).T
            stored = self._distances.open_tile(tile)
            stored[cells] = values
            if tile[0] == tile[1]:
                stored.T[cells] = values
            self._job.commit_if_due()
            self._done += block.n_pairs
            n_lacking = int(np.isnan(values).sum()) // (2 if block.columns is None else 1)
            self._job.run.compared += block.n_pairs - n_lacking
            if n_lacking and not self.trouble:
                self.trouble = f"cannot compare {self._first_lacking(tile, block, values)}: {cause}"

    def _fail(self, n_pairs: int, cause: str) -> None:
        self.trouble = self.trouble or f"a task of {n_pairs:,} distances failed: {cause}"

    def _first_lacking(self, tile: Tile, block: Block, values: Reals) -> str:
        slots, (row, column) = self._slots(tile, block), np.argwhere(np.isnan(values))[0]
        names = {
            member.content_hash: member.name for member in self._job.store.catalogue.in_order()
        }
        keys = (self._distances.keys[slot] for slot in (slots[0][row], slots[-1][column]))
        return " with ".join(names.get(key, key) for key in keys)
