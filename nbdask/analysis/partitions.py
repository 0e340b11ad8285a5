"""Ways to split graphs into groups. Distances in, a label for each graph out."""

import sys

import numpy as np
from scipy import linalg, sparse, special
from scipy.cluster import hierarchy
from scipy.spatial.distance import squareform

from nbdask.arrays import Integers, Reals
from nbdask.checks import check_positive, check_range

SAME = 1e-9
"""Graphs nearer than this share of the largest distance are copies, parted only by rounding."""
MOST_CHOSEN = 30
"""The most clusters that are made when their number is not given."""
_NEIGHBOURS = 7
_ONE_WAY, _FAINT = 0.05, 1e-3
_MIDDLE_SLOPE, _SLOPE_RANGE, _BISECTIONS = 1e3, 1e5, 20
"""The steepest slope that the search reaches still cannot tell ties apart by their rounding."""
_NEGLIGIBLE = 50.0
"""An exponent past which a link counts for nothing, and would only slow the arithmetic."""
_DENSE_SIZE = 1000
_SHIFT, _SPARE_VECTORS, _RESIDUAL = 1e-6, 20, 1e-4
_MOST_ROUNDS = 30
"""Vectors that have not settled by then have no gap after them, so any mix of them is as good."""


def average_linkage(distances: Reals) -> Reals:
    if len(distances) < 2:
        return np.empty((0, 4))
    return np.asarray(hierarchy.linkage(squareform(distances, checks=False), "average"))


def cut_tree(linkage: Reals, k: int) -> Integers:
    """Exactly k clusters, even where merges tie in height."""
    by_rank = np.column_stack([linkage[:, :2], np.arange(len(linkage)), linkage[:, 3]])
    return np.asarray(hierarchy.fcluster(by_rank, k, "maxclust") - 1)


