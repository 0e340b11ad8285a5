"""A store on S3, served by moto on loopback."""

import json
import re
import urllib.request

import numpy as np
import pandas as pd
import pytest
import zarr
from obstore.store import S3Store

import nbdask as nb
from tests.cluster.processes import ROOT, Processes, finish, wait_for
from tests.cluster.s3_environment import set_s3_environment
from tests.cluster.test_kills import CLIENT
from tests.corpus.toys import Degrees, entries, expected, graphs, write_graphs

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def endpoint(tmp_path_factory):
    started = Processes(tmp_path_factory.mktemp("moto"))
    try:
        server = started.python("-m", "moto.server", "-H", "127.0.0.1", "-p", 0)
        address = wait_for(lambda: re.search(r"http://127\.0\.0\.1:\d+", server.log.read_text()))[0]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        direct.open(urllib.request.Request(f"{address}/bucket", method="PUT")).close()
        yield address
    finally:
        started.close()


@pytest.fixture
def url(endpoint, monkeypatch, tmp_path):
    set_s3_environment(monkeypatch, endpoint)
    return f"s3://bucket/{tmp_path.name}"


def bucket(url):
    return S3Store.from_url(url, client_options={"allow_http": True})


def test_the_whole_job_and_a_repair(tmp_path, processes, url):
    folder = write_graphs(tmp_path / "in", graphs(12))
    job = [ROOT / "jobs/compare_corpus.py", folder, "--store", url, "--out", "m.parquet"]
    assert "described 12 graphs and computed 66" in finish(processes.python(*job))
    local = nb.Corpus(tmp_path / "local").compare(folder)
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "m.parquet"), local.to_pandas())

    root = zarr.open_group(zarr.storage.ObjectStore(bucket(url), read_only=True), mode="r")
    ((name, group),) = root["distances"].groups()
    np.testing.assert_array_equal(group["matrix"][:], local.values)
    bucket(url).put(f"distances/{name}/matrix/c/0/0", b"rubbish")
    corpus = nb.Corpus(url)
    assert [found.repaired for found in corpus.verify(repair=True)] == [True]
    lazy = corpus.compare(folder).to_dask()
    np.testing.assert_array_equal(lazy.compute(scheduler="processes", num_workers=1), local.values)
    assert corpus.last_run.compared == 0


def test_the_lock_and_a_resume_after_a_kill(tmp_path, processes, url):
    write_graphs(tmp_path / "in", graphs(30))
    measure, corpus = Degrees(diary=str(tmp_path / "diary"), delay=0.02), nb.Corpus(url)
    first = processes.script(CLIENT, url, measure.delay, "local")
    wait_for(lambda: entries(measure.diary, "compare"))
    with pytest.raises(nb.StoreError, match=rf"being written by .*process {first.pid},"):
        corpus.add(graphs(1, start=50))
    first.kill()
    first.wait()
    assert corpus.verify() == []
    assert corpus.status().descriptions[0].done == 30
    np.testing.assert_allclose(
        corpus.compare(tmp_path / "in", measure).values, expected(graphs(30))
    )
    assert corpus.last_run.read == corpus.last_run.described == 0


def test_a_lock_from_another_machine_stays_until_it_is_removed(processes, url):
    corpus = nb.Corpus(url)
    corpus.add(graphs(2))
    holder = {"user": "ana", "host": "node7", "pid": 2**22, "since": "2026", "machine": "other"}
    bucket(url).put("control/lock", json.dumps(holder).encode())
    with pytest.raises(nb.StoreError, match=r"ana on node7 .* `nbdask unlock`"):
        corpus.add(graphs(3))
    assert finish(processes.python("-m", "nbdask", "unlock", url)) == "unlocked\n"
    assert len(corpus.add(graphs(3)).names) == 3


def test_a_writer_whose_lock_was_removed_writes_no_more(url):
    def usurp(progress):
        if progress.stage == "comparing" and not progress.done:
            nb.Corpus(url).unlock()
            nb.Corpus(url).add(graphs(1, start=9))

    with pytest.raises(nb.StoreError, match="unlocked by someone else"):
        nb.Corpus(url, progress=usurp).compare(graphs(4), Degrees())
    assert nb.Corpus(url).names == ["g0", "g1", "g2", "g3", "g9"]
    assert nb.Corpus(url).verify() == []


def test_compaction_with_the_endpoint_in_other_places(url, endpoint, monkeypatch):
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    options = {"endpoint_url": endpoint, "client_options": {"timeout": "30s"}}
    corpus = nb.Corpus(url, storage_options=options, tile_size=2)
    corpus.compare(graphs(5), Degrees())
    corpus.remove(["g3", "g4"])
    assert corpus.compact()
    monkeypatch.setenv("AWS_ENDPOINT_URL", endpoint)
    keys = [item["path"] for item in bucket(url).list().collect()]
    assert sum("/matrix/c/" in key for key in keys) == 4
    assert sum(key.endswith("uint32/c/0") for key in keys) == 1
    np.testing.assert_allclose(corpus.pairwise(Degrees()).values, expected(graphs(3)))
    assert corpus.last_run.compared == 0
    assert corpus.verify() == []


def test_a_prefix_with_other_objects_and_a_missing_bucket_are_refused(url):
    bucket(url).put("notes.txt", b"mine")
    with pytest.raises(nb.StoreError, match="not an nbdask store"):
        nb.Corpus(url)
    with pytest.raises(nb.StoreError, match="bucket does not exist") as caught:
        nb.Corpus("s3://absent/store").add(graphs(1))
    assert "\n" not in str(caught.value)
