import mailbox

import numpy as np
import pandas as pd
import pytest

import nbdask as nb
from nbdask.formats import events as events_module
from nbdask.formats import read_events, text

MESSAGES = [
    'From: "Low, Ken" <Ken@X.org>\nTo: jo@x.org,\n Al <AL@x.org>\nCc: Team: bo@x.org, JO@x.org;\n'
    "Bcc: cy@x.org (Cy, C)\nDate: Wed, 14 Mar 2001 09:30:00 -0800 (PST)\n\n"
    "Hello\n\nTo: body@x.org\n",
    "From: jo@x.org\nTo: undisclosed-recipients:;\nDate: 15 Mar 2001 10:00:00 +0000\n\nHi\n",
    "From: =?utf-8?q?J=C3=B6?= <jo@x.org>\nTo: ken@x.org\nDate: 16 Mar 2001 10:00:00 -0000\n\nHi\n",
    "From: al@x.org\nTo: ken@x.org\n\nNo date\n",
]


def listed(inputs, **options):
    return [
        (part.labels[source], part.labels[target], str(time).removesuffix(".000000"), part.clock)
        for part in read_events(inputs, **options)
        for source, target, time in zip(part.sources, part.targets, part.times, strict=True)
    ]


def log(*times):
    return "from,to,time\n" + "".join(f'a,b,"{time}"\n' for time in times)


@pytest.mark.parametrize(
    ("time", "clock"),
    [
        ("984605400", "utc"),
        ("984605400.0", "utc"),
        ("984605400000", "utc"),
        ("984605400000000000", "utc"),
        ("2001-03-14T21:30:00Z", "utc"),
        ("2001-03-14 22:30+01:00", "utc"),
        ("2001-03-14 21:30:00 UTC", "utc"),
        ("Wed, 14 Mar 2001 13:30:00 -0800 (PST)", "utc"),
        ("2001-03-14 21:30:00", "local"),
        ("2001-03-14T21:30:00.000000000", "local"),
        ("2001/3/14 21:30", "local"),
        ("14.03.2001 21:30", "local"),
        ("3/14/01 9:30 PM", "local"),
        ("14 Mar 2001 21:30", "local"),
        ("March 14, 2001 9:30 pm", "local"),
        ("20010314213000", "local"),
        ("2001-W11-3T21:30", "local"),
        ("2001-03-14T2130", "local"),
        ("Wed Mar 14 2001 22:30:00 GMT+0100 (Central European Standard Time)", "utc"),
        ("14 Mar 2001 22:30 UTC+1", "utc"),
        ("2001-03-14 18:00 GMT-03:30", "utc"),
    ],
)
def test_ways_to_write_a_time(save, time, clock):
    assert listed(save(log(time))) == [("a", "b", "2001-03-14T21:30:00", clock)]


@pytest.mark.parametrize(
    "content",
    [
        "1 2 2001-03-14 21:30:00\n",
        "from to time\n1 2 2001-03-14 21:30:00\n",
        "from to date time\n1 2 2001-03-14 21:30:00\n",
        "Time;Date;Recipient;Sender\n21:30;14/03/2001;2;1\n",
        "2001-03-14T21:30\t1\t2\n",
        "from,to,date,duration,time\n1,2,2001-03-14,00:05:00,21:30:00\n",
        "from,to,date,time\n1,2,2001-03-14 00:00:00,21:30:00\n",
        "from,to,date,time\n1,2,20010314,21:30\n",
        '{"sender": 1, "recipients": [2], "sent_at": "2001-03-14 21:30"}\n' * 2,
    ],
)
def test_ways_to_lay_out_a_log(save, content):
    assert set(listed(save(content))) == {("1", "2", "2001-03-14T21:30:00", "local")}


def test_plain_numbers_and_units(save):
    path = save("1 2 0\n2 3 10.5\n")
    assert listed(path) == [("1", "2", "0.0", "number"), ("2", "3", "10.5", "number")]
    assert listed(path, time_unit="s")[1][2] == "1970-01-01T00:00:10.500000"
    assert listed(save(log(984605400)), time_unit="number")[0][3] == "number"
    assert (
        listed(save(log(36964.8958333333)), time_unit="spreadsheet")[0][2] == "2001-03-14T21:30:00"
    )


