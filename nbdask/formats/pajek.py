"""Pajek. NetworkX's reader needs a line for every vertex, and merges those with equal labels."""

import html
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import IO

import numpy as np

from nbdask.arrays import Integers, Reals
from nbdask.errors import InputError
from nbdask.formats.counts import check_count
from nbdask.formats.limits import check_size
from nbdask.formats.numbering import number_nodes
from nbdask.formats.options import ReadOptions
from nbdask.formats.records import Records, label_array
from nbdask.formats.relations import select_relations
from nbdask.formats.tabular.cells import NUMBER
from nbdask.formats.tabular.rows import Rows, split_rows
from nbdask.formats.text import text_blocks
from nbdask.phrases import quoted

_SECTION = re.compile(r"^[ \t]*\*(\w*)(.*)$", re.MULTILINE)
_RELATION = re.compile(r"^(?:: ?([0-9]+)(.*))?")
_EDGE_SECTIONS = ("arcs", "edges", "arcslist", "edgeslist", "matrix")
_SIDE_SECTIONS = ("partition", "vector", "permutation", "cluster", "hierarchy")


def read_pajek(stream: IO[bytes], options: ReadOptions) -> Iterator[Records]:
    networks: list[_Network] = []
    aside = False
    for name, arguments, rows, line in _sections("".join(text_blocks(stream))):
        if name == "network" or name in _SIDE_SECTIONS:
            aside = name != "network"
        elif aside:
            continue
        elif name == "vertices":
            networks.append(_Network(arguments, rows, line))
        elif name in _EDGE_SECTIONS and networks:
            networks[-1].add_edges(name, arguments, rows)
        else:
            raise InputError(f"line {line}: a section {quoted('*' + name)} is not expected here")
    if not networks:
        raise InputError("there is no *Vertices line")
    for number, network in enumerate(networks, 1):
        for records in network.build_records(options):
            prefix = str(number) * (len(networks) > 1)
            yield replace(records, member="/".join(filter(None, (prefix, records.member))))


def _sections(text: str) -> Iterator[tuple[str, list[str], Rows, int]]:
    preamble, *parts = _SECTION.split(text)
    line = preamble.count("\n") + 1
    for name, arguments, body in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        (rows,) = split_rows([body], first_line=line)
        yield name.lower(), arguments.split(), rows, line
        line += body.count("\n")


@dataclass
class _Relation:
    label: str = ""
    pairs: list[Integers] = field(default_factory=list)
    weights: list[Reals] = field(default_factory=list)
    is_directed: bool = False
    is_matrix: bool = False


class _Network:
    def __init__(self, arguments: list[str], rows: Rows, line: int) -> None:
        sizes = [int(word) for word in arguments[:2] if re.fullmatch(r"[0-9]{1,30}", word)]
        if not sizes or sizes[-1] > sizes[0]:
            raise InputError(f"line {line}: *Vertices needs the number of nodes")
        check_size(sizes[0])
        self._n_nodes, self._n_left = sizes[0], sum(sizes[1:])
        positions = rows.column(0).integers(1, self._n_nodes, "a node").tolist()
        self._titles = dict(zip(positions, map(html.unescape, rows.column(1).texts()), strict=True))
        self._relations: dict[str, _Relation] = {}
        """By number. The sections that have none are the relation "0"."""

    def add_edges(self, section: str, arguments: list[str], rows: Rows) -> None:
        number, label = _RELATION.findall(" ".join(arguments))[0]
        relation = self._relations.setdefault(number or "0", _Relation())
        relation.label = relation.label or label.strip('" ')
        if section == "matrix":
            sources, targets, weights = self._matrix_entries(rows, relation)
        else:
            sources = rows.column(0).integers(1, self._n_nodes, "a node")
            if section.endswith("list"):
                cells, row, _ = rows.cells_from(1)
                sources, weights = sources[row], np.ones(len(row))
            else:
                cells, weights = rows.column(1), _weights(rows)
            targets = cells.integers(1, self._n_nodes, "a node")
        pairs = np.column_stack([sources, targets]) - 1
        # In one orientation, the weights of parallel edges add up.
        relation.pairs.append(np.sort(pairs, axis=1) if section.startswith("edges") else pairs)
        relation.weights.append(weights)
        relation.is_directed |= section.startswith("arcs") and len(rows) > 0

    def _matrix_entries(self, rows: Rows, relation: _Relation) -> tuple[Integers, Integers, Reals]:
        shape = self._n_left or self._n_nodes, self._n_nodes - self._n_left
        cells = rows.cells_from(0)[0]
        check_count(len(cells), shape[0] * shape[1], "values")
        values = cells.numbers()
        cells.refuse(np.isnan(values), "{} is not a number")
        matrix = values.reshape(shape)
        relation.is_directed |= not self._n_left and not np.array_equal(matrix, matrix.T)
        row, column = np.nonzero(matrix)
        relation.is_matrix = True
        return row + 1, column + self._n_left + 1, values[values != 0]

    def build_records(self, options: ReadOptions) -> Iterator[Records]:
        """Yield a graph for each relation."""
        if not self._relations:
            raise InputError("there is no *Edges or *Arcs line: the file may be cut short")
        relations = {
            number: relation
            for number, relation in self._relations.items()
            if number != "0" or len(self._relations) == 1 or any(map(len, relation.pairs))
        }
        names = [relation.label or number for number, relation in relations.items()]
        ordered = list(relations.values())
        for member, index in select_relations(names, len(names), options):
            yield replace(self._build_relation(ordered[index]), member=member, format="Pajek")

    def _build_relation(self, relation: _Relation) -> Records:
        ends, weights = np.concatenate(relation.pairs), np.concatenate(relation.weights)
        if len(set(self._titles.values()) - {""}) == self._n_nodes:
            titles = [self._titles[node] for node in range(1, self._n_nodes + 1)]
            records = Records(label_array(titles), ends, n_left=self._n_left)
        else:
            records = number_nodes(ends, self._n_nodes)
            records.n_left = int(np.searchsorted(records.labels, self._n_left, side="right"))
            if records.declared_pair_count and 0 < self._n_left < self._n_nodes:
                records.declared_pair_count = self._n_left * (self._n_nodes - self._n_left)
        return replace(
            records,
            weights=weights,
            weighted=bool((weights != 1).any()),
            directed=relation.is_directed,
            from_matrix=relation.is_matrix,
        )


def _weights(rows: Rows) -> Reals:
    """The third cell, which may also be missing or the start of drawing options."""
    cells = rows.column(2)
    try:
        return np.nan_to_num(cells.numbers(), nan=1)
    except InputError:
        texts = [text.replace(",", ".") for text in cells.texts()]
        return np.array(
            [float(text) if NUMBER.fullmatch(text) else 1 for text in texts], np.float64
        )
