"""The time that is said to be left."""

from types import SimpleNamespace

from nbdask.corpus import progress


def details(monkeypatch, reports):
    clock = progress.Clock()
    for now, done in reports:
        monkeypatch.setattr(progress, "time", SimpleNamespace(monotonic=lambda now=now: now))
        yield clock.detail(progress.Progress("describing", done, 100, done / 100))


def test_a_bunch_of_first_results_does_not_promise_a_quick_end(monkeypatch):
    *_, last = details(monkeypatch, [(0, 0), (39, 25), (40, 50)])
    assert last == "50 of 100, about 40 s left"


def test_a_slow_start_is_forgotten_once_there_is_a_steady_rate(monkeypatch):
    *_, last = details(monkeypatch, [(0, 0), (20, 1), (60, 41)])
    assert last == "41 of 100, about 59 s left"
