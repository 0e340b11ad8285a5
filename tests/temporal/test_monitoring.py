"""`monitor` from log to timeline, and what a store saves the next run."""

import json
import re
import signal
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import nbdask as nb
from nbdask.errors import ConvergenceError, InputError, StoreError
from nbdask.measures import NBD
from nbdask.temporal import Alert, cutting, follow, is_monitored, monitor, read_timeline, snapshots
from nbdask.temporal.explaining import _moved
from tests.temporal.logs import assert_same, day, events, joined, mailing, office, on_days

PLOTTERS = [f"p{number}" for number in range(0, 50, 5)]


@pytest.fixture(scope="module")
def eventful():
    log = office(59)
    clique, late = events(44, combinations(PLOTTERS, 2)), events(59, [("p1", "p2")], hour=1)
    return joined(log[~on_days(log, [37, 48])], mailing(30), clique, late)


@pytest.fixture(scope="module")
def timeline(eventful):
    return monitor(eventful, reference=day(2), matrix=True)


def alert_on(timeline, number):
    return next(alert for alert in timeline.alerts if alert.window == day(number))


def test_the_columns_are_those_of_each_graph(eventful, timeline):
    days = list(snapshots(eventful))
    spectra = [nb.spectrum(graph) for graph in days]
    right = nb.pairwise(days).values
    assert timeline.n_edges.tolist() == [graph.n_edges for graph in days]
    assert timeline.n_nodes.tolist() == [graph.n_nodes for graph in days]
    assert timeline.lambda1 == pytest.approx([spectrum.lambda1 for spectrum in spectra])
    assert timeline.r0.tolist() == [len(s) * (s.status == "ok") for s in spectra]
    assert timeline.distance_to_reference == pytest.approx(right[2])
    assert timeline.distance_to_previous[1:] == pytest.approx(np.diag(right, 1))
    assert timeline.matrix.values == pytest.approx(right)
    assert (timeline.start[0], timeline.end[0]) == tuple(f"{day(n)}T00:00:00+00:00" for n in (0, 1))


def test_events_alert_and_quiet_or_partial_days_do_not(timeline):
    assert timeline.alert[[30, 37, 44]].all()
    assert timeline.alert.sum() <= 5
    assert (timeline.n_edges[48], timeline.alert[48]) == (0, False)
    assert (timeline.partial[59], timeline.alert[59]) == (True, False)
    assert [alert.start for alert in timeline.alerts] == timeline.start[timeline.alert].tolist()


def test_a_mailing_names_its_sender_though_no_eigenvalue_sees_it(eventful, timeline):
    without = eventful[~eventful["to"].str.startswith("stranger")]
    assert nb.distance(snapshots(without)[30], snapshots(eventful)[30]) < 1e-9
    alert = alert_on(timeline, 30)
    assert (alert.people[0].name, alert.people[0].contacts >= 500) == ("p7", True)
    assert re.search(r"p7 has 50\d new contacts.*most involved: p7$", alert.summary)
    that_day = eventful[on_days(eventful, [30])]
    counts = [(that_day[end] == "p7").sum() for end in ("from", "to")]
    assert [alert.people[0].sent, alert.people[0].received] == counts
    assert alert.people[0].weight > 2 * alert.people[0].usual
    assert all("p7" in (tie.source, tie.target) for tie in alert.edges)


def test_a_clique_names_its_members_and_its_eigenvalue(timeline):
    alert = alert_on(timeline, 44)
    assert {person.name for person in alert.people[:10]} == set(PLOTTERS)
    assert all({tie.source, tie.target} <= set(PLOTTERS) for tie in alert.edges)
    first = alert.eigenvalues[0]
    assert (first.rank, first.modulus >= 8, first.usual < 3) == (1, True, True)
    assert Alert.from_dict(json.loads(alert.to_json())) == alert


def test_an_alert_gives_only_eigenvalues_that_were_computed(eventful, timeline):
    alert = alert_on(timeline, 44)
    matrix = nb.nonbacktracking_matrix(snapshots(eventful)[44])
    moduli = np.sort(np.abs(np.linalg.eigvals(matrix.toarray())))[::-1]
    assert [one.modulus for one in alert.eigenvalues] == pytest.approx(
        [moduli[one.rank - 1] for one in alert.eigenvalues]
    )
    moved = _moved(np.array([9, 5, 3.5 + 0j]), [np.array([4, 3 + 0j]), np.empty(0, complex)])
    assert [(one.rank, one.usual) for one in moved] == [(1, 4), (2, 3), (3, None)]


def test_only_those_with_fewer_contacts_are_missed():
    log = office(17)
    is_cut = on_days(log, [15]) & (log["from"] != "p7") & (log.index % 5 != 0)
    alert = alert_on(monitor(log[~is_cut]), 15)
    assert "most missed" in alert.summary
    assert len(alert.people) == 12
    assert all(person.contacts < person.usual_contacts for person in alert.people)


def test_an_outage_names_who_is_missing(timeline):
    alert = alert_on(timeline, 37)
    assert alert.summary.startswith("0 edges (usually")
    assert alert.people[0].weight == 0 < alert.people[0].usual


