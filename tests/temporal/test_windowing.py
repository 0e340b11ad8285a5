"""Cutting logs into windows, against plain pandas and worked examples."""

import os
import threading
from datetime import datetime
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

from nbdask.errors import InputError, TooLargeError
from nbdask.temporal import snapshots
from nbdask.temporal.cleaning import Cleaning, holiday_moments
from nbdask.temporal.grid import Grid
from tests.temporal.logs import edges_of, events, joined, office


def log_at(*times):
    """One message at each time, each to somebody else."""
    return pd.DataFrame({"from": "a", "to": [f"b{i}" for i in range(len(times))], "time": times})


def sizes(series):
    return [graph.n_edges for graph in series]


def test_the_last_window_is_partial():
    series = snapshots(log_at(*range(11)), every=4)
    assert (series.names, sizes(series)) == (["0", "4", "8"], [4, 4, 3])
    assert series.partial.tolist() == [False, False, True]


def test_a_day_starts_at_midnight():
    assert sizes(snapshots(log_at("2001-03-05 15:00", "2001-03-06 09:00"), "1d")) == [1, 1]


def test_windows_go_by_time_and_are_half_open():
    assert snapshots(log_at(1, 1, 1, 2), every=1)["1"].n_edges == 3
    assert sizes(snapshots(log_at(0.2, 0.3, 0.6, 0.7), every=0.1)) == [1, 1, 0, 0, 1, 1]
    assert snapshots(log_at(-1, 0), every=2).names == ["-2", "0"]


def test_a_pair_is_in_every_window_where_it_has_an_event():
    assert sizes(snapshots(log_at(0, 2).assign(to="b"), every=2)) == [1, 1]


def test_empty_windows_are_kept():
    series = snapshots(log_at("2001-03-03", "2001-03-06"))
    assert sizes(series) == [1, 0, 0, 1]
    assert [graph.name for graph in series[1:3]] == ["2001-03-04", "2001-03-05"]
    assert series[-1].name == series["2001-03-06 18:00"].name == "2001-03-06"
    with pytest.raises(KeyError):
        series["2001-03-07"]


@pytest.mark.parametrize("zone", ["UTC", "America/Chicago", "Asia/Kolkata", "America/Sao_Paulo"])
@pytest.mark.parametrize(("every", "period"), [("1d", "D"), ("1w", "W"), ("1mo", "M"), ("1q", "Q")])
def test_shuffled_files_give_the_windows_of_pandas(tmp_path, zone, every, period):
    rng = np.random.default_rng(1)
    seconds = 997_000_000 + rng.integers(100 * 86_400, size=1500)
    log = pd.DataFrame({"from": rng.integers(30, size=1500), "to": rng.integers(30, size=1500)})
    for part in range(3):
        log.assign(time=seconds)[part::3].to_csv(tmp_path / f"{part}.csv", index=False)
    wall = pd.to_datetime(seconds, unit="s", utc=True).tz_convert(zone).tz_localize(None)
    right = {
        str(start.date()): {frozenset(map(str, pair)) for pair in rows.values if len({*pair}) == 2}
        for start, rows in log.groupby(wall.to_period(period).start_time)
    }
    assert {g.name: edges_of(g) for g in snapshots(tmp_path, every, timezone=zone)} == right


@pytest.mark.parametrize(("date", "hours"), [("2021-03-28", 23), ("2021-10-31", 25)])
def test_hours_follow_a_change_of_the_clock(date, hours):
    log = log_at(f"{date} 00:10", f"{date} 23:50")
    series = snapshots(log, "1h", timezone="Europe/Paris")
    assert len(set(series.names)) == hours
    grid = Grid.of("1h", timezone="Europe/Paris")
    windows = np.array([grid.window_at(grid.moment(name)) for name in series.names])
    assert grid.phases(windows)[[0, -1]].tolist() == [144, 167]
    assert [n[11:16] for n in snapshots(log, "12h", timezone="Europe/Paris").names] == [
        "00:00",
        "12:00",
    ]


