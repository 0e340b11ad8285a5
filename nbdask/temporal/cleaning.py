"""What an analyst leaves out of a log or merges in it, and the days that are holidays."""

from __future__ import annotations

import csv
import fnmatch
import logging
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from pathlib import Path
from typing import Any

import numpy as np

from nbdask.arrays import Booleans, Integers
from nbdask.errors import InputError
from nbdask.formats.sheets import below_titles, read_table_text, split_cells
from nbdask.phrases import one_line, quoted, some_of
from nbdask.tables import local_path
from nbdask.temporal.grid import Grid, When
from nbdask.urls import redact_url

type Aliases = Mapping[Any, Any] | str | os.PathLike[str] | None
type Holidays = Iterable[When | os.PathLike[str]] | When | os.PathLike[str]

_DAY = 86_400e6
_HOLIDAY_SHARE = 1 / 8
"""One holiday marks its week, but not its month: nearly every month has one."""


@dataclass(frozen=True)
class Cleaning:
    """Addresses match whatever their case.

    >>> cleaning = Cleaning.of(["@spam.com", "noreply@*"], {"K.Lay@enron.com": "ken"}, None)
    >>> cleaning.excludes("a@mx.Spam.com"), cleaning.merged("k.lay@enron.com")
    (True, 'ken')
    """

    exclude: list[str]
    aliases: dict[str, str]
    max_recipients: int | None

    @classmethod
    def of(
        cls, exclude: Iterable[Any] | str, aliases: Aliases, max_recipients: int | None
    ) -> Cleaning:
        if max_recipients is not None:
            if not isinstance(max_recipients, Integral) or max_recipients < 1:
                raise InputError(f"--max-recipients must be 1 or more, not {max_recipients!r}")
            max_recipients = int(max_recipients)
        if isinstance(aliases, str | os.PathLike):
            pairs = _read_aliases(aliases)
        else:
            pairs = [(str(alias), str(name)) for alias, name in (aliases or {}).items()]
        patterns = sorted({str(item).strip().casefold() for item in _several(exclude)})
        return cls(patterns, _resolved(pairs), max_recipients)

    def merged(self, label: str) -> str:
        return self.aliases.get(label.casefold(), label)

    def excludes(self, label: str) -> bool:
        return bool(self.exclude and self._excluded.match(label.casefold()))

    def note_idle(self, labels: set[str]) -> None:
        """A slip in an address, or aliases the wrong way round, would change nothing unseen."""
        logger = logging.getLogger("nbdask")
        if self.aliases and all(self.merged(label) == label for label in labels):
            logger.warning("no alias is in the log: each line is an alias and then its name")
        excluded = list(filter(self.excludes, labels | set(map(self.merged, labels))))
        alone = (Cleaning([pattern], {}, None) for pattern in self.exclude)
        if idle := [one.exclude[0] for one in alone if not any(map(one.excludes, excluded))]:
            logger.warning("nobody in the log matches --exclude %s", some_of(idle))

    @cached_property
    def _excluded(self) -> re.Pattern[str]:
        patterns = []
        for pattern in self.exclude:
            plain, domain = pattern.replace("[", "[[]"), pattern.removeprefix("@")
            patterns.append(plain)
            if "@" not in domain and (domain != pattern or "." in domain):
                patterns += [f"*@{plain.removeprefix('@')}", f"*@*.{plain.removeprefix('@')}"]
        return re.compile("|".join(map(fnmatch.translate, patterns)))


def holiday_moments(grid: Grid, holidays: Holidays) -> list[float]:
    """Dates, and the dates in files."""
    moments = []
    for item in _several(holidays):
        is_file = isinstance(item, os.PathLike) or (isinstance(item, str) and _is_path(item))
        if is_file:
            moments += _read_holidays(item, grid)
            continue
        try:
            moments.append(grid.moment(item))
        except InputError as error:
            raise InputError(f"--holidays {error}, nor a file of them") from None
    return sorted(set(moments))


def are_holidays(grid: Grid, windows: Integers, holidays: list[float]) -> Booleans:
    starts, ends = grid.bounds(windows)
    days = np.array(holidays)
    if not grid.is_dated:
        return days.searchsorted(ends) > days.searchsorted(starts)
    time_off = np.zeros(len(windows))
    for day in days:
        time_off += np.maximum(np.minimum(ends, day + _DAY) - np.maximum(starts, day), 0)
    return time_off >= _HOLIDAY_SHARE * (ends - starts)


def _is_path(text: str) -> bool:
    return Path(text).suffix[1:].isalpha() or os.path.isfile(local_path(text))  # noqa: PTH113


def _several(items: Any) -> list[Any]:
    return list(items) if isinstance(items, Iterable) and not isinstance(items, str) else [items]


def _read_rows(path: str | os.PathLike[str]) -> list[list[str]]:
    """The cells of a small table, less its comments."""
    try:
        with local_path(path).open("rb") as stream:
            lines = read_table_text(stream).splitlines()
        text = "\n".join(line for line in lines if not line.lstrip().startswith("#"))
        return split_cells(text, may_be_spaced=True)
    except (OSError, InputError, csv.Error) as error:
        raise InputError(f"cannot read {redact_url(str(path))}: {one_line(error)}") from None


def _read_holidays(path: str | os.PathLike[str], grid: Grid) -> list[float]:
    """The first column that is fullest of dates, below any titles and header."""
    shape = re.compile(r"\d+[-/.]\d+[-/.]\d|\d{8}" if grid.is_dated else r"-?\d")
    columns = zip(*_read_rows(path), strict=True)
    cells = max(columns, key=lambda column: sum(map(bool, map(shape.match, column))), default=())
    start = next((at for at, cell in enumerate(cells) if shape.match(cell)), None)
    if start is None:  # Only a header, or else dates in a form that must be refused.
        start = int(bool(cells) and not re.search(r"\d", cells[0]))
    days = (cell.split()[0] if shape.match(cell) else cell for cell in cells[start:] if cell)
    try:
        return list(map(grid.moment, days))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _read_aliases(path: str | os.PathLike[str]) -> list[tuple[str, str]]:
    rows = below_titles(_read_rows(path))
    titles = [cell.casefold() for cell in rows[0]] if rows else []
    if "alias" in titles and "name" in titles:  # Other columns are then the user's own.
        rows = [[row[titles.index("alias")], row[titles.index("name")]] for row in rows]
    rows = [list(filter(None, row)) for row in rows]
    for row in rows:
        if len(row) != 2:
            raise InputError(f"{path}: {quoted(' '.join(row))} is not an alias and then a name")
    is_alias = (
        [cell.casefold() in ("alias", "aliases") for cell in rows[0]] if rows else [False] * 2
    )
    pairs = [(first, second) for first, second in rows[any(is_alias) :]]
    return [(second, first) for first, second in pairs] if is_alias[1] else pairs


def _resolved(pairs: list[tuple[str, str]]) -> dict[str, str]:
    """Each alias with the name at the end of its chain."""
    names: dict[str, str] = {}
    for alias, name in pairs:
        if names.setdefault(alias.casefold(), name) != name:
            both = f"{quoted(names[alias.casefold()])} and {quoted(name)}"
            raise InputError(f"{quoted(alias)} is an alias of both {both}")
    for name in list(names.values()):
        names.setdefault(name.casefold(), name)
    for alias, name in names.items():
        passed = {alias}
        while (following := names[name.casefold()]) != name:
            if name.casefold() in passed:
                raise InputError(f"the aliases of {quoted(alias)} go round in a circle")
            passed.add(name.casefold())
            name = following
        names[alias] = name
    return dict(sorted(names.items()))
