"""Describing the stored graphs that a measure has not seen."""

from collections.abc import Iterable, Sequence
from functools import partial

import nbdask
from nbdask.corpus.job import Job
from nbdask.errors import InputError
from nbdask.execution import Backlog, Task
from nbdask.execution.tasks import Undescribed, describe_graphs
from nbdask.measures import Describer, Description
from nbdask.measures.fingerprint import is_built_in
from nbdask.phrases import some_of
from nbdask.store import Member, Shelf, Store


def shelf_of(store: Store, measure: Describer) -> Shelf:
    return store.shelf(store.group("descriptions", measure.description_recipe))


def read_descriptions(shelf: Shelf, hashes: Sequence[str]) -> list[Description]:
    evidence = (shelf.entries[content_hash].get("evidence", {}) for content_hash in hashes)
    return list(map(Description, shelf.get(hashes), evidence))


def hashes_of(members: Iterable[Member]) -> list[str]:
    return [member.content_hash for member in members]


def require_some(job: Job, members: list[Member], action: str) -> list[Member]:
    if not members:
        reason = "none is left that did not fail" if job.run.failures else "there are none"
        raise InputError(f"cannot {action}: {reason}")
    return members


def count_capped(shelf: Shelf, members: Iterable[Member]) -> int:
    """How many have more eigenvalues above √λ₁ than `max_rank` let in."""
    entries = (shelf.entries.get(member.content_hash, {}) for member in members)
    return sum(entry.get("evidence", {}).get("capped") is True for entry in entries)


def has_failed_for_good(shelf: Shelf, content_hash: str) -> bool:
    """A lack of memory or a dead worker may pass. A solver's refusal lasts until an upgrade."""
    return shelf.failures.get(content_hash, {}).get("final_in") == nbdask.__version__


def is_tame(measure: Describer) -> bool:
    """A user's measure may seed a global generator, or take far longer than it estimates."""
    return is_built_in(type(measure))


def describe(job: Job, measure: Describer, members: Sequence[Member]) -> list[Member]:
    """Compute what is missing, and return the members that have a description."""
    stage = Describing(job, measure)
    stage.want(members)
    if stage.backlog:
        job.start_writing()
        job.work_through("describing", stage)
    for member in members:
        if member.content_hash not in stage.shelf:
            failure = stage.shelf.failures.get(member.content_hash, {})
            job.fail(
                member.name, failure.get("failure", "its stored copy was damaged: add it again")
            )
    return [member for member in members if member.content_hash in stage.shelf]


class Describing:
    """Each distinct graph once, however many names it has."""

    def __init__(self, job: Job, measure: Describer) -> None:
        self._job, self.measure = job, measure
        self.shelf = shelf_of(job.store, measure)
        self.backlog: Backlog[Member] = Backlog()
        self._done = self._total = 0

    @property
    def seconds_left(self) -> float:
        return self.backlog.seconds

    @property
    def counts(self) -> tuple[int, int]:
        return self._done, self._total

    def suits_threads(self) -> bool:
        return is_tame(self.measure) and self.backlog.is_light

    def want(self, members: Iterable[Member]) -> None:
        for member in members:
            key = member.content_hash
            if key in self.shelf or (self.shelf.path, key) in self._job.attempted:
                continue
            is_hopeless = has_failed_for_good(self.shelf, key) and not self._job.retry_failed
            if not is_hopeless and key in self._job.store.shelf("edges"):
                self._job.attempted.add((self.shelf.path, key))
                self.backlog.push(member, self._seconds(member))
                self._total += 1

    def keep(self, content_hash: str, result: Description | Undescribed) -> None:
        self._job.attempted.add((self.shelf.path, content_hash))
        if isinstance(result, Description):
            self.shelf.put(content_hash, result.values, dict(result.evidence))
            self._job.run.described += 1
        else:
            self.shelf.fail(
                content_hash, result.cause, nbdask.__version__ if result.is_final else None
            )

    def take(self, seconds: float) -> Task | None:
        return self._task(*self.backlog.pop(seconds)) if self.backlog else None

    def _task(self, members: list[Member], seconds: float) -> Task:
        edges = self._job.store.shelf("edges")
        graphs = [(member.n_nodes, edges.read(member.content_hash)) for member in members]
        return Task(
            some_of([member.name for member in members]),
            seconds,
            partial(describe_graphs, graphs, self.measure),
            finish=partial(self._finish, members),
            fail=lambda cause: self._finish(members, [Undescribed(cause, False)] * len(members)),
            split=lambda: [self._task([member], self._seconds(member)) for member in members],
        )

    def _finish(self, members: list[Member], results: list[Description | Undescribed]) -> None:
        for member, result in zip(members, results, strict=False):
            self.keep(member.content_hash, result)
        for member in members[len(results) :]:
            self.backlog.push(member, self._seconds(member))
        self._done += len(results)

    def _seconds(self, member: Member) -> float:
        return self.measure.describe_seconds(member.n_nodes, member.n_edges)
