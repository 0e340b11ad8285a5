"""Ingest only adds, and only the user removes events."""

import os

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import zarr

import nbdask as nb
from nbdask.errors import InputError, StoreError
from nbdask.formats.logfile import LogFile
from nbdask.store.files import LocalFiles
from nbdask.temporal import ingest, monitor, read_timeline
from tests.formats.http_server import serve_files
from tests.temporal.logs import (
    assert_same,
    count_events,
    count_stored_events,
    day,
    events,
    joined,
    mailing,
    office,
    on_days,
)


def save_files(directory, **files):
    for path in directory.iterdir():
        path.unlink()
    for name, rows in files.items():
        text = rows if isinstance(rows, str) else rows.to_csv(index=False)
        (directory / f"{name}.csv").write_text(text)
    return directory


def select_days(log, *numbers):
    return log[on_days(log, numbers)]


def test_an_export_caught_midway_loses_no_days(log_directory, store):
    log = office(60, daily=5)
    for days in (range(30), range(12), range(30, 60)):
        monitor(save_files(log_directory, export=select_days(log, *days)), store=store)
    assert count_stored_events(store) == count_events(log)


def test_exports_of_each_senders_last_messages_lose_no_events(log_directory, store):
    log = office(8).drop_duplicates()
    exports = [select_days(log, *range(stop)).groupby("from").tail(4) for stop in (2, 4, 6, 8)]
    for export in exports:
        monitor(save_files(log_directory, export=export.sort_values("from")), store=store)
    assert count_stored_events(store) == count_events(joined(*exports).drop_duplicates())


def test_the_count_is_the_most_copies_in_one_file(log_directory, store):
    def copy_event(count):
        return events(0, [("a", "b")] * count + [("a", f"c{count}")])

    monitor(save_files(log_directory, a=copy_event(2), b=copy_event(3)), store=store)
    monitor(save_files(log_directory, a=copy_event(1)), store=store)
    assert count_stored_events(store)["a", "b", f"{day(0)} 12:00:00"] == 3


def test_appended_copies_count_with_the_earlier_part_of_their_file(log_directory, store):
    for count in (1, 2, 4):
        monitor(save_files(log_directory, a=events(0, [("a", "b")] * count)), store=store)
    assert count_stored_events(store).total() == 4


def test_appended_rows_may_change_how_the_earlier_ones_are_read(log_directory, store):
    """A comma separates recipients until a sender's name has one."""
    log = events(0, [("a", "b,c"), ("d,e", "a")])
    for rows in (log[:1], log):
        monitor(save_files(log_directory, mail=rows), store=store)
    assert count_stored_events(store) == count_events(log)


@pytest.mark.parametrize(
    "template",
    ["{},{},{}+00:00\n", "{},{},{},subject\n", "{}\t{}\t{}\n"],
    ids=["time zone", "column", "delimiter"],
)
def test_appended_rows_in_another_layout_remove_no_stored_event(log_directory, store, template):
    log = office(4).drop_duplicates()
    lines = [template.format(*row) for row in log.itertuples(index=False)]
    lines[:20] = log[:20].to_csv(index=False, header=False).splitlines(keepends=True)
    for stop in (20, -10, -10, None):
        monitor(save_files(log_directory, mail="".join(lines[:stop])), store=store)
        assert count_stored_events(store) == count_events(log[:stop])


def test_an_edited_row_counts_in_both_forms_until_its_range_is_forgotten(log_directory, store):
    right = office(3)
    wrong = right.copy()
    wrong.loc[70, "to"] = "typo"
    for log in (wrong, right):
        monitor(save_files(log_directory, mail=log), store=store)
    assert count_stored_events(store) == count_events(wrong) | count_events(right)
    assert_same(monitor(log_directory, store=store, forget=(day(0), day(3))), monitor(right))
    assert count_stored_events(store) == count_events(right)


def test_forget_keeps_other_ranges_and_restore_takes_the_larger_count(log_directory, store):
    log = joined(office(4), events(1, [("a", "b")] * 3), events(2, [("c", "d")] * 2))
    current = joined(select_days(office(4), 1, 3), events(1, [("a", "b")]))
    monitor(save_files(log_directory, old=log), store=store)
    monitor(save_files(log_directory, new=current), store=store, forget=f"{day(1)}..{day(3)}")
    assert count_stored_events(store) == count_events(joined(select_days(log, 0), current))
    monitor(log_directory, store=store, restore=(day(1), day(2)))
    assert count_stored_events(store) == count_events(select_days(log, 0, 1, 3))
    assert_same(monitor(log_directory, store=store, restore=(day(0), day(9))), monitor(log))
    assert count_stored_events(store) == count_events(log)
    with pytest.raises(InputError, match="no removed events in that range"):
        monitor(log_directory, store=store, restore=(day(0), day(9)))


