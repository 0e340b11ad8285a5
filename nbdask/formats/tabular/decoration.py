"""The rules, borders and footers that Markdown and database clients print around a table."""

import re

_RULE = re.compile(
    r"^(?=[^\n]*?(?:--|==|\|:?-:?\|))[-=+|:,; \t\r]++$|^```\w*+[ \r]*+$", re.MULTILINE
)
_FOOTER = re.compile(
    r"^(?:\(\d++ rows?(?: affected)?\)|\d++ rows? (?:in set.*|selected\.)) *$", re.MULTILINE
)
_BORDER = re.compile(r"^[ \t]*+\|", re.MULTILINE)
_FOOTER_CHARACTERS = 200


def is_rule(line: str) -> bool:
    return bool(_RULE.match(line))


def strip_decoration(block: str, *, has_border: bool = False) -> str:
    """Return whole lines with rules and footers blanked, so that line numbers stay the same."""
    # A search for one character is many times faster than one for two.
    if any(
        all(character in block for character in mark) and mark in block
        for mark in ("--", "==", "``", "-|", ":|")
    ):
        block = _RULE.sub("", block)
    if " row" in block[-_FOOTER_CHARACTERS:]:
        block = _FOOTER.sub("", block)
    return _BORDER.sub("", block) if has_border else block
