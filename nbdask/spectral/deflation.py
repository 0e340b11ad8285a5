"""The invariant subspace found so far, and powers of M that keep out of it.

M is self-adjoint for J, so projecting J-orthogonally removes the locked eigenvectors themselves.
What is left of them is of second order in their error, which lets a power run many steps between
projections, and the vectors found later are eigenvectors of M as they stand.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy import linalg

from nbdask.arrays import Complexes, Reals
from nbdask.lanes import WIDTH
from nbdask.spectral.blocks import add_to_lanes, lane_overlaps
from nbdask.spectral.estimates import ROUNDING, Estimates, assess
from nbdask.spectral.pencil import Pencil
from nbdask.spectral.sketching import Sketch

Schedule = list[tuple[int, int]]
"""A power in stretches: how many leading vectors to project out, then how many steps to take."""

_LEAK = 1e-3
"""How large a locked direction may grow, beside the wanted ones, before it is projected out."""
_LEAST_PAIRING = 1e-4
"""J is nearly singular on part of a Jordan chain, so such a part waits for the rest."""
_SLACK = 30
"""A vector may be this much less accurate under M than it was under the power."""
_ASSESSED_ENTRIES = 2**19
"""Of all the vectors that are assessed at once, to bound the temporaries."""


class LockedSpace:
    """Panels of vectors, one for each round, with larger eigenvalues in earlier panels.

    A panel V satisfies M·V = V·T, so its lower halves are S·X·T⁻¹ for its upper halves X. Only X
    is kept, as totals over classes, which halves the memory and the traffic of a projection.
    """

    def __init__(self, pencil: Pencil, sketch: Sketch, room: int) -> None:
        """`room` is the number of vectors that can be locked without copying the others."""
        self._pencil, self.sketch = pencil, sketch
        self._totals = np.empty((room, pencil.n_nodes))
        self._weights = np.stack([1 / pencil.sizes, pencil.excess / pencil.sizes])
        self._inverse_action = self._inverse_pairing = self._coordinates = np.empty((0, 0))
        self._panels: list[Estimates] = []
        self.estimates = Estimates.exact(np.empty(0))

    def __len__(self) -> int:
        return len(self._inverse_action)

    def lock(self, vectors: Reals, tolerance: float) -> Estimates:
        """Lock as many leading rows as span an invariant subspace of M, and return their values.

        The rows come from a power of M, whose invariant subspaces need not be those of M.
        """
        n, nothing = self._pencil.n_nodes, Estimates.exact(np.empty(0))
        if not len(vectors):
            return nothing
        if len(self):
            self._apply(vectors, [(len(self), 0)])
        action, defects = self._rayleigh_ritz(vectors, tolerance)
        uppers, lowers = vectors[:, :n], vectors[:, n:]
        pairing = uppers @ uppers.T - lowers @ lowers.T
        count = _invariant_prefix(action, defects, pairing, _SLACK * tolerance)
        if not count:
            return nothing

        defects = np.hypot(defects, np.linalg.norm(action[count:], axis=0))[:count]
        uppers, action, pairing = uppers[:count], action[:count, :count], pairing[:count, :count]
        values, coordinates = np.linalg.eig(action)
        self._coordinates = linalg.block_diag(self._coordinates, coordinates)
        values, coordinates = values[values.imag >= 0], coordinates[:, values.imag >= 0]
        panel = self._assess(uppers, values, coordinates)
        self._add_panel(uppers, action, pairing, panel)

        # Most of a residual is inherited and points along locked vectors, where it moves no value.
        pairings = np.abs((coordinates * (pairing @ coordinates)).sum(axis=0))
        own_defects = defects @ np.abs(coordinates) / panel.moduli + 10 * ROUNDING
        errors = np.minimum(panel.errors, own_defects / np.maximum(pairings, ROUNDING))
        found = replace(panel, errors=errors).with_conjugates()
        self.estimates = Estimates.join([self.estimates, found])
        return found

    def vector(self, position: int) -> Complexes:
        """The x of one of `estimates`."""
        mix, totals = self._coordinates[:, position], self._totals[: len(self)]
        return np.asarray(
            (mix.real @ totals + 1j * (mix.imag @ totals)) / np.sqrt(self._pencil.sizes)
        )

    def power(self, power: int, scale: float, lowest: float) -> Callable[[Reals], None]:
        """(M / scale)^power outside the locked space, accurate down to the modulus `lowest`."""
        return partial(self._apply, schedule=self.schedule(power, lowest), scale=scale)

    def schedule(self, power: int, lowest: float) -> Schedule:
        intervals = [_safe_steps(panel, lowest, power) for panel in self._panels]
        ends = np.cumsum([len(panel) for panel in self._panels]).tolist()
        n_stretches = math.ceil(power / min(intervals, default=power))
        longest = math.ceil(power / n_stretches)
        schedule = []
        for stretch in range(n_stretches):
            is_due = [stretch % (interval // longest) == 0 for interval in intervals]
            n_locked = max((end for end, due in zip(ends, is_due, strict=True) if due), default=0)
            schedule.append((n_locked, (power + stretch) // n_stretches))
        return schedule

    def _add_panel(self, uppers: Reals, action: Reals, pairing: Reals, panel: Estimates) -> None:
        start, stop = len(self), len(self) + len(uppers)
        if stop > len(self._totals):
            earlier, self._totals = self._totals, np.empty((2 * stop, self._pencil.n_nodes))
            self._totals[:start] = earlier[:start]
        np.multiply(uppers, np.sqrt(self._pencil.sizes), out=self._totals[start:stop])
        self._inverse_action = linalg.block_diag(self._inverse_action, np.linalg.inv(action))
        self._inverse_pairing = linalg.block_diag(self._inverse_pairing, np.linalg.inv(pairing))
        self._panels.append(panel.with_conjugates())

    def _apply(self, rows: Reals, schedule: Schedule, scale: float = 1.0) -> None:
        recurrence = self._pencil.recurrence
        for start in range(0, len(rows), WIDTH):
            recurrence.load(rows[start : start + WIDTH])
            for n_locked, steps in schedule:
                if n_locked:
                    self._project(recurrence.lanes, n_locked)
                if steps:
                    recurrence.advance(steps, scale)
            recurrence.store(rows[start : start + WIDTH])

    def _project(self, lanes: Reals, count: int) -> None:
        """Remove from a recurrence's vectors their parts along the first `count` locked ones."""
        totals, inverse_action = self._totals[:count], self._inverse_action[:count, :count]
        upper, lower = lane_overlaps(lanes, totals, self._weights)
        amounts = self._inverse_pairing[:count, :count] @ (inverse_action.T @ lower - upper)
        add_to_lanes(lanes, np.stack([amounts, inverse_action @ amounts]), totals)

    def _rayleigh_ritz(self, vectors: Reals, tolerance: float) -> tuple[Reals, Reals]:
        """M on the span of the rows, and the norm of what each row's image has outside it."""
        sketches, _ = self.sketch.orthonormalise(vectors)
        images = np.empty_like(sketches)
        for start in range(0, len(vectors), WIDTH):
            block = vectors[start : start + WIDTH].copy()
            self._apply(block, [(0, 1), (len(self), 0)])
            images[start : start + WIDTH] = self.sketch(block)
        action = sketches @ images.T
        # On Schur vectors it is triangular but for noise, without which LAPACK has little to do.
        action -= np.tril(action, -1) * (abs(action) < tolerance * np.linalg.norm(action, axis=0))
        return action, np.linalg.norm(images - action.T @ sketches, axis=1)

    def _assess(self, uppers: Reals, values: Complexes, coordinates: Complexes) -> Estimates:
        parts, at_once = [], max(_ASSESSED_ENTRIES // self._pencil.n_nodes, WIDTH // 2)
        for start in range(0, len(values), at_once):
            chunk = slice(start, start + at_once)
            mix = np.ascontiguousarray(coordinates[:, chunk], np.complex128).view(float)
            parts.append(assess(self._pencil, values[chunk], (uppers.T @ mix).view(np.complex128)))
        return Estimates.join(parts)


def _invariant_prefix(action: Reals, defects: Reals, pairing: Reals, tolerance: float) -> int:
    """The most leading vectors whose images stay in their span, and on which J is regular."""
    allowed = tolerance * np.linalg.norm(action, axis=0)
    outside = defects**2
    for count in range(len(action), 0, -1):
        is_invariant = (outside[:count] <= allowed[:count] ** 2).all()
        if is_invariant and abs(linalg.eigvalsh(pairing[:count, :count])).min() > _LEAST_PAIRING:
            return count
        outside += action[count - 1] ** 2
    return 0


def _safe_steps(panel: Estimates, lowest: float, power: int) -> int:
    """How many steps, up to `power`, the panel's errors take to grow to the leak allowed."""
    growth = np.log(np.maximum(panel.moduli / lowest, 1 + 1e-12))
    headroom = np.log(_LEAK / np.clip(panel.errors, 1e-15, 1e-7))
    return int(np.clip((headroom / growth).min(), 1, power))
