"""Every eigenvalue of a pencil: in closed form, from A alone, or by dense LAPACK."""

import numpy as np
from scipy.sparse.csgraph import depth_first_order

from nbdask.arrays import Complexes
from nbdask.interrupts import call_interruptibly
from nbdask.spectral.estimates import Estimates, Leading, assess, merge_inseparable
from nbdask.spectral.pencil import Pencil
from nbdask.spectral.regular import from_adjacency


def solve_directly(pencil: Pencil) -> Leading:
    n, seconds = pencil.n_nodes, direct_seconds(pencil)
    if _is_long_cycle(pencil):
        return _cycle(pencil)
    if pencil.is_regular:
        adjacency_values, basis = call_interruptibly(
            seconds, np.linalg.eigh, pencil.dense_adjacency()
        )
        defects = np.linalg.norm(pencil.multiply(basis) - basis * adjacency_values, axis=0)
        estimates = from_adjacency(adjacency_values, defects, pencil.excess[0])
        return Leading(estimates, -np.inf, lambda position: basis[:, position % n])
    values, vectors = call_interruptibly(seconds, np.linalg.eig, pencil.dense_operator())
    # LAPACK lists each pair upper half first, as `with_conjugates` does, so positions agree.
    upper = values.imag >= 0
    estimates = assess(pencil, values[upper], vectors[:n, upper]).with_conjugates()
    return Leading(merge_inseparable(estimates), -np.inf, lambda position: vectors[:n, position])


def direct_seconds(pencil: Pencil) -> float:
    """A rough time on one core."""
    if _is_long_cycle(pencil):
        return 0.0
    n = pencil.n_nodes
    return 1e-7 * n**2 + 1.5e-10 * n**3 if pencil.is_regular else dense_seconds(n)


def dense_seconds(n_nodes: int) -> float:
    """The same for a pencil with no structure to use."""
    return 1.6e-6 * n_nodes**2 + 5e-9 * n_nodes**3


def direct_bytes(pencil: Pencil) -> int:
    """The most memory that `solve_directly` holds."""
    if _is_long_cycle(pencil):
        return 0
    return 40 * pencil.n_nodes**2 if pencil.is_regular else 240 * pencil.n_nodes**2


def _is_long_cycle(pencil: Pencil) -> bool:
    # Cycles of three and four nodes have twins, so their pencils are smaller than they are.
    return pencil.n_nodes > 4 and bool(pencil.excess.max() == 1)


def _cycle(pencil: Pencil) -> Leading:
    """Each root of unity of the cycle's length, once for each direction."""
    n = pencil.n_nodes
    upper = np.exp(2j * np.pi * np.arange(n // 2 + 1) / n)
    if n % 2 == 0:
        upper[-1] = -1.0
    estimates = Estimates.exact(np.tile(upper, 2)).with_conjugates()

    def vector(position: int) -> Complexes:
        steps = np.argsort(depth_first_order(pencil.pattern, 0, return_predecessors=False))
        return np.asarray(estimates.values[position] ** (steps if position < n else -steps))

    return Leading(estimates, -np.inf, vector)
