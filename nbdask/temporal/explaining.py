"""Why a window stands out: the eigenvalues that moved, and who carries them, by NBED."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from statistics import median
from typing import Any, NamedTuple

import numpy as np

from nbdask.arrays import Complexes, Reals
from nbdask.errors import ConvergenceError, TooLargeError
from nbdask.graph import Graph
from nbdask.spectral import compute_embedding, cone
from nbdask.spectral.selection import Selection
from nbdask.temporal.alerts import Eigenvalue, Person, Reason, Tie
from nbdask.temporal.signals import Signals

_LEAST_DEVIATION = 2.0
_RANKS, _DIMENSIONS = 10, 4
_PEERS_EMBEDDED = 3
_EIGENVALUES_SHOWN, _SHOWN, _NAMED = 5, 12, 3
_MINOR = 0.2
"""A summary leaves out those whose weight moved less than this share of the first one's."""
_PHRASES = {
    "edges": "{:,.0f} edges (usually {:,.0f})",
    "lambda1": "λ₁ is {:.2f} (usually {:.2f})",
    "shape": "the spectrum is {:.2f} from earlier ones (usually {:.2f})",
    "new_ties": "{:,.0f} new ties (usually {:,.0f})",
    "new_hub": "{hub} has {:,.0f} new contacts (usually at most {:,.0f})",
    "new_cycles": "new ties form {:,.0f} cycles (usually {:,.0f})",
    "new_triangles": "new ties form {:,.0f} triangles (usually {:,.0f})",
}


class Snapshot(NamedTuple):
    graph: Graph
    spectrum: Complexes
    """Empty where the solver failed."""
    signals: Reals


class _Shares(NamedTuple):
    lambda1: float
    people: dict[str, float]
    edges: dict[tuple[str, str], float]


@dataclass(frozen=True)
class Explanation:
    """The fields of an `Alert` that explain it."""

    summary: str
    reasons: list[Reason]
    eigenvalues: list[Eigenvalue]
    people: list[Person]
    edges: list[Tie]


def explain(
    window: Snapshot, peers: Sequence[Snapshot], deviations: Reals, hub: str
) -> Explanation:
    """Compare a window with its peers, in order of time. `hub` has most of its new ties."""
    usual = np.median([peer.signals for peer in peers], axis=0)
    columns = window.signals.tolist(), usual.tolist(), deviations.tolist()
    ranked = sorted(map(Reason, Signals._fields, *columns), key=lambda one: -abs(one.deviation))
    # Where old ties are missing, new ones gain in share though there are no more of them.
    reasons = [
        one
        for one in ranked
        if abs(one.deviation) >= _LEAST_DEVIATION and (one.value > one.usual or one.deviation < 0)
    ] or ranked[:1]
    people, edges = _carriers(window, peers, reasons[0])
    phrases = (_phrase(reason, hub) for reason in reasons[:_NAMED])
    moves = {person.name: abs(person.weight - person.usual) for person in people[:_NAMED]}
    names = ", ".join(name for name in moves if moves[name] >= _MINOR * max(moves.values()))
    role = "most missed" if reasons[0].deviation < 0 else "most involved"
    summary = "; ".join([*phrases, *[f"{role}: {names}"] * bool(names)])
    moved = _moved(window.spectrum, [peer.spectrum for peer in peers])
    return Explanation(summary, reasons, moved, people, edges)


def _phrase(reason: Reason, hub: str) -> str:
    text = _PHRASES[reason.signal]
    text = text.replace("s (usually", " (usually") if reason.value == 1 else text
    return text.format(reason.value, reason.usual, hub=hub)


def _moved(spectrum: Complexes, others: Sequence[Complexes]) -> list[Eigenvalue]:
    """A spectrum says only of the places past its end that they are smaller than its last."""
    moduli = [np.abs(other) for other in others if len(other)]
    moves = []
    for place, value in enumerate(spectrum[:_RANKS].tolist() if moduli else []):
        known = [one[place] if one[0] else 0.0 for one in moduli if place < len(one) or not one[0]]
        usual = float(median(known)) if 2 * len(known) > len(moduli) else None
        ceiling = median(one[-1] for one in moduli)
        move = abs(value) - ceiling if usual is None else abs(abs(value) - usual)
        if move > 1e-6:
            moves.append((move, Eigenvalue(place + 1, value.real, value.imag, abs(value), usual)))
    return [one for _, one in sorted(moves, key=lambda pair: -pair[0])[:_EIGENVALUES_SHOWN]]


