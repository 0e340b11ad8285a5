"""Alerts are new, updated and withdrawn, and a real incident is always delivered."""

import json
from itertools import combinations

import pandas as pd
import pytest

import nbdask as nb
from nbdask.temporal import Alert, alert_state, cutting
from tests.temporal.logs import day, events, joined, mailing, office, on_days

LOG = office(26)


class Receiver:
    """Runs the monitor on one store, and returns the (day, event) of what each run delivers."""

    def __init__(self, store):
        self.store, self.alerts = store, []

    def run(self, *logs, **options):
        start = len(self.alerts)
        options = {"false_alarm_rate": 0.001, "on_alert": self.alerts.append} | options
        self.timeline = nb.monitor(joined(*logs), store=self.store, **options)
        first_day = pd.Timestamp(day(0))
        return [((pd.Timestamp(a.window) - first_day).days, a.event) for a in self.alerts[start:]]


@pytest.fixture
def receiver(store):
    return Receiver(store)


def exclude_days(*numbers):
    return LOG[~on_days(LOG, numbers)]


def test_an_incident_in_a_late_export_is_delivered_after_the_false_outage(receiver):
    assert receiver.run(exclude_days(22)) == [(22, "new")]
    assert receiver.run(LOG, mailing(22)) == [(22, "new")]
    outage, incident = receiver.alerts
    assert outage.summary.startswith("0 edges")
    assert incident.people[0].name == "p7"
    assert (incident.id, outage.revision, incident.revision) == (outage.id, 1, 2)


@pytest.mark.parametrize("withdrawals", [False, True])
def test_an_alert_is_new_again_after_its_withdrawal(receiver, withdrawals):
    receiver.run(exclude_days(22))
    assert receiver.run(LOG, withdrawals=withdrawals) == [(22, "withdrawn")] * withdrawals
    assert receiver.run(LOG, withdrawals=withdrawals) == []
    assert [alert.window for alert in nb.read_timeline(receiver.store).withdrawals] == [day(22)]
    assert receiver.run(LOG, mailing(22), withdrawals=withdrawals) == [(22, "new")]
    assert (receiver.alerts[-1].revision, receiver.timeline.withdrawals) == (3, [])
    for alert in receiver.alerts:
        assert Alert.from_dict(json.loads(alert.to_json())).to_dict() == alert.to_dict()


@pytest.mark.parametrize("recipient_count", [1, 3])
def test_one_message_with_a_later_date_closes_no_window(receiver, recipient_count):
    misdated = events(25, [("p1", f"p{2 + n}") for n in range(recipient_count)], hour=23)
    assert receiver.run(exclude_days(*range(19, 26)), misdated) == []
    assert receiver.timeline.partial[18:].all()
    assert receiver.run(LOG, mailing(22)) == [(22, "new")]


def test_events_after_the_present_are_kept_and_close_no_window(receiver, monkeypatch, caplog):
    now = pd.Timestamp(f"{day(18)} 18:00").timestamp() * 1e6
    with monkeypatch.context() as patch:
        patch.setattr(cutting, "get_present_moment", lambda grid: now)
        future = events(25, [("a", "b"), ("c", "d"), ("e", "f")])
        assert receiver.run(exclude_days(*range(19, 26)), future, live=True) == []
    assert receiver.timeline.partial[17:].tolist() == [False] + [True] * 8
    assert receiver.timeline.n_edges[25] == 3
    assert "3 events dated after the present" in caplog.text
    assert receiver.run(LOG, mailing(22)) == [(22, "new")]


def test_an_incident_that_grows_tenfold_is_updated(receiver):
    today = exclude_days(23, 24, 25)
    assert receiver.run(today, mailing(22, 200)) == [(22, "new")]
    assert receiver.run(today, mailing(22, 220)) == []
    assert receiver.run(today, mailing(22, 2000)) == [(22, "updated")]
    assert "UPDATED" in str(receiver.timeline)
    assert (receiver.alerts[-1].revision, receiver.alerts[-1].people[0].contacts >= 2000) == (
        2,
        True,
    )
    assert receiver.run(LOG, mailing(22, 2000)) == []


