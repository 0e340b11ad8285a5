"""NBED: the non-backtracking embedding of a graph's directed edges (paper, section 6)."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from nbdask.arrays import Array, Booleans, Complexes, Reals
from nbdask.checks import check_choice
from nbdask.csr import reverse_arcs
from nbdask.errors import InputError
from nbdask.graph import Graph
from nbdask.spectral.spectrum import Status
from nbdask.tables import Destination, write_table

if TYPE_CHECKING:
    import pandas


@dataclass(frozen=True, eq=False, repr=False)
class Embedding:
    """A point for each directed edge of the whole graph, from the leading eigenvectors of B."""

    graph: Graph
    """The graph that was embedded."""
    eigenvalues: Complexes
    """One for each column. NaN marks a column of zeros, past the eigenvectors that exist."""
    coordinates: Reals
    """A row for each of `edges`. Column i is Re(λᵢvᵢ) at unit length, and Im(λv) for the second
    of a conjugate pair."""
    shares: Reals
    """A row for each of `labels`: its share of each eigenvector, by modulus. Columns sum to 1."""
    unique: Booleans
    """Whether a column is a function of the graph alone. Otherwise it is one choice of several,
    the same on every run, because its eigenvalue is repeated or its sign is a toss-up."""
    status: Status = "ok"
    """`ok`, or else `empty-core` or `cycles-only`, as for a `Spectrum`: then every column is 0."""

    @property
    def labels(self) -> Array:
        """The graph's nodes."""
        return self.graph.labels

    @cached_property
    def edges(self) -> Array:
        """The labels of each directed edge's source and target."""
        return np.column_stack(
            [self.labels[self.graph.arc_sources], self.labels[self.graph.indices]]
        )

    @property
    def centrality(self) -> Reals:
        """Each node's non-backtracking centrality: its share of the first eigenvector."""
        return self.shares[:, 0]

    def undirected(self) -> tuple[Array, Reals]:
        """Each edge once, with the coordinates of k→l and then of l→k (paper, Eq. 6)."""
        forward = self.graph.arc_sources < self.graph.indices
        backward = reverse_arcs(self.graph.indices)[forward]
        both = np.hstack([self.coordinates[forward], self.coordinates[backward]])
        return self.edges[forward], both

    def table(self, rows: str = "arcs") -> dict[str, Any]:
        """Named columns, with a row for each of the `arcs`, undirected `edges` or `nodes`."""
        check_choice("rows", rows, ("arcs", "edges", "nodes"))
        numbers = range(1, len(self.eigenvalues) + 1)
        names = [f"nbed{number}" for number in numbers]
        if rows == "nodes":
            keys, values = {"node": self.labels}, self.shares
            names = [f"share{number}" for number in numbers]
        else:
            ends, values = self.undirected() if rows == "edges" else (self.edges, self.coordinates)
            keys = {"source": ends[:, 0], "target": ends[:, 1]}
            names += [f"{name}_back" for name in names if rows == "edges"]
        return keys | dict(zip(names, values.T, strict=True))

    def to_pandas(self, rows: str = "arcs") -> pandas.DataFrame:
        """A `table` as a data frame."""
        import pandas

        return pandas.DataFrame(self.table(rows))

    def write(self, path: Destination, rows: str = "arcs") -> None:
        """Save a `table` as CSV or Parquet, by the suffix."""
        write_table(self.table(rows), path)

    def __repr__(self) -> str:
        shown = [f"{value if value.imag else value.real:.4g}" for value in self.eigenvalues[:4]]
        values = ", ".join(shown + ["…"] * (len(self.eigenvalues) > 4))
        return f"Embedding({len(self.coordinates):,} directed edges, λ = {values}, {self.status})"


def require_embedding(embedding: Embedding) -> Embedding:
    """The same embedding, or an error if its graph has none."""
    if embedding.status != "ok":
        shape = "has no cycle" if embedding.status == "empty-core" else "has no two cycles joined"
        name = embedding.graph.name or "the graph"
        raise InputError(f"{name} {shape}, so λ₁ ≤ 1 and it has no meaningful embedding")
    return embedding
