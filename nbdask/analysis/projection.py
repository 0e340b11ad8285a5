"""Maps: a point for each graph, near the points of similar graphs."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Literal

import numpy as np

from nbdask import display
from nbdask.analysis.square import MatrixLike, as_square, beside_metadata
from nbdask.arrays import Reals
from nbdask.checks import check_choice, check_range
from nbdask.errors import InputError, missing_extra
from nbdask.matrix import DistanceMatrix

if TYPE_CHECKING:
    import pandas

METHODS = ("mds", "umap")

_DENSE_SIZE = 300
_UMAP_NEIGHBOURS = 15
_BLOCK = 256


@dataclass(frozen=True, eq=False, repr=False)
class Projection:
    """A map of graphs, from `project`."""

    coordinates: Reals
    """A row for each graph, in the order of `names`."""
    method: str
    """`mds` or `umap`."""
    matrix: DistanceMatrix
    """The distances that were mapped."""

    @property
    def names(self) -> list[str]:
        """The graph of each row."""
        return self.matrix.names

    @cached_property
    def stress(self) -> float:
        """The root mean square error of the map's distances, relative to the true ones.

        The map is first scaled to fit. Under about 0.1, distances can be read off it.
        """
        from scipy.spatial.distance import cdist

        true, agreement, size = self.matrix.values, 0.0, 0.0
        for start in range(0, len(true), _BLOCK):
            shown = cdist(self.coordinates[start : start + _BLOCK], self.coordinates)
            agreement += np.vdot(shown, true[start : start + _BLOCK])
            size += np.vdot(shown, shown)
        return float(max(0, 1 - agreement**2 / size / np.vdot(true, true)) ** 0.5) if size else 0.0

    def to_pandas(self) -> pandas.DataFrame:
        """A row for each graph: `mds1`, `mds2` (or `umap1`, …) and the matrix's metadata."""
        axes = enumerate(self.coordinates.T, 1)
        return beside_metadata(self.matrix, {f"{self.method}{i}": axis for i, axis in axes})

    def __repr__(self) -> str:
        n_graphs, dimensions = self.coordinates.shape
        return f"Projection({n_graphs:,} graphs in {dimensions} dimensions, {self.method})"

    def _repr_html_(self) -> str:
        facts = {"method": self.method, "dimensions": self.coordinates.shape[1]}
        title = f"Projection of {len(self.names):,} graphs"
        return display.card(title, facts | {"stress": self.stress})


def project(
    matrix: MatrixLike,
    method: Literal["mds", "umap"] = "mds",
    *,
    dimensions: int = 2,
    seed: int = 0,
) -> Projection:
    """Place the graphs of a distance matrix on a map.

    Args:
        method: ``"mds"``, classical multidimensional scaling, keeps large distances, in their own
            units. ``"umap"`` keeps neighbourhoods, and needs the extra of that name.
        seed: For UMAP. Scaling has no randomness.

    >>> line = project([[0, 1, 3], [1, 0, 2], [3, 2, 0]], dimensions=1)
    >>> line.to_pandas()["mds1"].round(2).tolist(), round(line.stress, 6)
    ([-1.33, -0.33, 1.67], 0.0)
    """
    check_choice("method", method, METHODS)
    check_range("dimensions", dimensions, 1, 100, whole=True)
    check_range("seed", seed, 0, 2**32 - 1, whole=True)
    square = as_square(matrix)
    if method == "umap":
        return Projection(_umap(square.values, dimensions, seed), method, square)
    return Projection(_classical_scaling(square.values, dimensions), method, square)


def _classical_scaling(distances: Reals, dimensions: int) -> Reals:
    from scipy.sparse.linalg import eigsh

    products = np.square(distances) / -2
    products -= products.mean(axis=0)
    products -= products.mean(axis=1, keepdims=True)
    coordinates = np.zeros((len(distances), dimensions))
    if not products.any():
        return coordinates
    if len(distances) <= _DENSE_SIZE:
        variances, axes = np.linalg.eigh(products)
    else:
        start = np.random.default_rng(0).normal(size=len(distances))
        variances, axes = eigsh(products, dimensions, which="LA", v0=start, tol=1e-10)
    kept = np.argsort(-variances)[:dimensions]
    kept = kept[variances[kept] > 1e-12 * variances.max()]
    coordinates[:, : len(kept)] = axes[:, kept] * np.sqrt(variances[kept])
    # With the long tail on the positive side, the order of the graphs does not mirror the map.
    return coordinates * np.where((coordinates**3).sum(axis=0) < 0, -1.0, 1.0)


def _umap(distances: Reals, dimensions: int, seed: int) -> Reals:
    if len(distances) < dimensions + 2:
        raise InputError(f"umap needs at least {dimensions + 2} graphs: use mds")
    with warnings.catch_warnings():
        # These are about features and options that a caller of `project` cannot reach.
        warnings.filterwarnings("ignore", "compatibility_layout was not set")
        warnings.filterwarnings("ignore", "using precomputed metric|Tensorflow not installed")
        try:
            import umap
        except ImportError as error:
            raise missing_extra("umap", "umap-learn", "umap") from error

        n_neighbours = min(_UMAP_NEIGHBOURS, len(distances) - 1)
        mapper = umap.UMAP(n_neighbours, dimensions, "precomputed", random_state=seed, n_jobs=1)
        return np.asarray(mapper.fit_transform(distances), np.float64)
