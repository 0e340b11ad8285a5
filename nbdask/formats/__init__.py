"""Networks and message logs as people have them.

`discover` lists sources without parsing. A source finds its format in `registry`, whose reader
gives `Records`, and `assembly` makes a graph of those. All tables go through `tabular`.
"""

from nbdask.formats.discovery import Discovery, discover
from nbdask.formats.events import Events, read_events
from nbdask.formats.graphs import GraphLike, read, read_all
from nbdask.formats.options import ReadOptions
from nbdask.formats.source import Failure, Reading, Source

__all__ = [
    "Discovery",
    "Events",
    "Failure",
    "GraphLike",
    "ReadOptions",
    "Reading",
    "Source",
    "discover",
    "read",
    "read_all",
    "read_events",
]
