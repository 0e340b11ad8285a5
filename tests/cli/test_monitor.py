"""`nbdask monitor`."""

import inspect
import io
import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import nbdask as nb
from nbdask.cli import main
from nbdask.errors import InputError
from tests.temporal.logs import day, joined, mailing, office


@pytest.fixture(autouse=True)
def log(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    joined(office(20), mailing(16)).to_csv("log.csv", index=False)


def monitor(line, status=0):
    result = CliRunner().invoke(main, ["monitor", *line.split()], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def test_the_timeline_goes_to_standard_output_and_alerts_to_standard_error():
    result = monitor(f"log.csv --every 1d --store s --reference {day(1)} --until {day(19)}")
    table = pd.read_csv(io.StringIO(result.stdout))
    assert " ".join(table.columns) == (
        "start end partial n_nodes n_edges lambda1 r0 distance_to_reference distance_to_previous "
        "score alert"
    )
    assert (len(table), table["alert"][16], table["distance_to_reference"][1]) == (19, True, 0)
    assert "most involved: p7" in result.stderr


def test_files_and_cleaning(tmp_path):
    result = monitor("log.csv --store s --out t.parquet --alerts a.jsonl --matrix m.csv")
    assert result.stdout == ""
    alerts = pd.read_json("a.jsonl", lines=True)
    assert len(alerts) == pd.read_parquet("t.parquet")["alert"].sum() > 0
    assert pd.read_csv("m.csv", index_col=0).index.tolist() == [day(n) for n in range(20)]
    monitor("log.csv --store capped --max-recipients 100 --columns from,to,time --out t.csv")
    assert pd.read_csv("t.csv")["n_edges"].max() < 100


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("missing.csv --store s", "missing.csv"),
        ("log.csv --store s --out t.xlsx", "must end in"),
        ("log.csv --store s --out ./log.csv", "overwrite the input"),
        ("log.csv --store s --aliases a.csv --matrix a.csv", "overwrite the input"),
        ("log.csv --store s --out t.csv --matrix t.csv", "two results"),
        (". --store s --out t.csv", "part of the log"),
        ("*.csv --store s --out log.csv", "part of the log"),
        ("log.csv --store s --every 1m", "minutes or months"),
        ("log.csv --store s --since 2020-01-01", "no events"),
        ("--store s", "no timeline"),
        ("--store s --every 1w", "--every needs the log"),
        ("log.csv --store s --withdrawals", "--alerts or --follow"),
        ("log.csv --store s --forget 3fa9c1", "START..END"),
        ("log.csv --store s --interval 3", "--follow"),
        ("log.csv --store s --follow --interval 0", "above 0"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_store(tmp_path, line, message):
    result = monitor(line, status=2)
    assert message in result.stderr
    assert sum(not line.startswith("read log as") for line in result.stderr.splitlines()) == 1
    assert not (tmp_path / "s").exists()


def test_a_day_is_added_and_its_alert_read():
    monitor("log.csv --store s")
    quiet = office(22)[-3:]
    joined(pd.read_csv("log.csv"), quiet).to_csv("log.csv", index=False)
    said = monitor("log.csv --store s").stderr
    assert "0 new" in said
    (hint,) = re.findall(r"--until \S+", said)
    closed = monitor(f"log.csv --store s {hint}")
    assert re.findall(r"NEW (\S+),", closed.stderr) == [day(21)]
    assert monitor("--store s --alerts a.json").stdout == closed.stdout
    assert pd.read_json("a.json")["window"].tolist()[-1] == day(21)
    assert re.search(
        r"sent +received\n +p7 .* 50\d ", monitor(f"--store s --explain {day(16)}").stdout
    )
    assert day(16) in monitor(f"--store s --explain {day(1)}", status=2).stderr


def test_the_command_has_the_options_of_python():
    options = {option.name for option in main.get_command(None, "monitor").params}
    with pytest.raises(InputError, match="takes") as refusal:
        nb.snapshots("log.csv", evry=1)
    of_snapshots = set(re.findall(r"(\w+),", str(refusal.value)))
    of_monitor = set(inspect.signature(nb.monitor).parameters)
    only_in_python = {"live", "on_alert", "client", "progress", "storage_options", "options"}
    assert len(of_snapshots) > 10
    assert (of_snapshots | of_monitor) - options == only_in_python


def test_forget_and_its_undo_command():
    before = monitor("log.csv --store s").stdout
    office(20).to_csv("log.csv", index=False)
    assert monitor("log.csv --store s").stdout == before
    corrected = monitor(f"log.csv --store s --forget {day(16)}..{day(17)}")
    assert corrected.stdout == monitor("log.csv --store fresh").stdout != before
    assert f"withdrawn: {day(16)}" in corrected.stderr
    (undo,) = re.findall(r"--restore \S+", corrected.stderr)
    assert monitor(f"log.csv --store s {undo}").stdout == before


def test_withdrawals_are_written_only_on_request():
    monitor("log.csv --store s --false-alarm-rate 0.001")
    office(20).to_csv("log.csv", index=False)
    forget = f"--forget {day(16)}..{day(17)}"
    monitor(f"log.csv --store s --false-alarm-rate 0.001 {forget} --alerts a.json")
    monitor("--store s --alerts b.json --withdrawals")
    assert json.loads(Path("a.json").read_text()) == []
    (line,) = json.loads(Path("b.json").read_text())
    assert (line["window"], line["event"], line["revision"]) == (day(16), "withdrawn", 2)


def test_follow_prints_each_alert_once_across_restarts():
    command = [sys.executable, "-m", "nbdask", "monitor", "log.csv", "--store", "s", "--follow"]
    command += ["--interval", "0.05", "--false-alarm-rate", "0.001"]

    def next_window(process):
        return json.loads(process.stdout.readline())["window"]

    def append(rows):
        rows.to_csv("log.csv", mode="a", header=False, index=False)

    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert next_window(process) == day(16)
            append(mailing(19).assign(to=lambda rows: rows["to"] + "b"))
            assert next_window(process) == day(19)
        finally:
            process.terminate()
    assert process.returncode == 128 + signal.SIGTERM
    append(mailing(20).assign(to=lambda rows: rows["to"] + "c"))
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert next_window(process) == day(20)
        finally:
            process.terminate()
