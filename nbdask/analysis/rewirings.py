"""Graphs beside random graphs with the same degrees."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial
from typing import Any, get_args

import numpy as np

from nbdask.analysis.significance import Alternative, Significance
from nbdask.checks import check_choice, check_range
from nbdask.cores import one_blas_thread
from nbdask.corpus.progress import Progress, watching
from nbdask.errors import NbdaskError
from nbdask.execution import Backlog, ClientLike, Engine, Task
from nbdask.formats import GraphLike, read
from nbdask.graph import Graph
from nbdask.measures import Description, Measure, resolve_measure
from nbdask.measures.nbd import describe_item
from nbdask.measures.tiling import compare_all
from nbdask.models import rewiring


def rewire(graph: GraphLike, fraction: float = 1.0, *, seed: int = 0) -> Graph:
    """Swap the ends of random pairs of edges, so that every node keeps its degree and label.

    Args:
        fraction: The share of the edges to replace. Swapping stops there, or once the graph is
            fully random: hubs and dense graphs get many of their edges back by chance.
            ``metadata["rewired"]`` is the share that was reached.

    >>> import networkx as nx
    >>> graph = rewire(nx.random_regular_graph(4, 100, seed=1), fraction=0.1)
    >>> set(graph.degrees.tolist()), round(graph.metadata["rewired"], 1)
    ({4}, 0.1)
    """
    return rewiring.rewire(read(graph), fraction, seed)


def rewiring_test(
    first: GraphLike,
    second: "GraphLike | None" = None,
    measure: str | Measure = "nbd",
    *,
    draws: int = 99,
    alternative: Alternative = "greater",
    seed: int = 0,
    client: ClientLike = None,
    **parameters: Any,
) -> Significance:
    """Test whether a distance is more than the graphs' degrees explain.

    The null hypothesis is that each graph is random, given its degrees. For two graphs the
    statistic is their distance, and a draw is the distance between a rewiring of each. For one
    graph it is the mean distance to its rewirings, and a draw is a rewiring's to the rest.

    All rewirings start from one rewiring of the graph (Besag and Clifford 1989), so the p-value
    holds however slowly the swaps mix. Each costs a description, on the `client` as for `Corpus`.

    Args:
        alternative: ``"greater"`` asks if the graphs are further apart than by chance, ``"less"``
            if they are more alike, and ``"two-sided"`` if either.
        measure, parameters: As for `distance`.

    >>> import networkx as nx
    >>> rewiring_test(nx.ring_of_cliques(7, 5), rank=10, draws=19).pvalue
    0.05
    """
    chosen = resolve_measure(measure, **parameters)
    check_range("draws", draws, 2, whole=True)
    check_range("seed", seed, 0, whole=True)
    check_choice("alternative", alternative, get_args(Alternative.__value__))
    graphs = [read(graph) for graph in ([first] if second is None else [first, second])]
    seeds = np.random.default_rng(seed).integers(2**63, size=(len(graphs), 1 + draws)).tolist()
    work = _Describing(chosen, graphs, seeds)
    with closing(Engine(client)) as engine, watching() as show:
        engine.run(work, lambda done: show(Progress("rewiring", *work.counts, done)))
    sides = [[side[draw] for draw in range(1 + draws)] for side in work.descriptions]
    if second is None:
        statistics = compare_all(chosen, sides[0]).sum(axis=1) / draws
    else:
        statistics = np.array(list(map(chosen.compare, *sides)))
    if np.isnan(statistics).any():
        raise NbdaskError(f"the measure {chosen.name} gave NaN")
    return Significance("rewiring", float(statistics[0]), statistics[1:], alternative)


class _Describing:
    """Draw 0 of each graph is the graph itself, whose seed leads to the start of the others."""

    def __init__(self, measure: Measure, graphs: list[Graph], seeds: list[list[int]]) -> None:
        self._measure, self._graphs, self._seeds = measure, graphs, seeds
        self._starts = [
            rewiring.shuffle(graph, own[0]) for graph, own in zip(graphs, seeds, strict=True)
        ]
        self._backlog: Backlog[tuple[int, int]] = Backlog()
        for side, graph in enumerate(graphs):
            seconds = measure.describe_seconds(graph.n_nodes, graph.n_edges) + 2e-6 * graph.n_edges
            for draw in range(len(seeds[side])):
                self._backlog.push((side, draw), seconds)
        self.descriptions: list[dict[int, Description]] = [{} for _ in graphs]

    @property
    def seconds_left(self) -> float:
        return self._backlog.seconds

    @property
    def counts(self) -> tuple[int, int]:
        return sum(map(len, self.descriptions)), sum(map(len, self._seeds))

    def take(self, seconds: float) -> Task | None:
        if not self._backlog:
            return None
        batch, seconds = self._backlog.pop(seconds)
        orders = [
            (self._starts[side], self._seeds[side][draw]) if draw else (self._graphs[side], None)
            for side, draw in batch
        ]
        call, finish = partial(_describe, self._measure, orders), partial(self._finish, batch)
        return Task(f"{len(batch)} rewirings", seconds, call, finish, self._fail)

    def _finish(self, batch: list[tuple[int, int]], results: list[Description]) -> None:
        for (side, draw), description in zip(batch, results, strict=True):
            self.descriptions[side][draw] = description

    def _fail(self, cause: str) -> None:
        # Leaving the draw out would bias the test.
        raise NbdaskError(f"cannot describe a graph or one of its rewirings: {cause}")


def _describe(measure: Measure, orders: Sequence[tuple[Graph, int | None]]) -> list[Description]:
    with one_blas_thread():
        return [
            describe_item(measure, graph if seed is None else rewiring.shuffle(graph, seed))
            for graph, seed in orders
        ]
