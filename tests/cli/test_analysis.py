"""`nearest` and `cluster`."""

import io
import sys

import networkx as nx
import pandas as pd
import pytest
from click.testing import CliRunner

import nbdask as nb
from nbdask.cli import main
from nbdask.cli.results import write_result

SIZES = {"k4": 4, "=k5": 5, "k7": 7, "k20": 20, "k21": 21, "k23": 23, "k26": 26}


@pytest.fixture(autouse=True)
def store(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    corpus = nb.Corpus("s")
    corpus.add({name: nx.complete_graph(n) for name, n in SIZES.items()})
    corpus.annotate({"k4": {"note": "@small, dense", "year": 2001}, "k7": {"note": 3}})


def nbdask(line, status=0):
    result = CliRunner().invoke(main, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def table(line):
    return pd.read_csv(io.StringIO(nbdask(line).stdout)).round(6)


def test_nearest_takes_a_name_a_file_or_nothing(tmp_path):
    assert table("nearest s k4 -k 2").values.tolist() == [["'=k5", 1], ["k7", 3]]
    edges = "".join(f"0,{a},{b}\n" for a, b in nx.complete_graph(25).edges)
    (tmp_path / "new.csv").write_text("x,from,to\n" + edges)
    assert table("nearest s new.csv --k 1 --columns from,to").values.tolist() == [["k26", 1]]
    assert nb.Corpus("s").names == list(SIZES)
    nbdask("nearest s -k 1 --metric hausdorff --out all.parquet")
    found = pd.read_parquet("all.parquet")
    assert found["neighbour"].tolist() == ["=k5", "k4", "=k5", "k21", "k20", "k21", "k23"]


def test_cluster_gives_a_row_for_each_graph():
    found = table("cluster s -k 2")
    assert list(found)[:4] == ["name", "cluster", "medoid", "outlier_score"]
    assert found["cluster"].tolist() == [1, 1, 1, 0, 0, 0, 0]
    assert found["note"].fillna("").tolist()[:3] == ["'@small, dense", "", "3"]
    assert "k = 2" in nbdask("cluster s --method hierarchical --out groups.parquet").stderr
    assert pd.read_parquet("groups.parquet")["medoid"].sum() == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("nearest s k99", "no graph named 'k99'"),
        ("nearest s k4 -k 0", "k must be"),
        ("nearest none k4", "no store"),
        ("nearest s k4 --out x.npy", "must end in"),
        ("cluster none", "no store"),
        ("cluster s --method kmeans", "unknown method"),
        ("cluster s -k 8", "8 clusters of 7"),
        ("cluster s --out none/x.csv", "no folder"),
    ],
)
def test_a_mistake_gets_one_line_before_any_work(line, message):
    (said,) = nbdask(line, status=2).stderr.splitlines()
    assert message in said
    assert not nb.Corpus("s").status().descriptions


def test_list_and_nearest_give_the_metadata():
    listed = table("list s").set_index("name")
    assert listed.loc["k4", ["n_nodes", "n_edges", "year"]].tolist() == [4, 6, 2001]
    assert table("nearest s k7 -k 2 --with-metadata")["n_nodes"].tolist() == [5, 4]
    assert table("nearest s -k 1 --with-metadata")["n_nodes"].tolist()[:3] == [5, 4, 5]


def test_spectra_are_those_of_the_closed_form_and_a_cut_is_reported():
    assert table("spectra s")["lambda1"].tolist() == [n - 2 for n in SIZES.values()]
    values = table("spectra s k4 --rank 3 --rows values").values.tolist()
    assert values == [["k4", 2, 0], ["k4", -0.5, 1.322876], ["k4", -0.5, -1.322876]]
    nb.Corpus("s").add({"two": nx.barbell_graph(8, 0)})
    assert "cut" not in nbdask("compare --store s").stderr
    assert "cut 1 of the spectra" in nbdask("compare --store s --max-rank 1").stderr
    assert "8 done (1 cut at max_rank)" in nbdask("status s").stdout
    assert table("spectra s --max-rank 1").query("capped")["name"].tolist() == ["two"]


def test_a_terminal_gets_columns(capsys, monkeypatch):
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    write_result(pd.DataFrame({"name": ["a\nb", None], "distance": [1 / 3, 20]}), None)
    assert capsys.readouterr().out == "name  distance\na\\nb  0.333333\n            20\n"


@pytest.mark.parametrize(
    ("line", "hint"),
    [
        ("nearest s K26", "did you mean 'k26'"),
        ("status --store s", "take it first"),
        ("list t", "there is no store"),
    ],
)
def test_a_near_miss_gets_a_hint(line, hint):
    assert hint in nbdask(line, 2).stderr


def test_the_store_is_refused_as_an_input_and_left_as_it_was():
    assert "is the store" in nbdask("compare ./s --store s", 2).stderr
    assert not nb.Corpus("s").status().failures
