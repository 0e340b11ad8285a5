"""Local workers that are killed, close, hang or cannot start. Every run must end."""

import random
import re
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

from tests.cluster.processes import family, is_gone, wait_for
from tests.corpus.toys import expected, graphs, write_graphs

pytestmark = pytest.mark.cluster

RUN_TIMEOUT_SECONDS = 90
GRAPH_COUNT = 12

CLIENT = """
import ctypes, dataclasses, logging, os, pathlib, signal, sys, time
import distributed, numpy, nbdask
from tests.corpus.toys import Degrees

def is_first_attempt():
    marker = pathlib.Path("faulted")
    return not marker.exists() and marker.touch() is None

{setup}

@dataclasses.dataclass(frozen=True)
class Faulty(Degrees):
    def describe(self, graph):
        if graph.n_nodes == 15 and is_first_attempt():
            {fault}
        return super().describe(graph)

    def compare(self, first, second):
        # The last of the 66 pairs wait, so that the run cannot end before the test's kill.
        while os.path.exists("hold") and pathlib.Path("diary").read_text().count("compare") >= 50:
            time.sleep(0.01)
        return super().compare(first, second)

logging.basicConfig(format="%(message)s")
measure = Faulty(diary=os.path.abspath("diary"), delay=0.01)
try:
    matrix = nbdask.Corpus("store", tile_size=4).compare("in", measure, client=nbdask.{workers})
except nbdask.NbdaskError as error:
    sys.exit(str(error))
numpy.save("matrix.npy", matrix.values)
numpy.save("names.npy", list(matrix.names))
"""

# Python imports it as each worker process starts.
SITECUSTOMIZE = """
import os, sys, time
if "--process-name" in sys.orig_argv:
    {statement}
"""


@pytest.fixture
def start_client(tmp_path, processes):
    write_graphs(tmp_path / "in", graphs(GRAPH_COUNT))

    def start(fault="pass", workers="Workers(1)", setup="", on_worker_start="pass"):
        (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE.format(statement=on_worker_start))
        script = CLIENT.format(fault=fault, workers=workers, setup=setup)
        return processes.script(script, python_path=[tmp_path])

    return start


def assert_correct_matrix(client, directory):
    assert client.wait(RUN_TIMEOUT_SECONDS) == 0, client.log.read_text()
    names, named = np.load(directory / "names.npy").tolist(), graphs(GRAPH_COUNT)
    assert sorted(names) == sorted(named)
    np.testing.assert_allclose(np.load(directory / "matrix.npy"), expected(named, names))
    assert not re.search("Traceback|Warning", client.log.read_text())


def list_workers(client):
    workers = []
    for process in family(client)[1:]:
        with suppress(psutil.NoSuchProcess):
            workers += [process] * ("--process-name" in process.cmdline())
    return workers


@pytest.mark.parametrize("seed", range(20))
def test_run_survives_worker_killed_at_seeded_moment(tmp_path, start_client, seed):
    rng, diary = random.Random(seed), tmp_path / "diary"
    phase = ["startup", "describe", "compare", "restart"][seed % 4]
    diary.touch()
    (tmp_path / "hold").touch()
    client = start_client(workers=f"Workers({1 + seed // 4 % 2})")
    if phase == "startup":
        # Measured in CPU time, so that load does not move the moment. Imports take longer.
        cpu_seconds = rng.uniform(0, 0.4)
        victim = rng.choice(wait_for(lambda: list_workers(client)))
        wait_for(lambda: sum(victim.cpu_times()[:2]) >= cpu_seconds)
    else:
        verb, count = ("compare", 40) if phase == "compare" else ("describe", 8)
        count = rng.randint(1, count)
        wait_for(lambda: diary.read_text().count(verb) >= count)
        victim = rng.choice(list_workers(client))
    original_workers = list_workers(client)
    victim.kill()
    if phase == "restart":
        (replacement,) = wait_for(lambda: set(list_workers(client)) - set(original_workers))
        time.sleep(rng.uniform(0, 0.3))
        replacement.kill()
    (tmp_path / "hold").unlink()
    assert_correct_matrix(client, tmp_path)
    wait_for(lambda: all(map(is_gone, original_workers)), 10)


