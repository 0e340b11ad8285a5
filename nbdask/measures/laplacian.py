"""The paper's baseline, Lap (section 5.3.1)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from nbdask.arrays import Complexes, Reals
from nbdask.checks import check_range
from nbdask.graph import Graph
from nbdask.measures.bases import TiledMeasure
from nbdask.measures.lists import list_tile
from nbdask.measures.protocol import Description


@dataclass(frozen=True)
class Laplacian(TiledMeasure):
    """The earth mover's distance between the `rank` largest eigenvalues of D − A.

    A graph with fewer nodes gives all of its own, and one with none counts as a single node.

    >>> Laplacian(rank=3).describe(Graph.from_edges([0, 0, 0], [1, 2, 3], range(4))).values.round(9)
    array([4., 1., 1.])
    """

    name: ClassVar[str] = "laplacian"

    rank: int = 300

    def __post_init__(self) -> None:
        super().__post_init__()
        check_range("the rank of laplacian", self.rank, 1, whole=True)
        object.__setattr__(self, "rank", int(self.rank))

    def describe(self, graph: Graph) -> Description:
        from nbdask.laplacian.largest import largest_bytes, largest_eigenvalues

        n = graph.n_nodes
        cause = f"{min(self.rank, n):,} eigenvalues of {n:,} nodes"
        self.admit(cause, self.describe_seconds(n, graph.n_edges), largest_bytes(n, self.rank))
        return Description(largest_eigenvalues(graph, self.rank) if n else np.zeros(1))

    def compare_tile(
        self, rows: Sequence[Description], columns: Sequence[Description] | None = None
    ) -> Reals:
        from nbdask.transport.line import line_emd

        others = None if columns is None else [column.values for column in columns]
        return list_tile(line_emd, [row.values for row in rows], others)

    def points(self, description: Description) -> tuple[Complexes, Reals]:
        return description.values.astype(np.complex128), np.ones(len(description.values))

    def describe_seconds(self, n_nodes: int, n_edges: int) -> float:
        from nbdask.laplacian.largest import largest_seconds

        return largest_seconds(n_nodes, n_edges, self.rank)

    def compare_seconds(self, n_values: float) -> float:
        return 5e-8 + 3e-9 * n_values
