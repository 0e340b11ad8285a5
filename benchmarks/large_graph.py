"""The ρ spectrum and NBED of a million nodes, with hubs: ``python -m benchmarks.large_graph``."""

import argparse
from functools import partial

import numpy as np

import nbdask as nb
from benchmarks.comparison import peak_bytes, timed
from nbdask.phrases import size_text
from nbdask.spectral.costs import CostModel
from nbdask.spectral.selection import DEFAULT_MAX_RANK


def main(n_nodes: int, seed: int) -> None:
    graph = nb.models.barabasi_albert(n_nodes, 12, seed=seed)
    print(f"{graph.n_nodes:,} nodes, {graph.n_edges:,} edges, degrees to {graph.degrees.max():,}")

    embedding, seconds = timed(partial(nb.embed, graph))
    lambda1 = embedding.eigenvalues[0].real
    residual = _residual_on_b(graph, embedding.coordinates[:, 0], lambda1)
    print(f"NBED: {seconds:.1f} s, peak {size_text(peak_bytes())}, residual on B {residual:.0e}")
    del embedding

    spectrum, seconds = timed(partial(nb.spectrum, graph))
    model = CostModel(graph.n_nodes, 2 * graph.n_edges, DEFAULT_MAX_RANK, 1e-10)
    print(
        f"ρ spectrum: {len(spectrum)} values, {seconds:.0f} s, peak {size_text(peak_bytes())}"
        f" (estimated {size_text(model.peak_bytes)}), residual on B′ {spectrum.residual:.0e}"
    )
    if not (residual < 1e-6 and np.isclose(spectrum.lambda1, lambda1, rtol=1e-9)):
        raise AssertionError("λ₁ is not the eigenvalue of B's non-negative eigenvector")


def _residual_on_b(graph: nb.Graph, vector: np.ndarray, value: float) -> float:
    """(Bv)[k→l] is the sum of v over the edges into k, less v[l→k]."""
    into = np.bincount(graph.indices, vector, graph.n_nodes)
    image = into[graph.arc_sources] - vector[np.argsort(graph.indices, kind="stable")]
    return float(np.linalg.norm(image - value * vector) / value)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=1_000_000)
    parser.add_argument("--seed", type=int, default=0, help="draws another graph")
    arguments = parser.parse_args()
    main(arguments.nodes, arguments.seed)
