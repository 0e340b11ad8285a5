"""One transport problem in the simplex method's units, and its cost back in the user's."""

from typing import NamedTuple

import numpy as np

from nbdask.lanes import LANES, inlined
from nbdask.transport.clouds import Clouds
from nbdask.transport.workspace import Workspace

DIAGONAL = 2.0**29
"""Points are scaled to a box of this diagonal, which leaves room for potentials in 32 bits."""


class Shape(NamedTuple):
    n_sources: int
    n_sinks: int
    n_arcs: int
    sink_row: int
    """The sinks, rounded up to whole vectors."""
    node_row: int
    slot_bits: int
    cost_unit: int
    """The step of rough costs. The bits under it hold a vector's number."""
    stride: int
    """From one priced source to the next: neighbours would offer much the same pivot."""


@inlined
def load_points(work: Workspace, clouds: Clouds, sources: int, sinks: int) -> Shape:
    """Copy in the two clouds with these numbers."""
    first_source, first_sink = clouds.starts[sources], clouds.starts[sinks]
    n_sources, n_sinks = (
        clouds.starts[sources + 1] - first_source,
        clouds.starts[sinks + 1] - first_sink,
    )
    for node in range(n_sinks + n_sources):
        point = first_sink + node if node < n_sinks else first_source + node - n_sinks
        work.x[node], work.y[node] = clouds.x[point], clouds.y[point]
        work.unshipped[node] = clouds.mass[point]
    n_arcs = n_sources + n_sinks - 1
    sink_row, node_row = (n_sinks + LANES - 1) & -LANES, (n_arcs + LANES) & -LANES
    slot_bits, cost_unit, stride = 4, 1, n_sources * 3 // 8 + 1
    while 1 << slot_bits < n_arcs:
        slot_bits += 1
    while cost_unit * LANES < n_sinks:
        cost_unit *= 2
    while _common_factor(n_sources, stride) > 1:
        stride += 1
    return Shape(n_sources, n_sinks, n_arcs, sink_row, node_row, slot_bits, cost_unit, stride)


@inlined
def _common_factor(first: int, second: int) -> int:
    while second:
        first, second = second, first % second
    return first


@inlined
def balance_masses(work: Workspace, shape: Shape, flow_limit: float) -> float:
    """Bring both sides to one total and return it, or 0 if a flow could pass the limit.

    Every source gets a crumb more, for the last sink. Then no tree arc is ever empty, so that each
    pivot gains and one arc alone can leave. The crumbs add up to under half a unit of mass.
    """
    demand = supply = largest_demand = largest_supply = 0
    for sink in range(shape.n_sinks):
        demand += work.unshipped[sink]
        largest_demand = max(largest_demand, work.unshipped[sink])
    for source in range(shape.n_sinks, shape.n_arcs + 1):
        supply += work.unshipped[source]
        largest_supply = max(largest_supply, work.unshipped[source])
    common, unit = _common_factor(demand, supply), 2 * shape.n_sources + 1
    per_demand, per_supply = supply // common, demand // common
    peaks = float(largest_demand) * per_demand + 1, float(largest_supply) * per_supply + 1
    if min(peaks) * unit * (1 << shape.slot_bits) >= flow_limit or max(peaks) * unit >= 2.0**62:
        return 0.0
    for sink in range(shape.n_sinks):
        work.unshipped[sink] *= per_demand * unit
    for source in range(shape.n_sinks, shape.n_arcs + 1):
        work.unshipped[source] = work.unshipped[source] * per_supply * unit + 1
    work.unshipped[shape.n_sinks - 1] += shape.n_sources
    return float(demand) * per_demand


@inlined
def fit_to_box(work: Workspace, shape: Shape) -> float:
    """Centre and scale the points, which makes every tolerance relative. Returns the scale."""
    left = right = work.x[0]
    bottom = top = work.y[0]
    for node in range(shape.n_arcs + 1):
        left, right = min(left, work.x[node]), max(right, work.x[node])
        bottom, top = min(bottom, work.y[node]), max(top, work.y[node])
    longer = max(max(right - left, top - bottom), 1e-290)
    width, height = (right - left) / longer, (top - bottom) / longer
    scale: float = DIAGONAL / longer / np.sqrt(max(width * width + height * height, 1.0))
    for node in range(shape.n_arcs + 1):
        work.rough_x[node] = work.x[node] = (work.x[node] - (left + right) / 2) * scale
        work.rough_y[node] = work.y[node] = (work.y[node] - (bottom + top) / 2) * scale
    return scale


@inlined
def cost_of(work: Workspace, source: int, sink: int) -> float:
    dx, dy = work.x[source] - work.x[sink], work.y[source] - work.y[sink]
    return float(np.sqrt(dx * dx + dy * dy))


@inlined
def total_cost(work: Workspace, shape: Shape) -> float:
    """Flow times cost over the tree, with the crumbs rounded away. No term is negative."""
    total, unit = 0.0, 2 * shape.n_sources + 1
    for slot in range(shape.n_arcs):
        mass = ((work.flow[slot] >> shape.slot_bits) + shape.n_sources) // unit
        total += mass * cost_of(work, work.source[slot], work.sink[slot])
    return total
