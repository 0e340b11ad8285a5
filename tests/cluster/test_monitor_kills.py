"""SIGKILL at any moment of a monitor's run loses no event and no alert."""

import json
import random
import shutil
import signal
import subprocess
import sys

import pytest

from tests.temporal.logs import (
    count_events,
    count_stored_events,
    day,
    joined,
    mailing,
    office,
    on_days,
)

pytestmark = pytest.mark.cluster

SCRIPT = """
import itertools, os, signal, sys
import nbdask as nb
from nbdask.corpus.job import Job
from nbdask.store.files import LocalFiles

log, kill_step = sys.argv[1], int(sys.argv[2])
steps, write = itertools.count(), LocalFiles.write

def take_step(kind):
    print(kind, file=sys.stderr, flush=True)
    if next(steps) == kill_step:
        os.kill(os.getpid(), signal.SIGKILL)

def write_file(*arguments, **options):
    take_step("write")
    return write(*arguments, **options)

def receive(alert):
    take_step("delivery")
    print(alert.to_json(), flush=True)
    take_step("delivery")

LocalFiles.write = write_file
# Not by the clock, so that every run takes the same steps.
Job.commit_if_due = lambda job: job.store.commit()
nb.monitor(log, store="s", false_alarm_rate=0.001, on_alert=receive, withdrawals=True)
"""
LOG = office(26)
FIRST = joined(LOG[on_days(LOG, range(24)) & ~on_days(LOG, [17, 21])], mailing(16, 200))
SECOND = joined(LOG[on_days(LOG, range(16, 26))], mailing(16, 2000), mailing(21), mailing(24, 900))
EXPECTED = [
    (day(16), "updated", 2),
    (day(21), "new", 2),
    (day(24), "new", 1),
    (day(17), "withdrawn", 2),
]


def run_script(directory, log, kill_step=-1):
    """Return the delivered events, and the kind of each step that the run began."""
    command = [sys.executable, "-c", SCRIPT, log, str(kill_step)]
    result = subprocess.run(command, cwd=directory, capture_output=True, text=True)
    assert result.returncode == (0 if kill_step < 0 else -signal.SIGKILL), result.stderr
    alerts = map(json.loads, result.stdout.splitlines())
    delivered = [(alert["window"], alert["event"], alert["revision"]) for alert in alerts]
    return delivered, [line for line in result.stderr.splitlines() if line in ("write", "delivery")]


@pytest.fixture(scope="module")
def baseline(tmp_path_factory):
    """A directory after the first run, and the steps of an uninterrupted second run."""
    directory = tmp_path_factory.mktemp("baseline")
    FIRST.to_csv(directory / "first.csv", index=False)
    SECOND.to_csv(directory / "second.csv", index=False)
    assert run_script(directory, "first.csv")[0] == [(day(n), "new", 1) for n in (16, 17, 21)]
    copy = shutil.copytree(directory, tmp_path_factory.mktemp("copy") / "run")
    delivered, steps = run_script(copy, "second.csv")
    assert delivered == EXPECTED
    return directory, steps


@pytest.mark.parametrize("seed", range(20))
def test_no_alert_is_lost_to_sigkill(tmp_path, baseline, seed):
    original, steps = baseline
    directory = shutil.copytree(original, tmp_path / "run")
    first_delivery, last = steps.index("delivery"), len(steps)
    kill_step = random.Random(seed).randrange(first_delivery if seed % 2 else 0, last)
    before = run_script(directory, "second.csv", kill_step)[0]
    after = run_script(directory, "second.csv")[0]
    assert list(dict.fromkeys(before + after)) == EXPECTED
    assert len(before + after) <= len(EXPECTED) + 1
    assert count_stored_events(directory / "s") == count_events(FIRST) | count_events(SECOND)
