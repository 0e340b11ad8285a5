"""Reading new and changed inputs on the workers, and describing them on the way."""

from collections import Counter
from collections.abc import Callable
from functools import partial

from nbdask.corpus.describing import Describing
from nbdask.corpus.filing import Filing, identity, is_filed, without_namesakes
from nbdask.corpus.job import Job
from nbdask.execution import Backlog, Task
from nbdask.execution.tasks import Harvest, HashFilter, read_source, read_sources
from nbdask.formats import Source
from nbdask.formats.registry import split_name
from nbdask.measures import Describer
from nbdask.phrases import some_of
from nbdask.store import Member

BYTES_PER_EDGE = 12
_EDGES_PER_NODE = 4
"""Until a file is read, its graph is taken to be a typical edge list of its size."""
_GRAPH6_SUFFIXES = (".g6", ".s6", ".graph6", ".sparse6")


def read_seconds(source: Source) -> float:
    return 5e-4 + 3e-8 * source.size


def _is_collection(source: Source) -> bool:
    """Whether it is made for many graphs, so that its size tells nothing of theirs."""
    is_graph6 = any(split_name(name)[1] in _GRAPH6_SUFFIXES for name in source.files)
    return is_graph6 or source.kind in ("tu", "ogb") or source.options.group_by is not None


def add(
    job: Job, sources: list[Source], measure: Describer | None, *, replace: bool
) -> Callable[[list[Source]], list[Member]]:
    """Store the graphs of these sources. The result gives those of any of them, in store order."""
    filing = Filing(job, replace=replace)
    stage = _Adding(job, filing, Describing(job, measure) if measure else None)
    unread = []
    try:
        for source in without_namesakes(job, sources):
            if source.outcome is not None:  # A graph in memory, or a path that leads nowhere.
                stage.take_in(source, read_source(source)[0])
                job.commit_if_due()
            elif is_filed(job.store, source, retry=replace or job.retry_failed):
                stage.count_in(source, filing.keep(source))
            else:
                filing.expect(source)
                unread.append(source)
        if unread:
            stage.plan(unread)
            job.work_through("describing" if measure else "reading", stage)
        elif stage.seconds_left:
            job.start_writing()
            job.work_through("describing", stage)
    finally:
        filing.report()
    job.run.names = [member.name for member in stage.members_of(sources)]
    return stage.members_of


class _Adding:
    """One task reads a file and describes its graph, unless that might describe a graph twice.

    Then, and for a file of many graphs, the task only reads, and other tasks describe.
    """

    def __init__(self, job: Job, filing: Filing, describing: Describing | None) -> None:
        self._job, self._filing, self._describing = job, filing, describing
        self._backlog: Backlog[tuple[Source, bool]] = Backlog()
        self._known = HashFilter([], 0)
        self._workers_are_blind = False
        self._done = self._total = 0
        self._names: dict[tuple[str, str], list[str]] = {}

    @property
    def seconds_left(self) -> float:
        return self._backlog.seconds + (self._describing.seconds_left if self._describing else 0)

    @property
    def counts(self) -> tuple[int, int]:
        done, total = self._describing.counts if self._describing else (0, 0)
        return self._done + done, self._total + total

    def suits_threads(self) -> bool:
        describing = self._describing
        return describing is not None and describing.suits_threads() and self._backlog.is_light

    def plan(self, sources: list[Source]) -> None:
        if self._describing:
            shelf = self._describing.shelf
            known = [*shelf.entries, *shelf.failures, *(key for _, key in self._job.attempted)]
            self._known = HashFilter(known, len(known) + len(sources))
        # Copies of a file would be read side by side, before either is known.
        sizes = Counter(source.size for source in sources)
        for source in sources:
            is_marked = sizes[source.size] == 1 and not _is_collection(source)
            self._backlog.push((source, is_marked), self._seconds(source))
        self._total += len(sources)

    def take(self, seconds: float) -> Task | None:
        if self._describing and self._describing.backlog.heaviest > self._backlog.heaviest:
            return self._describing.take(seconds)
        return self._task(*self._backlog.pop(seconds)) if self._backlog else None

    def take_in(self, source: Source, harvest: Harvest) -> None:
        members = self._filing.file(source, harvest)
        if self._describing and harvest.description is not None:
            self._describing.keep(harvest.graphs[0].content_hash, harvest.description)
        self.count_in(source, members)

    def count_in(self, source: Source, members: list[Member]) -> None:
        self._names[identity(source)] = [member.name for member in members]
        if self._describing:
            self._describing.want(members)
            for member in members:
                self._known.add(member.content_hash)

    def members_of(self, sources: list[Source]) -> list[Member]:
        names = {name for source in sources for name in self._names.get(identity(source), [])}
        return self._job.store.catalogue.in_order(names)

    def _task(self, batch: list[tuple[Source, bool]], seconds: float) -> Task:
        sources = [source for source, _ in batch]
        sent = batch
        if self._workers_are_blind:
            sent = [(source.detached(), is_marked) for source, is_marked in batch]
        measure = self._describing.measure if self._describing else None
        return Task(
            some_of([source.name for source in sources]),
            seconds,
            partial(read_sources, sent, measure, self._known),
            finish=partial(self._finish, batch, self._workers_are_blind),
            fail=partial(self._fail, batch),
            split=lambda: [self._task([(one, False)], read_seconds(one)) for one in sources],
        )

    def _finish(
        self, batch: list[tuple[Source, bool]], was_detached: bool, harvests: list[Harvest | None]
    ) -> None:
        for (source, is_marked), harvest in zip(batch, harvests, strict=True):
            if harvest is None and not was_detached and source.reachable():
                self._workers_are_blind = True
                self._backlog.push((source, is_marked), self._seconds(source))
                continue
            # A file that the client cannot see either is left to name its own trouble.
            harvest = harvest or read_source(source)[0]
            before = self.counts[1]
            self.take_in(source, harvest)
            # Graphs that go on to be described are counted there instead.
            handed_on = self.counts[1] > before
            self._total -= handed_on
            self._done += not handed_on

    def _fail(self, batch: list[tuple[Source, bool]], cause: str) -> None:
        self._finish(batch, True, [Harvest(failures={source.name: cause}) for source, _ in batch])

    def _seconds(self, source: Source) -> float:
        if self._describing is None or _is_collection(source):
            return read_seconds(source)
        n_edges = source.size // BYTES_PER_EDGE
        estimate = self._describing.measure.describe_seconds(n_edges // _EDGES_PER_NODE, n_edges)
        return read_seconds(source) + estimate
