"""`nbdask report`."""

from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
from click.testing import CliRunner

import nbdask as nb
from nbdask.cli import main
from tests.reporting.samples import content_of

pytest.importorskip("plotly")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def report(line, status=0):
    result = CliRunner().invoke(main, ["report", *line.split()], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr


def test_the_measure_is_that_of_the_store_unless_one_is_given():
    nb.Corpus("nets.zarr").compare([nx.complete_graph(n) for n in (4, 5, 9)], rank=3)
    assert report("nets.zarr").startswith(
        "the report shows nbd (rank=3, cone=False, metric=emd)\nwrote report.html, "
    )
    assert "rank=3" in content_of(Path("report.html"))["measure"]
    report("nets.zarr --out rho.html --measure nbd -k 3")
    content = content_of(Path("rho.html"))
    assert ("rank=rho" in content["measure"], content["k"]) == (True, 3)


def test_a_monitored_store_gives_its_timeline():
    log = pd.DataFrame({"source": [1, 2, 3], "target": [2, 3, 1], "time": [0, 1, 5]})
    nb.monitor(log, every=2, store="mail.zarr")
    report("mail.zarr")
    assert content_of(Path("report.html"))["columns"]["n_edges"]["values"] == [2, 0, 1]
    assert "<h1>mail</h1>" in Path("report.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("line", "message"), [("nowhere", "there is no store"), ("s --out r.pdf", "must end in")]
)
def test_a_mistake_gets_one_line_and_leaves_nothing(line, message):
    said = report(line, status=2)
    assert (message in said, said.count("\n"), list(Path().iterdir())) == (True, 1, [])
