"""Exact transport between weighted points of the plane, by the network simplex method.

Pivots are first chosen on 32-bit costs. Any choice keeps the flows feasible and exact, so those
costs decide only the speed: the answer stands once a sweep in doubles finds no arc to gain by.
Nothing is reassociated or left over from an earlier pair, so a pair's answer is always the same.
"""

import numpy as np

from nbdask import lanes
from nbdask.arrays import Integers, Reals
from nbdask.compiled import kernel
from nbdask.lanes import LANES, Lanes, inlined, load, store
from nbdask.transport import problem
from nbdask.transport.clouds import Clouds
from nbdask.transport.problem import DIAGONAL, Shape, cost_of
from nbdask.transport.tree import pivot, set_rise, ship_in_order, sum_rises, walk_around
from nbdask.transport.workspace import Workspace

_TOLERANCE = DIAGONAL * 2.0**-44
"""The gain that is not worth a pivot, and so a bound on the error."""
_FAR = 1.125 * DIAGONAL
_TAME = 1.5 * DIAGONAL
"""Half the potential at which rough costs overflow. An optimal tree stays within a diagonal."""
_ROUGH_ROUNDS = 6


@kernel
def transport_pairs(
    clouds: Clouds,
    firsts: Integers,
    seconds: Integers,
    arrays: Workspace,
    pivots_per_node: int,
) -> Reals:
    """The EMD of each pair of clouds, or NaN where the flows overflow or the pivots run out."""
    work, points = lanes.pointers(arrays), lanes.pointers(clouds)
    flow_limit = 2.0 ** (8 * arrays.flow.itemsize - 1)
    distances = np.empty(len(firsts))
    for pair in range(len(firsts)):
        distances[pair] = np.nan
        shape = problem.load_points(work, points, firsts[pair], seconds[pair])
        total = problem.balance_masses(work, shape, flow_limit)
        if not total:
            continue
        scale = problem.fit_to_box(work, shape)
        ship_in_order(work, shape)
        if shape.n_sources > 1:  # A single source leaves no choice.
            walk_around(work, shape)
            _improve_roughly(work, shape, pivots_per_node * shape.n_arcs)
            if not _improve_exactly(work, shape, pivots_per_node * shape.n_arcs):
                continue
        distances[pair] = problem.total_cost(work, shape) / total / scale
    return distances


@inlined
def _improve_roughly(work: Workspace, shape: Shape, pivots: int) -> None:
    """Solve on rough costs, and first on smaller ones if the start has wild potentials."""
    zoom = 1.0
    for _ in range(_ROUGH_ROUNDS):
        _fill_rough_costs(work, shape, zoom)
        for slot in range(shape.n_arcs):
            row = work.source[slot] - shape.n_sinks
            cost = work.rough_cost[row * shape.sink_row + work.sink[slot]]
            set_rise(work, shape, slot, float(cost & -shape.cost_unit))
        peak = sum_rises(work, shape, work.rough_potential)
        if peak > _TAME:
            zoom *= _TAME / peak / 2
            continue
        _pivot_roughly(work, shape, pivots)
        if zoom == 1:
            return
        zoom = 1.0


@inlined
def _fill_rough_costs(work: Workspace, shape: Shape, zoom: float) -> None:
    for row in range(shape.n_sources):
        x, y = work.rough_x[shape.n_sinks + row], work.rough_y[shape.n_sinks + row]
        for start in range(0, shape.sink_row, LANES):
            dx, dy = load(work.rough_x, start) - x, load(work.rough_y, start) - y
            cost = lanes.convert(lanes.sqrt(dx * dx + dy * dy) * zoom, work.rough_cost)
            cost = (cost & -shape.cost_unit) + start // LANES
            store(work.rough_cost, row * shape.sink_row + start, cost)
        # Lanes past the last sink meet the potential of a source or the root. Some true sink has
        # as high a one and is nearer than this, so they never win.
        store(work.rough_cost, row * shape.sink_row + shape.n_sinks, _FAR)


@inlined
def _pivot_roughly(work: Workspace, shape: Shape, pivots_left: int) -> None:
    """Pivot on the best arc of four sources at a time, until no source has one that gains."""
    row = clean_rows = 0
    while clean_rows < shape.n_sources and pivots_left:
        reduced_cost, best_row, row = _price_four_rows(work, shape, row)
        clean_rows += 4
        if reduced_cost < -shape.cost_unit:
            source, start = shape.n_sinks + best_row, (reduced_cost & shape.cost_unit - 1) * LANES
            costs = load(work.rough_cost, best_row * shape.sink_row + start)
            costs = costs - load(work.rough_potential, start) + work.rough_potential[source]
            lane = lanes.first_lane(costs == reduced_cost)
            if lane == LANES or start + lane >= shape.n_sinks:
                return  # A potential has overflowed after all, so leave the rest to the doubles.
            change = reduced_cost & -shape.cost_unit
            pivot(work, shape, source, start + lane, work.rough_potential, change)
            clean_rows, pivots_left = 0, pivots_left - 1


