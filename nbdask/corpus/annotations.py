"""Remapping annotations when a file that names its graphs by position is read again."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from nbdask.store import Catalogue, Member
from nbdask.store.chunks import Document
from nbdask.store.packing import PackedGraph

type _GraphVersion = Member | PackedGraph


class AnnotationRemap(NamedTuple):
    """The annotations of a file's graphs after it has changed."""

    values: dict[str, Document]
    """By new graph name. A graph that is absent has no annotations."""
    unmatched_names: list[str]
    """The previous names of the annotated graphs that have no unambiguous successor."""


def remap_annotations(
    catalogue: Catalogue, old_graphs: Sequence[Member], new_graphs: Sequence[PackedGraph]
) -> AnnotationRemap:
    """Match `old_graphs` to `new_graphs`, both in file order, by content hash."""
    annotations = {
        graph.name: dict(catalogue.annotations.get(graph.name, {})) for graph in old_graphs
    }
    old_hashes, new_hashes = (
        [(graph.content_hash, graph.labels_hash) for graph in graphs]
        for graphs in (old_graphs, new_graphs)
    )
    pairs: list[tuple[_GraphVersion, _GraphVersion]] = []
    if new_hashes[: len(old_hashes)] == old_hashes:  # Graphs were only appended.
        pairs += zip(old_graphs, new_graphs, strict=False)
    else:
        new_groups = _group_by_content(new_graphs)
        for content_hash, old_group in _group_by_content(old_graphs).items():
            pairs += _pair_duplicates(old_group, new_groups[content_hash], annotations)
    matched_names = {old.name for old, _ in pairs}
    return AnnotationRemap(
        {new.name: annotations[old.name] for old, new in pairs},
        [name for name, values in annotations.items() if values and name not in matched_names],
    )


def _group_by_content(graphs: Sequence[_GraphVersion]) -> dict[str, list[_GraphVersion]]:
    groups = defaultdict(list)
    for graph in graphs:
        groups[graph.content_hash].append(graph)
    return groups


def _pair_duplicates(
    old_group: list[_GraphVersion], new_group: list[_GraphVersion], annotations: dict[str, Document]
) -> list[tuple[_GraphVersion, _GraphVersion]]:
    """Pair graphs with equal edges, unless copies were added or removed so that it is ambiguous."""
    old_sorted, new_sorted = (
        sorted(group, key=lambda graph: graph.labels_hash or "") for group in (old_group, new_group)
    )
    if [old.labels_hash for old in old_sorted] == [new.labels_hash for new in new_sorted]:
        return list(zip(old_sorted, new_sorted, strict=True))
    first_values = annotations[old_group[0].name]
    are_interchangeable = all(annotations[old.name] == first_values for old in old_group)
    # Labels cannot identify a graph here: those of a TU set shift when an earlier one is deleted.
    if len(new_group) == len(old_group) or (
        len(new_group) < len(old_group) and are_interchangeable
    ):
        return list(zip(old_group, new_group, strict=False))
    return []
