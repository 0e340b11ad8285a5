"""An optimal transport plan itself, where the kernel gives only its cost."""

import warnings
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from nbdask.arrays import Array, Complexes, Reals
from nbdask.errors import ConvergenceError, TooLargeError

_MAX_CELLS = 1 << 25
_PIVOTS_PER_NODE = 10_000
_OPTIMAL = 1
_ROUNDING = 1e-14
"""A share of mass this small is left over from sums that should have cancelled."""


class Moves(NamedTuple):
    sources: Complexes
    targets: Complexes
    masses: Reals


def optimal_moves(first: tuple[Complexes, Reals], second: tuple[Complexes, Reals]) -> Moves:
    """The cheapest way to turn one folded set of points with masses into another, of mass 1."""
    (sources, supply), (targets, demand) = _folded(*first), _folded(*second)
    flows = optimal_flows(sources, supply, targets, demand)
    rows, columns = np.nonzero(flows > _ROUNDING)
    return Moves(sources[rows], targets[columns], flows[rows, columns])


def optimal_flows(sources: Complexes, supply: Array, targets: Complexes, demand: Array) -> Reals:
    """The share of the mass that goes from each source to each target, by POT."""
    problem = f"transport between {len(supply):,} and {len(demand):,} values"
    if len(supply) * len(demand) > _MAX_CELLS:
        raise TooLargeError(f"{problem} is too large for POT: lower the rank")
    costs = np.abs(sources[:, None] - targets)
    costs /= costs.max() or 1.0  # POT's tolerances are absolute.
    masses = supply / supply.sum(), demand / demand.sum()
    limit = _PIVOTS_PER_NODE * (len(supply) + len(demand))
    flows, log = _pot().emd(*masses, costs, numItermax=limit, log=True)
    # At its limit POT only warns, and returns a plan all the same.
    if log["result_code"] != _OPTIMAL:
        raise ConvergenceError(f"{problem} did not converge")
    return np.asarray(flows)


@cache
def _pot() -> Any:
    """Imported once, because changing the warning filters is not safe among threads."""
    with warnings.catch_warnings(action="ignore", category=SyntaxWarning):  # In its docstrings.
        import ot
    return ot


def _folded(points: Complexes, masses: Reals) -> tuple[Complexes, Array]:
    distinct, place = np.unique(points.real + 1j * np.abs(points.imag), return_inverse=True)
    return distinct, np.bincount(place, masses)
