"""The functions that work in memory, on a `Graph`, a NetworkX graph, a sparse matrix or a path."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from scipy import sparse

from nbdask import spectral
from nbdask.comparables import Collection, Comparable, as_comparable, blaming, by_name
from nbdask.formats import GraphLike, read
from nbdask.graph import Graph
from nbdask.matrix import DistanceMatrix
from nbdask.measures import NBD, Description, Measure, resolve_measure
from nbdask.measures.nbd import describe_item, to_spectrum
from nbdask.measures.tiling import compare_all
from nbdask.spectral import Embedding, Rank, Spectrum
from nbdask.spectral.selection import DEFAULT_MAX_RANK

if TYPE_CHECKING:
    import pandas


def spectrum(
    graph: GraphLike, rank: Rank = "rho", *, max_rank: int = DEFAULT_MAX_RANK, cone: bool = False
) -> Spectrum:
    """The leading eigenvalues of the non-backtracking matrix, with multiplicity (paper, section 4).

    They are those of `ihara_matrix` for the 2-core, by modulus descending. A forest has no 2-core,
    and has the spectrum {0}.

    Args:
        rank: ``"rho"`` keeps the values of modulus above √λ₁, which stand out from the bulk. A
            number keeps that many, or all where there are fewer. ``"all"`` keeps every value.
        max_rank: The most values that ``"rho"`` keeps.
        cone: First join a new node to every node, which tells trees apart (paper, section 8).

    >>> import networkx as nx
    >>> spectrum(nx.karate_club_graph())
    Spectrum(6 values, λ₁ = 5.29278, ok)
    >>> spectrum(nx.complete_graph(4), rank=3).values.round(3).tolist()
    [(2+0j), (-0.5+1.323j), (-0.5-1.323j)]
    """
    return to_spectrum(NBD(rank, max_rank, cone).describe(read(graph)))


def distance(
    first: Comparable, second: Comparable, measure: str | Measure = "nbd", **parameters: Any
) -> float:
    """The distance between two graphs: by default, the non-backtracking one (paper, section 5).

    Each eigenvalue λ is folded to the point (Re λ, |Im λ|), and the two sets of points are
    compared. A `Spectrum` in place of a graph is compared as it is, whatever the `rank`. For many
    graphs use `pairwise`, which finds each spectrum once.

    Args:
        measure: The name of a measure, or a `Measure` of your own.
        parameters: The measure's own. ``"nbd"`` takes `rank`, `max_rank` and `cone` as `spectrum`
            does, and `metric`. That is ``"emd"``, the exact earth mover's distance with equal mass
            on each value; ``"hausdorff"``; or ``"euclidean"``, on the values in order and cut to
            the shorter list, which breaks the triangle inequality.

    >>> import networkx as nx
    >>> karate, petersen = nx.karate_club_graph(), nx.petersen_graph()
    >>> round(distance(karate, petersen), 4), round(distance(karate, petersen, rank=20), 4)
    (3.2134, 1.2555)
    >>> round(distance(Spectrum.from_values([3j, -3j]), Spectrum.from_values([4])), 9)
    5.0
    """
    describer = _Describer(resolve_measure(measure, **parameters))
    # Read both before solving either, so that a wrong path is refused at once.
    first, second = as_comparable(first), as_comparable(second)
    return describer.measure.compare(describer.describe(first), describer.describe(second))


def pairwise(
    graphs: Collection,
    measure: str | Measure = "nbd",
    *,
    against: "Collection | None" = None,
    **parameters: Any,
) -> DistanceMatrix:
    """The `distance` between every two graphs, or from each of `graphs` to each of `against`.

    All is done in this process and nothing is kept; `Corpus` stores its work and uses a cluster.

    Args:
        graphs: A folder, glob or archive; a list of those, of graphs and of spectra; or a mapping
            from names to graphs and spectra. Rows are in this order. A graph without a name is
            called by its position, and a repeated name gets a count, as in ``"web (2)"``.
        against: A second collection, for the columns.
        measure, parameters: As for `distance`.

    >>> import networkx as nx
    >>> cliques = {f"K{n}": nx.complete_graph(n) for n in (4, 5, 7)}
    >>> pairwise(cliques).to_pandas().round(6).loc["K4"].tolist()
    [0.0, 1.0, 3.0]
    >>> pairwise([nx.petersen_graph()], against=cliques, metric="hausdorff").shape
    (1, 3)
    """
    describer = _Describer(resolve_measure(measure, **parameters))
    rows, columns = by_name(graphs), None if against is None else by_name(against)
    values = compare_all(
        describer.measure,
        describer.describe_all(rows),
        None if columns is None else describer.describe_all(columns),
    )
    metadata = partial(_metadata, (columns or {}) | rows)
    return DistanceMatrix(values, rows, columns, describer.measure.distance_recipe, metadata)


def embed(graph: GraphLike, dimensions: int = 2) -> Embedding:
    """NBED: a point for each directed edge, from the leading eigenvectors of B (paper, section 6).

    The first coordinate is an edge's centrality, and the next ones tell communities apart. Trees
    are included. B is never built, so time and memory are linear in the edges.

    >>> import networkx as nx
    >>> embedding = embed(nx.karate_club_graph())
    >>> embedding.edges.shape, embedding.coordinates.shape
    ((156, 2), (156, 2))
    >>> embedding.to_pandas("nodes").nlargest(3, "share1")["node"].tolist()
    [33, 0, 2]
    """
    return spectral.require_embedding(spectral.compute_embedding(read(graph), dimensions))


def shave(graph: GraphLike) -> Graph:
    """The 2-core: the graph without its trees, which add only zeros to the spectrum.

    This is the paper's Algorithm 1, in time linear in the edges. Labels are kept.

    >>> import networkx as nx
    >>> shave(nx.lollipop_graph(3, 10)).labels.tolist()
    [0, 1, 2]
    """
    return spectral.shave(read(graph))


def ihara_matrix(graph: GraphLike) -> sparse.csr_array:
    """B′ = [[A, I − D], [I, 0]], with two rows for each node of the graph as given (paper, Eq. 2).

    It has the eigenvalues of the far larger `nonbacktracking_matrix`, apart from copies of ±1.
    `spectrum` is that of ``ihara_matrix(shave(graph))``.

    >>> import networkx as nx
    >>> ihara_matrix(nx.karate_club_graph()).shape
    (68, 68)
    """
    return spectral.ihara_matrix(read(graph))


def nonbacktracking_matrix(graph: GraphLike) -> sparse.csr_array:
    """B, with a row for each directed edge: (Bv)[k→l] = Σ v[u→k] over u ≠ l (paper, Eq. 1).

    Directed edges go by the position of their source, then of their target. B has Σ d(d − 1)
    entries, so hubs make it large; `spectrum` and `cycle_counts` do without it.

    >>> import networkx as nx
    >>> nonbacktracking_matrix(nx.complete_graph(4)).sum(axis=1).astype(int).tolist()
    [2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2, 2]
    """
    return spectral.nonbacktracking_matrix(read(graph))


def cycle_counts(graph: GraphLike, max_length: int = 8) -> dict[int, int]:
    """tr(Bᵏ) for k from 1 to `max_length`, exactly: the closed walks that never turn straight back.

    A cycle counts once for each start and direction, so a triangle counts six times.

    >>> import networkx as nx
    >>> cycle_counts(nx.complete_graph(4), max_length=4)
    {1: 0, 2: 0, 3: 24, 4: 24}
    """
    return spectral.cycle_counts(read(graph), max_length)


class _Describer:
    """Describes each distinct graph once."""

    def __init__(self, measure: Measure) -> None:
        self.measure = measure
        self._known: dict[str, Description] = {}

    def describe(self, item: Graph | Spectrum) -> Description:
        if isinstance(item, Spectrum):
            return describe_item(self.measure, item)
        if item.content_hash not in self._known:
            self._known[item.content_hash] = describe_item(self.measure, item)
        return self._known[item.content_hash]

    def describe_all(self, named: Mapping[str, Graph | Spectrum]) -> Sequence[Description]:
        descriptions = []
        for name, item in named.items():
            with blaming(name):
                descriptions.append(self.describe(item))
        return descriptions


def _metadata(named: Mapping[str, Graph | Spectrum]) -> "pandas.DataFrame":
    """The same columns as a corpus keeps: each graph's size, and what its input said of it."""
    import pandas

    rows = {
        name: {**item.metadata, "n_nodes": item.n_nodes, "n_edges": item.n_edges}
        for name, item in named.items()
        if isinstance(item, Graph)
    }
    return pandas.DataFrame.from_dict(rows, orient="index")
