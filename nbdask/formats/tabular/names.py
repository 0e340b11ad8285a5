"""From cells to nodes: which cells name the same node, and the order of the nodes."""

import re
import unicodedata

import numpy as np

from nbdask.arrays import Array, Integers
from nbdask.errors import InputError
from nbdask.formats.tabular import scanning
from nbdask.formats.tabular.cells import Cells, may_be_thousands, whole_number
from nbdask.phrases import quoted

_STEP = 2**20
_ROUNDED_ID = re.compile(
    r"(?<![^\0])(\d(?:\.\d{1,9})?E\+1[1-9]|\d(?:\.\d++)?[eE]\+(?:1[6-9]|[2-9]\d)|\d{16,}+\.0)\0"
)
"""As spreadsheets shorten numbers of 12 digits, and as 64-bit floats hold those of 16."""


class Names:
    """Gives each distinct cell a 32-bit key, so that no Python string is made per row."""

    def __init__(self) -> None:
        self.rounded_id: str | None = None
        """A resolved name that is a number with more digits than its notation keeps."""
        self._clear()

    def _clear(self) -> None:
        self._slots = np.zeros(1, np.int64)
        self._texts = np.zeros(1, np.uint8)
        self._bounds = np.zeros(1, np.int64)
        self._count = 0

    def keys(self, cells: Cells) -> Integers:
        self._reserve(len(cells), int(cells.lengths.sum()))
        keys, self._count = scanning.intern(
            cells.data, cells.spans, self._slots, self._texts, self._bounds, self._count
        )
        return keys

    def resolve(self, keys: Integers) -> Array:
        """The sorted labels, which are then forgotten.

        The contiguous `keys` become positions among them, in place.
        """
        keys = keys.reshape(-1)
        texts = self._take_texts()
        top = int(keys.max(initial=0))
        if top > 16 * len(keys):
            # Ids far apart would make the table below larger than the job.
            numbers = np.unique(keys[keys >= 0])
            keys[keys >= 0] = np.searchsorted(numbers, keys[keys >= 0])
            used: Integers = np.arange(len(numbers))
        else:
            seen = np.zeros(top + 1 + len(texts), np.bool_)
            seen[keys] = True
            numbers = used = np.flatnonzero(seen[: top + 1])
        labels: Array = numbers.astype(np.int64)
        positions: Integers = np.arange(len(numbers))
        if texts:
            labels, positions = order_labels([*map(str, numbers.tolist()), *texts])
        table = np.empty(used.max(initial=0) + 1 + len(texts), np.int32)
        table[used] = positions[: len(used)]
        table[-1 - np.arange(len(texts))] = positions[len(used) :]
        for start in range(0, len(keys), _STEP):
            keys[start : start + _STEP] = table[keys[start : start + _STEP]]
        return labels

    def _take_texts(self) -> list[str]:
        """Frees the tables first, since this is where memory peaks."""
        joined = str(self._texts[: self._bounds[self._count]].data, "utf-8").replace('""', '"')
        if ("+" in joined or ".0\0" in joined) and (match := _ROUNDED_ID.search(joined)):
            self.rounded_id = match[1]
        count = self._count
        self._clear()
        texts = [text.strip() for text in one_spelling(joined).split("\0")[:-1]]
        if len(texts) != count:
            raise InputError("a name holds a NUL character")
        return texts

    def _reserve(self, n_cells: int, n_bytes: int) -> None:
        most = self._count + n_cells
        if len(self._slots) < 1.5 * most:
            old, self._slots = self._slots, np.zeros(1 << (2 * most).bit_length(), np.int64)
            scanning.rehash(old, self._slots)
        self._texts = _with_room(self._texts, self._bounds[self._count] + n_bytes + n_cells + 1)
        self._bounds = _with_room(self._bounds, most + 1)


def one_spelling(text: str) -> str:
    """Spellings that look the same are the same name."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\xa0", " ")


def distinct(cells: Cells) -> tuple[Array, Integers]:
    """The sorted labels of these cells alone, and each cell's position among them."""
    names = Names()
    keys = names.keys(cells)
    return names.resolve(keys), keys


def order_labels(texts: list[str]) -> tuple[Array, Integers]:
    """The distinct labels in sorted order, and each text's position among them.

    Labels are integers where every text is a whole number, however it is spelt.
    """
    if (numbers := _all_whole(texts)) is not None:
        return np.unique(np.array(numbers, np.int64), return_inverse=True)
    order = np.array(sorted(range(len(texts)), key=texts.__getitem__))
    ordered = np.array(texts, object)[order]
    new = np.append(True, ordered[1:] != ordered[:-1])
    positions = np.empty(len(texts), np.int64)
    positions[order] = np.cumsum(new) - 1
    return ordered[new], positions


def _all_whole(texts: list[str]) -> list[int] | None:
    numbers, doubtful = [], []
    for text in texts:
        plain = text if text.isascii() else unicodedata.normalize("NFKC", text) * text.isdecimal()
        if (number := whole_number(plain)) is None:
            return None
        numbers.append(number)
        if "." in text and may_be_thousands(text):
            doubtful.append(text)
    if doubtful and any("." not in text for text in texts):
        raise InputError(
            f"the node {quoted(doubtful[0])} may be a whole number or thousands: "
            "write ids with no thousands mark"
        )
    return numbers


def _with_room(array: Array, size: int) -> Array:
    if len(array) >= size:
        return array
    larger = np.zeros(2 * size, array.dtype)
    larger[: len(array)] = array
    return larger
