"""Small inputs shaped like real exports, which earlier readers misread or refused."""

import csv
import json
import re
import subprocess
import sys

import pytest
from click.testing import CliRunner

import nbdask as nb
from nbdask.cli import main
from nbdask.formats import read_events
from nbdask.formats.metadata import read_rows

KARATE, MISERABLES = [(34, 78)], [(77, 254)]
SIZES = {
    "movielens.csv": [(8, 15)],
    "movies_dated.csv": [(8, 15)],
    "urls_dated.csv": [(6, 9)],
    "ids_list_nan.csv": [(3, 3)],
    "semi_attr_nohdr.csv": [(9, 7)],
    "cat_two_boms.csv": MISERABLES,
    "markdown.txt": MISERABLES,
    "sqlcmd_nocount.csv": MISERABLES,
    "null_pg.tsv": MISERABLES,
    "float_ids.csv": KARATE,
    "mentions_none.csv": [(4, 4)],
    "body10000.csv": [(22, 21)],
    "psql.txt": KARATE,
    "excel_cp1252.csv": MISERABLES,
    "excel_unicode_text.txt": MISERABLES,
    "latin1_comment.txt": KARATE,
    "exchange-MSGTRK.log": [(4, 5)],
    "o365-trace.csv": [(5, 7)],
    "ml_events.csv": [(5, 7)],
    "triples.tsv": [(12, 6)],
    "string-export.tsv": [(5, 4)],
    "r-missing-NA.csv": [(4, 3)],
    "string-export-13-columns.tsv": [(5, 7)],
    "biogrid.tab2.txt": [(5, 7)],
    "mitab25.txt": [(5, 7)],
    "mail-cp1252.csv": [(3, 3)],
    "edges-utf16.txt": [(3, 3)],
    "newline-names.csv": [(3, 3)],
    "ratings.dat": [(5, 5)],
    "m_margins.csv": KARATE,
    "m_total_lower.csv": KARATE,
    "m_x.csv": KARATE,
    "guess.gdf": KARATE,
    "book.xlsx": [(3, 3)],
    "edges.xlsx": [(5, 7)],
    "two-relations.paj": [(3, 2), (3, 1)],
    "ogb": [(3, 3), (4, 4)],
    "adjacency.mat": [(6, 6)],
    "stack.npy": [(6, 6), (6, 9), (6, 6)],
    "nan-region.csv": [(6, 6)],
    "pipermail-2020-March.txt": [(3, 3)],
    "small.dot": [(4, 4)],
}
"""The nodes and edges of each graph that `info` reports."""
ERRORS = {
    "provenance.csv": "'drug', 'target', 'source'.*--columns",
    "survey_friend123.csv": "'friend3'.*--columns",
    "survey_choice.csv": "'Third choice'.*--columns",
    "layer_first.edges": "--columns",
    "layers_first.edges": "--columns",
    "time_first.dat": "--columns",
    "m_melted_bool.csv": "complete graph.*--min-weight",
    "w_de.csv": "'1.250' may be a fraction or thousands",
    "c_tweet.csv": "time column.*--columns",
    "t_yy_one_day.csv": "may start with its year",
}
NOTES = {"excel_mangled_ids.csv": "'1.23457E+18' were rounded"}
TIMES = {
    "c_hhmm.csv": ("2021-03-14T09:30", "local"),
    "c_hour.csv": ("2021-03-14T15:00", "local"),
    "c_ampm.csv": ("2021-03-14T15:00", "local"),
    "c_dottime.csv": ("2021-03-14T15:30", "local"),
    "t_nnbsp.csv": ("2021-03-14T15:00", "local"),
    "t_iso_cet.csv": ("2021-03-14T08:30", "utc"),
    "t_apache.csv": ("2021-03-14T08:30", "utc"),
}
LABELS = {
    "venues_dated.csv": {"Jazz @ Lincoln Center"},
    "urls_dated.csv": {"https://medium.com/@Ann/post-1", "https://x.org/a?ids=1,2"},
    "names_cp1252.csv": {"Hélène", "Muñoz", "Søren"},
}
METADATA = {"m_de.csv": {"size": "1.250"}, "meta_cp1252.csv": {"class": "société"}}
METADATA_WORKBOOK, OVERSIZED_MATRIX = "book.xlsx", "rect_99m.mtx"
DYNAMIC_GEXF, POSTFIX_LOG = "spells.gexf", "postfix-mail.log"


