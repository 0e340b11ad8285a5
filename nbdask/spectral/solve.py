"""From a graph to its spectrum: shave, split, solve what can reach the cut, and cut."""

import numpy as np

from nbdask.graph import Graph
from nbdask.spectral.direct import dense_seconds
from nbdask.spectral.leading import LeadingValues
from nbdask.spectral.reduction import Reduction
from nbdask.spectral.selection import Selection
from nbdask.spectral.shaving import shave
from nbdask.spectral.spectrum import Spectrum, status_of


def compute_spectrum(graph: Graph, selection: Selection) -> Spectrum:
    """The eigenvalues of B′ on the 2-core that `selection` keeps."""
    core = shave(graph)
    if not core.n_nodes:
        return Spectrum(np.zeros(1, np.complex128), status_of(core))
    leading = LeadingValues(Reduction(core), selection, keep_vectors=False)
    kept = leading.estimates[leading.chosen]
    return Spectrum(kept.values, status_of(core), float(kept.residuals.max()), leading.capped)


def spectrum_seconds(n_nodes: int, n_edges: int, selection: Selection) -> float:
    """A rough time on one core, from the graph's size alone."""
    dense = 1e-3 + dense_seconds(n_nodes)
    if selection.limit is None:
        return dense
    if selection.rank == "rho":
        return min(dense, 0.03 + 5e-5 * n_nodes + 1.2e-5 * n_edges)
    return min(dense, (0.7 + 2e-4 * n_nodes + 1.2e-5 * n_edges) * (selection.limit + 30) / 330)


def cone(graph: Graph) -> Graph:
    """The graph with one more node, joined to every other (paper, section 8)."""
    apex, edges = graph.n_nodes, graph.edges
    sources = np.append(edges[:, 0], np.arange(apex))
    return Graph.from_edges(sources, np.append(edges[:, 1], [apex] * apex), np.arange(apex + 1))
