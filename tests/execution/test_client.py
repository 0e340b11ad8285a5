"""Work on a user's own client, whose workers here are threads."""

import logging
import socket
import threading
import time
from dataclasses import dataclass, replace
from types import SimpleNamespace

import dask.config
import networkx as nx
import numpy as np
import pytest
from distributed import Client, KilledWorker

import nbdask as nb
from nbdask.execution import ClusterError, cluster, dispatch, watchdog
from nbdask.formats import Source
from tests.corpus.toys import Degrees, expected, graphs, write_graphs


@pytest.fixture(scope="module")
def client():
    settings = {"n_workers": 2, "threads_per_worker": 1, "silence_logs": logging.CRITICAL}
    address = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    with Client(processes=False, set_as_default=False, **settings, **address) as client:
        yield client


@pytest.fixture
def submitted(monkeypatch):
    """The function, the label and the number already in flight, for each task."""

    def submit(dispatcher, flight):
        tasks.append((flight.task.call.func.__name__, flight.task.label, len(dispatcher._flights)))
        real(dispatcher, flight)

    tasks, real = [], dispatch.Dispatcher._submit
    monkeypatch.setattr(dispatch.Dispatcher, "_submit", submit)
    return tasks


@pytest.mark.parametrize("tile_size", [2, 7, 256])
def test_tile_size_and_workers_change_nothing(tmp_path, client, tile_size):
    folder = write_graphs(tmp_path / "in", graphs(9))
    alone = nb.Corpus(tmp_path / "alone").compare(folder)
    spread = nb.Corpus(tmp_path / "spread", tile_size=tile_size).compare(folder, client=client)
    assert spread.names == alone.names
    np.testing.assert_array_equal(spread.values, alone.values)


def test_the_current_client_is_used_and_left_as_it_was(tmp_path, client):
    corpus = nb.Corpus(tmp_path)
    with Client(client.scheduler.address) as current:
        before = dask.config.serialize(dask.config.config)
        corpus.compare(graphs(5), Degrees())
        assert corpus.last_run.used_cluster
        assert current.submit(abs, -1).result() == 1
        assert dask.config.serialize(dask.config.config) == before


def test_one_task_reads_and_describes_and_the_heaviest_goes_first(
    tmp_path, client, submitted, monkeypatch
):
    monkeypatch.delattr(Source, "detached")  # Workers that see the files are not sent them.
    sizes = [300, 900, 100, 2700]
    folder = write_graphs(tmp_path / "in", {f"n{n}": nx.wheel_graph(n) for n in sizes})
    corpus = nb.Corpus(tmp_path / "store")
    corpus.add(folder, Degrees(delay=0.006), client=client)
    assert [task[:2] for task in submitted] == [
        ("read_sources", f"n{n}") for n in sorted(sizes)[::-1]
    ]
    assert corpus.last_run.described == 4


def test_the_members_of_one_file_are_spread_in_batches_with_few_in_flight(
    tmp_path, client, submitted
):
    many = [nx.gnp_random_graph(12, 0.5, seed=seed) for seed in range(200)]
    (tmp_path / "many.g6").write_bytes(b"".join(nx.to_graph6_bytes(g, header=False) for g in many))
    assert (
        nb.Corpus(tmp_path / "store").add(tmp_path / "many.g6", Degrees(), client=client).described
        == 200
    )
    assert 4 <= sum(function == "describe_graphs" for function, _, _ in submitted) <= 20
    assert max(in_flight for _, _, in_flight in submitted) < 4


def test_a_readers_notes_reach_the_client(tmp_path, client, caplog, monkeypatch):
    real = Source.read
    monkeypatch.setattr(Source, "read", lambda s: (replace(r, notes=["odd"]) for r in real(s)))
    nb.Corpus(tmp_path / "store").add(write_graphs(tmp_path / "in", graphs(1)), client=client)
    assert [(r.getMessage(), r.thread) for r in caplog.records if r.name == "nbdask"] == [
        ("g0: odd", threading.get_ident())
    ]


def test_a_task_that_hangs_is_reported_and_still_awaited(tmp_path, client, caplog, monkeypatch):
    @dataclass(frozen=True)
    class Sleepy(Degrees):
        def describe(self, graph):
            time.sleep(1.0 if graph.n_nodes == 10 else 0)
            return super().describe(graph)

    monkeypatch.setattr(watchdog, "PATIENCE_SECONDS", 0.4)
    monkeypatch.setattr(dispatch, "_SURVEY_SECONDS", 0.1)
    caplog.set_level(logging.INFO, "nbdask")
    matrix = nb.Corpus(tmp_path).compare(graphs(2), Sleepy(), client=client)
    np.testing.assert_allclose(matrix.values, expected(graphs(2)))
    assert any(r.name == "nbdask" and r.getMessage().endswith("g0") for r in caplog.records)


def test_a_task_whose_worker_dies_while_its_result_is_fetched_is_tried_again(
    tmp_path, client, monkeypatch
):
    async def gather(self, *arguments, **keywords):
        monkeypatch.undo()
        raise KilledWorker("task", SimpleNamespace(address="tcp://127.0.0.1:1"), 0)

    monkeypatch.setattr(Client, "_gather", gather)
    matrix = nb.Corpus(tmp_path).compare(graphs(6), Degrees(), client=client)
    np.testing.assert_allclose(matrix.values, expected(graphs(6)))


def test_workers_that_stay_paused_end_the_run(monkeypatch, caplog):
    monkeypatch.setattr(watchdog, "PATIENCE_SECONDS", 0.02)
    workers = {"a": {"status": "paused", "last_seen": time.time(), "metrics": {}}}
    dog = watchdog.Watchdog()
    time.sleep(0.25)
    dog.check({}, ["g0"])
    assert "the cluster has no workers" in caplog.text
    time.sleep(0.25)
    with pytest.raises(ClusterError, match="1 of 1 workers paused for lack of memory"):
        dog.check(workers, ["g0"])


def test_a_scheduler_that_does_not_answer_is_named_while_it_is_awaited(caplog, monkeypatch):
    monkeypatch.setattr(cluster, "_QUIET_SECONDS", 0)
    caplog.set_level(logging.INFO, "nbdask")
    with socket.socket() as deaf, dask.config.set({"distributed.comm.timeouts.connect": "0.3s"}):
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(ClusterError, match="cannot connect"), cluster.connect(address):
            pass
    assert f"waiting for a scheduler at {address}" in caplog.messages
