"""`nbdask compare`: from networks to their distance matrix."""

from __future__ import annotations

import io
import sys
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from nbdask.cli.computing import cluster_options, measure_options
from nbdask.cli.console import progress_display, say
from nbdask.cli.reading import reading_options
from nbdask.cli.results import check_apart, networks, resolved
from nbdask.errors import InputError
from nbdask.phrases import counted

if TYPE_CHECKING:
    from nbdask.corpus import Run
    from nbdask.formats import Discovery
    from nbdask.matrix import DistanceMatrix
    from nbdask.measures import Measure


@click.command()
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@click.option("--store", required=True, metavar="STORE", help="A Zarr folder, or an s3:// URL.")
@click.option("--out", metavar="FILE", help="A .csv, .parquet or .npy file to write.")
@click.option("--against", multiple=True, metavar="INPUT", help="Columns of a rectangular matrix.")
@click.option("--metadata", metavar="TABLE", help="A CSV or Parquet table to keep with the graphs.")
@click.option("--replace", is_flag=True, help="Let an input replace a stored graph of its name.")
@click.option("--retry-failed", is_flag=True, help="Try again even what is bound to fail again.")
@click.option("--dry-run", is_flag=True, help="Give the work, time and disk, and change nothing.")
@measure_options
@cluster_options
@reading_options
def compare(
    inputs: tuple[str, ...],
    store: str,
    out: str | None,
    against: tuple[str, ...],
    metadata: str | None,
    dry_run: bool,
    **settings: Any,
) -> None:
    """Compute the distance matrix of files, folders or patterns.

    Only what the store lacks is computed, so the same command resumes a stopped run. Without
    INPUT, the matrix is that of the whole store.
    """
    from nbdask.corpus import Corpus, Forecast
    from nbdask.formats.metadata import read_rows
    from nbdask.matrix import check_destination

    if out is not None:
        check_destination(out)
    check_apart([out], [*inputs, *against, metadata])
    reading, is_matrix = settings.pop("reading"), partial(_is_matrix, store)
    annotations = None if metadata is None else read_rows(metadata, None, reading.encoding)
    for name, given in (("inputs", inputs), ("against", against)):
        settings[name] = networks(given, reading, out, is_matrix, metadata) if given else None
    with progress_display() as progress:
        corpus = Corpus(store, progress=progress)
        if resolved(store) in map(resolved, [*inputs, *against]):
            raise InputError(f"{store} is the store: give no INPUT for the matrix of all it holds")
        result = (
            corpus.forecast(**settings)
            if dry_run
            else corpus.compare(metadata=annotations, **settings)
        )
    run = corpus.last_run
    if isinstance(result, Forecast):
        click.echo(result)
    else:
        _write(result, out)
        for line in _format_caveats(run, settings["measure"]):
            say(line)
        say(_summary(result.shape, run))
    sys.exit(1 if run.failures else 0)


def _is_matrix(store: str, header: list[str], found: Discovery) -> bool:
    """Whether the columns are those of a matrix of graphs that the inputs or the store have."""
    from nbdask.corpus import Corpus
    from nbdask.tables import csv_text

    known = {csv_text(name) for name in Corpus(store).names + [one.name for one in found.sources]}
    graphs = header[1:]
    is_known = (name in known or name.rpartition("/")[0] in known for name in graphs)
    return header[:1] == ["name"] and bool(graphs) and all(is_known)


def _write(matrix: DistanceMatrix, out: str | None) -> None:
    if out is not None:
        matrix.write(out)
        return
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    matrix.write_csv(sys.stdout)
    sys.stdout.flush()


def _format_caveats(run: Run, measure: Measure) -> Iterator[str]:
    """Yield a line for each property of the inputs that the distances do not reflect."""
    if run.weighted_count:
        yield f"dropped the weights of {counted(run.weighted_count, 'graph')}"
    if run.directed_count:
        yield f"dropped the direction of {counted(run.directed_count, 'graph')}"
    if run.forest_count > 1:
        remedy = "another --measure" if getattr(measure, "cone", True) else "--cone"
        yield (
            f"{run.forest_count:,} graphs are forests, and all forests are at distance 0 from each"
            f" other: use {remedy} to distinguish them"
        )
    if run.capped:
        yield f"--max-rank cut {run.capped:,} of the spectra: `nbdask spectra` names them"


def _summary(shape: tuple[int, int], run: Run) -> str:
    work = f"{run.read:,} read, {run.described:,} described, {run.compared:,} distances computed"
    if not (run.read or run.described or run.compared):
        work = "all from the store"
    failed = f"; {len(run.failures):,} failed" * bool(run.failures)
    return f"{shape[0]:,} × {shape[1]:,} matrix: {work}{failed}"
