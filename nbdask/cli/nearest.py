"""`nbdask nearest`: the graphs of a store that are most like one graph, or like each."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

from nbdask.cli.computing import cluster_options, measure_options
from nbdask.cli.console import progress_display, say
from nbdask.cli.reading import reading_options
from nbdask.cli.results import check_apart, check_out, out_option, write_result

if TYPE_CHECKING:
    from nbdask.formats import ReadOptions


@click.command()
@click.argument("store")
@click.argument("graph", required=False)
@click.option("-k", "--k", default=10, metavar="N", help="How many neighbours. By default, 10.")
@click.option("--with-metadata", is_flag=True, help="Add each neighbour's size and metadata.")
@click.option(
    "--no-stored-options", is_flag=True, help="Ignore the stored graphs' reading options."
)
@out_option
@measure_options
@cluster_options
@reading_options
def nearest(
    store: str,
    graph: str | None,
    with_metadata: bool,
    no_stored_options: bool,
    out: str | None,
    reading: ReadOptions,
    **settings: Any,
) -> None:
    """List the stored graphs that are nearest to GRAPH, exactly and without a matrix.

    GRAPH is the name of a stored graph, or a file, which is not added to the store. Without it,
    the neighbours of every graph are listed. A file is read with the options of the stored graphs,
    except those that are passed here.
    """
    from nbdask.corpus import Corpus

    check_out(out)
    check_apart([out], [graph])
    with progress_display() as progress:
        corpus = Corpus(store, progress=progress)
        if graph is None:
            table = corpus.neighbours(**settings)
        else:
            table = corpus.nearest(
                graph, stored_options=not no_stored_options, **reading.get_overrides(), **settings
            )
    if with_metadata:
        known = corpus.metadata().drop(columns="content_hash")
        known = known.rename(columns={name: f"{name}_metadata" for name in table})
        table = table.join(known, "neighbour" if graph is None else "name")
    write_result(table, out)
    run = corpus.last_run
    say(f"{run.compared:,} distances computed among {len(corpus):,} graphs")
    sys.exit(1 if run.failures else 0)
