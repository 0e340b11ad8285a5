"""The monitoring jobs, run as a user would run them."""

import json
import subprocess
import sys
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest

from tests.temporal.logs import day, joined, mailing, office, on_days

JOBS = Path(__file__).parents[2] / "jobs"


def run(job, *arguments, status=0):
    done = subprocess.run([sys.executable, JOBS / job, *arguments], capture_output=True, text=True)
    assert done.returncode == status, done.stderr
    return done


def test_the_scheduled_job_passes_on_only_new_alerts(tmp_path):
    log, told = joined(office(25), mailing(16), mailing(23, 2000)), []
    options = ["--store", tmp_path / "s", "--out", tmp_path / "t.csv", "--false-alarm-rate", "1e-3"]
    for days in (range(20), range(20, 25)):
        log[on_days(log, days)].to_csv(tmp_path / "log.csv", index=False)
        lines = run("monitor_snapshots.py", tmp_path / "log.csv", *options).stdout.splitlines()
        told.append([json.loads(line)["window"] for line in lines])
    assert told == [[day(16)], [day(23)]]
    assert len(pd.read_csv(tmp_path / "t.csv")) == 25


def test_the_case_study_names_the_extra_that_it_needs(tmp_path, monkeypatch):
    (tmp_path / "matplotlib.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    (line,) = run("enron_case_study.py", tmp_path, "--out", tmp_path, status=2).stderr.splitlines()
    assert "[plots]" in line


def test_the_case_study_draws_its_figures(tmp_path):
    pytest.importorskip("matplotlib")
    (months := tmp_path / "temporal" / "enron-monthly").mkdir(parents=True)

    office(420, daily=20).to_csv(months.parent / "enron-184.csv", index=False)
    for month in (1, 2, 3):
        nx.write_edgelist(nx.complete_graph(month + 3), months / f"2001-0{month}.csv", data=False)
    run("enron_case_study.py", tmp_path, "--out", out := tmp_path / "out")
    assert {path.stem for path in out.glob("*.png")} == {"figure13", "figure14", "months"}
    assert pd.read_csv(out / "months.csv")["lambda1"].tolist() == pytest.approx([2, 3, 4])
    assert len(pd.read_csv(out / "days.csv")) == 365
