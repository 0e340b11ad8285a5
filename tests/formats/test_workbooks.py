import io
import zipfile
from datetime import date, datetime

import networkx as nx
import openpyxl
import pytest

import nbdask as nb
from nbdask.formats import read_events
from nbdask.formats.metadata import read_rows

TRIANGLE = [["source", "target"], ["a", "b"], ["b", "c"], ["c", "a"]]


def build_workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
    book.save(buffer := io.BytesIO())
    return buffer.getvalue()


def replace_in_sheet(content, old, new):
    with zipfile.ZipFile(io.BytesIO(content)) as source:
        with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as target:
            for name in source.namelist():
                data = source.read(name)
                if name.endswith("sheet1.xml"):
                    assert old in data
                    data = data.replace(old, new)
                target.writestr(name, data)
        return buffer.getvalue()


def test_cells_keep_their_text(edges):
    rows = [["from", "to"], ["#cats", 'say "hi"'], ["Low, Ken", "a;b"], ["007", 7], ["Zoë", "C#"]]
    expected = ['#cats~say "hi"', "007~7", "C#~Zoë", "Low, Ken~a;b"]
    assert edges(build_workbook(one=rows), "net.xlsx") == expected


@pytest.mark.parametrize("name", ["net.xlsx", "NET.XLSM", "download"])
def test_title_and_empty_rows_and_columns_are_skipped(edges, name):
    rows = [[None, "Survey of 2020"], [], *([None, a, None, b] for a, b in TRIANGLE)]
    assert edges(build_workbook(one=rows), name) == ["a~b", "a~c", "b~c"]


@pytest.mark.parametrize(("mark", "blank"), [(1, 0), (1, None), ("x", None), (True, False)])
def test_matrix_sheet(edges, mark, blank):
    graph = nx.relabel_nodes(nx.karate_club_graph(), lambda node: f"n{node}")
    rows = [[a, *(mark if graph.has_edge(a, b) else blank for b in graph)] for a in graph]
    content = build_workbook(one=[[None, *graph], *rows])
    assert edges(content, "net.xlsx") == sorted("~".join(sorted(edge)) for edge in graph.edges)


def test_text_with_the_suffix_of_a_workbook(edges):
    assert edges("ann,bo\nbo,cy\n", "net.xlsx") == ["ann~bo", "bo~cy"]


def test_sheet_selection(edges):
    other = [["source", "target"], ["x", "y"]]
    content = build_workbook(first=TRIANGLE, second=other)
    with pytest.raises(nb.InputError, match="--sheet with one of 'first', 'second'"):
        edges(content, "net.xlsx")
    with pytest.raises(nb.InputError, match="no sheet is called 'third'"):
        edges(content, "net.xlsx", sheet="third")
    assert edges(content, "net.xlsx", sheet="Second") == ["x~y"]
    assert edges(build_workbook(empty=[], hidden=TRIANGLE, data=other), "net.xlsx") == ["x~y"]


def test_nodexl_template(save, edges):
    header = ["Vertex 1", "Vertex 2", "Color", "Width", "Visibility", "ID"]
    header += ["Add Your Own Columns Here", "Edge Weight", "Relationship Date (UTC)"]
    rows = [[None, None, "Visual Properties", None, None, "Do Not Edit", "Other Columns"], header]
    rows += [
        [a, b, "Red", 1.5, None, 3 + day, None, day, datetime(2020, 3, day, 9)]
        for day, (a, b) in enumerate(TRIANGLE[1:], 1)
    ]
    rows.append([None] * 5 + [7])
    content = build_workbook(Edges=rows, Vertices=[["Vertex"], ["a"], ["b"]])
    assert edges(content, "net.xlsx") == ["a~b", "a~c", "b~c"]
    assert edges(content, "net.xlsx", min_weight=3) == ["a~c"]
    (events,) = read_events(save(content, "net.xlsx"))
    assert events.times.tolist() == [datetime(2020, 3, day, 9) for day in (1, 2, 3)]


def test_log_sheet_in_the_monitor(save, tmp_path):
    times = [datetime(2021, 3, 1), datetime(2021, 3, 1, 9, 30), datetime(2021, 3, 2, 23, 59)]
    rows = [[*pair, time] for pair, time in zip(TRIANGLE[1:], times, strict=True)]
    content = build_workbook(notes=[["Exported"]], log=[["from", "to", "date"], *rows])
    path = save(content, "log.xlsx")
    (events,) = read_events(path, sheet="log")
    assert events.times.tolist() == times
    timeline = nb.monitor(path, every="1d", sheet="log", store=tmp_path / "store")
    assert timeline.to_pandas()["n_edges"].tolist() == [2, 1]


def test_metadata_sheet(save):
    rows = [["name", "size", "class", "day"], ["one", 1.125, "société", date(2020, 1, 2)]]
    path = save(build_workbook(Edges=TRIANGLE, graphs=rows), "table.xlsx")
    expected = {"one": {"size": 1.125, "class": "société", "day": "2020-01-02"}}
    assert read_rows(path, None, sheet="graphs") == expected
    with pytest.raises(nb.InputError, match="--sheet"):
        read_rows(path, None)


def test_errors_give_the_row_number(edges):
    with pytest.raises(nb.InputError, match="line 7: the source is empty"):
        edges(build_workbook(one=[[], *TRIANGLE, [], [None, "d"]]), "net.xlsx")


@pytest.mark.parametrize("declared", [b"A1", b"A1:XFD1048576"])
def test_declared_range_is_ignored(edges, declared):
    content = replace_in_sheet(build_workbook(one=TRIANGLE), b"A1:B4", declared)
    assert edges(content, "net.xlsx") == ["a~b", "a~c", "b~c"]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (b'<row r="4"', b'<row r="4000000000000"', "row number"),
        (b"<worksheet", b'<!DOCTYPE w [<!ENTITY e "x">]><worksheet', "not a valid workbook"),
    ],
)
def test_malformed_sheet_is_refused(edges, old, new, cause):
    with pytest.raises(nb.InputError, match=cause):
        edges(replace_in_sheet(build_workbook(one=TRIANGLE), old, new), "net.xlsx")