@inlined
def _price_four_rows(work: Workspace, shape: Shape, row_a: int) -> tuple[int, int, int]:
    """The least reduced cost from this row and the next three, its row, and the row after them.

    The low bits of that cost number its vector. Pricing more rows saves too few pivots to pay.
    """
    row_b = _next_row(shape, row_a)
    row_c = _next_row(shape, row_b)
    row_d = _next_row(shape, row_c)
    costs, length = work.rough_cost, shape.sink_row
    a = b = c = d = lanes.ceiling(costs)
    for start in range(0, length, LANES):
        potential = load(work.rough_potential, start)
        a = lanes.minimum(a, load(costs, row_a * length + start) - potential)
        b = lanes.minimum(b, load(costs, row_b * length + start) - potential)
        c = lanes.minimum(c, load(costs, row_c * length + start) - potential)
        d = lanes.minimum(d, load(costs, row_d * length + start) - potential)
    best = min(_offer(work, shape, row_a, a), _offer(work, shape, row_b, b))
    best = min(best, min(_offer(work, shape, row_c, c), _offer(work, shape, row_d, d)))
    return best >> 32, best & 0xFFFFFFFF, _next_row(shape, row_d)


@inlined
def _offer(work: Workspace, shape: Shape, row: int, candidates: Lanes) -> int:
    """A row's least reduced cost above its number, so that offers compare without a branch."""
    reduced_cost = np.int32(lanes.least(candidates) + work.rough_potential[shape.n_sinks + row])
    return int(np.int64(reduced_cost) << 32 | row)


@inlined
def _improve_exactly(work: Workspace, shape: Shape, pivots_left: int) -> bool:
    """Sweep all sources in doubles. True once a sweep with fresh potentials finds no gain."""
    row, pivots_before = 0, -1
    while pivots_left != pivots_before:
        pivots_before = pivots_left
        for slot in range(shape.n_arcs):
            set_rise(work, shape, slot, cost_of(work, work.source[slot], work.sink[slot]))
        sum_rises(work, shape, work.potential)
        for _ in range(shape.n_sources):
            row = _next_row(shape, row)
            source = shape.n_sinks + row
            if _can_gain(work, shape, source):
                if not pivots_left:
                    return False
                sink, reduced_cost = _best_sink(work, shape, source)
                pivot(work, shape, source, sink, work.potential, reduced_cost)
                pivots_left -= 1
    return True


@inlined
def _can_gain(work: Workspace, shape: Shape, source: int) -> bool:
    """Whether any sink is nearer to this source than their potentials allow."""
    x, y, floor = work.x[source], work.y[source], work.potential[source] + _TOLERANCE
    last = shape.sink_row - LANES
    slack = lanes.repeat(0, work.x)
    for start in range(0, last, LANES):
        slack = lanes.minimum(slack, _slack(work, start, x, y, floor))
    if lanes.first_lane(slack < 0) < LANES:
        return True
    # Only the last vector has lanes that are not sinks.
    return bool(last + lanes.first_lane(_slack(work, last, x, y, floor) < 0) < shape.n_sinks)


@inlined
def _slack(work: Workspace, start: int, x: float, y: float, floor: float) -> Lanes:
    """Numbers with the signs of the reduced costs, from squares, which need no root."""
    dx, dy = load(work.x, start) - x, load(work.y, start) - y
    allowed = load(work.potential, start) - floor
    return dx * dx + dy * dy - allowed * lanes.magnitude(allowed)


@inlined
def _best_sink(work: Workspace, shape: Shape, source: int) -> tuple[int, float]:
    best_sink, best = 0, np.inf
    for sink in range(shape.n_sinks):
        reduced_cost = cost_of(work, source, sink) - work.potential[sink] + work.potential[source]
        if reduced_cost < best:
            best_sink, best = sink, reduced_cost
    return best_sink, best


@inlined
def _next_row(shape: Shape, row: int) -> int:
    row += shape.stride
    return row - shape.n_sources if row >= shape.n_sources else row
