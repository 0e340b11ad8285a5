"""Long computations in the calling process obey Ctrl-C, SIGTERM and cancellation."""

import ctypes
import os
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import networkx as nx
import numpy as np
import psutil
import pytest

import nbdask as nb
from tests.cluster.conftest import processes  # noqa: F401  (A fixture.)
from tests.cluster.processes import family, is_gone, wait_for
from tests.corpus.toys import write_graphs

STOP_TIMEOUT_SECONDS = 5

# A size estimate this low keeps any graph in the calling process, on its main thread or a pool's.
COMMAND = """
import pathlib
from nbdask.cli import main
from nbdask.execution import here
from nbdask.measures import NBD
from nbdask.spectral.pencil import Pencil

def announce(pencil, build=Pencil.dense_operator):
    pathlib.Path("solving").touch()
    return build(pencil)

Pencil.dense_operator = announce
NBD.describe_seconds = lambda *_: 0.05
here.count_cores, here._LEAST_THREADED_SECONDS = lambda: {thread_count}, 0
main("compare in --store store --rank all --out matrix.csv".split())
"""

LIBRARY = """
import pathlib, sys
import networkx as nx, nbdask as nb, psutil

graph, small = {graph}, nx.gnm_random_graph(300, 3000, seed=0)
call = lambda graph: {call}
call(small)  # Compiles the kernels.
pathlib.Path("solving").touch()
try:
    call(graph)
except KeyboardInterrupt:
    print("interrupted, with children:", psutil.Process().children())
"""


def get_cpu_seconds(process):
    total = 0.0
    for member in family(process):
        with suppress(psutil.NoSuchProcess):
            total += sum(member.cpu_times()[:2])
    return total


def wait_until_solving(process, directory, cpu_seconds=1.5):
    wait_for(lambda: (directory / "solving").exists() or process.poll() is not None)
    assert process.poll() is None, process.log.read_text()
    start = get_cpu_seconds(process)
    wait_for(lambda: get_cpu_seconds(process) > start + cpu_seconds)
    return family(process)


@pytest.mark.parametrize(
    ("thread_count", "stop", "send"),
    [(1, signal.SIGINT, os.killpg), (1, signal.SIGTERM, os.killpg), (2, signal.SIGTERM, os.kill)],
)
def test_command_stops_during_dense_solve(tmp_path, processes, thread_count, stop, send):  # noqa: F811
    write_graphs(tmp_path / "in", {"wheel": nx.wheel_graph(2500)})
    command = processes.script(COMMAND.format(thread_count=thread_count))
    members = wait_until_solving(command, tmp_path)
    send(command.pid, stop)
    assert command.wait(STOP_TIMEOUT_SECONDS) == 128 + stop
    lines = [line for line in command.log.read_text().splitlines() if " 0 of 1" not in line]
    assert lines == ["stopped: run the same command again to go on"]
    assert all(map(is_gone, members))
    assert nb.Corpus(tmp_path / "store").status().settled


@pytest.mark.parametrize(
    ("call", "graph"),
    [
        ("nb.spectrum(graph, 'all')", "nx.wheel_graph(2500)"),
        ("nb.distance(graph, small, 'dnbd')", "nx.wheel_graph(3000)"),
        *(
            pytest.param(call, graph, marks=pytest.mark.cluster)
            for call, graph in [
                ("nb.spectrum(graph, 'all')", "nx.circular_ladder_graph(3000)"),
                ("nb.distance(graph, small, 'netlsd')", "nb.models.erdos_renyi(60_000)"),
                ("nb.cycle_counts(graph)", "nb.models.erdos_renyi(60_000)"),
            ]
        ),
    ],
)
def test_library_call_stops_at_ctrl_c(tmp_path, processes, call, graph):  # noqa: F811
    script = processes.script(LIBRARY.format(call=call, graph=graph))
    wait_until_solving(script, tmp_path)
    script.send_signal(signal.SIGINT)
    assert script.wait(STOP_TIMEOUT_SECONDS) == 0
    assert script.log.read_text() == "interrupted, with children: []\n"


def test_background_call_is_cancelled_during_dense_solve(tmp_path, monkeypatch):
    monkeypatch.setattr(nb.measures.NBD, "describe_seconds", lambda *_: 0.5)
    before, corpus = set(psutil.Process().children()), nb.Corpus(tmp_path)
    call = nb.background(corpus.compare, {"wheel": nx.wheel_graph(2500)}, rank="all")
    (solver,) = wait_for(lambda: set(psutil.Process().children()) - before, 30)
    start = time.monotonic()
    assert call.cancel()
    assert time.monotonic() - start < STOP_TIMEOUT_SECONDS
    assert is_gone(solver)
    assert not any(state.failures for state in corpus.status().descriptions)


def hold_gil():
    print("holding the GIL", flush=True)
    ctypes.PyDLL(None).sleep(600)


@pytest.mark.skipif(sys.platform != "linux", reason="SIGIO ends a process on Linux only")
def test_subprocess_dies_with_its_parent(processes):  # noqa: F811
    script = processes.script(
        "from nbdask.interrupts import call_interruptibly\n"
        "from tests.test_interrupts import hold_gil\n"
        "call_interruptibly(600, hold_gil)"
    )
    wait_for(lambda: "holding the GIL" in script.log.read_text())
    _, solver = family(script)
    script.kill()
    wait_for(lambda: is_gone(solver), STOP_TIMEOUT_SECONDS)


def test_subprocess_gives_the_same_bytes(monkeypatch):
    def describe_graphs():
        measures = [nb.measures.resolve_measure(name) for name in ("dnbd", "gcd", "motifs")]
        return [
            nb.spectrum(nx.karate_club_graph(), "all").values,
            nb.spectrum(nx.petersen_graph(), "all").values,
            nb.measures.resolve_measure("netlsd").describe(nb.models.erdos_renyi(3000)).values,
            *(measure.describe(nb.models.erdos_renyi(200)).values for measure in measures),
        ]

    expected = describe_graphs()
    monkeypatch.setattr("nbdask.interrupts.MAX_BLOCKING_SECONDS", 0)
    for values, expected_values in zip(describe_graphs(), expected, strict=True):
        np.testing.assert_array_equal(values, expected_values, strict=True)


def test_chunked_kernels_give_the_same_results(monkeypatch):
    graph = nb.models.erdos_renyi(700)
    counts, values = nb.cycle_counts(graph), nb.spectrum(graph, 20).values
    monkeypatch.setattr("nbdask.spectral.cycles._ARCS_PER_CALL", 1)
    monkeypatch.setattr("nbdask.spectral.recurrence._ARCS_PER_CALL", 1)
    assert nb.cycle_counts(graph) == counts
    np.testing.assert_allclose(nb.spectrum(graph, 20).values, values, rtol=1e-9)


def test_subprocess_is_used_only_for_long_interruptible_calls():
    from nbdask.interrupts import call_interruptibly

    assert call_interruptibly(600, os.getppid) == os.getpid()
    assert call_interruptibly(0.1, os.getpid) == os.getpid()
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(call_interruptibly, 600, os.getpid).result() == os.getpid()


def test_subprocess_failures_are_raised():
    from nbdask.interrupts import call_interruptibly

    with pytest.raises(np.linalg.LinAlgError, match="infs or NaNs"):
        call_interruptibly(600, np.linalg.eig, np.full((2, 2), np.nan))
    with pytest.raises(nb.NbdaskError, match="status -9, most likely for lack of memory"):
        call_interruptibly(600, signal.raise_signal, signal.SIGKILL)
