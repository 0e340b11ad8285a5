"""What the names and the values of columns say about their roles."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product
from typing import Literal

from nbdask.formats.tabular.cells import BOOLEANS, MISSING_WORDS, NUMBER, whole_number
from nbdask.formats.tabular.exports import EXPORTS, Export

type Kind = Literal["empty", "whole", "epoch", "real", "date", "boolean", "text"]
type Pair = tuple[int, int]
NUMERIC = ("whole", "epoch", "real")

SOURCES = ("source", "src", "from", "sender", "origin", "orig", "caller", "ego")
RECIPIENTS = ("to", "recipient", "recipients", "receiver", "receivers")
TARGETS = (
    "target", "tgt", "trg", "dst", "dest", "destination", *RECIPIENTS, "callee", "alter", "targets",
)  # fmt: skip
COPIES = ("cc", "bcc")
WEIGHTS = (
    "weight", "weights", "w", "value", "count", "strength", "score", "combinedscore", "correlation",
    "freq", "frequency", "synapses",
)  # fmt: skip
TIMES = (
    "timestamp", "datetime", "date", "time", "ts", "t", "sent", "sentat", "createdat", "unixtime",
    "unixts", "epoch", "when",
)  # fmt: skip
DURATIONS = ("dur", "length", "elapsed")
MESSAGES = ("messageid", "msgid", "mid")
TOTALS = ("Total", "Totals", "TOTAL", "Sum", "SUM", "Grand Total")
GROUPS = ("graph", "network")
IDENTIFIERS = ("id", "index", "name", "label", "node", "nodeid", "vertex")
HOURS = ("hour", "hours", "hr")
TIME_PARTS = (*TIMES, *HOURS, "timeofday", "minute", "minutes", "min", "second", "sec", "ampm")
ZONES = ("timezone", "tz", "utcoffset")
ATTRIBUTES = (
    *WEIGHTS, *TIMES, "type", "relation", "relationship", "interaction", "sign", "rating", "year",
    "layer", "distance", "duration", "length", "amount",
)  # fmt: skip
MAX_UNNAMED_COLUMNS = 8
_AGENTS = ("user", "customer", "author", "actor", "person")
_THINGS = ("item", "product", "movie", "film", "book", "paper", "group", "event")
_NODE_STEMS = (
    *IDENTIFIERS, *_AGENTS, "gene", "protein", "interactor", "character", "neuron", "species",
    "word", "city", "country", "airport", "station", "region", "player", "team", "drug", "item",
    "entity", "userid", "personid", "geneid", "var", "v",
)  # fmt: skip
_SUFFIX_PAIRS = (("1", "2"), ("a", "b"), ("i", "j"), ("u", "v"), ("x", "y"))
_DIRECTED_PAIRS = [*product(SOURCES, TARGETS)]
_USUAL_DIRECTED_PAIRS = [
    *product(("source", "src"), TARGETS[:6]), ("from", "to"), *product(["sender"], RECIPIENTS[1:]),
]  # fmt: skip
"""These outrank other directed pairs, such as source and recipient, or from_ip and to_ip."""
_TWO_MODE_PAIRS = [*product(_AGENTS, _THINGS)]
_OTHER_PAIRS = [
    ("u", "v"), ("i", "j"), ("head", "tail"), ("parent", "child"), ("follower", "followee"),
    ("follower", "followed"), ("citing", "cited"), ("user", "friend"), ("employee", "manager"),
    ("bait", "prey"), ("tf", "target"), ("regulator", "target"), *_TWO_MODE_PAIRS,
    *((stem + a, stem + b) for stem in _NODE_STEMS for a, b in _SUFFIX_PAIRS),
]  # fmt: skip
_LEADING_PAIRS = [("row", "col"), ("row", "column"), ("start", "end")]
"""Elsewhere than in the first two columns, these are usually attributes."""
_DECORATION = re.compile(
    r"^(?:node|vertex|id)?(.+?)(?:node|vertex|user|airport|station)?"
    r"(?:id|name|label|index|e?mail|addr|ip)?(?:address)?(?:es)?$"
)
_ID = re.compile(r"(?:^|[\W_])(?i:id)$|[a-z]I[dD]$")
_CLOCK_TIME = re.compile(r"\d\d?:\d\d.*|\d\d?(\.\d\d)?\s*[AaPp]\.?[Mm]\.?")
_COMPACT_TIME = re.compile(r"([01]\d|2[0-3])([0-5]\d){1,2}|([01]?\d|2[0-3])([.h][0-5]\d){1,2}")
_DATE = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?(?![\d.])|\d\d?([-/.])\d\d?\1(\d{4}|\d\d)(?![\d.])"
    r"|(\w{3}, )?\d\d?[ /-][A-Za-z]{3,9}[ /-]\d{4}|[A-Za-z]{3,9} \d\d?, \d{4}"
    r"|\d\d?-[A-Za-z]{3}-\d\d(?!\S)"
)
_DAY = re.compile(r"([^:]*?)(?:[ T]0?0:00(?::00(?:\.0+)?)?)?")
_GAPS = MISSING_WORDS | {"inf", "-inf", "infinity"}
EPOCH_SECONDS = (3e8, 4e9)
"""From 1979 to 2096. Milliseconds and finer units fall in no other unit's range."""