def test_a_weekly_newsletter_is_missed_when_it_fails_to_come():
    letters = [mailing(number, 40) for number in range(0, 42, 7)]
    found = monitor(joined(office(44), *letters))
    assert not found.alert[21:42:7].any()
    assert alert_on(found, 42).reasons[0].usual > 80
    assert alert_on(found, 42).people[0].name == "p7"


def test_a_mailing_alerts_before_its_day_is_over():
    alert = alert_on(monitor(joined(office(21), mailing(21))), 21)
    assert alert.partial


def test_a_listed_holiday_is_no_alert(eventful, tmp_path):
    (tmp_path / "off.csv").write_text(f"date,name\n{day(37)},Founders' Day\n")
    found = monitor(eventful, holidays=[tmp_path / "off.csv", day(30)], until=day(40))
    assert found.alert[[30, 37]].tolist() == [True, False]


def test_stray_years_cost_nothing_and_change_no_score(eventful, timeline, store):
    stray = pd.DataFrame({"from": ["p1"], "to": ["p2"], "time": ["1979-12-31 21:00:00"]})
    found = monitor(joined(stray, eventful), store=store)
    assert len(found) == len(timeline) + 7672
    assert np.array_equal(found.score, np.append(np.zeros(7672), timeline.score))
    assert np.isfinite(found.distance_to_previous[1:]).all()
    assert found.reference == day(0)
    assert len(nb.Corpus(store)) < 2 * len(timeline)


def test_one_more_day_is_one_eigensolve_and_no_change_writes_nothing(store):
    log = office(24)
    monitor(log[~on_days(log, [23])], store=store)
    grown = monitor(log, store=store)
    assert (grown.run.read, grown.run.described, grown.run.compared) == (1, 1, 2)
    assert_same(grown, monitor(log))
    manifest = (store / "zarr.json").read_bytes()
    assert monitor(log.sample(frac=1, random_state=0), store=store).run.described == 0
    assert_same(read_timeline(store), grown)
    assert (store / "zarr.json").read_bytes() == manifest
    assert monitor(log, store=store, measure="nbd-smooth").run.described == 0
    assert read_timeline(store).measure == "nbd-smooth"
    assert is_monitored(store)
    assert nb.Corpus(store).verify() == []


def test_rotation_loses_nothing_and_late_events_count(store):
    log, late = office(32), joined(events(3, [("p1", "p30")]), mailing(16, 50))
    half_of_day_17 = on_days(log, [17]) & (log.index % 2 == 0)
    monitor(log[on_days(log, range(25))], store=store)
    rotated = monitor(joined(log[half_of_day_17 | on_days(log, range(18, 32))], late), store=store)
    assert rotated.run.read == 7 + 2
    assert_same(rotated, monitor(joined(log, late)))


def test_a_log_that_was_just_rotated_is_empty(store, tmp_path):
    before = monitor(office(5), store=store)
    for content in ("", "from,to,time\n"):
        (tmp_path / "log.csv").write_text(content)
        assert_same(monitor(tmp_path / "log.csv", store=store), before)


def test_a_rotated_log_may_have_other_columns(store):
    before = monitor(log := office(12), store=store)
    assert_same(monitor(log, store=store, columns="from,to,time"), before)
    rotated = log[-100:].rename(columns={"to": "whom"})
    assert_same(monitor(rotated, store=store, columns="from,whom,time"), before)


def test_one_of_several_files_may_be_rotated(store, tmp_path):
    office(20).to_csv(tmp_path / "a.csv", index=False)
    mailing(16).to_csv(tmp_path / "b.csv", index=False)
    before = monitor(tmp_path / "*.csv", store=store)
    (tmp_path / "b.csv").unlink()
    assert_same(monitor(tmp_path / "*.csv", store=store), before)


def test_a_window_cut_by_until_does_not_cut_the_store(store):
    whole = monitor(office(16), "1w", store)
    cut = monitor(office(16), "1w", store, until=day(8))
    assert_same(cut, monitor(office(16), "1w", until=day(8)))
    assert_same(read_timeline(store), cut)
    assert_same(monitor(office(16)[-5:], "1w", store), whole)


def test_sliding_windows_that_grow_match_a_fresh_run(store):
    log = joined(office(26), mailing(22))
    monitor(log[on_days(log, range(20))], "1d", store, length="3d")
    grown = monitor(log, "1d", store, length="3d")
    assert_same(grown, monitor(log, "1d", length="3d"))
    assert grown.alert[20:23].all()


def test_a_changed_snapshot_replaces_its_window(store, tmp_path):
    (folder := tmp_path / "months").mkdir()
    for month, size in (("2001-01", 6), ("2001-02", 5), ("2001-01", 4)):
        nx.write_edgelist(nx.complete_graph(size), folder / f"{month}.txt", data=False)
        found = monitor(folder, store=store)
    assert found.lambda1 == pytest.approx([2, 3])


