"""The ends of the edges in a table's rows, where a cell may list several recipients."""

from dataclasses import dataclass, replace

import numpy as np

from nbdask.arrays import Array, Booleans, Integers
from nbdask.formats.limits import check_size
from nbdask.formats.tabular.cells import Cells
from nbdask.formats.tabular.columns import Columns
from nbdask.formats.tabular.labels import check_labels, describe_suspect_labels
from nbdask.formats.tabular.names import Names, order_labels
from nbdask.formats.tabular.recipients import (
    find_separators,
    is_log,
    normalise_sender,
    split_recipients,
)
from nbdask.formats.tabular.scanning import QUOTE
from nbdask.formats.tabular.table import Batch, Table
from nbdask.phrases import counted, quoted


@dataclass(frozen=True)
class Ends:
    labels: Array
    pairs: Integers
    rows: Integers | slice
    """The row that each pair comes from."""


class EndsCollector:
    """Gathers the source and target cells of batches in eight bytes a row."""

    def __init__(self, table: Table, columns: Columns) -> None:
        self._table, self._columns = table, columns
        self.is_log = is_log(table, columns)
        self._separators = find_separators(table, columns) if self.is_log else ""
        self._names, self._keys = Names(), bytearray()
        self._is_first_part, self._has_nulls = True, False

    def add(self, batch: Batch) -> None:
        roles = [self._columns.source, *self._columns.targets]
        keys = np.empty((len(batch), len(roles)), np.int32)
        for at, column in enumerate(roles):
            cells = batch.column(column)
            is_null = self._find_nulls(cells)
            if not (at and self.is_log):
                is_empty = (
                    cells.lengths == 0 if is_null is None else (cells.lengths == 0) & ~is_null
                )
                cells.refuse(is_empty, f"the {'target' if at else 'source'} is empty")
            if is_null is not None and is_null.any():
                self._has_nulls = True
                cells = replace(cells, spans=cells.spans * ~is_null[:, None])
            keys[:, at] = self._names.keys(cells)
        self._keys += keys.data
        check_size(n_edges=len(self._keys) // 8)

    def finish(self) -> Ends:
        """The ends of all that was added since the last call."""
        keys = np.frombuffer(self._keys, np.int32).reshape(-1, 1 + len(self._columns.targets))
        labels = self._names.resolve(keys)
        self._keys = bytearray()
        if self.is_log and (labels.dtype == object or keys.shape[1] > 2):
            ends = self._spread([str(label) for label in labels.tolist()], keys)
        else:
            ends = Ends(labels, keys, slice(None))
        if self._has_nulls and ends.labels[:1].tolist() == [""]:
            ends = self._drop_nulls(ends)
        check_labels(ends.labels, self._table.delimiter)
        notes = self._table.review_names(ends.labels)
        notes += describe_suspect_labels(ends.labels) if self._is_first_part else []
        if rounded := self._names.rounded_id:
            notes.append(
                f"ids such as {quoted(rounded)} were rounded to floats, so different nodes may "
                "have merged: export the ids as text"
            )
        self._table.add_notes(notes)
        self._is_first_part = False
        return ends

    def _find_nulls(self, cells: Cells) -> Booleans | None:
        """Return which cells are `\\N`, the export's null, or a bare NA or NULL among quotes."""
        export_null = self._columns.export and self._columns.export.null
        if export_null is None and not (cells.data == ord("N")).any():
            return None
        is_null = cells.equals("\\N")
        if isinstance(export_null, str):
            is_null |= cells.equals(export_null)
        is_word = cells.equals("NA") | cells.equals("NULL")
        if self._table.delimiter and is_word.any():
            is_quoted = (cells.data[cells.spans[:, 0] - 1] == QUOTE) & (cells.lengths > 0)
            if is_quoted.any() and (is_quoted | is_word | (cells.lengths == 0)).all():
                is_null |= is_word & ~is_quoted
        return is_null

    def _drop_nulls(self, ends: Ends) -> Ends:
        """Remove the first label, which is empty, and the pairs that have it."""
        is_complete = ends.pairs.all(axis=1)
        row_count = counted(int((~is_complete).sum()), "row")
        self._table.notes.append(f"skipped {row_count} whose source or target is null")
        rows = (
            np.flatnonzero(is_complete) if isinstance(ends.rows, slice) else ends.rows[is_complete]
        )
        labels, positions = order_labels(ends.labels[1:].tolist())
        return Ends(labels, positions[ends.pairs[is_complete] - 1], rows)

    def _spread(self, texts: list[str], keys: Integers) -> Ends:
        """One pair for each recipient of each row."""
        senders, sender_of_row = np.unique(keys[:, 0], return_inverse=True)
        cells, cell_of_slot = np.unique(keys[:, 1:].ravel(), return_inverse=True)
        lists = [split_recipients(texts[cell], self._separators) for cell in cells.tolist()]
        self._note_unsplit_lists(lists)
        lengths = np.array([len(names) for names in lists], np.int64)
        counts = lengths[cell_of_slot]
        check_size(n_edges=int(counts.sum()))
        slots = np.repeat(np.arange(len(counts)), counts)
        shift = np.cumsum(lengths)[cell_of_slot] - np.cumsum(counts)
        rows = slots // (keys.shape[1] - 1)
        if silent := len(keys) - int(np.count_nonzero(np.diff(rows, prepend=-1))):
            self._table.notes.append(f"skipped {counted(silent, 'row')} with no recipient")
        active, sender_of_pair = np.unique(sender_of_row[rows], return_inverse=True)
        people = [normalise_sender(texts[sender]) for sender in senders[active].tolist()]
        labels, positions = order_labels(people + [name for names in lists for name in names])
        targets = positions[len(people) + np.arange(len(slots)) + shift[slots]]
        # Someone in both To and Cc gets one message.
        once = np.sort(np.unique(rows << 32 | targets, return_index=True)[1])
        return Ends(labels, np.column_stack([positions[sender_of_pair], targets])[once], rows[once])

    def _note_unsplit_lists(self, lists: list[tuple[str, ...]]) -> None:
        if self._is_first_part and ";" not in self._separators:
            for name in [names[0] for names in lists if len(names) == 1 and ";" in names[0]][:1]:
                note = f"took {quoted(name)} for one name: a column of lists is called recipients"
                self._table.add_notes([note])
