"""The Date header of mail: RFC 5322, with its obsolete forms and the usual deviations."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone
from email.utils import parsedate_to_datetime

_TIME = re.compile(
    r"(?<![\d:.+-])(?P<hour>\d\d?)(?P<rest>(?:[:.]\d\d?){1,2})(?:\.\d+)?(?![\d.])"
    r"(?:\s?(?P<half>[AP])\.?M\b\.?)?",
    re.IGNORECASE,
)
_OFFSET = re.compile(r"\s?(?:GMT|UTC?)?\s?([-+])(\d\d?):?(\d\d)?\b", re.IGNORECASE)
_ZONE_HOURS = {
    "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "MET": 1, "MEZ": 1, "CEST": 2, "MEST": 2, "MESZ": 2,
    "MET DST": 2, "EET": 2, "EEST": 3, "JST": 9, "KST": 9, "AEST": 10, "AEDT": 11, "NZST": 12,
    "NZDT": 13, "HST": -10,
}  # fmt: skip
"""The standard library has only the zones of RFC 5322, which says to take unknown ones as UTC."""
_ZONE = re.compile(rf"\b({'|'.join(sorted(_ZONE_HOURS, reverse=True))})\b")
_MAX_LENGTH = 200


def parse_mail_date(text: str) -> datetime | None:
    """Return the moment, or None if `text` is not a date.

    >>> parse_mail_date("Wed, 14 Mar 101 3:30:00 PM GMT+0100").isoformat()
    '2001-03-14T15:30:00+01:00'
    """
    text = " ".join(re.sub(r"\([^()]*\)", " ", text[:_MAX_LENGTH]).split())
    with suppress(ValueError, OverflowError):
        is_iso = re.match(r"\d{4}-\d\d-\d\d", text)
        moment = datetime.fromisoformat(text) if is_iso else _parse_rfc_5322(text)
        if 100 <= moment.year < 1000:  # Three digits count from 1900.
            moment = moment.replace(year=moment.year + 1900)
        return moment.replace(tzinfo=moment.tzinfo or UTC)
    return None


def _parse_rfc_5322(text: str) -> datetime:
    """Normalise the time and the zone, of which the library would ignore any unusual part."""
    if not (time := _TIME.search(text)):
        raise ValueError("there is no time of day")
    hour, tail, zone = int(time["hour"]), text[time.end() :], None
    if time["half"] and hour <= 12:
        hour = hour % 12 + 12 * (time["half"].upper() == "P")
    if match := _OFFSET.search(tail):
        offset = timedelta(hours=int(match[2]), minutes=int(match[3] or 0))
        zone = timezone(-offset if match[1] == "-" else offset)
    elif match := _ZONE.search(tail):
        zone = timezone(timedelta(hours=_ZONE_HOURS[match[1]]))
    if match:
        tail = f"{tail[: match.start()]} GMT {tail[match.end() :]}"
    clock = f"{hour}{time['rest'].replace('.', ':')}"
    moment = parsedate_to_datetime(f"{text[: time.start()]}{clock} {tail}")
    return moment.replace(tzinfo=zone) if zone else moment
