"""A log's column of times: dates, epoch counts in any unit, or plain numbers."""

import re
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from itertools import product
from typing import Literal

import numpy as np

from nbdask.arrays import Array, Reals
from nbdask.formats.tabular import scanning
from nbdask.formats.tabular.cells import NUMBER, Cells
from nbdask.formats.tabular.names import distinct
from nbdask.formats.tabular.vocabulary import EPOCH_SECONDS, day_of

type Clock = Literal["utc", "local", "number"]
MICROSECONDS = {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3}
TIME_UNITS = (*MICROSECONDS, "spreadsheet", "number")

_SHORT_DATE = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4}|\d\d)(?![\d.])(.*)", re.ASCII | re.DOTALL)
_NUMERIC_DATE = re.compile(
    r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?:,?[ T]++(\d\d?)(:\d\d(?::\d\d(?:[.,]\d+)?)?) *+([AP]M)?"
    r" *+(Z|UTC|GMT|[-+]\d\d(?::?\d\d)?)?)?",
    re.ASCII | re.IGNORECASE,
)
_COMPACT_DATE = re.compile(
    r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])([0-2]\d([0-5]\d){1,2})?"
)
_ISO_DATE = re.compile(r"\d{4}-?W\d|\d{8}[T ]|\d{4}-\d\d-\d\dT", re.ASCII)
_REMARK = re.compile(r"(?<=\d{4}) \([^()]*\)$")
_NAMED_OFFSET = re.compile(r" ?(?:UTC|GMT) ?([-+])(\d\d?):?(\d\d)?$", re.ASCII | re.IGNORECASE)
_ZONE_HOURS = {
    "WET": 0, "WEST": 1, "CET": 1, "CEST": 2, "MEZ": 1, "MESZ": 2, "EET": 2, "EEST": 3, "MSK": 3,
    "HKT": 8, "SGT": 8, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
    "EST": -5, "EDT": -4, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
"""Abbreviations with several meanings, such as CST, IST and BST, are left out."""
_ZONE = re.compile(rf"(?<=[\dM]) ({'|'.join(_ZONE_HOURS)})$")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ABBREVIATED_DATE = re.compile(
    rf"\[?(\d\d?)([-/])({'|'.join(_MONTHS)})\2(\d{{4}}|\d\d)(?:[: ]([^\]]*+))?\]?",
    re.ASCII | re.IGNORECASE,
)
"""As in Apache's 14/Mar/2021:09:30:00 and in spreadsheets' 14-Mar-21."""
_HOUR = re.compile(
    r"(\d\d?)(?:[.h:]?(\d\d))?(?:[.:]?(\d\d))?\s*+(?:([AP])\.?M\.?)?", re.ASCII | re.IGNORECASE
)
_YEAR_FIRST = "{} may start with its year: write years in full, or say --day-first"
_MIXED_CLOCKS = "{} is unlike the other times: only some have a time zone"
_LONGEST_TIME = 64
_LONGEST_DATE = 200
_SPREADSHEET_EPOCH = np.datetime64("1899-12-30", "us")
_SPREADSHEET_DAYS = (29_000, 55_000)
"""From 1979 to 2050."""


class YearFirstError(Exception):
    """Short dates, such as 19-03-14 and 19-03-15, seem to start with their year."""


class TimeReader:
    """Reads the batches of one file. The first settles whether its numbers are dates."""

    def __init__(
        self,
        unit: str | None,
        day_first: Callable[[], bool | None],
        *,
        rejects_early_epochs: bool = False,
    ) -> None:
        """`rejects_early_epochs`: take a count before 1979 among later ones as truncated."""
        self._unit, self._day_first = unit, day_first
        self._rejects_early_epochs = rejects_early_epochs
        self._is_unit_guessed = unit is None
        self._clock: Clock | None = None

    def read(self, cells: Cells, hours: Cells | None) -> tuple[Array, Clock]:
        """The times of cells that are not empty. `hours` are the times of day of plain dates."""
        self._unit = self._unit or _guess_unit(cells[:100].texts())
        if self._unit == "date":
            times, clock = (hours is None and _iso_times(cells)) or self._dates(cells, hours)
            self._clock = self._clock or clock
            cells.refuse(np.full(len(cells), clock != self._clock), _MIXED_CLOCKS)
            return times, clock
        values = cells.numbers()
        cells.refuse(~np.isfinite(values), "{} is not a time")
        if self._unit == "spreadsheet":
            cells.refuse(np.abs(values) > 2e6, "{} is past the year 7000")
            # Fractions of a day are saved with about ten digits, which blurs the milliseconds.
            return _SPREADSHEET_EPOCH + np.rint(values * 86400).astype("timedelta64[s]"), "local"
        if self._unit != "number":
            return self._epoch(cells, values), "utc"
        low, high = _SPREADSHEET_DAYS
        is_first_guess = self._is_unit_guessed and self._clock is None
        if is_first_guess and low < values.min() and values.max() < high:
            cause = "{} may be a spreadsheet's date: say --time-unit spreadsheet or number"
            cells.refuse(values > 0, cause)
        self._clock = "number"
        return values, "number"

    def _epoch(self, cells: Cells, values: Reals) -> Array:
        if self._unit in MICROSECONDS:
            scale = np.array(MICROSECONDS[self._unit])
        else:
            if self._rejects_early_epochs:
                cause = "{} is before 1979, unlike most times: if it is right, say --time-unit"
                cells.refuse(values < EPOCH_SECONDS[0], cause)
            # The ranges of the units lie far apart, so each value tells its own.
            scale = 1e6 / 1000.0 ** np.searchsorted([1e11, 1e14, 1e17], np.abs(values))
        cells.refuse(np.abs(values * scale) > 2.5e17, "{} is past the year 9000")
        counts: Array = np.rint(values * scale).astype(np.int64)
        return counts.view("datetime64[us]")

    def _dates(self, cells: Cells, hours: Cells | None) -> tuple[Array, Clock]:
        if hours is None:
            labels, positions = distinct(cells)
            texts = [str(label) for label in labels.tolist()]
        else:
            joined = [
                f"{day_of(day) or day} {hour}".strip()
                for day, hour in zip(cells.texts(), _normalise_hours(hours.texts()), strict=True)
            ]
            labels, positions = np.unique(np.array(joined, object), return_inverse=True)
            texts = labels.tolist()
        short = np.array([bool(_SHORT_DATE.match(text)) for text in texts])
        if short.any():
            cause = "{} can be read in two ways, like all here: say --day-first or --month-first"
            try:
                day_first = self._day_first()
            except YearFirstError:
                day_first, cause = None, _YEAR_FIRST
            cells.refuse(short[positions] & (day_first is None), cause)
            texts = [_year_first(text, bool(day_first)) for text in texts]
        moments = [_parse(text) for text in texts]
        cells.refuse(
            np.array([moment is None for moment in moments])[positions], "{} is not a date"
        )
        aware = np.array([bool(moment and moment.tzinfo) for moment in moments])[positions]
        is_utc = self._clock == "utc" if self._clock else 2 * aware.sum() + aware[0] > len(aware)
        cells.refuse(aware != is_utc, _MIXED_CLOCKS)
        plain = [moment.replace(tzinfo=None) for moment in moments if moment]
        return np.array(plain, "datetime64[us]")[positions], "utc" if aware[0] else "local"


def shown_order(cells: Cells) -> bool | None:
    """Whether the day comes first, if any of these dates, such as 14/03/2001, shows it."""
    labels = distinct(cells)[0].tolist()
    dates = [match for label in labels if (match := _SHORT_DATE.match(str(label)))]
    firsts, lasts = ({int(date[at]) for date in dates} for at in (1, 4))
    # 19-03-14 may start with its year, unless the first numbers vary more, as days do.
    is_short = all(len(date[4]) == 2 and date[2] != "." and int(date[3]) <= 12 for date in dates)
    may_be_days = bool(lasts) and min(lasts) > 0 and max(lasts) <= 31
    is_year_first = len(lasts) > len(firsts) or (is_short and len(lasts) == len(firsts))
    if may_be_days and is_year_first and (max(firsts) if is_short else min(firsts)) > 12:
        raise YearFirstError
    # A majority, because one broken date such as 99/03/2001 must not swap all days and months.
    pairs = [(int(date[1]), int(date[3])) for date in dates]
    votes = Counter(
        first > 12
        for first, second in pairs
        if 0 < min(first, second) <= 12 < max(first, second) <= 31
    )
    return votes.most_common(1)[0][0] if votes else None


def _guess_unit(texts: list[str]) -> str:
    numbers = [float(text.replace(",", ".")) for text in texts if NUMBER.fullmatch(text)]
    compact_count = sum(bool(_COMPACT_DATE.fullmatch(text)) for text in texts)
    if 2 * len(numbers) <= len(texts) or compact_count >= 0.9 * len(numbers):
        return "date"
    low, high = EPOCH_SECONDS
    dated = [
        any(low * unit <= value < high * unit for unit in (1, 1e3, 1e6, 1e9)) for value in numbers
    ]
    return "epoch" if 2 * sum(dated) >= len(dated) else "number"


def _iso_times(cells: Cells) -> tuple[Array, Clock] | None:
    """The quick way, where every cell is ISO 8601."""
    import pyarrow as pa

    width = int(cells.lengths.max())
    if width <= _LONGEST_TIME:
        rows = scanning.padded(cells.data, cells.spans, width)
        bounds = np.append(0, np.cumsum(cells.lengths)).astype(np.int32)
        buffers = [
            None,
            pa.py_buffer(bounds),
            pa.py_buffer(rows[np.arange(width) < cells.lengths[:, None]]),
        ]
        texts = pa.Array.from_buffers(pa.string(), len(cells), buffers)
        for unit, zone in product(("us", "ns"), (None, "UTC")):
            with suppress(pa.ArrowInvalid):
                # A cast that fails is slow, so ask the first cell first.
                texts[:1].cast(pa.timestamp(unit, zone))
                counts = texts.cast(pa.timestamp(unit, zone)).buffers()[1]
                times = np.frombuffer(counts, f"datetime64[{unit}]", len(cells))
                return times.astype("datetime64[us]", copy=False), "utc" if zone else "local"
    return None


def _year_first(text: str, day_first: bool) -> str:
    if not (match := _SHORT_DATE.match(text)):
        return text
    day, month = (match[1], match[3]) if day_first else (match[3], match[1])
    return f"{_expand_year(match[4])}-{month}-{day}{match[5]}"


def _expand_year(year: str) -> str:
    return year if len(year) == 4 else f"{19 if year >= '69' else 20}{year}"


def _normalise_hours(texts: list[str]) -> list[str]:
    """Return 0930, 9.30, 9h30, 9 or 9 AM with a colon. Other texts are unchanged."""
    # A program that takes 0005 for a number writes 5.
    width = max((len(text) for text in texts if text.isdigit()), default=0)
    matches = [
        _HOUR.fullmatch(text.zfill(width + width % 2) if text.isdigit() else text) for text in texts
    ]
    return [
        f"{match[1]:0>2}:{match[2] or '00'}:{match[3] or '00'}{f' {match[4]}M' if match[4] else ''}"
        if match
        else text
        for match, text in zip(matches, texts, strict=True)
    ]


def _parse(text: str) -> datetime | None:
    """The moment, in UTC if it has a zone."""
    if len(text) > _LONGEST_DATE:
        return None
    text = _ZONE.sub(
        lambda match: f"{_ZONE_HOURS[match[1]]:+03}00".rjust(6), " ".join(text.split())
    )
    if match := _ABBREVIATED_DATE.fullmatch(text):
        month = _MONTHS.index(match[3].lower()) + 1
        text = f"{_expand_year(match[4])}-{month}-{match[1]} {match[5] or ''}".strip()
    # pandas would read GMT+1 as POSIX does, as an hour behind.
    text = _NAMED_OFFSET.sub(
        lambda match: f" {match[1]}{match[2]:0>2}{match[3] or '00'}", _REMARK.sub("", text)
    )
    try:
        moment = _parse_numeric(text) or _parse_words(text)
        return moment.astimezone(UTC) if moment and moment.tzinfo else moment
    except (ValueError, OverflowError, Warning):
        return None


def _parse_numeric(text: str) -> datetime | None:
    if _COMPACT_DATE.fullmatch(text):
        return datetime.fromisoformat(f"{text[:8]}T{text[8:] or '00'}")
    if not (match := _NUMERIC_DATE.fullmatch(text)):
        return datetime.fromisoformat(text) if _ISO_DATE.match(text) else None
    year, month, day, hour, rest, half, zone = match.groups("")
    if half.upper() == "AM" and int(hour) > 12:
        return None
    if half:
        hour = str(int(hour) % 12 + 12 * (half.upper() == "PM"))
    zone = "Z" if zone.isalpha() else zone
    return datetime.fromisoformat(f"{year}-{month:0>2}-{day:0>2}T{hour:0>2}{rest}{zone}")


def _parse_words(text: str) -> datetime | None:
    """Dates with a month's name. With no year, a library would fill in today's."""
    if not (re.search(r"(?<!\d)\d{4}(?!\d)", text) and re.search(r"[A-Za-z]{3}", text)):
        return None
    if re.search(r"\d:\d\d ([-+]\d{4}|[ECMP][SD]T)", text):
        moment = parsedate_to_datetime(text)
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    import pandas

    # An unknown zone is only a warning there, and would be dropped.
    with warnings.catch_warnings(action="error"):
        stamp: datetime = pandas.Timestamp(text).to_pydatetime()
    return stamp
