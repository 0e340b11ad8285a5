"""What the commands that look after a store say that they did."""

import pytest
from click.testing import CliRunner

import nbdask as nb
from nbdask.cli import main
from tests.corpus.toys import graphs, write_graphs


def test_each_command_gives_an_account(tmp_path, monkeypatch):
    def said(line):
        return CliRunner().invoke(main, line.split(), catch_exceptions=False).stderr

    monkeypatch.chdir(tmp_path)
    (write_graphs(tmp_path / "in", graphs(3)) / "bad.txt").write_bytes(b"\0\1")
    nb.Corpus("s").add("in")
    (tmp_path / "kinds.csv").write_text("name,kind\ng0,a\ng1,b\n")
    assert said("annotate s kinds.csv") == "graphs with a value, of 3: kind (2)\n"
    assert said("remove s bad") == "removed bad, which had no graph in the store\n"
    assert said("remove s g2").startswith("removed 1 of 3 graphs")
    with pytest.raises(nb.InputError, match=r"'G1' \(did you mean 'g1'\?\)"):
        nb.Corpus("s").graph("G1")
