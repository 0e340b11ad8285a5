"""GraphML and GEXF, streamed through expat.

NetworkX's readers build the whole tree, expand entities, and refuse Gephi's older files.
"""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO
from xml.parsers import expat

from nbdask.errors import InputError
from nbdask.formats.decompression import get_packed_size
from nbdask.formats.lifetimes import (
    TIME_ATTRIBUTES,
    Lifetimes,
    Spell,
    build_event_table,
    parse_spells,
)
from nbdask.formats.limits import check_nesting
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records, RecordsBuilder, build_all
from nbdask.formats.tabular.table import Table
from nbdask.phrases import one_line, quoted


def read_graphml(stream: IO[bytes], options: ReadOptions) -> Iterator[Records]:
    return _GraphML().read(stream, "GraphML")


def read_gexf(stream: IO[bytes], options: ReadOptions) -> Iterator[Records]:
    document = _Gexf()
    for records in document.read(stream, "GEXF"):
        if document.lifetimes.nodes or document.lifetimes.edges:
            records.notes.append("times dropped: this is the union of all spells")
        yield records


def open_gexf(stream: IO[bytes], options: ReadOptions) -> Table:
    """Return the edges of a dynamic graph as events."""
    document = _Gexf()
    records, *others = document.read(stream, "GEXF")
    if others or not document.lifetimes.list_times():
        raise InputError("this is a network with no times, and no table of events or mail")
    return build_event_table(records, document.lifetimes, get_packed_size(stream))


class _Document(ABC):
    """What both formats share: graph, node and edge elements, in any namespace."""

    def __init__(self) -> None:
        self.graphs: list[RecordsBuilder] = []
        self.open_tags: list[str] = []
        self.parser = expat.ParserCreate()
        self.text: list[str] = []
        self.take_text: Callable[[str], None] | None = None

    @abstractmethod
    def element(self, tag: str, attributes: dict[str, str]) -> None:
        """Take what is particular to the format from an element that has just opened."""

    def read(self, stream: IO[bytes], format_name: str) -> Iterator[Records]:
        self.parser.StartElementHandler, self.parser.EndElementHandler = self._start, self.end
        self.parser.EntityDeclHandler = self._refuse_entity
        stream.seek(0)
        try:
            while data := stream.read(2**20):
                self.parser.Parse(data)
            self.parser.Parse(b"", True)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            raise InputError(f"line {error.lineno}: malformed or cut-short XML: {cause}") from None
        except InputError:
            raise
        except (LookupError, ValueError) as error:
            raise InputError(f"the XML's encoding cannot be read: {one_line(error)}") from None
        return build_all(self.graphs, format_name)

    @property
    def place(self) -> str:
        return f"line {self.parser.CurrentLineNumber}"

    def end(self, name: str) -> None:
        if self.take_text:
            self.take_text("".join(self.text))
            self.parser.CharacterDataHandler, self.take_text, self.text = None, None, []
        self.open_tags.pop()

    def collect_text(self, take_text: Callable[[str], None]) -> None:
        """Pass the text of the open element to `take_text` when it ends."""
        self.parser.CharacterDataHandler, self.take_text = self.text.append, take_text

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        tag, inside = name.rpartition(":")[2], "graph" in self.open_tags
        self.open_tags.append(tag)
        check_nesting(len(self.open_tags))
        # Data may be any XML, with tags such as <node> that mean something else.
        if "data" in self.open_tags[:-1]:
            return
        # A graph inside a node is a group of the same graph's nodes.
        if tag == "graph" and not inside:
            self.graphs.append(RecordsBuilder())
            kind = attributes.get("edgedefault", attributes.get("defaultedgetype"))
            self.graphs[-1].directed = kind == "directed"
        elif tag == "node" and inside:
            self.graphs[-1].add_node(attributes.get("id"), attributes.get("label"), self.place)
        elif tag == "edge" and inside:
            self.graphs[-1].add_edge(attributes.get("source"), attributes.get("target"), self.place)
        if inside or tag != "edge":
            self.element(tag, attributes)

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise InputError(f"{self.place}: XML entities such as {quoted(name)} are not expanded")


