"""A store on a loopback S3 server that has outages or lacks bulk deletion."""

import threading
import time
import uuid
from types import SimpleNamespace

import boto3
import fsspec
import pytest
from moto.server import DomainDispatcherApplication, create_backend_app
from werkzeug.serving import make_server

import nbdask as nb
from tests.cluster.s3_environment import set_s3_environment
from tests.corpus.toys import Degrees, graphs

pytestmark = pytest.mark.cluster

NO_RETRIES = {"retry_config": {"max_retries": 0}}
UNAVAILABLE = "503 Service Unavailable"


@pytest.fixture
def server(monkeypatch):
    """Moto, behind `get_fault(method, path)`, which returns an error status or None."""
    backend = DomainDispatcherApplication(create_backend_app)
    state = SimpleNamespace(get_fault=lambda method, path: None, applies_failed_requests=False)

    def handle_request(environment, start_response):
        status = state.get_fault(environment["REQUEST_METHOD"], environment["PATH_INFO"])
        if status is None:
            return backend(environment, start_response)
        if state.applies_failed_requests:
            list(backend(environment, lambda *arguments: None))
        start_response(status, [("Content-Length", "0")])
        return []

    http_server = make_server("127.0.0.1", 0, handle_request, threaded=True)
    threading.Thread(target=http_server.serve_forever).start()
    endpoint = f"http://127.0.0.1:{http_server.port}"
    set_s3_environment(monkeypatch, endpoint)
    try:
        state.client = boto3.client("s3", endpoint_url=endpoint, region_name="us-east-1")
        state.bucket = uuid.uuid4().hex
        state.client.create_bucket(Bucket=state.bucket)
        state.url = f"s3://{state.bucket}/store"
        yield state
    finally:
        http_server.shutdown()
        http_server.server_close()


def list_keys(server):
    return [item["Key"] for item in server.client.list_objects_v2(Bucket=server.bucket)["Contents"]]


def is_locked(server):
    return "store/control/lock" in list_keys(server)


def test_delimiters_do_not_truncate_prefix(server):
    prefixes = ["run", "run#1", "run#2", "run?x=1", "run [é]"]
    for index, prefix in enumerate(prefixes):
        nb.Corpus(f"s3://{server.bucket}/{prefix}").add(graphs(1, start=index))
    for index, prefix in enumerate(prefixes):
        assert nb.Corpus(f"s3://{server.bucket}/{prefix}").names == [f"g{index}"]
    assert {key.partition("/")[0] for key in list_keys(server)} == set(prefixes)
    matrix = nb.Corpus(f"s3://{server.bucket}/run#1").compare(graphs(2), Degrees())
    unpickled = matrix.to_dask().compute(scheduler="processes", num_workers=1)
    assert unpickled.tolist() == matrix.values.tolist()


def test_input_prefix_with_delimiters(server, monkeypatch):
    endpoint = {"endpoint_url": server.client.meta.endpoint_url, "skip_instance_cache": True}
    monkeypatch.setitem(fsspec.config.conf, "s3", endpoint)
    prefixes = {"in": "1 2", "in#1": "1 2\n2 3", "in?x=1": "1 2\n2 3\n3 4"}
    for prefix, content in prefixes.items():
        server.client.put_object(Bucket=server.bucket, Key=f"{prefix}/a.txt", Body=content)
    for suffix in ("", "/a.txt"):
        urls = [f"s3://{server.bucket}/{prefix}{suffix}" for prefix in prefixes]
        assert [nb.read(url).n_edges for url in urls] == [1, 2, 3]


def test_credentials_in_url_are_refused_without_being_quoted(server):
    url = f"s3://key:hunter2/x@{server.bucket}/store"
    for call in (nb.Corpus, nb.read):
        with pytest.raises(nb.InputError, match="takes no credentials") as caught:
            call(url)
        assert "hunter2" not in str(caught.value)


def test_run_survives_outage(server):
    failure_times = []

    def fail_manifest_writes(method, path):
        is_over = len(failure_times) >= 10 and time.monotonic() - failure_times[0] > 10
        if (method, path.rpartition("/")[2]) == ("PUT", "manifest.json") and not is_over:
            failure_times.append(time.monotonic())
            return UNAVAILABLE
        return None

    server.get_fault = fail_manifest_writes
    assert nb.Corpus(server.url).add(graphs(2)).names == ["g0", "g1"]
    assert len(failure_times) >= 10
    assert not is_locked(server)


def test_lock_left_by_outage_is_taken_over_by_same_process(server, caplog):
    def start_outage(progress):
        server.get_fault = lambda method, path: UNAVAILABLE

    with pytest.raises(nb.StoreError, match="503"):
        nb.Corpus(server.url, storage_options=NO_RETRIES, progress=start_outage).compare(
            graphs(3), Degrees()
        )
    server.get_fault = lambda method, path: None
    assert is_locked(server)
    assert nb.Corpus(server.url).compare(graphs(3), Degrees()).shape == (3, 3)
    assert not is_locked(server)
    assert "the lock may remain" in caplog.text


def test_lock_is_released_when_its_response_is_lost(server):
    corpus = nb.Corpus(server.url, storage_options=NO_RETRIES)
    corpus.add(graphs(1))
    server.applies_failed_requests = True
    server.get_fault = lambda method, path: UNAVAILABLE if method == "PUT" else None
    with pytest.raises(nb.StoreError, match="503"):
        corpus.add(graphs(2))
    assert not is_locked(server)


def test_server_without_bulk_delete(server):
    server.get_fault = lambda method, path: "405 Method Not Allowed" if method == "POST" else None
    corpus = nb.Corpus(server.url)
    corpus.compare(graphs(3), Degrees())
    corpus.remove("g0")
    assert corpus.compact()
    assert not any(key.startswith("store/edges/") for key in list_keys(server))
    assert not is_locked(server)
    assert corpus.verify() == []
