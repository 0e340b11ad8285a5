"""The options of every command that computes."""

import functools
from collections.abc import Callable
from typing import Any

import click

from nbdask.errors import InputError

Command = Callable[..., Any]

_CLUSTER: dict[str, dict[str, Any]] = {
    "--workers": {
        "type": int,
        "metavar": "N",
        "help": "Start a local cluster of N processes. By default one for each core, "
        "unless the work is trivial.",
    },
    "--memory-limit": {"metavar": "SIZE", "help": "For each local worker, such as 4GB."},
    "--scheduler": {"metavar": "ADDRESS", "help": "Use this Dask scheduler, or scheduler file."},
}
_MEASURE: dict[str, dict[str, Any]] = {
    "--measure": {"default": "nbd", "metavar": "NAME", "help": "By default, nbd."},
    "--rank": {
        "metavar": "rho|all|N",
        "help": "The eigenvalues to keep: those above √λ₁ (the default), all, or the first N.",
    },
    "--max-rank": {
        "type": int,
        "metavar": "N",
        "help": "The most that rho keeps. By default, 300.",
    },
    "--metric": {"metavar": "NAME", "help": "emd (the default), hausdorff or euclidean."},
    "--cone": {"is_flag": True, "help": "Join a new node to all others, so that trees differ."},
    "--max-seconds": {
        "type": float,
        "metavar": "S",
        "help": "For measures other than nbd: refuse a graph that is expected to take longer. "
        "By default, 600.",
    },
}


def cluster_options(command: Command) -> Command:
    """Add the options, and hand them to the command as one argument, `client`."""

    @functools.wraps(command)
    def with_client(
        workers: int | None, memory_limit: str | None, scheduler: str | None, **others: Any
    ) -> Any:
        from nbdask.execution import Workers

        is_local = workers is not None or memory_limit is not None
        if is_local and scheduler is not None:
            raise InputError(
                "--workers and --memory-limit are for a local cluster, not --scheduler"
            )
        return command(client=Workers(workers, memory_limit) if is_local else scheduler, **others)

    return _with_options(with_client, _CLUSTER)


def measure_options(command: Command) -> Command:
    """Add the options, and hand them to the command as one argument, `measure: Measure`."""

    @functools.wraps(command)
    def with_measure(measure: str, **others: Any) -> Any:
        from nbdask.measures import resolve_measure

        parameters = _take_parameters(others)
        return command(measure=resolve_measure(measure, **parameters), **others)

    return _with_options(with_measure, _MEASURE)


def spectrum_options(command: Command) -> Command:
    """Add the options of `nbdask.spectrum`, and hand on those that were given."""

    @functools.wraps(command)
    def with_parameters(**others: Any) -> Any:
        parameters = _take_parameters(others)
        return command(**parameters, **others)

    flags = "--rank", "--max-rank", "--cone"
    return _with_options(with_parameters, {flag: _MEASURE[flag] for flag in flags})


def _take_parameters(arguments: dict[str, Any]) -> dict[str, Any]:
    rank, cone = arguments.pop("rank"), arguments.pop("cone")
    given = {name: arguments.pop(name, None) for name in ("max_rank", "metric", "max_seconds")}
    given |= {"rank": int(rank) if rank and rank.isdecimal() else rank, "cone": cone or None}
    return {name: value for name, value in given.items() if value is not None}


def _with_options(command: Command, options: dict[str, dict[str, Any]]) -> Command:
    for flag, settings in reversed(options.items()):
        click.option(flag, **settings)(command)
    return command
