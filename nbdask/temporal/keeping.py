"""The graphs of a log's windows, in a store."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from nbdask.corpus.job import Job
from nbdask.graph import Graph
from nbdask.store import Member
from nbdask.store.manifest import digest
from nbdask.store.packing import pack
from nbdask.temporal.cutting import Cut
from nbdask.temporal.extent import Extent
from nbdask.temporal.grid import Grid


class Windows:
    """A window that has no member is empty."""

    def __init__(self, job: Job, grid: Grid) -> None:
        self._job, self.grid = job, grid
        members = job.store.catalogue.members.values()
        self.members: dict[int, Member] = {
            member.metadata["window"]: member for member in members if "window" in member.metadata
        }

    def graph(self, window: int) -> Graph:
        return self._job.store.read_graph(self.members[window])

    def state(self) -> str:
        """A digest that changes with any window."""
        members = self.members.values()
        return digest({one.name: [one.content_hash, one.labels_hash] for one in members})

    def get_graph_hash(self, window: int) -> str | None:
        """Return a hash of the window's edges and names, or None if it is empty."""
        return _hash_member(self.members.get(window))

    def update(
        self, cut: Cut, extent: Extent, since: float, until: float, on_change: Callable[[int], None]
    ) -> None:
        """Make the windows between two moments those of the cut, and leave the others alone.

        `on_change` gets each window whose edges change, before the change can be committed.
        """
        occupied = cut.occupied()
        occupied = occupied[(occupied >= extent.first) & (occupied <= extent.last)]
        busy = set()
        for window, name in zip(occupied.tolist(), self.grid.names(occupied), strict=True):
            if (graph := cut.graph(window, name)).n_edges:
                self._put(window, graph, on_change)
                busy.add(window)
        others = np.array(sorted(self.members.keys() - busy), np.int64)
        starts, ends = self.grid.bounds(others)
        for window in others[(ends > since) & (starts < until)].tolist():
            if self.members[window].n_edges or window not in extent:
                if self.members[window].n_edges:
                    on_change(window)
                self._job.start_writing()
                self._job.store.catalogue.remove_member(self.members.pop(window).name)
                self._job.run.read += window in extent

    def fill(self, windows: list[int]) -> None:
        """Store the empty graph of each of these windows that has none."""
        missing = [window for window in windows if window not in self.members]
        empty = Graph.from_edges([], [], [])
        for window, name in zip(missing, self.grid.names(np.array(missing, int)), strict=True):
            self._put(window, replace(empty, name=name))

    def _put(
        self, window: int, graph: Graph, on_change: Callable[[int], None] | None = None
    ) -> None:
        job, catalogue = self._job, self._job.store.catalogue
        packed = pack(graph)
        member = Member(
            *(graph.name, packed.content_hash, packed.labels_hash, graph.n_nodes, graph.n_edges),
            *([0, window], None, packed.dropped, {"window": window}),
        )
        if on_change and _hash_member(member) != self.get_graph_hash(window):
            on_change(window)
        if member != catalogue.members.get(graph.name) or not job.store.holds_graph(member):
            job.start_writing()
            job.store.put_graph(packed)
            catalogue.put_member(member)
            job.run.read += bool(graph.n_edges)
            job.commit_if_due()
        self.members[window] = member


def _hash_member(member: Member | None) -> str | None:
    if member is None or not member.n_edges:
        return None
    return digest({"hashes": [member.content_hash, member.labels_hash]})