@pytest.mark.parametrize(
    ("zone", "date"),
    [
        ("Europe/Dublin", "2021-10-31"),  # Its winter time is the one that counts as saving.
        ("America/Sao_Paulo", "2017-10-15"),  # No midnight.
        ("America/Havana", "2021-11-07"),  # Two midnights.
        ("America/St_Johns", "2006-10-29"),  # Back across midnight.
        ("Australia/Lord_Howe", "2021-10-03"),  # Half an hour.
        ("Pacific/Chatham", "2021-09-26"),  # From 02:45 to 03:45.
        ("Asia/Kathmandu", "1986-01-01"),  # From 00:00 to 00:15.
        ("Pacific/Apia", "2011-12-30"),  # A whole day.
        ("Europe/Paris", "2045-03-26"),  # Past the zone's table.
    ],
)
def test_a_time_is_the_first_moment_at_which_the_clock_reaches_it(zone, date):
    seconds = int(pd.Timestamp(date).timestamp()) + 300 * np.arange(-600, 600)
    clocks = [datetime.fromtimestamp(at, ZoneInfo(zone)).replace(tzinfo=None) for at in seconds]
    reached = np.maximum.accumulate(np.array(clocks, "datetime64[us]"))
    times = np.arange(reached[0], reached[-1], np.timedelta64(30, "m"))
    times = times[times > np.datetime64(date) - np.timedelta64(6, "h")]
    moments = Grid.of("1d", timezone=zone).moments(times, is_local=True)
    assert np.array_equal(moments, seconds[reached.searchsorted(times)] * 1e6)
    for every in ("1h", "90min", "2h", "1d", "1w", "1mo"):
        grid = Grid.of(every, timezone=zone)
        windows = grid.cells(seconds * 1e6)
        starts, ends = grid.bounds(windows)
        assert ((starts <= seconds * 1e6) & (seconds * 1e6 < ends)).all()
    days = Grid.of("1d", timezone=zone)
    assert days.names(days.window_at(seconds[0] * 1e6) + np.arange(5)).count(date) == 1


def test_a_start_is_exact_where_the_offset_has_seconds():
    grid = Grid.of("1d", timezone="Africa/Monrovia")
    (text,) = grid.iso(np.array([moment := grid.moment("1971-01-07")]))
    assert datetime.fromisoformat(text).timestamp() * 1e6 == moment


@pytest.mark.parametrize("unit", ["s", "ms", "us", "ns"])
def test_the_last_tick_of_a_day_is_in_it_at_any_resolution(tmp_path, unit):
    midnight = np.datetime64("1969-03-05", unit)
    times = pd.DatetimeIndex([midnight - np.timedelta64(1, unit), midnight]).as_unit(unit)
    log = log_at(*times).assign(time=times.tz_localize("Asia/Tokyo"))
    log.to_parquet(tmp_path / "log.parquet")
    for given in (log, tmp_path / "log.parquet"):
        series = snapshots(given, timezone="Asia/Tokyo")
        assert series.names == ["1969-03-04", "1969-03-05"]
        assert series[times[0]].name == series[times[0].date()].name == "1969-03-04"


def test_edges_of_dated_networks_are_no_messages_to_cap(tmp_path):
    for date, pair in (("2001-03-05", "a b"), ("2001-03-06", "a c")):
        (tmp_path / f"{date}.txt").write_text(f"{pair}\n")
    assert sizes(snapshots(tmp_path, "1w", max_recipients=1)) == [2]


def test_sliding_windows_overlap():
    assert sizes(snapshots(log_at(*range(7)), every=2, length=3)) == [3, 3, 3, 1]
    assert snapshots(log_at(*range(7)), 1, length=3).partial.tolist() == [False] * 4 + [True] * 3


