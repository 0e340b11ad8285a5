"""Date headers, Mailman archives and Postfix logs."""

import gzip
import os
import zipfile
from datetime import UTC, datetime

import pytest

import nbdask as nb
from nbdask.formats import read_events


def list_events(path, **options):
    return [
        (part.labels[source].partition("@")[0], part.labels[target].partition("@")[0], time)
        for part in read_events(path, **options)
        for source, target, time in zip(
            part.sources, part.targets, part.times.tolist(), strict=True
        )
    ]


@pytest.mark.parametrize(
    "date",
    [
        "Wed, 14 Mar 2001 15:30:00 +0100",
        "Wed, 14 Mar 101 15:30:00 +0100",
        "14 Mar 01 15:30 +0100 (CET)",
        "Wed, 14 Mar 2001 3:30:00 PM +0100",
        "Wednesday, March 14, 2001 2:30 p.m.",
        "Thu, 15 Mar 2001 12:30:00 AM +1000",
        "Wed, 14 Mar 2001 15:30:00 GMT+0100",
        "Wed, 14 Mar 2001 09:30:00 UTC-5",
        "Wed, 14 Mar 2001 20:00:00 +05:30",
        "Wed, 14 Mar 2001 15.30.00 CET",
        "Wed, 14 Mar 2001 16:30:00 MET DST",
        "Wed, 14 Mar 2001 09:30:00 EST",
        "Wed, 14 Mar 2001 14:30:00 -0000",
        "Wed Mar 14 15:30:00 CET 2001",
        "Wed Mar 14 15:30:00 2001 +0100",
        "2001-03-14T15:30:00+01:00",
    ],
)
def test_date_header(save, date):
    path = save(f"From: a@x.org\nTo: b@x.org\nDate: {date}\n\nHi\n", "one.eml")
    assert list_events(path) == [("a", "b", datetime(2001, 3, 14, 14, 30))]


def build_post(author, number, month, extra=""):
    return (
        f"From {author} at x.org  Mon {month}  2 10:00:00 2020\n"
        f"From: {author} at x.org (Doe, {author})\nDate: 2 {month} 2020 10:00:00 +0000\n"
        f"{extra}Message-ID: <{number}@x.org>\n\nFrom here on\n\n"
    )


MARCH = build_post("ann", 1, "Mar") + build_post("Bo", 2, "Mar", "In-Reply-To: <1@x.org>\n")
APRIL = build_post("cy", 3, "Apr", "To: list at x.org\nReferences: <1@x.org>\n <2@x.org>\n")
APRIL += build_post("di", 4, "Apr", "In-Reply-To: <unknown@x.org>\n")


def test_mailman_replies(save, edges):
    expected = ["ann@x.org~bo@x.org", "bo@x.org~cy@x.org"]
    assert edges(APRIL + MARCH) == expected
    save(MARCH, "list/2020-March.txt")
    save(gzip.compress(MARCH.encode()), "list/2020-March.txt.gz")
    directory = save(gzip.compress(APRIL.encode()), "list/2020-April.txt.gz").parent
    graph = nb.read(directory)
    assert (edges(graph), graph.dropped.repeated) == (expected, 0)


def test_mailman_archive_in_the_monitor(save, tmp_path):
    for name, content, expected in (("March", MARCH, [1]), ("April", APRIL, [1, 1])):
        directory = save(content, f"list/2020-{name}.txt").parent
        timeline = nb.monitor(directory, every="1mo", store=tmp_path / "store")
        assert timeline.to_pandas()["n_edges"].tolist() == expected


def test_reply_in_an_ordinary_mailbox_keeps_its_recipients(edges):
    first = "From x\nFrom: ann@x.org\nMessage-ID: <1@x>\n\n"
    reply = "From x\nFrom: bo@x.org\nTo: cy@x.org\nIn-Reply-To: <1@x>\n\n"
    assert edges(first + reply) == ["bo@x.org~cy@x.org"]


