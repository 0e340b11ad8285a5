"""The comparison job, run as a user would run it."""

import subprocess
import sys

import nbdask as nb
from tests.corpus.toys import graphs, write_graphs
from tests.deploy.recipes import JOB


def test_metadata_that_matches_nothing_fails_before_any_solve(tmp_path):
    inputs, store, table = (
        write_graphs(tmp_path / "in", graphs(3)),
        tmp_path / "s",
        tmp_path / "m.csv",
    )
    command = [sys.executable, JOB, inputs, "--store", store, "--metadata", table]
    table.write_text("name,kind\nabsent,a\n")
    assert subprocess.run(command, capture_output=True).returncode == 2
    assert not any(tally.done for tally in nb.Corpus(store).status().descriptions)

    table.write_text("name,kind\ng0,a\ng1,b\ng2,a\n")
    subprocess.run(command, check=True, capture_output=True)
    assert nb.Corpus(store).metadata()["kind"].to_dict() == {"g0": "a", "g1": "b", "g2": "a"}
