"""GML. NetworkX's reader refuses repeated edges, UTF-8 and nodes with no label."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import IO

from nbdask.errors import InputError
from nbdask.formats.limits import check_nesting
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records, RecordsBuilder, build_all
from nbdask.formats.text import whole_text
from nbdask.phrases import quoted

_ENTRY = re.compile(
    r"""(?:\s++|\#[^\n]*+)*+(?:(?P<key>[A-Za-z_][\w.-]*+)\s*+
    (?:(?P<open>\[)|"(?P<string>(?:\\"(?=[^"\n]*"[ \t\]]*(?:\n|$))|[^"])*+)"|(?P<word>[^\s\[\]"]++))
    |(?P<close>\])|(?P<other>\S{1,40})|\Z)""",
    re.VERBOSE,
)


@dataclass
class _List:
    key: str
    line: int
    values: dict[str, str] = field(default_factory=dict)


def read_gml(stream: IO[bytes], options: ReadOptions) -> Iterator[Records]:
    graphs, builder = [], RecordsBuilder()
    for path, item in _closed_lists(whole_text(stream)):
        values, place = item.values, f"line {item.line}"
        if path == ["graph", "node"]:
            builder.add_node(values.get("id"), values.get("label", values.get("name")), place)
        elif path == ["graph", "edge"]:
            builder.add_edge(values.get("source"), values.get("target"), place)
            builder.weigh_last_edge(values.get("weight", values.get("value")))
        elif path == ["graph"]:
            builder.directed = values.get("directed") == "1"
            graphs.append(builder)
            builder = RecordsBuilder()
    yield from build_all(graphs, "GML")


def _closed_lists(text: str) -> Iterator[tuple[list[str], _List]]:
    """Each bracketed list as it ends, with the keys that lead to it."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    stack, line, counted_to = [_List("", 1)], 1, 0
    for match in _ENTRY.finditer(text):
        kind = match.lastgroup
        if kind in ("string", "word"):
            stack[-1].values[match["key"].lower()] = html.unescape(match[kind])
            continue
        line, counted_to = line + text.count("\n", counted_to, match.end()), match.end()
        if kind == "open":
            stack.append(_List(match["key"].lower(), line))
            check_nesting(len(stack))
        elif kind == "close" and len(stack) > 1:
            yield [item.key for item in stack[1:]], stack.pop()
        elif kind:
            raise InputError(f"line {line}: {quoted(match[kind])} is not valid GML here")
    if len(stack) > 1:
        raise InputError(f"line {stack[-1].line}: a [ is never closed; the file may be cut short")
