"""graph6 and sparse6: one graph a line, six bits a character."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice
from typing import IO

import numpy as np

from nbdask.arrays import Array, Integers
from nbdask.errors import InputError
from nbdask.formats.limits import check_size
from nbdask.formats.numbering import number_nodes
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records
from nbdask.formats.text import numbered_lines


def read_graph6(stream: IO[bytes], options: ReadOptions) -> Iterator[Records]:
    codes = (
        (number, code)
        for number, line in numbered_lines(stream)
        if (code := line.strip().removeprefix(">>graph6<<").removeprefix(">>sparse6<<"))
    )
    first = list(islice(codes, 2))
    if not first:
        raise InputError("the file holds no graph")
    for position, (number, code) in enumerate(chain(first, codes), 1):
        records = _decode(code.encode(), f"line {number}")
        records.member = str(position) * (len(first) > 1)
        yield records


def _decode(code: bytes, place: str) -> Records:
    is_sparse = code.startswith(b":")
    digits = np.frombuffer(code[is_sparse:], np.uint8) - np.uint8(63)
    if not len(digits) or digits.max() > 63:
        raise InputError(f"{place}: not graph6 or sparse6, which use the characters ? to ~")
    start, end = (0, 1) if digits[0] < 63 else (1, 4) if digits[1:2].sum() < 63 else (2, 8)
    if len(digits) < end:
        raise InputError(f"{place}: the number of nodes is cut short")
    n_nodes = sum(digit << 6 * at for at, digit in enumerate(digits[start:end].tolist()[::-1]))
    check_size(n_nodes)
    if is_sparse:
        ends = _sparse_edges(digits[end:], n_nodes)
        return replace(number_nodes(ends, n_nodes, first_label=0), format="sparse6")
    n_pairs = n_nodes * (n_nodes - 1) // 2
    if len(digits) - end != (n_pairs + 5) // 6:
        raise InputError(f"{place}: the length does not fit a graph6 code of {n_nodes:,} nodes")
    return Records(np.arange(n_nodes), _dense_edges(digits[end:], n_nodes), format="graph6")


def _dense_edges(digits: Array, n_nodes: int) -> Integers:
    """The bits are the upper triangle, column by column. NetworkX walks them one at a time."""
    bits = _bits(digits)[: n_nodes * (n_nodes - 1) // 2]
    pairs = np.flatnonzero(bits)
    column_starts = np.arange(n_nodes) * np.arange(-1, n_nodes - 1) // 2
    columns = np.searchsorted(column_starts, pairs, side="right") - 1
    return np.column_stack([pairs - column_starts[columns], columns])


def _sparse_edges(digits: Array, n_nodes: int) -> Integers:
    """Pairs of a bit that steps to the next node, and a number: a neighbour, or a jump ahead.

    NetworkX would first make a dictionary for each node that the code claims.
    """
    bits, width = _bits(digits), max(n_nodes - 1, 1).bit_length()
    groups = bits[: len(bits) // (width + 1) * (width + 1)].reshape(-1, width + 1)
    numbers = groups[:, 1:] @ (1 << np.arange(width)[::-1])
    edges, node = [], 0
    for step, number in zip(groups[:, 0].tolist(), numbers.tolist(), strict=True):
        node += step
        if max(node, number) >= n_nodes:
            break
        if number <= node:
            edges.append((number, node))
        node = max(node, number)
    return np.array(edges, np.int32).reshape(-1, 2)


def _bits(digits: Array) -> Array:
    return np.unpackbits(digits[:, None], axis=1)[:, 2:].ravel()
