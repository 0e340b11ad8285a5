"""Inputs and stores behind `http://` and `file://` URLs."""

import zipfile

import pytest
from click.testing import CliRunner

import nbdask as nb
from nbdask.cli import main
from tests.formats.http_server import serve_files

TRIANGLE = b"1 2\n2 3\n3 1\n"


@pytest.fixture
def server():
    with serve_files({"/a.txt": TRIANGLE}) as server:
        yield server


@pytest.mark.parametrize(
    "faults",
    [[503, 429], ["disconnect"] * 3, ["truncate"] * 2],
    ids=str,
)
@pytest.mark.parametrize("faults_affect_head", [False, True])
def test_transient_http_errors_are_retried(server, faults, faults_affect_head):
    server.faults_affect_head = faults_affect_head
    server.faults += faults
    assert nb.read(f"http://{server.address}/a.txt").n_edges == 3


def test_permanent_http_error_is_reported_without_retry(server):
    server.faults += [403] * 3
    with pytest.raises(nb.InputError, match="403"):
        nb.read(f"http://{server.address}/a.txt")
    assert len(server.requests) == 1


def test_truncated_download_is_never_parsed(server):
    server.faults += ["truncate"] * 10
    with pytest.raises(nb.InputError, match="cannot be fetched"):
        nb.read(f"http://{server.address}/a.txt")


@pytest.mark.parametrize("name", ["a b", "é#?", "100%", "%41"])
def test_file_urls_are_percent_decoded(tmp_path, name):
    directory = tmp_path / name
    directory.mkdir()
    (path := directory / f"{name}.txt").write_bytes(TRIANGLE)
    (table := tmp_path / f"{name}.csv").write_text(f"name,label\n{name},x\n")
    with zipfile.ZipFile(archive := tmp_path / f"{name}.zip", "w") as writer:
        writer.writestr("a.txt", TRIANGLE)
    with_host = path.as_uri().replace("file://", "file://localhost")
    for url in (path.as_uri(), with_host, directory.as_uri()):
        assert nb.read(url).name == name
    assert nb.read(f"{tmp_path.as_uri()}/*/*.txt").name == f"{name}/{name}"
    assert nb.read(f"zip://a.txt::{archive.as_uri()}").n_edges == 3
    corpus = nb.Corpus((tmp_path / f"{name}.zarr").as_uri())
    assert corpus.location == str(tmp_path / f"{name}.zarr")
    assert [corpus.add(given).read for given in (path.as_uri(), path)] == [1, 0]
    corpus.annotate(table.as_uri())
    assert corpus[name].metadata == {"label": "x"}


def test_output_does_not_overwrite_input_given_as_file_url(tmp_path):
    (path := tmp_path / "a.csv").write_bytes(TRIANGLE)
    arguments = ["compare", path.as_uri(), "--store", str(tmp_path / "s"), "--out", str(path)]
    assert CliRunner().invoke(main, arguments).exit_code == 2
    assert path.read_bytes() == TRIANGLE
