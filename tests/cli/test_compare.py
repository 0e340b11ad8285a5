"""`compare` and the commands that look after its store."""

import io
import json
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import nbdask as nb
from nbdask.cli import console, main
from nbdask.corpus import Progress
from tests.corpus.toys import contents, flip, graphs, write_graphs


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_graphs(tmp_path / "in", graphs(4))


def nbdask(line, status=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def table(result):
    return pd.read_csv(io.StringIO(result.stdout), index_col=0)


def test_the_matrix_goes_to_standard_output_or_a_file():
    result = nbdask("compare in --store s --rank 5 --metric hausdorff --cone")
    right = nb.pairwise(graphs(4), rank=5, metric="hausdorff", cone=True).to_pandas()
    pd.testing.assert_frame_equal(table(result), right, atol=1e-9)
    assert result.stderr.splitlines() == [
        "read g0 as text with spaces (source=1, target=2)",
        "4 × 4 matrix: 4 read, 4 described, 6 distances computed",
    ]
    again = nbdask("compare --store s --rank 5 --metric hausdorff --cone --out m.npy")
    assert (again.stdout, again.stderr) == ("", "4 × 4 matrix: all from the store\n")
    np.testing.assert_allclose(np.load("m.npy"), table(result), rtol=1e-14)


def test_a_store_and_a_matrix_inside_the_input_folder_are_not_read_as_networks(folder):
    (folder / "classes.csv").write_text("name,class\ng0,a\n")
    for _ in range(2):
        nbdask("compare in --store in/s --out in/m.csv --metadata in/classes.csv")
        assert nb.Corpus("in/s").names == list(graphs(4))


@pytest.mark.parametrize("out", ["in/x.csv", "in/x.npy", "in/x.parquet", "linked.csv"])
@pytest.mark.parametrize("inputs", ["in", "in/*", "in/g0.txt --against in"])
def test_the_matrix_never_replaces_a_network_found_in_a_folder(tmp_path, folder, inputs, out):
    edges = pd.DataFrame({"name": [1, 2, 3], "friend": [2, 3, 1]})
    edges.to_csv(folder / "x.csv", index=False)
    edges.to_parquet(folder / "x.parquet")
    np.save(folder / "x.npy", 1 - np.eye(3))
    edges.to_csv("linked.csv", index=False)
    (folder / "link.csv").symlink_to(tmp_path / "linked.csv")
    before = contents(tmp_path)
    assert "would overwrite" in nbdask(f"compare {inputs} --store s --out {out}", 2).stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("out", ["in/m.csv", "in/m.parquet"])
def test_an_earlier_matrix_is_replaced_after_an_input_or_the_store_has_gone(folder, out):
    nbdask(f"compare in --store s --out {out}")
    (folder / "g0.txt").unlink()
    assert "3 × 3" in nbdask(f"compare in --store s --out {out}").stderr
    assert "3 × 3" in nbdask(f"compare in --store other --out {out}").stderr


def test_one_set_against_another(tmp_path):
    write_graphs(tmp_path / "new", graphs(2, start=4))
    assert table(nbdask("compare in --against new --store s")).shape == (4, 2)
    assert table(nbdask("compare --against new --store s")).shape == (4, 2)


def test_a_failed_input_is_named_and_the_status_is_1(folder):
    (folder / "bad\x1b[31m.txt.gz").write_bytes(b"\x1f\x8b\x08 cut short")
    result = nbdask("compare in --store s", status=1)
    assert list(table(result)) == list(graphs(4))
    assert result.stderr.count("bad\\x1b[31m failed: ") == 1
    assert "\x1b" not in result.stderr + nbdask("status s").stdout


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("compare in", "--store"),
        ("compare in --store s --rank 0", "rank must be"),
        ("compare in --store s --rank many", "rank must be"),
        ("compare in --store s --metric cosine", "unknown metric"),
        ("compare in --store s --measure magic", "unknown measure"),
        ("compare in --store s --workers 0", "at least 1"),
        ("compare in --store s --memory-limit 4", "such as 4GB"),
        ("compare in --store s --workers 2 --scheduler tcp://127.0.0.1:1", "not --scheduler"),
        ("compare in --store s --out nowhere/m.csv", "no folder"),
        ("compare in --store s --metadata absent.csv", "absent.csv"),
        ("compare in m.csv --store s --out m.csv", "overwrite the input"),
        ("compare in --store s --metadata m.csv --out m.csv", "overwrite the input"),
        ("nearest s g.csv --out g.csv", "overwrite the input"),
        ("compare in --store in", "not an nbdask store"),
        ("compare --store s", "there is no store"),
        ("status s", "there is no store"),
        ("verify s", "there is no store"),
        ("unlock s", "there is no store"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_store(tmp_path, line, message):
    result = nbdask(line, status=2)
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
    assert not (tmp_path / "s").exists()


def test_a_dry_run_changes_nothing(tmp_path):
    output = nbdask("compare in --store s --dry-run --workers 3").stdout
    assert "4 inputs to read, 4 graphs to describe, 6 distances to compute" in output
    assert "on 3 workers" in output
    assert "disk: about" in output
    assert not (tmp_path / "s").exists()


def test_status_metadata_and_remove(tmp_path, folder):
    (tmp_path / "classes.csv").write_text("name,class\ng0,a\n")
    (tmp_path / "years.csv").write_text("year,graph\n2001,g0\n")
    nbdask("compare in --store s --metadata classes.csv")
    nbdask("annotate s years.csv --key graph")
    assert nb.Corpus("s").graph("g0").metadata == {"class": "a", "year": 2001}
    nbdask("remove s g1")
    nb.Corpus("s").add({"k4": nx.complete_graph(4)})
    assert "3 done, 3 missing" in nbdask("status s").stdout.splitlines()[-1]
    status = json.loads(nbdask("status s --json").stdout)
    assert (status["n_graphs"], status["descriptions"][0]["missing"]) == (4, 1)


def test_damage_is_an_error_until_it_is_repaired(tmp_path):
    before = table(nbdask("compare in --store s"))
    flip(next(tmp_path.glob("s/distances/*/matrix/c/0/0")))
    assert "matrix/c/0/0 fails its checksum" in nbdask("compare --store s --out m.csv", 2).stderr
    assert not (tmp_path / "m.csv").exists()
    assert "damaged: distances/" in nbdask("verify s", status=1).stdout
    assert "repaired: distances/" in nbdask("verify s --repair").stdout
    assert nbdask("verify s").stdout == "the store is sound\n"
    pd.testing.assert_frame_equal(table(nbdask("compare --store s")), before)


def test_plain_progress_lines_tell_the_time_left(monkeypatch, capsys):
    now = 0.0
    monkeypatch.setattr(console.time, "monotonic", lambda: now)
    with console.progress_display() as show:
        for done in range(1, 13):
            now = float(done)
            show(Progress("comparing", done, 100, done / 100))
    assert capsys.readouterr().err == "comparing: 10 of 100, about 90 s left\n"


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "nbdask", "compare", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = {line.rpartition("|")[2].strip() for line in imports.splitlines()}
    assert "click" in loaded
    assert not loaded & {"numpy", "zarr", "distributed", "rich", "numba"}


def test_summary_reports_dropped_weights_direction_and_forests(folder):
    (folder / "weighted.csv").write_text("source,target,weight\n1,2,5\n2,3,6\n3,1,7\n")
    nx.write_graphml(nx.cycle_graph(4, nx.DiGraph), folder / "directed.graphml")
    write_graphs(folder, {"path": nx.path_graph(5), "star": nx.star_graph(7)})
    for options in ("", "", "--measure dnbd"):
        *_, weights, direction, forests, _ = nbdask(
            f"compare in --store s {options}"
        ).stderr.splitlines()
        assert weights == "dropped the weights of 1 graph"
        assert direction == "dropped the direction of 1 graph"
        assert forests.startswith("2 graphs are forests, and all forests are at distance 0")
    for options in ("--cone", "--measure laplacian"):
        assert "forests" not in nbdask(f"compare in --store s {options}").stderr
    assert "dropped" not in nbdask("compare in/g0.txt in/g1.txt --store s").stderr
