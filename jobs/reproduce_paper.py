"""Repeat the experiments of Torres, Suárez-Serrato and Eliassi-Rad (2019).

    python jobs/reproduce_paper.py DATA --out paper/
    python jobs/reproduce_paper.py --quick --out trial/

DATA/snap holds the 29 SNAP networks that paper/datasets.py names, and DATA/temporal the mail that
enron_case_study.py reads. The stage `graphs` comes first, and `rivals` before `figure8`. A stopped
run goes on where it was. docs/paper.md has the results. Needs the extra `plots`.
"""

import argparse
import logging
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import enron_case_study
from paper import (
    clusters,
    datasets,
    eigenvalues,
    embeddings,
    graphs,
    matrices,
    metrics,
    rewiring,
    rivals,
    runtime,
    tables,
)
from paper.scales import FULL, QUICK
from paper.study import Study

import nbdask as nb
from nbdask.execution import ClientLike
from nbdask.execution.cluster import start_local
from nbdask.execution.engine import count_local_workers


def enron(study: Study) -> None:
    if study.data is None:
        print("Figures 13 and 14 need the Enron mail, which a quick run does not have")
    else:
        enron_case_study.run(study.data / "temporal", study.out / "enron", study.client)


STAGES = {
    "graphs": graphs.store_graphs,
    "nbd": graphs.compute_matrices,
    "rivals": rivals.compute_rivals,
    "table2": tables.table_2,
    "table3": tables.table_3,
    "figure1": eigenvalues.figure_1,
    "figure4": eigenvalues.figure_4,
    "figure5": metrics.figure_5,
    "figure6": matrices.figure_6,
    "figure7": eigenvalues.figure_7,
    "figure8": clusters.figure_8,
    "figure9": runtime.figure_9,
    "figure10": matrices.figure_10,
    "figure11": rewiring.figure_11,
    "figure12": embeddings.figure_12,
    "figure15": embeddings.figure_15,
    "enron": enron,
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    scale = parser.add_mutually_exclusive_group(required=True)
    scale.add_argument("data", type=Path, nargs="?", help="the folder of snap/ and temporal/")
    scale.add_argument("--quick", action="store_true", help="tiny graphs and no data, as a trial")
    parser.add_argument("--out", type=Path, required=True, help="a folder for tables and figures")
    parser.add_argument("--store", help="a Zarr folder or s3:// URL; by default, in --out")
    parser.add_argument("--stage", nargs="+", action="extend", choices=STAGES, help="default: all")
    parser.add_argument("--rivals", nargs="*", choices=rivals.RIVALS, default=rivals.RIVALS)
    parser.add_argument(
        "--budget", type=float, default=600, help="seconds for each rival, over all runs"
    )
    cluster = parser.add_mutually_exclusive_group()
    cluster.add_argument("--scheduler", help="a Dask scheduler's address; by default, this machine")
    cluster.add_argument("--workers", type=int, help="local workers; by default, one for each core")
    return parser.parse_args()


@contextmanager
def client_for(arguments: argparse.Namespace) -> Iterator[ClientLike]:
    """One local cluster for the whole run, since stages make many short calls."""
    if arguments.scheduler or (arguments.quick and arguments.workers is None):
        yield arguments.scheduler
    else:
        with start_local(count_local_workers(nb.Workers(arguments.workers)), None) as client:
            yield client


def run(arguments: argparse.Namespace) -> None:
    out, scale = arguments.out, QUICK if arguments.quick else FULL
    if arguments.data:
        datasets.real_files(arguments.data)  # Name what is missing before a cluster starts.
    out.mkdir(parents=True, exist_ok=True)
    corpus = nb.Corpus(arguments.store or out / "graphs.zarr")
    stages = [name for name in STAGES if name in (arguments.stage or STAGES)]
    if "graphs" not in stages and not len(corpus):
        raise nb.InputError(f"{corpus.location} has no graphs: run the stage graphs first")
    with client_for(arguments) as client:
        chosen = tuple(arguments.rivals)
        study = Study(corpus, arguments.data, out, scale, client, chosen, arguments.budget)
        for name in stages:
            print(f"Stage {name}", flush=True)
            STAGES[name](study)


def main() -> int:
    logging.basicConfig(format="%(message)s")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run(parse_arguments())
    except (nb.NbdaskError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("stopped: run the job again to go on", file=sys.stderr)
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
