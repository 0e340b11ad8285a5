"""A row that cannot be read is skipped and named, and the others count."""

import json
import random
import re
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from click.testing import CliRunner

from nbdask.cli import main
from nbdask.errors import InputError
from nbdask.formats import text
from nbdask.temporal import monitor
from tests.temporal.logs import (
    assert_same,
    count_events,
    count_stored_events,
    day,
    events,
    joined,
    mailing,
    office,
)

TIME = f"{day(3)} 12:00:00".encode()
BROKEN_LINES = {
    "no sender": b",x," + TIME,
    "no time": b"x,y,",
    "not a date": b"x,y,yesterday",
    "impossible date": b"x,y,2001-02-30 12:00:00",
    "torn line": b"x",
    "two lines run together": b"x,yx,y," + TIME,
    "unclosed quote": b'x,"y,' + TIME,
    "undecodable": b"caf\x81,y," + TIME,
    "NUL bytes": b"\0\0\0x,y," + TIME,
    "time zone": b"x,y," + TIME + b"+01:00",
    "spreadsheet error": b"#N/A,y," + TIME,
    "blank sender": b"\xc2\xa0,y," + TIME,
    "ambiguous date": b"x,y,03/01/2001",
}


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_monitor(arguments, status):
    result = CliRunner().invoke(main, ["monitor", *arguments.split()], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def insert_broken_lines(log, seed):
    """Return the CSV lines with 1% of broken ones among them, and the numbers of those."""
    lines, rng = log.to_csv(index=False).encode().splitlines(), random.Random(seed)
    kinds = list(BROKEN_LINES.values())
    numbers = sorted(rng.sample(range(2, len(lines)), max(len(kinds), len(lines) // 99)))
    for index, number in enumerate(numbers):
        lines.insert(number - 1, kinds[(index + seed) % len(kinds)])
    return [line + b"\n" for line in lines], numbers


@pytest.mark.parametrize("seed", [0, 1])
def test_a_log_with_broken_rows_gives_the_timeline_of_the_others(monkeypatch, seed):
    monkeypatch.setattr(text, "BLOCK_BYTES", 2**12 if seed else 2**20)
    log = joined(office(20, daily=100), mailing(16))
    log.to_csv("clean.csv", index=False)
    lines, numbers = insert_broken_lines(log, seed)
    Path("log.csv").write_bytes(b"".join(lines))
    result = run_monitor("log.csv --store s", status=1)
    assert result.stdout == run_monitor("clean.csv --store clean", status=0).stdout
    assert f"log.csv: skipped {len(numbers)} rows" in result.stderr
    named = " ".join(re.findall(r"log\.csv: (?:also )?line ([\d, ]+)", result.stderr))
    assert list(map(int, re.findall(r"\d+", named))) == numbers
    assert count_stored_events("s") == count_events(log)


def test_follow_goes_on_with_the_good_rows():
    log = joined(office(20, daily=100), mailing(19))
    lines, _ = insert_broken_lines(log, seed=2)
    monitor(log).write("expected.csv")
    Path("log.csv").write_bytes(b"".join(lines[:500]))
    command = [sys.executable, "-m", "nbdask", "monitor", "log.csv", "--store", "s", "--follow"]
    with subprocess.Popen(
        [*command, "--interval", "0.05", "--out", "t.csv"], stdout=subprocess.PIPE
    ) as process:
        try:
            wait_until(Path("t.csv").exists)
            with Path("log.csv").open("ab") as stream:
                stream.write(b"".join(lines[500:]))
            wait_until(lambda: Path("t.csv").read_text() == Path("expected.csv").read_text())
        finally:
            process.terminate()
        assert day(19) in [json.loads(line)["window"] for line in process.stdout]


def test_follow_names_a_bad_row_at_the_same_line_of_each_rotated_file(monkeypatch):
    def rotate_log(seconds):
        if (number := next(day_numbers, None)) is None:
            raise KeyboardInterrupt
        Path("log.csv").write_text(f"from,to,time\n,b,{day(number)}\n" + f"a,b,{day(number)}\n" * 2)

    day_numbers = iter(range(3))
    rotate_log(0)
    monkeypatch.setattr(
        "nbdask.temporal.following.time",
        SimpleNamespace(sleep=rotate_log, monotonic=time.monotonic),
    )
    result = CliRunner().invoke(main, ["monitor", "log.csv", "--store", "s", "--follow"])
    assert result.stderr.count("skipped 1 row") == result.stderr.count("line 2: the source") == 3


def wait_until(condition, timeout=120):
    deadline = time.monotonic() + timeout
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


@pytest.mark.parametrize("kind", BROKEN_LINES)
@pytest.mark.parametrize("line", [2, 31], ids=["first row", "last row"])
def test_each_kind_of_broken_row_is_named(store, kind, line):
    log = office(1)[:29]
    lines = log.to_csv(index=False).encode().splitlines()
    lines.insert(line - 1, BROKEN_LINES[kind])
    Path("log.csv").write_bytes(b"\n".join([*lines, b""]))
    assert list(monitor("log.csv", store=store).run.failures) == [
        f"{Path.cwd()}/log.csv: line {line}"
    ]
    assert count_stored_events(store) == count_events(log)


def test_only_the_run_that_first_meets_a_bad_row_has_status_1():
    def write_log(rows, *broken_lines):
        Path("log.csv").write_text(rows.to_csv(index=False) + "".join(broken_lines))

    log, bounce = office(3), f",x,{day(1)}\n"
    write_log(log[:100], bounce)
    run_monitor("log.csv --store s", status=1)
    run_monitor("log.csv --store s", status=0)
    write_log(log[50:], bounce)
    run_monitor("log.csv --store s", status=0)
    write_log(log[50:], bounce, bounce)
    assert "skipped 1 row" in run_monitor("log.csv --store s", status=1).stderr
    write_log(log[:0], bounce)
    run_monitor("log.csv --store s", status=1)


def test_a_file_of_mostly_bad_rows_stores_nothing():
    office(3).to_csv("log.csv", index=False)
    Path("wrong.csv").write_text(f"from,to,time\nx,y,{day(0)}\n" + "x,y,soon\n" * 5)
    assert "5 of 6 rows cannot be read" in run_monitor("wrong.csv --store s", status=2).stderr
    assert not Path("s").exists()
    assert "wrong.csv: line 3" in run_monitor("wrong.csv log.csv --store s", status=1).stderr
    assert count_stored_events("s") == count_events(office(3))
    manifest = Path("s/zarr.json").read_bytes()
    run_monitor("wrong.csv --store s", status=2)
    assert Path("s/zarr.json").read_bytes() == manifest


@pytest.mark.parametrize(
    ("content", "bad_lines"),
    [
        ("1 2 1 978350400\n3 4 1 97835\n5 6 1 x\n" + "1 2 1 978350400\n" * 9, [2, 3]),
        ("a,b,soon\n" + "a,b,2001-01-01 12:00\n" * 10, [1]),
        ("from,to,date,time\na,b,2001-01-01,noon\n" + "a,b,2001-01-01,12:00\n" * 10, [2]),
        ("from,to,time\na,b,20010101129\n" + "a,b,200101011200\n" * 10, [2]),
        ('"from","to","time"\n"a","b\n' + '"a","b","2001-01-01 12:00"\n' * 10, [2]),
        ('from,to,time\n"a,b,1\n' + "a,b,2001-01-01 12:00\n" * 10 + 'a",b\n', [2, 13]),
        ("from,to,time,body\n" + 'a,b,2001-01-01 12:00,"x\n\xe9,y"\n' * 10 + ',b,1,"x\ny"\n', [22]),
        (
            '{"fr\n\n42\n{"to": "b"}\n' + '{"from": "a", "to": "b", "time": 978350400}\n' * 10,
            [1, 3, 4],
        ),
    ],
    ids=["epoch", "no header", "hour", "compact", "quoted", "runaway quote", "body", "json"],
)
def test_broken_rows_do_not_change_how_the_others_are_read(store, content, bad_lines):
    path = Path("log.jsonl" if content.startswith("{") else "log.txt")
    path.write_bytes(content.encode("latin-1"))
    failures = monitor(path, store=store).run.failures
    assert [int(name.split()[-1]) for name in failures] == bad_lines
    (((_, _, moment), count),) = count_stored_events(store).items()
    assert (moment, count) == ("2001-01-01 12:00:00", 10)


def test_one_broken_row_does_not_change_the_encoding(store):
    log = events(0, [("José", "b"), ("b", "Zoë")])
    header, rows = log.to_csv(index=False).encode().split(b"\n", 1)
    Path("log.csv").write_bytes(header + b"\ncaf\xe9,y," + TIME + b"\n" + rows)
    assert len(monitor("log.csv", store=store).run.failures) == 1
    assert count_stored_events(store) == count_events(log)


def test_one_broken_date_does_not_swap_day_and_month():
    Path("log.csv").write_text("from,to,time\na,b,99/01/2001\na,b,01/02/2001\na,b,01/13/2001\n")
    assert monitor("log.csv").start[0].startswith("2001-01-02")


def test_tables_and_mail_name_the_row_or_the_message():
    frame = joined(office(2), pd.DataFrame({"from": [None], "to": ["x"], "time": [day(0)]}))
    timeline = monitor(frame)
    assert timeline.run.failures == {f"data frame: row {len(frame)}": "the source is empty"}
    assert_same(timeline, monitor(office(2)))
    message = "From x\nFrom: {}\nTo: b@x.org\nDate: 1 Jan 2001 09:00 +0000\n\nHi\n\n"
    Path("box.mbox").write_text("".join(map(message.format, ["a@x.org", "", "c@x.org"])))
    timeline = monitor("box.mbox")
    assert list(timeline.run.failures) == [f"{Path.cwd()}/box.mbox: message 2"]
    assert timeline.n_edges.tolist() == [2]


@pytest.mark.parametrize("date", ["0001-01-01 00:00:00", "9999-12-31 23:59:59"])
@pytest.mark.parametrize("timezone", ["UTC", "America/Chicago", "Asia/Tokyo"])
@pytest.mark.parametrize("every", ["1h", "1mo"])
def test_a_placeholder_date_does_not_stop_the_run(date, timezone, every):
    log = joined(office(2), events(0, [("x", "y")]).assign(time=date))
    actual, expected = (monitor(rows, every, timezone=timezone) for rows in (log, office(2)))
    assert actual.to_pandas()["n_edges"].tolist() == expected.n_edges.tolist()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"from,to,time\n" + b"a,b,03/04/2001\n" * 3, "--day-first or --month-first"),
        (b"from,to,time\na,b,19-03-14\na,b,19-03-15\n", "may start with its year"),
        (b"from,to,time\na,b,1\na,b,2\n", "plain numbers"),
    ],
)
def test_an_error_of_the_whole_file_keeps_its_advice(content, cause):
    Path("log.csv").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        monitor("log.csv")
