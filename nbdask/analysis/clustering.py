"""Groups of similar graphs, each with its most typical member, and the graphs that fit none."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np
from scipy.cluster import hierarchy

from nbdask import display
from nbdask.analysis import partitions
from nbdask.analysis.square import MatrixLike, as_square, beside_metadata
from nbdask.arrays import Integers, Reals
from nbdask.checks import check_choice, check_range
from nbdask.errors import InputError
from nbdask.matrix import DistanceMatrix

if TYPE_CHECKING:
    import pandas

METHODS = ("spectral", "hierarchical", "rbf")

_OUTLIER_NEIGHBOURS = 10
_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Clustering:
    """Graphs in groups, from `cluster`. Arrays are in the order of `names`."""

    labels: Integers
    """Each graph's cluster, from 0 for the largest."""
    method: str
    """`spectral`, `rbf` or `hierarchical`."""
    matrix: DistanceMatrix
    """The distances that were clustered."""

    @property
    def names(self) -> list[str]:
        """The graphs, in the matrix's order."""
        return self.matrix.names

    @property
    def k(self) -> int:
        """The number of clusters."""
        return int(self.labels.max()) + 1

    @property
    def sizes(self) -> Integers:
        """The number of graphs in each cluster."""
        return np.bincount(self.labels)

    @cached_property
    def medoids(self) -> list[str]:
        """For each cluster, the member that is nearest to the others on average."""
        own = np.where(self.labels[:, None] == np.arange(self.k), self._totals, np.inf)
        return [self.names[row] for row in own.argmin(axis=0)]

    @cached_property
    def outlier_scores(self) -> Reals:
        """Each graph's local outlier factor: about 1 in a crowd, and well above it in isolation.

        It sets a graph's distance to its neighbours against theirs (Breunig et al. 2000), so a
        member of a loose family is no outlier. It does not depend on the clusters.
        """
        distances, copy_of = _without_copies(self.matrix.values)
        if len(distances) < 3:
            return np.ones(len(copy_of))
        n_neighbours = max(1, min(_OUTLIER_NEIGHBOURS, len(distances) // 4))
        return _outlier_factors(distances / distances.max(), n_neighbours)[copy_of]

    @cached_property
    def silhouette(self) -> float:
        """From −1 to 1: how much nearer graphs are to their own cluster than to the next."""
        return partitions.silhouette(self._totals, self.labels)

    @cached_property
    def linkage(self) -> Reals:
        """The average-linkage tree in SciPy's form. Only `hierarchical` clusters are cuts of it."""
        return partitions.average_linkage(self.matrix.values)

    @cached_property
    def order(self) -> Integers:
        """Positions for a heat map: each cluster in one piece, and else as in the tree."""
        leaves = hierarchy.leaves_list(self.linkage) if len(self.linkage) else np.zeros(1, int)
        middles = np.bincount(self.labels[leaves], np.arange(len(leaves))) / self.sizes
        return np.asarray(leaves[np.lexsort([self.labels[leaves], middles[self.labels[leaves]]])])

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each graph: `cluster`, `medoid`, `outlier_score` and the matrix's metadata."""
        medoids = set(self.medoids)
        columns = {"cluster": self.labels, "medoid": [name in medoids for name in self.names]}
        return beside_metadata(self.matrix, columns | {"outlier_score": self.outlier_scores})

    def __repr__(self) -> str:
        return f"Clustering({len(self.names):,} graphs, k={self.k}, {self.method})"

    def _repr_html_(self) -> str:
        rows = zip(range(_SHOWN), self.sizes, self.medoids, strict=False)
        return display.card(
            f"Clustering of {len(self.names):,} graphs",
            {"method": self.method, "k": self.k, "silhouette": self.silhouette},
            display.table(["cluster", "size", "medoid"], rows, self.k),
        )

    @cached_property
    def _totals(self) -> Reals:
        return partitions.totals(self.matrix.values, self.labels)


def cluster(
    matrix: MatrixLike,
    k: int | None = None,
    method: Literal["spectral", "hierarchical", "rbf"] = "spectral",
    *,
    sigma: float | None = None,
) -> Clustering:
    """Group the graphs of a distance matrix. Copies of a graph count once, and stay together.

    Args:
        k: The number of clusters. By default it is chosen from the distances, up to 30.
        method: ``"spectral"`` scales its kernel to each graph's neighbourhood, so it finds tight
            and loose families side by side. ``"rbf"`` is spectral clustering with the paper's
            kernel exp(−d² / 2σ²) (section 5.3.2). ``"hierarchical"`` cuts the average-linkage tree.
        sigma: For ``"rbf"``. By default, the median distance between two graphs.

    >>> import networkx as nx
    >>> from nbdask import pairwise
    >>> cliques = {f"K{n}": nx.complete_graph(n) for n in (4, 5, 6, 20, 21, 22, 23)}
    >>> groups = cluster(pairwise(cliques))
    >>> groups.labels.tolist(), groups.medoids[1]
    ([1, 1, 1, 0, 0, 0, 0], 'K5')
    """
    check_options(k, method, sigma)
    square = as_square(matrix)
    distances, copy_of = _without_copies(square.values)
    if k is not None and k > len(distances):
        raise InputError(f"cannot make {k} clusters of {len(distances):,} distinct graphs")
    if k == 1:
        labels: Integers = np.zeros(len(distances), np.int64)
    elif k == len(distances) or len(distances) < 3:
        labels = np.arange(len(distances))
    elif method == "hierarchical":
        labels = partitions.hierarchical_labels(distances, k)
    elif method == "rbf":
        kernel = partitions.rbf_kernel(distances, sigma or partitions.typical_distance(distances))
        labels = partitions.spectral_labels(kernel, k)
    else:
        labels = partitions.spectral_labels(partitions.local_kernel(distances, k), k)
    return Clustering(_largest_first(labels[copy_of]), method, square)


def check_options(k: int | None, method: str, sigma: float | None) -> None:
    """Refuse, before a matrix is computed, what `cluster` would refuse after it."""
    check_choice("method", method, METHODS)
    if k is not None:
        check_range("k", k, 1, whole=True)
    if sigma is not None and method != "rbf":
        raise InputError(f"sigma belongs to the method rbf, not to {method}")
    partitions.check_sigma(sigma)


def _without_copies(distances: Reals) -> tuple[Reals, Integers]:
    """The distances among distinct graphs, and each graph's place among those.

    Molecule and snapshot corpora are full of copies, which would shrink a local scale to nothing.
    """
    same = (distances <= partitions.SAME * distances.max()) | np.eye(len(distances), dtype=bool)
    first = same.argmax(axis=1)
    while (first != first[first]).any():
        first = first[first]
    kept, copy_of = np.unique(first, return_inverse=True)
    return distances if len(kept) == len(first) else distances[np.ix_(kept, kept)], copy_of


def _outlier_factors(distances: Reals, k: int) -> Reals:
    """As in scikit-learn, whose import takes longer than clustering a thousand graphs."""
    rows = np.arange(len(distances))[:, None]
    nearest = np.array([np.argpartition(row, k)[: k + 1].copy() for row in distances])
    # There are no copies, so each graph is its own nearest.
    neighbours = nearest[rows, np.argsort(distances[rows, nearest])][:, 1:]
    gaps = distances[rows, neighbours]
    densities = 1 / (np.maximum(gaps, gaps[neighbours, -1]).mean(axis=1) + 1e-10)
    return np.asarray((densities[neighbours] / densities[:, None]).mean(axis=1))


def _largest_first(labels: Integers) -> Integers:
    _, first, place, sizes = np.unique(
        labels, return_index=True, return_inverse=True, return_counts=True
    )
    return np.argsort(np.lexsort([first, -sizes]))[place]
