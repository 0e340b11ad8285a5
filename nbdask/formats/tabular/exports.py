"""The headers of well-known exports, which fix the role of each column."""

from typing import NamedTuple


class Export(NamedTuple):
    """A header matches if it has all these names, ignoring case and punctuation."""

    name: str
    source: str
    target: str
    weight: str = ""
    time: str = ""
    other: str = ""
    null: str | None = None
    """What the export writes in place of a missing source or target."""


EXPORTS = (
    Export("Exchange", "sender-address", "recipient-address", time="date-time", null=""),
    Export("Office 365", "SenderAddress", "RecipientAddress", time="Received", null=""),
    Export("STRING", "node1", "node2", weight="combined_score"),
    Export("STRING", "protein1", "protein2", weight="combined_score"),
    Export("STRING", "preferredName_A", "preferredName_B", weight="score"),
    # Different organisms share symbols, so BioGRID's own ids take precedence.
    Export("BioGRID", "BioGRID ID Interactor A", "BioGRID ID Interactor B"),
    Export("BioGRID", "Official Symbol Interactor A", "Official Symbol Interactor B", null="-"),
    Export("MITAB", "ID(s) interactor A", "ID(s) interactor B", null="-"),
    Export("MITAB", "ID Interactor A", "ID Interactor B", null="-"),
    Export("Gephi", "Source", "Target", other="timeset"),
    Export("KGX or triples", "subject", "object", other="predicate"),
    Export("KGX", "subject", "object", other="edge_label"),
    Export("TGN", "u", "i", time="ts"),
)
