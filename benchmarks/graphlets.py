"""`gcd` and `motifs` beside their fastest peers: ``python -m benchmarks.graphlets``.

The peers are compiled C++, from `make peers`. The Fast Graphlet Transform counts
orbits of up to four nodes faster than ORCA, and ORCA counts those of five faster than igraph lists
the patterns. Each is given the graph in its own format, and its answer must equal ours.
"""

import argparse
import multiprocessing
import os
import signal
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing.connection import Connection

import networkx as nx
import numpy as np
from scipy.sparse import csc_matrix
from scipy.stats import spearmanr

import nbdask as nb
from benchmarks.comparison import MODELS, Comparison, print_table, timed, total
from nbdask.arrays import Array
from nbdask.graphlets import PATTERNS
from nbdask.measures import GCD, Measure, Motifs

N_NODES = 5000
PATIENCE = 15.0
"""CPU seconds after which a peer is stopped."""
_FGLT_COLUMNS = [1, 2, 3, 5, 6, 7, 8, 12, 9, 10, 11]
_ORBITS_OF_SIZE = {3: slice(1, 4), 4: slice(4, 15), 5: slice(15, 73)}

Job = Callable[[], Array]


def measure(seed: int) -> Iterator[Comparison]:
    """A graph from each of the paper's six models, then all of them together."""
    graphs = [model(N_NODES, seed=seed) for model in MODELS]
    for ours, peer, prepare in ((GCD(), "FGLT", _fglt), (Motifs(), "ORCA", _orca)):
        ours.describe(nb.models.barabasi_albert(50, 6))
        rows = []
        for graph in graphs:
            work = f"{ours.name} beside {peer}, {graph.name}"
            rows.append(_compare(work, ours, graph, prepare(graph)))
            yield rows[-1]
        yield total(f"{ours.name} beside {peer}, all {len(rows)} graphs", rows)


def _compare(work: str, ours: Measure, graph: nb.Graph, peer: Job) -> Comparison:
    values, seconds = _fastest(lambda: ours.describe(graph).values)
    answer = _with_patience(peer)
    if answer is None:
        return Comparison(work, PATIENCE, seconds, baseline_stopped=True)
    np.testing.assert_allclose(values, answer[0], rtol=0, atol=1e-9, err_msg=work)
    return Comparison(work, answer[1], seconds)


def _fglt(graph: nb.Graph) -> Job:
    from pyfglt.fglt import compute

    def correlations(adjacency: csc_matrix) -> Array:
        counts = compute(adjacency).to_numpy()[:, _FGLT_COLUMNS]
        return spearmanr(np.vstack([counts, np.ones(11)])).statistic[np.triu_indices(11, 1)]

    return partial(correlations, csc_matrix(graph.to_scipy().tocoo()))


def _orca(graph: nb.Graph) -> Job:
    from orbit_count import node_orbit_counts

    # The orbits of a pattern are those of its size that ORCA finds in the pattern alone.
    shapes = [nx.Graph(map(tuple, edges.split())) for edges in list(PATTERNS.values())[1:]]
    belongs = np.zeros((len(shapes), 73), int)
    for row, shape in zip(belongs, shapes, strict=True):
        orbits = _ORBITS_OF_SIZE[len(shape)]
        row[orbits] = node_orbit_counts(shape, 5).any(axis=0)[orbits]

    def counts(network: nx.Graph) -> Array:
        return belongs @ node_orbit_counts(network, 5).sum(axis=0) // list(map(len, shapes))

    return partial(counts, graph.to_networkx())


def _fastest(job: Job) -> tuple[Array, float]:
    """The best of five runs, or of as many as start within a second."""
    runs = [timed(job)]
    while len(runs) < 5 and sum(seconds for _, seconds in runs) < 1:
        runs.append(timed(job))
    return min(runs, key=lambda run: run[1])


def _with_patience(job: Job) -> tuple[Array, float] | None:
    """Run in another process, since compiled code cannot be interrupted. None if it is stopped."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=_report, args=(job, sender))
    process.start()
    process.join()
    if process.exitcode == -signal.SIGPROF:
        return None
    if process.exitcode:
        raise RuntimeError(f"the peer failed with exit code {process.exitcode}")
    return receiver.recv()


def _report(job: Job, sender: Connection) -> None:
    # FGLT prints its own timing, which would break the table.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    signal.setitimer(signal.ITIMER_PROF, PATIENCE)
    sender.send(_fastest(job))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="draws other graphs")
    print_table(measure(parser.parse_args().seed))
