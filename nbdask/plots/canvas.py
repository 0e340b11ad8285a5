"""Axes, marks, keys and labels that every plot shares."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nbdask.arrays import Reals
from nbdask.errors import InputError, missing_extra
from nbdask.plots.colours import GREY, Groups, Scale

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

MOST_NAMED = 60
MARKERS = "os^Dv"
"""Shapes tell groups apart in grey print, and once the colours have run out."""

_LONGEST_LABEL = 32
_NARROW_INCHES = 4
_MOST_VECTORS = 3000
"""More marks are drawn as an image, to keep a PDF or SVG small."""


def axes(ax: Axes | None, width: float = 7, height: float = 5) -> Axes:
    """The given axes as they are, or those of a new figure of this size in inches."""
    if ax is not None:
        return ax
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise missing_extra("a plot", "Matplotlib", "plots") from error

    _, made = pyplot.subplots(figsize=(width, height), layout="compressed")
    made.spines[["top", "right"]].set_visible(False)
    return made


def require(value: object, kind: type, source: str) -> None:
    if not isinstance(value, kind):
        raise InputError(f"give what {source} returns, not this {type(value).__name__}")


def label(text: object) -> str:
    r"""A user's text on one short line, which Matplotlib will not take for a formula.

    >>> print(label("$5 and\n$6"))
    \$5 and \$6
    """
    plain = "".join(character if character.isprintable() else " " for character in str(text))
    if len(plain) > _LONGEST_LABEL:
        plain = f"{plain[: _LONGEST_LABEL // 2 - 1]}…{plain[-_LONGEST_LABEL // 2 :]}"
    return plain.replace("$", r"\$")


def legend(ax: Axes, marks: Sequence[Artist], texts: Sequence[str], title: str = "") -> None:
    """A key beside the axes, or above a narrow panel, where it hides no data."""
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1.01, 1), "fontsize": "small"}
    if is_narrow(ax):
        place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1.03), "fontsize": "x-small"}
        place |= {"ncols": 2, "columnspacing": 0.5, "handletextpad": 0.1}
    key = ax.legend(
        marks,
        ["."] * len(marks),
        title=label(title) or None,
        frameon=False,
        alignment="left",
        **place,
    )
    # Set afterwards, because Matplotlib drops an entry that starts with an underscore.
    for entry, text in zip(key.get_texts(), texts, strict=True):
        entry.set_text(label(text))


def mark(colour: str, marker: str = "o", **style: Any) -> Artist:
    """An entry for a key, at a size that can be read however small the data's marks are."""
    from matplotlib.lines import Line2D

    style = {"color": colour, "marker": marker, "linestyle": ""} | style
    return Line2D([], [], **style)


def group_marks(groups: Groups, *, hollow: bool = False) -> list[Artist]:
    return [
        mark(colour, MARKERS[code % len(MARKERS)], fillstyle="none" if hollow and code else "full")
        for code, colour in enumerate(groups.colours)
    ]


def dots(n_points: int) -> dict[str, Any]:
    """Marks that shrink and fade as they grow in number."""
    return {
        "s": float(np.clip(600 / max(n_points, 1) ** 0.55, 2.5, 45)),
        "alpha": 0.9 if n_points <= _MOST_VECTORS else 0.6,
        "linewidths": 0,
        "rasterized": n_points > _MOST_VECTORS,
    }


def scatter_groups(ax: Axes, points: Reals, groups: Groups, *, hollow: bool = False) -> None:
    """Large groups go underneath, and with `hollow` all groups but the first are outlines."""
    for code in np.argsort(-np.bincount(groups.codes), kind="stable"):
        x, y = points[groups.codes == code].T
        colour, style = groups.colours[code], dots(len(points))
        style |= {"facecolors": "none", "linewidths": 1} if hollow and code else {}
        ax.scatter(x, y, color=colour, marker=MARKERS[code % len(MARKERS)], **style)


def scatter_scale(ax: Axes, points: Reals, scale: Scale) -> None:
    """Large values go on top, and missing ones are grey."""
    from matplotlib import colormaps

    order = np.argsort(np.nan_to_num(scale.values, nan=-np.inf), kind="stable")
    x, y = points[order].T
    drawn = ax.scatter(
        x,
        y,
        c=scale.values[order],
        cmap=colormaps["viridis"].with_extremes(bad=GREY),
        norm="log" if scale.is_logarithmic else "linear",
        plotnonfinite=True,
        **dots(len(points)),
    )
    bar = ax.figure.colorbar(drawn, ax=ax, label=label(scale.title), shrink=0.8)
    if bar.solids:
        bar.solids.set_alpha(1)


def is_narrow(ax: Axes) -> bool:
    return bool(ax.bbox.width / ax.figure.dpi < _NARROW_INCHES)


def name_size(ax: Axes, n_names: int) -> float:
    """The points at which this many names fit along a side of the axes."""
    side = min(ax.bbox.width, ax.bbox.height) / ax.figure.dpi * 72
    return float(min(10, 0.8 * side / n_names))


def equal_scales(ax: Axes) -> None:
    """Keep circles round and distances true. Axes that share their limits must change shape."""
    is_shared = ax.get_shared_x_axes().joined(ax, ax) or ax.get_shared_y_axes().joined(ax, ax)
    ax.set_aspect("equal", "box" if is_shared else "datalim")