class _GraphML(_Document):
    def __init__(self) -> None:
        super().__init__()
        self.weight_keys: set[str | None] = set()
        self.name_keys: set[str | None] = set()
        self.last_key: str | None = None
        self.default_weight = ""
        self.node = ""

    def element(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "data":
            key, owner = attributes.get("key"), self.open_tags[-3:-1]
            if key in self.weight_keys and owner == ["graph", "edge"]:
                self.collect_text(self.graphs[-1].weigh_last_edge)
            # igraph numbers its nodes n0, n1 and so on, and keeps their names as data.
            elif (
                key in self.name_keys
                and owner == ["graph", "node"]
                and re.fullmatch(r"n\d+", self.node)
            ):
                self.collect_text(partial(self.graphs[-1].title_node, self.node))
        elif tag == "edge":
            self.graphs[-1].weigh_last_edge(self.default_weight)
            self.graphs[-1].directed |= attributes.get("directed") in ("true", "1")
        elif tag == "node":
            self.node = attributes.get("id", "")
        elif tag == "key":
            self.last_key = attributes.get("id")
            name = attributes.get("attr.name", self.last_key or "").lower()
            if name == "weight" and attributes.get("for", "all") in ("edge", "all"):
                self.weight_keys.add(self.last_key)
            elif name == "name":
                self.name_keys.add(self.last_key)
        elif tag == "default" and self.last_key in self.weight_keys:
            self.collect_text(partial(setattr, self, "default_weight"))
        elif tag == "hyperedge":
            raise InputError(f"{self.place}: a hyperedge is no edge between two nodes")
        elif tag == "locator":
            raise InputError(f"{self.place}: part of the graph is in another file")

    def end(self, name: str) -> None:
        if self.open_tags[-1] == "node":
            self.node = ""
        super().end(name)


class _Gexf(_Document):
    def __init__(self) -> None:
        super().__init__()
        self.lifetimes = Lifetimes()
        self.weight_ids = {"weight", "Weight"}
        self.default_weight = "1"  # Gephi leaves out a weight of 1.
        self.is_edge_class = self.is_weight_attribute = False
        self.counts: Counter[str] = Counter()

    def element(self, tag: str, attributes: dict[str, str]) -> None:
        if "graph" not in self.open_tags:
            return
        if tag in ("node", "edge"):
            self._start_lifetime(tag, attributes)
        if tag == "edge":
            self.graphs[-1].weigh_last_edge(attributes.get("weight", self.default_weight))
            self.graphs[-1].directed |= attributes.get("type") == "directed"
        elif tag in ("spell", "slice") and self.open_tags[-3:-2] in (["node"], ["edge"]):
            self._add_spells(self.open_tags[-3], parse_spells(attributes))
        elif tag == "attvalue":
            is_weight = attributes.get("for", attributes.get("id")) in self.weight_ids
            if is_weight and self.open_tags[-3:-2] == ["edge"] and "graph" in self.open_tags[:-3]:
                # A weight that changes with time is no one weight.
                value = None if parse_spells(attributes) else attributes.get("value")
                self.graphs[-1].weigh_last_edge(value)
        else:
            self._read_declaration(tag, attributes)

    def _read_declaration(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "graph" and self.open_tags.count("graph") == 1:
            self.lifetimes = Lifetimes(attributes.get("timezone", ""), parse_spells(attributes))
            self.counts.clear()
        elif tag == "attributes":
            self.is_edge_class = attributes.get("class") == "edge"
        elif tag == "attribute":
            title = attributes.get("title", "").lower()
            self.is_weight_attribute = self.is_edge_class and title == "weight"
            if self.is_weight_attribute:
                self.weight_ids.add(attributes.get("id", "weight"))
        elif tag == "default" and self.is_weight_attribute:
            self.collect_text(partial(setattr, self, "default_weight"))

    def _start_lifetime(self, tag: str, attributes: dict[str, str]) -> None:
        self.counts[tag] += 1
        if not attributes.keys().isdisjoint(TIME_ATTRIBUTES):
            self._add_spells(tag, parse_spells(attributes))

    def _add_spells(self, tag: str, spells: list[Spell]) -> None:
        """Add to the lifetime of the node or edge that opened last."""
        by_index = self.lifetimes.nodes if tag == "node" else self.lifetimes.edges
        by_index.setdefault(self.counts[tag] - 1, []).extend(spells)