def test_since_and_until_set_the_span_and_until_is_exclusive():
    log = log_at("2001-03-02 09:00", "2001-03-02 15:00", "2001-03-04 00:00", "2001-03-09 00:00")
    series = snapshots(log, since="2001-03-01", until="2001-03-04")
    assert (sizes(series), series.partial.any()) == ([0, 2, 0], False)
    series = snapshots(log, since="2001-03-02 12:00", until="2001-03-05")
    assert (sizes(series), series.partial.tolist()) == ([1, 0, 1], [True, False, False])


def test_stray_dates_are_named(caplog):
    strays = log_at("1979-12-31 21:00:00", "2094-01-01 00:00:00")
    series = snapshots(joined(office(10), strays))
    assert "1 event dated 1979-12-31" in caplog.text
    assert "--since 2001-01-01" in caplog.text
    assert "--until 2001-01-11" in caplog.text
    assert series.partial[series.names.index("2001-01-10")]


def test_cleaning(tmp_path):
    pairs = [("Ann@x.org", "bob@x.org"), ("a2@x.org", "cy@x.org"), ("a2@x.org", "ann@x.org")]
    pairs += [("bob@x.org", "news@mx.spam.com"), ("noreply@x.org", "cy@x.org")]
    pairs += [("bob@x.org", "di@notspam.com")]
    many = [("cy@x.org", name) for name in ("e", "f", "f", "g@spam.com")]
    aliases = tmp_path / "aliases.csv"
    aliases.write_text("\ufeffname;alias\r\na3@x.org;a2@x.org\r\n\r\nann@x.org; A3@x.org\r\n")
    log = joined(events(0, pairs), events(0, many, hour=13))
    options = {"exclude": ["@SPAM.com", "noreply@*"], "aliases": aliases}
    (graph,) = snapshots(log, max_recipients=2, **options)
    kept = [("ann@x.org", "bob@x.org"), ("ann@x.org", "cy@x.org"), pairs[-1]]
    assert edges_of(graph) == set(map(frozenset, kept))
    assert graph.dropped.loops == 1
    assert sizes(snapshots(log, max_recipients=3, **options)) == [5]


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["2001-11", "2002-01"], ["2001-11-01", "2001-12-01", "2002-01-01"]),
        (["net_20010305", "net_20010307"], ["2001-03-05", "2001-03-06", "2001-03-07"]),
        (["2001-W10", "2001-W12"], ["2001-03-05", "2001-03-12", "2001-03-19"]),
    ],
)
def test_a_folder_of_dated_networks_is_a_series(tmp_path, files, names):
    for file in files:
        (tmp_path / f"{file}.txt").write_text("a b 3\nb c 1\n")
    series = snapshots(tmp_path)
    assert (series.names, sizes(series), series.partial.any()) == (names, [2, 0, 2], False)


def test_cleaning_that_changes_nothing_gets_a_note(caplog):
    snapshots(log_at("2001-03-05"), exclude=["B0", "ann"], aliases={"a": "ann"})
    assert caplog.messages == []
    snapshots(log_at("2001-03-05"), exclude=["b0", "b1,b2"], aliases={"ann": "a"})
    assert caplog.messages[0].startswith("no alias is in the log")
    assert caplog.messages[1:] == ["nobody in the log matches --exclude b1,b2"]


@pytest.mark.parametrize(
    "text",
    [
        "Our staff\n\nalias;name\nk@x;Ken Lay\n",
        'sep=,\r\n,Our staff,\r\n,name,alias\r\n,"Ken Lay",k@x\r\n,,\r\n',
        "id,Name,Alias,remarks\n1,Ken Lay,k@x,\n",
        '# alias, then name\nk@x  "Ken Lay"\n',
    ],
)
def test_aliases_as_people_save_them(tmp_path, text):
    (path := tmp_path / "aliases.csv").write_bytes(text.encode())
    assert Cleaning.of([], path, None).aliases == {"k@x": "Ken Lay", "ken lay": "Ken Lay"}


