"""Monitor stores that the release with store format 1 wrote. Never regenerate the archive.

`mail.zarr` read days 0 to 9 from a file that is gone, and days 10 to 22 from one that is now
`logs/mail-1.csv.gz`. Five events of day 12, from p1 to typo0 ... typo4, are stored as removed.
Alerts were delivered for days 16 (a mailing), 23 (an outage) and 26 (a mailing, still partial).
`timeline.csv` and `expected.json` hold that release's results.

`misdated.zarr`, in a second archive, read days 0 to 21 of `office(40)` and one row of day 38.
It delivered a false outage for each working day between them.
"""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest

import nbdask as nb
from tests.temporal.logs import (
    count_events,
    count_stored_events,
    day,
    edges_of,
    events,
    joined,
    mailing,
    office,
    on_days,
)

OPTIONS = {"every": "1d", "store": "mail.zarr", "false_alarm_rate": 0.005}


@pytest.fixture(autouse=True)
def expected(tmp_path, monkeypatch):
    archive = Path(__file__).with_name("monitor-format-1.tar.gz")
    shutil.unpack_archive(archive, tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    return json.loads(Path("expected.json").read_text())


def assert_stored_results(timeline, expected):
    timeline.write("actual.csv")
    pd.testing.assert_frame_equal(pd.read_csv("actual.csv"), pd.read_csv("timeline.csv"), atol=1e-9)
    corpus = nb.Corpus("mail.zarr")
    assert {name: edges_of(corpus.graph(name)) for name in corpus.names} == {
        name: set(map(frozenset, edges)) for name, edges in expected["edges"].items()
    }
    assert [alert.summary for alert in timeline.alerts] == [
        alert["summary"] for alert in expected["alerts"]
    ]
    assert corpus.verify() == []


def test_the_timeline_is_read_without_the_log(expected):
    assert_stored_results(nb.read_timeline("mail.zarr"), expected)


def test_a_run_keeps_the_results_and_delivers_nothing(expected):
    delivered = []
    for _ in range(2):
        timeline = nb.monitor("logs", on_alert=delivered.append, **OPTIONS)
        assert_stored_results(timeline, expected)
        assert delivered == timeline.new_alerts == []
        assert timeline.run.described == timeline.run.compared == 0


@pytest.mark.parametrize("is_changed", [False, True])
def test_events_that_the_files_no_longer_give_are_reported(caplog, is_changed):
    log = pd.read_csv("logs/mail.csv")
    if is_changed:
        log.iloc[5:8, 1] = ["x", "y", "z"]
        log.to_csv("logs/mail.csv", index=False)
    nb.monitor("logs", **OPTIONS)
    assert ("an earlier release stored" in caplog.text) == is_changed
    assert ("stored 3 events in the period" in caplog.text) == is_changed


def test_an_incident_replaces_a_delivered_outage():
    delivered = []
    joined(office(24, daily=30)[-30:], mailing(23)).to_csv("logs/late.csv", index=False)
    nb.monitor("logs", on_alert=delivered.append, **OPTIONS)
    assert [(a.window, a.event, a.revision) for a in delivered] == [(day(23), "new", 2)]


def test_another_detector_delivers_nothing_for_closed_windows():
    delivered = []
    timeline = nb.monitor("logs", on_alert=delivered.append, **OPTIONS | {"false_alarm_rate": 0.3})
    assert len(timeline.alerts) > 3
    assert delivered == []


def test_removed_events_are_restored_by_range():
    before = count_stored_events("mail.zarr")
    nb.monitor("logs", restore=(day(12), day(13)), **OPTIONS)
    removed = count_events(events(12, [("p1", f"typo{n}") for n in range(5)]))
    assert count_stored_events("mail.zarr") - before == removed
    assert count_stored_events("mail.zarr").total() == before.total() + 5


def test_compaction_before_the_first_run_keeps_the_rotated_events(expected):
    nb.Corpus("mail.zarr").compact()
    assert_stored_results(nb.monitor("logs/mail.csv", **OPTIONS), expected)


def test_a_dated_network_still_replaces_its_window():
    Path("months/2001-01.txt").unlink()
    Path("months/2001-02.txt").write_text("0 1\n1 2\n")
    assert nb.monitor("months", store="months.zarr").n_edges.tolist() == [6, 2, 15]


@pytest.mark.parametrize("has_until", [False, True])
def test_a_false_outage_of_a_misdated_row_does_not_suppress_a_real_one(has_until):
    archive = Path(__file__).with_name("monitor-format-1-misdated.tar.gz")
    shutil.unpack_archive(archive, filter="data")
    log, delivered = office(40), []
    for stop in (22, 23, 25):
        nb.monitor(
            log[on_days(log, set(range(stop)) - {23})],
            store="misdated.zarr",
            until=day(stop) if has_until else None,
            false_alarm_rate=0.001,
            on_alert=delivered.append,
        )
    assert [(alert.window, alert.event) for alert in delivered] == [(day(23), "new")]
