"""A graph that fails is named, the others finish, and it is tried again where that can help."""

import os
from dataclasses import dataclass

import numpy as np
import pytest

import nbdask as nb
from tests.corpus.toys import Degrees, entries, expected, graphs, write_graphs


@pytest.fixture
def corpus(tmp_path):
    return nb.Corpus(tmp_path / "store", tile_size=3)


@pytest.fixture(autouse=True)
def luck(monkeypatch):
    """Call it to end the failures. The code must stay the same, or it has results of its own."""
    monkeypatch.setenv("UNLUCKY", "1")
    return lambda: monkeypatch.delenv("UNLUCKY")


def failing(error, diary):
    @dataclass(frozen=True)
    class Failing(Degrees):
        def describe(self, graph):
            description = super().describe(graph)
            if graph.n_nodes == 12 and "UNLUCKY" in os.environ:
                raise error("no luck")
            return description

    return Failing(diary=str(diary))


def test_an_unreadable_file_is_named_and_read_again_once_mended(tmp_path, corpus):
    folder = write_graphs(tmp_path / "in", graphs(3))
    (folder / "bad.txt.gz").write_bytes(b"\x1f\x8b\x08 cut short")
    assert corpus.compare([folder, tmp_path / "typo.txt"], Degrees()).names == list(graphs(3))
    assert set(corpus.last_run.failures) == {"bad", "typo"}
    assert list(corpus.status().failures) == ["bad"]
    (folder / "bad.txt.gz").write_bytes(b"0 1\n")
    assert "bad" in corpus.compare(folder, Degrees()).names
    assert not corpus.status().failures


@pytest.mark.parametrize(
    ("error", "attempts"), [(nb.ConvergenceError, 1), (nb.TooLargeError, 2), (MemoryError, 2)]
)
def test_a_failure_is_tried_again_only_if_it_may_pass(tmp_path, corpus, luck, error, attempts):
    folder, diary = write_graphs(tmp_path / "in", graphs(5)), tmp_path / "diary"
    for _ in range(2):
        matrix = corpus.compare(folder, failing(error, diary))
        assert list(corpus.last_run.failures) == ["g2"]
        assert "no luck" in corpus.last_run.failures["g2"]
        np.testing.assert_allclose(matrix.values, expected(graphs(5), ["g0", "g1", "g3", "g4"]))
    assert entries(diary, "describe").count((12,)) == attempts
    status = corpus.status()
    assert (status.descriptions[0].done, list(status.descriptions[0].failures)) == (4, ["g2"])
    assert (status.distances[0].done, status.distances[0].missing) == (6, 0)
    luck()
    assert len(corpus.compare(folder, failing(error, diary), retry_failed=True)) == 5
    assert not corpus.status().descriptions[0].failures


def test_a_final_failure_is_tried_again_by_a_new_release(tmp_path, corpus, luck, monkeypatch):
    measure = failing(nb.ConvergenceError, tmp_path / "diary")
    corpus.add(graphs(4), measure)
    luck()
    assert len(corpus.pairwise(measure)) == 3
    monkeypatch.setattr(nb, "__version__", "99")
    assert len(corpus.pairwise(measure)) == 4


@pytest.mark.parametrize("values", [[np.nan], [[1.0]]])
def test_a_malformed_description_is_never_stored(corpus, values):
    @dataclass(frozen=True)
    class Malformed(Degrees):
        def describe(self, graph):
            return nb.Description(np.array(values))

    with pytest.raises(nb.InputError, match="none is left"):
        corpus.compare(graphs(2), Malformed())
    assert "one-dimensional and hold no NaN" in corpus.last_run.failures["g0"]


@pytest.mark.parametrize("raises", [True, False])
def test_a_distance_that_fails_is_named_and_stays_missing_alone(corpus, luck, raises):
    @dataclass(frozen=True)
    class Picky(Degrees):
        def compare(self, first, second):
            sizes = {first.evidence["n"], second.evidence["n"]}
            if sizes != {10, 12} or "UNLUCKY" not in os.environ:
                return super().compare(first, second)
            if raises:
                raise nb.ConvergenceError("too many pivots")
            return np.nan

    with pytest.raises(nb.NbdaskError, match="cannot compare g0 with g2"):
        corpus.compare(graphs(7), Picky())
    assert corpus.status().distances[0].missing == 1
    luck()
    np.testing.assert_allclose(corpus.pairwise(Picky()).values, expected(graphs(7)))
    assert corpus.last_run.compared == 1


def test_an_interrupted_run_keeps_its_work_and_its_order(tmp_path):
    def interrupt(progress):
        if 0 < progress.done < progress.total and progress.stage == stage:
            raise KeyboardInterrupt

    folder = write_graphs(tmp_path / "in", graphs(12))
    measure = Degrees(diary=str(tmp_path / "diary"))
    for stage in ("describing", "comparing"):
        corpus = nb.Corpus(tmp_path / "store", progress=interrupt, tile_size=5)
        with pytest.raises(KeyboardInterrupt):
            corpus.compare(folder, measure)
        status = corpus.status()
        assert status.distances[0].missing if stage == "comparing" else status.unread
    matrix = nb.Corpus(tmp_path / "store").compare(folder, measure)
    assert matrix.names == list(graphs(12))
    np.testing.assert_allclose(matrix.values, expected(graphs(12)))
    assert len(entries(measure.diary, "describe")) == 12
    assert len(entries(measure.diary, "compare")) == 66


def test_mistakes_leave_no_store(tmp_path, corpus):
    with pytest.raises(nb.StoreError, match="there is no store"):
        corpus.pairwise()
    with pytest.raises(nb.InputError, match="unknown metric"):
        corpus.compare(graphs(2), metric="nonsense")
    with pytest.raises(nb.InputError, match="must be a distributed"):
        corpus.compare(graphs(2), client=4)
    with pytest.raises(nb.InputError, match="none is left"):
        corpus.compare(tmp_path / "typo")
    assert not (tmp_path / "store").exists()
