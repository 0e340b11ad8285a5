"""The leading eigenvalues of a large pencil, peeled off in rounds.

The cut lies on a circle, and zᵖ is the ideal filter for a disc. So each round runs block Arnoldi
on a power of M, where cheap sparse products do the work of costly orthogonalisation. A power
drowns small eigenvalues under large ones, so a round locks what it can resolve, and the next one
starts below that with a power that suits the spectrum there.

Every round starts from fresh random vectors, and a block finds a repeated eigenvalue as often
as it has vectors. A value that fills the block is therefore looked for again.
"""

import math

import numpy as np

from nbdask.lanes import WIDTH
from nbdask.spectral.costs import CostModel
from nbdask.spectral.deflation import LockedSpace
from nbdask.spectral.estimates import Estimates, Leading
from nbdask.spectral.pencil import Pencil
from nbdask.spectral.rounds import Round
from nbdask.spectral.selection import TIE, Floor
from nbdask.spectral.sketching import Sketch

_MOST_IDLE_ROUNDS = 12
_MOST_TIES = 4000


def peel(pencil: Pencil, floor: Floor, model: CostModel, seconds: float) -> Leading | None:
    """Lower the frontier until it is under the floor.

    The answer is None where that would take more than the modelled `seconds`, or where moduli
    lie too close together for any power to tell them apart.
    """
    random = np.random.default_rng(0)
    sketch = Sketch(2 * pencil.n_nodes, model.capacity, random)
    locked = LockedSpace(pencil, sketch, model.n_values + 6 * WIDTH)
    storage = np.empty((model.capacity, 2 * pencil.n_nodes))

    # A few values lie in a narrow band, which a higher power resolves in fewer steps.
    power, scale = 13 if model.n_values <= WIDTH else 5, float(pencil.excess.mean())
    frontier, idle_rounds, seconds_left = math.inf, 0, seconds
    while seconds_left > 0 and idle_rounds < _MOST_IDLE_ROUNDS:
        attempt = Round(model, locked, _floor_beside(locked.estimates, floor), power, scale)
        start = random.random((WIDTH, 2 * pencil.n_nodes)) - 0.5
        vectors = attempt.run(start, storage, seconds_left)
        model.check_growth(len(vectors))
        found = locked.lock(vectors, model.tolerance)
        repeated = _largest_to_fill_block(found)
        frontier = min(frontier, max(attempt.ceiling(len(found)), repeated))
        if frontier < _floor_beside(locked.estimates, floor)(np.empty(0)):
            return Leading(locked.estimates, frontier, locked.vector)
        ways = attempt.plan(len(found))
        is_full = len(attempt.moduli) > model.capacity - 2 * WIDTH
        is_flat = is_full and not len(vectors) and power > 0.9 * model.highest_power
        # The time spent is lost either way, so a plan need only beat the whole of `seconds`.
        if is_flat or ways.restarting > seconds or len(locked) > model.n_values + _MOST_TIES:
            break

        scale = max(float(attempt.moduli[min(len(found), len(attempt.moduli) - 1)]), repeated)
        # Vectors that converged but could not be locked were merged or blurred by this power.
        wanted = power / 2 if len(vectors) > len(found) == 0 else ways.next_power
        power = _other_prime(min(wanted, 32 * power, model.highest_power), power)
        idle_rounds = 0 if len(found) else idle_rounds + 1
        seconds_left -= attempt.seconds
    return None


def _floor_beside(known: Estimates, floor: Floor) -> Floor:
    """The floor with these values found too, lowered by what their errors could hide."""
    moduli, margin = known.moduli, 1 - known.reach
    return lambda others: floor(np.append(moduli, others)) * margin


def _largest_to_fill_block(found: Estimates) -> float:
    """The largest modulus of a value that was found as often as a block allows, or 0."""
    reach = TIE + found.reach
    copies = (np.abs(found.values[:, None] - found.values) <= reach * found.moduli).sum(axis=0)
    return float(found.moduli[copies >= WIDTH].max(initial=0)) * (1 + reach)


def _other_prime(target: float, last: int) -> int:
    """The largest odd prime up to `target` other than `last`, or else 1.

    A graph of period d has each eigenvalue turned by every d-th root of unity, and a power that
    shares a factor with d would merge them.
    """
    for candidate in range(int(target) - 1 | 1, 2, -2):
        is_prime = all(candidate % factor for factor in range(3, math.isqrt(candidate) + 1, 2))
        if is_prime and candidate != last:
            return candidate
    return 1
