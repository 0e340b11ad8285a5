"""Blueprints as sources, so that workers draw model graphs where they would read files."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from nbdask import __version__
from nbdask.corpus.adding import BYTES_PER_EDGE
from nbdask.errors import InputError
from nbdask.formats import Discovery, Reading, Source
from nbdask.models import Blueprint


@dataclass(frozen=True, eq=False)
class _ModelSource(Source):
    blueprint: Blueprint = field(kw_only=True)

    @property
    def size(self) -> int:
        # An edge list takes about as long to read as its graph takes to draw.
        return BYTES_PER_EDGE * self.blueprint.expected_edges

    @property
    def fingerprint(self) -> str:
        return __version__  # The location holds all else that decides the graph.

    def read(self) -> Iterator[Reading]:
        yield Reading(self.blueprint.draw(), "model")


def as_sources(blueprints: Iterable[Blueprint]) -> Discovery:
    listed = list(blueprints) if isinstance(blueprints, Iterable) else [blueprints]
    if not all(isinstance(one, Blueprint) for one in listed):
        raise InputError("generate takes what nbdask.models.blueprints returns")
    return Discovery([_ModelSource(one.name, str(one), blueprint=one) for one in listed], [])
