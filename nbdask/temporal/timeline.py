"""The result of monitoring: a row for each window, and the alerts."""

from __future__ import annotations

import io
import math
import re
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TextIO

from nbdask import display
from nbdask.arrays import Array, Booleans, Integers, Reals
from nbdask.phrases import counted
from nbdask.tables import TABLE_SUFFIXES, Destination, atomic_output, check_output
from nbdask.temporal.alerts import Alert

if TYPE_CHECKING:
    import pandas

    from nbdask.corpus import Run
    from nbdask.matrix import DistanceMatrix

COLUMNS = (
    "start", "end", "partial", "n_nodes", "n_edges", "lambda1", "r0",
    "distance_to_reference", "distance_to_previous", "score", "alert",
)  # fmt: skip
_ALERTS_SHOWN = 10


@dataclass(frozen=True, eq=False, repr=False)
class Timeline:
    """What `nbdask.monitor` found. Each column is an array with an entry for each window."""

    start: Array
    """Text: ISO 8601 with the zone's offset, or a plain number where `timezone` is None."""
    end: Array
    """The first moment after the window, in the form of `start`."""
    partial: Booleans
    """Whether the window may still receive events, or is cut by `since` or `until`."""
    n_nodes: Integers
    """The people who have an edge in the window."""
    n_edges: Integers
    """The pairs that were in touch."""
    lambda1: Reals
    """The largest eigenvalue, or 0 for an empty 2-core."""
    r0: Integers
    """How many eigenvalues exceed √λ₁ in modulus."""
    distance_to_reference: Reals
    """By `measure`, to the window `reference`."""
    distance_to_previous: Reals
    """NaN for the first window."""
    score: Reals
    """−log₁₀ of the chance that an ordinary window stands out as much. 0 until there is history."""
    alert: Booleans
    """Whether `score` reaches `threshold`."""
    alerts: list[Alert] = field(default_factory=list)
    """One for each true entry of `alert`, in order."""
    reference: str = ""
    """The name of the reference window."""
    measure: str = "nbd"
    """The measure of both distances."""
    false_alarm_rate: float = 0.02
    """The share of ordinary windows that may alert."""
    timezone: str | None = "UTC"
    """The zone of the calendar, or None where times are plain numbers."""
    matrix: DistanceMatrix | None = None
    """Every window against every other, if that was asked for."""
    run: Run | None = None
    """What the call had to compute: `run.described` counts the spectra."""
    new_alerts: list[Alert] = field(default_factory=list)
    """Those of `alerts` that this run found to be new or updated."""
    withdrawals: list[Alert] = field(default_factory=list)
    """One for each window of the store that has alerted and no longer does."""

    @property
    def threshold(self) -> float:
        """The least score that alerts."""
        return -math.log10(self.false_alarm_rate)

    def __len__(self) -> int:
        return len(self.start)

    def to_pandas(self) -> pandas.DataFrame:
        """The columns, with `start` and `end` as timestamps in the time zone, or as numbers."""
        import pandas

        table = pandas.DataFrame({name: getattr(self, name) for name in COLUMNS})
        for name in ("start", "end"):
            if self.timezone is None:
                table[name] = pandas.to_numeric(table[name])
            else:
                moments = pandas.to_datetime(table[name], utc=True, format="ISO8601")
                table[name] = moments.dt.tz_convert(self.timezone)
        return table

    def write(self, path: Destination) -> None:
        """Save the columns as `.csv` or `.parquet`. The file appears whole or not at all."""
        path = check_output(path, TABLE_SUFFIXES)
        with atomic_output(path) as stream:
            if path.suffix.lower() == ".parquet":
                self.to_pandas().to_parquet(stream, index=False)
            else:
                text = io.TextIOWrapper(stream, "utf-8", newline="")
                self.write_csv(text)
                text.detach()

    def write_csv(self, stream: TextIO) -> None:
        """Write the columns to an open text stream."""
        stream.write(",".join(COLUMNS) + "\n")
        rows = zip(*(getattr(self, name).tolist() for name in COLUMNS), strict=True)
        stream.writelines(",".join(map(_cell, row)) + "\n" for row in rows)

    def __repr__(self) -> str:
        return f"Timeline({self._headline()})"

    def __str__(self) -> str:
        return "\n".join([self._headline(), *self._alert_lines()])

    def _repr_html_(self) -> str:
        facts = {"windows": len(self), "alerts": len(self.alerts), "reference": self.reference}
        latest = self.alerts[: -_ALERTS_SHOWN - 1 : -1]
        rows = ((alert.window, alert.score, *alert.summary.split("; ", 1)) for alert in latest)
        header = ("latest alerts", "score", "chief reason", "more")
        return display.card("Timeline", facts, display.table(header, rows, len(self.alerts)))

    def _headline(self) -> str:
        span = f" from {_brief(self.start[0])} to {_brief(self.end[-1])}" if len(self) else ""
        new = f", {len(self.new_alerts):,} new" * (len(self.new_alerts) < len(self.alerts))
        return f"{counted(len(self), 'window')}{span}, {counted(len(self.alerts), 'alert')}{new}"

    def _alert_lines(self) -> list[str]:
        """The latest alerts, and any earlier one that a later run has found new or updated."""
        shown = self.alerts[-_ALERTS_SHOWN:]
        if len(self.new_alerts) < len(self.alerts):
            shown[:0] = [alert for alert in self.new_alerts if alert not in shown]
        hidden = len(self.alerts) - len(shown)
        lines = [f"({hidden:,} earlier alerts are not shown)"] * (hidden > 0)
        for alert in shown:
            lines.append(f"{alert.event.upper()} " * (alert in self.new_alerts) + str(alert))
        return lines


def _brief(moment: str) -> str:
    """A midnight as its date."""
    return re.sub(r"T00:00:00.*", "", moment)


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "true" if value else "false"
    return "" if isinstance(value, float) and math.isnan(value) else str(value)
