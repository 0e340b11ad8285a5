"""The nodes of formats that declare a node count and refer to nodes by number."""

import numpy as np

from nbdask.arrays import Integers
from nbdask.formats.records import Records, marked_sides
from nbdask.phrases import counted

_MAX_UNCONDITIONAL_NODES = 1_000_000
_MAX_NODES_PER_RECORD = 10


def number_nodes(
    ends: Integers, node_count: int, right_count: int = 0, *, first_label: int = 1
) -> Records:
    """Return the records of the index pairs `ends`, with labels counted from `first_label`.

    With `right_count`, the second index counts the second side of a two-mode network. If the
    declared counts are out of proportion to `ends`, the nodes that it does not name are omitted,
    so that memory follows the size of the file.
    """
    total = node_count + right_count
    is_oversized = total > max(_MAX_UNCONDITIONAL_NODES, _MAX_NODES_PER_RECORD * len(ends))

    def list_nodes(indices: Integers, count: int) -> tuple[Integers, Integers]:
        if not is_oversized:
            return np.arange(first_label, first_label + count), indices
        used, indices = np.unique(indices, return_inverse=True)
        return used.astype(np.int64) + first_label, indices

    if right_count:
        left, sources = list_nodes(ends[:, 0], node_count)
        right, targets = list_nodes(ends[:, 1], right_count)
        ends = np.column_stack([sources, targets + len(left)])
        records = Records(marked_sides(left, right), ends, n_left=len(left))
    else:
        records = Records(*list_nodes(ends, node_count))
    if is_oversized:
        records.declared_pair_count = node_count * right_count or total * (total - 1) // 2
        records.notes.append(
            f"omitted {counted(total - len(records.labels), 'isolated node')}: the input declares "
            f"{total:,} nodes and has {counted(len(ends), 'edge record')}"
        )
    return records
