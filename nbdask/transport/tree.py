"""The basis of the simplex method: a spanning tree of sources and sinks, with its flows.

The tree is held as a walk around it (an Euler tour) that crosses each arc twice. Only the time of
each crossing, and of one visit to each node, is stored. An arc lies on the path between two nodes
if just one of its crossings falls between their visits, and a pivot shifts three stretches of the
walk. So a pivot is four short vector loops, where the usual method chases pointers.
"""

import numpy as np

from nbdask import lanes
from nbdask.lanes import LANES, Pointer, inlined, load, repeat, store, where
from nbdask.transport.problem import Shape
from nbdask.transport.workspace import Workspace

type Time = np.int64


@inlined
def ship_in_order(work: Workspace, shape: Shape) -> None:
    """The north-west corner rule. Each arc exhausts one end, which becomes the other's child."""
    source, sink = shape.n_sinks, 0
    supply, demand = work.unshipped[source], work.unshipped[sink]
    for slot in range(shape.n_arcs):
        work.source[slot], work.sink[slot] = source, sink
        work.flow[slot] = min(supply, demand) << shape.slot_bits | slot
        if supply < demand:
            work.child[slot], source = source, source + 1
            supply, demand = work.unshipped[source], demand - supply
        else:
            work.child[slot], sink = sink, sink + 1
            supply, demand = supply - demand, work.unshipped[sink]


@inlined
def walk_around(work: Workspace, shape: Shape) -> None:
    """Time the tour of the starting tree, whose arcs are listed from the leaves up."""
    backs, visits = shape.node_row, 2 * shape.node_row
    for start in range(0, 3 * shape.node_row, LANES):
        store(work.tour, start, 0)
    for start in range(0, shape.node_row, LANES):
        store(work.below, start, 0)
    for slot in range(shape.n_arcs):
        child = work.child[slot]
        work.below[work.source[slot] + work.sink[slot] - child] += work.below[child] + 2
    for slot in range(shape.n_arcs - 1, -1, -1):
        child = work.child[slot]
        parent = work.source[slot] + work.sink[slot] - child
        down = work.tour[visits + parent]
        up = down + work.below[child] + 1
        work.tour[visits + child], work.tour[visits + parent] = down + 1, up + 1
        work.tour[slot] = down if child < shape.n_sinks else up
        work.tour[backs + slot] = up if child < shape.n_sinks else down


@inlined
def set_rise(work: Workspace, shape: Shape, slot: int, cost: float) -> None:
    work.rise[work.tour[slot]], work.rise[work.tour[shape.node_row + slot]] = cost, -cost


@inlined
def sum_rises(work: Workspace, shape: Shape, potential: Pointer) -> float:
    """A node's potential is the sum of the rises before its visit. Returns the largest in size."""
    level = peak = 0.0
    for time in range(2 * shape.n_arcs):
        work.rise[time], level = level, level + work.rise[time]
        peak = max(peak, abs(level))
    work.rise[2 * shape.n_arcs] = 0
    store(potential, shape.node_row - LANES, 0)
    for node in range(shape.n_arcs + 1):
        potential[node] = work.rise[work.tour[2 * shape.node_row + node]]
    return peak


@inlined
def pivot(
    work: Workspace, shape: Shape, source: int, sink: int, potential: Pointer, reduced_cost: float
) -> None:
    """Bring an arc into the tree, in the slot of the one that this empties."""
    backs, visits = shape.node_row, 2 * shape.node_row
    at_source, at_sink = np.int64(work.tour[visits + source]), np.int64(work.tour[visits + sink])
    slot = _push_around_cycle(work, shape, at_source, at_sink)
    forth, back = np.int64(work.tour[slot]), np.int64(work.tour[backs + slot])
    enter, leave = min(forth, back), max(forth, back)
    # The subtree under the leaving arc holds one end of the new arc, and is hung from the other.
    inner, outer = (at_sink, at_source) if forth < back else (at_source, at_sink)
    change = reduced_cost if forth < back else -reduced_cost
    for start in range(0, shape.node_row, LANES):
        visit, old = load(work.tour, visits + start), load(potential, start)
        is_moved = (repeat(enter, visit) < visit) & (visit < leave + 1)
        store(potential, start, old + where(is_moved, change, repeat(0, old)))
    delay = _reorder_tour(work, shape, enter, leave, inner, outer)
    work.tour[slot], work.tour[backs + slot] = forth + delay, back + delay
    work.source[slot], work.sink[slot] = source, sink


@inlined
def _push_around_cycle(work: Workspace, shape: Shape, at_source: Time, at_sink: Time) -> int:
    """Send all that fits along the tree from sink to source. Returns the slot that limited it."""
    zero = repeat(0, work.direction)
    room = unlimited = lanes.ceiling(work.flow)
    for start in range(0, shape.node_row, LANES):
        forth, back = load(work.tour, start), load(work.tour, shape.node_row + start)
        along = where(forth < at_sink, -1, zero) - where(forth < at_source, -1, zero)
        direction = along - where(back < at_sink, -1, zero) + where(back < at_source, -1, zero)
        store(work.direction, start, direction)
        room = lanes.minimum(room, where(direction < 0, load(work.flow, start), unlimited))
    tightest = lanes.least(room)
    slot: int = tightest & (1 << shape.slot_bits) - 1
    for start in range(0, shape.node_row, LANES):
        change = lanes.convert(load(work.direction, start), work.flow) * (tightest - slot)
        store(work.flow, start, load(work.flow, start) + change)
    work.flow[slot] = tightest
    return slot


@inlined
def _reorder_tour(
    work: Workspace, shape: Shape, enter: Time, leave: Time, inner: Time, outer: Time
) -> Time:
    """Move the walk from `enter` to `leave` to the time `outer`, turned to begin at `inner`.

    Its two parts and the stretch that it jumps over each shift by a constant. Returns the delay
    of the walk as a whole.
    """
    length, is_later = leave - enter + 1, outer > leave
    delay = outer - leave - 1 if is_later else outer - enter
    head, tail = delay + leave - inner, delay + enter + 1 - inner
    bounds = (
        (enter + 1, inner, leave + 1, outer) if is_later else (outer, enter + 1, inner, leave + 1)
    )
    shifts = (head, tail, -length) if is_later else (length, head, tail)
    for start in range(0, 3 * shape.node_row, LANES):
        time = load(work.tour, start)
        shift = where(time < bounds[3], shifts[2], repeat(0, time))
        shift = where(time < bounds[1], shifts[0], where(time < bounds[2], shifts[1], shift))
        store(work.tour, start, time + where(time < bounds[0], 0, shift))
    return delay
