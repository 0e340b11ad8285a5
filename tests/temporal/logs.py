"""Small logs with a weekly rhythm, which start on a Monday."""

from collections import Counter

import numpy as np
import pandas as pd

from nbdask.corpus.job import Job
from nbdask.store import Store, open_files
from nbdask.temporal.event_store import EventStore
from nbdask.temporal.notes import Notes

MONDAY = pd.Timestamp("2001-01-01")


def day(number):
    return str((MONDAY + pd.Timedelta(days=number)).date())


def events(number, pairs, hour=12):
    rows = [(str(a), str(b), f"{day(number)} {hour:02}:00:00") for a, b in pairs]
    return pd.DataFrame(rows, columns=["from", "to", "time"])


def office(n_days, seed=0, daily=60):
    """Fifty people who write to their neighbours, and little at weekends."""
    rng, days = np.random.default_rng(seed), []
    for number in range(n_days):
        count = 1 + rng.poisson(daily if number % 7 < 5 else 2)
        senders = rng.integers(50, size=count)
        recipients = (senders + rng.integers(1, 5, count)) % 50
        days.append(
            events(number, [(f"p{a}", f"p{b}") for a, b in zip(senders, recipients, strict=True)])
        )
    return pd.concat(days, ignore_index=True)


def mailing(number, size=500):
    return events(number, [("p7", f"stranger{i}") for i in range(size)])


def on_days(log, numbers):
    return log["time"].str[:10].isin([day(number) for number in numbers])


def joined(*logs):
    return pd.concat(logs, ignore_index=True)


def assert_same(first, second):
    pd.testing.assert_frame_equal(first.to_pandas(), second.to_pandas(), check_exact=True)
    assert first.alerts == second.alerts


def edges_of(graph):
    return {frozenset(pair) for pair in graph.labels[graph.edges].tolist()}


def count_stored_events(store):
    """Return the copies of each (sender, recipient, time) that count in a store."""
    job = Job(Store(open_files(store)))
    return Counter(
        (batch.labels[source], batch.labels[target], str(pd.Timestamp(int(moment), unit="us")))
        for batch in EventStore(job, Notes(job)).read_batches()
        for source, target, moment in zip(batch.sources, batch.targets, batch.moments, strict=True)
    )


def count_events(log):
    return Counter(log[["from", "to", "time"]].itertuples(index=False, name=None))
