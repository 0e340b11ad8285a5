"""File names that are not UTF-8."""

import os
import tarfile
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
from click.testing import CliRunner

import nbdask as nb
from nbdask.cli import main
from tests.corpus.toys import graphs, write_graphs
from tests.store.raw import append_raw_records, get_member, make_input_records

RAW_NAME, ESCAPED_NAME = os.fsdecode(b"caf\xe9"), r"caf\xe9"
READING_COMMANDS = [
    "compare --store store",
    "compare --store store --out matrix.parquet",
    "list store",
    "spectra store",
    "nearest store --with-metadata",
    "cluster store",
    "embed --store store --out edges.parquet",
    "report store --out report.html",
    "status store",
    "verify store",
]


@pytest.fixture(autouse=True)
def input_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_graphs(tmp_path / "in", graphs(4) | {RAW_NAME: nx.complete_graph(4)})


def run_command(line, expected_status=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == expected_status, result.output
    return result.stdout_bytes.decode()


def check_every_command():
    for line in READING_COMMANDS:
        run_command(line)
    assert ESCAPED_NAME in pd.read_parquet("matrix.parquet").index
    assert ESCAPED_NAME in nb.Corpus("store").metadata().index


def test_undecodable_bytes_are_escaped(input_directory):
    (input_directory / os.fsdecode(b"caf\xe8.txt")).write_text("1 2\n2 3\n3 1\n1 4\n4 2\n")
    assert r"caf\xe8" in run_command("compare in --store store")
    check_every_command()
    corpus = nb.Corpus("store")
    assert corpus.add("in").read == 0
    corpus.annotate({f"{RAW_NAME}.txt": {"file": RAW_NAME}})
    assert corpus.metadata().loc[ESCAPED_NAME, "file"] == ESCAPED_NAME
    run_command(f"remove store {RAW_NAME}")
    assert ESCAPED_NAME not in corpus


def test_archive_members_mapping_keys_and_failures_are_escaped(input_directory):
    with tarfile.open("nets.tar", "w") as archive:
        archive.add(input_directory / f"{RAW_NAME}.txt", f"{RAW_NAME}.txt")
    assert nb.read("nets.tar").name == f"nets/{ESCAPED_NAME}"
    named = {RAW_NAME: nx.cycle_graph(3)}
    assert list(nb.pairwise(named).to_pandas().index) == [ESCAPED_NAME]
    corpus = nb.Corpus("store")
    assert corpus.add(named).names == [ESCAPED_NAME]
    Path(f"{RAW_NAME}-empty.txt").touch()
    failures = corpus.add(["in", f"{RAW_NAME}-empty.txt"]).failures
    assert len(failures) == 2
    assert str(corpus.status()).encode().count(ESCAPED_NAME.encode()) == 4


def test_legacy_store_with_undecodable_name_opens(tmp_path, input_directory):
    nb.Corpus("store").add(graphs(4))
    location = str(input_directory / f"{RAW_NAME}.txt")
    records = make_input_records(get_member("store", "g0"), RAW_NAME, location)
    append_raw_records("store", [*records, {"annotate": {"name": RAW_NAME, "values": {"a": 1}}}])
    check_every_command()
    corpus = nb.Corpus("store")
    assert corpus.add(location).failures == {}
    assert (corpus[ESCAPED_NAME].n_edges, corpus[ESCAPED_NAME].metadata) == (6, {"a": 1})
