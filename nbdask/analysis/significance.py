"""Whether a difference is more than chance, and the test of groups by permutation."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from nbdask import display
from nbdask.analysis.columns import column_for
from nbdask.analysis.square import MatrixLike, as_square
from nbdask.arrays import Integers, Reals
from nbdask.checks import check_range
from nbdask.errors import InputError
from nbdask.matrix import DistanceMatrix

if TYPE_CHECKING:
    import pandas

type Alternative = Literal["greater", "less", "two-sided"]
type Groups = str | Mapping[str, Hashable] | pandas.Series | Iterable[Hashable]

_TIE = 1e-9
"""Statistics this close differ by rounding alone, and a tie counts against significance."""
_BATCH_CELLS = 1 << 22


@dataclass(frozen=True, eq=False, repr=False)
class Significance:
    """A statistic beside the values that chance gives it."""

    test: str
    """The name of the test."""
    statistic: float
    """The value that was observed."""
    null: Reals
    """The statistic of each random draw."""
    alternative: Alternative = "greater"
    """Which draws count as extreme: `greater`, `less` or `two-sided`."""

    @property
    def pvalue(self) -> float:
        """The share of the draws, with the observation as one more, that are at least as extreme.

        It is never 0: with 99 draws the least is 0.01.
        """
        margin = _TIE * max(1, min(abs(self.statistic), 1e300))
        greater, less = (
            (1 + int(is_extreme.sum())) / (1 + len(self.null))
            for is_extreme in (
                self.null >= self.statistic - margin,
                self.null <= self.statistic + margin,
            )
        )
        both = min(1.0, 2 * min(greater, less))
        return {"greater": greater, "less": less, "two-sided": both}[self.alternative]

    @property
    def zscore(self) -> float:
        """How many of the draws' standard deviations the statistic lies above their mean."""
        with np.errstate(all="ignore"):
            return float((self.statistic - self.null.mean()) / self.null.std())

    def __repr__(self) -> str:
        figures = f"statistic={self.statistic:.4g}, pvalue={self.pvalue:.4g}"
        return f"Significance({self.test}, {figures}, {len(self.null):,} draws)"

    def _repr_html_(self) -> str:
        low, high = np.quantile(self.null, [0.025, 0.975], method="nearest")
        facts = {
            "statistic": self.statistic,
            "by chance": f"{low:.4g} to {high:.4g} in 95% of {len(self.null):,} draws",
            f"p-value ({self.alternative})": self.pvalue,
        }
        return display.card(f"Significance by {self.test}", facts)


def permutation_test(
    matrix: MatrixLike, groups: Groups, *, draws: int = 999, seed: int = 0
) -> Significance:
    """Test whether two or more groups of graphs differ, by shuffling which graph is in which.

    The statistic is the energy F ratio, the spread between groups over that within them (Rizzo and
    Székely 2010), which answers to differences in spread as well as in place. The test holds for
    independent graphs, and groups that were not made from these distances.

    Args:
        groups: A column of the matrix's metadata, a mapping or Series by name, or a label for each
            row. Graphs without a group are left out.

    >>> import networkx as nx
    >>> from nbdask import pairwise
    >>> graphs = [nx.gnm_random_graph(20, m, seed=i) for m in (40, 80) for i in range(10)]
    >>> permutation_test(pairwise(graphs), ["sparse"] * 10 + ["dense"] * 10).pvalue < 0.01
    True
    """
    check_range("draws", draws, 1, whole=True)
    check_range("seed", seed, 0, whole=True)
    square = as_square(matrix)
    labels, distances = _labels(square, groups), square.values
    if labels.min() < 0:
        kept = np.flatnonzero(labels >= 0)
        labels, distances = labels[kept], distances[np.ix_(kept, kept)]
    n_groups = len(np.bincount(labels))
    if not 2 <= n_groups < len(labels):
        raise InputError(
            f"the test needs two or more groups, and more graphs than groups, but {len(labels):,}"
            f" graphs have {n_groups:,}"
        )
    rng, batch = np.random.default_rng(seed), max(1, _BATCH_CELLS // (len(labels) * n_groups))
    null = [
        _f_ratios(distances, rng.permuted(np.tile(labels, (min(batch, draws - done), 1)), axis=1))
        for done in range(0, draws, batch)
    ]
    observed = float(_f_ratios(distances, labels[None])[0])
    return Significance("permutation", observed, np.concatenate(null))


def _f_ratios(distances: Reals, labellings: Integers) -> Reals:
    """The statistic for each row of labels, all of which have the same group sizes."""
    sizes, n_graphs = np.bincount(labellings[0]), len(distances)
    members = (labellings[:, None] == np.arange(len(sizes))[:, None]).reshape(-1, n_graphs) * 1.0
    sums = np.einsum("ij,ij->i", members @ distances, members).reshape(-1, len(sizes))
    within, total = sums @ (1 / sizes), distances.sum() / n_graphs
    if not total:
        return np.zeros(len(labellings))
    with np.errstate(divide="ignore"):
        return np.asarray((total - within) / (len(sizes) - 1) / within * (n_graphs - len(sizes)))


def _labels(matrix: DistanceMatrix, groups: Groups) -> Integers:
    """Each graph's group as a number from 0, or −1 if it has none."""
    import pandas

    return np.asarray(pandas.factorize(column_for("groups", groups, matrix.metadata))[0])
