"""Time and disk for corpora and clusters larger than this machine, from costs measured on it."""

import time
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np
from distributed import Client

import nbdask as nb
from benchmarks.comparison import MODELS, timed
from nbdask.corpus import Progress
from nbdask.execution import Engine, Task
from nbdask.execution.cluster import start_local
from nbdask.execution.work import longest_task_seconds
from nbdask.measures import NBD
from nbdask.phrases import duration, size_text
from nbdask.spectral import Rank
from nbdask.store import DEFAULT_TILE_SIZE, Rectangle, Store, open_files

GRAPHS = (1000, 10_000, 100_000)
CORES = (2, 32, 256, 1000)
_TRIAL_GRAPHS = 6 * DEFAULT_TILE_SIZE
_TRIAL_TASKS = 400


class Workload(NamedTuple):
    label: str
    n_nodes: int
    mean_degree: float
    rank: Rank
    n_samples: int
    """Of each model."""


WORKLOADS = (
    Workload("32 nodes, rank 10", 32, 6, 10, 40),
    Workload("1,000 nodes, ρ rule", 1000, 15, "rho", 3),
    Workload("1,000 nodes, rank 300", 1000, 15, 300, 2),
)


class Costs(NamedTuple):
    """CPU seconds and bytes, for one graph or one distance."""

    spectrum: float
    distance: float
    client_per_graph: float
    client_per_distance: float
    bytes_per_graph: float
    bytes_per_distance: float


class Ceilings(NamedTuple):
    tasks_per_second: float
    written_per_second: float
    """Distances that are compressed, written twice and synced, in wall time."""


def project(costs: Costs, ceilings: Ceilings, n_graphs: int, n_cores: int) -> tuple[float, str]:
    """The seconds, and what limits the longer of the two stages."""
    n_pairs = n_graphs * (n_graphs - 1) / 2
    task_share = 1 / (longest_task_seconds(n_cores) * ceilings.tasks_per_second)

    def limits(work: float, client: float) -> dict[str, float]:
        return {"cores": work / n_cores, "client": client + work * task_share}

    describing = limits(n_graphs * costs.spectrum, n_graphs * costs.client_per_graph)
    comparing = limits(n_pairs * costs.distance, n_pairs * costs.client_per_distance)
    comparing["writing"] = n_pairs / ceilings.written_per_second
    stages = [max((t, name) for name, t in stage.items()) for stage in (describing, comparing)]
    return stages[0][0] + stages[1][0], max(stages)[1]


def print_projection(folder: Path) -> None:
    with start_local(2, None) as client:
        ceilings = Ceilings(_task_rate(client), _write_rate(folder / "written.zarr"))
        measured = {
            load.label: _costs(load, client, folder / f"trial-{number}.zarr")
            for number, load in enumerate(WORKLOADS)
        }
    print(
        "\n| Measured CPU time | A spectrum | A distance | Client, a graph | Client, a distance"
        " | Cores that one client keeps comparing |\n|---|--:|--:|--:|--:|--:|"
    )
    for label, costs in measured.items():
        slowest = max(costs.client_per_distance, 1 / ceilings.written_per_second)
        print(
            f"| {label} | {costs.spectrum * 1e3:,.1f} ms | {costs.distance * 1e6:.3g} µs"
            f" | {costs.client_per_graph * 1e3:.2g} ms | {costs.client_per_distance * 1e6:.2g} µs"
            f" | {costs.distance / slowest:,.0f} |"
        )
    print(
        f"\nThe client handles {ceilings.tasks_per_second:,.0f} tasks a second, and writes"
        f" {ceilings.written_per_second / 1e6:.1f} million distances a second.\n\n"
        "A projection, for a client with a core of its own, and without the cluster's start or its"
        " network. In brackets: what sets the pace, where the cores do not.\n\n"
        f"| Each graph | Graphs | Disk | {' | '.join(f'{n:,} cores' for n in CORES)} |\n"
        f"|---|--:|--:|{'--:|' * len(CORES)}"
    )
    for (label, costs), n in product(measured.items(), GRAPHS):
        n_bytes = n * costs.bytes_per_graph + n * (n - 1) / 2 * costs.bytes_per_distance
        runs = (project(costs, ceilings, n, n_cores) for n_cores in CORES)
        cells = (duration(max(t, 1)) + f" ({limit})" * (limit != "cores") for t, limit in runs)
        print(f"| {label} | {n:,} | {size_text(n_bytes)} | {' | '.join(cells)} |")


