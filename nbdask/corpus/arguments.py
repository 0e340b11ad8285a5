"""From what a caller gives a corpus to a measure, reading options, sources and names."""

import logging
from collections.abc import Iterable
from typing import Any

from nbdask.checks import did_you_mean
from nbdask.errors import InputError
from nbdask.formats import Discovery, ReadOptions, Source, discover
from nbdask.measures import Measure, resolve_measure


def chosen_measure(measure: str | Measure, parameters: dict[str, Any]) -> Measure:
    if astray := sorted(parameters.keys() & {"workers", "memory_limit", "scheduler"}):
        raise InputError(f"{astray[0]} goes into client: nbdask.Workers(...), or an address")
    return resolve_measure(measure, **parameters)


def sort_out(measure: str | Measure, options: dict[str, Any]) -> tuple[ReadOptions, Measure]:
    """A call's keywords are those of `nbdask.read`, and then the measure's."""
    known = vars(ReadOptions())
    reading = ReadOptions(**{name: options[name] for name in options.keys() & known})
    parameters = {name: value for name, value in options.items() if name not in known}
    for name in parameters:
        if hint := did_you_mean(name, known):
            raise InputError(f"there is no option {name}{hint}")
    return reading, chosen_measure(measure, parameters)


def sources_in(inputs: Any, options: ReadOptions) -> list[Source]:
    found = inputs if isinstance(inputs, Discovery) else discover(inputs, options)
    for note in found.notes:
        logging.getLogger("nbdask").warning("%s", note)
    return list(found.sources)


def name_list(names: str | Iterable[str] | None) -> list[str] | None:
    return None if names is None else [names] if isinstance(names, str) else list(names)