def test_one_date_anywhere_settles_day_and_month(save, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 64)
    doubtful = save(log(*["03/04/2001"] * 200), "a.csv")
    with pytest.raises(nb.InputError, match=r"line 2: '03/04/2001'.*--day-first or --month-first"):
        listed(doubtful)
    assert listed(doubtful, day_first=False)[0][2] == "2001-03-04T00:00:00"
    assert listed([doubtful, save(log("13/04/2001"), "b.csv")])[0][2] == "2001-04-03T00:00:00"
    assert nb.read(doubtful).n_edges == 1


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (log("2001-03-14", "soon"), "line 3: 'soon' is not a date"),
        (log("2001-02-30"), "not a date"),
        (log("10:30"), "not a date"),
        (log("3/14/01 13:30 AM"), "not a date"),
        (log("19-03-14", "19-03-15"), "may start with its year"),
        ("from,to,time\na,b,1\n#general,b,2\n", "line 3.*quotes"),
        ("a #general 1\n#general b 2\n", "line 2.*quotes"),
        ('from,to,time\n"a,b,1\nc",d,2\n', "spans lines"),
        (log("March 14"), "not a date"),
        (log("14 Mar 2001 21:30 XYZ"), "not a date"),
        (log("2001-03-14", ""), "line 3: the time is empty"),
        (log("13/04/2001", "04/13/2001"), "not a date"),
        (log("2001-03-14 10:00", "2001-03-14 10:00Z"), "line 3.*time zone"),
        (log(36964.5), "--time-unit spreadsheet"),
        ("1 2 3 4\n2 3 4 5\n", "infer the time column"),
        ("from,to,weight\n1,2,3\n", "infer the time column"),
        ("graph [ ]", "no table"),
    ],
)
def test_doubtful_times(save, content, cause):
    with pytest.raises(nb.InputError, match=cause):
        listed(save(content))


def test_files_must_agree_on_the_clock(save):
    with pytest.raises(nb.InputError, match=r"b\.csv: these times are plain numbers"):
        listed([save(log("2001-03-14"), "a.csv"), save(log(5), "b.csv")])


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("b; c", ["b", "c"]),
        ("b,c", ["b", "c"]),
        ("['b', 'c']", ["b", "c"]),
        ("Low, Ken", ["Low, Ken"]),
        ("Low, Ken; Park, Jo", ["Low, Ken", "Park, Jo"]),
        ("B@x.org c@X.org, b@x.org", ["b@x.org", "c@x.org"]),
        ('""Low; Ken"" <K@x.org>, Park, Jo <j@x.org>', ["k@x.org", "j@x.org"]),
    ],
)
def test_several_recipients_in_a_cell(save, cell, expected):
    path = save(f'from,to,time\na,"{cell}",1\n')
    assert [target for _, target, *_ in listed(path)] == expected
    assert nb.read(path).labels.tolist() == sorted(["a", *expected])


@pytest.mark.parametrize("kind", [mailbox.mbox, mailbox.Maildir])
def test_mail(tmp_path, edges, caplog, kind):
    box = kind(tmp_path / "inbox")
    for message in MESSAGES:
        box.add(message)
    box.close()
    assert sorted(listed(tmp_path / "inbox")) == [
        ("jo@x.org", "ken@x.org", "2001-03-16T10:00:00", "utc"),
        *[
            ("ken@x.org", f"{to}@x.org", "2001-03-14T17:30:00", "utc")
            for to in ("al", "bo", "cy", "jo")
        ],
    ]
    assert "1 message with no date" in caplog.text
    assert "1 row with no recipient" in caplog.text
    (graph,) = nb.read_all(tmp_path)
    assert (graph.name, graph.n_nodes, graph.n_edges) == ("inbox", 5, 4)


def test_an_mbox_as_people_type_it(save):
    content = f"From a\n{MESSAGES[2]}From here on, a body\n\nFrom b\n{MESSAGES[2]}"
    assert len(listed(save(content))) == 2


def test_a_maildir_is_known_by_its_messages(save, tmp_path):
    for name in ("box/cur/1", "box/new/2.example.net", "box/.Sent/cur/3", "box/tmp/4"):
        save(MESSAGES[2], name)
    save("1 2\n", "nets/new/a")
    assert [graph.name for graph in nb.read_all(tmp_path)] == ["box", "nets/new/a"]
    assert len(listed(tmp_path / "box")) == 3


def test_a_folder_of_messages_under_any_names(save, tmp_path):
    save(MESSAGES[0], "ken/sent/1.")
    save(MESSAGES[2], "jo/sent/1.")
    assert len(listed(tmp_path, format="mail")) == 5


def test_tables_in_memory_and_parquet(tmp_path):
    times = pd.to_datetime(["2001-03-14 22:30"]).tz_localize("Europe/Paris")
    frame = pd.DataFrame({"sender": ["a"], "recipients": [["b", "c"]], "at": times})
    frame.to_parquet(tmp_path / "log.parquet")
    expected = [("a", to, "2001-03-14T21:30:00", "utc") for to in "bc"]
    assert listed(frame) == listed(tmp_path / "log.parquet") == expected
    assert listed(frame.set_index("at")) == expected


