"""Watch a message log from cron or any scheduler. Copy this job, and adapt `notify`.

    python jobs/monitor_snapshots.py /var/log/mail/ --store mail.zarr --out mail.csv \\
        --timezone America/Chicago --holidays holidays.txt --exclude 'noreply@*'

Each run computes only new or changed windows, and passes on only the alerts that are new or
updated. It is safe to kill, and the log may be rotated between runs. Without `--scheduler` it uses
DASK_SCHEDULER_ADDRESS, and without that this machine. The exit status is 0 when done, 1 if some
rows, files or windows failed, and 2 on an error.
"""

import argparse
import logging
import os
import signal
import sys

import nbdask as nb
from nbdask.tables import TABLE_SUFFIXES, check_output

log = logging.getLogger("monitor_snapshots")


def notify(alert: nb.Alert) -> None:
    """Send mail or call a webhook here. If this raises, the next run offers the alert again."""
    print(alert.to_json(), flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("events", nargs="+", help="files, folders or patterns")
    parser.add_argument("--store", required=True, help="a Zarr folder, or an s3:// URL")
    parser.add_argument("--out", help="a .csv or .parquet file for the timeline")
    parser.add_argument("--every", help="the window, such as 6h, 1d (the default) or 1w")
    parser.add_argument("--timezone", default="UTC")
    parser.add_argument("--since", help="leave out earlier events")
    parser.add_argument("--holidays", action="append", default=[], help="a date, or a file of them")
    parser.add_argument("--exclude", action="append", default=[], help="an address or @domain")
    parser.add_argument("--forget", help="remove START..END, and read that range again")
    parser.add_argument("--restore", help="undo --forget for START..END")
    parser.add_argument("--withdrawals", action="store_true", help="pass on withdrawn alerts too")
    parser.add_argument("--false-alarm-rate", type=float, default=0.02)
    parser.add_argument("--scheduler", default=os.environ.get("DASK_SCHEDULER_ADDRESS"))
    return parser.parse_args()


def run(out: str | None, scheduler: str | None, **settings: object) -> int:
    if out:
        check_output(out, TABLE_SUFFIXES)
    # With `live`, a day ends by the clock, so one with no mail at all is noticed the next morning.
    timeline = nb.monitor(**settings, live=True, on_alert=notify, client=scheduler)
    if out:
        timeline.write(out)
    log.info("%r, %d described", timeline, timeline.run.described)
    return 1 if timeline.run.failures else 0


def main() -> int:
    logging.basicConfig(format="%(asctime)s %(message)s")
    log.setLevel(logging.INFO)
    # A pre-empted job then commits what it has and gives up the lock, as it does on Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return run(**vars(parse_arguments()))
    except nb.NbdaskError as error:
        log.error("error: %s", error)
        return 2
    except KeyboardInterrupt:
        log.error("stopped: run the job again to go on")
        return 130
    except Exception:  # Python's own status would be 1, which says that the run is complete.
        log.exception("failed")
        return 2


if __name__ == "__main__":
    sys.exit(main())