def test_small_changes_add_up_to_an_update(receiver):
    delivered = [receiver.run(LOG, mailing(22, size)) for size in (300, 400, 500, 700)]
    assert delivered == [[(22, "new")], [], [], [(22, "updated")]]


@pytest.mark.parametrize(
    "second",
    [
        events(22, [("p30", f"outsider{n}") for n in range(200)]),
        events(22, combinations([f"p{n}" for n in range(0, 50, 5)], 2)),
    ],
    ids=["smaller mailing", "clique"],
)
def test_a_second_incident_in_the_same_window_is_delivered(receiver, second):
    receiver.run(LOG, mailing(22))
    assert [number for number, _ in receiver.run(LOG, mailing(22), second)] == [22]


def test_an_undelivered_alert_arrives_as_new_at_its_latest_revision(receiver):
    receiver.run(LOG, mailing(22, 200), on_alert=None)
    assert receiver.run(LOG, mailing(22, 2000)) == [(22, "new")]
    assert receiver.alerts[0].revision == 2


def test_an_alert_that_no_receiver_saw_is_not_withdrawn(receiver):
    receiver.run(exclude_days(22), on_alert=None)
    assert receiver.run(LOG, withdrawals=True) == []


def test_a_failed_delivery_is_repeated_with_the_same_revision(receiver):
    def receive_and_fail(alert):
        receiver.alerts.append(alert)
        raise ConnectionError

    for log in (exclude_days(22), LOG):
        with pytest.raises(ConnectionError):
            receiver.run(log, on_alert=receive_and_fail, withdrawals=True)
    receiver.run(LOG, withdrawals=True)
    assert [(a.revision, a.event) for a in receiver.alerts] == [(1, "new"), *[(2, "withdrawn")] * 2]


@pytest.mark.parametrize("options", [{"since": day(15)}, {"since": day(23)}, {"until": day(20)}])
def test_a_narrower_run_withdraws_and_repeats_nothing(receiver, options):
    assert receiver.run(LOG, mailing(22)) == [(22, "new")]
    assert (
        receiver.run(LOG, withdrawals=True, **options) == receiver.run(LOG, withdrawals=True) == []
    )


def test_an_outage_closed_by_until_survives_a_run_without_it(receiver):
    log = exclude_days(22, 23, 24, 25)
    assert receiver.run(log, until=day(23)) == [(22, "new")]
    assert (
        receiver.run(log, withdrawals=True)
        == receiver.run(exclude_days(22), withdrawals=True)
        == []
    )


def test_a_new_holiday_withdraws_its_outage(receiver):
    receiver.run(exclude_days(22))
    assert receiver.run(exclude_days(22), holidays=day(22), withdrawals=True) == [(22, "withdrawn")]


def test_a_new_rate_delivers_nothing_for_closed_windows_until_they_change(receiver):
    receiver.run(LOG, mailing(16))
    for rate in (0.3, 0.3, 1e-300, 0.001):
        delivered = receiver.run(LOG, false_alarm_rate=rate, withdrawals=True)
        assert {number for number, _ in delivered} <= {25}
        assert (len(receiver.timeline.alerts) > 2) == (rate == 0.3)
    assert receiver.run(LOG, mailing(22), false_alarm_rate=0.002) == [(22, "new")]


def test_a_new_release_delivers_only_for_changed_windows(receiver, monkeypatch):
    receiver.run(LOG)
    monkeypatch.setattr(alert_state, "__version__", "99")
    monkeypatch.setattr("nbdask.temporal.detector._Tail.score", lambda self, deviation: 9.0)
    assert receiver.run(LOG, mailing(22)) == [(22, "new"), (25, "new")]
    assert len(receiver.timeline.alerts) == 12
    assert receiver.run(LOG) == []