def bytes_in(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())


@dataclass(frozen=True)
class _Instant(nb.Measure):
    """Stands for workers without number: results of the real size, which cost them nothing."""

    name = "instant"
    n_values: int

    def describe(self, graph: nb.Graph) -> nb.Description:
        values = np.random.default_rng().random(2 * self.n_values).view(complex)
        return nb.Description(values, {"status": "ok", "residual": 1e-15, "capped": False})

    def compare(self, first: nb.Description, second: nb.Description) -> float:
        raise NotImplementedError

    def compare_tile(self, rows: list, columns: list | None = None) -> np.ndarray:
        return np.random.default_rng().random((len(rows), len(columns or rows)))

    def compare_seconds(self, n_values: float) -> float:
        return 1e-8


def _costs(load: Workload, client: Client, store: Path) -> Costs:
    measure, seeds = NBD(load.rank), range(load.n_samples)
    graphs = [model(load.n_nodes, load.mean_degree, seed=s) for s in seeds for model in MODELS]
    measure.compare_tile([measure.describe(graph) for graph in graphs[:2]])
    spectra, describing = timed(lambda: [measure.describe(graph) for graph in graphs])
    _, comparing = timed(lambda: measure.compare_tile(spectra))
    instant = _Instant(round(fmean(len(spectrum.values) for spectrum in spectra)))

    marks: dict[str, list[float]] = {}

    def mark(state: Progress) -> None:
        marks.setdefault(state.stage, []).append(time.process_time())

    corpus, size = nb.Corpus(store, progress=mark), (load.n_nodes, load.mean_degree)
    corpus.generate(nb.models.blueprints("erdos_renyi", *size, seeds=_TRIAL_GRAPHS), client=client)
    corpus.pairwise(instant, client=client)
    spent = {stage: times[-1] - times[0] for stage, times in marks.items()}
    n_pairs, matrix_bytes = corpus.last_run.compared, bytes_in(store / "distances")
    return Costs(
        describing / len(graphs),
        comparing / (len(graphs) * (len(graphs) - 1) / 2),
        (spent["reading"] + spent["describing"]) / _TRIAL_GRAPHS,
        spent["comparing"] / n_pairs,
        (bytes_in(store) - matrix_bytes) / _TRIAL_GRAPHS,
        matrix_bytes / n_pairs,
    )


class _EmptyTasks:
    def __init__(self, count: int) -> None:
        self.seconds_left = float(count)

    def take(self, seconds: float) -> Task | None:
        if not self.seconds_left:
            return None
        self.seconds_left -= 1
        return Task("nothing", 1.0, int, finish=int, fail=_refuse)


def _refuse(cause: str) -> None:
    raise AssertionError(cause)


def _task_rate(client: Client) -> float:
    """By the CPU time of this process, which holds the scheduler too."""
    engine = Engine(client)
    engine.run(_EmptyTasks(20), float)
    return _TRIAL_TASKS / timed(lambda: engine.run(_EmptyTasks(_TRIAL_TASKS), float))[1]


def _write_rate(folder: Path, n_tiles: int = 64) -> float:
    files, side = open_files(folder), DEFAULT_TILE_SIZE
    files.lock()
    distances = Store(files).distances("distances/trial")
    distances.enrol(Rectangle([], [str(slot) for slot in range((n_tiles + 1) * side)]))
    for column in range(1, n_tiles + 1):
        distances.replace_tile((0, column), np.random.default_rng(column).random((side, side)))
    began = time.monotonic()
    distances.flush()
    files.unlock()
    return n_tiles * side**2 / (time.monotonic() - began)
