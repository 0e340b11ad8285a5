"""Four measures beside their Python peers: ``python -m benchmarks.rivals``.

It needs `make peers`. Each row is the time to describe one graph, from the form in which
each side takes it.
"""

import argparse
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import netlsd
import networkx as nx
import numpy as np
from netrd.distance import DMeasure, distributional_nbd, dmeasure
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import eigsh

import nbdask as nb
from benchmarks.comparison import Comparison, print_table, timed
from nbdask.measures import DistributionalNBD, Laplacian, NetLSD, Schieber
from nbdask.measures.dnbd import cumulative_shares
from nbdask.paths.hops import count_hops

N_NODES = 5000
DNBD_NODES = 1500
"""Both sides take cubic time, and at `N_NODES` several minutes each."""

_check = partial(np.testing.assert_allclose, rtol=1e-8, atol=1e-9)


def measure(
    seed: int, n_nodes: int = N_NODES, dnbd_nodes: int = DNBD_NODES, network: Path | None = None
) -> Iterator[Comparison]:
    _warm_up()
    scale_free = nb.models.barabasi_albert(n_nodes, seed=seed)
    # Its spectrum fills the whole range, which makes our heat trace slowest.
    small_world = nb.models.watts_strogatz(n_nodes, seed=seed)
    for model, graph in (("Barabási–Albert", scale_free), ("Watts–Strogatz", small_world)):
        yield _laplacian(f"{model}, {n_nodes:,} nodes", graph)
        yield _netlsd(f"{model}, {n_nodes:,} nodes", graph)
    yield _schieber(f"Barabási–Albert, {n_nodes:,} nodes", scale_free)
    yield _dnbd(
        f"Barabási–Albert, {dnbd_nodes:,} nodes", nb.models.barabasi_albert(dnbd_nodes, seed=seed)
    )
    if network:
        graph = nb.read(network)
        yield _dnbd(f"{graph.name}, {graph.n_nodes:,} nodes", graph)


def _warm_up() -> None:
    for rival in (Laplacian(), NetLSD(), Schieber()):
        rival.describe(nb.models.barabasi_albert(1200))
    DistributionalNBD().describe(nb.models.barabasi_albert(50))


def _laplacian(label: str, graph: nb.Graph) -> Comparison:
    matrix = laplacian(graph.to_scipy()).tocsr()
    # This tolerance on residuals is our own.
    solve = partial(eigsh, matrix, k=300, which="LA", tol=1e-6, return_eigenvectors=False)
    theirs, baseline_seconds = timed(solve)
    ours, seconds = timed(partial(Laplacian().describe, graph))
    _check(ours.values, np.sort(theirs)[::-1])
    return Comparison(f"`laplacian` and SciPy's `eigsh`: {label}", baseline_seconds, seconds)


def _netlsd(label: str, graph: nb.Graph) -> Comparison:
    """The package's default is timed. It approximates, so its exact mode is the check."""
    network = graph.to_networkx()
    _, baseline_seconds = timed(partial(netlsd.heat, network))
    ours, seconds = timed(partial(NetLSD().describe, graph))
    _check(ours.values, netlsd.heat(network, eigenvalues="full"))
    return Comparison(f"`netlsd` and its package: {label}", baseline_seconds, seconds)


def _schieber(label: str, graph: nb.Graph) -> Comparison:
    """netrd is stopped after the distances, before the complement and its dense matrix.

    So the whole measure is checked on two small graphs, with netrd's iteration run to the end.
    """
    (dispersion, shares), baseline_seconds = timed(
        partial(dmeasure.network_node_dispersion, graph.to_networkx())
    )
    _, seconds = timed(partial(Schieber().describe, graph))
    ours = count_hops(graph)
    _check([ours.dispersion, *ours.shares], [dispersion, 0, *np.trim_zeros(shares, "b")])
    pair = nx.barabasi_albert_graph(100, 3, seed=0), nx.wheel_graph(100)
    _check(nb.distance(*pair, "schieber"), DMeasure().dist(*pair, niter=3000))
    return Comparison(f"`schieber` and netrd: {label}", baseline_seconds, seconds, True)


def _dnbd(label: str, graph: nb.Graph) -> Comparison:
    network = graph.to_networkx()

    def baseline() -> np.ndarray:
        matrix = distributional_nbd.reduced_hashimoto(network, sparse=False)
        values = distributional_nbd.nb_eigenvalues(matrix)
        distributional_nbd.spectral_distribution(values)
        return values

    values, baseline_seconds = timed(baseline)
    ours, seconds = timed(partial(DistributionalNBD().describe, graph))
    # netrd lets rounding decide the cell of a value on an edge, so its values are moved off them.
    upper = values[values.imag > -1e-6]
    nudged = abs(upper) * (1 + 1e-6) * np.exp(1j * (abs(np.angle(upper)) + 1e-6).clip(0, 3.14))
    theirs = distributional_nbd.spectral_distribution(nudged)
    _check(cumulative_shares(ours), theirs, atol=1.01 / len(ours.values))
    return Comparison(f"`dnbd` and netrd: {label}", baseline_seconds, seconds)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0, help="draws other graphs")
    parser.add_argument("--nodes", type=int, default=N_NODES, help="for all measures but dnbd")
    parser.add_argument("--dnbd-nodes", type=int, default=DNBD_NODES)
    parser.add_argument("--network", type=Path, help="a real one, on which dnbd is timed too")
    arguments = parser.parse_args()
    print_table(measure(arguments.seed, arguments.nodes, arguments.dnbd_nodes, arguments.network))
