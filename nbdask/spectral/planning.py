"""Which powers of M reach the floor soonest, given a guess at the moduli on the way.

Under the power p, a block that adds values lying d below another in log-modulus shrinks that
one's residual by e^(p·d). So a value has converged once the basis reaches far enough past it, by
a *lag* that follows from the moduli. A higher power shortens the lag, but costs more products and
resolves a shallower band. The cheapest series of rounds is found by dynamic programming.
"""

import math
from typing import NamedTuple

import numpy as np

from nbdask.arrays import Integers, Reals
from nbdask.lanes import WIDTH
from nbdask.spectral.arnoldi import GUESS_MARGIN
from nbdask.spectral.costs import PROJECTION_OVERHEAD, SMALLEST_BASIS, Amount, CostModel

_STOPS = np.linspace(0, 1, 9)
"""Where a round may end, as shares both of the values wanted and of their drop in modulus."""
_LAGS = np.unique(np.round(1.35 ** np.arange(40)).astype(np.int64))
"""In blocks."""
_HEADROOM = 1.2
"""A power that is too low costs far more than one that is too high."""
_GROWTH_BETWEEN_PROJECTIONS = 16
"""The logarithm of how far a locked vector's errors grow before they are projected out."""


class Plan(NamedTuple):
    """The two ways on from a basis under way, each to the floor and in modelled seconds."""

    going_on: float
    restarting: float
    """After locking what has converged."""
    next_power: float


def plan(
    model: CostModel, logs: Reals, locked_logs: Reals, n_wanted: int, basis: tuple[int, int, int]
) -> Plan:
    """Plan for the first `n_wanted` of these log-moduli, which go on for a full basis more.

    `basis` is the power, the size and the number of converged values of the one under way.
    """
    power, size, n_converged = basis
    stops = _stops(logs, n_converged, n_wanted)
    starts, ends = stops[:-1], stops[1:]
    sums = np.append(0, np.cumsum(logs))
    lags = np.arange(WIDTH, model.capacity - WIDTH, WIDTH)
    # By end and lag: the lowest power at which the values up to that end converge.
    drops = lags * logs[ends - 1, None] - (sums[ends[:, None] + lags] - sums[ends, None])
    powers = np.maximum(
        -WIDTH * math.log(model.tolerance * GUESS_MARGIN) / np.maximum(drops, 1e-12), 1
    )

    def projected(start: Amount, power: Amount) -> Amount:
        """Each locked vector goes once a step, and again whenever its errors have grown."""
        count, highest = len(locked_logs) + start, locked_logs.max(initial=logs[0])
        heights = locked_logs.sum() + sums[start] - count * logs[start]
        heights = heights + PROJECTION_OVERHEAD * (highest - logs[start])
        return count + power * heights / _GROWTH_BETWEEN_PROJECTIONS

    # By start, end and lag.
    tried = _LAGS[len(lags) >= _LAGS] - 1
    start, power_of = starts[:, None, None], powers[:, tried]
    counts = np.maximum(ends[:, None] - start, 1)
    bands = power_of * (logs[start] - logs[ends - 1, None]) / model.depth
    n_rounds = np.ceil(np.maximum(bands, counts / (model.capacity - WIDTH - lags[tried])))
    sizes = np.maximum(counts / n_rounds + lags[tried], SMALLEST_BASIS)
    steps = sizes / WIDTH * model.step_seconds(power_of, sizes / 2, projected(start, power_of))
    seconds = n_rounds * (
        steps + model.look_seconds(sizes) + model.lock_seconds(sizes, counts / n_rounds)
    )
    legs, to_go = seconds.min(axis=2), np.zeros(len(stops))
    for stop in reversed(range(len(starts))):
        to_go[stop] = (legs[stop, stop:] + to_go[stop + 1 :]).min()
    first_end = (legs[0] + to_go[1:]).argmin()
    next_power = _HEADROOM * power_of[first_end, seconds[0, first_end].argmin()]

    sizes = np.maximum(ends + WIDTH * (1 + (powers > power).sum(axis=1)), size + WIDTH)
    steps = (
        (sizes - size) / WIDTH * model.step_seconds(power, (size + sizes) / 2, projected(0, power))
    )
    going_on = steps + model.look_seconds(sizes) + model.lock_seconds(sizes, ends) + to_go[1:]
    is_in_reach = (sizes < model.capacity - WIDTH) & (
        power * (logs[0] - logs[ends - 1]) <= model.depth
    )
    restarting = model.lock_seconds(size, n_converged) + to_go[0]
    return Plan(going_on[is_in_reach].min(initial=math.inf), restarting, next_power)


def extrapolate(logs: Reals, length: int, power: int) -> Reals:
    """Log-moduli that a basis has seen under this power, continued to the given length.

    Spectra grow denser inwards, about as if they fell with the square root of the position.
    """
    size, half = len(logs), len(logs) // 2
    # A drop under this is one that the basis is too small to have shown.
    drop = max(logs[half] - logs[-1], 0.6 * WIDTH / (size * power))
    further = (np.sqrt(np.arange(size + 1, length + 1)) - size**0.5) / (size**0.5 - half**0.5)
    return np.append(logs, logs[-1] - drop * further)


def _stops(logs: Reals, first: int, last: int) -> Integers:
    levels = logs[first] + _STOPS * (logs[last - 1] - logs[first])
    by_level = np.searchsorted(-logs, -levels, side="right").clip(first, last)
    return np.union1d(by_level, np.round(first + _STOPS * (last - first)).astype(np.int64))
