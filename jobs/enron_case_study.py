"""Redraw the paper's Figures 13 and 14, and monitor the whole Enron network by month.

    python jobs/enron_case_study.py DATA --out enron/

DATA/temporal holds `enron-184.csv` (Priebe et al.: the mail among 184 employees) and the folder
`enron-monthly` (Klimt and Yang: the whole corpus). The paper used the whole corpus by day and by
week, so its graphs are far larger than the first and finer than the second. docs/monitoring.md
says where the figures differ. Needs the extra `plots`.
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import pandas

import nbdask as nb
from nbdask.errors import missing_extra
from nbdask.execution import ClientLike

try:
    import matplotlib.dates
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
except ImportError:
    print(f"error: {missing_extra('this job', 'Matplotlib', 'plots')}", file=sys.stderr)
    sys.exit(2)

SUNDAY, FIRST_WEEK, MARKED_WEEK = "2001-07-15", "2001-01-01", "2002-02-04"
EVENTS = {
    "2001-02-12": "Skilling becomes CEO",
    "2001-08-14": "Skilling resigns",
    "2001-10-16": "Third-quarter loss is reported",
    "2001-11-08": "Earnings are restated",
    "2001-12-02": "Enron files for bankruptcy",
    "2002-01-23": "Lay resigns as CEO",
    "2002-02-04": "Lay resigns from the board",
}
BLUE, RED, GREY = "#1f5fa8", "#c4302b", "#777777"


def draw_series(axes: Axes, timeline: nb.Timeline, column: str, label: str) -> None:
    table = timeline.to_pandas()
    axes.plot(table["start"], table[column], color=BLUE, linewidth=1, marker=".", markersize=3)
    alerts = table[table["alert"]]
    axes.plot(alerts["start"], alerts[column], "o", color=RED, fillstyle="none", label="alert")
    axes.set_ylabel(label)
    axes.margins(x=0.01)
    axes.xaxis.set_major_formatter(matplotlib.dates.ConciseDateFormatter(axes.xaxis.major.locator))


def mark_events(axes: Axes, *, with_legend: bool) -> None:
    for number, (date, event) in enumerate(EVENTS.items(), 1):
        day = pandas.Timestamp(date, tz="UTC")
        axes.axvline(day, color=GREY, linewidth=0.7, linestyle=":", label=f"{number}: {event}")
        axes.text(
            day, 1, str(number), transform=axes.get_xaxis_transform(), ha="center", va="bottom"
        )
    if with_legend:
        axes.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")


def figure_13(days: nb.Timeline, weeks: nb.Timeline) -> Figure:
    figure = Figure((13, 8), layout="constrained")
    top, middle, bottom = figure.subplots(3, height_ratios=[3, 3, 2])
    draw_series(top, days, "distance_to_reference", f"NBD to Sunday {SUNDAY}")
    starts, half = days.to_pandas()["start"], pandas.Timedelta(hours=12)
    for saturday in starts[starts.dt.day_of_week == 5]:
        weekend = top.axvspan(saturday - half, saturday + 3 * half, color=BLUE, alpha=0.15, lw=0)
    weekend.set_label("weekend")
    top.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    top.set_title("Mail among 184 Enron employees, by day and by week")
    draw_series(middle, weeks, "distance_to_reference", f"NBD to the week of {FIRST_WEEK}")
    draw_series(bottom, weeks, "r0", "r₀")
    mark_events(middle, with_legend=True)
    mark_events(bottom, with_legend=False)
    return figure


def figure_14(weeks: nb.Timeline, store: Path) -> Figure:
    """Three ordinary weeks, the least surprising of each third, and the one the paper marks."""
    is_judged = (weeks.lambda1 > 1.1) & (weeks.score > 0) & (weeks.start < MARKED_WEEK)
    thirds = np.array_split(np.flatnonzero(is_judged), 3)
    names = [weeks.start[third[weeks.score[third].argmin()]][:10] for third in thirds]
    figure, corpus = Figure((11, 9), layout="constrained"), nb.Corpus(store)
    for axes, name in zip(figure.subplots(2, 2).flat, [*names, MARKED_WEEK], strict=True):
        nb.plots.embedding(nb.embed(corpus.graph(name), dimensions=2), ax=axes)
        axes.set_title(f"Week of {name}" + f": {EVENTS[MARKED_WEEK]}" * (name == MARKED_WEEK))
    return figure


def figure_of_months(months: nb.Timeline) -> Figure:
    figure = Figure((13, 8), layout="constrained")
    labels = {
        "distance_to_reference": f"NBD to {months.reference[:7]}",
        "lambda1": "λ₁",
        "r0": "r₀",
        "n_edges": "edges",
    }
    for axes, (column, label) in zip(figure.subplots(4, sharex=True), labels.items(), strict=True):
        draw_series(axes, months, column, label)
        mark_events(axes, with_legend=column == "distance_to_reference")
    figure.suptitle("The whole Enron network, by month")
    return figure


def run(data: Path, out: Path, client: ClientLike) -> None:
    out.mkdir(parents=True, exist_ok=True)
    log, year = data / "enron-184.csv", {"since": "2001-01-01", "client": client}
    timelines = {
        "days": nb.monitor(
            log, "1d", out / "days.zarr", until="2002-01-01", reference=SUNDAY, **year
        ),
        "weeks": nb.monitor(
            log, "1w", out / "weeks.zarr", until="2002-04-01", reference=FIRST_WEEK, **year
        ),
        "months": nb.monitor(
            data / "enron-monthly",
            "1mo",
            out / "months.zarr",
            reference=FIRST_WEEK,
            client=client,
        ),
    }
    for name, timeline in timelines.items():
        timeline.write(out / f"{name}.csv")
        print(f"By {name[:-1]}: {timeline!r}", *timeline.alerts, "", sep="\n")
    days, weeks, months = timelines.values()
    figure_13(days, weeks).savefig(out / "figure13.png", dpi=120)
    figure_14(weeks, out / "weeks.zarr").savefig(out / "figure14.png", dpi=120)
    figure_of_months(months).savefig(out / "months.png", dpi=120)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("data", type=Path, help="the folder that holds temporal/")
    parser.add_argument("--out", type=Path, required=True, help="for figures, tables and stores")
    parser.add_argument("--scheduler", help="a Dask scheduler's address; by default, this machine")
    arguments = parser.parse_args()
    try:
        run(arguments.data / "temporal", arguments.out, arguments.scheduler)
    except (nb.NbdaskError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return 0


if __name__ == "__main__":
    sys.exit(main())
