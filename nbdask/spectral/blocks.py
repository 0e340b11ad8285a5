"""Products of blocks of `WIDTH` long vectors with a basis of many, which is held as rows.

BLAS copies the large operand into packed panels first, which for a thin block takes as long as
the arithmetic. These loops read it once, where it lies, four rows at a time. They take the blocks
as *lanes*: an array by block, entry and vector.
"""

import numpy as np

from nbdask.arrays import Reals
from nbdask.compiled import kernel
from nbdask.lanes import WIDTH, add_multiple, load_row, store_row

_STRETCH = 1024
"""Entries of each vector that are taken at once: enough to prefetch, and few enough to cache."""


def overlaps(block: Reals, basis: Reals) -> Reals:
    """basis · blockᵀ, for one block of rows."""
    lanes, ones = _as_lanes(block)
    amounts: Reals = lane_overlaps(lanes, basis, ones)[0]
    return amounts


def add_combinations(block: Reals, amounts: Reals, basis: Reals) -> None:
    """block += amountsᵀ · basis, for one block of rows."""
    lanes, ones = _as_lanes(block)
    add_to_lanes(lanes, amounts[None], basis)
    from_lanes(lanes[0], ones[0], block)


def best_fit(block: Reals, basis: Reals) -> Reals:
    """`overlaps`, refined so that an error in the basis's orthonormality counts only squared."""
    lanes, ones = _as_lanes(block)
    amounts = lane_overlaps(lanes, basis, ones)
    add_to_lanes(lanes, -amounts, basis)
    refined: Reals = (amounts + lane_overlaps(lanes, basis, ones))[0]
    return refined


def aligned_lanes(n_blocks: int, length: int) -> Reals:
    """Zeros, in which the lanes of each entry fill exactly one cache line."""
    memory = np.zeros((n_blocks * length + 1) * WIDTH)
    skipped = -memory.ctypes.data // memory.itemsize % WIDTH
    return memory[skipped : skipped - WIDTH].reshape(n_blocks, length, WIDTH)


def _as_lanes(block: Reals) -> tuple[Reals, Reals]:
    lanes, ones = np.empty((1, block.shape[1], WIDTH)), np.ones((1, block.shape[1]))
    to_lanes(block, ones[0], lanes[0])
    return lanes, ones


@kernel
def to_lanes(rows: Reals, factors: Reals, lanes: Reals) -> None:
    """Transpose, with each entry times its factor. Lanes beyond the rows become zero."""
    for entry in range(len(lanes)):
        for lane in range(WIDTH):
            lanes[entry, lane] = factors[entry] * rows[lane, entry] if lane < len(rows) else 0.0


@kernel
def from_lanes(lanes: Reals, factors: Reals, rows: Reals) -> None:
    """Undo `to_lanes`."""
    for entry in range(len(lanes)):
        factor = 1 / factors[entry]
        for lane in range(WIDTH):
            if lane < len(rows):
                rows[lane, entry] = factor * lanes[entry, lane]


@kernel
def lane_overlaps(lanes: Reals, basis: Reals, weights: Reals) -> Reals:
    """basis · diag(weights) · block, for each block and its row of weights."""
    sums = np.zeros((len(lanes), len(basis) + 3, WIDTH))
    weighted = np.empty((len(lanes), _STRETCH, WIDTH))
    for start in range(0, basis.shape[1], _STRETCH):
        for block in range(len(lanes)):
            rows, own = lanes[block, start:], weighted[block]
            for i, weight in enumerate(weights[block, start : start + _STRETCH]):
                store_row(own, i, load_row(rows, i) * weight)
        for k in range(0, len(basis), 4):
            a, b, c, d = _four_rows(basis, k, start)
            for block in range(len(lanes)):
                rows, own = weighted[block], sums[block]
                by_a, by_b = load_row(own, k), load_row(own, k + 1)
                by_c, by_d = load_row(own, k + 2), load_row(own, k + 3)
                for i in range(len(a)):
                    row = load_row(rows, i)
                    by_a, by_b = add_multiple(by_a, row, a[i]), add_multiple(by_b, row, b[i])
                    by_c, by_d = add_multiple(by_c, row, c[i]), add_multiple(by_d, row, d[i])
                store_row(own, k, by_a)
                store_row(own, k + 1, by_b)
                store_row(own, k + 2, by_c)
                store_row(own, k + 3, by_d)
    return sums[:, : len(basis)]


def add_to_lanes(lanes: Reals, amounts: Reals, basis: Reals) -> None:
    """block += basisᵀ · amounts, for each block, with `amounts` shaped as overlaps are."""
    padded = np.zeros((len(lanes), len(basis) + 3, WIDTH))
    padded[:, : len(basis)] = amounts
    _add_to_lanes(lanes, padded, basis)


@kernel
def _add_to_lanes(lanes: Reals, amounts: Reals, basis: Reals) -> None:
    for start in range(0, basis.shape[1], _STRETCH):
        for k in range(0, len(basis), 4):
            a, b, c, d = _four_rows(basis, k, start)
            for block in range(len(lanes)):
                rows, own = lanes[block, start:], amounts[block]
                of_a, of_b = load_row(own, k), load_row(own, k + 1)
                of_c, of_d = load_row(own, k + 2), load_row(own, k + 3)
                for i in range(len(a)):
                    row = add_multiple(add_multiple(load_row(rows, i), of_a, a[i]), of_b, b[i])
                    store_row(rows, i, add_multiple(add_multiple(row, of_c, c[i]), of_d, d[i]))


@kernel
def _four_rows(basis: Reals, k: int, start: int) -> tuple[Reals, Reals, Reals, Reals]:
    """A stretch of each. The last row stands in for those past the end."""
    last, stop = len(basis) - 1, start + _STRETCH
    a, b = basis[k, start:stop], basis[min(k + 1, last), start:stop]
    return a, b, basis[min(k + 2, last), start:stop], basis[min(k + 3, last), start:stop]
