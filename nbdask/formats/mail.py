"""Mail in mbox, Maildir or .eml files, as a table with a row per message. Bodies are skipped."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice, takewhile
from typing import IO

from nbdask.errors import InputError
from nbdask.formats.columnar import rows_table
from nbdask.formats.limits import MAX_ROW_BYTES
from nbdask.formats.maildates import parse_mail_date
from nbdask.formats.options import ReadOptions
from nbdask.formats.tabular.recipients import split_recipients
from nbdask.formats.tabular.table import Table
from nbdask.phrases import counted

type _Fields = dict[str, list[str]]

_HEADER_LINE = re.compile(rb"[!-9;-~]+[ \t]*:")
_FIELD = re.compile(
    r"^(from|to|cc|bcc|date|message-id|in-reply-to|references)[ \t]*:(.*(?:\n[ \t].*)*)",
    re.I | re.M,
)
"""The standard library's parser would stop at the first broken line, such as half a subject."""
_NO_ADDRESS = re.compile(r'("[^"]*")|\([^()]*\)|(?:^|(?<=[,;]))[^,;:<>@"(]*:')
"""A comment, or the group in "Team: a@x.org, b@x.org;", unless it stands in quotes."""
_OBSCURED_ADDRESS = re.compile(r"(?:^|<)([^\s<>@]++) at ([^\s<>@.]++\.[^\s<>@]++)(?:>|$| \()")
"""Mailman writes "ann at example.org (Ann)" or "Ann <ann at example.org>"."""
_MESSAGE_ID = re.compile(r"<[^<>]++>")
_RECIPIENT_FIELDS = ("to", "cc", "bcc")
_MESSAGES_AT_ONCE = 2**14


def open_mail(stream: IO[bytes], options: ReadOptions) -> Table:
    return mail_table(lambda: [stream])


def mail_table(streams: Callable[[], Iterable[IO[bytes]]]) -> Table:
    """The messages of some files, each an mbox or one message."""
    notes: list[str] = []
    table: Table | None = None

    def iterate_headers() -> Iterator[_Fields]:
        return (_parse_fields(block) for stream in streams() for block in _header_blocks(stream))

    authors = _index_list_authors(iterate_headers())

    def messages() -> Iterator[dict[str, str]]:
        anonymous = found = 0
        for fields in iterate_headers():
            row = _build_row(fields, authors)
            # A tolerant reader names a message with no sender by its number.
            if row["from"] or (table and table.bad_rows):
                found += 1
                yield row
            else:
                anonymous += 1
        if not found:
            raise InputError("no message has a sender")
        if (
            anonymous
            and (note := f"skipped {counted(anonymous, 'message')} with no sender") not in notes
        ):
            notes.append(note)

    def chunks() -> Iterator[list[dict[str, str]]]:
        rows = messages()
        while chunk := list(islice(rows, _MESSAGES_AT_ONCE)):
            yield chunk

    table = rows_table(chunks, "mail")
    table.notes = notes
    return table


def _header_blocks(stream: IO[bytes]) -> Iterator[bytes]:
    stream.seek(0)
    lines: Iterator[bytes] = iter(lambda: stream.readline(MAX_ROW_BYTES), b"")
    first = next(lines, b"").removeprefix(codecs.BOM_UTF8)
    if not first.startswith(b"From "):
        yield _header(first, lines)
        return
    for line in chain([first], lines):
        # A body may hold "From here on", though then no header follows.
        if line.startswith(b"From ") and _HEADER_LINE.match(top := next(lines, b"")):
            yield _header(top, lines)


def _header(top: bytes, lines: Iterator[bytes]) -> bytes:
    rest: Iterator[bytes] = takewhile(lambda line: line.strip(b"\r\n"), lines)
    return top + b"".join(rest)


def _parse_fields(block: bytes) -> _Fields:
    # Only addresses and dates are used, so a display name in another encoding does no harm.
    fields: _Fields = {}
    for name, value in _FIELD.findall(block.decode("utf-8", "replace").replace("\0", "")):
        fields.setdefault(name.lower(), []).append(" ".join(value.split()))
    return fields


def _index_list_authors(headers: Iterator[_Fields]) -> dict[str, str] | None:
    """Return the sender of each message id in a mailing list's archive, or None for other mail.

    An archive starts with a sender that Mailman obscured, or has no recipient at all.
    """
    authors: dict[str, str] = {}
    is_obscured = None
    for fields in headers:
        if is_obscured is None:
            is_obscured = bool(_match_obscured_sender(fields))
        if not is_obscured and not fields.keys().isdisjoint(_RECIPIENT_FIELDS):
            return None
        for message_id in _list_message_ids(fields, "message-id"):
            authors.setdefault(message_id, _parse_author(fields))
    return authors


def _build_row(fields: _Fields, authors: dict[str, str] | None) -> dict[str, str]:
    """With `authors`, the recipient is the author of the message that this one replies to."""
    if authors is None:
        row = {name: _parse_addresses(fields, name) for name in ("from", *_RECIPIENT_FIELDS)}
    else:
        parents = _list_message_ids(fields, "in-reply-to")[:1]
        parents = parents or _list_message_ids(fields, "references")[-1:]
        row = {"from": _parse_author(fields), "to": authors.get("".join(parents), "")}
    moment = parse_mail_date(fields.get("date", [""])[0])
    row["date"] = moment.isoformat() if moment else ""
    row["message_id"] = fields.get("message-id", [""])[0]
    return row


def _parse_addresses(fields: _Fields, name: str) -> str:
    text = re.sub(r'\\[\\"()]', "", ", ".join(fields.get(name, [])))
    text = _NO_ADDRESS.sub(lambda match: match[1] or "", text)
    return ";".join(split_recipients(text, ";,"))


def _parse_author(fields: _Fields) -> str:
    if match := _match_obscured_sender(fields):
        return f"{match[1]}@{match[2]}".lower()
    return _parse_addresses(fields, "from")


def _match_obscured_sender(fields: _Fields) -> re.Match[str] | None:
    return _OBSCURED_ADDRESS.search(fields.get("from", [""])[0])


def _list_message_ids(fields: _Fields, name: str) -> list[str]:
    return _MESSAGE_ID.findall("".join(fields.get(name, [])).replace(" ", ""))
