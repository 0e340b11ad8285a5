"""What a store holds, what failed and what is missing."""

from dataclasses import dataclass

from nbdask.corpus.describing import count_capped
from nbdask.measures import Recipe
from nbdask.phrases import counted, recipe_text, some_of
from nbdask.store import Member, Rectangle, Store


@dataclass(frozen=True)
class Tally:
    """One set of results. Descriptions count graphs; distances count pairs of distinct graphs."""

    recipe: Recipe
    done: int
    missing: int
    failures: dict[str, str]
    capped: int = 0

    def __str__(self) -> str:
        capped = f" ({self.capped:,} cut at max_rank)" * bool(self.capped)
        failed = f", {len(self.failures):,} failed" * bool(self.failures)
        counts = f"{self.done:,} done{capped}{failed}, {self.missing:,} missing"
        return f"{recipe_text(self.recipe)}: {counts}"


@dataclass(frozen=True, repr=False)
class Status:
    """The state of a corpus."""

    location: str
    """The store's absolute path, or its URL."""
    n_graphs: int
    """The names in the store."""
    n_distinct: int
    """The graphs that differ in their edges."""
    unread: list[str]
    """Inputs that a run was given and did not get to."""
    failures: dict[str, str]
    """Inputs that could not be read or stored, with the cause."""
    descriptions: list[Tally]
    """For each `recipe`, the graphs that are `done`, `missing` and `capped`, and the `failures`."""
    distances: list[Tally]
    """The same for pairs of distinct graphs."""
    settled: bool
    """False while a run is writing, and after one was killed."""

    def __repr__(self) -> str:
        distinct = f" ({self.n_distinct:,} distinct)" * (self.n_distinct < self.n_graphs)
        lines = [f"{self.location}: {counted(self.n_graphs, 'graph')}{distinct}"]
        if not self.settled:
            lines.append("a run is at work, or was interrupted")
        if self.unread:
            lines.append(f"{len(self.unread):,} missing, not read yet: {some_of(self.unread)}")
        lines += [f"failed: {name}: {cause}" for name, cause in self.failures.items()]
        for kind, tallies in (("descriptions", self.descriptions), ("distances", self.distances)):
            for tally in tallies:
                lines.append(f"{kind} of {tally}")
                lines += [f"  failed: {name}: {cause}" for name, cause in tally.failures.items()]
        return "\n".join(lines)


def status_of(store: Store) -> Status:
    members, origins = store.catalogue.in_order(), store.catalogue.origins.values()
    return Status(
        store.files.location,
        len(members),
        len({member.content_hash for member in members}),
        [origin.name for origin in origins if origin.fingerprint is None],
        {name: cause for origin in origins for name, cause in origin.failures.items()},
        [_count_descriptions(store, group, members) for group in store.groups("descriptions")],
        [_count_distances(store, group, members) for group in store.groups("distances")],
        store.manifest.settled,
    )


def _count_descriptions(store: Store, group: str, members: list[Member]) -> Tally:
    shelf = store.shelf(group)
    done = sum(member.content_hash in shelf for member in members)
    failed = [member for member in members if member.content_hash in shelf.failures]
    failures = {member.name: shelf.failures[member.content_hash]["failure"] for member in failed}
    missing, capped = len(members) - done - len(failed), count_capped(shelf, members)
    return Tally(store.manifest.recipes[group], done, missing, failures, capped)


def _count_distances(store: Store, group: str, members: list[Member]) -> Tally:
    """Graphs that failed to be described are counted there, and leave no distances missing."""
    recipe = store.manifest.recipes[group]
    keys = {member.content_hash for member in members}
    keys -= store.shelf(store.manifest.made_from[group]).failures.keys()
    square = Rectangle(list(keys), list(keys))
    missing = store.distances(group).count_missing(square)
    return Tally(recipe, square.n_pairs - missing, missing, {})
