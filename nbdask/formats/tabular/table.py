"""What edge lists, matrices and logs need of a table, whatever it is stored in."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import Protocol

import numpy as np

from nbdask.arrays import Array, Reals
from nbdask.formats.tabular.badrows import BadRows
from nbdask.formats.tabular.cells import Cells
from nbdask.formats.tabular.scanning import whole_numbers
from nbdask.formats.tabular.vocabulary import Kind, kind_of

SAMPLE_ROWS = 100
FEWEST_SAMPLE_ROWS = 6
"""Of a table so wide that more would take long."""


class Batch(Protocol):
    def __len__(self) -> int: ...

    def __getitem__(self, selection: Array) -> "Batch": ...

    def column(self, column: int) -> Cells: ...

    def grid(self, first: int, width: int) -> Reals: ...


@dataclass
class Table:
    names: list[str]
    """The header, or nothing."""
    sample: list[list[str]]
    """The first rows below the header, all of one width."""
    batches: Callable[[], Iterator[Batch]]
    """Each call reads the rows from the start."""
    format: str
    notes: list[str] = field(default_factory=list)
    delimiter: str = ""
    """Empty unless the table is text."""
    directed: bool = False
    undirected: bool = False
    """Whether the file declares that, so that a-b and b-a are parallel edges."""
    two_mode: bool = False
    has_removals: bool = False
    """Whether a row of weight -1 removes its edge, as in KONECT's dynamic networks."""
    layout: str = ""
    """How a log was read, once its columns are chosen."""
    review_names: Callable[[Array], list[str]] = lambda labels: []
    """Given the labels of some rows, raises if they show a wrong guess, or gives notes."""
    review_edges: Callable[[Array, Array], None] | None = None
    """Given the labels and the ends of every row, raises if they show a wrong guess."""
    bad_rows: BadRows | None = None
    """If set, `batches` skips the rows that it cannot read and records them there."""

    @property
    def width(self) -> int:
        return len(self.sample[0]) if self.sample else len(self.names)

    def sampled(self, column: int) -> list[str]:
        return [row[column] for row in self.sample]

    @cached_property
    def kinds(self) -> list[Kind]:
        """The type of each column of the sample."""
        return [kind_of(self.sampled(column)) for column in range(self.width)]

    def count_distinct(self, *columns: int) -> int:
        """Return the number of distinct combinations of these columns in the sample."""
        return len(set(zip(*map(self.sampled, columns), strict=True)))

    def compute_overlap(self, first: int, second: int) -> float:
        """Return the Jaccard index of the sampled values of two columns."""
        left, right = set(self.sampled(first)), set(self.sampled(second))
        return len(left & right) / len(left | right)

    def compute_block_overlaps(self, *columns: int) -> list[float]:
        """Return the Jaccard index of each integer column and the next, in the first batch.

        In the sample alone, the two endpoints of a large network may share no value.
        """
        batch = next(self.batches(), None)
        cells = [batch.column(column) for column in columns] if batch else []
        values = [np.unique(whole_numbers(one.data, one.spans)) for one in cells]
        overlaps = [
            len(np.intersect1d(*pair)) / len(np.union1d(*pair)) for pair in pairwise(values)
        ]
        return overlaps or [0.0] * (len(columns) - 1)

    def add_notes(self, notes: list[str]) -> None:
        self.notes += [note for note in notes if note not in self.notes]

    def title(self, column: int) -> str:
        """How a user would name the column."""
        return (self.names[column] if column < len(self.names) else "") or str(column + 1)
