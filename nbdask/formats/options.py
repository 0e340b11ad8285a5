"""What a user can say about how inputs are read."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from numbers import Real
from typing import Any

import numpy as np

from nbdask.checks import check_choice, check_range
from nbdask.errors import InputError
from nbdask.formats.text import check_encoding

FORMAT_NAMES = (
    "edges", "matrix", "incidence", "adjlist", "konect", "mtx", "gml", "graphml", "gexf", "pajek",
    "json", "jsonl", "sif", "metis", "graph6", "numpy", "parquet", "arrow", "mail", "xlsx",
    "matlab", "dot", "dl", "gdf", "tntp", "postfix",
)  # fmt: skip


@dataclass(frozen=True)
class ReadOptions:
    """The keywords that `read` describes, checked once and handed to each reader.

    >>> ReadOptions(columns="sender,recipient").columns
    ('sender', 'recipient')
    """

    columns: Sequence[str | int] | str | None = None
    group_by: str | int | None = None
    min_weight: float | None = None
    density: float | None = None
    largest_component: bool = False
    bipartite: bool = False
    format: str | None = None
    header: bool | None = None
    sheet: str | None = None
    variable: str | None = None
    year: int | None = None
    encoding: str | None = None

    def __post_init__(self) -> None:
        if self.columns is not None:
            given = self.columns.split(",") if isinstance(self.columns, str) else self.columns
            columns = tuple(str(column).strip() for column in np.ravel(np.array(given, object)))
            if len(columns) not in (2, 3) or len(set(columns)) < len(columns):
                raise InputError(f"--columns takes two or three different columns, not {columns}")
            object.__setattr__(self, "columns", columns)
        if self.format is not None:
            check_choice("format", self.format, FORMAT_NAMES)
        if self.encoding is not None:
            check_encoding(self.encoding)
        if self.min_weight is not None:
            check_range("--min-weight", self.min_weight, -math.inf)
        if self.density is not None and not (
            isinstance(self.density, Real) and 0 < float(self.density) <= 1
        ):
            raise InputError(f"--density is a share above 0 and at most 1, not {self.density!r}")
        for name in ("sheet", "variable"):
            if not isinstance(value := getattr(self, name), str | None):
                raise InputError(f"{name} must be a name, not {value!r}")
        if self.year is not None:
            check_range("--year", self.year, 1970, 9000, whole=True)
        # pandas' header=0 says that there is one, and would here say that there is none.
        if not isinstance(self.header, bool | None):
            raise InputError(f"header is True or False, not {self.header!r}")

    @classmethod
    def from_keywords(cls, keywords: dict[str, Any]) -> ReadOptions:
        """Like the constructor, with a plain message for a misspelt option."""
        known = [item.name for item in fields(cls)]
        if unknown := [name for name in keywords if name not in known]:
            raise InputError(f"reading takes {', '.join(known)}, not {', '.join(unknown)}")
        return cls(**keywords)

    def get_overrides(self) -> dict[str, Any]:
        """Return the options that differ from their defaults, as JSON values."""
        values = {item.name: np.array(getattr(self, item.name)).tolist() for item in fields(self)}
        return {
            item.name: values[item.name]
            for item in fields(self)
            if values[item.name] != item.default
        }

    @property
    def says_two_mode(self) -> bool:
        return self.format == "incidence" or (self.bipartite and self.format != "matrix")

    @property
    def chooses_by_weight(self) -> bool:
        return self.min_weight is not None or self.density is not None
