"""Exact counts of non-backtracking cycles.

The top left block of B′ᵏ is the symmetric matrix Pₖ = A Pₖ₋₁ − Q Pₖ₋₂, with Q = D − I. So
tr(B′ᵏ) = tr(Pₖ) − tr(Q Pₖ₋₂), and Pₐ₊ᵦ = Pₐ Pᵦ − Pₐ₋₁ Q Pᵦ₋₁ gives both from walks of half the
length. The counts outgrow 64 bits, so they are taken modulo several numbers and recombined.
"""

import math
from collections.abc import Iterator

import numpy as np

from nbdask.arrays import Booleans, Integers
from nbdask.checks import check_range
from nbdask.compiled import kernel
from nbdask.graph import Graph
from nbdask.spectral.shaving import shave

_STARTS = 16
"""Start nodes that walk together, so that the inner loops vectorise."""
_ARCS_PER_CALL = 2**28
_LARGEST_MODULUS = 2**29
"""Small enough that a sum of `_STARTS` products of residues fits in 63 bits."""


def cycle_counts(graph: Graph, max_length: int) -> dict[int, int]:
    """tr(Bᵏ) for k = 1 to `max_length`."""
    check_range("max_length", max_length, 1, whole=True)
    core, max_length = shave(graph), int(max_length)
    lengths = range(1, max_length + 1)
    counts, known_modulo = dict.fromkeys(lengths, 0), 1
    for modulus in _coprime_moduli(_walk_bits(core, max_length)):
        plain, weighted = _compute_traces(core, max_length, modulus).tolist()
        for k in lengths:
            trivial = 2 * (core.n_edges - core.n_nodes) * (k % 2 == 0)
            residue = plain[k] - (weighted[k - 2] if k > 1 else 0) + trivial
            step = (residue - counts[k]) * pow(known_modulo, -1, modulus) % modulus
            counts[k] += step * known_modulo
        known_modulo *= modulus
    return counts


def _compute_traces(core: Graph, max_length: int, modulus: int) -> Integers:
    """Sum `_traces` over ranges of start nodes, so that signal handlers run between the calls."""
    traces = np.zeros((2, max_length + 1), np.int64)
    traces[:, 0] = core.n_nodes, 2 * core.n_edges - core.n_nodes
    # Each call initialises its workspace, which costs as much as one batch of short walks.
    batch_count = max(16, _ARCS_PER_CALL // (max_length * max(1, len(core.indices))))
    for start in range(0, core.n_nodes, batch_count * _STARTS):
        stop = min(start + batch_count * _STARTS, core.n_nodes)
        traces += _traces(core.indptr, core.indices, start, stop, max_length, modulus)
    return traces % modulus


def _walk_bits(core: Graph, length: int) -> float:
    """log₂ of the number of walks of this length, which bounds every count."""
    if not core.n_nodes:
        return 0.0
    adjacency, walks, bits = core.to_scipy(), np.ones(core.n_nodes), 0.0
    for _ in range(length):
        walks = adjacency @ walks
        bits += math.log2(walks.sum())
        walks /= walks.sum()
    return bits


def _coprime_moduli(bits: float) -> Iterator[int]:
    product, candidate = 1, _LARGEST_MODULUS
    while math.log2(product) < bits:
        if math.gcd(product, candidate) == 1:
            product *= candidate
            yield candidate
        candidate -= 1


@kernel
def _traces(
    indptr: Integers, indices: Integers, start: int, stop: int, max_length: int, modulus: int
) -> Integers:
    """The terms of tr(Pₖ) and tr(Q Pₖ) from nodes `start` to `stop`, for k = 1 to `max_length`."""
    n = len(indptr) - 1
    excess = indptr[1:] - indptr[:-1] - 1
    traces = np.zeros((2, max_length + 1), np.int64)
    # Columns of three successive Pₖ. Only the rows that the walks have reached are touched.
    walks = np.zeros((3, n, _STARTS), np.int64)
    reached, is_reached = np.empty(n, np.int64), np.zeros(n, np.bool_)
    for first in range(start, stop, _STARTS):
        count = min(_STARTS, stop - first)
        weights = np.zeros(_STARTS, np.int64)
        for lane in range(count):
            node = first + lane
            reached[lane], is_reached[node], walks[0, node, lane] = node, True, 1
            weights[lane] = excess[node] % modulus
        for half in range(1, (max_length + 1) // 2 + 1):
            new, last, older = walks[half % 3], walks[(half + 2) % 3], walks[(half + 1) % 3]
            for node in reached[:count]:
                for lane in range(_STARTS):
                    new[node, lane] = 0
            count = _spread(indptr, indices, last, new, reached, is_reached, count)
            diagonals = _finish_step(excess, reached[:count], new, last, older, modulus)
            for k in range(2 * half - 1, min(2 * half, max_length) + 1):
                diagonal = diagonals[1 - k % 2]
                traces[0, k] = (traces[0, k] + diagonal.sum()) % modulus
                traces[1, k] = (traces[1, k] + (weights * diagonal).sum()) % modulus
        for node in reached[:count]:
            walks[:, node], is_reached[node] = 0, False
    return traces


@kernel
def _spread(
    indptr: Integers,
    indices: Integers,
    last: Integers,
    new: Integers,
    reached: Integers,
    is_reached: Booleans,
    count: int,
) -> int:
    """Add A·last to `new`, and return how many nodes are reached by then."""
    for node in reached[:count]:
        source = last[node]
        for neighbour in indices[indptr[node] : indptr[node + 1]]:
            if not is_reached[neighbour]:
                reached[count], is_reached[neighbour] = neighbour, True
                count += 1
            target = new[neighbour]
            for lane in range(len(source)):
                target[lane] += source[lane]
    return count


@kernel
def _finish_step(
    excess: Integers, rows: Integers, new: Integers, last: Integers, older: Integers, modulus: int
) -> Integers:
    """Turn A·Pₕ₋₁ into Pₕ, and return the start nodes' diagonal entries of P₂ₕ₋₁ and P₂ₕ."""
    diagonals = np.zeros((2, _STARTS), np.int64)
    for done, node in enumerate(rows):
        for lane in range(_STARTS):
            value = _reduce(new[node, lane] - excess[node] * older[node, lane], modulus)
            returning = _reduce(excess[node] * last[node, lane], modulus)
            new[node, lane] = value
            diagonals[0, lane] += value * last[node, lane] - returning * older[node, lane]
            diagonals[1, lane] += value * value - returning * last[node, lane]
        if done % _STARTS == 0:
            diagonals %= modulus
    return diagonals % modulus


@kernel
def _reduce(value: int, modulus: int) -> int:
    return value if 0 <= value < modulus else value % modulus
