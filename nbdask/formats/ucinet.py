"""UCINET DL. igraph's reader refuses UCINET's own header, weighted matrices and NM > 1."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import IO

import numpy as np
from scipy import sparse

from nbdask.errors import InputError
from nbdask.formats.counts import check_count
from nbdask.formats.limits import check_size
from nbdask.formats.matrices import matrix_records
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records
from nbdask.formats.relations import select_relations
from nbdask.formats.text import text_blocks
from nbdask.phrases import quoted

_TOKEN = re.compile(r'"([^"\n]*+)"|([^\s,="]++)')
_SIDE = r"(?:\b(row|col|column|matrix|level)\s++)?"
_DATA = re.compile(r"\bdata\s*+:", re.IGNORECASE)
_LABELS = re.compile(_SIDE + r"\blabels\s*+(?::|(embedded)\s*+:?)", re.IGNORECASE)
_SETTING = re.compile(
    r"\b(?:(n|nr|nc|nm|format)\s*+=\s*+|(?=(?:n|nr|nc|nm|diagonal)\s)(\w++)[\s=]++|(diagonal)=)"
    r"(\w{1,30})",
    re.IGNORECASE,
)
_LAYOUTS = {
    "fullmatrix": "full", "fm": "full", "upperhalf": "upper", "uh": "upper", "lowerhalf": "lower",
    "lh": "lower", "edgelist": "edges", "edgelist1": "edges", "el1": "edges", "edgelist2": "edges",
    "el2": "edges", "nodelist": "nodes", "nodelist1": "nodes", "nl1": "nodes", "nodelist2": "nodes",
    "nl2": "nodes",
}  # fmt: skip


@dataclass
class _Axis:
    """The rows or the columns."""

    size: int
    labels: list[str]
    is_embedded: bool
    _indices: dict[str, int] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.labels:
            check_count(len(self.labels), self.size, "labels")
        self._indices = {label.casefold(): index for index, label in enumerate(self.labels)}

    def get_index(self, token: str) -> int:
        """Return the index of a number, or of an embedded label, whose case does not count."""
        if not self.is_embedded and re.fullmatch(r"[0-9]{1,18}", token):
            index = int(token) - 1
        elif (index := self._indices.get(token.casefold(), -1)) < 0 and self.is_embedded:
            index = self._indices[token.casefold()] = len(self.labels)
            self.labels.append(token)
        if not 0 <= index < self.size:
            raise InputError(f"{quoted(token)} is not one of the {self.size:,} declared nodes")
        return index


@dataclass
class _Header:
    rows: _Axis
    columns: _Axis
    """The same object as `rows` in a one-mode network."""
    layout: str
    has_diagonal: bool
    matrix_count: int
    matrix_labels: list[str]
    embedded_sides: set[str]


def read_dl(stream: IO[bytes], options: ReadOptions) -> Iterator[Records]:
    text = "".join(text_blocks(stream))
    if not (match := _DATA.search(text)):
        raise InputError("there is no DATA: keyword: the file may be cut short")
    header, body = _parse_header(text[: match.start()]), text[match.end() :]
    is_list = header.layout in ("edges", "nodes")
    matrices = list((_parse_lists if is_list else _parse_matrices)(body, header))
    check_count(len(matrices), header.matrix_count, "matrices")
    rows, columns = header.rows, header.columns
    shape = len(rows.labels) or rows.size, len(columns.labels) or columns.size
    chosen = replace(options, format="matrix" if rows is columns else "incidence")
    for member, index in select_relations(header.matrix_labels, len(matrices), options):
        sources, targets, values = np.array(matrices[index], np.float64).reshape(-1, 3).T
        matrix = sparse.coo_array((values, (sources.astype(int), targets.astype(int))), shape)
        records = matrix_records(matrix, chosen, rows.labels, columns.labels, first_label=1)
        if (
            unnamed_count := rows.size
            - shape[0]
            + (columns.size - shape[1]) * (rows is not columns)
        ):
            records.notes.append(f"{unnamed_count:,} of the declared nodes are never named")
        yield replace(records, member=member, from_matrix=not is_list, format="UCINET DL")


def _parse_header(text: str) -> _Header:
    preamble, *parts = _LABELS.split(text)
    labels: dict[str, list[str]] = {}
    embedded: set[str] = set()
    for side, is_embedded, content in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        side = (side or "").lower()[:3]
        # Settings may follow a list of labels.
        end = re.search(r"\b(?:(?:n|nr|nc|nm|format|diagonal)\s*+=)", content, re.IGNORECASE)
        start = 0 if is_embedded else end.start() if end else len(content)
        preamble += " " + content[start:]
        if is_embedded:
            embedded |= {side} if side else {"row", "col"}
        else:
            labels[side] = _split_tokens(content[:start])
    settings = {
        "".join(names).lower(): value.lower() for *names, value in _SETTING.findall(preamble)
    }
    if (layout := settings.get("format", "fullmatrix")) not in _LAYOUTS:
        raise InputError(f"the DL format {quoted(layout)} is not read: export a full matrix")
    row_count, column_count = (_get_count(settings, name, "n") for name in ("nr", "nc"))
    check_size(max(row_count, column_count))
    row_labels, column_labels = (labels.get(side, labels.get("", [])) for side in ("row", "col"))
    if "n" in settings and not layout.endswith("2"):
        if row_labels and column_labels and row_labels != column_labels:
            raise InputError("N declares one mode, but row and column labels differ: use NR and NC")
        rows = columns = _Axis(row_count, row_labels or column_labels, bool(embedded))
    elif row_count == column_count and row_labels == column_labels != []:
        rows = columns = _Axis(row_count, row_labels, bool(embedded))
    else:
        rows = _Axis(row_count, row_labels, "row" in embedded)
        columns = _Axis(column_count, column_labels, "col" in embedded)
    return _Header(
        rows,
        columns,
        _LAYOUTS[layout],
        settings.get("diagonal") not in ("absent", "no"),
        _get_count({"nm": "1"} | settings, "nm"),
        labels.get("mat", labels.get("lev", [])),
        embedded,
    )


def _get_count(settings: dict[str, str], *names: str) -> int:
    value = next((settings[name] for name in names if name in settings), "")
    if not (value.isascii() and value.isdigit() and int(value)):
        raise InputError(f"the header needs a positive {' or '.join(names).upper()}")
    return int(value)


def _parse_lists(body: str, header: _Header) -> Iterator[list[tuple[int, int, float]]]:
    """Yield the entries of each matrix. A line with ! or | separates two matrices."""
    entries: list[tuple[int, int, float]] = []
    separator_count = 0
    for tokens in filter(None, map(_split_tokens, body.split("\n"))):
        if tokens in (["!"], ["|"]):
            yield entries
            entries, separator_count = [], separator_count + 1
            continue
        source = header.rows.get_index(tokens[0])
        targets, value = tokens[1:], 1.0
        if header.layout == "edges" and len(targets) > 1:
            if len(targets) > 2:
                raise InputError(f"the row {quoted(' '.join(tokens))} has more than three values")
            value = _parse_value(targets.pop())
        entries += [(source, header.columns.get_index(target), value) for target in targets]
    if entries or separator_count < header.matrix_count:
        yield entries


def _parse_matrices(body: str, header: _Header) -> Iterator[list[tuple[int, int, float]]]:
    """Yield the non-zero entries of each matrix. Line breaks have no meaning."""
    tokens = chain.from_iterable(map(_split_tokens, body.split("\n")))

    def take_token() -> str:
        if (token := next(tokens, None)) is None:
            raise InputError("there are fewer values than declared: the file may be cut short")
        return token

    if header.rows.size * header.columns.size * header.matrix_count > 4 * len(body) + 4:
        raise InputError("there are fewer values than declared: the file may be cut short")
    for _ in range(header.matrix_count):
        columns: list[int] | range = range(header.columns.size)
        if "col" in header.embedded_sides:
            columns = [header.columns.get_index(take_token()) for _ in columns]
        entries = []
        for index in range(header.rows.size):
            row = header.rows.get_index(take_token()) if "row" in header.embedded_sides else index
            start = index if header.layout == "upper" else 0
            stop = index + 1 if header.layout == "lower" else len(columns)
            for position in range(start, min(stop, len(columns))):
                is_stored = header.has_diagonal or position != index
                if is_stored and (value := _parse_value(take_token())):
                    entries.append((row, columns[position], value))
        yield entries
    if next(tokens, None) is not None:
        raise InputError("there are more values than the header declares")


def _split_tokens(text: str) -> list[str]:
    return [enclosed or bare for enclosed, bare in _TOKEN.findall(text)]


def _parse_value(token: str) -> float:
    """UCINET writes a missing value as 1e38."""
    try:
        value = float(token)
    except ValueError:
        if token.upper() not in ("NA", "."):
            raise InputError(f"{quoted(token)} is not a number") from None
        return np.nan
    return np.nan if value >= 1e37 else value
