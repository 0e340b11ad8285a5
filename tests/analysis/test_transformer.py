import pickle

import networkx as nx
import numpy as np
import pytest
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

import nbdask as nb
from nbdask.analysis import GraphTransformer
from nbdask.measures import NBD

GRAPHS = [nx.gnm_random_graph(15, m, seed=seed) for m in (25, 50) for seed in range(6)]
CLASSES = [0] * 6 + [1] * 6


def test_distances_and_kernels_are_those_of_pairwise():
    train, test = GRAPHS[:8], GRAPHS[8:]
    square = nb.pairwise(train, rank=5).values
    across = nb.pairwise(test, against=train, rank=5).values
    plain = GraphTransformer(parameters={"rank": 5})
    np.testing.assert_array_equal(plain.fit_transform(train), square)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(plain)).transform(test), across)
    kernel = GraphTransformer(NBD(rank=5), output="kernel").fit(train)
    sigma = np.median(square[np.triu_indices(8, 1)])
    np.testing.assert_allclose(kernel.transform(test), np.exp(-(across**2) / (2 * sigma**2)))
    np.testing.assert_allclose(kernel.transform(train), kernel.fit_transform(train))


def test_a_search_describes_each_graph_once_for_each_rank(monkeypatch):
    described, describe = [], NBD.describe
    monkeypatch.setattr(NBD, "describe", lambda *both: described.append(both) or describe(*both))
    model = make_pipeline(GraphTransformer(output="kernel"), SVC(kernel="precomputed"))
    grid = {"graphtransformer__parameters": [{"rank": 3}, {"rank": 7}], "svc__C": [1, 10]}
    assert GridSearchCV(model, grid, cv=3).fit(GRAPHS, CLASSES).best_score_ == 1
    assert len(described) == 2 * len(GRAPHS)


@pytest.mark.parametrize("convert", [nb.spectrum, nb.read, nx.to_scipy_sparse_array])
def test_every_kind_of_graph_can_be_cross_validated(convert):
    model = make_pipeline(GraphTransformer(), KNeighborsClassifier(1, metric="precomputed"))
    assert cross_val_score(model, list(map(convert, GRAPHS)), CLASSES, cv=2).min() == 1


def test_mistakes_are_named():
    with pytest.raises(NotFittedError):
        GraphTransformer().transform(GRAPHS)
    with pytest.raises(nb.InputError, match="a list of graphs"):
        GraphTransformer().fit(GRAPHS[0])
    with pytest.raises(nb.InputError, match="unknown output"):
        GraphTransformer(output="gram").fit(GRAPHS)
    with pytest.raises(nb.InputError, match="sigma"):
        GraphTransformer(output="kernel", sigma=0).fit(GRAPHS)
