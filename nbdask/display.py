"""Notebook displays. Everything is escaped here, so a user's text is always shown as text."""

from collections.abc import Iterable, Mapping, Sequence
from html import escape

_LONGEST_TEXT = 80


def card(title: str, facts: Mapping[str, object], *parts: str) -> str:
    """A title, a line for each fact that is not empty, and then parts that are already HTML."""
    lines = "".join(
        f'<tr><th style="text-align:left">{_text(name)}</th>'
        f'<td style="text-align:left">{_text(value)}</td></tr>'
        for name, value in facts.items()
        if value != ""
    )
    return f"<div><strong>{_text(title)}</strong><table>{lines}</table>{''.join(parts)}</div>"


def table(header: Sequence[object], rows: Iterable[Sequence[object]], n_rows: int) -> str:
    """The first rows of a table that has `n_rows` in all."""
    lines = ["".join(f"<td>{_text(cell)}</td>" for cell in row) for row in rows]
    if n_rows > len(lines):
        lines.append(f'<td colspan="{len(header)}">and {n_rows - len(lines):,} more</td>')
    heads = "".join(f"<th>{_text(cell)}</th>" for cell in header)
    return f"<table>{''.join(f'<tr>{line}</tr>' for line in [heads, *lines])}</table>"


def _text(value: object) -> str:
    text = f"{value:.4g}" if isinstance(value, float | complex) else str(value)
    if len(text) > _LONGEST_TEXT:
        text = f"{text[: _LONGEST_TEXT // 2]}…{text[-_LONGEST_TEXT // 2 :]}"
    # A file name may hold bytes that are not UTF-8, and Jupyter reads $…$ as a formula.
    text = escape(text.encode(errors="replace").decode())
    return text.replace("$", "<span>$</span>")
