"""The lifetimes of the nodes and edges of a dynamic GEXF file, as a table of events."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import batched, chain
from zoneinfo import ZoneInfo

from nbdask.checks import library_errors
from nbdask.errors import InputError
from nbdask.formats.columnar import rows_table
from nbdask.formats.limits import check_unpacked
from nbdask.formats.records import Records
from nbdask.formats.tabular.table import Table
from nbdask.formats.tabular.vocabulary import EPOCH_SECONDS
from nbdask.phrases import quoted

type Spell = tuple[str, str, bool]
"""The start and the end as written, empty if unbounded, and whether the end is exclusive."""
type _Interval = tuple[float, float]

TIME_ATTRIBUTES = ("start", "end", "startopen", "endopen", "timestamp", "timestamps", "intervals")
_INTERVAL = re.compile(r"[\[(]([^,\[\]()]*+),([^,\[\]()]*+)([\])])")
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_DAY_SECONDS = 86_400
_EVENT_BYTES = 32
_ROWS_AT_ONCE = 2**16


def parse_spells(attributes: dict[str, str]) -> list[Spell]:
    """Return the spells in the attributes of one element, in any version of GEXF."""
    times = [
        attributes.get("timestamp", ""),
        *re.split(r"[<>\[\],]", attributes.get("timestamps", "")),
    ]
    spells = [(time, time, False) for time in times if time.strip()]
    for start, end, bracket in _INTERVAL.findall(attributes.get("intervals", "")):
        spells.append((start, end, bracket == ")"))
    start = attributes.get("start") or attributes.get("startopen", "")
    end = attributes.get("end") or attributes.get("endopen", "")
    return spells + [(start, end, "endopen" in attributes)] * bool(start or end)


@dataclass
class Lifetimes:
    """The spells of one graph. An element without any exists whenever the graph does."""

    timezone: str = ""
    graph: list[Spell] = field(default_factory=list)
    nodes: dict[int, list[Spell]] = field(default_factory=dict)
    """By index in the graph's records, like `edges`."""
    edges: dict[int, list[Spell]] = field(default_factory=dict)

    def list_times(self) -> set[str]:
        spells = chain(self.graph, *self.nodes.values(), *self.edges.values())
        times = {time.strip() for start, end, _ in spells for time in (start, end)}
        return {time for time in times if time.lower().lstrip("+-") not in ("", "inf", "infinity")}


class _TimeAxis:
    """Maps times to numbers, which for dates are seconds on the graph's clock."""

    def __init__(self, lifetimes: Lifetimes) -> None:
        times = lifetimes.list_times()
        self._zone: tzinfo | None = None
        self.is_dated = not all(re.fullmatch(r"[-+]?[\d.]+([eE][-+]?\d+)?", time) for time in times)
        with library_errors("a GEXF time or time zone is not valid"):
            if self.is_dated:
                dates = {time: datetime.fromisoformat(time) for time in sorted(times)}
                zones = (date.tzinfo for date in dates.values() if date.tzinfo)
                self._zone = _parse_zone(lifetimes.timezone) or (UTC if any(zones) else None)
                self._values = {time: self._count_seconds(date) for time, date in dates.items()}
            else:
                self._values = {time: float(time) for time in times}
        self.first, self.last = min(self._values.values()), max(self._values.values())
        if not math.isfinite(self.last - self.first):
            raise InputError("a GEXF time is out of range")
        low, high = EPOCH_SECONDS
        units = [unit for unit in (1, 1e3) if low * unit <= self.first <= self.last < high * unit]
        self.step = _DAY_SECONDS if self.is_dated else _DAY_SECONDS * units[0] if units else 1

    def _count_seconds(self, date: datetime) -> float:
        local = date.astimezone(self._zone) if date.tzinfo else date
        return (local.replace(tzinfo=UTC) - _EPOCH).total_seconds()

    def convert_spells(self, spells: list[Spell] | None) -> list[_Interval]:
        """Return closed intervals. An open side extends to the first or last time of the file."""
        intervals = []
        for start, end, is_exclusive in spells or [("", "", False)]:
            low = self._values.get(start.strip(), self.first)
            high = self._values.get(end.strip(), self.last)
            if low > high:
                raise InputError(f"a spell starts at {quoted(start)}, after its end {quoted(end)}")
            is_exclusive &= end.strip() in self._values and low < high
            intervals.append((low, math.nextafter(high, -math.inf) if is_exclusive else high))
        return sorted(intervals)

    def list_ticks(self, low: float, high: float) -> range:
        """Return the multiples of `step` that are after `low` and not after `high`."""
        return range(int(low // self.step) + 1, int(high // self.step) + 1)

    def format_time(self, value: float) -> str:
        if not self.is_dated:
            return repr(float(value)).removesuffix(".0")
        return (_EPOCH + timedelta(seconds=value)).replace(tzinfo=self._zone).isoformat()


def build_event_table(records: Records, lifetimes: Lifetimes, packed_size: int) -> Table:
    """Return an event at the start of each spell, and at each midnight or whole number in it.

    An edge exists only while both of its nodes do.
    """
    axis = _TimeAxis(lifetimes)
    graph_intervals = axis.convert_spells(lifetimes.graph)
    node_intervals = {node: axis.convert_spells(spells) for node, spells in lifetimes.nodes.items()}
    labels = [str(label) for label in records.labels.tolist()]
    spans, event_count = [], 0
    for edge, (source, target) in enumerate(records.ends.tolist()):
        own = lifetimes.edges.get(edge)
        intervals = axis.convert_spells(own) if own else graph_intervals
        for node in {source, target} & node_intervals.keys():
            intervals = _intersect_intervals(intervals, node_intervals[node])
        for low, high in intervals:
            ticks = axis.list_ticks(low, high)
            event_count += 1 + ticks.stop - ticks.start
            check_unpacked(event_count * _EVENT_BYTES, packed_size)
            spans.append((labels[source], labels[target], low, ticks))

    def iterate_rows() -> Iterator[dict[str, str]]:
        for source, target, low, ticks in spans:
            for value in chain([low], (tick * axis.step for tick in ticks)):
                yield {"source": source, "target": target, "time": axis.format_time(value)}

    return rows_table(lambda: map(list, batched(iterate_rows(), _ROWS_AT_ONCE)), "dynamic GEXF")


def _intersect_intervals(left: list[_Interval], right: list[_Interval]) -> list[_Interval]:
    """Both lists are sorted."""
    common = []
    left_index = right_index = 0
    while left_index < len(left) and right_index < len(right):
        (left_low, left_high), (right_low, right_high) = left[left_index], right[right_index]
        if (low := max(left_low, right_low)) <= (high := min(left_high, right_high)):
            common.append((low, high))
        if left_high <= right_high:
            left_index += 1
        else:
            right_index += 1
    return common


def _parse_zone(name: str) -> tzinfo | None:
    if match := re.fullmatch(r"(?:GMT|UTC)?([-+][\d:]+)", name):
        return datetime.strptime(match[1], "%z").tzinfo
    return ZoneInfo(name) if name else None
