"""Cells that an export wrote in a form that could pass for something else."""

import networkx as nx
import pandas as pd
import pytest

import nbdask as nb
from nbdask.formats import read_events, text
from nbdask.formats.metadata import read_rows

PATH = ["ann~bob", "bob~cy"]


@pytest.mark.parametrize(
    "name",
    [
        "Crouching Tiger, Hidden Dragon",
        "10,000 BC",
        "Live @ The Roxy",
        "Live@Leeds",
        "https://x.org/@Ann.Lee/1,2",
        "Steins;Gate",
        "AC|DC",
        "[Untitled]",
        "two\nlines",
    ],
)
@pytest.mark.parametrize("header", ["source,target", "person,film"])
def test_a_date_column_changes_no_name(save, header, name):
    plain = save(f'{header}\nAnn,"{name}"\nBob,Up\n', "plain.csv")
    dated = save(f'{header},date\nAnn,"{name}",2020-01-31\nBob,Up,2020-01-31\n', "dated.csv")
    assert set(nb.read(plain).labels) == set(nb.read(dated).labels) == {"Ann", "Bob", "Up", name}


def test_any_column_of_a_log_may_list_addresses_or_known_names(edges):
    header = "source,target,time\n"
    assert edges(header + "A@x.org,B@x.org; Cy <C@x.org>,1\n") == [
        "a@x.org~b@x.org",
        "a@x.org~c@x.org",
    ]
    assert edges(header + "bob,ann;cy,1\nann,bob,2\ncy,bob,3\n") == PATH


@pytest.mark.parametrize("cell", ["[2, 3]", "[2.0, nan, 3.0]", "[2 3]", "['2', None, '3']"])
def test_a_list_of_ids_with_missing_values(edges, cell):
    assert edges(f'sender,recipients,time\n1,"{cell}",1\n') == ["1~2", "1~3"]


@pytest.mark.parametrize(
    "content",
    [
        "| hero | friend |\n|:-----|-------:|\n| ann | bob |\n| bob | cy |\n",
        "|from|to|\n|-|-|\n|ann|bob|\n|bob|cy|\n",
        " hero | friend\n------+-------\n ann  | bob\n bob  | cy\n(2 rows)\n\n",
        "+---+---+\n| a | b |\n+---+---+\n|ann|bob|\n|bob|cy |\n+---+---+\n2 rows in set (0 sec)\n",
        "from to\n---- ---\nann bob\nbob cy\n\n(2 rows affected)\n",
        "from,to\nann,bob\n\ufeffFrom,To\nbob,cy\n",
        "ann\tbob\nbob\tcy\ncy\t\\N\n\\N\tann\n",
        '"from","to"\n"ann","bob"\n"bob","cy"\n"cy",NA\n',
    ],
)
def test_rules_footers_second_headers_and_nulls_are_no_edges(edges, content):
    assert edges(content) == PATH


def test_a_second_header_with_other_names_is_refused(edges):
    with pytest.raises(nb.InputError, match=r"'Source', 'Target' may be a second header"):
        edges("from,to\nann,bob\nSource,Target\nbob,cy\n")


def test_nulls_keep_labels_whole_and_rows_aligned(save, caplog):
    graph = nb.read(save("from,to,weight\n\\N,1,9\n1,2,1\n2,3,9\n"), min_weight=5)
    assert graph.labels[graph.edges].tolist() == [[2, 3]]
    assert "skipped 1 row whose source or target is null" in caplog.text
    (events,) = read_events(save("from,to,time\n\\N,1,5\n1,\\N,6\n1,2,7\n"))
    assert (events.labels.tolist(), events.times.tolist()) == (["1", "2"], [7])


def test_a_quoted_na_is_a_name(edges, caplog):
    assert edges('"from","to"\n"ZA","NA"\n') == ["NA~ZA"]
    assert "took 'NA' for a name" in caplog.text


@pytest.mark.parametrize("cell", ["4.15556E+11", "1.3710123456789012e+18", "9007199254740994.0"])
def test_rounded_ids_get_a_note(save, caplog, cell):
    nb.read(save("from,to\n" + "1,2\n" * 200 + f"2,{cell}\n"))
    assert f"'{cell}' were rounded" in caplog.text


