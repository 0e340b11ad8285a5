"""Eigenvalues in the complex plane."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from nbdask.arrays import Complexes, Reals
from nbdask.errors import InputError
from nbdask.plots import canvas
from nbdask.plots.colours import GREY, MOST_GROUPS, PALETTE, Groups, Scale, colour_column, colouring

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

    from nbdask.analysis import TransportPlan

_MOST_CIRCLES = len(PALETTE)
_CIRCLE: dict[str, Any] = {"linestyle": "--", "linewidth": 0.9}


def spectrum(
    spectra: Any, *, color: Any = None, legend: bool = True, ax: Axes | None = None
) -> Axes:
    """Eigenvalues in the complex plane, and for up to seven graphs the circle of radius √λ₁.

    Args:
        spectra: A `Spectrum` or a graph, a list of them, or a mapping from names to them.
        color: A group or a number for each spectrum, in order or by name, or a `Clustering`.

    >>> import nbdask as nb
    >>> spectrum(nb.spectrum(nb.models.barabasi_albert(60), rank="all")).get_xlabel()
    'Re λ'
    """
    ax = canvas.axes(ax, 7.5, 4.5)
    named = _named_values(spectra)
    shown = _colouring(list(named), color)
    lengths = [len(values) for values in named.values()]
    points = _plane(np.concatenate(list(named.values())))
    is_few = len(named) <= _MOST_CIRCLES
    marks: list[Artist] = []
    texts: list[str] = []
    if isinstance(shown, Scale):
        canvas.scatter_scale(ax, points, Scale(shown.title, np.repeat(shown.values, lengths)))
        colours = [GREY] * len(named)
    else:
        codes = np.repeat(shown.codes, lengths)
        canvas.scatter_groups(ax, points, replace(shown, codes=codes), hollow=is_few)
        colours = [shown.colours[code] for code in shown.codes]
        if shown.labels != [""]:
            marks, texts = canvas.group_marks(shown, hollow=is_few), list(shown.labels)
    if is_few:
        for values, line in zip(named.values(), colours, strict=True):
            _circle(ax, values, line, 2 * np.pi)
        marks, texts = [*marks, canvas.mark(GREY, "", **_CIRCLE)], [*texts, "|λ| = √λ₁"]
    if legend and marks and isinstance(shown, Groups):
        canvas.legend(ax, marks, texts, shown.title)
    elif legend and marks:
        ax.legend(marks, texts, frameon=False, fontsize="small", loc="upper right")
    return _finish(ax, "Im λ")


def transport(
    plan: TransportPlan, *, names: tuple[str, str] | None = None, ax: Axes | None = None
) -> Axes:
    """Which eigenvalues moved where: two folded spectra, and a line as heavy as each move's cost.

    `names` labels the two sides, which a plan knows only if it was made from named graphs.

    >>> import nbdask as nb
    >>> from nbdask.analysis import explain
    >>> plan = explain(nb.Spectrum.from_values([5, 3j, -3j]), nb.Spectrum.from_values([8, 2j, -2j]))
    >>> transport(plan).get_title()
    'distance 1.667'
    """
    from nbdask.analysis import TransportPlan

    canvas.require(plan, TransportPlan, "explain")
    ax = canvas.axes(ax, 8.5, 4)
    from matplotlib.collections import LineCollection

    weights = plan.costs / (plan.costs.max() or 1)
    lines = LineCollection(
        [_plane(_path(*ends)) for ends in zip(plan.sources, plan.targets, strict=True)],
        linewidths=0.5 + 2.5 * weights,
        colors=[(0.2, 0.2, 0.2, 0.25 + 0.5 * weight) for weight in weights],
        zorder=0.9,
    )
    ax.add_collection(lines)
    sides = [np.unique(plan.sources), np.unique(plan.targets)]
    codes = np.repeat([0, 1], [len(side) for side in sides])
    groups = Groups("", codes, list(names or plan.names), list(PALETTE[:2]))
    canvas.scatter_groups(ax, _plane(np.concatenate(sides)), groups, hollow=True)
    keys = {"move, by its cost": canvas.mark("0.35", "", linestyle="-", linewidth=2)}
    if plan.spectra is not None:  # Only a non-backtracking spectrum has its bulk within √λ₁.
        for whole, colour in zip(plan.spectra, PALETTE, strict=False):
            _circle(ax, whole.values, colour, np.pi)
        keys["|λ| = √λ₁"] = canvas.mark(GREY, "", **_CIRCLE)
    marks = [*canvas.group_marks(groups, hollow=True), *keys.values()]
    canvas.legend(ax, marks, [*groups.labels, *keys])
    ax.set_title(f"distance {plan.distance:.4g}")
    return _finish(ax, "|Im λ|")


def _named_values(spectra: Any) -> dict[str, Complexes]:
    from nbdask import api
    from nbdask.comparables import as_comparable, by_name
    from nbdask.spectral import Spectrum

    if isinstance(spectra, Mapping | Sequence) and not isinstance(spectra, str):
        items = by_name(spectra)
    else:
        single = as_comparable(spectra)
        items = {getattr(single, "name", ""): single}
    named = {
        name: (item if isinstance(item, Spectrum) else api.spectrum(item)).values
        for name, item in items.items()
    }
    if not named:
        raise InputError("there is no spectrum to draw")
    return named


def _colouring(names: list[str], color: Any) -> Groups | Scale:
    if color is not None:
        import pandas

        return colouring(colour_column(color, pandas.DataFrame(index=names)))
    if len(names) > MOST_GROUPS:
        return Groups("", np.zeros(len(names), np.int64), [""], [PALETTE[0]])
    return Groups("", np.arange(len(names)), names, list(2 * PALETTE)[: len(names)])


def _plane(values: Complexes) -> Reals:
    return np.column_stack([values.real, values.imag])


def _path(source: complex, target: complex) -> Complexes:
    """A straight line, or an arch where moves along the real axis would hide one another."""
    along = np.linspace(0, 1, 2 if source.imag or target.imag else 25)
    arch = 0.5j * along * (1 - along) * abs(target - source)
    return np.asarray(source + along * (target - source) + arch, np.complex128)


def _circle(ax: Axes, values: Complexes, colour: str, arc: float) -> None:
    rim = np.abs(values).max() ** 0.5 * np.exp(1j * np.linspace(0, arc, 181))
    ax.plot(rim.real, rim.imag, color=colour, zorder=0.8, **_CIRCLE)


def _finish(ax: Axes, vertical: str) -> Axes:
    ax.axhline(0, color="0.88", linewidth=0.8, zorder=0)
    ax.axvline(0, color="0.88", linewidth=0.8, zorder=0)
    ax.set(xlabel="Re λ", ylabel=vertical)
    canvas.equal_scales(ax)
    return ax
