"""Edge lists: a table with a row per edge, or per edge of each of several graphs."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from nbdask.arrays import Array, Booleans, Integers, Reals
from nbdask.errors import InputError
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records, two_mode_labels
from nbdask.formats.tabular.cells import check_decimal_mark
from nbdask.formats.tabular.columns import Columns
from nbdask.formats.tabular.ends import Ends, EndsCollector
from nbdask.formats.tabular.labels import check_second_header
from nbdask.formats.tabular.names import Names
from nbdask.formats.tabular.review import describe_columns, describe_format, resolve_columns
from nbdask.formats.tabular.table import Batch, Table
from nbdask.phrases import quoted

_BETWEEN_NAMES = re.compile(r"[\s,;|]+")
_ZEROS = {"0", "0.0", "false", "no"}
_AROUND_NAMES = "()[]{}:;,"


class _EdgeValues:
    """Collects what the options need of the columns other than the endpoints."""

    def __init__(self, table: Table, columns: Columns, options: ReadOptions) -> None:
        self._table, self._columns, self._options = table, columns, options
        self._weight_names, self.group_names = Names(), Names()
        self.weights: list[Reals] = []
        self.weight_keys: set[int] = set()
        """Has one element if all weights are equal. Only filled if `weights` is not."""
        self.groups: list[Integers] = []
        self.removals: list[tuple[Booleans, Reals]] = []
        if columns.weight is not None and options.chooses_by_weight:
            check_decimal_mark(table.sampled(columns.weight), table.delimiter)

    def add(self, batch: Batch) -> None:
        weight, time, group = self._columns.weight, self._columns.time, self._columns.group
        if weight is not None and self._table.has_removals:
            times = np.zeros(len(batch)) if time is None else batch.column(time).numbers()
            self.removals.append((batch.column(weight).numbers() == -1, times))
        if weight is not None and self._options.chooses_by_weight:
            cells = batch.column(weight)
            self.weights.append(cells.numbers())
            cells.refuse(np.isnan(self.weights[-1]), "{} is no weight to choose edges by")
        elif weight is not None and len(self.weight_keys) < 2:
            keys = self._weight_names.keys(batch.column(weight))
            self.weight_keys |= {int(keys.min()), int(keys.max())}
        if group is not None:
            cells = batch.column(group)
            cells.refuse(cells.lengths == 0, "the group is empty")
            self.groups.append(self.group_names.keys(cells))


def read_edges(table: Table, options: ReadOptions) -> Iterator[Records]:
    columns = resolve_columns(table, options)
    collector = EndsCollector(table, columns)
    values = _EdgeValues(table, columns, options)
    for batch in table.batches():
        collector.add(batch)
        values.add(batch)
    ends = collector.finish()
    if not len(ends.pairs):
        raise InputError("no row has both a source and a target")
    if table.review_edges and isinstance(ends.rows, slice):
        table.review_edges(ends.labels, ends.pairs)
    if ends.labels.dtype == object and table.names and not options.columns:
        check_second_header(ends.labels, ends.pairs)
    if values.removals:
        ends = _apply_removals(ends, values.removals, is_ordered=table.directed or columns.two_mode)
    if ends.labels.dtype == object and not collector.is_log and not options.columns:
        _refuse_uncut_cells(table.sampled(columns.source), table.sampled(columns.targets[0]), ends)
    records = Records(
        ends.labels,
        ends.pairs,
        np.concatenate(values.weights)[ends.rows]
        if values.weights
        else _event_weights(columns, len(ends.pairs), options),
        weighted=columns.weight is not None and not table.has_removals,
        uniform=len(values.weight_keys) == 1,
        directed=table.directed
        or (columns.time is not None and not values.removals)
        or _says_directed(table),
        format=describe_format(table, columns),
        columns=describe_columns(table, columns),
        notes=table.notes + _zero_weights(table, columns, options),
    )
    if options.chooses_by_weight and not columns.two_mode and _is_undirected(table):
        records.ends = np.sort(records.ends, axis=1)
    graphs: Iterable[Records] = [records]
    if values.groups:
        keys = np.concatenate(values.groups)
        names = values.group_names.resolve(keys)
        graphs = _split(records, names, keys[ends.rows])
    return map(_two_sided, graphs) if columns.two_mode else iter(graphs)


def _apply_removals(ends: Ends, batches: list[tuple[Booleans, Reals]], *, is_ordered: bool) -> Ends:
    """Keep the pairs whose latest row adds the edge. Each batch has removal flags and times."""
    is_removal, times = (np.concatenate(parts) for parts in zip(*batches, strict=True))
    rows = np.arange(len(times))[ends.rows]
    pairs = ends.pairs if is_ordered else np.sort(ends.pairs, axis=1)
    order = np.lexsort((times[rows], *pairs.T))
    is_latest = np.append(np.diff(pairs[order], axis=0).any(axis=1), True)
    retained = order[is_latest & ~is_removal[rows[order]]]
    return Ends(ends.labels, ends.pairs[retained], rows[retained])


def _refuse_uncut_cells(sources: list[str], targets: list[str], ends: Ends) -> None:
    """A list of neighbours, or the halves of "[1, 2]", would pass for names of their own."""
    lists = [cell for cell in targets if _BETWEEN_NAMES.search(cell.strip(_AROUND_NAMES))]
    wrapped = [cell for cell in sources + targets if cell != cell.strip(_AROUND_NAMES)]
    if not lists and not wrapped:
        return
    advice = "give each edge a row of two plain names, or --columns if this is one"
    left, right = (set(ends.labels[np.unique(side)].tolist()) for side in ends.pairs.T)
    if not any(map(_BETWEEN_NAMES.search, left)):
        for cell in lists:
            if left.issuperset(_BETWEEN_NAMES.split(cell.strip(_AROUND_NAMES))):
                raise InputError(f"the target {quoted(cell)} lists several nodes: {advice}")
    if len(wrapped) >= len(sources) and left.isdisjoint(right):
        left, right = ({name.strip(_AROUND_NAMES) for name in side} for side in (left, right))
        if left & right:
            raise InputError(f"{quoted(wrapped[0])} has punctuation around a name: {advice}")


def _zero_weights(table: Table, columns: Columns, options: ReadOptions) -> list[str]:
    """In a matrix that was melted into rows, a zero meant no edge."""
    if columns.weight is None or options.chooses_by_weight or not table.names:
        return []
    has_zeros = not _ZEROS.isdisjoint(map(str.lower, table.sampled(columns.weight)))
    return ["rows of weight 0 are edges too; --min-weight leaves them out"] * has_zeros


def _two_sided(records: Records) -> Records:
    left, sources = np.unique(records.ends[:, 0], return_inverse=True)
    right, targets = np.unique(records.ends[:, 1], return_inverse=True)
    return replace(
        records,
        labels=two_mode_labels(records.labels[left], records.labels[right]),
        ends=np.column_stack([sources, targets + len(left)]),
        n_left=len(left),
        format=f"{records.format}, two-mode",
    )


def _event_weights(columns: Columns, count: int, options: ReadOptions) -> Reals | None:
    """In a log with no weights, each event weighs 1."""
    return np.ones(count) if options.chooses_by_weight and columns.time is not None else None


def _says_directed(table: Table) -> bool:
    """Gephi has a column for this."""
    return bool(table.names) and "directed" in map(str.lower, table.sample[0][2:])


def _is_undirected(table: Table) -> bool:
    """Return whether the format says so, or Gephi's Type column in every sampled row."""
    return table.undirected or all("undirected" in map(str.lower, row[2:]) for row in table.sample)


def _split(records: Records, names: Array, groups: Integers) -> Iterator[Records]:
    order = np.argsort(groups, kind="stable")
    bounds = np.searchsorted(groups[order], np.arange(len(names) + 1))
    for at, name in enumerate(names.tolist()):
        rows = order[bounds[at] : bounds[at + 1]]
        nodes, ends = np.unique(records.ends[rows], return_inverse=True)
        yield replace(
            records,
            labels=records.labels[nodes],
            ends=ends,
            weights=None if records.weights is None else records.weights[rows],
            member=str(name),
            removed=[],
            notes=[] if at else list(records.notes),
        )
