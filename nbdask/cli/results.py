"""A command's table, on standard output or in the file of `--out`, which replaces no input."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import click

from nbdask.cli.console import aligned
from nbdask.errors import InputError

if TYPE_CHECKING:
    import pandas

    from nbdask.formats import Discovery, ReadOptions

out_option = click.option(
    "--out", metavar="FILE", help="A .csv or .parquet file, in place of standard output."
)


def check_out(out: str | None) -> None:
    from nbdask import tables

    if out is not None:
        tables.check_output(out, tables.TABLE_SUFFIXES)


def check_apart(outputs: Iterable[str | None], inputs: Iterable[str | None]) -> None:
    """Refuse a result that would replace one of the command's inputs, or another result."""
    read, written = {resolved(given) for given in inputs if given}, set()
    for given in filter(None, outputs):
        if (path := resolved(given)) in read:
            raise InputError(f"the result would overwrite the input {given}")
        if path in written:
            raise InputError(f"two results would be written to {given}")
        written.add(path)


def networks(
    inputs: Iterable[str],
    reading: ReadOptions,
    out: str | None,
    is_result: Callable[[list[str], Discovery], bool],
    besides: str | None = None,
) -> Discovery:
    """The inputs, less the command's own files, which may lie in a folder among them.

    A file at `out` must prove by its column names to be an earlier result, or else it is a network.
    """
    from nbdask.formats import Discovery, discover
    from nbdask.tables import column_names

    found = discover(list(inputs), reading)
    at_out, beside = (_locations_of(path, found) for path in (out, besides))
    if out and at_out and not is_result(column_names(out), found):
        raise InputError(
            f"the result would overwrite {out}, which is among the inputs and is not known to be"
            " an earlier result: choose another name, or delete it"
        )
    own = at_out | beside
    return Discovery([one for one in found.sources if one.location not in own], found.notes)


def _locations_of(path: str | None, found: Discovery) -> set[str | None]:
    """The locations of the sources that are this file, under any name."""
    wanted = _identity(str(resolved(path))) if path else None
    locations = (source.location for source in found.sources)
    return {place for place in locations if wanted and place and _identity(place) == wanted}


def _identity(path: str) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        status = Path(path).stat()
        return status.st_dev, status.st_ino
    return None


def resolved(path: str) -> Path:
    from nbdask.tables import local_path

    return Path(os.path.realpath(local_path(path)))


def write_result(table: pandas.DataFrame, out: str | None) -> None:
    """A terminal gets columns to read, and a pipe gets CSV with every digit."""
    import pandas

    from nbdask import tables

    if out is None and sys.stdout.isatty():
        rows = table.astype(object).where(table.notna(), "").to_numpy().tolist()
        texts = [[f"{x:.6g}" if isinstance(x, float) else str(x) for x in row] for row in rows]
        click.echo(aligned([list(map(str, table)), *texts], list(table.select_dtypes("number"))))
        return
    columns = {
        str(name): cells
        if pandas.api.types.is_numeric_dtype(cells)
        else cells.to_numpy(object, na_value=None)
        for name, cells in table.items()
    }
    if out is None:
        tables.write_csv(columns, sys.stdout.buffer)
        sys.stdout.flush()
    else:
        tables.write_table(columns, out)