def test_compact_erases_forgotten_events_and_keeps_rotated_ones(store):
    log = office(4)
    monitor(select_days(log, 0, 1, 2), store=store)
    before = monitor(select_days(log, 3), store=store, forget=(day(1), day(2)))
    assert nb.Corpus(store).compact()
    assert not nb.Corpus(store).compact()
    times = zarr.open_array(next(store.glob("monitor/times*")) / "float64", mode="r")[:]
    assert np.count_nonzero(times) == len(select_days(log, 0, 2, 3))
    with pytest.raises(InputError, match="no removed events"):
        monitor(select_days(log, 3), store=store, restore=(day(1), day(2)))
    assert_same(monitor(select_days(log, 3), store=store), before)
    assert nb.Corpus(store).verify() == []
    monitor(log, store=store)
    assert count_stored_events(store) == count_events(log)


@pytest.mark.parametrize("option", ["forget", "restore"])
@pytest.mark.parametrize("value", [day(1), (day(2), day(1)), (day(1), "soon"), "abc123"])
def test_a_range_needs_a_start_and_a_later_end(store, option, value):
    with pytest.raises(InputError, match=r"START\.\.END|not a date"):
        monitor(office(3), store=store, **{option: value})


@pytest.mark.parametrize("is_file", [False, True])
def test_other_options_replace_the_reading_of_the_same_content(log_directory, store, is_file):
    log = office(5).assign(boss="chief")
    log["time"] = pd.to_datetime(log["time"]).dt.strftime("%d/%m/%Y %H:%M")
    for options in ({"day_first": False}, {"columns": "from,boss,time"}, {}):
        given = save_files(log_directory, a=log[:200], b=log[100:]) if is_file else log
        timeline = monitor(given, store=store, **{"day_first": True} | options)
    assert_same(timeline, monitor(office(5)))


def test_other_options_keep_what_another_file_contributed(log_directory, store):
    log = office(3).drop_duplicates().assign(boss="chief")
    monitor(save_files(log_directory, a=log[:100], b=log[50:]), store=store)
    monitor(save_files(log_directory, a=log[:100]), store=store, columns="from,boss,time")
    expected = count_events(log[50:]) + count_events(log[:100].assign(to="chief"))
    assert count_stored_events(store) == expected


def test_another_encoding_replaces_the_reading_of_the_same_bytes(log_directory, store):
    log = events(0, [("Иван", "b")])
    for encoding in (None, "cp1251"):
        log.to_csv(log_directory / "mail.csv", index=False, encoding="cp1251")
        monitor(log_directory, store=store, encoding=encoding)
    assert count_stored_events(store) == count_events(log)


def test_a_new_release_reads_again_and_replaces(log_directory, store, monkeypatch):
    log = office(2)
    with monkeypatch.context() as patch:
        patch.setattr("nbdask.formats.tabular.ends.normalise_sender", str.upper)
        patch.setattr(ingest, "__version__", "0")
        monitor(save_files(log_directory, mail=log), store=store)
    assert count_stored_events(store) != count_events(log)
    monitor(log_directory, store=store)
    assert count_stored_events(store) == count_events(log)


def test_an_unchanged_file_is_not_parsed_again(log_directory, store, monkeypatch):
    before = monitor(save_files(log_directory, mail=office(3)), store=store)
    manifest = (store / "zarr.json").read_bytes()
    monkeypatch.delattr(LogFile, "read_events")
    assert_same(monitor(log_directory, store=store), before)
    assert (store / "zarr.json").read_bytes() == manifest


def test_tables_that_differ_only_in_their_categories_are_both_read(store):
    frames = [events(0, [(a, b)]).astype("category") for a, b in ("ab", "cd")]
    for frame in frames:
        timeline = monitor(frame, store=store)
    assert timeline.n_edges.tolist() == [2]


HEADER, ROW = "time,from,to\n", f"{day(0)} 12:00:00,ann,"