def local_kernel(distances: Reals, k: int | None) -> Reals:
    """Links between graphs that count each other among their few neighbours.

    Each graph shares a weight of 1 among the others by a Gaussian, whose width leaves it a set
    number of effective neighbours (the perplexity of t-SNE). A width read off a neighbour's
    distance would not do: spectra vary in so many ways that another family may be hardly farther
    than one's own. No two graphs may be at distance 0.
    """
    n_graphs = len(distances)
    # Neighbours should be of the same cluster, so small clusters take fewer.
    perplexity = max(1, min(_NEIGHBOURS, n_graphs // k - 1 if k else n_graphs // 4))
    kernel, typical = np.empty_like(distances), typical_distance(distances)
    last = min(n_graphs - 1, 3 * perplexity + 1)
    parts = [np.sort(np.partition(distances[rows], last)[:, : last + 1]) for rows in _bands(kernel)]
    gaussians = _fit_gaussians(np.square(np.vstack(parts)[:, 1:] / typical), perplexity)
    for rows in _bands(kernel):
        squares = np.square(distances[rows] / typical)
        given, taken = _weights(squares, *gaussians[:, rows, None]), _weights(squares, *gaussians)
        # A loose family must not draw in a tight one, but a straggler must join the nearest.
        near = np.sqrt(given * taken) + _ONE_WAY * (given + taken)
        # Where the near links leave more than k islands, faint ones say which belong together.
        kernel[rows] = near + _FAINT / n_graphs / (1 + squares)
    np.fill_diagonal(kernel, 0)
    return kernel


def _fit_gaussians(squares: Reals, perplexity: int) -> Reals:
    """For each ascending row, the slope, offset and reach with which its `_weights` sum to 1."""
    slopes, step = _MIDDLE_SLOPE / squares[:, -1], _SLOPE_RANGE
    for _ in range(_BISECTIONS):
        entropy = special.entr(special.softmax(-slopes[:, None] * squares, axis=1)).sum(axis=1)
        step **= 0.5
        slopes *= np.where(entropy > np.log(perplexity), step, 1 / step)
    offsets = -special.logsumexp(-slopes[:, None] * squares, axis=1)
    return np.stack([slopes, offsets, squares[:, -1] * (1 + SAME)])


def _weights(squares: Reals, slope: Reals, offset: Reals, reach: Reals) -> Reals:
    exponents = np.clip(offset - slope * squares, -_NEGLIGIBLE, 0)
    return np.exp(exponents, out=np.zeros_like(squares), where=squares <= reach)


def rbf_kernel(distances: Reals, sigma: float) -> Reals:
    return np.exp(np.square(distances / sigma) / -2)


def check_sigma(sigma: float | None) -> None:
    if sigma is not None:
        check_positive("sigma", sigma)
        check_range("sigma", sigma, 0, sys.float_info.max)


def typical_distance(distances: Reals) -> float:
    """The median distance between two graphs that differ."""
    pairs = squareform(distances, checks=False)
    pairs = pairs[pairs > SAME * distances.max()]
    return float(np.median(pairs, overwrite_input=True)) if len(pairs) else 1.0


def spectral_labels(kernel: Reals, k: int | None) -> Integers:
    """Ward's clusters of the kernel's leading eigenvectors, each row scaled to unit length.

    Ward's method has no random start, and did better than k-means on model graphs. The kernel is
    overwritten.
    """
    values, vectors = _laplacian_modes(kernel, k or min(MOST_CHOSEN, max(2, len(kernel) // 2)) + 1)
    if k is None:
        # Along one stretched family the roots rise evenly, so only a true gap stands out.
        k = 2 + int(np.diff(np.sqrt(np.abs(values[1:]))).argmax())
    lengths = np.linalg.norm(vectors[:, :k], axis=1, keepdims=True)
    return cut_tree(hierarchy.linkage(vectors[:, :k] / np.maximum(lengths, 1e-300), "ward"), k)


def _laplacian_modes(kernel: Reals, count: int) -> tuple[Reals, Reals]:
    """The least eigenvalues of the normalised Laplacian, ascending, and their vectors."""
    roots = np.sqrt(kernel.sum(axis=1))
    kernel /= -roots
    kernel /= roots[:, None]
    kernel.flat[:: len(kernel) + 1] += 1 + _SHIFT
    if len(kernel) <= max(_DENSE_SIZE, 10 * count):
        values, vectors = linalg.eigh(kernel, subset_by_index=(0, count - 1), overwrite_a=True)
        return values - _SHIFT, vectors
    # The wanted eigenvalues crowd at 0, and the inverse spreads them. A whole block is iterated,
    # since islands give equal eigenvalues that a single vector would find only one of.
    factor = linalg.cho_factor(kernel.T, overwrite_a=True, check_finite=False)
    block = np.random.default_rng(0).normal(size=(len(kernel), 2 * count + _SPARE_VECTORS))
    for _ in range(_MOST_ROUNDS):
        basis = np.linalg.qr(block)[0]
        block = linalg.cho_solve(factor, basis, check_finite=False)
        inverses, turn = np.linalg.eigh(basis.T @ block)
        inverses, turn = inverses[: -count - 1 : -1], turn[:, : -count - 1 : -1]
        if np.linalg.norm(block @ turn / inverses - basis @ turn, axis=0).max() < _RESIDUAL:
            break
    return 1 / inverses - _SHIFT, basis @ turn


def _bands(matrix: Reals) -> list[slice]:
    """A few rows at a time, so that no second array of the matrix's size is needed."""
    return [slice(start, start + 64) for start in range(0, len(matrix), 64)]


def hierarchical_labels(distances: Reals, k: int | None) -> Integers:
    """Cut the average-linkage tree: without `k`, where the silhouette is best."""
    linkage = average_linkage(distances)
    if k is not None:
        return cut_tree(linkage, k)
    cuts = [cut_tree(linkage, n) for n in range(2, min(MOST_CHOSEN, len(distances) - 1) + 1)]
    return max(cuts, key=lambda labels: silhouette(totals(distances, labels), labels))


def totals(distances: Reals, labels: Integers) -> Reals:
    """The sum of each graph's distances to the members of each cluster."""
    members = sparse.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
    return np.asarray(members @ distances).T


def silhouette(totals: Reals, labels: Integers) -> float:
    """Rousseeuw's mean silhouette. A graph that is alone in its cluster counts as 0."""
    sizes, own = np.bincount(labels), (np.arange(len(labels)), labels)
    if len(sizes) < 2:
        return 0.0
    within, means = totals[own] / np.maximum(sizes[labels] - 1, 1), totals / sizes
    means[own] = np.inf
    between = means.min(axis=1)
    widths = (between - within) / np.maximum(between, within)
    return float(np.mean(widths * (sizes[labels] > 1)))
