"""From a corpus, a matrix, a timeline or a store to its report."""

from __future__ import annotations

import logging
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal

from nbdask import temporal
from nbdask.analysis import cluster, project
from nbdask.analysis.clustering import check_options
from nbdask.analysis.projection import METHODS as PROJECTIONS
from nbdask.checks import check_choice
from nbdask.corpus import Corpus, Progress
from nbdask.corpus.arguments import name_list
from nbdask.errors import InputError, TooLargeError
from nbdask.execution import ClientLike
from nbdask.matrix import DistanceMatrix, check_columns
from nbdask.measures import NBD, Measure, measure_of, resolve_measure
from nbdask.measures.nbd import to_spectrum
from nbdask.phrases import recipe_text
from nbdask.reporting.graphs import graphs_content
from nbdask.reporting.page import check_library, render
from nbdask.reporting.windows import timeline_content
from nbdask.spectral import Spectrum
from nbdask.tables import Destination, atomic_output, check_output

MOST_GRAPHS = 20_000


def report(
    subject: Corpus | DistanceMatrix | temporal.Timeline | str | os.PathLike[str],
    path: Destination,
    measure: str | Measure | None = None,
    *,
    names: Iterable[str] | None = None,
    k: int | None = None,
    projection: Literal["mds", "umap"] = "mds",
    color: str | None = None,
    title: str | None = None,
    client: ClientLike = None,
    **parameters: Any,
) -> Path:
    """Write one HTML file to explore offline, and return its path. It needs the extra `report`.

    A corpus gets a map, a heat map, and each graph's spectrum and neighbours; distances that its
    store lacks are computed first. A timeline, or the store of one, gets its curves and alerts.

    Args:
        measure: With `parameters`, as for `Corpus.pairwise`. By default, the measure of which the
            store holds the most distances.
        names: The graphs to show, at most 20,000. By default, all.
        k: The number of clusters, which by default is chosen from the distances.
        color: The metadata column by which the map is first coloured, in place of the clusters.

    >>> import networkx, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> corpus = Corpus(f"{folder.name}/cliques.zarr")
    >>> _ = corpus.add({f"K{n}": networkx.complete_graph(n) for n in (4, 5, 9)})
    >>> report(corpus, f"{folder.name}/cliques.html").name
    'cliques.html'
    >>> folder.cleanup()
    """
    path = check_output(path, (".html", ".htm"))
    check_library()
    check_options(k, "spectral", None)
    check_choice("projection", projection, PROJECTIONS)
    chosen = resolve_measure(measure or "nbd", **parameters) if measure or parameters else None
    if isinstance(subject, str | os.PathLike):
        title, subject = title or store_name(subject), open_store(subject)
    spectra = None
    if isinstance(subject, Corpus):
        title = title or store_name(subject.location)
        subject, spectra = _compare(subject, chosen or _usual(subject), names, client)
    elif not isinstance(subject, DistanceMatrix | temporal.Timeline):
        kind = type(subject).__name__
        raise InputError(f"give a corpus, a matrix, a timeline or a store, not this {kind}")
    elif chosen or names is not None:
        raise InputError("a measure or names can be chosen for a corpus, not a matrix or timeline")

    if isinstance(subject, DistanceMatrix):
        _check_size(len(subject))
        check_columns([color] if color else [], list(map(str, subject.metadata)))
        content = graphs_content(cluster(subject, k), project(subject, projection), spectra, color)
        page = render("graphs", title or "Networks", content)
    elif k is None and projection == "mds" and color is None:
        page = render("timeline", title or "Timeline", timeline_content(subject))
    else:
        raise InputError("a timeline's report has no clusters and no map")
    with atomic_output(path) as stream:
        stream.write(page)
    return path


def open_store(
    store: str | os.PathLike[str], progress: Callable[[Progress], None] | None = None
) -> Corpus | temporal.Timeline:
    if temporal.is_monitored(store):
        return temporal.read_timeline(store)
    return Corpus(store, progress=progress)


def store_name(store: str | os.PathLike[str]) -> str:
    return Path(store).resolve().name.removesuffix(".zarr")


def _usual(corpus: Corpus) -> Measure:
    """The built-in measure that the store is fullest of, so that a report rarely computes."""
    held = {measure_of(tally.recipe): tally.done for tally in corpus.status().distances}
    return max([NBD(), *filter(None, held)], key=lambda measure: held.get(measure, -1))


def _compare(
    corpus: Corpus, measure: Measure, names: Iterable[str] | None, client: ClientLike
) -> tuple[DistanceMatrix, list[Spectrum] | None]:
    listed = name_list(names)
    _check_size(len(corpus if listed is None else listed))
    matrix = corpus.pairwise(measure, listed, client=client)
    logging.getLogger("nbdask").info("the report shows %s", recipe_text(matrix.recipe))
    if type(measure).describe is not NBD.describe:
        return matrix, None
    run = corpus.last_run
    spectra = list(map(to_spectrum, corpus.descriptions(matrix.names, measure)))
    corpus.last_run = run
    return matrix, spectra


def _check_size(n_graphs: int) -> None:
    if n_graphs > MOST_GRAPHS:
        raise TooLargeError(
            f"a report shows at most {MOST_GRAPHS:,} graphs, not {n_graphs:,}:"
            " choose some with nbdask.report(..., names=...)"
        )
