"""The cluster that nbdask starts itself."""

import ctypes
import logging
import os
import pty
import signal
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass

import dask.config
import networkx as nx
import numpy as np
import psutil
import pytest

import nbdask as nb
from nbdask.execution import Workers
from nbdask.execution.cluster import start_local
from nbdask.memory import read_memory_limits
from tests.cluster.processes import family, finish, is_gone, wait_for
from tests.corpus.toys import Degrees, entries, expected, graphs, write_graphs

pytestmark = pytest.mark.cluster

FIRST_SCRIPT = """
import dataclasses, logging, os, time
import networkx, numpy, nbdask

logging.basicConfig()  # Dask would send it every step of the cluster's start and end.
print("top level", flush=True)

@dataclasses.dataclass(frozen=True)
class Size(nbdask.Measure):
    name = "size"

    def describe(self, graph):
        while not os.path.exists("go"):
            open(f"waiting-{os.getpid()}", "w").close()
            time.sleep(0.05)
        return nbdask.Description(numpy.array([graph.n_nodes]))

    def compare(self, first, second):
        return abs(first.values[0] - second.values[0])

    def describe_seconds(self, n_nodes, n_edges):
        return 60

named = {str(n): networkx.path_graph(n) for n in (2, 5, 9)}
print(nbdask.Corpus("store").compare(named, Size()).values[0].tolist())
"""


def test_clusters_that_overlap_leave_the_process_as_it_was():
    def state():
        config = dask.config.serialize(dask.config.config)
        return config, dict(os.environ), logging.getLogger("distributed").level

    before = state()
    with ExitStack() as first:
        first.enter_context(start_local(1, None))
        with start_local(1, None) as client:
            first.close()
            assert dask.config.get("distributed.worker.multiprocessing-method") == "loky"
            (worker,) = client.scheduler_info()["workers"].values()
            total = min(limit.total_bytes for limit in read_memory_limits() if limit.is_shared)
            assert worker["memory_limit"] == total, "a lone worker has all the memory"
    assert state() == before


def test_a_first_script_needs_no_main_guard_and_listens_on_loopback_only(tmp_path, processes):
    script = processes.script(FIRST_SCRIPT)
    (marker, *_) = wait_for(lambda: list(tmp_path.glob("waiting-*")))
    assert marker.name != f"waiting-{script.pid}"
    members = family(script)
    sockets = [socket for member in members for socket in member.net_connections("inet")]
    listening = [s.laddr.ip for s in sockets if s.status in (psutil.CONN_LISTEN, psutil.CONN_NONE)]
    assert len(listening) >= 4
    assert set(listening) == {"127.0.0.1"}
    (tmp_path / "go").touch()
    assert finish(script) == "top level\n[0.0, 3.0, 7.0]\n"
    wait_for(lambda: all(map(is_gone, members)), 20)


def test_a_graph_that_exhausts_a_workers_memory_fails_alone(tmp_path):
    @dataclass(frozen=True)
    class Greedy(Degrees):
        def describe(self, graph):
            if graph.n_nodes == 17:
                hoard = np.ones(100_000_000)
                time.sleep(60)
                return nb.Description(hoard[:1])
            return super().describe(graph)

    corpus, environment = nb.Corpus(tmp_path / "store"), dict(os.environ)
    folder = write_graphs(tmp_path / "in", graphs(30))
    matrix = corpus.compare(folder, Greedy(), client=Workers(2, memory_limit="600MB"))
    assert list(corpus.last_run.failures) == ["g7"]
    assert "memory" in corpus.status().descriptions[0].failures["g7"]
    np.testing.assert_allclose(matrix.values, expected(graphs(30), matrix.names))
    assert len(matrix) == 29
    assert dict(os.environ) == environment


def test_a_worker_that_holds_the_gil_for_long_is_left_alone(tmp_path):
    @dataclass(frozen=True)
    class Deaf(Degrees):
        def describe(self, graph):
            description = super().describe(graph)
            ctypes.PyDLL(None).sleep(4 * (graph.n_nodes == 10))
            return description

    measure = Deaf(diary=str(tmp_path / "diary"), delay=0.001)
    impatient = ["scheduler.worker-ttl", "comm.timeouts.connect", "comm.timeouts.tcp"]
    with dask.config.set({f"distributed.{name}": "1s" for name in impatient}):
        assert (
            len(nb.Corpus(tmp_path / "store").compare(graphs(3), measure, client=Workers(1))) == 3
        )
    assert sorted(entries(measure.diary, "describe")) == [(10,), (11,), (12,)]


@pytest.mark.parametrize(
    ("stop", "moment"),
    [(signal.SIGINT, "starting"), (signal.SIGINT, "solving"), (signal.SIGTERM, "solving")],
)
def test_ctrl_c_stops_promptly_and_leaves_no_process(tmp_path, processes, stop, moment):
    big = {f"g{seed}": nx.gnm_random_graph(2500, 9000, seed=seed) for seed in range(4)}
    arguments = ["compare", write_graphs(tmp_path / "in", big), "--store", "s", "--out", "m.csv"]
    command = processes.python("-m", "nbdask", *arguments, "--rank", "all", "--workers", 2)
    spent = {"starting": 0.1, "solving": 4}[moment]
    wait_for(lambda: any(child.cpu_times().user > spent for child in family(command)[1:]))
    members, start = family(command), time.monotonic()
    os.killpg(command.pid, stop)  # As a terminal or a batch system does: to the whole group.
    said = [line for line in finish(command, 128 + stop).splitlines() if " 0 of 4" not in line]
    assert said == ["stopped: run the same command again to go on"]
    wait_for(lambda: all(map(is_gone, members)), 10)
    assert time.monotonic() - start < 15
    assert not (tmp_path / "m.csv").exists()
    assert nb.Corpus(tmp_path / "s").status().settled


def test_a_terminal_gets_bars_and_the_same_matrix(tmp_path, processes):
    folder, (terminal, its_end) = write_graphs(tmp_path / "in", graphs(20)), pty.openpty()
    arguments = ["-m", "nbdask", "compare", folder, "--store", "s", "--workers", 2]
    command = processes.python(*arguments, stderr=its_end, env={"TERM": "xterm"})
    os.close(its_end)
    shown = b""
    with suppress(OSError):
        while piece := os.read(terminal, 1 << 16):
            shown += piece
    os.close(terminal)
    assert "━" in shown.decode()
    assert "190 of 190" in shown.decode()
    nb.Corpus(tmp_path / "calm").compare(folder).write(tmp_path / "calm.csv")
    assert finish(command) == (tmp_path / "calm.csv").read_text()
