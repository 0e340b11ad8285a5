"""Large corpora, and what they say of larger ones: ``python -m benchmarks.scale [PART]...``.

`matrix` computes every distance of many small graphs. `store` times the everyday calls on a large
store and on one of a tenth the size. `projection` scales measured costs up.
"""

import argparse
import multiprocessing
import resource
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import networkx as nx
import numpy as np
import psutil
from scipy.spatial.distance import cdist

import nbdask as nb
from benchmarks.comparison import peak_bytes
from benchmarks.projection import bytes_in, print_projection
from nbdask.corpus import Progress
from nbdask.phrases import size_text

PARTS = ("matrix", "store", "projection")
RANK = 10
SMALL_NODES = 20
N_SAMPLES = 1000
TOLERANCE = 1e-9


def small_graphs(count: int) -> list[nb.models.Blueprint]:
    return nb.models.blueprints("erdos_renyi", SMALL_NODES, 5, seeds=count, prefix="g")


def whole_matrix(folder: Path, n_graphs: int) -> dict[str, str]:
    graphs = [blueprint.draw() for blueprint in small_graphs(n_graphs)]
    lines = (nx.to_graph6_bytes(graph.to_networkx(), header=False) for graph in graphs)
    (folder / "graphs.g6").write_bytes(b"".join(lines))
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as fresh:
        figures = fresh.submit(_compare_on_two_workers, folder).result()
    error = _error_of_samples(np.load(folder / "matrix.npy", mmap_mode="r"), graphs)
    return figures | {
        "Store": size_text(bytes_in(folder / "matrix.zarr")),
        f"Largest error of {N_SAMPLES:,} cells, by LAPACK and POT": f"{error:.0e}",
    }


def _compare_on_two_workers(folder: Path) -> dict[str, str]:
    """This has a process to itself, so that the peak memory is that of the job."""
    watch, began = _SchedulerWatch(), time.monotonic()
    corpus = nb.Corpus(folder / "matrix.zarr", progress=watch)
    matrix = corpus.compare(folder / "graphs.g6", rank=RANK, client=nb.Workers(2))
    matrix.write(folder / "matrix.npy")
    seconds, client = time.monotonic() - began, resource.getrusage(resource.RUSAGE_SELF)
    client_seconds = client.ru_utime + client.ru_stime
    all_seconds = client_seconds + watch.worker_seconds
    if corpus.last_run.failures:
        raise AssertionError(f"graphs failed: {corpus.last_run.failures}")
    return {
        "Graphs": f"{len(matrix):,}",
        "Distances computed": f"{corpus.last_run.compared:,}",
        "Wall time on two workers, from the file to `.npy`": f"{seconds:.1f} s",
        "CPU time of all processes": f"{all_seconds:.1f} s",
        "Share of the scheduler and all messages": f"{watch.loop_seconds / all_seconds:.1%}",
        "Share of the whole client, which holds them": f"{client_seconds / all_seconds:.1%}",
        "The client's peak memory": size_text(peak_bytes()),
    }


class _SchedulerWatch:
    """The CPU time of the workers, and of the threads in which Dask runs its event loops."""

    def __init__(self) -> None:
        self._loops: dict[int, float] = {}
        self._workers: dict[int, float] = {}

    @property
    def loop_seconds(self) -> float:
        if not self._loops:
            raise AssertionError("found no thread of Dask's")
        return sum(self._loops.values())

    @property
    def worker_seconds(self) -> float:
        return sum(self._workers.values())

    def __call__(self, state: Progress) -> None:
        if state.fraction < 1:  # The end of a stage is the last moment at which all are alive.
            return
        process = psutil.Process()
        names = {thread.native_id: thread.name for thread in threading.enumerate()}
        for thread in process.threads():
            if names.get(thread.id, "").startswith(("IO loop", "Dask-")):
                self._loops[thread.id] = thread.user_time + thread.system_time
        self._workers |= {child.pid: sum(child.cpu_times()[:2]) for child in process.children()}