@lru_cache(maxsize=4096)
def spelling(name: str) -> str:
    """A column's name without case, spaces or punctuation."""
    return re.sub(r"[\W_]+", "", name.casefold())


def match_columns(names: Sequence[str], words: Iterable[str], *, exact: bool = False) -> list[int]:
    """Return the columns named by `words`, in that order. Unless `exact`, FromNodeId is from."""
    index = _index_columns(tuple(names), exact)
    return [at for word in words for at in index.get(word, ())]


def find_export(names: Sequence[str]) -> Export | None:
    spelt = {"", *map(spelling, names)}
    return next((one for one in EXPORTS if spelt.issuperset(map(spelling, one[1:6]))), None)


def find_pairs(names: Sequence[str]) -> list[Pair]:
    """Return every pair of columns that has a known pair of names."""
    usual = _match_pairs(names, _USUAL_DIRECTED_PAIRS, exact=True)
    pairs = (usual or _match_pairs(names, _DIRECTED_PAIRS)) + _match_pairs(names, _OTHER_PAIRS)
    return pairs or _match_pairs(names[:2], _LEADING_PAIRS)


def named_ends(names: Sequence[str]) -> Sequence[int]:
    """Return the columns that mark a row as a header: an export's, or a source and a target."""
    export = find_export(names)
    pairs = [(spelling(export.source), spelling(export.target))] if export else _DIRECTED_PAIRS
    return next(iter(_match_pairs(names, pairs)), ())


def names_two_modes(source: str, target: str) -> bool:
    """User 1 and item 1 are different nodes."""
    return bool(_match_pairs((source, target), _TWO_MODE_PAIRS))


def _match_pairs(
    names: Sequence[str], pairs: list[tuple[str, str]], exact: bool = False
) -> list[Pair]:
    index = _index_columns(tuple(names), exact)
    return [
        pair
        for a, b in pairs
        if a in index and b in index
        for pair in product(index[a][:2], index[b][:2])
    ]


@lru_cache(maxsize=64)
def _index_columns(names: tuple[str, ...], exact: bool) -> dict[str, list[int]]:
    """Return the columns by name. A plain name hides the decorated forms of itself."""
    plain, decorated = defaultdict(list), defaultdict(list)
    for at, name in enumerate(map(spelling, names)):
        plain[name].append(at)
        decorated[name if exact else _undecorated(name)].append(at)
    return {**decorated, **plain}


def is_id(name: str) -> bool:
    return bool(_ID.search(name))


def is_time_of_day(name: str, cells: Sequence[str]) -> bool:
    """Return whether a column holds times of day: 9:30 under any name, 0930 or 9 under its own."""
    name = spelling(name)
    if name in (*TIMES, *HOURS, "timeofday") and all(map(_COMPACT_TIME.fullmatch, cells)):
        return True
    if name in HOURS and all(re.fullmatch(r"[01]?\d|2[0-3]", cell) for cell in cells):
        return True
    return bool(_CLOCK_TIME.fullmatch(cells[0])) and not any(word in name for word in DURATIONS)


def kind_of(cells: Sequence[str]) -> Kind:
    """What a column holds, gaps aside."""
    present = {cell for cell in cells if cell.lower() not in _GAPS}
    if not present:
        return "empty"
    if all(map(NUMBER.fullmatch, present)):
        values = [float(cell.replace(",", ".")) for cell in present]
        if _is_epoch(min(values), max(values)):
            return "epoch"
        return "whole" if all(value.is_integer() for value in values) else "real"
    if {cell.lower() for cell in present} <= BOOLEANS.keys():
        return "boolean"
    return "date" if all(map(_DATE.match, present)) else "text"


def day_of(cell: str) -> str:
    """The date in a cell that has no hour but midnight, as a typed column of dates has."""
    day = match[1] if (match := _DAY.fullmatch(cell)) else ""
    return day if _DATE.match(day) or re.fullmatch(r"(19|20)\d{6}", day) else ""


def is_counter(cells: Sequence[str]) -> bool:
    """Whether the cells count up from 0 or 1."""
    start = whole_number(cells[0]) if cells else None
    return start in (0, 1) and list(cells) == [str(n) for n in range(start, start + len(cells))]


def _is_epoch(least: float, most: float) -> bool:
    low, high = EPOCH_SECONDS
    return any(low * unit <= least and most < high * unit for unit in (1, 1e3, 1e6, 1e9))


@lru_cache(maxsize=4096)
def _undecorated(name: str) -> str:
    match = _DECORATION.match(name) if len(name) < 40 else None
    return match[1] if match else name
