"""Compile kernels by comparing a small corpus, so that workers need not."""

import tempfile
from pathlib import Path

import networkx as nx

import nbdask as nb


def write_corpus(folder: Path) -> None:
    """Graphs for the dense and the iterative solver, with numbers and with names for nodes."""
    folder.mkdir()
    for n_nodes in (30, 300, 3000):
        graph = nx.barabasi_albert_graph(n_nodes, 3, seed=0)
        nx.write_edgelist(graph, folder / f"numbered-{n_nodes}.txt", data=False)
        named = nx.relabel_nodes(nx.gnm_random_graph(n_nodes, 2 * n_nodes, seed=0), "n{}".format)
        nx.to_pandas_edgelist(named).to_csv(folder / f"named-{n_nodes}.csv", index=False)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        write_corpus(folder := Path(scratch, "networks"))
        corpus = nb.Corpus(Path(scratch, "store"))
        for metric in ("emd", "hausdorff", "euclidean"):
            # On a worker, so that the kernels see the same types of array as on a cluster.
            corpus.compare(folder, metric=metric, client=nb.Workers(1))
            if corpus.last_run.failures:
                raise SystemExit(f"the warm-up failed: {corpus.last_run.failures}")


if __name__ == "__main__":
    main()
