"""E-mail addresses, and cells of a log that list several recipients."""

import re
from email.utils import getaddresses
from functools import lru_cache

from nbdask.formats.tabular import vocabulary as words
from nbdask.formats.tabular.cells import NUMBER
from nbdask.formats.tabular.columns import Columns
from nbdask.formats.tabular.table import Table

_SEPARATORS = ";|,\n"
_SEPARATOR = re.compile(r'"[^"]*+"|[;|\n]')
_SYNTAX = re.compile(r"[;|,\n@[]")
_WORD = re.compile(r"""[^\s<>,;|"'()\[\]:]++""")
_ADDRESS = re.compile(r"[^\s@]++(?<!/)@[^\s@/]++")
_DISPLAY_NAME = re.compile(r'(?:^|(?<=,))\s*+(?:"[^"]*+"|[^"<>,@]*+)\s*+<([^<>]*+)>')
_ENTRY = re.compile(r'(?:"[^"]*+"|\([^()]*+\)|[^,])++')
_LIST_ITEM = re.compile(r"""'[^']*+'|"[^"]*+"|[^,\s]++""")
_LIST_NULLS = ("None", "nan", "NaN", "null", "<NA>")
_PROSE_COMMA = re.compile(r", |\d,\d{3}\b")
_MAX_COMMENTS = 20
"""The library parses nested comments recursively."""


def is_log(table: Table, columns: Columns) -> bool:
    """Return whether the rows are messages, which may have several recipients or none."""
    if columns.time is not None or len(columns.targets) > 1:
        return True
    name = words.spelling(table.title(columns.targets[0]))
    has_addresses = any("@" in cell[1:] for cell in table.sampled(columns.targets[0]))
    return _is_recipient_column(table, columns) and (has_addresses or name.endswith("s"))


def find_separators(table: Table, columns: Columns) -> str:
    """Return the characters that separate recipients who are not e-mail addresses.

    A column must be named as recipients, or else list names that also occur alone.
    """
    senders = set(table.sampled(columns.source))
    cells = {cell for column in columns.targets for cell in table.sampled(column)}
    names, is_named = senders | cells, _is_recipient_column(table, columns)
    is_plural = words.spelling(table.title(columns.targets[0])).endswith("s")
    separators = ""
    for mark in _SEPARATORS:
        if any(mark in sender and "@" not in sender for sender in senders):
            continue
        lists = [cell for cell in cells if mark in cell and "@" not in cell]
        is_known = [[part.strip() in names for part in cell.split(mark)] for cell in lists]
        is_prose = mark == "," and any(map(_PROSE_COMMA.search, lists))
        if any(map(all, is_known)) or (
            is_named and (is_plural or not is_prose or any(map(any, is_known)))
        ):
            separators += mark
    return separators


@lru_cache(maxsize=2**16)
def split_recipients(cell: str, separators: str) -> tuple[str, ...]:
    """Return the names in a cell. Addresses lose their case and display names; others stay.

    >>> split_recipients('"Low, Ken" <Ken@X.org>; jo@x.org', "")
    ('ken@x.org', 'jo@x.org')
    >>> split_recipients("Jazz @ Lincoln Center; 8 PM", "")
    ('Jazz @ Lincoln Center; 8 PM',)
    """
    if cell and not _SYNTAX.search(cell):
        return (cell,)
    if (parts := _parse_list(cell)) is not None:
        separators = ""
    elif "://" in cell and "; " not in cell:
        return (cell,)
    elif not all(map(_parse_addresses, parts := _split_cell(cell, _SEPARATORS))):
        parts = _split_cell(cell, separators)
    names: list[str] = []
    for part in parts:
        names += _parse_addresses(part) or (part.split(",") if "," in separators else [part])
    return tuple(dict.fromkeys(filter(None, map(str.strip, names))))


def normalise_sender(cell: str) -> str:
    return next((address for address in _parse_addresses(cell) if "@" in address), cell)


def _is_recipient_column(table: Table, columns: Columns) -> bool:
    names = [table.title(column) for column in columns.targets]
    return len(names) > 1 or bool(words.match_columns(names, (*words.RECIPIENTS, "targets")))


def _split_cell(cell: str, separators: str) -> list[str]:
    marked = _SEPARATOR.sub(lambda match: "\0" if match[0] in separators else match[0], cell)
    return [part for part in marked.split("\0") if part.strip()]


def _parse_list(cell: str) -> list[str] | None:
    """Return the items of a list as Python or NumPy prints it, without the missing ones."""
    if not (cell.startswith("[") and cell.endswith("]")):
        return None
    items = [item for item in _LIST_ITEM.findall(cell[1:-1]) if item not in _LIST_NULLS]
    if not all(item[0] in "'\"" or NUMBER.fullmatch(item) for item in items):
        return None
    return [item[1:-1] if item[0] in "'\"" else item.removesuffix(".0") for item in items]


@lru_cache(maxsize=2**16)
def _parse_addresses(text: str) -> list[str]:
    if "@" not in text[1:] or "://" in text:
        return []
    pieces = _DISPLAY_NAME.sub(r"\1", text).replace(",", " ").split()
    # A name with no host, such as root, is one more recipient, unless it is half a display name.
    entries = [entry.strip() for entry in text.split(",")]
    if pieces and all(map(_is_plain_address, pieces)):
        addresses = pieces
    elif all(_is_plain_address(entry) or entry.isalnum() for entry in entries):
        addresses = entries
    else:
        # One at a time, because the library gives up on a whole list for one odd entry.
        addresses = [found for entry in _ENTRY.findall(text) for found in _find_address(entry)]
    return [address.lower() if _has_domain(address) else address for address in addresses]


def _find_address(entry: str) -> list[str]:
    parsed = getaddresses([entry]) if entry.count("(") + entry.count(":") < _MAX_COMMENTS else []
    # Outlook puts an address in single quotes.
    found = [address.strip("'") for _, address in parsed if address in entry]
    for candidates in (found, _WORD.findall(entry)):
        for address in filter(_ADDRESS.fullmatch, reversed(candidates)):
            if _has_domain(address) or f"<{address}>" in entry or address == entry.strip():
                return [address]
    return []


def _is_plain_address(text: str) -> bool:
    return bool(_WORD.fullmatch(text) and _ADDRESS.fullmatch(text))


def _has_domain(address: str) -> bool:
    return "." in address.partition("@")[2]
