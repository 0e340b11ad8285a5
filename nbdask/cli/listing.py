"""`nbdask list` and `nbdask spectra`: what a store holds, as tables."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING, Any

import click

import nbdask
from nbdask.cli.computing import cluster_options, spectrum_options
from nbdask.cli.console import progress_display
from nbdask.cli.results import check_out, out_option, write_result

if TYPE_CHECKING:
    import pandas


@click.command("list")
@click.argument("store")
@out_option
def list_graphs(store: str, out: str | None) -> None:
    """List the stored graphs, with their sizes and metadata."""
    check_out(out)
    write_result(nbdask.Corpus(store).metadata().reset_index(), out)


@click.command()
@click.argument("store")
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option(
    "--rows",
    type=click.Choice(["graphs", "values"]),
    default="graphs",
    help="A row for each graph, with λ₁ and its evidence (the default), or for each eigenvalue.",
)
@out_option
@spectrum_options
@cluster_options
def spectra(
    store: str, names: tuple[str, ...], rows: str, out: str | None, **settings: Any
) -> None:
    """Give the spectra of the named graphs, by default all. Any that are missing are computed."""
    check_out(out)
    with progress_display() as progress:
        corpus = nbdask.Corpus(store, progress=progress)
        found = corpus.spectra(names or None, **settings)
    write_result(_summaries(found) if rows == "graphs" else _values(found), out)
    sys.exit(1 if corpus.last_run.failures else 0)


def _summaries(found: dict[str, nbdask.Spectrum]) -> pandas.DataFrame:
    import pandas

    rows = [
        (name, one.lambda1, len(one), one.capped, one.status, one.residual)
        for name, one in found.items()
    ]
    titles = ["name", "lambda1", "n_values", "capped", "status", "residual"]
    return pandas.DataFrame(rows, columns=titles)


def _values(found: dict[str, nbdask.Spectrum]) -> pandas.DataFrame:
    import numpy as np
    import pandas

    values = np.concatenate([spectrum.values for spectrum in found.values()])
    names = np.repeat(np.array(list(found), object), list(map(len, found.values())))
    return pandas.DataFrame({"name": names, "real": values.real, "imag": values.imag})
