import sys

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import nbdask as nb
from nbdask.analysis import project


@pytest.mark.parametrize("n_graphs", [3, 40, 500])
def test_points_of_a_plane_come_back_in_any_order(n_graphs):
    rng = np.random.default_rng(0)
    points, order = rng.exponential([3, 1], (n_graphs, 2)), rng.permutation(n_graphs)
    distances = cdist(points, points)
    found = project(distances)
    np.testing.assert_allclose(cdist(found.coordinates, found.coordinates), distances, atol=1e-7)
    assert found.stress < 1e-6
    shuffled = project(distances[order][:, order])
    np.testing.assert_allclose(shuffled.coordinates, found.coordinates[order], atol=1e-7)


def test_stress_tells_what_a_map_loses():
    # On a line, the best that scaling does for a 4 × 3 rectangle is to drop the short side.
    corners = np.array([[0, 0], [4, 0], [0, 3], [4, 3]])
    stress = project(cdist(corners, corners), dimensions=1).stress
    assert stress == pytest.approx((1 - (4 * 4 + 4 * 5) ** 2 / (32 * 50)) ** 0.5)


@pytest.mark.parametrize("n_graphs", [1, 2, 400])
def test_copies_of_one_graph_share_the_origin(n_graphs):
    found = project(np.zeros((n_graphs, n_graphs)))
    assert (found.coordinates.shape, found.coordinates.any()) == ((n_graphs, 2), False)


def test_the_table_has_names_and_metadata():
    metadata = pd.DataFrame({"year": [2, 1], "mds1": ["p", "q"]}, ["b", "a"])
    table = project(nb.DistanceMatrix(1 - np.eye(2), ["a", "b"], metadata=metadata)).to_pandas()
    assert list(table) == ["mds1", "mds2", "year", "mds1_metadata"]
    assert table["year"].to_dict() == {"a": 1, "b": 2}


def test_without_umap_the_error_gives_the_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "umap", None)
    with pytest.raises(nb.NbdaskError, match=r"from the extra \[umap\]"):
        project(1 - np.eye(5), "umap")


@pytest.mark.cluster  # It starts no process, but UMAP compiles for a long time.
def test_umap_keeps_families_apart_and_follows_its_seed():
    pytest.importorskip("umap")
    points = np.random.default_rng(0).normal(size=(60, 3)) + np.repeat([0, 30], 30)[:, None]
    found, again = (project(cdist(points, points), "umap").coordinates for _ in range(2))
    np.testing.assert_array_equal(found, again)
    shown = cdist(found, found)
    assert shown[:30, :30].max() < shown[:30, 30:].min()


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (nb.DistanceMatrix(np.zeros((2, 2)), "ab", "cd"), "the same on both axes"),
        (np.zeros((2, 3)), "the same on both axes"),
        (np.zeros((0, 0)), "the same on both axes"),
        ([[0, 1], [2, 0]], "symmetric"),
        ([[0, np.nan], [np.nan, 0]], "finite"),
        ([[0, -1], [-1, 0]], "not negative"),
        (np.eye(2), "similarities"),
        ("matrix.csv", "not this str"),
    ],
)
def test_what_is_not_a_square_of_distances_is_refused(matrix, message):
    with pytest.raises(nb.InputError, match=message):
        project(matrix)


def test_a_matrix_past_memory_is_refused_before_it_is_read():
    cells = np.broadcast_to(0.0, (400_000, 400_000))
    with pytest.raises(nb.TooLargeError, match="400,000 graphs"):
        project(nb.DistanceMatrix(cells, map(str, range(400_000))))
