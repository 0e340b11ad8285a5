"""Graphviz DOT, through Graphviz's own parser."""

import ctypes
import re
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import IO, Any

from nbdask.errors import InputError, missing_extra
from nbdask.formats.limits import check_nesting
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records, RecordsBuilder, build_all
from nbdask.formats.text import whole_text
from nbdask.phrases import one_line

_TOKEN = re.compile(
    r'"(?:[^"\\]++|\\.)*+"?|/\*.*?(?:\*/|\Z)|(?://|\#)[^\n]*+|(?P<mark>[{}<])|(?P<word>[^\s"/#{}<]++)',
    re.DOTALL,
)
_ANGLE_BRACKET = re.compile("[<>]")
_ERROR_HANDLER = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_char_p)
_PARSER_LOCK = threading.Lock()
"""Graphviz keeps its error handler and parser state in global variables."""


def read_dot(stream: IO[bytes], options: ReadOptions) -> Iterator[Records]:
    try:
        import pygraphviz
    except ImportError:
        raise missing_extra("a Graphviz DOT file", "pygraphviz", "dot") from None
    builders = []
    for line, text in _split_graphs(whole_text(stream)):
        with _PARSER_LOCK, closing(_parse_graph(pygraphviz, text, line)) as graph:
            builders.append(_convert_graph(graph))
    return build_all(builders, "DOT")


def _split_graphs(text: str) -> Iterator[tuple[int, str]]:
    """Yield each graph's first line and text. pygraphviz ignores all that follows the first."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    start = position = depth = 0
    line, has_content = 1, False
    while match := _TOKEN.search(text, position):
        position = match.end()
        has_content |= bool(match.lastgroup) and match[0] != ";"
        if match["mark"] == "<":
            position = _skip_html_string(text, position)
        elif match["mark"]:
            depth += 1 if match["mark"] == "{" else -1
            check_nesting(depth)
            if depth <= 0:
                yield line, text[start:position].lstrip("; \t")
                line += text.count("\n", start, position)
                start, depth, has_content = position, 0, False
    if has_content:
        yield line, text[start:]


def _skip_html_string(text: str, position: int) -> int:
    depth = 1
    for match in _ANGLE_BRACKET.finditer(text, position):
        depth += 1 if match[0] == "<" else -1
        if not depth:
            return match.end()
    return len(text)


def _parse_graph(pygraphviz: Any, text: str, first_line: int) -> Any:
    with tempfile.TemporaryFile() as file, _capture_errors(pygraphviz) as messages:
        file.write(f"# {first_line}\n{text}".encode())
        file.seek(0)
        graph = None
        with suppress(ValueError):
            graph = pygraphviz.AGraph(filename=file)
    # After some errors, such as an overflow of the parser's stack, Graphviz returns a part.
    _, has_error, cause = b"".join(messages).decode(errors="replace").rpartition("Error: ")
    if graph is None or has_error:
        raise InputError(f"not valid DOT: {one_line(Exception(cause))[:200]}")
    # The text is already decoded, whatever its `charset` says.
    pygraphviz.graphviz.agsafeset(graph.handle, b"charset", b"utf-8", b"")
    graph.encoding = "utf-8"
    return graph


@contextmanager
def _capture_errors(pygraphviz: Any) -> Iterator[list[bytes]]:
    """Collect the messages that Graphviz prints to standard error and pygraphviz does not raise."""
    messages: list[bytes] = []

    def append_message(message: bytes) -> int:
        messages.append(message)
        return 0

    set_handler = ctypes.CDLL(pygraphviz.graphviz._graphviz.__file__).agseterrf
    set_handler.argtypes, set_handler.restype = [ctypes.c_void_p], ctypes.c_void_p
    handler = _ERROR_HANDLER(append_message)
    previous = set_handler(handler)
    try:
        yield messages
    finally:
        set_handler(previous)


def _convert_graph(graph: Any) -> RecordsBuilder:
    builder = RecordsBuilder()
    builder.directed = graph.directed
    for node in graph.nodes_iter():
        builder.add_node(str(node), None, "DOT")
    for edge in graph.edges_iter():
        builder.add_edge(str(edge[0]), str(edge[1]), "DOT")
        builder.weigh_last_edge(edge.attr.get("weight") or 1)
    return builder