def test_worker_is_replaced_after_its_nanny_closes(tmp_path, start_client):
    fault = "w = distributed.get_worker(); w.loop.add_callback(w.close, nanny=True); time.sleep(2)"
    assert_correct_matrix(start_client(fault), tmp_path)


def test_slow_restart_is_awaited(tmp_path, start_client):
    client = start_client(
        "os._exit(1)",
        setup="import dask; dask.config.set({'distributed.deploy.lost-worker-timeout': '1s'})",
        on_worker_start="time.sleep(3 * os.path.exists('faulted'))",
    )
    assert_correct_matrix(client, tmp_path)


def test_worker_killed_before_its_result_is_fetched(tmp_path, start_client):
    # The client's first connection to the worker is opened after the worker has died.
    setup = """
import asyncio, psutil
fetch_data = distributed.worker.get_data_from_worker
async def kill_then_fetch(*arguments, **options):
    if not pathlib.Path("killed").exists():
        pathlib.Path("killed").touch()
        (worker,) = [p for p in psutil.Process().children() if "--process-name" in p.cmdline()]
        worker.kill()
        await asyncio.sleep(0.5)
    return await fetch_data(*arguments, **options)
distributed.worker.get_data_from_worker = kill_then_fetch
"""
    assert_correct_matrix(start_client(setup=setup), tmp_path)
    assert (tmp_path / "killed").exists()


def test_worker_that_ignores_sigterm_is_killed_above_its_memory_limit(tmp_path, start_client):
    client = start_client(
        "ballast = numpy.ones(80_000_000); time.sleep(600)",
        workers="Workers(1, memory_limit='600MB')",
        on_worker_start="import signal; signal.signal(signal.SIGTERM, signal.SIG_IGN)",
    )
    assert_correct_matrix(client, tmp_path)


@pytest.mark.parametrize(
    "fault", ["os.kill(os.getpid(), signal.SIGSTOP)", "ctypes.PyDLL(None).sleep(600)"]
)
def test_hung_worker_is_replaced(tmp_path, start_client, fault):
    setup = "from nbdask.execution import supervisor; supervisor.HANG_TIMEOUT_SECONDS = 4"
    client = start_client(fault, setup=setup)
    assert_correct_matrix(client, tmp_path)
    assert "no heartbeat for 4 s" in client.log.read_text()


def test_silent_worker_that_computes_is_not_killed(tmp_path, start_client):
    setup = "from nbdask.execution import supervisor; supervisor.HANG_TIMEOUT_SECONDS = 3"
    fault = (
        "sys.setswitchinterval(60); end = time.time() + 6; "
        "all(time.time() < end for _ in iter(int, 1)); sys.setswitchinterval(0.005)"
    )
    client = start_client(fault, setup=setup)
    assert_correct_matrix(client, tmp_path)
    assert "no heartbeat" not in client.log.read_text()


@pytest.mark.parametrize("condition", ["True", "os.path.exists('faulted')"])
def test_workers_that_cannot_start_end_the_run_with_one_line(start_client, condition):
    client = start_client("os._exit(1)", on_worker_start=f"{condition} and os._exit(1)")
    assert client.wait(RUN_TIMEOUT_SECONDS) == 1
    (line,) = client.log.read_text().splitlines()
    assert line.startswith("cannot start a local worker in 3 attempts: ")


def test_worker_that_hangs_at_startup_times_out(start_client):
    setup = "from nbdask.execution import supervisor; supervisor.START_TIMEOUT_SECONDS = 1"
    client = start_client(setup=setup, on_worker_start="time.sleep(600)")
    workers = wait_for(lambda: list_workers(client))
    assert client.wait(RUN_TIMEOUT_SECONDS) == 1
    assert "did not connect within 1 s" in client.log.read_text()
    assert all(map(is_gone, workers))
