"""The revisions of each window's alert, and which of them await delivery. See docs/store.md."""

from __future__ import annotations

import math
from collections.abc import Set
from dataclasses import replace
from typing import TypedDict

import numpy as np

from nbdask import __version__
from nbdask.store.manifest import digest
from nbdask.temporal.alerts import Alert, AlertEvent, Person, Reason
from nbdask.temporal.assessing import View
from nbdask.temporal.evidence import Evidence, classify_change, extract_evidence
from nbdask.temporal.extent import Extent
from nbdask.temporal.keeping import Windows
from nbdask.temporal.notes import Notes
from nbdask.temporal.reading import Log
from nbdask.temporal.signals import Signals
from nbdask.temporal.timeline import Timeline


class AlertState(TypedDict):
    """Its keys are part of the store format."""

    revision: int
    event: AlertEvent
    evidence: Evidence | None
    """That of this revision. None makes the window's next alert `new`."""
    pending: AlertEvent | None
    """The event to deliver. An update of an undelivered alert is delivered as `new`."""
    attempted: bool
    """Whether a receiver may have any revision, and so needs a withdrawal."""
    graph: str | None
    partial: bool
    """The window's hash, and whether it was partial, when it last alerted."""


_INITIAL_STATE = AlertState(
    revision=0,
    event="withdrawn",
    evidence=None,
    pending=None,
    attempted=False,
    graph=None,
    partial=False,
)


