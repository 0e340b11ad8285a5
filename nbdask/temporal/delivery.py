"""Delivering alert events at least once."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from nbdask.corpus.job import Job
from nbdask.temporal.alert_state import AlertTracker
from nbdask.temporal.alerts import Alert


def deliver_alerts(
    job: Job, tracker: AlertTracker, alerts: list[Alert], on_alert: Callable[[Alert], object]
) -> None:
    """Call `on_alert` with the undelivered events of `alerts`, under the store's lock.

    A revision is committed before the call and acknowledged after it, so a kill between the two
    repeats the same revision and loses none.
    """
    for alert in alerts:
        if event := tracker.start_delivery(alert):
            job.start_writing()
            job.store.commit()
            with _defer_signals():
                on_alert(event)
                tracker.acknowledge(alert)
                job.store.commit()


@contextmanager
def _defer_signals() -> Iterator[None]:
    """Defer one SIGINT or SIGTERM until the block ends. A second takes effect at once."""
    received: list[int] = []

    def defer_signal(number: int, _: object) -> None:
        received.append(number)
        handlers.close()

    try:
        with ExitStack() as handlers:
            if threading.current_thread() is threading.main_thread():  # No other is interrupted.
                for stop in (signal.SIGINT, signal.SIGTERM):
                    if signal.getsignal(stop) is not None:  # None could not be put back.
                        handlers.callback(signal.signal, stop, signal.signal(stop, defer_signal))
            yield
    finally:
        for number in received:
            signal.raise_signal(number)
