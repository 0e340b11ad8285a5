"""Parts of errors, notes and summaries."""

import re
from collections.abc import Callable, Mapping, Sequence

_SURROGATE = re.compile("[\ud800-\udfff]")


def escape_surrogates(text: str) -> str:
    r"""Return valid Unicode, with each undecodable byte of a file name as an escape sequence.

    >>> print(escape_surrogates(b"caf\xe9".decode(errors="surrogateescape")))
    caf\xe9
    """
    if text.isascii():
        return text
    return _SURROGATE.sub(lambda match: ascii(match[0])[1:-1].replace("udc", "x"), text)


def quoted(value: object) -> str:
    """A user's text, short and with no control character."""
    text = str(value)
    return repr(text if len(text) <= 40 else text[:39] + "…")


def some_of(items: Sequence[object], most: int = 5, show: Callable[[object], str] = str) -> str:
    """A list short enough for a note."""
    more = f" and {len(items) - most:,} more" if len(items) > most else ""
    return ", ".join(map(show, items[:most])) + more


def listed(values: Sequence[object], most: int = 6) -> str:
    """The same for cells and other text that needs quotes."""
    return some_of(values, most, quoted)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def one_line(error: BaseException) -> str:
    text = getattr(error, "strerror", None) or str(error) or type(error).__name__
    return "".join(letter if letter.isprintable() else " " for letter in text).strip()


def duration(seconds: float) -> str:
    """A time in the one unit that suits it.

    >>> duration(0.2), duration(100), duration(9000)
    ('0 s', '100 s', '2.5 h')
    """
    if seconds < 120:
        return f"{seconds:.0f} s"
    if seconds < 7200:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:.1f} h" if seconds < 172_800 else f"{seconds / 86_400:,.1f} days"


def size_text(n_bytes: float) -> str:
    for unit in ("kB", "MB", "GB"):
        n_bytes /= 1000
        if n_bytes < 1000:
            return f"{n_bytes:.1f} {unit}"
    return f"{n_bytes / 1000:,.1f} TB"


def recipe_text(recipe: Mapping[str, object]) -> str:
    """A measure and its parameters.

    >>> recipe_text({"name": "nbd", "rank": 20})
    'nbd (rank=20)'
    """
    parameters = ", ".join(f"{key}={value}" for key, value in recipe.items() if key != "name")
    return f"{recipe.get('name', '')} ({parameters})".removesuffix(" ()").strip()
