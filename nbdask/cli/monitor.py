"""`nbdask monitor`: from a log of messages to its timeline and alerts."""

from __future__ import annotations

import logging
import sys
from itertools import product
from typing import TYPE_CHECKING, Any

import click

from nbdask.cli.computing import cluster_options, measure_options
from nbdask.cli.console import printable, progress_display, say
from nbdask.cli.reading import encoding_option
from nbdask.cli.results import check_apart, resolved
from nbdask.errors import InputError

if TYPE_CHECKING:
    from nbdask.temporal import Alert, Timeline


@click.command()
@click.argument("events", nargs=-1)
@click.option("--store", required=True, metavar="STORE", help="A Zarr folder, or an s3:// URL.")
@click.option("--out", metavar="FILE", help="A .csv or .parquet file, in place of standard output.")
@click.option("--every", metavar="SPAN", help="6h, 1d (the default), 1w, 1mo, or a plain number.")
@click.option("--length", metavar="SPAN", help="Longer than --every, for windows that slide.")
@click.option("--timezone", default="UTC", metavar="ZONE", help="Such as America/Chicago.")
@click.option("--since", metavar="DATE", help="Leave out earlier events.")
@click.option("--until", metavar="DATE", help="Leave out events from this moment on.")
@click.option("--reference", metavar="DATE", help="By default, the first window with mail.")
@click.option("--false-alarm-rate", default=0.02, metavar="SHARE", help="By default, 0.02.")
@click.option("--holidays", multiple=True, metavar="DATE|FILE", help="Days that may be quiet.")
@click.option("--period", type=int, metavar="N", help="Windows in the rhythm, if not a week.")
@click.option("--exclude", multiple=True, metavar="WHO", help="An address, @domain or pattern*.")
@click.option("--aliases", metavar="FILE", help="Two columns: an alias, and the name to use.")
@click.option("--max-recipients", type=int, metavar="N", help="Leave out messages to more.")
@click.option("--forget", metavar="START..END", help="Remove a range, and read it again.")
@click.option("--restore", metavar="START..END", help="Undo --forget, until the next compact.")
@click.option("--alerts", metavar="FILE", help="Write the explained alerts, as .jsonl or .json.")
@click.option("--explain", metavar="WINDOW", help="Print one alert in full, not the timeline.")
@click.option("--matrix", metavar="FILE", help="Write the distances among all windows too.")
@click.option("--follow", is_flag=True, help="Keep watching. Print each alert event as JSON.")
@click.option("--withdrawals", is_flag=True, help="Give withdrawn alerts too, as JSON.")
@click.option("--interval", type=float, metavar="SECONDS", help="Between looks, with --follow.")
@click.option("--columns", metavar="SOURCE,TARGET,TIME", help="By name, or counted from 1.")
@click.option("--header/--no-header", default=None, help="Whether the first row names columns.")
@click.option("--format", metavar="NAME", help="Where content and suffix leave it open.")
@encoding_option
@click.option("--bipartite", is_flag=True, help="Sources and targets are different nodes.")
@click.option("--sheet", metavar="NAME", help="The sheet of a workbook.")
@click.option("--variable", metavar="NAME", help="Dated networks: the array of a .mat or .npz.")
@click.option("--year", type=int, help="The year in which a Postfix log starts.")
@click.option("--day-first/--month-first", default=None, help="How to read 03/04/2001.")
@click.option("--time-unit", metavar="UNIT", help="s, ms, us, ns, spreadsheet or number.")
@click.option("--min-weight", type=float, help="Dated networks: keep pairs this heavy.")
@click.option("--density", type=float, help="Dated networks: keep this share of all pairs.")
@click.option("--largest-component", is_flag=True, help="Dated networks: keep only that.")
@measure_options
@cluster_options
def monitor(
    events: tuple[str, ...],
    out: str | None,
    alerts: str | None,
    explain: str | None,
    matrix: str | None,
    follow: bool,
    interval: float | None,
    **settings: Any,
) -> None:
    """Find the unusual windows of a message log, or of a folder of dated networks.

    Writes a row for each window. Run again on the same store, it computes only new or changed
    windows. Reading only adds events; correct them with --forget. Rows that cannot be read are
    skipped, with exit status 1. Without EVENTS it gives the timeline of the last run.
    """
    from nbdask import temporal

    if interval is not None and not follow:
        raise InputError("--interval is for --follow")
    if explain is not None and follow:
        raise InputError("--explain is not for --follow, which prints every alert in full")
    if settings["withdrawals"] and not follow and alerts is None:
        raise InputError("--withdrawals is for --alerts or --follow")
    if not events:
        _check_only_results_are_asked_for()
    _check_results(out, alerts, matrix, events, [settings["aliases"], *settings["holidays"]])
    settings |= {"events": list(events), "matrix": matrix is not None}
    if follow:
        logging.getLogger("nbdask").addFilter(once := _Once())
        try:
            for timeline in temporal.follow(interval=interval, on_alert=_print_line, **settings):
                _write(timeline, out, alerts, matrix, settings["withdrawals"])
        finally:
            logging.getLogger("nbdask").removeFilter(once)
    if events:
        with progress_display() as progress:
            timeline = temporal.monitor(progress=progress, **settings)
    else:
        timeline = temporal.read_timeline(settings["store"])
    _write(timeline, out, alerts, matrix, settings["withdrawals"])
    if explain is not None:
        click.echo("\n".join(map(printable, _in_full(_alert_of(timeline, explain)))))
    else:
        if out is None:
            timeline.write_csv(sys.stdout)
            sys.stdout.flush()
        _summarise(timeline, has_read=bool(events), has_end=settings["until"] is not None)
    sys.exit(1 if timeline.run and timeline.run.failures else 0)