@pytest.mark.parametrize(
    ("later_files", "recipients"),
    [
        ({"mail": f"{HEADER}{ROW}al\n{ROW}bob\n"}, {"al", "bob"}),
        ({"renamed": f"{HEADER}{ROW}al\n{ROW}bob"}, {"al", "bob"}),
        ({"renamed": f"{HEADER}{ROW}bob\n{ROW}cy\n"}, {"al", "bob", "cy"}),
        ({"mail": f"{HEADER}{ROW}cy\n"}, {"al", "bo", "cy"}),
        ({"mail": f"{HEADER}{ROW}cy"}, {"al", "bo", "cy"}),
        ({"other": f"{HEADER}{ROW}cy\n"}, {"al", "bo", "cy"}),
    ],
    ids=["grown", "renamed", "trimmed", "replaced", "writer never ends lines", "file is gone"],
)
def test_a_last_line_without_an_ending_is_provisional(
    log_directory, store, later_files, recipients
):
    first = monitor(save_files(log_directory, mail=f"{HEADER}{ROW}al\n{ROW}bo"), store=store)
    assert first.n_edges.tolist() == [2]
    monitor(save_files(log_directory, **later_files), store=store)
    assert {recipient for _, recipient, _ in count_stored_events(store)} == recipients


@pytest.mark.parametrize("export_count", [0, 7])
def test_a_torn_line_is_dropped_however_late_it_is_completed(log_directory, store, export_count):
    names = [f"p{index}" for index in range(export_count)]
    for ending in ("bo", *names, "bob\r\n"):
        monitor(save_files(log_directory, mail=f"{HEADER}{ROW}al\n{ROW}{ending}"), store=store)
    assert {recipient for _, recipient, _ in count_stored_events(store)} == {"al", "bob", *names}


def test_an_unchanged_file_completes_a_torn_line_once_its_own_is_gone(log_directory, store):
    complete = f"{HEADER}{ROW}bob\n"
    first = monitor(save_files(log_directory, a=complete, b=f"{HEADER}{ROW}bo"), store=store)
    second = monitor(save_files(log_directory, a=complete), store=store)
    assert (first.n_edges.tolist(), second.n_edges.tolist()) == ([2], [1])


@pytest.mark.parametrize("name", ["mail", "mail-{}"])
@pytest.mark.parametrize("terminated_index", [2, 7])
def test_a_writer_that_omits_the_last_line_ending_loses_no_event(
    log_directory, store, name, terminated_index
):
    for index in range(9):
        text = f"{HEADER}{ROW}al\n{ROW}p{index}" + "\n" * (index == terminated_index)
        monitor(save_files(log_directory, **{name.format(index): text}), store=store)
    assert len(count_stored_events(store)) == 1 + 9


@pytest.mark.parametrize(
    "text",
    [
        'from,to,time\r\n"é",b,2001-01-01 12:00+01:00\r\nc,"d",2001-01-01 13:00+01:00\r\n',
        "1\t2\t978350400\n3\t4\t978350401\n",
        '{"from": "a", "to": "b", "time": "2001-01-01"}\n' * 2,
    ],
    ids=["csv", "no header", "json lines"],
)
def test_a_file_may_stop_at_any_byte(tmp_path, store, text):
    monitor(first := events(0, [("x", "y")]), store=store)
    content = text.encode()
    for stop in range(len(content) + 1):
        (tmp_path / "mail.log").write_bytes(content[:stop])
        assert monitor(tmp_path / "mail.log", store=store).run.failures == {}, stop
    assert sum(count_stored_events(store).values()) == len(first) + 2


def test_a_log_may_gain_a_time_zone_at_a_rotation(log_directory, store):
    old, new = f"{HEADER}{ROW}al\n", f"{HEADER}{day(0)} 13:00:00+01:00,ann,bob\n"
    timeline = monitor(save_files(log_directory, a=old, b=new), store=store)
    assert timeline.run.failures == {}
    assert {time for _, _, time in count_stored_events(store)} == {f"{day(0)} 12:00:00"}


def test_new_cleaning_applies_to_rotated_events(store, caplog):
    log = joined(office(2), mailing(1).assign(time=f"{day(1)} 13:00:00"))
    monitor(log[:-250], store=store)
    cleaning = {"exclude": "p1", "aliases": {"p2": "p3"}, "max_recipients": 300}
    assert_same(monitor(log[-250:], store=store, **cleaning), monitor(log, **cleaning))
    assert "--exclude and --aliases and --max-recipients changed" in caplog.text


def test_overlapping_exports_store_each_event_once(store):
    log = office(6).drop_duplicates()
    for rows in (log[:100], log[:200], log[50:250], log[60:], log[60:250][::-1]):
        monitor(rows, store=store)
    times = nb.store.Store(nb.store.open_files(store)).shelf("monitor/times")
    assert sum(map(times.length, times.entries)) == len(log)


