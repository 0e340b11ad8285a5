"""What the page shows of a corpus. Each part has a budget, which keeps the file small."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from nbdask.analysis import Clustering, Projection
from nbdask.arrays import Reals
from nbdask.phrases import recipe_text
from nbdask.plots.colours import Groups, colouring, text_of
from nbdask.plots.framing import block_means, is_skewed, run_bounds
from nbdask.reporting.page import rounded
from nbdask.spectral import Spectrum

if TYPE_CHECKING:
    import pandas

_NEIGHBOURS = 10
_MOST_BLOCKS = 500
_MOST_EIGENVALUES = 750_000
"""Conjugate pairs count once, so this is room for 5,000 spectra of about 300 values."""
_MOST_COLUMNS = 30
_LONGEST_CELL = 200
_BAND = 256


def graphs_content(
    clustering: Clustering,
    projection: Projection,
    spectra: Sequence[Spectrum] | None,
    colour: str | None,
) -> dict[str, Any]:
    matrix = clustering.matrix
    blocks, span = block_means(matrix.values, clustering.order, _MOST_BLOCKS)
    room = max(1, _MOST_EIGENVALUES // len(matrix))
    table = _table(clustering, spectra, colour)
    return {
        "names": matrix.names,
        "measure": recipe_text(matrix.recipe),
        "k": clustering.k,
        "first": matrix.names.index(clustering.medoids[0]),
        "columns": [_column(cells) for _, cells in table.iloc[:, :_MOST_COLUMNS].items()],
        "colour": table.columns.get_loc(colour) if colour in table else 0,
        "omitted": max(0, table.shape[1] - _MOST_COLUMNS),
        "neighbours": _neighbours(matrix.values),
        "spectra": spectra and [_upper_half(spectrum, room) for spectrum in spectra],
        "map": {
            "method": projection.method.upper(),
            "stress": projection.stress,
            "points": rounded(projection.coordinates),
        },
        "heatmap": {
            "order": clustering.order.tolist(),
            "span": span,
            "bounds": run_bounds(clustering.labels[clustering.order]).tolist(),
            "values": rounded(blocks, 4),
            "skewed": is_skewed(blocks),
        },
    }


def _table(
    clustering: Clustering, spectra: Sequence[Spectrum] | None, first: str | None
) -> pandas.DataFrame:
    """What was found of each graph, and then what was known of it."""
    import pandas

    metadata = clustering.matrix.metadata.drop(columns="content_hash", errors="ignore")
    found = {
        "cluster": pandas.Categorical(clustering.labels),
        "outlier score": clustering.outlier_scores,
    }
    if spectra:
        found["λ₁"] = np.array([spectrum.lambda1 for spectrum in spectra])
    known = metadata.dropna(axis="columns", how="all")
    known = known[sorted(known, key=lambda title: title != first)]  # So that it is never cut.
    known = known.rename(columns={title: f"{title} (metadata)" for title in found})
    return pandas.DataFrame(found, metadata.index).join(known)


def _column(cells: pandas.Series) -> dict[str, Any]:
    shown = colouring(cells)
    if not isinstance(shown, Groups):
        is_whole = not np.nansum(shown.values % 1)
        values = rounded(shown.values, 15 if is_whole else 5)
        return {"title": shown.title, "values": values, "logarithmic": shown.is_logarithmic}
    texts = cells.astype(object).map(text_of, na_action="ignore")
    return {
        "title": shown.title,
        "values": [text[:_LONGEST_CELL] if isinstance(text, str) else None for text in texts],
        "codes": shown.codes.tolist(),
        "labels": [label[:_LONGEST_CELL] for label in shown.labels],
        "colours": shown.colours,
    }


def _neighbours(distances: Reals) -> dict[str, Any]:
    """Each graph's nearest others, from the whole matrix and not from its blocks."""
    k = min(_NEIGHBOURS, len(distances) - 1)
    places = np.empty((len(distances), k), np.int64)
    for start in range(0, len(distances), _BAND):
        band = distances[start : start + _BAND].copy()
        np.fill_diagonal(band[:, start:], np.inf)
        for row, (own, limit) in enumerate(zip(band, np.partition(band, k)[:, k], strict=True)):
            near = np.flatnonzero(own <= limit)
            places[start + row] = near[np.argsort(own[near], kind="stable")[:k]]
    return {
        "places": places.tolist(),
        "distances": rounded(np.take_along_axis(distances, places, 1)),
    }


def _upper_half(spectrum: Spectrum, room: int) -> dict[str, Any]:
    """The page mirrors these values. Their precision follows the spectrum's own size."""
    upper = spectrum.values[spectrum.values.imag >= 0]
    kept = upper[:room].round(4 - len(str(int(spectrum.lambda1**0.5))))
    return {
        "real": kept.real.tolist(),
        "imag": kept.imag.tolist(),
        "length": len(spectrum),
        "cut": len(upper) > room,
        "capped": spectrum.capped,
        "status": spectrum.status,
    }