def test_a_log_streams_and_messages_keep_their_ids(save, monkeypatch):
    rows = np.random.default_rng(0).integers(1, 6, (400, 3))
    path = save("".join(f"{a} {b} {t}\n" for a, b, t in rows))
    (whole,) = read_events(path)
    monkeypatch.setattr(text, "BLOCK_BYTES", 100)
    monkeypatch.setattr(events_module, "_ROWS_AT_ONCE", 50)
    parts = list(read_events(path))
    assert len(parts) > 4
    assert listed(path) == [(str(a), str(b), f"{t}.0", "number") for a, b, t in rows]
    assert np.array_equal(np.concatenate([part.messages for part in parts]), whole.messages)
    assert len(set(whole.messages)) == len({(a, t) for a, _, t in rows})


def test_a_column_of_ids_tells_messages_apart(save):
    (events,) = read_events(save("message_id,from,to,date\nx,a,b,1\ny,a,c,1\nx,a,d,1\n"))
    assert events.messages[0] == events.messages[2] != events.messages[1]


@pytest.mark.parametrize(
    ("name", "count", "clock", "first"),
    [
        ("CollegeMsg.txt.gz", 59835, "utc", "2004-04-15"),
        ("email-Eu-core-temporal.txt.gz", 332334, "number", "0.0"),
        ("enron-184.csv", 125409, "local", "1979-12-31"),
        ("out.radoslaw_email_email", 82927, "utc", "2010-01-02"),
        ("sociopatterns-Contacts_Hospital.csv", 32424, "utc", "2010-12-06"),
    ],
)
def test_public_logs(shared, name, count, clock, first):
    (events,) = read_events(shared / "data/temporal" / name)
    assert (len(events), events.clock, str(events.times.min())[:10]) == (count, clock, first)


@pytest.mark.parametrize("mark", "|;,")
def test_a_mark_in_the_names_of_senders_parts_no_recipients(mark):
    first, second = f"sp{mark}P1", f"sp{mark}P2"
    frame = pd.DataFrame({"source": [first], "target": [second], "time": [1]})
    assert [event[:2] for event in listed(frame)] == [(first, second)]


def test_nanosecond_stamps_are_not_parsed_one_by_one(monkeypatch):
    monkeypatch.delattr("nbdask.formats.times._parse")
    stamps = pd.to_datetime(["2001-03-14 21:30:00.000001999"], utc=True)
    frame = pd.DataFrame({"from": ["a"], "to": ["b"], "time": stamps})
    assert listed(frame) == [("a", "b", "2001-03-14T21:30:00.000001", "utc")]


def test_each_part_says_which_file_it_is_of(save):
    parts = read_events([save(log(1), "a.csv"), save(log(2), "b.csv")])
    assert [(part.log_number, part.log_name) for part in parts] == [(0, "a"), (1, "b")]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("To:b@x.org", ["b@x.org"]),
        ("To : b@x.org", ["b@x.org"]),
        ("Subject: cut\nin two\nTo: b@x.org", ["b@x.org"]),
        ("To: root, b@x.org", ["root", "b@x.org"]),
        ("To: Jo | Sales <b@x.org>", ["b@x.org"]),
        ("To: 'b@x.org', o'c@x.org", ["b@x.org", "o'c@x.org"]),
        ("To: b@x.org (re: this; was y@x.org), c@x.org", ["b@x.org", "c@x.org"]),
        ('To: "a \\" <z@x.org>, b" <b@x.org>, c@x.org', ["b@x.org", "c@x.org"]),
    ],
)
def test_recipients_as_the_mail_standard_spells_them(save, header, expected):
    message = f"From a\n{header}\nFrom:a@x.org\nDate: 1 Jan 2001 09:00 +0000\n\nHi\n\n"
    path = save(message.replace("\n", "\r\n"), "box.mbox")
    assert [event[:2] for event in listed(path)] == [("a@x.org", to) for to in expected]


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("user,item,time\n1,1,5\n", {}),
        ("% bip unweighted\n1 1 1 5\n", {}),
        ("from,to,time\n1,1,5\n", {"bipartite": True}),
    ],
)
def test_the_sides_of_a_two_mode_log_are_different_people(save, content, options):
    assert listed(save(content), **options) == [("left:1", "right:1", "5.0", "number")]


@pytest.mark.parametrize("option", ["min_weight", "density", "largest_component", "group_by"])
def test_options_that_a_log_would_ignore_are_refused(save, option):
    with pytest.raises(nb.InputError, match="do not apply"):
        listed(save(log(1)), **{option: 1})


def test_a_log_gets_the_notes_of_an_edge_list(save, caplog):
    listed(save("from,to,time\nAnn,bob,1\nANN,bob,2\n"))
    assert "look alike" in caplog.text


def test_copies_that_only_late_rows_have_are_not_lost(save, monkeypatch):
    monkeypatch.setattr("nbdask.formats.nodelink._LINES_AT_ONCE", 2)
    row = '{"from": "a", "to": "b", "time": 1%s}\n'
    with pytest.raises(nb.InputError, match="'cc'"):
        listed(save(row % "" * 2 + row % ', "cc": "c"'))
