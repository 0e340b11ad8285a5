"""Monitoring a log: bring a store's windows up to date, score them, and tell of alerts."""

import os
import shlex
import tempfile
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import asdict, replace
from numbers import Real
from typing import Any

from nbdask.checks import check_range
from nbdask.corpus.job import Job, Progress
from nbdask.errors import InputError, StoreError
from nbdask.execution import ClientLike
from nbdask.matrix import DistanceMatrix
from nbdask.measures import NBD, Measure, measure_of, resolve_measure
from nbdask.phrases import counted
from nbdask.store import Store, open_files
from nbdask.temporal.alert_state import AlertTracker
from nbdask.temporal.alerts import Alert
from nbdask.temporal.assessing import Assessment, View
from nbdask.temporal.cleaning import Holidays, holiday_moments
from nbdask.temporal.cutting import Cut
from nbdask.temporal.delivery import deliver_alerts
from nbdask.temporal.event_store import EventStore
from nbdask.temporal.extent import Extent
from nbdask.temporal.grid import Duration, Grid, TimeRange, When
from nbdask.temporal.ingest import Ingest
from nbdask.temporal.keeping import Windows
from nbdask.temporal.notes import Notes, check_grid, note_cleaning
from nbdask.temporal.reading import Log
from nbdask.temporal.timeline import Timeline

type Location = str | os.PathLike[str]

_MEASURE_OPTIONS = ("rank", "max_rank", "metric", "cone", "max_seconds")


def monitor(
    events: Any,
    every: Duration | None = None,
    store: Location | None = None,
    *,
    reference: When | None = None,
    false_alarm_rate: float = 0.02,
    holidays: Holidays = (),
    period: int | None = None,
    measure: str | Measure = "nbd",
    matrix: bool = False,
    forget: str | tuple[When, When] | None = None,
    restore: str | tuple[When, When] | None = None,
    live: bool = False,
    on_alert: Callable[[Alert], object] | None = None,
    withdrawals: bool = False,
    client: ClientLike = None,
    progress: Callable[[Progress], None] | None = None,
    storage_options: Mapping[str, Any] | None = None,
    **options: Any,
) -> Timeline:
    """Score each window of a log against earlier ones, and explain those that stand out.

    `events`, `every` and the other options are those of `nbdask.snapshots`, and the measure's.
    With a `store`, a later call computes only new or changed windows. Reading only adds events: a
    file that shrinks or disappears removes none. A row or a file that cannot be read is skipped,
    and named in `timeline.run.failures`.

    - `reference`: a date in the window to measure distances from. Default, the first with mail.
    - `false_alarm_rate`: the share of ordinary windows that may alert.
    - `holidays`: dates, or a file of them, on which little mail is no surprise.
    - `period`: the windows in one turn of the rhythm, if that is not the week.
    - `matrix`: also compare every window with every other, as `timeline.matrix`.
    - `forget`: "START..END" or a pair. Remove that range, and fill it from the current files.
    - `restore`: undo `forget` for a range, until the store is compacted.
    - `live`: the log is being written now, so windows end by the clock, even with no mail.
    - `on_alert`: called with each alert that is new or updated. Only a kill can repeat a call.
    - `withdrawals`: call `on_alert` also when a window no longer alerts.

    >>> import pandas
    >>> usual = [(day, pair, pair + 1) for day in range(30) for pair in range(20)]
    >>> mailing = [(25, 0, stranger) for stranger in range(100, 400)]
    >>> log = pandas.DataFrame(usual + mailing, columns=["time", "from", "to"])
    >>> [(alert.window, alert.people[0].name) for alert in monitor(log, every=1).alerts]
    [('25', '0')]
    """
    if not isinstance(false_alarm_rate, Real) or not 0 < false_alarm_rate < 1:
        raise InputError(f"the false-alarm rate is a share such as 0.02, not {false_alarm_rate!r}")
    if period is not None:
        check_range("period", period, 1, 10**6, whole=True)
    parameters = {name: options.pop(name) for name in _MEASURE_OPTIONS if name in options}
    chosen = resolve_measure(measure, **parameters)
    with ExitStack() as cleanup:
        location = cleanup.enter_context(tempfile.TemporaryDirectory()) if store is None else store
        job = Job(Store(open_files(location, storage_options)), client, progress)
        log = Log.of(events, every, options)
        grid = log.grid
        forget_range = None if forget is None else grid.parse_range("--forget", forget)
        restore_range = None if restore is None else grid.parse_range("--restore", restore)
        moment = None if reference is None else grid.moment(reference)
        days_off, turn = holiday_moments(grid, holidays), period and int(period)

        def steps(job: Job) -> Timeline:
            notes, windows = Notes(job), Windows(job, grid)
            check_grid(job, notes, grid)
            event_store = EventStore(job, notes)
            reports = _apply_corrections(event_store, forget_range, restore_range)
            ingest = Ingest(job, event_store, log)
            ingest.read_inputs()
            cut = Cut(event_store.read_batches(), log)
            extent = Extent.of(log, cut, is_monitor=True, is_live=live)
            view = View(extent, chosen, moment, float(false_alarm_rate), days_off, turn)
            # Nothing was written so far, so that a refusal leaves no store behind.
            notes.put("grid", grid.arguments)
            note_cleaning(job, notes, log.cleaning)
            ingest.save()
            for report in reports:
                job.note(report)
            tracker = AlertTracker(notes, windows)
            tracker.start_run(view, cut.get_latest_moments()[1])
            windows.update(cut, extent, log.since, log.until, tracker.mark_changed)
            assessment = Assessment(job, notes, windows, view, None if log.dated else cut)
            timeline = assessment.timeline(matrix=matrix)
            basis = {"measure": chosen.distance_recipe, "windows": windows.state()}
            notes.put("view", asdict(view) | basis)
            revised = tracker.update_states(
                timeline, extent, log, assessment.scored_windows, forget_range is not None
            )
            timeline = tracker.annotate(timeline, extent, revised)
            for alert in timeline.withdrawals:
                if alert.id in revised:
                    job.note(f"withdrawn: {alert}")
            if on_alert:
                alerts = timeline.alerts + timeline.withdrawals * withdrawals
                deliver_alerts(job, tracker, alerts, on_alert)
            return timeline

        timeline = job.perform(steps)
        if store is None and (found := timeline.matrix) is not None:
            in_memory = DistanceMatrix(found.values, found.names, recipe=found.recipe)
            return replace(timeline, matrix=in_memory)
        return timeline


