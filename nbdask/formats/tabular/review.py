"""Checks of the chosen columns against the rest of the table, and their description."""

import re

from nbdask.errors import InputError
from nbdask.formats.options import ReadOptions
from nbdask.formats.tabular import vocabulary as words
from nbdask.formats.tabular.columns import Columns, choose_columns, make_columns_error
from nbdask.formats.tabular.table import Table
from nbdask.phrases import listed, quoted

_ENDPOINT_SHARE = 0.5
"""An unused column is like an endpoint if more than this share of its values are nodes."""


def resolve_columns(table: Table, options: ReadOptions, *, timed: bool = False) -> Columns:
    """Choose the columns, and raise or add a note where the others put the choice in doubt."""
    columns = choose_columns(table, options, timed=timed)
    used = {columns.source, *columns.targets, columns.weight, columns.group, columns.message}
    unused = [at for at in range(table.width) if at not in used]
    unused = [at for at in unused if at not in (columns.time, columns.time_of_day)]
    _check_first_row(table, columns)
    if not options.columns and not columns.export:
        _check_endpoints(table, columns, unused)
    if table.names and not options.columns and not columns.export:
        _check_unused_endpoints(table, columns)
    notes = []
    if timed and (parts := _find_time_parts(table, columns, unused)):
        notes.append(f"the times leave out the column {listed(parts)}: merge it into the time")
    if columns.group is None:
        for at in words.match_columns(table.names, words.GROUPS, exact=True)[:1]:
            notes.append(f"read as one graph; --group-by {table.title(at)} would split it")
    table.add_notes(notes)
    return columns


def describe_columns(table: Table, columns: Columns) -> dict[str, str]:
    """Return the title of the column of each role."""
    roles = {"source": (columns.source,), "target": columns.targets, "weight": (columns.weight,)}
    roles |= {"time": (columns.time, columns.time_of_day), "group": (columns.group,)}
    titles = {
        role: "+".join(table.title(column) for column in indices if column is not None)
        for role, indices in roles.items()
    }
    return {role: title for role, title in titles.items() if title}


def describe_format(table: Table, columns: Columns) -> str:
    return f"{columns.export.name}, {table.format}" if columns.export else table.format


def _check_endpoints(table: Table, columns: Columns, unused: list[int]) -> None:
    """Raise at a matrix, a table of nodes, or a `source` column that holds a provenance."""
    source, target = columns.source, columns.targets[0]
    is_binary = {row[at] for row in table.sample[1:] for at in (source, target)} <= {"0", "1", ""}
    if (
        is_binary
        and table.width > 3
        and len(table.sample) > 2
        and not words.named_ends(table.names)
    ):
        raise make_columns_error(table, "this is no plain matrix, nor clearly an edge list")
    if not table.names or table.compute_overlap(source, target):
        return
    n_rows, n_sources = len(table.sample), table.count_distinct(source)
    name = words.spelling(table.names[source])
    is_unlike = table.kinds[source] != table.kinds[target] and n_rows > 4
    is_named = words.find_pairs(table.names)
    if not is_named and n_sources == n_rows and (is_unlike or name in words.IDENTIFIERS):
        raise make_columns_error(table, "this may be a table of nodes")
    is_rival = 0 in unused and table.names[0] and table.kinds[0] == "text"
    if name == "source" and is_rival and n_sources < table.count_distinct(0):
        raise make_columns_error(table, "the column 'source' may be a provenance")


def _check_unused_endpoints(table: Table, columns: Columns) -> None:
    """Raise at a column such as `target2`. One that only holds nodes' names gets a note."""
    ends = (columns.source, *columns.targets)
    nodes = {cell for at in ends for cell in table.sampled(at)}
    stems = {words.spelling(table.names[at]).rstrip("0123456789") for at in ends}
    for at in sorted({*range(table.width)} - {*ends, columns.group}):
        cells, name = set(table.sampled(at)) - {""}, words.spelling(table.names[at])
        holds_nodes = table.kinds[at] == "text" and len(cells & nodes) > _ENDPOINT_SHARE * len(
            cells
        )
        is_numbered = name[-1:].isdigit() and name.rstrip("0123456789") in stems
        is_numbered &= table.kinds[at] in (table.kinds[ends[0]], table.kinds[ends[1]], "empty")
        if is_numbered or (
            holds_nodes and columns.two_mode and not table.compute_overlap(*ends[:2])
        ):
            raise make_columns_error(table, f"{quoted(table.names[at])} may be one more endpoint")
        if holds_nodes:
            note = f"the column {quoted(table.title(at))} holds nodes too, and gives no edges"
            table.add_notes([note])


def _find_time_parts(table: Table, columns: Columns, unused: list[int]) -> list[str]:
    """Return the unused columns that are named as a part of the time, or hold times of day."""
    has_days = all(map(words.day_of, table.sampled(columns.time or 0)))
    names = words.ZONES + (words.TIME_PARTS if has_days else ())
    parts = [at for at in words.match_columns(table.names, names, exact=True) if at in unused]
    if has_days and columns.time_of_day is None:
        parts += [at for at in unused if any(re.match(r"\d\d?:\d\d", c) for c in table.sampled(at))]
    return [table.title(at) for at in dict.fromkeys(parts)]


def _check_first_row(table: Table, columns: Columns) -> None:
    """A row of units below the header would pass for an edge."""
    if not table.names or len(table.sample) < 4:
        return
    top, ends = table.sample[0], (columns.source, columns.targets[0])
    has_unlike_cell = any(
        (top[at] == "-" or words.kind_of([top[at]]) == "text")
        and words.kind_of(table.sampled(at)[1:]) not in ("text", "empty")
        for at in range(min(table.width, words.MAX_UNNAMED_COLUMNS))
    )
    nodes = {row[at] for row in table.sample[1:] for at in ends}
    if has_unlike_cell and nodes.isdisjoint(top[at] for at in ends):
        raise InputError(
            f"the row below the header, {listed(top)}, is unlike the others: remove it"
        )
