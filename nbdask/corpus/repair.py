"""Finding damage, and computing again what it has cost."""

import ast
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, cast

from nbdask.corpus.comparing import compare
from nbdask.corpus.describing import describe, shelf_of
from nbdask.corpus.embedding import NBED
from nbdask.corpus.generating import as_sources
from nbdask.corpus.handle import Handle
from nbdask.corpus.job import Job
from nbdask.errors import InputError
from nbdask.execution import ClientLike
from nbdask.execution.tasks import read_source
from nbdask.formats import ReadOptions, Source, discover
from nbdask.measures import Describer, Measure, measure_of
from nbdask.models import MODELS, Blueprint
from nbdask.store import Origin
from nbdask.store.inspection import find_damage, mend, restore_manifest


class Damage(NamedTuple):
    """One finding of `Corpus.verify`."""

    place: str
    """The file, relative to the store."""
    problem: str
    """What is wrong with it."""
    repaired: bool
    """Whether it is sound now."""


def verify(handle: Handle, client: ClientLike, *, repair: bool) -> list[Damage]:
    found = left = find_damage(handle.files)
    if not found:
        handle.existing()
    elif repair:
        restore_manifest(handle.files)
        found |= find_damage(handle.files) if "zarr.json" in found else {}
        handle.forget()
        handle.perform(_repair, client)
        left = find_damage(handle.files)
    return [Damage(key, problem, key not in left) for key, problem in (found | left).items()]


def _repair(job: Job) -> None:
    job.start_writing()
    losses = mend(job.store)
    _read_lost_graphs(job)
    members = job.store.catalogue.in_order()
    for group, keys in losses.entries.items():
        if measure := _maker_of(job, group):
            lost = set(keys)
            describe(job, measure, [member for member in members if member.content_hash in lost])
    for group, rectangles in losses.distances.items():
        if isinstance(measure := _maker_of(job, group), Measure):
            shelf = shelf_of(job.store, measure)
            for lost_cells in rectangles:
                compare(job, measure, lost_cells.among(shelf.entries.keys()))


def _maker_of(job: Job, group: str) -> Describer | None:
    """What computes a group of results. The store holds no code, so it must be built in."""
    if group not in job.store.manifest.recipes:
        return None
    recipe = job.store.manifest.recipes[group]
    if recipe["name"] == NBED.name:
        return NBED(recipe["dimensions"])
    measure = measure_of(recipe)
    if measure is None:
        job.note(f"cleared what was damaged in {group}: the next run with its measure computes it")
    return measure


def _read_lost_graphs(job: Job) -> None:
    store = job.store
    lost = [member for member in store.catalogue.members.values() if not store.holds_graph(member)]
    wanted = {(member.content_hash, member.labels_hash) for member in lost}
    for key in {str(member.origin) for member in lost} & store.catalogue.origins.keys():
        with suppress(InputError):  # What stays lost is named by the check that follows.
            _read_again(job, store.catalogue.origins[key], wanted)


def _read_again(job: Job, origin: Origin, wanted: set[tuple[str, str | None]]) -> None:
    for source in _sources_of(origin):
        for graph in read_source(source)[0].graphs:
            if (graph.content_hash, graph.labels_hash) in wanted:
                job.store.put_graph(graph)
                job.run.read += 1
        job.commit_if_due()


def _sources_of(origin: Origin) -> list[Source]:
    if blueprint := _blueprint_of(origin):
        return list(as_sources([blueprint]).sources)
    # The location of an archive's member goes on past the file that holds it.
    archive = next(filter(Path.is_file, Path(origin.location).parents), None)
    found = discover(archive or origin.location, ReadOptions(**origin.options))
    return [source for source in found.sources if source.location == origin.location]


def _blueprint_of(origin: Origin) -> Blueprint | None:
    """A model graph's location is the call that draws it, with literal arguments."""
    model = origin.location.partition("(")[0]
    if model not in MODELS:
        return None
    call = cast(ast.Call, ast.parse(origin.location, mode="eval").body)
    arguments = {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in call.keywords}
    return Blueprint(origin.name, model, arguments)
