"""One round of peeling: Arnoldi on one power of M, for as long as that power pays."""

import math
from typing import NamedTuple

import numpy as np

from nbdask.arrays import Reals
from nbdask.lanes import WIDTH
from nbdask.spectral.arnoldi import Arnoldi, RitzValues
from nbdask.spectral.costs import PROJECTION_OVERHEAD, SMALLEST_BASIS, CostModel
from nbdask.spectral.deflation import LockedSpace
from nbdask.spectral.planning import Plan, extrapolate, plan
from nbdask.spectral.selection import Floor

_SAFETY = 1e3
"""A Ritz value counts as the largest one left only with this many residuals to spare."""
_STEPS_PER_LOOK = 6
"""Looks that no guess calls for take at most one part to this many of the time of steps."""
_LONG_BASIS = 24 * WIDTH
"""In a shorter one it is usual for nothing to converge between two looks."""


class Progress(NamedTuple):
    """How far a basis has come, in moduli of the power: as seen in a Schur form, or guessed."""

    powered: Reals
    n_converged: int
    ceiling: float


class Round:
    """Grows a Krylov space of (M / scale)^power outside the locked space."""

    def __init__(
        self, model: CostModel, locked: LockedSpace, floor: Floor, power: int, scale: float
    ) -> None:
        self._model, self._locked, self._floor = model, locked, floor
        self.power, self._scale = power, scale
        self._lowest = max(scale * math.exp(-model.depth / power), floor(np.empty(0)))
        stretches = locked.schedule(power, self._lowest)
        self._projected = sum(count + PROJECTION_OVERHEAD for count, _ in stretches if count)
        self._locked_logs = np.log(locked.estimates.moduli)
        self.seconds = 0.0

    def run(self, start: Reals, storage: Reals, seconds: float) -> Reals:
        """Iterate for at most about `seconds`, and return the converged Schur vectors as rows."""
        operator = self._locked.power(self.power, self._scale, self._lowest)
        self._arnoldi = arnoldi = Arnoldi(operator, start, storage, self._locked.sketch)
        while arnoldi.size < SMALLEST_BASIS:
            self._step()
        n_converged = 0
        while True:
            self._ritz = ritz = arnoldi.ritz_values(self._model.tolerance)
            self.seconds += self._model.look_seconds(arnoldi.size)
            self.moduli = self._unpower(ritz.moduli)
            seen = Progress(ritz.moduli, ritz.n_converged, _ceiling(ritz, ritz.n_converged))
            is_spent = arnoldi.is_full or self.seconds > seconds
            is_stalled = arnoldi.size >= _LONG_BASIS and 0 < ritz.n_converged <= n_converged
            n_converged = ritz.n_converged
            if is_spent or self._is_done(seen) or self._is_outdone(n_converged, is_stalled):
                return arnoldi.combine(ritz.coordinates)
            self._grow()

    def ceiling(self, count: int) -> float:
        """A modulus that only the first `count` values exceed, further copies of them aside."""
        return float(self._unpower(np.array(_ceiling(self._ritz, count))))

    def plan(self, count: int) -> Plan:
        """The ways on, with the first `count` values of the basis taken as converged."""
        logs, model = np.log(self._unpower(self._guess().powered)), self._model
        most = max(model.n_values + 1 - len(self._locked_logs), count + 1)
        logs = extrapolate(logs, most + model.capacity + 1, self.power)
        moduli = np.exp(logs[:most])
        n_wanted = max(int((moduli >= self._floor(moduli)).sum()), count) + 1
        basis = self.power, self._arnoldi.size, count
        return plan(model, logs, self._locked_logs, n_wanted, basis)

    def _step(self) -> None:
        self._model.check_growth(2 * WIDTH)
        self._arnoldi.extend()
        self.seconds += self._model.step_seconds(self.power, self._arnoldi.size, self._projected)

    def _grow(self) -> None:
        """Extend the basis until a look at its Ritz values is cheap, or likely to be the last."""
        arnoldi, last_look, last_plan = self._arnoldi, self.seconds, self._arnoldi.size
        while not arnoldi.is_full:
            self._step()
            looks = (self.seconds - last_look) / self._model.look_seconds(arnoldi.size)
            guess = self._guess()
            # After a wrong guess the next look waits, so that looks cannot outweigh the steps.
            if looks > _STEPS_PER_LOOK or (looks > 0.25 and self._is_done(guess)):
                return
            if arnoldi.size > 1.25 * last_plan + WIDTH:
                last_plan = arnoldi.size
                if self._is_outdone(guess.n_converged):
                    return

    def _guess(self) -> Progress:
        """The basis's own guess, which cannot see outliers, corrected by the last look."""
        powered, level = self._arnoldi.guess(self._model.tolerance)
        at_least = np.sort(self._ritz.moduli - self._ritz.residuals)[::-1]
        count = self._ritz.n_converged
        powered[: len(at_least)] = np.maximum(powered[: len(at_least)], at_least)
        powered[:count] = at_least[:count]
        powered = np.minimum.accumulate(powered)
        return Progress(powered, max(count, int((powered > level).sum())), level)

    def _is_done(self, progress: Progress) -> bool:
        """Whether the floor is reached, or the rest is drowned."""
        powered, count, ceiling = progress
        if count == len(powered) or powered[count] < powered[0] * math.exp(-self._model.depth):
            return True
        return bool(self._unpower(np.array(ceiling)) < self._floor(self._unpower(powered[:count])))

    def _is_outdone(self, count: int, is_stalled: bool = False) -> bool:
        """Whether locking `count` values and starting again would be quicker.

        A round is stalled if its basis is long, and no more has converged than at its last look.
        """
        ways = self.plan(count)
        is_higher = min(ways.next_power, self._model.highest_power) > 1.5 * self.power
        # Plans are rough, and a start that gains little is soon followed by another. But going on
        # may mean one more block and then that start, so a stalled round would always put it off.
        doubt = 0.0 if is_stalled and is_higher else self.seconds / 2
        return (count > 0 or is_higher) and ways.restarting + doubt < ways.going_on

    def _unpower(self, powered: Reals) -> Reals:
        return self._scale * np.maximum(powered, 1e-300) ** (1 / self.power)


def _ceiling(ritz: RitzValues, count: int) -> float:
    """Krylov spaces find larger values first, so nothing hides above one that has converged."""
    if count == len(ritz.moduli):
        return float(ritz.moduli[-1])
    settled = ritz.moduli[count] + _SAFETY * ritz.residuals[count]
    if count:
        settled = min(settled, ritz.moduli[count - 1])
    elif settled > 2 * ritz.moduli[0]:
        settled = max(settled, _SAFETY * ritz.moduli[0])
    return float(max(settled, (ritz.moduli + ritz.residuals)[count:].max()))
