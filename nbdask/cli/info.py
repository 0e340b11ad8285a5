"""`nbdask info`: what was understood of each input."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from nbdask.cli.console import aligned, say
from nbdask.cli.reading import reading_options

if TYPE_CHECKING:
    from nbdask.formats import Reading, ReadOptions

_COUNTS = ("n_nodes", "n_edges", "core_nodes", "core_edges")


@click.command()
@click.argument("inputs", nargs=-1, required=True, metavar="INPUT...")
@click.option("--json", "as_json", is_flag=True, help="Print a list of objects.")
@reading_options
def info(inputs: tuple[str, ...], as_json: bool, reading: ReadOptions) -> None:
    """Show each graph's size, and how its file was understood."""
    from nbdask.formats import Failure, discover

    found = discover(inputs, reading)
    for note in found.notes:
        say(f"note: {note}")
    rows, table, failed = [], [["name", *_COUNTS, "dropped", "format", "columns"]], False
    for item in (item for source in found.sources for item in source.read()):
        if isinstance(item, Failure):
            say(f"error: {item.cause}")
            failed = True
            continue
        for note in item.notes:
            say(f"note: {item.graph.name}: {note}")
        rows.append(_describe(item))
        table.append(_cells(item, rows[-1]))
    if as_json or rows:
        click.echo(json.dumps(rows, indent=2) if as_json else aligned(table, _COUNTS))
    if failed:
        raise click.exceptions.Exit(1 if rows else 2)


def _describe(item: Reading) -> dict[str, Any]:
    from nbdask.spectral import shave

    graph, core = item.graph, shave(item.graph)
    counts = graph.n_nodes, graph.n_edges, core.n_nodes, core.n_edges
    return {
        "name": graph.name,
        **dict(zip(_COUNTS, counts, strict=True)),
        "dropped": asdict(graph.dropped),
        "removed": item.removed,
        "format": item.format,
        "columns": item.columns,
        "metadata": dict(graph.metadata),
        "notes": item.notes,
    }


def _cells(item: Reading, row: dict[str, Any]) -> list[str]:
    columns = ", ".join(f"{role}={column}" for role, column in item.columns.items())
    counts = [str(row[key]) for key in _COUNTS]
    dropped = "; ".join([str(item.graph.dropped), *(f"{part} removed" for part in item.removed)])
    return [row["name"], *counts, dropped, item.format, columns]