@pytest.fixture
def directory(shared):
    if not (path := shared / "data/failing").is_dir():
        pytest.skip("the inputs that earlier readers failed on are not beside the checkout")
    return path


@pytest.fixture
def commands(directory):
    with (directory / "expected.tsv").open() as stream:
        rows = csv.DictReader(stream, delimiter="\t", quoting=csv.QUOTE_NONE)
        return {row["file"]: row["command"].partition(";")[0].split() for row in rows}


def run_info(path, command):
    return CliRunner().invoke(main, [*command, "--json", str(path)], catch_exceptions=False)


@pytest.mark.parametrize("name", SIZES)
def test_sizes(directory, commands, name):
    result = run_info(directory / name, commands[name])
    assert result.exit_code == 0, result.stderr
    assert [(row["n_nodes"], row["n_edges"]) for row in json.loads(result.stdout)] == SIZES[name]


@pytest.mark.parametrize("name", ERRORS)
def test_ambiguous_inputs_are_refused(directory, commands, name):
    if commands[name] == ["read_events"]:
        with pytest.raises(nb.InputError, match=ERRORS[name]):
            list(read_events(directory / name))
    else:
        result = run_info(directory / name, commands[name])
        assert result.exit_code == 2
        assert re.search(ERRORS[name], result.stderr)


@pytest.mark.parametrize("name", NOTES)
def test_notes(directory, commands, name):
    assert NOTES[name] in run_info(directory / name, commands[name]).stderr


@pytest.mark.parametrize("name", TIMES)
def test_times(directory, name):
    (events,) = read_events(directory / name)
    assert {(str(time)[:16], events.clock) for time in events.times} == {TIMES[name]}


@pytest.mark.parametrize("name", LABELS)
def test_labels(directory, name):
    assert LABELS[name] <= set(nb.read(directory / name).labels)


@pytest.mark.parametrize("name", METADATA)
def test_metadata(directory, name):
    assert read_rows(directory / name, None)["karate"] == METADATA[name]


def test_metadata_workbook(directory):
    assert read_rows(directory / METADATA_WORKBOOK, None)["a"] == {"target": "b"}


def test_oversized_matrix_under_a_memory_cap(directory):
    command = [sys.executable, "-m", "nbdask", "info", "--json", directory / OVERSIZED_MATRIX]
    output = subprocess.check_output(["prlimit", "--as=2500000000", *command])
    assert [row["n_edges"] for row in json.loads(output)] == [3]


def test_dynamic_gexf(directory, tmp_path):
    timeline = nb.monitor(directory / DYNAMIC_GEXF, every="1mo", store=tmp_path / "store")
    assert timeline.to_pandas()["n_edges"].tolist() == [1, 1, 1]


def test_postfix_log(directory):
    (events,) = read_events(directory / POSTFIX_LOG, format="postfix", year=2020)
    senders, recipients = events.labels[events.sources], events.labels[events.targets]
    assert list(
        zip(senders, recipients, events.times.astype("M8[s]").astype(str), strict=True)
    ) == [
        ("ann@corp.example", "bob@corp.example", "2020-03-02T09:00:02"),
        ("cy@corp.example", "ann@corp.example", "2020-03-02T09:05:02"),
    ]


def test_every_input_has_a_test(commands):
    others = [OVERSIZED_MATRIX, DYNAMIC_GEXF, POSTFIX_LOG]
    assert {*SIZES, *ERRORS, *NOTES, *TIMES, *LABELS, *METADATA, *others} == commands.keys()