@pytest.mark.parametrize(
    "text",
    [
        "2001-07-04\n2001-12-25",
        "2001-07-04 Independence Day, observed\n2001-12-25 Christmas\n",
        "Holidays 2001\n\ndate\n2001/07/04\n2001/12/25\n",
        "Days off in 2001;;\nnumber;name;date\n1;4 July;2001-07-04 00:00\n2;;2001-12-25 00:00\n",
    ],
)
def test_holidays_as_people_save_them(tmp_path, text):
    (path := tmp_path / "holidays.csv").write_text(text)
    right = [pd.Timestamp(day).timestamp() * 1e6 for day in ("2001-07-04", "2001-12-25")]
    assert holiday_moments(Grid.of("1d"), path) == right


@pytest.mark.parametrize("text", ["date\n07/04/2001\n", "4 July 2001\n", "2001-07-04\nsoon\n"])
def test_no_holiday_is_dropped_or_guessed(tmp_path, text):
    (path := tmp_path / "holidays.csv").write_text(text)
    with pytest.raises(InputError, match=r"holidays\.csv: .* is not a date"):
        holiday_moments(Grid.of("1d"), path)


def test_a_log_in_dated_files_goes_by_its_own_times(tmp_path):
    log_at("2001-03-05", "2001-03-06").to_csv(tmp_path / "mail-2001-03.csv", index=False)
    assert snapshots(tmp_path).names == ["2001-03-05", "2001-03-06"]


def test_a_year_in_the_name_of_a_log_of_plain_numbers_does_not_make_it_one_snapshot(tmp_path):
    (log := tmp_path / "mail-2003.txt").write_text("a b 0\nb c 5\nc a 11\n")
    assert sizes(snapshots(log, 10)) == [2, 1]
    with pytest.raises(InputError, match="plain numbers"):
        snapshots(log, columns="1,2,3")
    with pytest.raises(InputError, match="1y or longer"):
        snapshots(log, "1d")
    assert sizes(snapshots(log, "12mo")) == [3]


def test_a_pipe_is_read_once(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    text = log_at("2001-03-05", "2001-03-06").to_csv(index=False)
    threading.Thread(target=pipe.write_text, args=[text], daemon=True).start()
    assert sizes(snapshots(pipe)) == [1, 1]


def test_equal_spans_are_one_grid():
    assert Grid.of("7d") == Grid.of("weekly") == Grid.of(pd.Timedelta(hours=168))
    for grid in (Grid.of("90min", "2d", "Asia/Tokyo"), Grid.of("1y"), Grid.of(0.1, 0.25)):
        assert Grid.of(**grid.arguments) == grid


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"every": "1m"}, "minutes or months"),
        ({"every": "0d"}, "no length of window"),
        ({"every": "soon"}, "no length of window"),
        ({"every": 4}, "times are dates"),
        ({"length": "1h"}, "shorter than --every"),
        ({"length": "1mo"}, "use one kind"),
        ({"timezone": "Mars/Olympus"}, "unknown time zone"),
        ({"since": "03/04/2001"}, "not a date"),
        ({"since": "2001-01-04,2001-02-01"}, "not a date"),
        ({"since": "2001-13-01"}, "not a date"),
        ({"since": "2002-01-01"}, "no events between"),
        ({"since": "2001-03-05", "until": "2001-03-05"}, "not before"),
        ({"max_recipients": 0}, "1 or more"),
        ({"aliases": {"a": "b", "b": "a"}}, "circle"),
        ({"aliases": "missing.csv"}, "cannot read"),
        ({"aliases": "~$aliases.csv"}, "cannot read"),
        ({"min_weight": 2}, "not for a log"),
        ({"evry": 1}, "not evry"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        snapshots(log_at("2001-03-05"), **options)


def test_plain_numbers_need_a_number_and_too_many_windows_are_refused():
    with pytest.raises(InputError, match="--time-unit"):
        snapshots(log_at(1, 2), "1d")
    with pytest.raises(TooLargeError, match="--since"):
        snapshots(log_at("1979-01-01", "2001-01-01"), "1s")
