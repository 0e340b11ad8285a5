"""`nbdask report`: a store as one HTML file."""

import sys
from typing import Any

import click

from nbdask.cli.computing import cluster_options, measure_options
from nbdask.cli.console import progress_display, say

_MEASURE_OPTIONS = ("measure", "rank", "max_rank", "metric", "cone")


@click.command()
@click.argument("store")
@click.option("--out", default="report.html", metavar="FILE", help="By default, report.html.")
@click.option("--title", help="The page's heading. By default, the store's name.")
@click.option(
    "-k", "--k", type=int, metavar="N", help="How many clusters. By default it is chosen."
)
@click.option("--projection", default="mds", metavar="NAME", help="mds (the default) or umap.")
@click.option("--color", metavar="COLUMN", help="The metadata by which the map is first coloured.")
@measure_options
@cluster_options
def report(store: str, out: str, title: str | None, measure: Any, **settings: Any) -> None:
    """Write a page to explore offline: a corpus's map and spectra, or a timeline's alerts.

    Without an option of the measure, it shows the distances that the store already holds. Any
    that are missing are computed first.
    """
    from nbdask.corpus import Corpus
    from nbdask.reporting import subjects

    sources = map(click.get_current_context().get_parameter_source, _MEASURE_OPTIONS)
    is_chosen = click.core.ParameterSource.COMMANDLINE in sources
    with progress_display() as progress:
        subject, title = subjects.open_store(store, progress), title or subjects.store_name(store)
        path = subjects.report(
            subject, out, measure if is_chosen else None, title=title, **settings
        )
    say(f"wrote {path}, {path.stat().st_size / 1e6:.1f} MB")
    sys.exit(1 if isinstance(subject, Corpus) and subject.last_run.failures else 0)