def _apply_corrections(
    store: EventStore, forget: TimeRange | None, restore: TimeRange | None
) -> list[str]:
    """Return the notes for the user."""
    reports = []
    if restore:
        reports.append(f"restored {counted(store.restore(restore), 'event')} in {restore.text}")
    if forget:
        removed = counted(store.forget(forget), "event")
        reports.append(
            f"removed {removed} in {forget.text}, and read that range from the current files; "
            f"to undo it, run once with --restore {shlex.quote(forget.text)}"
        )
    return reports


def read_timeline(store: Location, *, storage_options: Mapping[str, Any] | None = None) -> Timeline:
    """The timeline of the last run of `monitor` on a store, without the log."""

    def steps(job: Job) -> Timeline:
        notes = Notes(job)
        if (plain := notes.get("view")) is None:
            raise StoreError(f"{job.store.files.location} has no timeline: run `nbdask monitor`")
        windows = Windows(job, Grid.of(**notes.get("grid")))
        if windows.state() != plain["windows"]:  # A removed window would pass for an outage.
            raise StoreError(
                f"the windows of {job.store.files.location} have changed since a run last finished:"
                " let `nbdask monitor` read the log"
            )
        # The store holds no code, so not a measure of the user's own.
        measure = measure_of(plain["measure"]) or NBD()
        choices = (plain[name] for name in ("reference", "false_alarm_rate", "holidays", "period"))
        view = View(Extent(**plain["extent"]), measure, *choices)
        timeline = Assessment(job, notes, windows, view).timeline()
        return AlertTracker(notes, windows).annotate(timeline, view.extent, set())

    return Job(Store(open_files(store, storage_options))).perform(steps)


def is_monitored(store: Location, *, storage_options: Mapping[str, Any] | None = None) -> bool:
    """Whether a store holds the windows of a log, and not a corpus."""
    return Store(open_files(store, storage_options)).is_monitored
