"""Postfix logs, as a table with a row for each delivery. Lines are joined by queue id."""

import re
from collections import Counter, OrderedDict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import batched
from typing import IO

from nbdask.errors import InputError
from nbdask.formats.columnar import rows_table
from nbdask.formats.limits import MAX_ROW_BYTES
from nbdask.formats.options import ReadOptions
from nbdask.formats.tabular.table import Table
from nbdask.phrases import counted

_MONTHS = (
    b"Jan", b"Feb", b"Mar", b"Apr", b"May", b"Jun", b"Jul", b"Aug", b"Sep", b"Oct", b"Nov", b"Dec",
)  # fmt: skip
TIMESTAMP = (
    rb"(?:(?P<iso>\d{4}-\d\d-\d\dT\S++)|(?P<month>"
    + b"|".join(_MONTHS)
    + rb") ++(?P<day>\d\d?) (?P<time>\d\d:\d\d:\d\d(?:\.\d++)?))"
)
"""Of RFC 3339, or of traditional syslog, which has no year."""
PROGRAM = rb" postfix[\w.-]*+/[\w/.-]++\[\d++\]: "
_TIMESTAMP = re.compile(TIMESTAMP)
_MESSAGE = re.compile(
    rb" (?P<host>\S++)" + PROGRAM + rb"(?:\[ID [^\]]*+\] )?(?P<queue_id>[0-9A-Za-z]{5,}+): "
    rb"(?:from=<(?P<sender>[^>]*+)>|message-id=(?P<message_id>\S*+)|(?P<removed>removed)"
    rb"|to=<(?P<recipient>[^>]++)>.*?, status=sent\b)"
)
_ROWS_AT_ONCE = 2**14
_MAX_RECENT_DELIVERIES = 2**16
_COLUMNS = ("from", "to", "date", "message_id")


@dataclass
class _QueueEntry:
    message_id: str
    sender: str | None = None


def open_postfix(stream: IO[bytes], options: ReadOptions, modified: float | None = None) -> Table:
    """`modified` is the file's modification time, which gives the year if `options` do not."""
    year = options.year or _infer_first_year(stream, modified)
    skipped: Counter[str] = Counter()
    notes: list[str] = []

    def iterate_chunks() -> Iterator[list[dict[str, str]]]:
        skipped.clear()
        yield from map(list, batched(_iterate_deliveries(stream, year, skipped), _ROWS_AT_ONCE))
        notes[:] = [
            f"skipped {counted(count, 'recipient')} of {cause}" for cause, count in skipped.items()
        ]

    if next(iterate_chunks(), None) is None:
        # Just after a rotation. The sample row only shows the types of the columns.
        sample = [["a@example.org", "b@example.org", "2000-01-01T00:00:00", "id"]]
        return Table(list(_COLUMNS), sample, lambda: iter(()), "Postfix log", notes)
    table = rows_table(iterate_chunks, "Postfix log")
    table.notes = notes
    return table


def _iterate_lines(stream: IO[bytes]) -> Iterator[tuple[bytes, re.Match[bytes], int]]:
    """Yield each line that has a timestamp, with its match and the years since the first line."""
    stream.seek(0)
    year_offset, previous_month = 0, None
    while line := stream.readline(MAX_ROW_BYTES):
        if not (match := _TIMESTAMP.match(line := line.removeprefix(b"\xef\xbb\xbf"))):
            continue
        if match["month"]:
            month = _MONTHS.index(match["month"])
            step = 0 if previous_month is None else month - previous_month
            # Lines may be slightly out of order, also at the turn of a month or a year.
            year_offset += (step < -1) - (step == 11)
            previous_month = month
        yield line, match, year_offset


def _infer_first_year(stream: IO[bytes], modified: float | None) -> int:
    """Return the latest year for which the last line is not after `modified`."""
    last = None
    for _, match, year_offset in _iterate_lines(stream):
        if match["month"]:
            last = (_MONTHS.index(match["month"]) + 1, int(match["day"])), year_offset
    if last is None:
        return 0
    if modified is None:
        raise InputError("the timestamps have no year, and the file has no date: pass --year")
    limit = datetime.fromtimestamp(modified, UTC) + timedelta(days=1)  # For any time zone.
    month_and_day, year_offset = last
    return limit.year - (month_and_day > (limit.month, limit.day)) - year_offset


def _iterate_deliveries(
    stream: IO[bytes], first_year: int, skipped: Counter[str]
) -> Iterator[dict[str, str]]:
    queue: dict[tuple[bytes, bytes], _QueueEntry] = {}
    recent: OrderedDict[tuple[str, str, str], None] = OrderedDict()
    for line, timestamp, year_offset in _iterate_lines(stream):
        if not (match := _MESSAGE.match(line, timestamp.end())):
            continue
        key = match["host"], match["queue_id"]
        if match["removed"]:
            queue.pop(key, None)
            continue
        date = _format_date(timestamp, first_year + year_offset)
        # Queue ids are reused, so alone they identify no message.
        entry = queue.setdefault(key, _QueueEntry(f"{key[1].decode()} {date}"))
        if match["message_id"] is not None:
            entry.message_id = _decode_field(match["message_id"].strip(b"<>")) or entry.message_id
        elif match["sender"] is not None:
            entry.sender = _decode_field(match["sender"])
        elif entry.sender is None:
            skipped["messages whose from= line is not in the file"] += 1
        elif not entry.sender:
            skipped["bounces, which have no sender"] += 1
        else:
            recipient = _decode_field(match["recipient"])
            delivery = entry.message_id, entry.sender, recipient
            # A content filter queues the message again, and both copies are logged as sent.
            if delivery not in recent:
                recent[delivery] = None
                if len(recent) > _MAX_RECENT_DELIVERIES:
                    recent.popitem(last=False)
                values = entry.sender, recipient, date, entry.message_id
                yield dict(zip(_COLUMNS, values, strict=True))


def _format_date(timestamp: re.Match[bytes], year: int) -> str:
    if timestamp["iso"]:
        return _decode_field(timestamp["iso"])
    month, day = _MONTHS.index(timestamp["month"]) + 1, int(timestamp["day"])
    return f"{year}-{month:02}-{day:02}T{timestamp['time'].decode()}"


def _decode_field(value: bytes) -> str:
    return value.decode(errors="backslashreplace")