def test_damaged_events_are_read_again_or_reported(store, caplog):
    log = office(4)
    first, second = select_days(log, 0, 1), select_days(log, 2, 3)
    monitor(first, store=store)
    monitor(second, store=store)
    (store / "monitor/times/float64/c/0").write_bytes(b"rot")
    nb.Corpus(store).verify(repair=True)
    assert_same(monitor(second, store=store), monitor(second))
    assert f"has cost {len(first)} events" in caplog.text
    assert_same(monitor(first, store=store), monitor(log))


def test_a_run_that_loses_the_lock_race_keeps_the_winners_events(log_directory, store, monkeypatch):
    def lock_late(files):
        monkeypatch.undo()
        monitor(save_files(log_directory, mail=log), store=store)
        files.lock()

    log = office(2)
    monkeypatch.setattr(LocalFiles, "lock", lock_late)
    monitor(save_files(log_directory, mail=log[:80]), store=store)
    assert count_stored_events(store) == count_events(log)


def test_a_removed_window_does_not_pass_for_an_empty_one(store):
    before = monitor(log := office(3), store=store)
    nb.Corpus(store).remove(day(1))
    with pytest.raises(StoreError, match="have changed since"):
        read_timeline(store)
    monitor(log, store=store)
    assert_same(read_timeline(store), before)


@pytest.mark.parametrize("first", ["", "from,to,time\n", "from,to,time\n\xff,b,never\n"])
def test_daily_files_are_a_log_though_one_is_blank_or_broken(log_directory, store, first):
    save_files(log_directory, **{day(1): events(1, [("x", "y")], hour=13)})
    (log_directory / f"{day(0)}.csv").write_bytes(first.encode("latin-1"))
    assert monitor(log_directory, "1h", store).start.tolist() == [f"{day(1)}T13:00:00+00:00"]
    (log_directory / f"{day(1)}.csv").unlink()
    assert len(monitor(log_directory, "1h", store)) == 1


def test_dated_networks_with_equal_bytes_fill_their_own_windows(log_directory, store):
    for month in (1, 2):
        nx.write_edgelist(nx.complete_graph(4), log_directory / f"2001-0{month}.txt", data=False)
    monitor(log_directory, store=store)
    (log_directory / "2001-01.txt").unlink()
    assert monitor(log_directory, store=store).n_edges.tolist() == [6, 6]


def test_a_file_name_that_is_not_utf8_does_not_break_the_store(log_directory, store, caplog):
    path = log_directory / os.fsdecode(b"caf\xe9.csv")
    path.write_text(office(3).to_csv(index=False) + f",bounce,{day(2)}\n")
    timeline = monitor(log_directory, store=store)
    (name,) = timeline.run.failures
    assert (name + caplog.text).encode()
    nb.Corpus(store).compact()
    assert_same(monitor(log_directory, store=store), timeline)
    assert nb.Corpus(store).verify() == []


def test_url_credentials_reach_neither_the_store_nor_a_message(store, caplog):
    content = office(3).to_csv(index=False) + f",bounce,{day(2)}\n"
    files = {"/mail.csv": content.encode(), "/wrong.csv": b"from,to,time\n" + b"a,b,soon\n" * 3}
    with serve_files(files) as server:
        names = ("mail", "wrong", "missing")
        urls = [f"http://ann:hunter2@{server.address}/{name}.csv?sig=hunter2" for name in names]
        failures = monitor(urls, store=store).run.failures
    notes = zarr.open_array(store / "monitor/notes/records", mode="r")[:].tolist()
    assert len(failures) == 3
    assert '"name":"mail"' in str(notes)
    assert f"http://{server.address}/mail.csv" in str(failures)
    assert "hunter2" not in f"{failures}{notes}{caplog.text}"


def test_a_dated_network_replaces_its_window_after_a_restore(log_directory, store):
    (path := log_directory / "2001-01.txt").write_text("a b\nb c\nc a\n")
    for options in ({}, {"forget": (day(0), day(31))}, {"restore": (day(0), day(31))}):
        monitor(log_directory, store=store, **options)
    path.write_text("x y\n")
    assert monitor(log_directory, store=store).n_edges.tolist() == [1]


@pytest.mark.parametrize("offset", [100, 3 * 2**20])
def test_truncation_under_a_writer_that_keeps_its_offset_loses_no_row(log_directory, store, offset):
    log = office(2)[["time", "from", "to"]].drop_duplicates()
    monitor(save_files(log_directory, mail=log[:50]), store=store)
    with (log_directory / "mail.csv").open("wb") as stream:
        stream.seek(offset)
        stream.write(log[50:].to_csv(index=False, header=False).encode())
    assert monitor(log_directory, store=store).run.failures == {}
    assert count_stored_events(store) == count_events(log)
