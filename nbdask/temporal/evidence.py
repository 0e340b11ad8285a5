"""What an alert rests on, and whether a later alert on the same window differs materially."""

from collections.abc import Sequence
from typing import TypedDict

from nbdask.store.manifest import digest
from nbdask.temporal.alerts import AlertEvent, Person, Reason

_MATERIAL_FACTOR = 2
_MIN_DEVIATION = 4
"""Of a signal that was not among the reasons before."""
_MIN_CONTACT_GAIN, _MIN_GAIN_SHARE = 10, 0.2
"""Of a person: in contacts above the usual number, and as a share of the largest such gain."""
_COMPLETION_SIGNALS = ("edges", "shape", "new_ties")
"""These join the reasons of an unchanged incident as its window fills and closes."""


class Evidence(TypedDict):
    """Its keys are part of the store format."""

    chief: str
    """The first key of `signals`."""
    signals: dict[str, float]
    """How far each reason is from its usual value, by signal and direction, as in `edges-`."""
    people: dict[str, float]
    """The contacts that each person has gained, by a digest of the name."""


def extract_evidence(reasons: Sequence[Reason], people: Sequence[Person]) -> Evidence:
    signals = {_get_key(reason): abs(reason.value - reason.usual) for reason in reasons}
    gains = {digest({"name": one.name}): one.contacts - one.usual_contacts for one in people}
    return Evidence(chief=next(iter(signals)), signals=signals, people=gains)


def classify_change(
    old: Evidence, new: Evidence, reasons: Sequence[Reason], *, has_same_edges: bool
) -> AlertEvent | None:
    """Return the event that `new`, with its `reasons`, calls for after `old` was issued."""
    if new["chief"] != old["chief"] and not (has_same_edges and old["chief"] in new["signals"]):
        return "new"
    if has_same_edges:
        return None
    chief, largest_gain = old["chief"], max(new["people"].values(), default=0)
    is_material = _MATERIAL_FACTOR * new["signals"][chief] < old["signals"][chief]
    for reason in reasons:
        if (size := old["signals"].get(key := _get_key(reason))) is not None:
            is_material |= new["signals"][key] > _MATERIAL_FACTOR * size
        elif reason.signal not in _COMPLETION_SIGNALS:
            is_material |= reason.deviation >= _MIN_DEVIATION
    for key, gain in new["people"].items():
        is_notable = gain >= max(_MIN_CONTACT_GAIN, _MIN_GAIN_SHARE * largest_gain)
        is_material |= is_notable and gain > _MATERIAL_FACTOR * old["people"].get(key, 0)
    return "updated" if is_material else None


def _get_key(reason: Reason) -> str:
    return reason.signal + ("-" if reason.deviation < 0 else "+")
