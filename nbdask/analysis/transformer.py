"""Graphs as the input of a scikit-learn `Pipeline`."""

from __future__ import annotations

import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from typing import Any, Literal

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from nbdask.analysis.partitions import check_sigma, rbf_kernel, typical_distance
from nbdask.arrays import Array, Reals
from nbdask.checks import check_choice
from nbdask.comparables import Comparable, is_several
from nbdask.errors import InputError
from nbdask.formats import read
from nbdask.measures import Description, Measure, resolve_measure
from nbdask.measures.nbd import describe_item
from nbdask.measures.tiling import compare_all
from nbdask.spectral import Spectrum

_REMEMBERED = 20_000
_remembered: OrderedDict[tuple[type, str, str], Description] = OrderedDict()
"""Cross-validation clones a transformer for every fold, so descriptions are kept outside it."""
_remembering = threading.Lock()


class GraphTransformer(TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """Turn each graph or spectrum into its distances, or kernel values, to the training graphs.

    Follow it with an estimator that has ``metric="precomputed"`` or ``kernel="precomputed"``.

    Args:
        measure: The name of a measure, or a `Measure`.
        parameters: The measure's own, such as ``{"rank": 20}``.
        output: ``"distance"``, or ``"kernel"`` for exp(−d² / 2σ²), which need not be positive
            definite.
        sigma: By default, the median distance between two training graphs that differ.

    >>> import networkx as nx
    >>> from sklearn.neighbors import KNeighborsClassifier
    >>> from sklearn.pipeline import make_pipeline
    >>> model = make_pipeline(GraphTransformer(), KNeighborsClassifier(1, metric="precomputed"))
    >>> _ = model.fit([nx.cycle_graph(9), nx.complete_graph(9)], ["sparse", "dense"])
    >>> model.predict([nx.complete_graph(7)]).tolist()
    ['dense']
    """

    def __init__(
        self,
        measure: str | Measure = "nbd",
        parameters: Mapping[str, Any] | None = None,
        *,
        output: Literal["distance", "kernel"] = "distance",
        sigma: float | None = None,
    ) -> None:
        self.measure, self.parameters, self.output, self.sigma = measure, parameters, output, sigma

    def fit(self, X: Iterable[Comparable], y: object = None) -> GraphTransformer:
        """Describe the training graphs."""
        self._describe_training(X)
        if self.output == "kernel" and self.sigma is None:
            self.sigma_ = typical_distance(compare_all(self.measure_, self.descriptions_))
        return self

    def fit_transform(self, X: Iterable[Comparable], y: object = None) -> Reals:
        """The square matrix of the training graphs, with each pair compared once."""
        self._describe_training(X)
        distances = compare_all(self.measure_, self.descriptions_)
        if self.output == "kernel" and self.sigma is None:
            self.sigma_ = typical_distance(distances)
        return self._output(distances)

    def transform(self, X: Iterable[Comparable]) -> Reals:
        """A row for each given graph, and a column for each training graph."""
        check_is_fitted(self, "descriptions_")
        return self._output(compare_all(self.measure_, self._describe(X), self.descriptions_))

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """A name for each column, and so for each training graph."""
        check_is_fitted(self, "descriptions_")
        return np.array([f"{self.output}{i}" for i in range(len(self.descriptions_))], object)

    def _describe_training(self, graphs: Iterable[Comparable]) -> None:
        check_choice("output", self.output, ("distance", "kernel"))
        check_sigma(self.sigma)
        self.measure_ = resolve_measure(self.measure, **(self.parameters or {}))
        self.descriptions_ = self._describe(graphs)
        self.sigma_ = self.sigma or 1.0

    def _describe(self, graphs: Iterable[Comparable]) -> list[Description]:
        if isinstance(graphs, Mapping) or not is_several(graphs):
            raise InputError(f"give a list of graphs or spectra, not a {type(graphs).__name__}")
        measure = resolve_measure(self.measure_)  # Remembered under today's code, not the fit's.
        descriptions = [_description(measure, item) for item in graphs]
        if not descriptions:
            raise InputError("give at least one graph")
        return descriptions

    def _output(self, distances: Reals) -> Reals:
        return rbf_kernel(distances, self.sigma_) if self.output == "kernel" else distances


def _description(measure: Measure, item: Comparable) -> Description:
    if isinstance(item, Spectrum):
        return describe_item(measure, item)
    graph = read(item)
    key = type(measure), repr(measure.description_recipe), graph.content_hash
    description = _remembered.get(key) or describe_item(measure, graph)
    with _remembering:
        _remembered[key] = description
        _remembered.move_to_end(key)
        if len(_remembered) > _REMEMBERED:
            _remembered.popitem(last=False)
    return description
