"""An unusual window and its explanation, as plain data."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from typing import Any, Literal

type AlertEvent = Literal["new", "updated", "withdrawn"]


@dataclass(frozen=True)
class Reason:
    """A signal that left its usual range."""

    signal: str
    value: float
    usual: float
    deviation: float
    """In units of the signal's usual spread, and negative for a fall."""


@dataclass(frozen=True)
class Eigenvalue:
    """An eigenvalue beside the usual modulus at its place in the spectrum."""

    rank: int
    """1 for λ₁."""
    real: float
    imag: float
    modulus: float
    usual: float | None
    """None where this place is usually under the cut of the spectrum, and so not computed."""


@dataclass(frozen=True)
class Person:
    """A node with half the weight of its edges, and its number of contacts."""

    name: str
    weight: float
    usual: float
    contacts: int
    usual_contacts: float
    sent: int | None = None
    """Messages in the window, once for each recipient. None for dated networks."""
    received: int | None = None


@dataclass(frozen=True)
class Tie:
    """An edge's share of the squares of the leading NBED columns, both directions together.

    Among a window and its peers, shares are scaled by λ₁ over the largest λ₁.
    """

    source: str
    target: str
    weight: float
    usual: float


@dataclass(frozen=True)
class Alert:
    """A window that stands out. Each list has the largest change first.

    "Usual" is over the latest ordinary windows of the same kind, such as other working days.
    """

    window: str
    """The name of the window's graph in the store."""
    start: str
    """As in the `Timeline`."""
    end: str
    """As in the `Timeline`."""
    partial: bool
    """Whether the window may still receive events, or is cut by `since` or `until`."""
    score: float
    """−log₁₀ of the chance that an ordinary window stands out as much."""
    summary: str
    """One line that says what happened, and to whom."""
    reasons: list[Reason]
    """The signals that deviate, each with its `value`, `usual` value and `deviation`."""
    eigenvalues: list[Eigenvalue]
    """Those that moved most, each with its `rank`, `modulus` and `usual` modulus."""
    people: list[Person]
    """Those whose `weight` in the embedding changed most, each with its `usual` weight, its
    `contacts`, and the messages that it `sent` and `received`."""
    edges: list[Tie]
    """The same for ties, each with its `source` and `target`."""
    id: str = ""
    """The same for every revision of one window's alert."""
    revision: int = field(default=1, compare=False)
    """Counts up from 1 with each event. A repeated delivery has the same `id` and `revision`."""
    event: AlertEvent = field(default="new", compare=False)
    """`new`, `updated` if the evidence has changed materially, or `withdrawn` if the window no
    longer alerts. A withdrawal's lists are empty."""

    @classmethod
    def from_dict(cls, plain: Mapping[str, Any]) -> Alert:
        """The inverse of `to_dict`, and so the reader of a line of `--follow`."""
        kinds = {"reasons": Reason, "eigenvalues": Eigenvalue, "people": Person, "edges": Tie}
        parts = {name: [kind(**item) for item in plain[name]] for name, kind in kinds.items()}
        return cls(**{**plain, **parts})

    def to_dict(self) -> dict[str, Any]:
        """The fields as plain values, fit for JSON."""
        return asdict(self)

    def to_json(self) -> str:
        """One line of ASCII."""
        return json.dumps(self.to_dict(), allow_nan=False)

    def __str__(self) -> str:
        line = f"{self.window}{' (so far)' * self.partial}, score {self.score:.1f}: {self.summary}"
        return "".join(letter if letter.isprintable() else " " for letter in line)

    def __repr__(self) -> str:
        return f"Alert({str(self)!r})"