POSTFIX = """\
Dec 31 23:50:00 mx dovecot: imap-login: Login: user=<ann>
Dec 31 23:50:00 mx postfix/smtp[9]: 0F0F0F: to=<early@x.org>, relay=x, status=sent (250 OK)
Dec 31 23:58:00 mx postfix/cleanup[7]: 1A2B3C: message-id=<one@x.org>
Dec 31 23:58:00 mx postfix/qmgr[8]: 1A2B3C: from=<Ann@x.org>, size=1, nrcpt=3 (queue active)
Dec 31 23:58:01 mx postfix/cleanup[7]: 4D5E6F: message-id=<one@x.org>
Dec 31 23:58:01 mx postfix/qmgr[8]: 4D5E6F: from=<Ann@x.org>, size=1, nrcpt=1 (queue active)
Dec 31 23:58:02 mx postfix/smtp[9]: 1A2B3C: to=<bo@x.org>, relay=filter, status=sent (as 4D5E6F)
Dec 31 23:58:03 mx postfix/lmtp[9]: 4D5E6F: to=<bo@x.org>, orig_to=<b@x.org>, status=sent (OK)
Dec 31 23:58:04 mx postfix/smtp[9]: 1A2B3C: to=<cy@x.org>, relay=x, status=deferred (busy)
Dec 31 23:58:05 mx postfix/smtp[9]: 1A2B3C: to=<gone@x.org>, relay=x, status=bounced (unknown)
Dec 31 23:58:06 mx postfix/qmgr[8]: 777777: from=<>, size=1, nrcpt=1 (queue active)
Dec 31 23:58:07 mx postfix/local[9]: 777777: to=<ann@x.org>, relay=local, status=sent (OK)
Jan  1 00:08:00 mx postfix/smtp[9]: 1A2B3C: to=<cy@x.org>, relay=x, status=sent (250 OK)
Jan  1 00:08:00 mx postfix/qmgr[8]: 1A2B3C: removed
Jan  2 09:00:00 mx postfix/qmgr[8]: 1A2B3C: from=<di@x.org>, size=1, nrcpt=1 (queue active)
Jan  2 09:00:01 mx postfix/smtp[9]: 1A2B3C: to=<bo@x.org>, relay=x, status=sent (250 OK)
"""


def list_expected(year):
    return [
        ("ann", "bo", datetime(year, 12, 31, 23, 58, 2)),
        ("ann", "cy", datetime(year + 1, 1, 1, 0, 8)),
        ("di", "bo", datetime(year + 1, 1, 2, 9, 0, 1)),
    ]


def save_log(save, content, modified=datetime(2021, 6, 1, tzinfo=UTC)):
    path = save(content, "mail.log")
    os.utime(path, (modified.timestamp(),) * 2)
    return path


def test_postfix_deliveries(save, caplog):
    path = save_log(save, POSTFIX)
    assert list_events(path) == list_events(path, format="postfix") == list_expected(2020)
    assert "1 recipient of bounces" in caplog.text
    assert "1 recipient of messages whose from= line" in caplog.text
    (events,) = read_events(path)
    assert events.messages[0] == events.messages[1] != events.messages[2]


def test_postfix_year(save, tmp_path):
    assert list_events(save_log(save, POSTFIX), year=2004) == list_expected(2004)
    path = save_log(save, POSTFIX, datetime(2021, 12, 30, tzinfo=UTC))
    assert list_events(path) == list_expected(2020)
    with zipfile.ZipFile(tmp_path / "logs.zip", "w") as archive:
        archive.writestr(zipfile.ZipInfo("mail.log", (2011, 1, 3, 0, 0, 0)), POSTFIX)
    assert list_events(tmp_path / "logs.zip") == list_expected(2010)


@pytest.mark.parametrize("line", ["-- Logs begin --", "Dec 31 23:00:00 mx last message repeated"])
def test_postfix_log_is_recognised_below_another_line(save, line):
    assert list_events(save_log(save, f"{line}\n{POSTFIX}")) == list_expected(2020)


def test_postfix_with_rfc_3339_timestamps(save):
    lines = [f"2021-03-14T09:30:00.5+01:00{line[15:]}" for line in POSTFIX.splitlines(True)[-2:]]
    assert list_events(save("".join(lines))) == [
        ("di", "bo", datetime(2021, 3, 14, 8, 30, 0, 500000))
    ]


def test_postfix_log_that_grows_and_rotates(save, tmp_path):
    def count_events(content):
        path = save_log(save, content)
        timeline = nb.monitor(path, every="1d", store=tmp_path / "store")
        assert not timeline.run.failures
        return timeline.to_pandas()["n_edges"].tolist()

    assert count_events(POSTFIX[:-45]) == [1, 1]
    assert count_events(POSTFIX) == [1, 1, 1]
    assert count_events("Jan  3 00:00:00 mx postfix/smtpd[9]: connect from x\n") == [1, 1, 1]
