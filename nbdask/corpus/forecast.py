"""The work, time and disk that a run would take."""

from dataclasses import dataclass
from statistics import fmean

from nbdask.arrays import Array
from nbdask.corpus.adding import read_seconds
from nbdask.corpus.comparing import distances_of
from nbdask.corpus.describing import has_failed_for_good, shelf_of
from nbdask.corpus.filing import clash, is_filed, origin_key, rejected, without_namesakes
from nbdask.corpus.job import Job
from nbdask.corpus.progress import Progress
from nbdask.execution.tasks import read_source
from nbdask.formats import Source
from nbdask.measures import NBD, Measure
from nbdask.phrases import counted, duration, size_text
from nbdask.spectral.difficulty import MIN_NODE_COUNT, estimate_clustered_seconds
from nbdask.store import Rectangle
from nbdask.store.packing import unpack

_BYTES_PER_GRAPH = 400
_BYTES_PER_EDGE = 2
_BYTES_PER_VALUE = 12
_BYTES_PER_DISTANCE = 16
"""Compressed, and counting second copies."""
_TYPICAL_LENGTH = 100
"""Of a description, until the store has some to go by."""


@dataclass(frozen=True, repr=False)
class Forecast:
    """What a run would take. The counts are exact. The time and the bytes are estimates."""

    n_graphs: int
    """The graphs of the matrix."""
    to_read: int
    """Inputs that are new or changed."""
    to_describe: int
    """Descriptions that are missing: for `nbd`, eigensolves."""
    to_compare: int
    """Distances that are missing."""
    core_seconds: float
    """The time on one core."""
    seconds: float
    """The time on `n_workers`."""
    n_workers: int
    """The threads of the cluster."""
    n_bytes: int
    """The growth of the store."""
    failures: dict[str, str]
    """The cause for each input that cannot be read or stored."""

    def __repr__(self) -> str:
        return (
            f"{self.n_graphs:,} graphs: {self.to_read:,} inputs to read, "
            f"{self.to_describe:,} graphs to describe, {self.to_compare:,} distances to compute\n"
            f"time: about {duration(self.seconds)} on {counted(self.n_workers, 'worker')} "
            f"({duration(self.core_seconds)} on one core)\n"
            f"disk: about {size_text(self.n_bytes)} more"
        )


def forecast(
    job: Job,
    measure: Measure,
    sources: tuple[list[Source] | None, list[Source] | None],
    *,
    replace: bool,
) -> Forecast:
    """New inputs are read, in this process, to learn what they hold. Nothing is written."""
    survey = _Survey(job, measure)
    everything = without_namesakes(job, [source for side in sources for source in side or []])
    for done, source in enumerate(everything, 1):
        survey.look_at(source, replace=replace)
        job.report(Progress("reading", done, len(everything), done / len(everything)))
    rows, columns = (None if side is None else survey.graphs_of(side) for side in sources)
    if rows is None:
        members = job.store.catalogue.members.values()
        rows = {m.name: survey.note(m.content_hash, m.n_nodes, m.n_edges) for m in members}
        rows = {name: key for name, key in rows.items() if name not in (columns or {})}
    graphs = rows | (columns or {})

    shelf = shelf_of(job.store, measure)
    keys = {k for k in graphs.values() if job.retry_failed or not has_failed_for_good(shelf, k)}
    new = [survey.sizes[key] for key in keys if key not in shelf]
    costs = [survey.describe_seconds[key] for key in keys if key not in shelf]
    lengths = [shelf.length(key) for key in shelf.entries]
    length = fmean(lengths or [min(_TYPICAL_LENGTH, n_nodes) for n_nodes, _ in new] or [0])
    others = rows if columns is None else columns
    request = Rectangle(list(rows.values()), list(others.values())).among(keys)
    n_pairs = distances_of(job.store, measure).count_missing(request)

    n_workers = job.engine.count_threads()
    describing, comparing = survey.seconds + sum(costs), n_pairs * measure.compare_seconds(length)
    seconds = max([describing / n_workers, *costs]) + comparing / n_workers
    results = len(new) * length * _BYTES_PER_VALUE + n_pairs * _BYTES_PER_DISTANCE
    return Forecast(
        n_graphs=len(graphs),
        to_read=survey.n_read,
        to_describe=len(new),
        to_compare=n_pairs,
        core_seconds=describing + comparing,
        seconds=seconds,
        n_workers=n_workers,
        n_bytes=int(survey.n_bytes + results),
        failures=job.run.failures,
    )


class _Survey:
    """What sources hold, from the catalogue where it is up to date and otherwise by harvest."""

    def __init__(self, job: Job, measure: Measure) -> None:
        self._job, self._measure = job, measure
        self._descriptions = shelf_of(job.store, measure)
        self.describe_seconds: dict[str, float] = {}
        """The estimate for each graph that has no description, by content hash."""
        self._graphs: dict[str, dict[str, str]] = {}
        self.sizes: dict[str, tuple[int, int]] = {}
        self.n_read = self.n_bytes = 0
        self.seconds = 0.0

    def note(
        self, content_hash: str, n_nodes: int, n_edges: int, edges: Array | None = None
    ) -> str:
        if content_hash not in self.sizes and content_hash not in self._descriptions:
            self.describe_seconds[content_hash] = max(
                self._measure.describe_seconds(n_nodes, n_edges),
                self._estimate_from_structure(content_hash, n_nodes, edges),
            )
        self.sizes[content_hash] = n_nodes, n_edges
        return content_hash

    def _estimate_from_structure(
        self, content_hash: str, n_nodes: int, edges: Array | None
    ) -> float:
        """Size alone underestimates a clustered spectrum by up to four orders of magnitude."""
        measure, stored_edges = self._measure, self._job.store.shelf("edges")
        if not isinstance(measure, NBD) or measure.cone or n_nodes < MIN_NODE_COUNT:
            return 0.0
        if edges is None and content_hash not in stored_edges:
            return 0.0
        graph = unpack(n_nodes, stored_edges.read(content_hash) if edges is None else edges)
        return estimate_clustered_seconds(graph, measure.selection)

    def graphs_of(self, sources: list[Source]) -> dict[str, str]:
        """The content hash of each graph, by name."""
        found = (self._graphs.get(origin_key(source), {}) for source in sources)
        return {name: key for graphs in found for name, key in graphs.items()}

    def look_at(self, source: Source, *, replace: bool) -> None:
        store, graphs = self._job.store, self._graphs.setdefault(origin_key(source), {})
        if is_filed(store, source, retry=replace or self._job.retry_failed):
            origin = store.catalogue.origins[origin_key(source)]
            failures = origin.failures
            for member in store.catalogue.select(origin.names):
                graphs[member.name] = self.note(member.content_hash, member.n_nodes, member.n_edges)
        else:
            harvest = read_source(source)[0]
            failures = harvest.failures
            self.n_read += 1
            self.seconds += read_seconds(source)
            for graph in harvest.graphs:
                if not replace and (cause := clash(store.catalogue, graph, source)):
                    failures[rejected(graph.name, source)] = cause
                    continue
                key, n_edges = graph.content_hash, len(graph.edges) // 2
                if key not in self.sizes and key not in store.shelf("edges"):
                    self.n_bytes += _BYTES_PER_GRAPH + _BYTES_PER_EDGE * n_edges
                    self.n_bytes += len(graph.labels) // 3
                graphs[graph.name] = self.note(key, graph.n_nodes, n_edges, graph.edges)
        for name, cause in failures.items():
            self._job.fail(name, cause)