@pytest.mark.parametrize(
    "words", [("False", "True"), ("FALSE", "TRUE"), ("no", "yes"), (False, True)]
)
def test_a_melted_matrix_of_booleans(save, words):
    graph = nx.cycle_graph(12)
    rows = [(a, b, words[graph.has_edge(a, b)]) for a in graph for b in graph]
    frame = pd.DataFrame(rows, columns=["source", "target", "linked"]).assign(study="x")
    for table in (frame, save(frame.to_csv(index=False))):
        with pytest.raises(nb.InputError, match="complete graph"):
            nb.read(table)
        assert nb.read(table, min_weight=1).n_edges == 12


@pytest.mark.parametrize(
    ("delimiter", "cells", "is_ambiguous"),
    [
        (";", ["2.345", "1.001"], True),
        ("\t", ["2.500", "700"], True),
        (";", ["2.500", "0.750"], False),
        (",", ["2.500", "1.250"], False),
        (",", ["2.345", "7"], False),
    ],
)
def test_a_point_that_may_mark_thousands(save, delimiter, cells, is_ambiguous):
    path = save("from,to,weight\na,b,{}\nb,c,{}\n".format(*cells).replace(",", delimiter))
    assert read_rows(path, None)["a"]["weight"] == (cells[0] if is_ambiguous else float(cells[0]))
    assert nb.read(path).n_edges == 2
    if is_ambiguous:
        with pytest.raises(nb.InputError, match="fraction or thousands"):
            nb.read(path, min_weight=100)
    else:
        assert nb.read(path, min_weight=100).n_edges == 0


@pytest.mark.parametrize(
    ("time", "expected"),
    [
        ("1/31/2020, 9:30\u202fPM", ("2020-01-31T21:30", "local")),
        ("31-Jan-20 21:30", ("2020-01-31T21:30", "local")),
        ("31.01.20 21:30", ("2020-01-31T21:30", "local")),
        ("31/01/99 21:30", ("1999-01-31T21:30", "local")),
        ("[31/Jan/2020:21:30:00 -0100]", ("2020-01-31T22:30", "utc")),
        ("2020-07-31 21:30:00 CEST", ("2020-07-31T19:30", "utc")),
        ("1/31/2020 9:30 PM PST", ("2020-02-01T05:30", "utc")),
    ],
)
def test_time_forms(save, time, expected):
    (events,) = read_events(save(f'from,to,time\na,b,"{time}"\n'))
    assert (str(events.times[0])[:16], events.clock) == expected


@pytest.mark.parametrize("dates", [["20/01/31"], ["12-12-30", "13-01-02", "13-01-03"]])
def test_a_two_digit_year_that_may_come_first_is_refused(save, dates):
    path = save("from,to,time\n" + "".join(f"a,b,{date}\n" for date in dates))
    with pytest.raises(nb.InputError, match=r"may start with its year.*--day-first"):
        list(read_events(path))
    assert len(next(read_events(path, day_first=True))) == len(dates)


@pytest.mark.parametrize("node_count", [3, 5, 150])
def test_a_matrix_with_its_row_names_last_or_a_column_of_remarks(save, caplog, node_count):
    graph = nx.relabel_nodes(nx.cycle_graph(node_count), "n{}".format)
    frame = nx.to_pandas_adjacency(graph, dtype=int)
    names_last = frame.assign(**{"": frame.index}).to_csv(index=False)
    for content in (names_last, frame.assign(remark="checked").to_csv()):
        assert nx.utils.edges_equal(nb.read(save(content)).to_networkx().edges, graph.edges)
    assert "skipped the columns of text 'remark'" in caplog.text


def test_konect_removals(save, edges):
    rows = "2 3 -1 40\n1 2 +1 10\n3 2 1 20\n1 3 1 10\n3 1 -1 20\n1 3 1 30\n"
    assert edges("% sym dynamic\n" + rows) == ["1~2", "1~3"]
    assert (
        edges("% asym dynamic\n" + rows) == edges("% sym signed\n" + rows) == ["1~2", "1~3", "2~3"]
    )
    assert len(next(read_events(save("% sym dynamic\n" + rows)))) == 4


def test_a_quoted_cell_longer_than_the_sample(edges, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 2**16)
    body = "one of many lines, in a long thread\n" * 20_000
    assert edges(f'from,to,body\nann,bob,"{body}"\nbob,cy,hi\n') == PATH
