"""Choosing the cheapest solver that is exact for one component."""

import math
from dataclasses import replace
from functools import partial

from nbdask.memory import fits, require_memory
from nbdask.spectral.costs import CostModel
from nbdask.spectral.direct import direct_bytes, direct_seconds, solve_directly
from nbdask.spectral.estimates import ACCURACY, Leading, merge_inseparable
from nbdask.spectral.peeling import peel
from nbdask.spectral.pencil import Pencil
from nbdask.spectral.regular import peel_regular
from nbdask.spectral.selection import Floor, Selection

TOLERANCE = 1e-10
FINE_TOLERANCE = 5e-13
"""Near the least that rounding allows. It leaves Jordan blocks tight enough to be recognised."""


def is_small(pencil: Pencil, selection: Selection) -> bool:
    """Whether finding every eigenvalue is quicker than finding the leading ones."""
    rank = selection.rank if isinstance(selection.rank, int) else 0
    return direct_seconds(pencil) <= 0.03 + 6e-6 * rank**2 or pencil.n_nodes <= max(rank, 100)


def solve_component(
    pencil: Pencil, selection: Selection, floor: Floor, tolerance: float
) -> Leading:
    """Every eigenvalue down to the floor: by peeling where that works, and otherwise directly."""
    if selection.limit is None:
        cause = "the whole spectrum is wanted"
    elif is_small(pencil, selection):
        cause = f"rank {selection.limit:,} is most of the spectrum"
    else:
        cause = "moduli at the cut lie too close to separate"
        peeled = partial(_peel_accurately, n_values=selection.limit, tolerance=tolerance)
        if pencil.is_regular:
            peeled = partial(peel_regular, limit=selection.limit, peel=peeled)
        if leading := peeled(pencil, floor):
            return leading
    require_memory(direct_bytes(pencil), f"{cause}, and solving {_nodes(pencil)} densely takes")
    return solve_directly(pencil)


def _peel_accurately(
    pencil: Pencil, floor: Floor, n_values: int, tolerance: float
) -> Leading | None:
    model = CostModel(pencil.n_nodes, len(pencil.indices), n_values, tolerance)
    if not fits(model.peak_bytes):
        # The basis rarely fills its capacity, so the solve may still fit: check it as it grows.
        cause = f"finding {n_values:,} eigenvalues of {_nodes(pencil)} takes"
        require_memory(model.typical_bytes, cause, virtual_bytes=model.peak_bytes)
        model = replace(model, check_memory=partial(require_memory, what_takes=f"{cause} another"))
    # Trying for as long as the dense solver would take loses a factor of two at worst.
    seconds = direct_seconds(pencil) if fits(direct_bytes(pencil)) else math.inf
    leading = peel(pencil, floor, model, seconds)
    if leading is None:
        return None
    if tolerance > FINE_TOLERANCE and leading.estimates.errors.max(initial=0) > ACCURACY / 2:
        return _peel_accurately(pencil, floor, n_values, FINE_TOLERANCE)
    merged = merge_inseparable(leading.estimates)
    needed = floor(merged.moduli)
    is_accurate = (merged.errors[merged.moduli >= needed] <= ACCURACY).all()
    return replace(leading, estimates=merged) if is_accurate and leading.frontier < needed else None


def _nodes(pencil: Pencil) -> str:
    return f"{int(pencil.sizes.sum()):,} connected nodes"
