"""The public face of a store and the cluster that fills it."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from nbdask import display
from nbdask.arrays import Reals
from nbdask.checks import check_range, did_you_mean
from nbdask.corpus import adding, filing, matrices
from nbdask.corpus.arguments import chosen_measure, name_list, sort_out, sources_in
from nbdask.corpus.describing import describe, hashes_of, read_descriptions, require_some, shelf_of
from nbdask.corpus.embedding import NBED
from nbdask.corpus.forecast import Forecast, forecast
from nbdask.corpus.generating import as_sources
from nbdask.corpus.handle import Handle
from nbdask.corpus.job import Job, Run
from nbdask.corpus.metadata import annotate_graphs
from nbdask.corpus.nearest import nearest_to, read_query
from nbdask.corpus.neighbours import neighbours_of_all
from nbdask.corpus.progress import Progress
from nbdask.corpus.repair import Damage, verify
from nbdask.corpus.status import Status, status_of
from nbdask.execution import ClientLike
from nbdask.formats import ReadOptions
from nbdask.formats.metadata import TableLike, read_rows
from nbdask.graph import Graph
from nbdask.matrix import DistanceMatrix
from nbdask.measures import Describer, Description, Measure
from nbdask.measures.nbd import to_spectrum
from nbdask.models import Blueprint
from nbdask.phrases import recipe_text, some_of
from nbdask.spectral import Embedding, Spectrum
from nbdask.store import DEFAULT_TILE_SIZE, open_files
from nbdask.store.compaction import compact
from nbdask.store.listing import OWN_COLUMNS, table_of

if TYPE_CHECKING:
    import pandas


class Corpus(Mapping[str, Graph]):
    """Named graphs, with all that was ever computed of them, in a Zarr folder or on S3.

    Every call computes only what the store lacks, and keeps what it finished if it is stopped.
    A `client` is a `distributed.Client`, a scheduler's address or `Workers`. Without one, the
    current client is used, or else a local cluster if the work is worth starting one.
    `parameters` are the measure's, as for `distance`. `options` are those and the ones of `read`.
    A corpus is also a mapping from names to graphs.

    >>> import networkx, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> corpus = Corpus(folder.name)
    >>> corpus.add({"k4": networkx.complete_graph(4), "k5": networkx.complete_graph(5)}).names
    ['k4', 'k5']
    >>> round(corpus.pairwise("nbd")["k4", "k5"], 6), corpus.last_run.described
    (1.0, 2)
    >>> _ = corpus.pairwise("nbd", metric="hausdorff")
    >>> corpus.last_run.described
    0
    >>> folder.cleanup()
    """

    def __init__(
        self,
        store: str | os.PathLike[str],
        *,
        storage_options: Mapping[str, Any] | None = None,
        progress: Callable[[Progress], None] | None = None,
        tile_size: int = DEFAULT_TILE_SIZE,
    ) -> None:
        """`storage_options` go to `obstore.store.S3Store`. `tile_size` applies to a new store."""
        check_range("tile_size", tile_size, 1, 1024, whole=True)
        self._handle = Handle(open_files(store, storage_options), int(tile_size), progress)

    @property
    def last_run(self) -> Run:
        """What the latest call that can compute did, and what failed in it."""
        return self._handle.last_run

    @last_run.setter
    def last_run(self, run: Run) -> None:
        self._handle.last_run = run

    @property
    def location(self) -> str:
        """The store's absolute path, or its URL."""
        return self._handle.files.location

    @property
    def names(self) -> list[str]:
        """In store order: that in which the graphs were first given."""
        return [member.name for member in self._handle.snapshot().catalogue.in_order()]

    # A mapping's own would read every graph.
    __eq__ = object.__eq__
    __hash__ = object.__hash__

    def __len__(self) -> int:
        return len(self._handle.snapshot().catalogue.members)

    def __getitem__(self, name: str) -> Graph:
        if name not in self:
            raise KeyError(f"the store has no graph named {name!r}{did_you_mean(name, self)}")
        return self.graph(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __contains__(self, name: object) -> bool:
        return name in self._handle.snapshot().catalogue.members

    def __repr__(self) -> str:
        content = (
            f"{len(self):,} graphs" if self._handle.snapshot().exists else "no store there yet"
        )
        return f"Corpus({self.location!r}, {content})"

    def _repr_html_(self) -> str:
        store = self._handle.snapshot()
        table = table_of(store.catalogue)
        facts = {"store": self.location, "names": some_of(table["name"])}
        for label, sizes in (("nodes", table["n_nodes"]), ("edges", table["n_edges"])):
            facts[label] = f"{min(sizes):,} to {max(sizes):,}" if sizes else ""
        facts["metadata"] = ", ".join(name for name in table if name not in OWN_COLUMNS)
        for kind in ("descriptions", "distances"):
            facts[kind] = "; ".join(map(recipe_text, store.groups(kind).values()))
        return display.card(f"Corpus of {len(table['name']):,} graphs", facts)

    def add(
        self,
        inputs: Any,
        measure: str | Measure | None = None,
        *,
        client: ClientLike = None,
        replace: bool = False,
        **options: Any,
    ) -> Run:
        """Store the graphs of files, folders or patterns, or graphs in a list or by name.

        A changed file replaces its graph. Any other graph with a name that is taken fails, unless
        `replace` is set. Given a `measure`, the task that reads a graph also describes it.
        """
        reading, chosen = sort_out(measure or "nbd", options)
        describer = chosen if measure or options.keys() - vars(reading) else None
        sources = sources_in(inputs, reading)

        def steps(job: Job) -> Run:
            members_of = adding.add(job, sources, describer, replace=replace)
            if describer:
                describe(job, describer, members_of(sources))
            return job.run

        return self._handle.perform(steps, client, may_create=True)

    def generate(
        self, blueprints: Iterable[Blueprint], *, client: ClientLike = None, replace: bool = False
    ) -> Run:
        """Draw the graphs of `nbdask.models.blueprints` on the workers, unless they are stored."""
        return self.add(as_sources(blueprints), client=client, replace=replace)

    def compare(
        self,
        inputs: Any = None,
        measure: str | Measure = "nbd",
        *,
        against: Any = None,
        client: ClientLike = None,
        replace: bool = False,
        retry_failed: bool = False,
        metadata: TableLike | None = None,
        **options: Any,
    ) -> DistanceMatrix:
        """Add inputs and return their matrix in store order, on one cluster: `nbdask compare`.

        With `against`, those inputs are the columns. Without `inputs`, the store gives the rows.
        `metadata` is a table for `annotate`, which is applied before any graph is described.
        """
        encoding = options.get("encoding")
        annotations = None if metadata is None else read_rows(metadata, None, encoding)
        reading, chosen = sort_out(measure, options)
        rows, columns = (None if x is None else sources_in(x, reading) for x in (inputs, against))

        def steps(job: Job) -> DistanceMatrix:
            job.retry_failed = retry_failed
            sources = [*(rows or []), *(columns or [])]
            members_of = adding.add(job, sources, None if annotations else chosen, replace=replace)
            if annotations and job.store.catalogue.members:
                annotate_graphs(job, annotations)
            sides = [None if side is None else members_of(side) for side in (rows, columns)]
            return matrices.matrix_of(job, chosen, *sides)

        return self._handle.perform(steps, client, may_create=inputs is not None)

    def forecast(
        self,
        inputs: Any = None,
        measure: str | Measure = "nbd",
        *,
        against: Any = None,
        client: ClientLike = None,
        replace: bool = False,
        retry_failed: bool = False,
        **options: Any,
    ) -> Forecast:
        """What `compare` would do. New inputs are read; nothing is computed or written."""
        reading, chosen = sort_out(measure, options)
        rows, columns = (None if x is None else sources_in(x, reading) for x in (inputs, against))

        def steps(job: Job) -> Forecast:
            job.retry_failed = retry_failed
            return forecast(job, chosen, (rows, columns), replace=replace)

        return self._handle.perform(steps, client, may_create=inputs is not None)

    def pairwise(
        self,
        measure: str | Measure = "nbd",
        names: Iterable[str] | None = None,
        *,
        against: Iterable[str] | None = None,
        client: ClientLike = None,
        retry_failed: bool = False,
        **parameters: Any,
    ) -> DistanceMatrix:
        """The distances among the named graphs, by default all, or from them to `against`.

        Graphs that fail are left out, logged, and listed in `last_run.failures`.
        """
        chosen, sides = chosen_measure(measure, parameters), (name_list(names), name_list(against))

        def steps(job: Job) -> DistanceMatrix:
            job.retry_failed = retry_failed
            members = [None if side is None else job.store.catalogue.select(side) for side in sides]
            return matrices.matrix_of(job, chosen, *members)

        return self._handle.perform(steps, client)

    def distances(
        self,
        pairs: Iterable[tuple[str, str]],
        measure: str | Measure = "nbd",
        *,
        client: ClientLike = None,
        **parameters: Any,
    ) -> Reals:
        """The distance of each pair of names, at the cost of those pairs alone."""
        chosen, listed = chosen_measure(measure, parameters), list(pairs)
        return self._handle.perform(
            lambda job: matrices.distances_between(job, chosen, listed), client
        )

    def nearest(
        self,
        graph: Any,
        k: int = 10,
        measure: str | Measure = "nbd",
        *,
        client: ClientLike = None,
        stored_options: bool = True,
        **options: Any,
    ) -> pandas.DataFrame:
        """The `name` and `distance` of the k nearest graphs, exactly and without a matrix.

        `graph` is a stored graph's name, which is left out of its own neighbours, or else a path,
        graph or spectrum, which is not added. Equal distances go in store order.

        Reading options that are not passed default to those of the stored graphs, and it is an
        error if these disagree. `stored_options=False` reads `graph` with `options` alone.
        """
        reading, chosen = sort_out(measure, options)
        given = {name: value for name, value in vars(reading).items() if name in options}
        check_range("k", k, 1, whole=True)

        def steps(job: Job) -> pandas.DataFrame:
            query = read_query(job, graph, given, stored_options=stored_options)
            return nearest_to(job, self._handle.directory(job, chosen), query, k)

        return self._handle.perform(steps, client)

    def neighbours(
        self,
        k: int = 10,
        measure: str | Measure = "nbd",
        *,
        client: ClientLike = None,
        **parameters: Any,
    ) -> pandas.DataFrame:
        """`nearest` for every graph, on the cluster: rows of `name`, `neighbour` and `distance`."""
        chosen = chosen_measure(measure, parameters)
        check_range("k", k, 1, whole=True)
        return self._handle.perform(
            lambda job: neighbours_of_all(job, self._handle.directory(job, chosen), k), client
        )

    def descriptions(
        self,
        names: Iterable[str],
        measure: str | Measure,
        *,
        client: ClientLike = None,
        **parameters: Any,
    ) -> list[Description]:
        """What a measure keeps of each of these graphs."""
        return self._describe(name_list(names) or [], chosen_measure(measure, parameters), client)

    def spectrum(self, name: str, *, client: ClientLike = None, **parameters: Any) -> Spectrum:
        """One graph's spectrum. The parameters are those of `nbdask.spectrum`."""
        return to_spectrum(*self.descriptions([name], "nbd", client=client, **parameters))

    def spectra(
        self, names: Iterable[str] | None = None, *, client: ClientLike = None, **parameters: Any
    ) -> dict[str, Spectrum]:
        """`spectrum` of the named graphs, by default all, less those that fail."""
        chosen, listed = chosen_measure("nbd", parameters), name_list(names)

        def steps(job: Job) -> dict[str, Spectrum]:
            catalogue = job.store.catalogue
            asked = catalogue.in_order() if listed is None else catalogue.select(listed)
            members = require_some(job, describe(job, chosen, asked), "give spectra")
            found = read_descriptions(shelf_of(job.store, chosen), hashes_of(members))
            return {m.name: to_spectrum(one) for m, one in zip(members, found, strict=True)}

        return self._handle.perform(steps, client)

    def embed(
        self,
        inputs: Any = None,
        dimensions: int = 2,
        *,
        client: ClientLike = None,
        replace: bool = False,
        **options: Any,
    ) -> Run:
        """Add inputs and compute their NBED into the store. Without inputs, embed every graph."""
        nbed, reading = NBED(dimensions), ReadOptions.from_keywords(options)
        sources = None if inputs is None else sources_in(inputs, reading)

        def steps(job: Job) -> Run:
            if sources is None:
                job.run.names = [member.name for member in job.store.catalogue.in_order()]
            else:
                adding.add(job, sources, nbed, replace=replace)
            describe(job, nbed, job.store.catalogue.select(job.run.names))
            return job.run

        return self._handle.perform(steps, client, may_create=inputs is not None)

    def embedding(self, name: str, dimensions: int = 2, *, client: ClientLike = None) -> Embedding:
        """One graph's NBED. Where λ₁ ≤ 1 it is all zeros, and its status says so."""
        nbed = NBED(dimensions)
        return nbed.restore(self.graph(name), *self._describe([name], nbed, client))

    def graph(self, name: str) -> Graph:
        """The store's own copy of a graph, with its labels and metadata."""
        store = self._handle.existing()
        return store.read_graph(store.catalogue.select([name])[0])

    def remove(self, names: str | Iterable[str]) -> None:
        """Drop graphs, or inputs that failed or were never read. `compact` erases their data."""
        listed = name_list(names) or []
        self._handle.perform(lambda job: filing.remove(job, listed))

    def compact(self) -> bool:
        """Erase all that is left of removed and replaced graphs, and say whether there was any.

        A matrix that was returned earlier, and not yet read, must then be asked for again.
        """

        def steps(job: Job) -> bool:
            job.start_writing()
            return compact(job.store)

        return self._handle.perform(steps)

    def annotate(
        self,
        table: TableLike,
        *,
        key: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
    ) -> None:
        """Keep columns of your own beside the graphs, from a file, pandas or a mapping.

        The column `key` names the graphs: by default `name`, or else the index or first column.
        A file is CSV, Parquet or .xlsx. `encoding` and `sheet` are as for `read`.
        """
        rows = read_rows(table, key, encoding, sheet)
        self._handle.perform(lambda job: annotate_graphs(job, rows))

    def metadata(self) -> pandas.DataFrame:
        """A row for each graph: its size, what its input said of it, and your own columns."""
        import pandas

        return pandas.DataFrame(table_of(self._handle.existing().catalogue)).set_index("name")

    def status(self) -> Status:
        """What is done, what failed and what is missing."""
        return status_of(self._handle.existing())

    def verify(self, *, repair: bool = False, client: ClientLike = None) -> list[Damage]:
        """Check every file, and return what is damaged. `repair` restores or recomputes it."""
        return verify(self._handle, client, repair=repair)

    def unlock(self) -> bool:
        """Remove a writer's lock, and say whether there was one. On S3, the writer must be dead."""
        self._handle.existing()
        return self._handle.files.break_lock()

    def _describe(
        self, names: list[str], describer: Describer, client: ClientLike
    ) -> list[Description]:
        def steps(job: Job) -> list[Description]:
            members = job.store.catalogue.select(names)
            matrices.require_descriptions(job, describer, members)
            return read_descriptions(shelf_of(job.store, describer), hashes_of(members))

        return self._handle.perform(steps, client)
