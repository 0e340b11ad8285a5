"""One writer at a time, while readers go on."""

import errno
import json
import os
import pickle
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest

import nbdask as nb
from nbdask.store import folder_lock, holder
from nbdask.store.files import LocalFiles
from tests.corpus.toys import Degrees, contents, expected, graphs


def test_a_second_writer_is_told_who_holds_the_store_and_readers_go_on(tmp_path):
    def meanwhile(progress):
        other = nb.Corpus(tmp_path)
        with pytest.raises(nb.StoreError, match=rf"being written by .* \(process {os.getpid()},"):
            other.add(graphs(1, start=30))
        np.testing.assert_allclose(other.pairwise(Degrees(), graphs(4)).values, expected(graphs(4)))
        assert not other.status().settled
        assert other.verify() == []
        stages.add(progress.stage)

    stages = set()
    nb.Corpus(tmp_path, tile_size=3).compare(graphs(4), Degrees())
    nb.Corpus(tmp_path, progress=meanwhile).compare(graphs(7), Degrees())
    assert stages == {"describing", "comparing"}
    assert nb.Corpus(tmp_path).add(graphs(1, start=30)).names == ["g30"]


def test_writers_that_take_turns_see_each_other(tmp_path):
    one, other = nb.Corpus(tmp_path, tile_size=3), nb.Corpus(tmp_path, tile_size=5)
    for i in range(6):
        (one, other)[i % 2].compare(graphs(i + 1), Degrees())
    np.testing.assert_allclose(one.pairwise(Degrees()).values, expected(graphs(6)))
    assert one.last_run.compared == 0


def test_a_writer_that_slips_in_before_the_lock_is_not_overwritten(tmp_path, monkeypatch):
    def lock_late(files):
        monkeypatch.undo()
        nb.Corpus(tmp_path).compare(graphs(3), Degrees())
        files.lock()

    monkeypatch.setattr(LocalFiles, "lock", lock_late)
    corpus = nb.Corpus(tmp_path)
    corpus.compare(graphs(3, start=3), Degrees())
    np.testing.assert_allclose(corpus.pairwise(Degrees()).values, expected(graphs(6)))


@pytest.fixture
def elsewhere(monkeypatch):
    """Every holder seems to be on another machine, so the kernel can say nothing of it."""
    monkeypatch.setattr(folder_lock, "is_running", lambda signature: None)
    monkeypatch.setattr(folder_lock, "_BEAT_SECONDS", 0.01)


def test_a_live_writer_on_another_machine_keeps_the_lock(tmp_path, elsewhere):
    first = LocalFiles(tmp_path)
    first.lock()
    with pytest.raises(nb.StoreError, match="being written by"):
        nb.Corpus(tmp_path).add(graphs(1))
    first.barrier()
    first.unlock()


def test_a_silent_writer_is_replaced_and_can_then_change_nothing(tmp_path, elsewhere, monkeypatch):
    monkeypatch.setattr(folder_lock.FolderLock, "_beat", lambda lock: None)
    monkeypatch.setattr(folder_lock, "_SILENCE_SECONDS", 0.05)
    frozen, heir = LocalFiles(tmp_path), LocalFiles(tmp_path)
    frozen.lock()
    nb.Corpus(tmp_path).add(graphs(2))
    heir.lock()
    before = contents(tmp_path)
    frozen.delete("zarr.json")
    frozen.delete_folder("edges")
    for step in (lambda: frozen.write("zarr.json", b"old"), frozen.barrier):
        with pytest.raises(nb.StoreError, match="unlocked by someone else"):
            step()
    frozen.unlock()
    assert contents(tmp_path) == before
    heir.unlock()


@pytest.mark.parametrize("transfer", [shutil.copytree, shutil.move])
def test_a_store_that_is_copied_or_moved_while_locked_is_free(tmp_path, monkeypatch, transfer):
    monkeypatch.setattr(folder_lock, "_SILENCE_SECONDS", 0)
    nb.Corpus(tmp_path / "old").add(graphs(1))
    living = LocalFiles(tmp_path / "old")
    living.lock()
    transfer(tmp_path / "old", tmp_path / "new")
    assert nb.Corpus(tmp_path / "new").add(graphs(2)).names == ["g0", "g1"]
    living.unlock()


def test_a_writer_that_loses_the_lock_in_the_middle_of_a_write(tmp_path, monkeypatch):
    def freeze(descriptor):
        monkeypatch.setattr(os, "fsync", lambda descriptor: None)
        assert nb.Corpus(tmp_path).unlock()
        nb.Corpus(tmp_path).add(graphs(1, start=9))

    def arm(progress):
        if progress.stage == "comparing" and not progress.done:
            monkeypatch.setattr(os, "fsync", freeze)

    with pytest.raises(nb.StoreError, match="unlocked by someone else"):
        nb.Corpus(tmp_path, progress=arm).compare(graphs(3), Degrees())
    assert not list(tmp_path.glob("distances/*/matrix/c/*/*"))
    assert nb.Corpus(tmp_path).names == ["g0", "g1", "g2", "g9"]
    assert nb.Corpus(tmp_path).verify() == []
    assert not nb.Corpus(tmp_path).unlock()


def test_of_writers_that_race_for_a_dead_ones_lock_one_wins(tmp_path):
    def contend(files):
        together.wait(60)
        with suppress(nb.StoreError):
            files.lock()
            return files
        return None

    together, dead = threading.Barrier(4), json.loads(holder.this_process()) | {"started": -1}
    with ThreadPoolExecutor(4) as pool:
        for _ in range(30):
            (tmp_path / "control/writer/old").mkdir(parents=True, exist_ok=True)
            (tmp_path / "control/writer/old/holder.json").write_text(json.dumps(dead))
            (winner,) = filter(None, pool.map(contend, [LocalFiles(tmp_path) for _ in range(4)]))
            winner.barrier()
            winner.unlock()
    assert not list(tmp_path.glob("control/*"))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux names its processes for certain")
def test_a_killed_writer_of_this_machine_is_replaced_at_once(tmp_path, monkeypatch):
    script = "from nbdask.store import open_files; open_files('.').lock(); print(); input()"
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-uc", script], cwd=tmp_path, **pipes) as writer:
        writer.stdout.readline()
        monkeypatch.setattr(folder_lock, "time", None)
        with pytest.raises(nb.StoreError, match=f"process {writer.pid},"):
            nb.Corpus(tmp_path).add(graphs(1))
        writer.kill()
        os.waitid(os.P_PID, writer.pid, os.WEXITED | os.WNOWAIT)  # It stays, as a zombie.
        assert nb.Corpus(tmp_path).add(graphs(1)).names == ["g0"]


def test_nothing_is_concluded_of_a_process_that_this_one_cannot_see(monkeypatch):
    signature = holder.this_process()
    monkeypatch.setattr(os, "getuid", lambda: -1)
    assert [holder.is_running(text) for text in (signature, b"", b"[]", b"{}")] == [None] * 4


def test_a_copy_for_a_worker_has_no_share_in_the_lock(tmp_path):
    files = LocalFiles(tmp_path)
    files.lock()
    pickle.loads(pickle.dumps(files)).unlock()
    files.barrier()
    files.unlock()


def test_a_file_that_is_replaced_under_a_reader_on_nfs_is_read_again(tmp_path, monkeypatch):
    def stale(path):
        monkeypatch.undo()
        raise OSError(errno.ESTALE, "Stale file handle")

    (tmp_path / "chunk").write_bytes(b"new")
    monkeypatch.setattr(type(tmp_path), "read_bytes", stale)
    assert LocalFiles(tmp_path).read("chunk") == b"new"