def _error_of_samples(matrix: np.ndarray, graphs: list[nb.Graph]) -> float:
    import ot  # Here, so that the process whose memory is measured does without it.

    from benchmarks.plain_script import leading_points

    def points(graph: nb.Graph) -> np.ndarray:
        values = np.linalg.eigvals(nb.ihara_matrix(nb.shave(graph)).toarray())
        return leading_points(values, RANK)

    error = max(
        abs(matrix[i, j] - ot.emd2([], [], cdist(points(graphs[i]), points(graphs[j]))))
        for i, j in np.random.default_rng(0).integers(len(graphs), size=(N_SAMPLES, 2))
    )
    if not error <= TOLERANCE:
        raise AssertionError(f"a distance is {error:.1e} from POT's")
    return float(error)


def everyday_calls(folder: Path, n_graphs: int) -> dict[str, str]:
    """Each call starts from a new `Corpus` or process. The store holds one row of its matrix."""
    store, file = folder / f"{n_graphs}.zarr", folder / "new.txt"
    corpus = nb.Corpus(store)
    corpus.generate(small_graphs(n_graphs))
    row = corpus.pairwise("nbd", ["g-0"], against=corpus.names, rank=RANK).values[0]
    if corpus.nearest("g-0", rank=RANK)["distance"].tolist() != np.sort(row)[1:11].tolist():
        raise AssertionError("`nearest` disagrees with the whole row")
    n_bytes = bytes_in(store)
    del corpus

    def novel() -> nb.Graph:
        return nb.models.erdos_renyi(SMALL_NODES, 5, seed=time.time_ns())

    np.savetxt(file, novel().edges, "%d")
    options = "--rank", RANK
    calls: dict[str, Callable[[], object]] = {
        "`len(Corpus(store))`": lambda: len(nb.Corpus(store)),
        "`.status()`": lambda: nb.Corpus(store).status(),
        "`.add(graph, 'nbd')`": lambda: nb.Corpus(store).add({"added": novel()}, rank=RANK),
        "`.nearest(graph)`": lambda: nb.Corpus(store).nearest(novel(), rank=RANK),
        "`nbdask status`": lambda: _command("status", store),
        "`nbdask nearest`": lambda: _command("nearest", store, file, *options),
        "`nbdask compare`, adding one": lambda: _command(
            "compare", file, "--store", store, *options
        ),
    }
    figures = {name: _wall_and_cpu(call) for name, call in calls.items()}
    nb.Corpus(store).remove(["added", "new"])
    return figures | {"Store": size_text(n_bytes)}


def _command(*arguments: object) -> None:
    line = [sys.executable, "-m", "nbdask", *map(str, arguments)]
    subprocess.run(line, check=True, capture_output=True)


def _wall_and_cpu(call: Callable[[], object]) -> str:
    def cpu() -> float:
        return sum(psutil.Process().cpu_times()[:4])

    began, before = time.monotonic(), cpu()
    call()
    return f"{time.monotonic() - began:.2f} s ({cpu() - before:.2f} s of CPU)"


def _print(title: str, columns: dict[str, dict[str, str]]) -> None:
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'--:|' * len(columns)}")
    for label in next(iter(columns.values())):
        print(
            f"| {label} | {' | '.join(column[label] for column in columns.values())} |", flush=True
        )


def main(arguments: argparse.Namespace) -> None:
    with TemporaryDirectory() as name:
        scratch = Path(name)
        if "matrix" in arguments.parts:
            _print("The whole matrix", {"": whole_matrix(scratch, arguments.matrix)})
        if "store" in arguments.parts:
            sizes, folder = (arguments.store // 10, arguments.store), arguments.keep or scratch
            _print("Call", {f"{n:,} graphs": everyday_calls(folder, n) for n in sizes})
        if "projection" in arguments.parts:
            print_projection(scratch)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS, help="by default, all")
    parser.add_argument("--matrix", type=int, default=10_000, help="its number of graphs")
    parser.add_argument("--store", type=int, default=100_000, help="its number of graphs")
    parser.add_argument("--keep", type=Path, help="a folder in which the large stores are reused")
    main(parser.parse_args())