def test_a_window_that_fails_does_not_stop_the_rest(monkeypatch):
    describe = NBD.describe

    def fail_on_mailing(self, graph):
        if graph.n_edges > 400:
            raise ConvergenceError("no luck")
        return describe(self, graph)

    monkeypatch.setattr(NBD, "describe", fail_on_mailing)
    found = monitor(joined(office(20), mailing(16)))
    assert found.run.failures == {day(16): "no luck"}
    assert np.flatnonzero(np.isnan(found.distance_to_reference)).tolist() == [16]
    assert found.alert[16]


def test_an_alert_is_told_once_and_again_if_telling_failed(store):
    def refuse(alert):
        raise ConnectionError

    log, told = joined(office(20), mailing(16)), []
    with pytest.raises(ConnectionError):
        monitor(log, store=store, on_alert=refuse)
    found = monitor(log, store=store, on_alert=told.append)
    monitor(log, store=store, on_alert=told.append)
    assert told == found.alerts != []


@pytest.mark.parametrize(("n_signals", "n_repeats"), [(1, 0), (2, 1)])
def test_a_stop_waits_until_a_told_alert_is_recorded_unless_repeated(store, n_signals, n_repeats):
    def tell_and_be_stopped(alert):
        told.append(alert)
        for _ in range(n_signals):
            signal.raise_signal(signal.SIGINT)

    log, told = joined(office(20), mailing(16)), []
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell may ignore it.
    try:
        with pytest.raises(KeyboardInterrupt):
            monitor(log, store=store, on_alert=tell_and_be_stopped)
    finally:
        assert signal.signal(signal.SIGINT, before) is signal.default_int_handler
    found = monitor(log, store=store, on_alert=told.append)
    assert len(told) == len(found.alerts) + n_repeats


def test_silence_in_a_live_log_alerts_without_waiting_for_mail(monkeypatch):
    now = pd.Timestamp(f"{day(23)} 08:00").timestamp() * 1e6
    monkeypatch.setattr(cutting, "get_present_moment", lambda grid: now)
    found = monitor(office(22), live=True)
    assert found.alert[22:].tolist() == [True, False]
    assert found.partial[22:].tolist() == [False, True]


def test_following_waits_for_whole_lines_and_outlasts_a_missing_file(store, tmp_path, monkeypatch):
    office(3).to_csv(path := tmp_path / "log.csv", index=False)
    text = path.read_text() + f"ann,bob,{day(3)} 10:00:00\n"
    steps = iter([lambda: path.write_text(text[:-12]), path.unlink, lambda: path.write_text(text)])
    monkeypatch.setattr("time.sleep", lambda seconds: next(steps)())
    timelines = follow(path, "1d", store)
    assert [len(next(timelines)) for _ in range(3)] == [3, 3, 4]


def test_a_store_refuses_other_windows_and_other_graphs(store, tmp_path):
    monitor(office(3), store=store)
    for options, message in [
        ({"every": "1w"}, "--every 1d, not 1w"),
        ({"timezone": "Asia/Tokyo"}, "--timezone UTC, not Asia/Tokyo"),
    ]:
        with pytest.raises(InputError, match=message):
            monitor(office(3), store=store, **options)
    nb.Corpus(corpus := tmp_path / "corpus").add({day(0): nx.path_graph(3)})
    with pytest.raises(InputError, match="holds other graphs"):
        monitor(office(3), store=corpus)
    with pytest.raises(StoreError, match="no timeline"):
        read_timeline(corpus)
    assert not is_monitored(corpus)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"false_alarm_rate": 2}, "such as 0.02"),
        ({"period": 0}, "period must be a whole number"),
        ({"reference": "1999-01-01"}, "not among the windows"),
        ({"holidays": "Christmas"}, "not a date .* nor a file"),
        ({"holidays": "missing.txt"}, "cannot read"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        monitor(office(3), **options)


def test_files_and_displays(timeline, tmp_path):
    timeline.write(tmp_path / "t.parquet")
    timeline.write(tmp_path / "t.csv")
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "t.parquet"), timeline.to_pandas())
    text = pd.read_csv(tmp_path / "t.csv", dtype=str)
    assert set(text["alert"]) == {"true", "false"}
    assert np.array_equal(text["score"].map(float), timeline.score)
    hostile = monitor(joined(office(18), mailing(16).assign(**{"from": "&\x1b[2J"})))
    assert "&amp;" in hostile._repr_html_()
    assert "& [2J" in str(hostile)


def test_enron_weekends_are_told_from_weekdays(shared):
    year = {"since": "2001-01-01", "until": "2002-01-01", "reference": "2001-07-15"}
    found = monitor(shared / "data/temporal/enron-184.csv", **year)
    is_weekday = np.arange(365) % 7 < 5
    gaps = found.distance_to_reference[is_weekday, None] - found.distance_to_reference[~is_weekday]
    assert np.mean((np.sign(gaps.round(9)) + 1) / 2) >= 0.92
    assert {"2001-05-28", "2001-07-04", "2001-11-22"} <= {alert.window for alert in found.alerts}