class AlertTracker:
    """A change of detector mutes the windows that were closed by then, until their edges change."""

    def __init__(self, notes: Notes, windows: Windows) -> None:
        self._notes, self._windows, self._grid = notes, windows, windows.grid
        self._states: dict[int, AlertState] = {
            int(window): state for window, state in notes.under("alert_state/").items()
        }
        self._windows_by_id: dict[str, int] = {}
        # Format 1 has no such note, and its last run tells which windows were closed.
        self._last_view = notes.get("view")
        self._detector = notes.get("detector") or {
            "digest": None,
            "closed": self._last_view["extent"]["closed"] if self._last_view else -math.inf,
            "muted_until": -math.inf,
        }

    def start_run(self, view: View, closed_by_messages: float) -> None:
        """Call this before any window changes.

        `closed_by_messages` is the moment that two messages have reached, whatever `until` says.
        """
        closed_now = max(view.extent.closed, closed_by_messages)
        if self._detector["digest"] is None and self._last_view:
            self._import_format_1(Extent(**self._last_view["extent"]), closed_now)
        options = [
            view.false_alarm_rate,
            view.period,
            view.get_spectral_measure().description_recipe,
        ]
        detector_digest = digest({"detector": [__version__, Signals._fields, *options]})
        if detector_digest != self._detector["digest"]:
            for window, is_assessed in self._notes.under("changed/").items():
                if is_assessed:
                    self._notes.put(f"changed/{window}", None)
            muted_until = min(self._detector["closed"], closed_now)
            self._save_detector(digest=detector_digest, muted_until=muted_until)

    def mark_changed(self, window: int) -> None:
        if (
            self._detector["closed"] > -math.inf
            and self._get_bounds(window)[1] <= self._detector["closed"]
        ):
            self._notes.put(f"changed/{window}", False)

    def update_states(
        self, timeline: Timeline, extent: Extent, log: Log, scored: Set[int], has_forgotten: bool
    ) -> set[str]:
        """Compare each window with its last revision, and return the ids of the revised alerts.

        `scored` are the windows that had enough history for a score.
        """
        alerts, changed = _index_alerts(timeline, extent), self._notes.under("changed/")
        revised = set()
        for window in sorted(alerts.keys() | self._states.keys()):
            alert, state = alerts.get(window), self._states.get(window, _INITIAL_STATE)
            start, end = self._get_bounds(window)
            is_muted = end <= self._detector["muted_until"] and str(window) not in changed
            if alert:
                event = self._record_alert(window, alert, is_muted)
            elif state["event"] == "withdrawn" or start < log.since or end > log.until:
                continue
            else:
                # A run with less history or an earlier end than the last one refutes nothing.
                is_reopened = end > extent.closed and not state["partial"]
                is_refuted = window in scored and not is_reopened and log.since == -math.inf
                is_refuted |= state["graph"] != self._windows.get_graph_hash(window)
                is_refuted |= has_forgotten and is_reopened
                event = self._record_withdrawal(window, is_muted) if is_refuted else None
            if event:
                revised.add(self._get_id(window))
        for name, is_assessed in changed.items():
            if not is_assessed and int(name) in extent:
                is_muted = self._get_bounds(int(name))[1] <= self._detector["muted_until"]
                self._notes.put(f"changed/{name}", is_muted or None)
        self._save_detector(closed=max(self._detector["closed"], extent.closed))
        return revised

    def annotate(self, timeline: Timeline, extent: Extent, revised: Set[str]) -> Timeline:
        """Return the timeline with each alert's id, revision and event, and the withdrawals."""
        self._windows_by_id = {self._get_id(window): window for window in self._states}
        alerts = []
        for window, alert in _index_alerts(timeline, extent).items():
            alert = replace(alert, id=self._get_id(window))
            if (state := self._states.get(window)) and state["event"] != "withdrawn":
                alert = replace(alert, revision=state["revision"], event=state["event"])
            alerts.append(alert)
        withdrawals = [
            self._make_withdrawal(window, timeline, extent)
            for window, state in sorted(self._states.items())
            if state["event"] == "withdrawn"
        ]
        new_alerts = [alert for alert in alerts if alert.id in revised]
        return replace(timeline, alerts=alerts, new_alerts=new_alerts, withdrawals=withdrawals)

    def start_delivery(self, alert: Alert) -> Alert | None:
        """Return the event to deliver for an annotated alert, if there is one."""
        window = self._windows_by_id[alert.id]
        if not (event := self._states[window]["pending"]):
            return None
        self._save_state(window, self._states[window] | {"attempted": True})
        return replace(alert, event=event)

    def acknowledge(self, alert: Alert) -> None:
        window = self._windows_by_id[alert.id]
        self._save_state(window, self._states[window] | {"pending": None})

    def _record_alert(self, window: int, alert: Alert, is_muted: bool) -> AlertEvent | None:
        state = self._states.get(window, _INITIAL_STATE).copy()
        evidence = extract_evidence(alert.reasons, alert.people)
        graph = self._windows.get_graph_hash(window)
        event: AlertEvent | None = "new"
        if is_muted:
            event = None
            if state["event"] == "withdrawn":
                state |= {"revision": state["revision"] + 1, "event": "new", "pending": None}
        elif state["evidence"]:
            has_same_edges = graph == state["graph"]
            event = classify_change(
                state["evidence"], evidence, alert.reasons, has_same_edges=has_same_edges
            )
        if event:
            state |= {"revision": state["revision"] + 1, "event": event, "evidence": evidence}
            state["pending"] = "new" if state["pending"] == "new" else event
        self._save_state(window, state | {"graph": graph, "partial": alert.partial})
        return event

    def _record_withdrawal(self, window: int, is_muted: bool) -> AlertEvent | None:
        state = self._states[window] | {"evidence": None}
        if not is_muted:
            state |= {"revision": state["revision"] + 1, "event": "withdrawn"}
            state["pending"] = "withdrawn" if state["attempted"] else None
        self._save_state(window, state)
        return None if is_muted else "withdrawn"

    def _make_withdrawal(self, window: int, timeline: Timeline, extent: Extent) -> Alert:
        bounds = self._get_bounds(window)
        start, end = self._grid.iso(np.array(bounds))
        score = float(timeline.score[window - extent.first]) if window in extent else 0.0
        return Alert(
            *(
                self._grid.names(np.array([window]))[0],
                start,
                end,
                bounds[1] > extent.closed,
                score,
            ),
            *("the window no longer alerts", [], [], [], []),
            id=self._get_id(window),
            revision=self._states[window]["revision"],
            event="withdrawn",
        )

    def _import_format_1(self, extent: Extent, closed_now: float) -> None:
        """Format 1 marked delivered alerts with `told/START`, and cached each alert's evidence.

        One misdated row closed every window before it. The false outages that were delivered for
        those must not suppress a real one.
        """
        if self._grid.window_at(extent.closed) in extent:  # Otherwise `until` closed the windows.
            self._save_detector(closed=min(extent.closed, closed_now))
        told = {
            self._grid.window_at(self._grid.moment(start)): start
            for start in self._notes.under("told/")
        }
        cached = {
            window: note[1]
            for window, member in self._windows.members.items()
            if (note := self._notes.get(f"alert/{member.name}"))
        }
        for window in sorted((told.keys() | cached.keys()) - self._states.keys()):
            is_open = self._get_bounds(window)[1] > self._detector["closed"]
            state = _INITIAL_STATE | {"revision": 1, "event": "new", "attempted": window in told}
            state |= {"graph": self._windows.get_graph_hash(window), "partial": is_open}
            if window not in told and (told or is_open):
                state["pending"] = "new"
            if (plain := cached.get(window)) and (state["graph"] or not is_open):
                reasons = [Reason(**reason) for reason in plain["reasons"]]
                people = [Person(**person) for person in plain["people"]]
                state["evidence"] = extract_evidence(reasons, people)
            self._save_state(window, state)
        for start in told.values():
            self._notes.put(f"told/{start}", None)

    def _save_state(self, window: int, state: AlertState) -> None:
        self._notes.put(f"alert_state/{window}", state)
        self._states[window] = state

    def _save_detector(self, **changes: object) -> None:
        self._detector = self._detector | changes
        self._notes.put("detector", self._detector)

    def _get_id(self, window: int) -> str:
        return digest({"grid": self._grid.arguments, "window": window})

    def _get_bounds(self, window: int) -> tuple[float, float]:
        starts, ends = self._grid.bounds(np.array([window]))
        return float(starts[0]), float(ends[0])


def _index_alerts(timeline: Timeline, extent: Extent) -> dict[int, Alert]:
    return dict(zip(extent.windows[timeline.alert].tolist(), timeline.alerts, strict=True))