def _carriers(
    window: Snapshot, peers: Sequence[Snapshot], lead: Reason
) -> tuple[list[Person], list[Tie]]:
    """Who gained most weight, or lost most if volume fell, in the view that shows `lead` best."""
    snapshots = [window, *peers[-_PEERS_EMBEDDED:]]
    graphs, dimensions = [one.graph for one in snapshots], [1] * len(snapshots)
    if lead.signal.startswith("new_"):
        seen = Counter(pair for peer in peers for pair in _pairs(peer.graph))
        graphs = [_rare_part(graph, seen, int(at > 0)) for at, graph in enumerate(graphs)]
    elif lead.signal != "edges":
        dimensions = [min(len(one.spectrum), _DIMENSIONS) or 1 for one in snapshots]
    # Leaves are shaved, so only a cone sees a mailing, or mail that is missing.
    is_coned = lead.signal in ("edges", "new_hub")
    views = [_shares(*view, is_coned) for view in zip(graphs, dimensions, strict=True)]
    # A large share of a small eigenvalue is no great weight.
    scales = [view.lambda1 / max(1, *(other.lambda1 for other in views)) for view in views]
    sign = 1 if lead.deviation > 0 else -1
    own, *others = (
        dict(zip(one.graph.labels.tolist(), one.graph.degrees.tolist(), strict=True))
        for one in (window, *peers)
    )
    movers = (
        Person(name, weight, usual, own.get(name, 0), median(x.get(name, 0) for x in others))
        for name, weight, usual in _changes([view.people for view in views], scales, sign)
    )
    # Weight also falls for those who were as busy as ever, when their contacts were not.
    missed = (one for one in movers if sign > 0 or one.contacts < one.usual_contacts)
    people = list(islice(missed, _SHOWN))
    ties = _changes([view.edges for view in views], scales, sign)[:_SHOWN]
    return people, [Tie(source, target, weight, usual) for (source, target), weight, usual in ties]


def _pairs(graph: Graph) -> list[tuple[str, str]]:
    """Labels are in order in every window, so an edge is always the same pair."""
    return list(zip(*graph.labels[graph.edges].T.tolist(), strict=True))


def _rare_part(graph: Graph, seen: Counter[tuple[str, str]], most: int) -> Graph:
    is_rare = np.array([seen[pair] <= most for pair in _pairs(graph)], np.bool_)
    sources, targets = graph.edges[is_rare].T
    rare = Graph.from_edges(sources, targets, graph.labels)
    return rare.subgraph(rare.degrees > 0)


def _shares(graph: Graph, dimensions: int, is_coned: bool) -> _Shares:
    """Shares of the nodes and of the edges, in eigenvectors weighted as `nbd-smooth` weighs."""
    try:
        embedding = compute_embedding(cone(graph) if is_coned else graph, dimensions)
    except (ConvergenceError, TooLargeError):
        return _Shares(0, {}, {})  # The alert matters more than its explanation.
    if embedding.status != "ok":
        return _Shares(0, {}, {}) if is_coned else _shares(graph, 1, True)
    moduli = np.nan_to_num(np.abs(embedding.eigenvalues))
    masses = np.maximum(moduli - Selection().threshold(moduli[0]), 1e-12)
    by_edge = embedding.undirected()[1] ** 2 @ np.tile(masses, 2)
    edges = by_edge[embedding.graph.edges[:, 1] < graph.n_nodes]
    # Sums of moduli would spread a hub's weight thinly over its leaves; sums of squares do not.
    nodes = np.bincount(graph.edges.ravel(), np.repeat(edges, 2), graph.n_nodes)
    return _Shares(
        float(moduli[0]),
        dict(zip(graph.labels.tolist(), (nodes / nodes.sum()).tolist(), strict=True)),
        dict(zip(_pairs(graph), (edges / edges.sum()).tolist(), strict=True)),
    )


def _changes(
    shares: Sequence[dict[Any, float]], scales: Sequence[float], sign: int
) -> list[tuple[Any, float, float]]:
    """The rises or falls from the median of the others to the first, the largest first."""
    keys = list(shares[0] if sign > 0 else {key for other in shares[1:] for key in other})
    weights = np.array([[one.get(key, 0.0) for key in keys] for one in shares]).T * scales
    rows = zip(
        keys, weights[:, 0].tolist(), np.median(weights[:, 1:], axis=1).tolist(), strict=True
    )
    changed = [row for row in rows if sign * (row[1] - row[2]) > 1e-9]
    return sorted(changed, key=lambda row: (round(sign * (row[2] - row[1]), 9), row[0]))
