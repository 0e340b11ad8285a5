"""Where a table's rows begin: below which titles, and under which header."""

import re
from collections.abc import Callable, Sequence
from itertools import pairwise, zip_longest

from nbdask.errors import InputError
from nbdask.formats.options import ReadOptions
from nbdask.formats.tabular import vocabulary as words
from nbdask.formats.tabular.cells import MISSING_WORDS, NUMBER
from nbdask.formats.tabular.sampling import TITLE_ROWS, Sample, split_line
from nbdask.phrases import listed

SETTLE = "say --header or --no-header"
_TWO_IDS = re.compile(r"\d+[\s,;|]+\d")
"""An edge, and never a title, whatever its delimiter."""
_FIELDS = re.compile(r"#[Ff]ields[:\t]")
_SUFFIXED = re.compile(r".[12]$|[ _.-][abABijuvxy]$|[a-z][AB]$")
_TRAITS: list[Callable[[str], object]] = [
    re.compile("@").search,
    re.compile(r"\d").search,
    str.islower,
    str.isupper,
]


def find_named_header(sample: Sample, options: ReadOptions) -> int | None:
    """The row that holds the names in --columns, or the usual ones for source and target."""
    if options.header is False:
        return None
    for at, row in enumerate(sample.rows[:TITLE_ROWS]):
        if _holds_asked_names(row, options):
            return at
        if not row[0].isdigit() and (ends := words.named_ends(row)) and not _is_prose(sample, row):
            if options.header is None and _may_be_an_edge(sample, at, ends):
                line = sample.lines[at]
                raise InputError(f"line {line}: {listed(row)} may be a header or an edge: {SETTLE}")
            return at
    return None


def count_titles(sample: Sample) -> int:
    """The rows at the top that cannot be part of the table."""
    rows, width = sample.rows, sample.usual_width
    if _TWO_IDS.match(" ".join(rows[0][:2])):
        return 0
    count = 0
    for at, row in enumerate(rows[: min(TITLE_ROWS, len(rows) - 1)]):
        if _TWO_IDS.match(" ".join(row[:2])):
            break
        set_apart = sample.lines[at + 1] > sample.lines[at] + 1
        unlike = all(len(title) != width for title in rows[count : at + 1])
        if (at == count and len(row) == 1 < width) or (set_apart and unlike):
            count = at + 1
    return max(count, _titles_above_numbers(sample))


def _titles_above_numbers(sample: Sample) -> int:
    """Above rows of numbers, only the last row of words can be the header."""
    numeric = [_starts_with_numbers(row) for row in sample.rows]
    first = numeric.index(True) if any(numeric) else 0
    if not first or not all(numeric[first:]) or len(numeric) - first < 3:
        return 0
    width, above = sample.usual_width, sample.rows[:first]
    set_apart = sample.lines[first] > sample.lines[first - 1] + 1
    if not set_apart and len(above[-1]) in (width - 1, width):
        above.pop()
    # Rows of full width right above the others are edges between named nodes.
    touching = above and sample.lines[len(above)] == sample.lines[len(above) - 1] + 1
    return 0 if touching and len(above[-1]) == width else len(above)


def is_header(top: list[str], body: list[list[str]]) -> bool:
    """Whether a first row with no usual names is unlike the rows below it."""
    body = [row for row in body if row != top]
    if not body:
        return False
    columns = [list(column) for column in zip_longest(*body, fillvalue="")]
    if not top[0] and not any(columns[0]):
        margin = next(at for at, column in enumerate(columns) if any(column))
        if any(top[margin:]) and not any(top[:margin]):
            return is_header(top[margin:], [row[margin:] for row in body])
    if not top[0]:
        # pandas leaves the corner above its index empty.
        return all(columns[0]) and (words.is_counter(top[1:]) or words.kind_of(top[1:]) == "text")
    nodes = {cell for row in body for cell in row[:2]}
    if any(NUMBER.fullmatch(cell) or cell in nodes for cell in top[:2]):
        return False
    if words.spelling(top[0]) in words.IDENTIFIERS:
        return True
    unlike = [at for at, pair in enumerate(zip(top, columns, strict=False)) if _is_unlike(*pair)]
    if len(unlike) > 1 or any(at > 1 or len(body) > 2 for at in unlike):
        return True
    pair = next(iter(words.find_pairs(top) or _find_numbered_pairs(top)), None)
    if pair is None or max(pair) >= len(columns):
        return False
    stems = {_stem(cell) for at in pair for cell in columns[at]}
    short = all(len(cell) == 1 for at in pair for cell in columns[at])
    return not short and _stem(top[pair[0]]) not in stems


