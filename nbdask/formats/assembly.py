"""From records to a graph: choose edges, drop repeats, keep a component."""

import numpy as np

from nbdask.arrays import Integers, Reals
from nbdask.csr import compress
from nbdask.errors import InputError
from nbdask.formats.limits import check_size
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records
from nbdask.graph import Dropped, Graph
from nbdask.phrases import counted

NEARLY_FULL = 0.95
"""Rounding leaves a few zeros even in a table of correlations."""
SMALLEST_FULL_LIST = 10
"""Fewer nodes than this, listed edge by edge, may well be a clique on purpose."""


def assemble(records: Records, name: str, options: ReadOptions) -> Graph:
    """Build the graph, using up `records.ends`, and note there what the options removed."""
    check_size(len(records.labels), len(records.ends))
    ends = np.require(records.ends, np.int32, ["C", "W"])
    chosen = _heaviest_pairs(records, options) if options.chooses_by_weight else None
    indptr, indices, repeated, loops = compress(ends, len(records.labels))
    if chosen is not None:
        records.removed.append(counted(len(indices) // 2 - len(chosen), "lighter edge"))
        indptr, indices, _, _ = compress(chosen, len(records.labels))
    else:
        refuse_full_weights(records, len(indices) // 2)
    dropped = Dropped(repeated, loops, records.directed, records.weighted)
    graph = Graph(indptr, indices, records.labels, name, dropped, records.metadata)
    return keep_largest_component(graph, records.removed) if options.largest_component else graph


def keep_largest_component(graph: Graph, removed: list[str]) -> Graph:
    """The component with the most nodes; of several such, the one with the most edges."""
    from scipy.sparse.csgraph import connected_components

    count, component = connected_components(graph.to_scipy(), directed=False)
    if count < 2:
        return graph
    sizes, volumes = np.bincount(component), np.bincount(component, graph.degrees)
    kept = graph.subgraph(component == np.lexsort((-volumes, -sizes))[0])
    removed.append(f"{counted(graph.n_nodes - kept.n_nodes, 'node')} of smaller components")
    return kept


def _possible_pairs(records: Records) -> int:
    if records.declared_pair_count:
        return records.declared_pair_count
    n_nodes = len(records.labels)
    return records.n_left * (n_nodes - records.n_left) or n_nodes * (n_nodes - 1) // 2


def refuse_full_weights(records: Records, n_edges: int) -> None:
    """Raise where dropping the weights would leave the complete graph."""
    smallest, share = (3, NEARLY_FULL) if records.from_matrix else (SMALLEST_FULL_LIST, 1)
    n_nodes = len(records.labels)
    # More records than a matrix has cells are a log, whose third column is no weight.
    if (
        not records.weighted
        or records.uniform
        or n_nodes < smallest
        or len(records.ends) > n_nodes**2
    ):
        return
    if records.weights is not None and (records.weights == records.weights[:1]).all():
        return
    if n_edges >= share * (records.known_pair_count or _possible_pairs(records)):
        raise InputError(
            "(nearly) every pair has a weight, so this would be the complete graph: "
            "choose edges with --min-weight or --density"
        )


def _heaviest_pairs(records: Records, options: ReadOptions) -> Integers:
    pairs, weights = _pair_weights(records)
    floor = -np.inf if options.min_weight is None else options.min_weight
    keep = weights >= floor
    if options.density is not None:
        wanted = round(options.density * _possible_pairs(records))
        if wanted < keep.sum():
            # Splitting a tie would make the graph depend on its labels.
            keep = weights >= np.partition(weights, -wanted)[-wanted] if wanted else keep & False
            if extra := int(keep.sum()) - wanted:
                records.notes.append(f"ties in weight add {counted(extra, 'edge')} to --density")
    return np.column_stack([pairs[keep] >> 32, pairs[keep] & 0xFFFFFFFF]).astype(np.int32)


def _pair_weights(records: Records) -> tuple[Integers, Reals]:
    """Records in one direction add up, and a pair weighs as much as its heavier direction."""
    weights = records.weights
    if weights is None or (len(weights) and np.isnan(weights).all()):
        raise InputError("--min-weight and --density need weights, and this input has none")
    proper = records.ends[:, 0] != records.ends[:, 1]
    if missing := np.isnan(weights[proper]).sum():
        raise InputError(f"edges cannot be chosen by weight: {missing:,} of them have none")
    sources, targets = records.ends[proper].astype(np.int64).T
    keys = np.minimum(sources, targets) << 32 | np.maximum(sources, targets)
    arcs, arc_of_record = np.unique(keys << 1 | (sources > targets), return_inverse=True)
    totals = np.bincount(arc_of_record, weights[proper])
    firsts = np.flatnonzero(np.diff(arcs >> 1, prepend=-1))
    return arcs[firsts] >> 1, np.maximum.reduceat(totals, firsts)
