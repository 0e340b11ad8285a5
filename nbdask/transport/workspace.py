"""The memory of the simplex method, allocated once for all the pairs of a tile."""

from typing import NamedTuple

import numpy as np

from nbdask.lanes import LANES, Pointer

_CACHE_LINE = 64


class Workspace(NamedTuple):
    """Arrays by node (sinks, then sources) or by the slot of a tree arc, in whole vectors."""

    x: Pointer
    y: Pointer
    rough_x: Pointer
    rough_y: Pointer
    potential: Pointer
    rough_potential: Pointer
    unshipped: Pointer
    """By node: the mass that the starting tree has yet to move."""
    below: Pointer
    """By node: the length of the tour of its subtree in the starting tree."""
    source: Pointer
    sink: Pointer
    child: Pointer
    """By slot: the end that is further from the root of the starting tree."""
    flow: Pointer
    """By slot, which is also kept in the low bits: the least flow then names its own arc."""
    direction: Pointer
    """By slot: 1 where the cycle of a pivot runs along the arc, −1 where against it, or 0."""
    tour: Pointer
    """Three rows of times: an arc's crossing to its sink, its crossing back, a node's visit."""
    rise: Pointer
    """By time: the change of potential at that step of the tour, and then the potential."""
    rough_cost: Pointer
    """A row for each source. The low bits number the vector that an entry is in."""


def allocate(n_nodes: int, n_cells: int, time_type: type, flow_type: type) -> Workspace:
    """Room for any problem of up to this many points in all, and this many pairs of points."""
    row = (n_nodes // (2 * LANES) + 2) * 2 * LANES
    layout = {
        **dict.fromkeys(["x", "y", "potential"], (np.float64, row)),
        **dict.fromkeys(["rough_x", "rough_y"], (np.float32, row)),
        **dict.fromkeys(["rough_potential", "below", "source", "sink", "child"], (np.int32, row)),
        "unshipped": (np.int64, row),
        "flow": (flow_type, row),
        "direction": (time_type, row),
        "tour": (time_type, 3 * row),
        "rise": (np.float64, 2 * row),
        "rough_cost": (np.int32, n_cells + LANES * row),
    }
    fields = np.dtype([(name, kind, (length,)) for name, (kind, length) in layout.items()])
    memory = np.empty(fields.itemsize + _CACHE_LINE, np.uint8)
    # Every field is a whole number of cache lines, so no vector straddles two.
    record = np.ndarray((), fields, memory.data, offset=-memory.ctypes.data % _CACHE_LINE)
    return Workspace(*(record[name] for name in Workspace._fields))
