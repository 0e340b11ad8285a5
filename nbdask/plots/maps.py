"""Clouds of points: a map of graphs, and a graph's edges under NBED."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from nbdask.arrays import Reals
from nbdask.checks import check_choice
from nbdask.errors import InputError
from nbdask.plots import canvas
from nbdask.plots.colours import PALETTE, Scale, colour_column, colouring

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from nbdask.analysis import Clustering, Projection
    from nbdask.analysis.square import MatrixLike
    from nbdask.spectral import Embedding


def projection(
    projected: Projection | Clustering | MatrixLike,
    *,
    color: Any = None,
    names: bool = True,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """A map with a point for each graph. Up to 60 graphs are named, wherever a name has room.

    Args:
        projected: A `Projection`, or else distances or a `Clustering`, which are mapped by MDS.
        color: A metadata column, a `Clustering`, or groups or numbers in order or by name.
        names, legend: False leaves out the graphs' names, or the key to the groups.

    >>> projection([[0, 1, 3], [1, 0, 2], [3, 2, 0]], color=["a", "a", "b"]).get_xlabel()
    'MDS 1'
    """
    from nbdask.analysis import Clustering, Projection, project

    ax = canvas.axes(ax, 8, 5.5)
    if isinstance(projected, Clustering):
        color, projected = projected if color is None else color, projected.matrix
    found = projected if isinstance(projected, Projection) else project(projected)
    points = np.pad(found.coordinates, ((0, 0), (0, 1)))[:, :2]
    if color is None:
        ax.scatter(points[:, 0], points[:, 1], color=PALETTE[0], **canvas.dots(len(points)))
    elif isinstance(shown := colouring(colour_column(color, found.matrix.metadata)), Scale):
        canvas.scatter_scale(ax, points, shown)
    else:
        canvas.scatter_groups(ax, points, shown)
        if legend:
            canvas.legend(ax, canvas.group_marks(shown), shown.labels, shown.title)
    ax.set(xlabel=f"{found.method.upper()} 1", ylabel=f"{found.method.upper()} 2")
    ax.margins(0.08)
    canvas.equal_scales(ax)
    if names and len(points) <= canvas.MOST_NAMED:
        from nbdask.plots.names import PointNames

        ax.add_artist(PointNames(ax, points, found.names))
    return ax


def embedding(
    embedded: Embedding,
    *,
    degree: Literal["source", "target"] = "source",
    ax: Axes | None = None,
) -> Axes:
    """NBED: a point for each directed edge, coloured by the degree of its source or its target.

    >>> import nbdask as nb
    >>> embedding(nb.embed(nb.models.barabasi_albert(60))).collections[0].get_offsets().shape
    (742, 2)
    """
    from nbdask.spectral import Embedding, require_embedding

    canvas.require(embedded, Embedding, "embed")
    check_choice("degree", degree, ("source", "target"))
    if require_embedding(embedded).coordinates.shape[1] < 2:
        raise InputError("this plot needs an embedding in two or more dimensions")
    ax, graph = canvas.axes(ax), embedded.graph
    ends = graph.arc_sources if degree == "source" else graph.indices
    degrees: Reals = np.diff(graph.indptr)[ends].astype(float)
    canvas.scatter_scale(ax, embedded.coordinates[:, :2], Scale(f"degree of the {degree}", degrees))
    first, second = (f"{z if z.imag else z.real:.3g}" for z in embedded.eigenvalues[:2])
    ax.set(xlabel=f"NBED 1 (λ = {first})", ylabel=f"NBED 2 (λ = {second.replace('j', 'i')})")
    ax.locator_params(nbins=6)
    return ax
