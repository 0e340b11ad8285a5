"""`nbdask embed`: from networks to the coordinates of their edges."""

from __future__ import annotations

import sys
import tempfile
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import click

from nbdask.cli.computing import cluster_options
from nbdask.cli.console import progress_display, say
from nbdask.cli.reading import reading_options
from nbdask.cli.results import check_apart, networks
from nbdask.errors import InputError

if TYPE_CHECKING:
    from nbdask import Embedding
    from nbdask.formats import Discovery
    from nbdask.tables import Columns


@click.command()
@click.argument("inputs", nargs=-1, metavar="[INPUT]...")
@click.option("--out", metavar="FILE", help="A .csv or .parquet file, in place of standard output.")
@click.option("--dimensions", type=int, default=2, metavar="N", help="By default, 2.")
@click.option(
    "--rows",
    type=click.Choice(["arcs", "edges", "nodes"]),
    default="arcs",
    help="A row for each directed edge (the default), for each edge with both its directions, "
    "or for each node with its share of each eigenvector.",
)
@click.option("--store", metavar="STORE", help="Keep graphs and embeddings here, and resume.")
@click.option("--replace", is_flag=True, help="Let an input replace a stored graph of its name.")
@cluster_options
@reading_options
def embed(
    inputs: tuple[str, ...], out: str | None, rows: str, store: str | None, **settings: Any
) -> None:
    """Compute NBED, the non-backtracking embedding of each edge.

    For several graphs the table starts with a column `graph`. With --store, a table is written
    only to --out, and without INPUT every graph of the store is embedded.
    """
    from nbdask.corpus import Corpus
    from nbdask.spectral import require_embedding
    from nbdask.tables import TABLE_SUFFIXES, check_output, write_csv, write_table

    if not inputs and store is None:
        raise click.UsageError("Give an INPUT or a --store.")
    if out is not None:
        check_output(out, TABLE_SUFFIXES)
    check_apart([out], inputs)
    reading = settings.pop("reading")
    found = networks(inputs, reading, out, _is_embedding) if inputs else None
    with tempfile.TemporaryDirectory() as scratch:
        with progress_display() as progress:
            corpus = Corpus(store or scratch, progress=progress)
            run = corpus.embed(found, **settings)
        names = [name for name in run.names if name not in run.failures]
        if not names:
            raise InputError("no graph could be embedded")
        if out is not None or store is None:
            embeddings = (corpus.embedding(name, settings["dimensions"]) for name in names)
            if len(run.names) == 1:
                table: Columns | Iterable[Columns] = require_embedding(next(embeddings)).table(rows)
            else:
                table = _with_graph_names(embeddings, rows)
            write_csv(table, sys.stdout.buffer) if out is None else write_table(table, out)
            sys.stdout.flush()
    say(f"{len(names):,} embedded, {run.described:,} of them now")
    sys.exit(1 if run.failures else 0)


def _is_embedding(header: list[str], _: Discovery) -> bool:
    columns = header[header[:1] == ["graph"] :]
    return columns[:3] == ["source", "target", "nbed1"] or columns[:2] == ["node", "share1"]


def _with_graph_names(embeddings: Iterable[Embedding], rows: str) -> Iterator[Columns]:
    import numpy as np

    for embedding in embeddings:
        name, columns = embedding.graph.name, embedding.table(rows)
        if embedding.status != "ok":
            say(f"{name} has λ₁ ≤ 1 ({embedding.status}), so its coordinates are all zero")
        # One graph's labels may be numbers and the next one's text, so all are written as text.
        labels = {
            key: column.astype(object) for key, column in columns.items() if column.dtype != float
        }
        n_rows = len(next(iter(columns.values())))
        yield {"graph": np.full(n_rows, name, object)} | columns | labels