def _check_only_results_are_asked_for() -> None:
    context = click.get_current_context()
    allowed = {"events", "store", "out", "alerts", "withdrawals", "explain"}
    for name in sorted(context.params.keys() - allowed):
        if context.get_parameter_source(name) is click.core.ParameterSource.COMMANDLINE:
            raise InputError(f"--{name.replace('_', '-')} needs the log: give its files too")


def _summarise(timeline: Timeline, *, has_read: bool, has_end: bool) -> None:
    from nbdask.phrases import counted

    say(str(timeline))
    if has_read and timeline.partial[-1] and not has_end:
        say(
            "the last window may still fill, so a fall in it cannot alert yet: if it is complete, "
            f"add --until {timeline.end[-1]}"
        )
    if has_read and (run := timeline.run):
        say(f"{counted(run.read, 'window')} new or changed, {run.described:,} described")


def _alert_of(timeline: Timeline, window: str) -> Alert:
    found = [alert for alert in timeline.alerts if window in (alert.window, alert.start)]
    if not found:
        latest = ", ".join(alert.window for alert in timeline.alerts[-5:]) or "none"
        raise InputError(f"no alert is named {window}: the latest are {latest}")
    return found[0]


def _in_full(alert: Alert) -> list[str]:
    import pandas

    lines, plain = [str(alert)], alert.to_dict()
    for part in ("reasons", "eigenvalues", "people", "edges"):
        if plain[part]:
            table = pandas.DataFrame(plain[part]).dropna(axis="columns", how="all")
            text = table.to_string(index=False, na_rep="", float_format="{:,.3f}".format)
            lines += ["", part.capitalize(), *text.splitlines()]
    return lines


def _check_results(
    out: str | None,
    alerts: str | None,
    matrix: str | None,
    events: tuple[str, ...],
    other_inputs: list[str],
) -> None:
    from nbdask.matrix import check_destination
    from nbdask.tables import TABLE_SUFFIXES, check_output

    for path, suffixes in ((out, TABLE_SUFFIXES), (alerts, (".jsonl", ".json"))):
        if path is not None:
            check_output(path, suffixes)
    if matrix is not None:
        check_destination(matrix)
    check_apart([out, alerts, matrix], [*events, *other_inputs])
    # A result among the log's files would be read as one of them, or replace one.
    for result, given in product(filter(None, (out, alerts, matrix)), events):
        written, place = resolved(result), resolved(given)
        if place in written.parents or written.match(str(place)):
            raise InputError(f"{result} would be part of the log {given}: write it elsewhere")


class _Once(logging.Filter):
    """Every reading of a log would repeat its notes. A record with `is_event` is no repeat."""

    def __init__(self) -> None:
        self._said: set[str] = set()

    def filter(self, record: logging.LogRecord) -> bool:
        is_new = record.getMessage() not in self._said
        self._said.add(record.getMessage())
        return is_new or hasattr(record, "is_event")


def _print_line(alert: Alert) -> None:
    print(alert.to_json(), flush=True)


def _write(
    timeline: Timeline, out: str | None, alerts: str | None, matrix: str | None, withdrawals: bool
) -> None:
    from nbdask.tables import atomic_output

    if out is not None:
        timeline.write(out)
    if alerts is not None:
        lines = [
            f"{alert.to_json()}\n" for alert in timeline.alerts + timeline.withdrawals * withdrawals
        ]
        text = f"[{','.join(lines)}]\n" if alerts.lower().endswith(".json") else "".join(lines)
        with atomic_output(alerts) as stream:
            stream.write(text.encode())
    if matrix is not None and timeline.matrix is not None:
        timeline.matrix.write(matrix)
