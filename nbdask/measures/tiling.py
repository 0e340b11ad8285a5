"""A whole matrix in this process, tile by tile."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import combinations_with_replacement, product

import numpy as np

from nbdask.arrays import Reals
from nbdask.cores import count_cores
from nbdask.measures.protocol import Description, Measure

_TILE_SECONDS = 0.2
"""Short enough for Ctrl-C to be prompt, and long enough to repay preparing the descriptions."""
_LARGEST_SIDE = 1024


def compare_all(
    measure: Measure, rows: Sequence[Description], columns: Sequence[Description] | None = None
) -> Reals:
    """What `Measure.compare_tile` gives, on every core and with little memory beside the result.

    A description that is listed several times is compared once.
    """
    distinct_rows, row_of = _distinct(rows)
    distinct_columns, column_of = (distinct_rows, row_of) if columns is None else _distinct(columns)
    values = _fill(measure, distinct_rows, None if columns is None else distinct_columns)
    if values.shape == (len(row_of), len(column_of)):
        return values
    return values[np.ix_(row_of, column_of)]


def _fill(measure: Measure, rows: list[Description], columns: list[Description] | None) -> Reals:
    others = rows if columns is None else columns
    values = np.zeros((len(rows), len(others)))
    if not values.size:
        return values
    n_values = float(np.mean([len(item.values) for item in rows + others]))
    seconds = max(measure.compare_seconds(n_values), _TILE_SECONDS / _LARGEST_SIDE**2)
    side = max(1, int((_TILE_SECONDS / seconds) ** 0.5))
    if max(values.shape) <= side:
        return measure.compare_tile(rows, columns)

    def fill_tile(tile: tuple[slice, slice]) -> None:
        down, across = tile
        is_diagonal = columns is None and down == across
        values[tile] = measure.compare_tile(rows[down], None if is_diagonal else others[across])
        if columns is None and not is_diagonal:
            values[across, down] = values[tile].T

    downs, acrosses = ([slice(at, at + side) for at in range(0, n, side)] for n in values.shape)
    tiles = combinations_with_replacement(downs, 2) if columns is None else product(downs, acrosses)
    with ThreadPoolExecutor(count_cores()) as pool:
        for _ in pool.map(fill_tile, tiles):
            pass
    return values


def _distinct(descriptions: Sequence[Description]) -> tuple[list[Description], list[int]]:
    places = {item: place for place, item in enumerate(dict.fromkeys(descriptions))}
    return list(places), [places[item] for item in descriptions]
