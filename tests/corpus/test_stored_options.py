"""`nearest` reads its query as the stored graphs were read."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import nbdask as nb
from nbdask.cli import main


def make_edges(seed):
    """Return a weighted edge table with a random component and a separate clique."""
    graph = nx.disjoint_union(nx.gnp_random_graph(30, 0.5, seed=seed), nx.complete_graph(8))
    edges = nx.to_pandas_edgelist(graph)
    return edges.assign(weight=np.random.default_rng(seed).random(len(edges)))


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, seed in {"a": 0, "b": 1, "copy": 0}.items():
        make_edges(seed).to_csv(f"{name}.csv", index=False)
    return nb.Corpus("store")


def get_distance(corpus, query, name="a", **options):
    return corpus.nearest(query, **options).set_index("name").loc[name, "distance"]


@pytest.mark.parametrize(
    "options",
    [{"density": 0.1}, {"min_weight": 0.5}, {"largest_component": True}, {"bipartite": True}],
    ids=str,
)
@pytest.mark.parametrize("in_memory", [False, True])
def test_query_inherits_unanimous_options(corpus, options, in_memory):
    corpus.add({"a": make_edges(0)} if in_memory else ["a.csv", "b.csv"], **options)
    corpus.generate(nb.models.blueprints("erdos_renyi", 30, seeds=1))
    for query in ("a.csv", "copy.csv", make_edges(0), corpus["a"]):
        assert get_distance(corpus, query) == 0
    assert get_distance(corpus, "copy.csv", stored_options=False) > 0


def test_given_option_overrides_only_its_own_group(corpus):
    corpus.add("a.csv", density=0.1, columns="source,target,weight")
    make_edges(0).set_axis(["u", "v", "w"], axis=1).to_csv("renamed.csv", index=False)
    with pytest.raises(nb.InputError, match=r"store's --density 0.1 --columns source,target"):
        corpus.nearest("renamed.csv")
    assert get_distance(corpus, "renamed.csv", columns="u,v,w") == 0
    assert get_distance(corpus, nx.from_pandas_edgelist(make_edges(0), edge_attr=True)) < 1e-9
    expected = nb.distance(corpus["a"], nb.read("a.csv", min_weight=0.9))
    assert get_distance(corpus, "copy.csv", min_weight=0.9) == pytest.approx(expected)


def test_disagreement_is_an_error_until_resolved(corpus):
    corpus.add("a.csv", density=0.1)
    corpus.add("b.csv")
    with pytest.raises(nb.InputError, match=r"different options, \[--density 0.1\], \[default\]"):
        corpus.nearest("copy.csv")
    with pytest.raises(nb.InputError, match="no graph named 'typo'"):
        corpus.nearest("typo")
    assert get_distance(corpus, "copy.csv", density=0.1) == 0
    assert get_distance(corpus, "a.csv") == get_distance(corpus, "b.csv", "b") == 0
    corpus.remove("b")
    assert get_distance(corpus, "copy.csv") == 0


def test_failed_reading_does_not_change_stored_options(corpus):
    corpus.add("a.csv", density=0.1)
    assert corpus.add("a.csv", columns="absent,columns").failures
    assert get_distance(corpus, "copy.csv") == 0


def test_single_graph_query_against_grouped_table(corpus):
    pd.concat(make_edges(seed).assign(graph=f"g{seed}") for seed in (0, 1)).to_parquet("long.pq")
    corpus.add("long.pq", group_by="graph", density=0.1)
    assert get_distance(corpus, "copy.csv", "long/g0") == 0


def test_command_reports_and_disables_stored_options(corpus):
    corpus.add("a.csv", density=0.1)
    result = CliRunner().invoke(main, "nearest store copy.csv")
    assert float(result.stdout.split(",")[-1]) == 0
    assert "store's options: --density 0.1" in result.stderr
    result = CliRunner().invoke(main, "nearest store copy.csv --no-stored-options")
    assert float(result.stdout.split(",")[-1]) == pytest.approx(nb.distance(corpus["a"], "a.csv"))
