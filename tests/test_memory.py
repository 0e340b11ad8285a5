"""Memory checks and the default worker count under each kind of limit."""

import subprocess
import sys
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest

import nbdask as nb
from nbdask import memory
from nbdask.execution import Engine, engine
from tests.corpus.toys import Degrees, graphs

GB = 10**9
UNLIMITED_V1 = 9223372036854771712


@pytest.fixture
def write_cgroups(tmp_path, monkeypatch):
    """Simulate the /proc and cgroup files of a 64-core host with 1,000 GB."""
    host = SimpleNamespace(total=1000 * GB, available=1000 * GB)
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: host)
    monkeypatch.setattr(memory, "_PROC_DIRECTORY", tmp_path, raising=False)
    monkeypatch.setattr(engine, "count_cores", lambda: 64)

    def write(version, path, files, mount_root="/"):
        membership, mount = {
            1: (f"5:cpu:/other\n4:memory:{path}\n0::/\n", "cgroup cgroup rw,memory"),
            2: (f"0::{path}\n", "cgroup2 cgroup2 rw,nsdelegate"),
        }[version]
        (tmp_path / "cgroup").write_text(membership)
        (tmp_path / "mountinfo").write_text(
            "20 1 8:1 / / rw - ext4 /dev/sda1 rw\n"
            f"29 20 0:25 / {tmp_path}/cpu rw - cgroup cgroup rw,cpu\n"
            f"30 20 0:26 {mount_root} {tmp_path}/mount rw shared:4 - {mount}\n"
        )
        for name, content in files.items():
            file = tmp_path / "mount" / name
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_text(f"{content}\n")

    return write


# Each has a limit of 4 GB, of which 1 GB is in use and not reclaimable.
CGROUPS = {
    "v2 container": (2, "/", {"memory.max": 4 * GB, "memory.current": GB}),
    "v2 high": (2, "/a", {"a/memory.max": "max", "a/memory.high": 4 * GB, "a/memory.current": GB}),
    "v2 ancestor": (
        2,
        "/job/step/task",
        {
            "job/memory.max": 4 * GB,
            "job/memory.current": 4 * GB,
            "job/memory.stat": f"anon {GB}\nactive_file {GB}\ninactive_file {2 * GB}",
            "job/step/memory.max": "max",
            "job/step/task/memory.max": 8 * GB,
            "sibling/memory.max": GB,
        },
    ),
    "v1 ancestor": (
        1,
        "/job/step",
        {
            "memory.limit_in_bytes": UNLIMITED_V1,
            "job/memory.limit_in_bytes": 4 * GB,
            "job/memory.usage_in_bytes": 3 * GB,
            "job/memory.stat": f"inactive_file 7\ntotal_inactive_file {2 * GB}",
            "job/step/memory.limit_in_bytes": UNLIMITED_V1,
        },
    ),
    "v1 container": (
        1,
        "/docker/abc",
        {"memory.limit_in_bytes": 4 * GB, "memory.usage_in_bytes": GB},
        "/docker/abc",
    ),
}


@pytest.mark.parametrize("layout", CGROUPS)
def test_cgroup_limit_bounds_checks_and_worker_count(write_cgroups, layout):
    write_cgroups(*CGROUPS[layout])
    assert memory.fits(int(0.59 * 3 * GB))
    with pytest.raises(nb.TooLargeError, match=r"cgroup's memory limit is 4\.0 GB, of which 1\.8"):
        memory.require_memory(int(0.61 * 3 * GB), "it takes")
    assert Engine().count_threads() == 4
    assert Engine(nb.Workers(memory_limit="1.5GB")).count_threads() == 2
    assert Engine(nb.Workers(memory_limit="8GB")).count_threads() == 1
    assert Engine(nb.Workers(9)).count_threads() == 9


def test_host_memory_applies_without_cgroup_files(write_cgroups):
    assert memory.fits(599 * GB)
    assert not memory.fits(601 * GB)
    assert Engine().count_threads() == 64


def test_small_allocation_is_checked_against_a_nearly_full_cgroup(write_cgroups):
    write_cgroups(2, "/", {"memory.max": GB // 2, "memory.current": 4 * GB // 10})
    assert not memory.fits(GB // 10)


def test_local_workers_share_the_cgroup_limit(write_cgroups):
    from nbdask.execution.cluster import start_local

    write_cgroups(*CGROUPS["v2 ancestor"])
    with start_local(2, None) as client:
        workers = client.scheduler_info()["workers"].values()
        assert [worker["memory_limit"] for worker in workers] == [2 * GB, 2 * GB]


@pytest.mark.parametrize("name", ["RLIMIT_AS", "RLIMIT_DATA"])
def test_resource_limit_bounds_checks_and_worker_count(name):
    script = f"""if True:
        import resource, networkx, pytest, nbdask
        from nbdask.execution import engine

        engine.count_cores = lambda: 64
        resource.setrlimit(resource.{name}, (3 * 10**9, resource.RLIM_INFINITY))
        with pytest.raises(nbdask.TooLargeError, match="3.8 GB.*{name} is 3.0 GB"):
            nbdask.spectrum(networkx.wheel_graph(4000), "all")
        assert engine.Engine().count_threads() <= 3
    """
    subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_task_is_checked_against_its_workers_limit(tmp_path):
    @dataclass(frozen=True)
    class Checked(Degrees):
        def describe(self, graph):
            memory.require_memory(GB if graph.n_nodes == 11 else GB // 10, "it takes")
            return super().describe(graph)

    corpus = nb.Corpus(tmp_path)
    corpus.compare(graphs(3), Checked(), client=nb.Workers(1, memory_limit="900MB"))
    assert list(corpus.last_run.failures) == ["g1"]
    assert "the worker's memory limit is 900 MB" in corpus.last_run.failures["g1"]


def test_krylov_basis_is_checked_as_it_grows_when_its_capacity_does_not_fit(monkeypatch):
    def read_host():
        return SimpleNamespace(total=GB, available=next(available_bytes, 0))

    graph = nb.models.erdos_renyi(5000)  # Its full basis takes more than 150 MB.
    expected = nb.spectrum(graph).values
    monkeypatch.setattr(memory, "_UNCHECKED_BYTES", 0)
    monkeypatch.setattr(memory.psutil, "virtual_memory", read_host)
    available_bytes = iter([GB // 4] * 10_000)
    np.testing.assert_array_equal(nb.spectrum(graph).values, expected)
    available_bytes = iter([GB // 4] * 6)
    with pytest.raises(nb.TooLargeError, match="5,000 connected nodes takes another"):
        nb.spectrum(graph)
