"""The commands that look after a store."""

from __future__ import annotations

import json
import sys
from dataclasses import asdict, replace
from typing import TYPE_CHECKING

import click

import nbdask
from nbdask.cli.computing import cluster_options
from nbdask.cli.console import printable, progress_display, say
from nbdask.cli.reading import encoding_option

if TYPE_CHECKING:
    from nbdask.execution import ClientLike


@click.command()
@click.argument("store")
@click.option("--json", "as_json", is_flag=True, help="Print one object.")
def status(store: str, as_json: bool) -> None:
    """Say what is done, what failed and what is missing."""
    from nbdask.store import Store, open_files

    found = nbdask.Corpus(store).status()
    if as_json:
        click.echo(json.dumps(asdict(found)))
    elif Store(open_files(store)).is_monitored:
        # A monitor compares few of its pairs, so the others are not missing.
        click.echo(printable(str(replace(found, distances=[]))))
        click.echo("these are the windows of a monitored log: `nbdask report` shows its timeline")
    else:
        click.echo(printable(str(found)))


@click.command()
@click.argument("store")
@click.option("--repair", is_flag=True, help="Restore or recompute what is damaged.")
@cluster_options
def verify(store: str, repair: bool, client: ClientLike) -> None:
    """Check every file against its checksum. The exit status is 1 if damage remains."""
    with progress_display() as progress:
        findings = nbdask.Corpus(store, progress=progress).verify(repair=repair, client=client)
    for place, problem, repaired in findings:
        click.echo(printable(f"{'repaired' if repaired else 'damaged'}: {place} {problem}"))
    remains = not all(finding.repaired for finding in findings)
    if not remains:
        click.echo("the store is sound")
    elif not repair:
        say("run again with --repair to mend it")
    sys.exit(int(remains))


@click.command()
@click.argument("store")
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
def remove(store: str, names: tuple[str, ...]) -> None:
    """Remove graphs, or whole inputs, by name."""
    corpus = nbdask.Corpus(store)
    before = len(corpus)
    corpus.remove(names)
    if n_removed := before - len(corpus):
        say(f"removed {n_removed:,} of {before:,} graphs: `nbdask compact` erases their data")
    else:
        say(f"removed {', '.join(names)}, which had no graph in the store")


@click.command()
@click.argument("store")
def compact(store: str) -> None:
    """Erase all that is left of removed and replaced graphs, and free its disk."""
    say("compacted" if nbdask.Corpus(store).compact() else "there was nothing to erase")


@click.command()
@click.argument("store")
@click.argument("table")
@click.option("--key", metavar="COLUMN", help="Names the graphs. By default `name`, or the first.")
@encoding_option
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
def annotate(
    store: str, table: str, key: str | None, encoding: str | None, sheet: str | None
) -> None:
    """Keep the columns of a CSV, Parquet or .xlsx table beside the graphs."""
    from nbdask.store.listing import OWN_COLUMNS

    corpus = nbdask.Corpus(store)
    corpus.annotate(table, key=key, encoding=encoding, sheet=sheet)
    counts = corpus.metadata().drop(columns=list(OWN_COLUMNS), errors="ignore").count()
    columns = ", ".join(f"{name} ({count:,})" for name, count in counts.items())
    say(f"graphs with a value, of {len(corpus):,}: {columns or 'none'}")


@click.command()
@click.argument("store")
def unlock(store: str) -> None:
    """Remove a writer's lock. On S3, make sure that the writer is dead first."""
    say("unlocked" if nbdask.Corpus(store).unlock() else "the store was not locked")
