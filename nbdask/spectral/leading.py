"""The leading eigenvalues of a whole 2-core, solving only the components that reach the cut."""

from dataclasses import replace

import numpy as np

from nbdask.arrays import Reals
from nbdask.errors import ConvergenceError
from nbdask.spectral.components import FINE_TOLERANCE, TOLERANCE, is_small, solve_component
from nbdask.spectral.estimates import ACCURACY, Estimates, Leading
from nbdask.spectral.reduction import Reduction
from nbdask.spectral.selection import Floor, Selection


class LeadingValues:
    """Every eigenvalue that a selection keeps, and some that it does not."""

    def __init__(self, core: Reduction, selection: Selection, *, keep_vectors: bool) -> None:
        self._core, self._selection, self._keep_vectors = core, selection, keep_vectors
        self._twins = Estimates.exact(core.twin_values).with_conjugates()
        for tolerance in (TOLERANCE, FINE_TOLERANCE):
            self._solve(tolerance)
            self.estimates = self._known()
            if selection.is_decided(self.estimates.moduli, self.estimates.errors):
                break
        self.chosen, self.capped = selection.choose(self.estimates.values)
        kept = self.estimates[self.chosen]
        if not kept.errors.max() <= ACCURACY:
            worst = kept.values[kept.errors.argmax()]
            raise ConvergenceError(f"the eigenvalue near {worst:.4f} is too ill-conditioned")

    @property
    def parts(self) -> list[tuple[int | None, Leading]]:
        """Where `estimates` come from, in their order: the twins, then components by number."""
        return [(None, Leading(self._twins, -np.inf, None)), *sorted(self._found.items())]

    def _known(self, without: int = -1) -> Estimates:
        return Estimates.join(part.estimates for index, part in self.parts if index != without)

    def _solve(self, tolerance: float) -> None:
        self._found: dict[int, Leading] = {}
        # No eigenvalue exceeds B's largest row sum, so most small components are never solved.
        frontiers = np.array([pencil.excess.max() for pencil in self._core.pencils])
        floor = 0.0
        # A later component can lengthen the run of ties at the cut, and so reopen an earlier one.
        while (pending := np.flatnonzero(frontiers >= floor)).size:
            by_frontier = pending[np.argsort(-frontiers[pending], kind="stable")].tolist()
            for turn, index in enumerate(by_frontier, start=1):
                if frontiers[index] < floor:
                    break
                pencil = self._core.pencils[index]
                small = is_small(pencil, self._selection)
                others = self._floor_beside(np.empty(0) if small else self._known(index).moduli)
                part = solve_component(pencil, self._selection, others, tolerance)
                self._found[index] = part if self._keep_vectors else replace(part, vector=None)
                frontiers[index] = part.frontier
                # Sorting after each of thousands of small components would take quadratic time.
                if not small or turn.bit_count() == 1 or turn == len(by_frontier):
                    floor = self._selection.floor(self._known().moduli)

    def _floor_beside(self, others: Reals) -> Floor:
        return lambda moduli: self._selection.floor(np.append(others, moduli))
