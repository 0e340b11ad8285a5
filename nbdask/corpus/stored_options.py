"""The reading options that a `nearest` query inherits from the stored graphs."""

import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import groupby
from typing import Any

from nbdask.errors import InputError
from nbdask.formats import ReadOptions, discover
from nbdask.graph import Graph
from nbdask.models import MODELS
from nbdask.phrases import some_of
from nbdask.store import Catalogue, Origin
from nbdask.tables import local_path

_WEIGHT_OPTIONS = ("min_weight", "density")
_COLUMN_OPTIONS = ("columns", "group_by")
_COMPONENT_OPTIONS = ("largest_component",)
_OPTION_GROUPS = (
    _WEIGHT_OPTIONS, _COLUMN_OPTIONS, _COMPONENT_OPTIONS, ("bipartite",), ("header",), ("format",),
    ("sheet",), ("variable",), ("encoding",),
)  # fmt: skip
"""The options of a group are inherited together, and passing one of them overrides the group."""


def infer_options(catalogue: Catalogue, query: Any, given: Iterable[str]) -> dict[str, Any]:
    """Return the stored reading options that apply to `query` and are not overridden by `given`.

    A stored input inherits its own options. Any other query inherits those on which all stored
    graphs agree, and a disagreement raises `InputError`.
    """
    candidates = _get_own_options(catalogue, query) or _get_distinct_options(catalogue)
    inherited: dict[str, Any] = {}
    for group in _get_applicable_groups(query):
        if set(given).intersection(group):
            continue
        choices = {}
        for options in candidates:
            values = {key: value for key, value in options.get_overrides().items() if key in group}
            choices[format_options(values)] = values
        if len(choices) > 1:
            alternatives = some_of([f"[{text or 'default'}]" for text in choices])
            raise InputError(
                f"the stored graphs were read with different options, {alternatives}: pass the"
                " option that applies to the query, or --no-stored-options (stored_options=False)"
            )
        inherited |= next(iter(choices.values()), {})
    return inherited


def format_options(options: dict[str, Any]) -> str:
    """Return reading options as command-line arguments.

    >>> format_options({"density": 0.1, "columns": ["a", "b"], "header": False, "bipartite": True})
    '--density 0.1 --columns a,b --no-header --bipartite'
    """
    arguments = []
    for name, value in options.items():
        arguments.append(f"--{'no-' * (value is False)}{name.replace('_', '-')}")
        if isinstance(value, list):
            arguments.append(",".join(value))
        elif not isinstance(value, bool):
            arguments.append(str(value).removesuffix(".0"))
    return " ".join(arguments)


def _get_applicable_groups(query: Any) -> Iterable[tuple[str, ...]]:
    if isinstance(query, Graph):
        return [_COMPONENT_OPTIONS]
    if hasattr(query, "is_directed"):  # A NetworkX or igraph graph needs no parsing.
        return [_WEIGHT_OPTIONS, _COMPONENT_OPTIONS]
    return _OPTION_GROUPS


def _get_own_options(catalogue: Catalogue, query: Any) -> list[ReadOptions]:
    """Return the options of the stored inputs that have the location of `query`."""
    if not isinstance(query, str | os.PathLike):
        return []
    if (path := local_path(query)).is_fifo() or path.is_char_device():
        return []  # Listing a stream would consume it.
    locations = {source.location for source in discover(query, ReadOptions()).sources}
    origins = _get_file_origins(catalogue)
    return [ReadOptions(**origin.options) for origin in origins if origin.location in locations]


def _get_distinct_options(catalogue: Catalogue) -> list[ReadOptions]:
    records = [origin.options for origin in _get_file_origins(catalogue)]
    records += [member.options for member in catalogue.members.values() if member.options]
    distinct = (
        ReadOptions(**record) for record in {repr(one): one for one, _ in groupby(records)}.values()
    )
    # A query is a single graph, so it needs `group_by` only as part of an explicit column layout.
    return [options if options.columns else replace(options, group_by=None) for options in distinct]


def _get_file_origins(catalogue: Catalogue) -> list[Origin]:
    """Return the inputs that have a stored graph and were not drawn from a model."""
    keys = {member.origin for member in catalogue.members.values()}
    return [
        origin
        for origin in catalogue.origins.values()
        if origin.key in keys and origin.location.partition("(")[0] not in MODELS
    ]
