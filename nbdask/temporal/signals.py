"""What the detector watches in each window: how much mail, in what shape, between whom."""

from collections.abc import Sequence
from itertools import repeat
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components

from nbdask.arrays import Booleans, Integers, Reals
from nbdask.graph import Graph
from nbdask.measures import Description, SmoothNBD
from nbdask.spectral import shave
from nbdask.temporal.detector import Series

_OFFSET = 3
"""Added before logarithms, so that none or one of something are not worlds apart."""
_SHAPE_WEEKS = 3


class Signals(NamedTuple):
    """A tie is new if its two people had no edge in the windows that are remembered."""

    edges: float
    lambda1: float
    shape: float
    """The median `nbd-smooth` distance to the same time of the three weeks before."""
    new_ties: float
    new_hub: float
    """The most new ties of one person."""
    new_cycles: float
    """The number of independent cycles that the new ties form among themselves."""
    new_triangles: float


_ONLY_GROWS = np.array([name not in ("shape", "new_ties") for name in Signals._fields])
_IS_SPECTRAL = np.array([name in ("lambda1", "shape") for name in Signals._fields])
_NEW_TIES = Signals._fields.index("new_ties")


class Rhythm(NamedTuple):
    """How far back a window's signals look, in windows."""

    period: int
    overlap: int = 0
    """The latest windows, which share events with this one and so are passed over."""

    @property
    def memory(self) -> int:
        return max(4 * self.period, 8) + self.overlap

    @property
    def silence(self) -> int:
        """After so many empty windows in a row, the series is taken to have ended."""
        return 2 * self.memory

    def namesakes(self, row: int) -> range:
        """The rows that a window's shape is compared with. At first, any are better than none."""
        back = (self.overlap // self.period + 1) * self.period
        same_time = range(row - back, -1, -self.period)
        return (same_time or range(row - 1, -1, -1))[:_SHAPE_WEEKS]


class Ties:
    """When each pair of people was last in touch."""

    def __init__(self, rhythm: Rhythm) -> None:
        self._rhythm = rhythm
        self._numbers: dict[object, int] = {}
        self._last_seen: dict[int, int] = {}
        self._waiting: dict[int, list[int]] = {}
        self._limit = 1 << 16

    def meet(self, row: int, graph: Graph) -> Booleans:
        """Take in a window, later than the last, and say which of its `edges` are new."""
        oldest = row - self._rhythm.memory
        for earlier in [at for at in self._waiting if at < row - self._rhythm.overlap]:
            self._last_seen.update(zip(self._waiting.pop(earlier), repeat(earlier)))
        if len(self._last_seen) > self._limit:
            self._last_seen = {pair: at for pair, at in self._last_seen.items() if at >= oldest}
            self._limit = max(self._limit, 2 * len(self._last_seen))
        numbers = self._numbers
        people = [numbers.setdefault(label, len(numbers)) for label in graph.labels.tolist()]
        first, second = np.array(people, np.int64)[graph.edges].T
        pairs = (np.minimum(first, second) << 32 | np.maximum(first, second)).tolist()
        self._waiting[row] = pairs
        last_seen = map(self._last_seen.get, pairs, repeat(oldest - 1))
        return np.fromiter(last_seen, np.int64, len(pairs)) < oldest


def measure_window(
    graph: Graph, is_new: Booleans, spectrum: Description, earlier: Sequence[Description]
) -> Signals:
    """The signals of a window, given its new edges and the spectra of its namesakes."""
    shape = float(np.median(SmoothNBD().compare_tile([spectrum], earlier))) if earlier else 0.0
    sources, targets = graph.edges[is_new].T
    new = Graph.from_edges(sources, targets, np.arange(graph.n_nodes))
    hub, lambda1 = int(new.degrees.max(initial=0)), abs(spectrum.values[0])
    return Signals(graph.n_edges, lambda1, shape, new.n_edges, hub, *_count_cycles(shave(new)))


def _count_cycles(core: Graph) -> tuple[int, int]:
    """Independent cycles, and triangles."""
    if not core.n_nodes:
        return 0, 0
    adjacency = core.to_scipy()
    n_components = connected_components(adjacency, directed=True, return_labels=False)
    # With each edge turned towards its busier end, a hub costs no more than its edges.
    rank = np.argsort(np.argsort(core.degrees, kind="stable"))
    adjacency.data *= rank[core.arc_sources] < rank[core.indices]
    adjacency.eliminate_zeros()
    triangles = int((adjacency @ adjacency).multiply(adjacency).sum())
    return core.n_edges - core.n_nodes + n_components, triangles


def to_series(signals: Reals, phases: Integers, period: int, is_whole: Booleans) -> Series:
    """Put rows of `Signals` on the detector's scales."""
    shifted = signals + _OFFSET
    levels = np.log(shifted)
    noises = np.where(_IS_SPECTRAL, 0.5 / shifted, shifted**-0.5)
    # New ties count as odds against old ones, so that a busy day is not novel for being busy.
    old = shifted[:, 0] - signals[:, _NEW_TIES]
    levels[:, _NEW_TIES] -= np.log(old)
    noises[:, _NEW_TIES] = np.sqrt(1 / shifted[:, _NEW_TIES] + 1 / old)
    return Series(levels, noises, _ONLY_GROWS, phases, period, is_whole, signals[:, 0] == 0)
