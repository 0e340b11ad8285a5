"""Small jobs, which stay in the calling process."""

import os
import pickle
import subprocess
import sys
import threading
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

import nbdask as nb
from nbdask.execution import Engine, Task, here
from nbdask.execution.tasks import Descriptions
from nbdask.execution.work import Pace
from nbdask.measures import NBD
from tests.corpus.toys import Degrees, graphs


@pytest.fixture(autouse=True)
def two_cores(monkeypatch):
    monkeypatch.setattr(here, "count_cores", lambda: 2)


class Calls:
    def __init__(self, call, count, seconds):
        self.call, self.seconds, self.count = call, seconds, count
        self.results, self.causes = [], []

    @property
    def seconds_left(self):
        return self.count * self.seconds

    def take(self, seconds):
        if not self.count:
            return None
        self.count -= 1
        return Task("", self.seconds, self.call, self.finish, self.causes.append)

    def finish(self, result):
        assert threading.current_thread() is threading.main_thread()
        self.results.append(result)


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_tasks_that_overlap_keep_their_limit_and_then_give_it_back():
    script = """if True:
        import numpy
        from concurrent.futures import ThreadPoolExecutor
        from threadpoolctl import threadpool_info
        from nbdask.cores import one_blas_thread

        def show():
            print(*{pool["num_threads"] for pool in threadpool_info()})

        show()
        first = one_blas_thread()
        with ThreadPoolExecutor(1) as other:
            other.submit(first.__enter__).result()
            with one_blas_thread():
                other.submit(first.__exit__, None, None, None).result()
                show()
        show()
    """
    variables = os.environ | dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "2")
    shown = subprocess.check_output([sys.executable, "-c", script], env=variables, text=True)
    if not shown.startswith("2"):
        pytest.skip("this BLAS has no second thread to give up")
    assert shown.split() == ["2", "1", "2"]


def test_light_tasks_run_side_by_side_with_one_blas_thread_each():
    def meet():
        both.wait(timeout=60)
        return blas_threads()

    both, work = threading.Barrier(2), Calls(meet, 6, 1.0)
    with threadpool_limits(2):
        before = threadpool_info()
        assert here.run_here(Pace(work), float, lambda: True)
        assert threadpool_info() == before
    assert (work.results, work.causes) == ([{1}] * 6, [])


@pytest.mark.parametrize(("seconds", "suits_threads"), [(4, False), (9, True)])
def test_more_work_is_left_to_a_cluster(seconds, suits_threads):
    work = Calls(int, seconds, 1.0)
    assert not here.run_here(Pace(work), float, lambda: suits_threads)
    assert work.count == seconds


def test_no_thread_outlives_an_interrupt():
    def tick(fraction):
        if fraction:
            raise KeyboardInterrupt

    before, work = set(threading.enumerate()), Calls(int, 50, 0.1)
    with pytest.raises(KeyboardInterrupt):
        Engine().run(work, tick, lambda: True)
    assert set(threading.enumerate()) <= before
    assert work.count > 40


def test_threads_change_no_bit(tmp_path, monkeypatch):
    def describe(measure, graph):
        threads.add(threading.current_thread())
        return real(measure, graph)

    named, threads, real = graphs(30), set(), NBD.describe
    expected = nb.pairwise(named).values
    monkeypatch.setattr(NBD, "describe", describe)
    monkeypatch.setattr(here, "_LEAST_THREADED_SECONDS", 0)
    np.testing.assert_array_equal(nb.Corpus(tmp_path, tile_size=7).compare(named).values, expected)
    assert threads - {threading.main_thread()}


def test_a_measure_of_the_users_own_stays_on_the_calling_thread(tmp_path, monkeypatch):
    @dataclass(frozen=True)
    class Watched(Degrees):
        def sign(self, line):
            threads.add(threading.current_thread())

    threads = set()
    monkeypatch.setattr(here, "_LEAST_THREADED_SECONDS", 0)
    nb.Corpus(tmp_path).compare(graphs(9), Watched())
    assert threads == {threading.current_thread()}


def test_a_large_file_of_tiny_graphs_needs_no_cluster_and_no_pandas(tmp_path):
    lines = [nx.to_graph6_bytes(nx.wheel_graph(n), header=False) for n in (150, 160)]
    (tmp_path / "many.g6").write_bytes(b"".join(lines * 200))
    # As one edge list of its size, the file would be far past what stays in the process.
    script = (
        "from nbdask.cli import main; from nbdask.measures import NBD; "
        "NBD.describe_seconds = lambda self, n_nodes, n_edges: 1e-7 * n_nodes**2; main()"
    )
    command = [sys.executable, "-X", "importtime", "-c", script, "compare", "many.g6"]
    result = subprocess.run(
        [*command, "--store", "s"], cwd=tmp_path, capture_output=True, text=True, check=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "pyarrow" in loaded
    assert not loaded & {"distributed", "pandas", "ot", "networkx"}


def test_descriptions_travel_unchanged():
    sent = [nb.Description(np.array([1 + 2j, -0.0]), {"n": 3}), nb.Description(np.empty(0))]
    for one, other in zip(sent, pickle.loads(pickle.dumps(Descriptions(sent))), strict=True):
        np.testing.assert_array_equal(one.values, other.values, strict=True)
        assert one.evidence == other.evidence
