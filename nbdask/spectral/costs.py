"""What the parts of a round of peeling cost, in time and memory.

Times are modelled, never measured, so that every run takes the same steps. Only their ratios
matter.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from nbdask.lanes import WIDTH
from nbdask.spectral.selection import TIE
from nbdask.spectral.sketching import sketch_length

Amount = Any
"""A number, or an array of them that is broadcast against the other arguments."""

SMALLEST_BASIS = 3 * WIDTH
PROJECTION_OVERHEAD = 12
"""What starting a projection costs, in locked vectors."""

_NOISE = 2e-15
"""The rounding error of a power, beside its largest eigenvalue."""
_BASIS_BYTES = 2**30


@dataclass(frozen=True)
class CostModel:
    n_nodes: int
    n_arcs: int
    n_values: int
    """The most eigenvalues that are likely to be wanted."""
    tolerance: float
    check_memory: Callable[[int], None] = lambda n_bytes: None
    """Raises unless this many more bytes fit. Set where `peak_bytes` does not fit."""

    @property
    def capacity(self) -> int:
        """The most vectors in a Krylov basis."""
        affordable = max(_BASIS_BYTES // (16 * self.n_nodes), 16 * WIDTH)
        return min(2 * self.n_values + 512, affordable, self.n_nodes)

    @property
    def peak_bytes(self) -> int:
        """A full basis, the locked halves, a few blocks at work, and the small matrices."""
        vectors = self.n_nodes * (3 * self.capacity + self.n_values + 16 * WIDTH)
        return 8 * (vectors + self.capacity * (2 * self._sketch_length + 4 * self.capacity))

    @property
    def typical_bytes(self) -> int:
        """The resident memory at the low end of what large real networks use."""
        return int(0.3 * self.peak_bytes)

    def check_growth(self, vector_count: int) -> None:
        """Check that `vector_count` more rows of `n_nodes` entries fit, and the working blocks."""
        self.check_memory(8 * self.n_nodes * (vector_count + 16 * WIDTH))

    @property
    def depth(self) -> float:
        """The logarithm of the widest ratio of powered moduli that one round can resolve."""
        return math.log(self.tolerance / _NOISE)

    @property
    def highest_power(self) -> float:
        """What a full basis cannot resolve under this power is one long run of ties."""
        return -2 * WIDTH * math.log(self.tolerance) / (TIE / 10 * self.capacity**2)

    def step_seconds(self, power: Amount, size: Amount, projected: Amount) -> Amount:
        """Adding a block to `size` vectors, with `projected` locked ones taken out on the way."""
        # The more nodes, the slower the cache that holds their neighbours' entries.
        product = 9e-10 * self.n_arcs * max(self.n_nodes / 5000, 1) ** 0.25 + 4e-9 * self.n_nodes
        per_vector = 6e-10 * (2 * self.n_nodes + 3 * self._sketch_length)
        fixed = 2.5e-4 + 1.5e-7 * self.n_nodes
        return fixed + product * power + per_vector * size + 1.6e-9 * self.n_nodes * projected

    @staticmethod
    def look_seconds(size: Amount) -> Amount:
        """The Schur form of a basis of this size."""
        return 4e-4 + size**2 * (4e-7 + 6e-10 * size)

    def lock_seconds(self, size: Amount, count: Amount) -> Amount:
        """Taking `count` vectors out of a basis of this size, and starting the next one."""
        return 1.5e-3 + self.n_nodes * (6e-7 + count * (6e-8 + 2e-10 * size))

    @property
    def _sketch_length(self) -> int:
        return sketch_length(2 * self.n_nodes, self.capacity)
