"""The definitions, written plainly on NetworkX and dense LAPACK, to check the solver against.

LAPACK takes a minute on the hard graphs, so its answers are kept under a hash of each matrix. Any
other matrix is solved on the spot. ``python -m tests.spectral.oracle`` computes them all again.
"""

import hashlib
from pathlib import Path

import networkx as nx
import numpy as np
from scipy.optimize import linear_sum_assignment

from tests.spectral.graphs import HARD_GRAPHS

KEPT = Path(__file__).with_name("dense_eigenvalues.npz")


def dense_eigenvalues(graph):
    matrix = _ihara_matrix(graph)
    with np.load(KEPT) as kept:
        upper = kept.get(_key(matrix))
    upper = _upper_eigenvalues(matrix) if upper is None else upper
    return np.append(upper, upper[upper.imag > 0].conj())


def _ihara_matrix(graph):
    adjacency = nx.to_numpy_array(nx.k_core(graph, 2), weight=None)
    identity = np.eye(len(adjacency))
    return np.block([[adjacency, identity - np.diag(adjacency.sum(1))], [identity, 0 * identity]])


def _upper_eigenvalues(matrix):
    values = np.linalg.eigvals(matrix).astype(complex)
    return values[values.imag >= 0]


def _key(matrix):
    return hashlib.sha256(matrix.astype("<i4")).hexdigest()[:32]


def cut(values, rank, max_rank=300):
    runs = []
    for value in sorted(values, key=abs, reverse=True):
        if not runs or abs(value) < abs(runs[-1][-1]) * (1 - 1e-6):
            runs.append([])
        runs[-1].append(value)
    ordered = [value for run in runs for value in sorted(run, key=lambda value: -value.real)]
    if rank == "rho":
        threshold = abs(ordered[0]) ** 0.5 * (1 + 1e-6)
        return [value for value in ordered if abs(value) > threshold][:max_rank] or ordered[:1]
    return ordered if rank == "all" else ordered[:rank]


def assert_same_values(found, expected, tolerance=1e-6):
    """Equal as multisets once folded, to a relative tolerance."""
    assert len(found) == len(expected)
    found, expected = (np.real(part) + 1j * np.abs(np.imag(part)) for part in (found, expected))
    gaps = np.abs(found[:, None] - expected) / np.abs(expected)
    assert gaps[linear_sum_assignment(gaps)].max() < tolerance


if __name__ == "__main__":
    matrices = (_ihara_matrix(make()) for make in HARD_GRAPHS.values())
    np.savez_compressed(KEPT, **{_key(matrix): _upper_eigenvalues(matrix) for matrix in matrices})
