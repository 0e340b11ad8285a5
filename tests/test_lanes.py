import numba
import numpy as np
import pytest

from nbdask.lanes import WIDTH, load_row, store_row


@numba.njit
def square_row(source, target, index):
    row = load_row(source, index)
    store_row(target, index, row * row)


@pytest.mark.parametrize("offset", range(WIDTH))
def test_rows_may_start_anywhere_in_a_cache_line(offset):
    memory = np.arange(4.0 * WIDTH)
    expected, rows = memory.copy(), memory[offset : offset + 3 * WIDTH].reshape(3, WIDTH)
    expected[offset + WIDTH : offset + 2 * WIDTH] **= 2
    square_row(rows, rows, 1)
    assert memory.tolist() == expected.tolist()


@pytest.mark.parametrize("orders", ["FC", "CF"])
def test_rows_that_are_not_contiguous_do_not_compile(orders):
    with pytest.raises(numba.TypingError):
        square_row(*(np.zeros((3, WIDTH), order=order) for order in orders), 1)
