"""Powers of M on a block of vectors, by the recurrence xₖ₊₁ = A xₖ − Q xₖ₋₁.

The block is held as totals over each class of twins, for which the product with A is a plain sum,
and with one node's eight entries in one cache line.
"""

import numpy as np

from nbdask.arrays import Integers, Reals
from nbdask.compiled import kernel
from nbdask.interrupts import check_cancellation
from nbdask.lanes import WIDTH, load_row, store_row
from nbdask.spectral.blocks import aligned_lanes, from_lanes, to_lanes

_ARCS_PER_CALL = 2**28
"""About a second of the kernel, during which no signal handler runs."""


class Recurrence:
    """`lanes` holds xₖ and xₖ₋₁, which stand for the vectors [xₖ, S·xₖ₋₁] of M."""

    def __init__(
        self, indptr: Integers, indices: Integers, sizes: Reals, inner_degrees: Reals, excess: Reals
    ) -> None:
        self._structure = indptr, indices, sizes, inner_degrees, excess
        self._root_sizes = np.sqrt(sizes)
        self._to_totals = np.concatenate([self._root_sizes, self._root_sizes / np.sqrt(excess)])
        self.lanes = aligned_lanes(2, len(sizes))
        self._entries = self.lanes.reshape(-1, WIDTH)

    def load(self, vectors: Reals) -> None:
        """Start from up to `WIDTH` rows."""
        to_lanes(vectors, self._to_totals, self._entries)

    def advance(self, steps: int, scale: float) -> None:
        """Multiply by (M / scale)^steps."""
        steps_per_call = max(1, _ARCS_PER_CALL // max(1, len(self._structure[1])))
        for start in range(0, steps, steps_per_call):
            check_cancellation()
            count = min(steps_per_call, steps - start)
            _advance(*self._structure, self.lanes[0], self.lanes[1], count, 1 / scale)

    def store(self, vectors: Reals) -> None:
        from_lanes(self._entries, self._to_totals, vectors)

    def multiply(self, columns: Reals) -> Reals:
        """A times each column, which is one step from an xₖ₋₁ of zero."""
        products, roots = columns * self._root_sizes[:, None], self._root_sizes[:, None]
        for start in range(0, columns.shape[1], WIDTH):
            block = products[:, start : start + WIDTH]
            self.lanes[:] = 0.0
            self.lanes[0, :, : block.shape[1]] = block
            self.advance(1, 1.0)
            block[:] = self.lanes[0, :, : block.shape[1]]
        products /= roots
        return products


@kernel
def _advance(
    indptr: Integers,
    indices: Integers,
    sizes: Reals,
    inner_degrees: Reals,
    excess: Reals,
    first: Reals,
    second: Reals,
    steps: int,
    shrink: float,
) -> None:
    """A step writes one half only, so the other owes a factor `shrink` until the end."""
    current, previous, owed, one = first, second, 1.0, np.uint64(1)
    for _ in range(steps):
        for node in range(len(sizes)):
            arc, stop, share = np.uint64(indptr[node]), np.uint64(indptr[node + 1]), 1 / sizes[node]
            # Two sums, so that an addition need not wait for the one before it.
            even = load_row(current, node) * (inner_degrees[node] * share)
            odd = load_row(previous, node) * (-excess[node] * owed * share)
            while arc + one < stop:
                even = even + load_row(current, indices[arc])
                odd = odd + load_row(current, indices[arc + one])
                arc += one + one
            if arc < stop:
                even = even + load_row(current, indices[arc])
            store_row(previous, node, (even + odd) * (sizes[node] * shrink))
        current, previous, owed = previous, current, shrink
    for node in range(len(sizes)):
        newer, older = load_row(current, node), load_row(previous, node) * owed
        store_row(first, node, newer)
        store_row(second, node, older)
