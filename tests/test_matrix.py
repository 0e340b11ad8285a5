import csv
import io
import resource
import sys

import numpy as np
import pandas as pd
import pytest

from nbdask import DistanceMatrix, InputError, NbdaskError
from nbdask import matrix as matrix_module


class LazyCells:
    """Takes slices only, as a view on a store does, and records how much each one read."""

    def __init__(self, values):
        self.values, self.shape, self.dtype, self.reads = values, values.shape, values.dtype, []

    def __getitem__(self, key):
        assert all(isinstance(part, slice) for part in key)
        self.reads.append(self.values[key].size)
        return self.values[key]


def random_matrix(height, width):
    rng = np.random.default_rng(0)
    cells = LazyCells(rng.random((height, width)) * 10.0 ** rng.integers(-30, 30, (height, width)))
    names = [f"r{i}" for i in range(height)], [f"c{j}" for j in range(width)]
    return DistanceMatrix(cells, *names, recipe={"name": "nbd", "rank": "rho"}), cells


def read_back(path):
    if path.suffix == ".npy":
        return np.load(path)
    if path.suffix == ".parquet":
        return pd.read_parquet(path).to_numpy()
    rows = list(csv.reader(path.read_text().splitlines()))
    values = [[float(cell) for cell in row[1:]] for row in rows[1:]]
    return np.reshape(values, (len(rows) - 1, len(rows[0]) - 1))


def test_a_lookup_and_the_repr_read_next_to_nothing():
    matrix, cells = random_matrix(1200, 3)
    assert matrix["r7", "c2"] == cells.values[7, 2]
    assert repr(matrix) == "DistanceMatrix(1,200 × 3, nbd (rank=rho))"
    assert cells.reads == [1]
    with pytest.raises(KeyError, match="c2"):
        matrix["c2", "r7"]
    with pytest.raises(TypeError, match="look up names"):
        matrix[7]


def test_conversions_keep_values_and_names():
    matrix, cells = random_matrix(4, 3)
    assert np.array_equal(np.asarray(matrix), cells.values)
    assert matrix.to_pandas().loc["r3", "c1"] == cells.values[3, 1]
    assert matrix.to_xarray().sel(graph_i="r3", graph_j="c1") == cells.values[3, 1]
    assert matrix.to_xarray().attrs == matrix.recipe


def test_to_dask_reads_nothing_until_computed():
    matrix, cells = random_matrix(3000, 5)
    lazy = matrix.to_dask()
    assert not cells.reads
    for key in [np.s_[:], np.s_[2500], np.s_[7, 2], np.s_[[5, 2999], 1:], np.s_[::7, ::-1]]:
        assert np.array_equal(lazy[key].compute(), cells.values[key])


def test_missing_xarray_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "xarray", None)
    with pytest.raises(NbdaskError, match=r"from the extra \[xarray\]"):
        random_matrix(1, 1)[0].to_xarray()


@pytest.mark.parametrize("names", [["a"], ["a", "a"]])
def test_names_must_fit_and_differ(names):
    with pytest.raises(InputError):
        DistanceMatrix(np.zeros((2, 2)), names)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".npy"])
@pytest.mark.parametrize("shape", [(0, 0), (0, 2), (2, 0), (1, 1), (70, 9)])
def test_files_hold_every_bit_and_are_written_in_blocks(tmp_path, monkeypatch, suffix, shape):
    monkeypatch.setattr(matrix_module, "_BLOCK_CELLS", 200)
    monkeypatch.setattr(matrix_module, "_TEXT_CELLS", 60)
    matrix, cells = random_matrix(*shape)
    matrix.write(tmp_path / f"out{suffix}")
    assert np.array_equal(read_back(tmp_path / f"out{suffix}"), cells.values)
    assert max(cells.reads, default=0) <= 200


def test_parquet_keeps_any_name(tmp_path):
    matrix = DistanceMatrix(np.eye(4), ["name", "=1+1", "007", "a.b"])
    matrix.write(tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet").equals(matrix.to_pandas())


def test_csv_keeps_names_as_text():
    stream = io.StringIO()
    DistanceMatrix(np.array([[0, 0.1], [0.1, 0]]), ["=1+1", "a,b"]).write_csv(stream)
    assert stream.getvalue() == 'name,\'=1+1,"a,b"\n\'=1+1,0.0,0.1\n"a,b",0.1,0.0\n'


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".npy"])
def test_running_out_of_room_keeps_the_old_file(tmp_path, suffix):
    path, (matrix, _) = tmp_path / f"out{suffix}", random_matrix(300, 300)
    random_matrix(2, 2)[0].write(path)
    before, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, limits[1]))
    try:
        with pytest.raises(NbdaskError, match=r"^cannot write .*: File too large$"):
            matrix.write(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], before)


def test_metadata_goes_into_pandas_and_xarray():
    known = pd.DataFrame({"kind": ["x", "y", "x"], "year": [3, 2, 1]}, ["c", "b", "a"])
    values = np.array([[1.0, 2], [3, 4]])
    matrix = DistanceMatrix(values, ["a", "b"], ["b", "c"], {"name": "nbd"}, lambda: known)
    assert matrix.metadata["year"].to_dict() == {"a": 1, "b": 2, "c": 3}
    assert matrix.to_pandas().attrs == {"name": "nbd"}
    assert matrix.to_pandas("kind").loc[("y", "b"), ("x", "c")] == 4
    array = matrix.to_xarray()
    assert (array.kind_i.values.tolist(), array.year_j.values.tolist()) == (["x", "y"], [2, 3])


def test_rows_and_submatrices_are_looked_up_by_name(monkeypatch):
    monkeypatch.setattr("nbdask.matrix._BLOCK_CELLS", 20)
    values, names = np.arange(81.0).reshape(9, 9), list("abcdefghi")
    matrix = DistanceMatrix(values, names, metadata=pd.DataFrame({"n": range(9)}, names))
    frame, some = matrix.to_pandas(), ["i", "a", "d", "c"]
    pd.testing.assert_series_equal(matrix["c"], frame.loc["c"])
    pd.testing.assert_frame_equal(matrix[some].to_pandas(), frame.loc[some, some])
    assert ("a" in matrix, "b" in matrix[some]) == (True, False)
    assert matrix[some].metadata["n"].tolist() == [8, 0, 3, 2]
    assert DistanceMatrix(values[:, :2], names, "xy")[["h"]].values.tolist() == [[63, 64]]
    with pytest.raises(KeyError, match=r"no graph named 'A' \(did you mean 'a'"):
        matrix["a", "A"]
    with pytest.raises(TypeError, match="look up names"):
        matrix[0, 1]


def test_scikit_learn_takes_a_matrix_as_it_is():
    from sklearn.model_selection import cross_val_score
    from sklearn.neighbors import KNeighborsClassifier

    places = np.array([0, 1, 2, 3, 50, 51, 52, 53])
    matrix = DistanceMatrix(np.abs(places - places[:, None]), map(str, places))
    model = KNeighborsClassifier(1, metric="precomputed")
    assert cross_val_score(model, matrix, places > 9, cv=2).tolist() == [1, 1]
