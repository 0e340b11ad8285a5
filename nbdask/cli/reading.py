"""The options of every command that reads networks."""

import functools
from collections.abc import Callable
from typing import Any

import click

_ENCODING: dict[str, Any] = {
    "metavar": "NAME",
    "help": "The text encoding, unless it is UTF-8, UTF-16 with a byte-order mark or Windows-1252.",
}
_OPTIONS: dict[str, dict[str, Any]] = {
    "--columns": {
        "metavar": "SOURCE,TARGET[,THIRD]",
        "help": "A table's columns, by name or counted from 1. The third is the weight, "
        "or the time of a log.",
    },
    "--header/--no-header": {
        "default": None,
        "help": "Whether a table's first row names its columns, where that cannot be known.",
    },
    "--group-by": {"metavar": "COLUMN", "help": "Split a table into one graph per value."},
    "--min-weight": {"type": float, "help": "Keep the pairs that weigh at least this much."},
    "--density": {"type": float, "help": "Keep this share of all pairs, the heaviest first."},
    "--largest-component": {"is_flag": True, "help": "Keep the largest connected component."},
    "--bipartite": {"is_flag": True, "help": "Sources and targets are different nodes."},
    "--format": {"metavar": "NAME", "help": "The format, where content and suffix leave it open."},
    "--sheet": {"metavar": "NAME", "help": "The sheet of a workbook."},
    "--variable": {"metavar": "NAME", "help": "The array of a .mat or .npz file."},
    "--year": {"type": int, "help": "The year in which a Postfix log starts."},
    "--encoding": _ENCODING,
}
encoding_option = click.option("--encoding", **_ENCODING)


def reading_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options, and hand them to the command as one argument, `reading: ReadOptions`."""
    names = [click.Option([flag]).name for flag in _OPTIONS]

    @functools.wraps(command)
    def with_reading(*arguments: Any, **keywords: Any) -> Any:
        from nbdask.formats import ReadOptions

        reading = ReadOptions(**{str(name): keywords.pop(str(name)) for name in names})
        return command(*arguments, reading=reading, **keywords)

    for flag, settings in reversed(_OPTIONS.items()):
        click.option(flag, **settings)(with_reading)
    return with_reading
