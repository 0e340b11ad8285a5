"""From names to finished distances: describe, then compare, then hand out a view."""

from collections.abc import Collection
from functools import partial

from nbdask.arrays import Reals
from nbdask.corpus.comparing import compare
from nbdask.corpus.describing import count_capped, describe, hashes_of, require_some, shelf_of
from nbdask.corpus.job import Job
from nbdask.corpus.metadata import metadata_frame
from nbdask.errors import NbdaskError
from nbdask.matrix import DistanceMatrix
from nbdask.measures import Describer, Measure
from nbdask.store import Member, Pairs, Rectangle
from nbdask.store.listing import table_of


def matrix_of(
    job: Job, measure: Measure, rows: list[Member] | None, columns: list[Member] | None
) -> DistanceMatrix:
    """Rows against columns, or against themselves, less the graphs that failed.

    Without rows, they are all the graphs that are not columns.
    """
    if rows is None:
        taken = {member.name for member in columns or []}
        rows = [member for member in job.store.catalogue.in_order() if member.name not in taken]
    members = describe(job, measure, rows + (columns or []))
    described = {member.name: member for member in members}
    rows, others = (
        require_some(job, [one for one in side if one.name in described], "compare graphs")
        for side in (rows, rows if columns is None else columns)
    )
    _count_information_loss(job, measure, described.values())
    view = compare(job, measure, Rectangle(hashes_of(rows), hashes_of(others)))
    names, column_names = ([member.name for member in side] for side in (rows, others))
    # The catalogue may change later, and pandas is slow to import: copy now, convert on demand.
    known = partial(metadata_frame, table_of(job.store.catalogue))
    return DistanceMatrix(
        view, names, None if columns is None else column_names, measure.distance_recipe, known
    )


def _count_information_loss(job: Job, measure: Measure, members: Collection[Member]) -> None:
    """Record in `job.run` how many `members` have properties that their distances ignore."""
    run, shelf = job.run, shelf_of(job.store, measure)
    run.capped = count_capped(shelf, members)
    run.weighted_count = sum("weighted" in member.dropped for member in members)
    run.directed_count = sum("directed" in member.dropped for member in members)
    evidence = (shelf.entries[member.content_hash].get("evidence", {}) for member in members)
    run.forest_count = sum(item.get("status") == "empty-core" for item in evidence)


def distances_between(job: Job, measure: Measure, pairs: list[tuple[str, str]]) -> Reals:
    first, second = (job.store.catalogue.select(pair[side] for pair in pairs) for side in (0, 1))
    require_descriptions(job, measure, first + second)
    return compare(job, measure, Pairs(hashes_of(first), hashes_of(second))).diagonal()


def require_descriptions(job: Job, measure: Describer, members: list[Member]) -> None:
    if len(describe(job, measure, members)) < len(members):
        name, cause = next(iter(job.run.failures.items()))
        raise NbdaskError(f"{name} failed: {cause}")
