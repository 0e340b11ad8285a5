"""A writer that stops dead before any one of its writes leaves a store that tells no lie."""

import itertools
import os
import shutil

import numpy as np
import pytest

import nbdask as nb
from nbdask.store import Catalogue
from nbdask.store.files import LocalFiles
from tests.corpus.toys import Degrees, expected, graphs, write_graphs


class Killed(BaseException):
    pass


def run_until(limit, monkeypatch, action):
    """Let through `limit` changes to the files, and say whether the action needed no more."""
    count = itertools.count()

    def mortal(method):
        def change(*arguments):
            if next(count) >= limit:
                raise Killed
            method(*arguments)

        return change

    with monkeypatch.context() as patch:
        for name in ("write", "delete", "delete_folder"):
            patch.setattr(LocalFiles, name, mortal(getattr(LocalFiles, name)))
        try:
            action()
        except Killed:
            return False
    return True


@pytest.mark.parametrize("stride", [29, pytest.param(1, marks=pytest.mark.cluster)])
@pytest.mark.parametrize("n_before", [0, 3])
def test_a_kill_before_each_write(tmp_path, monkeypatch, n_before, stride):
    start, store = tmp_path / "start", tmp_path / "store"
    start.mkdir()
    if n_before:
        folder = write_graphs(tmp_path / "in", graphs(n_before))
        nb.Corpus(start, tile_size=2).compare(folder, Degrees())
    folder = write_graphs(tmp_path / "in", graphs(5 - n_before, start=n_before))

    def run():
        return nb.Corpus(store, tile_size=2).compare(folder, Degrees())

    for limit in itertools.count(0, stride):
        shutil.rmtree(store, ignore_errors=True)
        shutil.copytree(start, store)
        if run_until(limit, monkeypatch, run):
            break
        corpus = nb.Corpus(store, tile_size=2)
        assert len(corpus) >= n_before
        stored = 0
        if (store / "zarr.json").exists():
            assert corpus.verify() == []
            stored = sum(tally.done for tally in corpus.status().distances)
        matrix = corpus.compare(folder, Degrees())
        assert matrix.names == list(graphs(5))
        np.testing.assert_allclose(matrix.values, expected(graphs(5)))
        assert corpus.last_run.compared <= 10 - stored
        assert corpus.verify() == []
    assert limit > 40


@pytest.mark.parametrize("name", ["records/zarr.json", "matrix/zarr.json", "spare/c/0", "c/0/1"])
def test_one_write_that_fails_leaves_no_damage(tmp_path, monkeypatch, name):
    def write(files, key, content):
        if key.endswith(name):
            monkeypatch.undo()
            raise nb.StoreError("the disk was full for a moment")
        real(files, key, content)

    corpus, real = nb.Corpus(tmp_path, tile_size=2), LocalFiles.write
    corpus.compare(graphs(2), Degrees())
    monkeypatch.setattr(LocalFiles, "write", write)
    with pytest.raises(nb.StoreError, match="for a moment"):
        corpus.compare(graphs(4), Degrees())
    assert corpus.verify() == []
    np.testing.assert_allclose(corpus.compare(graphs(4), Degrees()).values, expected(graphs(4)))


def test_ctrl_c_in_the_middle_of_a_record_leaves_no_damage(tmp_path, monkeypatch):
    def interrupt(catalogue, record):
        monkeypatch.undo()
        raise KeyboardInterrupt

    monkeypatch.setattr(Catalogue, "_apply", interrupt)
    with pytest.raises(KeyboardInterrupt):
        nb.Corpus(tmp_path).add(graphs(2))
    assert nb.Corpus(tmp_path).verify() == []


def test_data_is_synced_before_the_manifest_that_commits_it(tmp_path, monkeypatch):
    unsynced, commits = set(), []
    real_replace = os.replace

    def fsync(descriptor):
        synced_files.add(inode := os.fstat(descriptor).st_ino)
        unsynced.discard(inode)

    def replace(draft, path):
        synced_files.remove(os.stat(draft).st_ino)  # noqa: PTH116
        if path == tmp_path / "zarr.json":
            commits.append(set(unsynced))
        real_replace(draft, path)
        unsynced.add(path.parent.stat().st_ino)

    synced_files = set()
    monkeypatch.setattr(os, "fsync", fsync)
    monkeypatch.setattr(os, "replace", replace)
    nb.Corpus(tmp_path, tile_size=2).compare(graphs(5), Degrees())
    assert len(commits) > 3
    assert not any(commits)
