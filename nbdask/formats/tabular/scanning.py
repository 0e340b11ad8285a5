"""The compiled loops over bytes: cut text into cells, and give equal cells equal keys."""

import numpy as np

from nbdask.arrays import Array, Integers
from nbdask.compiled import light_kernel

TAB, NEWLINE, SPACE, QUOTE, HASH, PERCENT, ZERO, COLON, DASH = b'\t\n "#%0:-'
OPEN_BRACE, OPEN_BRACKET, CLOSE_BRACKET, APOSTROPHE = b"{()'"
UNFINISHED, STRAY_QUOTE, SKIP_NONE = -1, -2, -3
DIRECT_KEYS = 2**25
"""Smaller whole numbers are their own keys, and need no hashing."""
_RUN = 256


@light_kernel
def split_cells(
    data: Array, delimiter: int, line: int, skipped: int, max_width: int, key_column: int
) -> tuple[Integers, Integers, Integers, int, int, bool]:
    """Cut lines into cells. `data` ends in a newline, and SPACE stands for any run of blanks.

    Returns the start and end of each cell; per row, its first cell, its number of cells, that
    number less the empty ones at its end, and its line; the line and start of each comment; the
    byte and line where it stopped, at an open quote or the end; and whether a quote is stray.

    A line whose quote has a status up to `skipped` becomes a row of width 0 that has the line as
    its first cell. If `max_width` is not 0, a quote over several lines is also stray where its
    row has more than `max_width` cells, or a line break in `key_column`.
    """
    most_rows = np.count_nonzero(data == NEWLINE)
    spans = np.empty((len(data), 2), np.int32)
    rows = np.empty((most_rows, 4), np.int64)
    comments = np.empty((most_rows, 2), np.int64)
    at = n_cells = n_rows = n_comments = status = 0
    while at < len(data) and status >= 0:
        first = _skip_blanks(data, at, delimiter)
        if data[first] == HASH or data[first] == PERCENT:
            comments[n_comments, 0], comments[n_comments, 1] = line, first
            n_comments += 1
            at, line = _find(data, first, NEWLINE) + 1, line + 1
            continue
        status, width, filled, n_lines = _split_row(data, first, delimiter, spans, n_cells)
        if status >= 0 and n_lines > 1 and max_width:
            key = spans[n_cells + min(key_column, width - 1)]
            if filled > max_width or _find(data, key[0], NEWLINE) < key[1]:
                status = STRAY_QUOTE
        if status <= skipped:
            status, width, filled, n_lines = _find(data, first, NEWLINE) + 1, 0, 1, 1
            spans[n_cells, 0], spans[n_cells, 1] = first, status - 1
        if status >= 0:
            if filled:
                rows[n_rows, 0], rows[n_rows, 1] = n_cells, width
                rows[n_rows, 2], rows[n_rows, 3] = filled, line
                n_rows, n_cells = n_rows + 1, n_cells + max(width, 1)
            at, line = status, line + n_lines
    return spans[:n_cells], rows[:n_rows], comments[:n_comments], at, line, status == STRAY_QUOTE


@light_kernel
def _split_row(
    data: Array, at: int, delimiter: int, spans: Integers, first_cell: int
) -> tuple[int, int, int, int]:
    width = filled = 0
    n_lines = 1
    while True:
        start, end = at, -1
        if data[at] == QUOTE:
            close, breaks = _closing_quote(data, at)
            if close == UNFINISHED:
                return UNFINISHED, 0, 0, 0
            at = _skip_blanks(data, close + 1, delimiter)
            parted = at > close + 1 if delimiter == SPACE else data[at] == delimiter
            if parted or data[at] == NEWLINE:
                start, end, n_lines = start + 1, close, n_lines + breaks
            elif breaks:
                return STRAY_QUOTE, 0, 0, 0
        if end < 0:
            if delimiter == SPACE:
                end = _word_end(data, at)
                at = _skip_blanks(data, end, SPACE)
            else:
                at = end = _find(data, at, delimiter)
        while end > start and (data[end - 1] == SPACE or data[end - 1] == TAB):
            end -= 1
        spans[first_cell + width, 0], spans[first_cell + width, 1] = start, end
        width += 1
        filled = width if end > start else filled
        if data[at] == NEWLINE:
            return at + 1, width, filled, n_lines
        if delimiter != SPACE:
            at = _skip_blanks(data, at + 1, delimiter)


@light_kernel
def _skip_blanks(data: Array, at: int, delimiter: int) -> int:
    while data[at] == SPACE or (data[at] == TAB and delimiter != TAB):
        at += 1
    return at


@light_kernel
def _find(data: Array, at: int, byte: int) -> int:
    """The next such byte, or the end of the line."""
    while data[at] != byte and data[at] != NEWLINE:
        at += 1
    return at


