"""Compare a corpus of networks on a Dask cluster. Copy this job and adapt it.

    python jobs/compare_corpus.py networks/ --store nets.zarr --out nets.parquet \\
        --scheduler tls://scheduler:8786

It is safe to kill and to schedule: each run does only what the store lacks. Without `--scheduler`
it uses DASK_SCHEDULER_ADDRESS, and without that a local cluster. TLS comes from Dask's own
configuration. The exit status is 0 when done, 1 if some graphs failed, and 2 on an error.
"""

import argparse
import logging
import os
import signal
import sys
import time

import nbdask as nb
from nbdask.corpus import Progress
from nbdask.matrix import check_destination

REPORT_SECONDS = 30
log = logging.getLogger("compare_corpus")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("inputs", nargs="+", help="files, folders, archives or patterns")
    parser.add_argument("--store", required=True, help="a Zarr folder, or an s3:// URL")
    parser.add_argument("--out", help="a .csv, .parquet or .npy file for the matrix")
    parser.add_argument("--metadata", help="a CSV or Parquet table with a row for each graph")
    parser.add_argument("--rank", default="rho", type=lambda x: int(x) if x.isdecimal() else x)
    parser.add_argument("--scheduler", default=os.environ.get("DASK_SCHEDULER_ADDRESS"))
    return parser.parse_args()


def run(arguments: argparse.Namespace) -> int:
    last_report = time.monotonic()

    def report(progress: Progress) -> None:
        nonlocal last_report
        if time.monotonic() - last_report > REPORT_SECONDS:
            last_report = time.monotonic()
            log.info("%s: %d of %d", progress.stage, progress.done, progress.total)

    if arguments.out:
        check_destination(arguments.out)
    corpus = nb.Corpus(arguments.store, progress=report)
    # Any distributed.Client does in place of the address: one of a SLURMCluster, for example.
    matrix = corpus.compare(
        arguments.inputs,
        "nbd",
        rank=arguments.rank,
        client=arguments.scheduler,
        metadata=arguments.metadata,
    )
    done = corpus.last_run
    log.info("described %d graphs and computed %d distances", done.described, done.compared)
    if arguments.out:
        matrix.write(arguments.out)
    log.info("%s", corpus.status())
    return 1 if done.failures else 0


def main() -> int:
    logging.basicConfig(format="%(asctime)s %(message)s")
    for name in ("nbdask", log.name):
        logging.getLogger(name).setLevel(logging.INFO)
    # A pre-empted job then commits what it has and gives up the lock, as it does on Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        return run(parse_arguments())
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