def commented_header(sample: Sample, options: ReadOptions) -> list[str]:
    """The names in a last comment such as "# source, target"."""
    if not sample.comments:
        return []
    # W3C logs, such as Exchange's, and Zeek's mark the comment that names the columns.
    marked = [line[match.end() :] for line in sample.comments if (match := _FIELDS.match(line))]
    line = (marked or sample.comments)[-1].lstrip("#% \t")
    for delimiter in (sample.delimiter, "\t", ",", " "):
        names = split_line(line, delimiter)
        if len(names) >= sample.usual_width and (marked or words.find_export(names)):
            return names
        known = _holds_asked_names(names, options) or words.named_ends(names)
        if len(names) == sample.usual_width and (known or words.spelling(names[0]) == "index"):
            return names
    return []


def _find_numbered_pairs(row: list[str]) -> list[tuple[int, int]]:
    """Return the adjacent cells that differ only in their suffix, such as team1 and team2."""
    stems = [_stem(cell) if _SUFFIXED.search(cell) else None for cell in row]
    return [(at, at + 1) for at, (a, b) in enumerate(pairwise(stems)) if a and a == b]


def _holds_asked_names(row: list[str], options: ReadOptions) -> bool:
    asked = [*(options.columns or ()), *([] if options.group_by is None else [options.group_by])]
    names = {words.spelling(str(name)) for name in asked if not str(name).isdigit()}
    return bool(names) and len(row) > 1 and names <= set(map(words.spelling, row))


def _is_prose(sample: Sample, row: list[str]) -> bool:
    """Whether this is a title such as "Mail from Ann to Bob"."""
    joins_words = sample.delimiter == " " and "from" in row
    return joins_words and len(row) > sample.usual_width + any(map(_is_time, row))


def _is_time(name: str) -> bool:
    """Columns of dates and of hours are read as one cell where spaces part them."""
    return words.spelling(name) == "time"


def _may_be_an_edge(sample: Sample, at: int, ends: Sequence[int]) -> bool:
    """In a network of words, "from" and "to" are nodes like any other."""
    row = sample.rows[at]
    below = [other for other in sample.rows[at + 1 :] if other != row]
    if {row[end] for end in ends} <= {cell for other in below for cell in other}:
        return True
    if not at or sample.lines[at - 1] + 1 < sample.lines[at]:
        return False
    columns = zip(row, zip_longest(*below, fillvalue=""), strict=False)
    like_rows_above = len(sample.rows[at - 1]) == len(row) and all(sample.rows[at - 1])
    return like_rows_above and not any(_is_unlike(name, cells) for name, cells in columns)


def _is_unlike(name: str, cells: Sequence[str]) -> bool:
    """Whether a word stands above numbers, dates, addresses, codes such as U119, or one case."""
    if name.lower() in MISSING_WORDS or words.kind_of([name]) != "text":
        return False
    if any(re.match(r"0\d+$", cell) for cell in cells) and len(cells) < 3:
        return False
    kinds = [words.kind_of([cell]) for cell in cells[:20]]
    if 4 * kinds.count("text") < len(kinds) - kinds.count("empty"):
        return True
    traits = _TRAITS if len(cells) > 4 else _TRAITS[:1]
    return any(not trait(name) and all(map(trait, cells)) for trait in traits)


def _starts_with_numbers(row: list[str]) -> bool:
    return len(row) > 1 and all(map(NUMBER.fullmatch, row[:2]))


def _stem(name: str) -> str:
    return re.sub(r"(?<!\d)\d++$|[ _.-]?[A-Za-z]$", "", name) if len(name) > 1 else name