@light_kernel
def _word_end(data: Array, start: int) -> int:
    """NetworkX's "{'weight': 2}" and "(0, 1)" are one word each, as is "2001-03-14 09:30"."""
    if data[start] == OPEN_BRACE and data[start + 1] in (QUOTE, APOSTROPHE):
        return _find(data, start, NEWLINE)
    at = _find(data, start, CLOSE_BRACKET) if data[start] == OPEN_BRACKET else start
    at = start if data[at] == NEWLINE else at
    while data[at] > SPACE or data[at] not in (SPACE, TAB, NEWLINE):
        at += 1
    is_date = at - start == 10 and data[start + 4] == DASH and data[start + 7] == DASH
    if is_date and at + 3 < len(data) and data[at] == SPACE and data[at + 3] == COLON:
        at += 1
        while data[at] > SPACE:
            at += 1
    return at


@light_kernel
def _closing_quote(data: Array, at: int) -> tuple[int, int]:
    breaks = 0
    at += 1
    while at < len(data):
        if data[at] == QUOTE:
            if data[at + 1] != QUOTE:
                return at, breaks
            at += 1
        breaks += data[at] == NEWLINE
        at += 1
    return UNFINISHED, breaks


@light_kernel
def whole_numbers(data: Array, spans: Integers) -> Integers:
    """Each cell's value where it is up to 18 digits with no leading zero, and otherwise -1."""
    values = np.empty(len(spans), np.int64)
    for cell in range(len(spans)):
        start, end = spans[cell, 0], spans[cell, 1]
        value = -1
        if end - start == 1 or (1 < end - start <= 18 and data[start] != ZERO):
            value = 0
            for at in range(start, end):
                digit = int(data[at]) - ZERO
                if not 0 <= digit <= 9:
                    value = -1
                    break
                value = 10 * value + digit
        values[cell] = value
    return values


@light_kernel
def padded(data: Array, spans: Integers, width: int) -> Array:
    """The cells as rows of one width, filled up with NUL."""
    rows = np.zeros((len(spans), width), np.uint8)
    for cell in range(len(spans)):
        for offset in range(spans[cell, 1] - spans[cell, 0]):
            rows[cell, offset] = data[spans[cell, 0] + offset]
    return rows


@light_kernel
def intern(
    data: Array, spans: Integers, slots: Integers, texts: Array, bounds: Integers, count: int
) -> tuple[Integers, int]:
    """The key of each cell, and the new number of texts. Text i has the key -1 - i.

    `texts` holds each distinct text with a NUL after it, from `bounds[i]`. A used slot holds a
    text's hash above its number plus one. All three have room for every cell to be new.
    """
    values = whole_numbers(data, spans)
    keys = values.astype(np.int32)
    hashed = np.flatnonzero((values < 0) | (values >= DIRECT_KEYS))
    codes, fetched = np.empty(_RUN, np.int64), np.empty(_RUN, np.int64)
    for first in range(0, len(hashed), _RUN):
        run = hashed[first : first + _RUN]
        for at, cell in enumerate(run):
            codes[at] = _hash(data, spans[cell, 0], spans[cell, 1])
        _fetch(codes[: len(run)], slots, texts, bounds, fetched)
        for at, cell in enumerate(run):
            start, length, code = spans[cell, 0], spans[cell, 1] - spans[cell, 0], codes[at]
            slot = code & (len(slots) - 1)
            while slots[slot]:
                if slots[slot] >> 32 == code:
                    begin = bounds[(slots[slot] & 0xFFFFFFFF) - 1]
                    if _is_stored(data, start, length, texts, begin):
                        break
                slot = (slot + 1) & (len(slots) - 1)
            if not slots[slot]:
                for offset in range(length):
                    texts[bounds[count] + offset] = data[start + offset]
                bounds[count + 1] = bounds[count] + length + 1
                count += 1
                slots[slot] = code << 32 | count
            keys[cell] = -(slots[slot] & 0xFFFFFFFF)
    return keys, count


@light_kernel
def _fetch(codes: Integers, slots: Integers, texts: Array, bounds: Integers, out: Integers) -> None:
    """Bring what these lookups will need into the cache.

    One lookup misses the cache three times in a row. In separate loops the misses overlap.
    """
    for at, code in enumerate(codes):
        out[at] = slots[code & (len(slots) - 1)] & 0xFFFFFFFF
    for at in range(len(codes)):
        out[at] = bounds[max(out[at] - 1, 0)]
    for at in range(len(codes)):
        out[at] = texts[out[at]] + texts[min(out[at] + 24, len(texts) - 1)]


@light_kernel
def _hash(data: Array, start: int, end: int) -> int:
    """FNV-1a, stirred once more and cut to 31 bits."""
    code = np.int64(0x4BF29CE484222325)
    for at in range(start, end):
        code = (code ^ data[at]) * 0x100000001B3
    return int((code ^ code >> 32) * 0x2545F4914F6CDD1D >> 33) & 0x7FFFFFFF


@light_kernel
def _is_stored(data: Array, start: int, length: int, texts: Array, begin: int) -> bool:
    for offset in range(length):
        if data[start + offset] != texts[begin + offset]:
            return False
    return bool(texts[begin + length] == 0)


@light_kernel
def rehash(old: Integers, slots: Integers) -> None:
    for entry in old:
        if entry:
            slot = (entry >> 32) & (len(slots) - 1)
            while slots[slot]:
                slot = (slot + 1) & (len(slots) - 1)
            slots[slot] = entry
