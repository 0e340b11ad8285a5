"""A whole matrix at a glance: as a heat map, and as a tree."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from nbdask.arrays import Integers
from nbdask.errors import InputError
from nbdask.plots import canvas
from nbdask.plots.colours import GREY, Groups, colour_column, grouping
from nbdask.plots.framing import block_means, is_skewed, run_bounds

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from nbdask.analysis import Clustering
    from nbdask.analysis.square import MatrixLike
    from nbdask.matrix import DistanceMatrix

_MOST_BLOCKS = 1000
_MOST_PRINTED = 10
_BRANCHES = 40
_LEAST_POINTS = 4.5
_BRIGHTNESS = (0.3, 0.59, 0.11, 0)


def heatmap(
    matrix: MatrixLike | Clustering,
    *,
    color: Any = None,
    ordered: bool = True,
    names: bool = True,
    legend: bool = True,
    cmap: str = "viridis",
    ax: Axes | None = None,
) -> Axes:
    """Every distance as a colour, with similar graphs side by side.

    Args:
        matrix: Distances, or a `Clustering`, whose clusters are kept together and outlined.
        color: Groups for a strip along the top: a metadata column, or values in order or by name.
        ordered: False keeps the matrix's own order, as for a series of snapshots.
        names, legend: False leaves out the graphs' names, or the key to the groups.
        cmap: The name of a Matplotlib colour map.

    >>> import networkx as nx, nbdask as nb
    >>> cliques = nb.pairwise({f"K{n}": nx.complete_graph(n) for n in (4, 20, 5)})
    >>> [name.get_text() for name in heatmap(cliques).get_yticklabels()]
    ['K20', 'K4', 'K5']
    """
    from nbdask.matrix import DistanceMatrix

    ax = canvas.axes(ax, 8.5, 7)
    if isinstance(matrix, DistanceMatrix) and matrix.names != matrix.columns:
        # One set against another has no tree to order it by.
        distances, values = matrix, matrix.values
        rows, columns, groups = matrix.names, matrix.columns, None
        if color is not None:
            raise InputError("color needs distances among one set of graphs")
    else:
        clustering, groups = _grouped(matrix, color)
        distances = clustering.matrix
        order = clustering.order if ordered else np.arange(len(distances))
        values, _ = block_means(distances.values, order, _MOST_BLOCKS)
        rows = columns = [distances.names[place] for place in order]
        if ordered and clustering.k > 1:
            _outline(ax, run_bounds(clustering.labels[order]))
    _cells(ax, values, distances, cmap)
    if groups:
        _strip(ax, groups, order)
    if groups and legend:
        keys = [canvas.mark(colour, "s") for colour in groups.colours]
        canvas.legend(ax, keys, groups.labels, groups.title)
    _name_cells(ax, rows, columns, is_wanted=names)
    ax.spines[:].set_visible(False)
    return ax


def dendrogram(
    matrix: MatrixLike | Clustering,
    *,
    color: Any = None,
    legend: bool = True,
    ax: Axes | None = None,
) -> Axes:
    """The average-linkage tree. Above 60 graphs, its top 40 branches with their sizes.

    The arguments are those of `heatmap`. A branch takes the colour that nine in ten of its graphs
    have, and is named after its most central one.

    >>> dendrogram([[0, 1, 5], [1, 0, 5], [5, 5, 0]]).get_xlabel()
    'mean distance between branches'
    """
    from scipy.cluster import hierarchy

    clustering, groups = _grouped(matrix, color)
    linkage, n_graphs = clustering.linkage, len(clustering.names)
    if n_graphs < 2:
        raise InputError("a dendrogram needs at least two graphs")
    n_leaves = n_graphs if n_graphs <= canvas.MOST_NAMED else _BRANCHES
    ax = canvas.axes(ax, 8, float(np.clip(1 + 0.2 * n_leaves, 3, 8)))
    colours = _branch_colours(clustering, groups)
    nodes = hierarchy.to_tree(linkage, rd=True)[1]
    tree = hierarchy.dendrogram(
        linkage,
        n_leaves,
        "lastp",
        no_plot=True,
        link_color_func=colours.__getitem__,
        leaf_label_func=str,
    )
    leaves = [int(leaf) for leaf in tree["ivl"]]
    # SciPy puts the leaves at 5, 15, 25, …
    for heights, places, line in zip(
        tree["dcoord"], tree["icoord"], tree["color_list"], strict=True
    ):
        ax.plot(heights, np.array(places) / 10 - 0.5, color=line, linewidth=1.3)
    texts = [_branch_name(clustering.matrix, nodes[leaf].pre_order()) for leaf in leaves]
    ax.set_yticks(np.arange(n_leaves), texts, fontsize=canvas.name_size(ax, n_leaves))
    if groups:
        tips = [colours[leaf] for leaf in leaves]
        ax.scatter(np.zeros(n_leaves), np.arange(n_leaves), 22, tips, zorder=3, clip_on=False)
    if groups and legend:
        keys = list(zip(groups.colours, groups.labels, strict=True))
        keys += [(GREY, "mixed")] * (GREY in tips and GREY not in groups.colours)
        marks = [canvas.mark(colour) for colour, _ in keys]
        canvas.legend(ax, marks, [text for _, text in keys], groups.title)
    ax.set(xlabel="mean distance between branches", xlim=(0, None), ylim=(n_leaves - 0.5, -0.5))
    ax.tick_params("y", length=0, pad=6)
    ax.spines["left"].set_visible(False)
    return ax


def _grouped(matrix: MatrixLike | Clustering, color: Any) -> tuple[Clustering, Groups | None]:
    from nbdask.analysis import Clustering, cluster

    clustering = matrix if isinstance(matrix, Clustering) else cluster(matrix, k=1)
    if color is None and clustering.k == 1:
        return clustering, None
    column = colour_column(clustering if color is None else color, clustering.matrix.metadata)
    return clustering, grouping(column)


def _cells(ax: Axes, values: Any, matrix: DistanceMatrix, cmap: str) -> None:
    from matplotlib.colors import PowerNorm

    skewed = is_skewed(values)
    norm = PowerNorm(0.5 if skewed else 1, 0, values.max() or 1)
    height, width = matrix.shape
    image = ax.imshow(
        values,
        cmap,
        norm,
        aspect="equal" if height == width else "auto",
        extent=(-0.5, width - 0.5, height - 0.5, -0.5),
    )
    title = f"{matrix.recipe.get('name', '')} distance{' (square-root scale)' * skewed}".strip()
    place = ax.inset_axes((1.03, 0, 0.03, 1 if canvas.is_narrow(ax) else 0.45))
    bar = ax.figure.colorbar(image, cax=place)
    bar.set_label(canvas.label(title), size="x-small" if canvas.is_narrow(ax) else "medium")
    if max(matrix.shape) <= _MOST_PRINTED:
        for (row, column), value in np.ndenumerate(values):
            ink = "black" if np.dot(image.to_rgba(value), _BRIGHTNESS) > 0.5 else "white"
            ax.text(column, row, f"{value:.3g}", color=ink, ha="center", va="center", size="small")


def _outline(ax: Axes, bounds: Integers) -> None:
    from matplotlib.patches import Rectangle

    for start, side in zip(bounds[:-1] - 0.5, np.diff(bounds), strict=True):
        ax.add_patch(Rectangle((start, start), side, side, fill=False, color="white", lw=1.2))


def _name_cells(ax: Axes, rows: list[str], columns: list[str], *, is_wanted: bool) -> None:
    for axis, names, turn in ((ax.xaxis, columns, 90), (ax.yaxis, rows, 0)):
        size = canvas.name_size(ax, len(names))
        is_repeat = axis is ax.xaxis and rows == columns and canvas.is_narrow(ax)
        if (
            is_wanted
            and not is_repeat
            and size >= _LEAST_POINTS
            and len(names) <= canvas.MOST_NAMED
        ):
            texts = [canvas.label(name) for name in names]
            axis.set_ticks(np.arange(len(names)), texts, rotation=turn, fontsize=size)
            axis.set_tick_params(length=0)
        else:
            axis.set_ticks([])
            axis.set_label_text(f"{len(names):,} graphs")


def _strip(ax: Axes, groups: Groups, order: Integers) -> None:
    from matplotlib.colors import to_rgba_array

    strip = ax.inset_axes((0, 1.008, 1, 0.028), sharex=ax)
    colours = to_rgba_array(groups.colours)[groups.codes[order]]
    strip.imshow(colours[None], aspect="auto", interpolation="nearest")
    strip.set_axis_off()


def _branch_colours(clustering: Clustering, groups: Groups | None) -> list[str]:
    """A colour for each graph and then for each merge, as SciPy numbers them."""
    if groups is None:
        return ["0.25"] * (2 * len(clustering.names) - 1)
    counts = list(np.eye(len(groups.labels))[groups.codes])
    for left, right in clustering.linkage[:, :2].astype(int):
        counts.append(counts[left] + counts[right])
    return [groups.colours[n.argmax()] if n.max() >= 0.9 * n.sum() else GREY for n in counts]


def _branch_name(matrix: DistanceMatrix, members: list[int]) -> str:
    central = members[matrix.values[np.ix_(members, members)].sum(axis=1).argmin()]
    others = f" and {len(members) - 1:,} more" * (len(members) > 1)
    return canvas.label(matrix.names[central]) + others
