"""Checks of what a caller gives, each with one wording."""

import math
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from numbers import Integral, Real
from typing import Any

from nbdask.errors import InputError, NbdaskError
from nbdask.phrases import one_line


def check_range(
    name: str, value: Any, low: float, high: float = math.inf, *, whole: bool = False
) -> None:
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and low <= value <= high):
        limit = f" to {high}" if high < math.inf else ""
        kind = "a whole number" if whole else "a number"
        raise InputError(f"{name} must be {kind} from {low}{limit}: {value!r}")


def check_positive(name: str, value: Any) -> None:
    if not (isinstance(value, Real) and float(value) > 0):
        raise InputError(f"{name} must be a number above 0: {value!r}")


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not (isinstance(value, str) and value in choices):
        given = repr(value) if isinstance(value, str) else f"of type {type(value).__name__}"
        raise InputError(f"unknown {name} {given}: choose from {', '.join(choices)}")


def did_you_mean(given: object, known: Iterable[str]) -> str:
    """Words to follow an unknown name, if a known one is close to it.

    >>> did_you_mean("ca-grqc.txt", ["ca-GrQc", "web"]), did_you_mean("mail", ["web"])
    (" (did you mean 'ca-GrQc'?)", '')
    """
    folded = {name.casefold(): name for name in known}
    close = get_close_matches(str(given).casefold(), folded, 1, 0.75)
    return f" (did you mean {folded[close[0]]!r}?)" if close else ""


@contextmanager
def library_errors(summary: str) -> Iterator[None]:
    """Around a call to another library, which may answer bad input with any exception."""
    try:
        yield
    except NbdaskError:
        raise
    except Exception as error:
        raise InputError(f"{summary}: {one_line(error)[:200]}") from error
