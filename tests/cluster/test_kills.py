"""A client that is killed, a disk that fills up, and a second writer."""

import random
import subprocess
import time

import numpy as np
import pytest
import zarr

import nbdask as nb
from nbdask.corpus.describing import shelf_of
from nbdask.store import Store, open_files
from tests.cluster.processes import family, finish, is_gone, wait_for
from tests.corpus.toys import Degrees, entries, expected, graphs, write_graphs

pytestmark = pytest.mark.cluster

CLIENT = """
import pathlib, sys
import nbdask
from nbdask.execution import Workers
from tests.corpus.toys import Degrees

store, delay, cluster = sys.argv[1:]
corpus = nbdask.Corpus(store, tile_size=16)
pathlib.Path("started").touch()
measure = Degrees(diary=str(pathlib.Path("diary").absolute()), delay=float(delay))
client = Workers(2) if cluster == "local" else cluster
corpus.compare("in", measure, client=client).write("matrix.npy")
"""


def stored_work(store, measure):
    """The numbers of nodes of the graphs that are described, and of the pairs that are compared."""
    state = Store(open_files(store))
    sizes = {member.content_hash: member.n_nodes for member in state.catalogue.in_order()}
    done = {(sizes[key],) for key in shelf_of(state, measure).entries}
    for group in state.groups("distances"):
        distances = state.distances(group)
        for _, tiles in distances.coverage_blocks():
            for tile in tiles:
                cells = np.argwhere(~np.isnan(distances.read_tile(tile))) + np.multiply(tile, 16)
                done |= {tuple(sorted(sizes[distances.keys[i]] for i in cell)) for cell in cells}
    return done


def test_twenty_kills_each_followed_by_a_resume(tmp_path, processes):
    named, delay, moments = graphs(110), 0.008, random.Random(7)
    write_graphs(tmp_path / "in", named)
    measure = Degrees(diary=str(tmp_path / "diary"), delay=delay)
    address, _ = processes.scheduler()
    for _ in range(2):
        processes.worker(address, "--no-nanny")
    diary, done, sizes = tmp_path / "diary", set(), []
    diary.touch()

    def new_work():
        return entries(diary, "describe") + entries(diary, "compare")

    for kill in range(20):
        client = processes.script(CLIENT, "store", delay, address)
        wait_for((tmp_path / "started").exists)
        if kill % 4:  # The others strike while the store is being opened or put in order.
            wait_for(lambda: diary.stat().st_size)
        time.sleep(moments.uniform(0, 1.5))
        assert client.poll() is None, client.log.read_text()
        client.kill()
        client.wait()
        # The workers finish the tasks that they were on, which says nothing of the next run.
        wait_for(
            lambda: (size := diary.stat().st_size, time.sleep(0.2), size)[0] == diary.stat().st_size
        )
        assert not done & set(new_work())
        diary.write_text("")
        (tmp_path / "started").unlink()
        assert not (tmp_path / "matrix.npy").exists()
        if (tmp_path / "store/zarr.json").exists():
            assert nb.Corpus(tmp_path / "store").verify() == []
            zarr.open_group(tmp_path / "store", mode="r")
            done, before = stored_work(tmp_path / "store", measure), done
            assert done >= before
            sizes.append(len(done))

    finish(processes.script(CLIENT, "store", delay, address))
    assert len(set(sizes)) > 8, "the kills must fall at many points of the work"
    assert len(new_work()) == 110 + 110 * 109 // 2 - len(
        {item for item in done if len(set(item)) == len(item)}
    )
    assert not done & set(new_work())
    np.testing.assert_allclose(np.load(tmp_path / "matrix.npy"), expected(named), atol=1e-12)
    assert nb.Corpus(tmp_path / "store").verify() == []


def test_a_second_writer_gets_one_line_and_a_killed_client_leaves_no_worker(tmp_path, processes):
    write_graphs(tmp_path / "in", graphs(40))
    first = processes.script(CLIENT, "store", 0.1, "local")
    wait_for(lambda: (tmp_path / "diary").exists())
    second = processes.python("-m", "nbdask", "compare", "in", "--store", "store")
    (line,) = finish(second, status=2).splitlines()
    assert "is being written by" in line
    assert f"process {first.pid}," in line
    assert "at work" in finish(processes.python("-m", "nbdask", "status", "store"))
    members = family(first)
    first.kill()
    wait_for(lambda: all(map(is_gone, members)), 30)
    corpus = nb.Corpus(tmp_path / "store")
    assert corpus.status().descriptions[0].done > 0
    np.testing.assert_allclose(
        corpus.compare(tmp_path / "in", Degrees()).values, expected(graphs(40))
    )


FULL_DISK = """
import os, pathlib, shutil
import numpy, nbdask
from click.testing import CliRunner
from nbdask.cli import main

def compare(inputs):
    return CliRunner().invoke(main, f"compare {inputs} --store disk/s --out m.npy".split())

assert compare("old").exit_code == 0
old = numpy.load("m.npy")
shutil.copytree("disk/s", "start")
failures = 0
for pages in range(100):
    shutil.rmtree("disk/s")
    shutil.copytree("start", "disk/s")
    pathlib.Path("disk/filler").write_bytes(bytes(shutil.disk_usage("disk").free - 4096 * pages))
    result = compare("old new")
    if result.exit_code == 0:
        break
    failures += 1
    assert result.exit_code == 2, result.exception
    (error,) = [line for line in result.stderr.splitlines() if not line.startswith("read ")]
    assert "No space left on device" in error
    assert (numpy.load("m.npy") == old).all()
    assert compare("old").exit_code == 0 and (numpy.load("m.npy") == old).all()
    assert nbdask.Corpus("disk/s").verify() == []
    os.remove("disk/filler")
    assert compare("old new").exit_code == 0 and nbdask.Corpus("disk/s").verify() == []
    os.replace("m.npy", f"resumed-{pages}.npy")
    numpy.save("m.npy", old)
print(failures)
"""


def test_a_full_disk_ends_with_one_line_and_loses_nothing(tmp_path, processes):
    (tmp_path / "disk").mkdir()
    small = ["unshare", "-rm", "sh", "-c", 'mount -t tmpfs -o size=1m none disk && exec "$@"', "-"]
    if subprocess.run([*small, "true"], cwd=tmp_path, check=False).returncode:
        pytest.skip("a small disk of its own needs user namespaces")
    write_graphs(tmp_path / "old", graphs(5))
    write_graphs(tmp_path / "new", graphs(60, start=5))
    assert int(finish(processes.script(FULL_DISK, prefix=small))) > 8
    for path in tmp_path.glob("resumed-*.npy"):
        np.testing.assert_array_equal(np.load(path), np.load(tmp_path / "m.npy"))
