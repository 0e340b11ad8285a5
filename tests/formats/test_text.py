"""Text encodings, in every reader that decodes text."""

import io
import json

import networkx as nx
import pytest
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

import nbdask as nb
from nbdask.cli import main
from nbdask.formats import ReadOptions, discover, read_events, text
from nbdask.formats.logfile import LogFile
from nbdask.formats.metadata import read_rows

NAMES = ["Hélène", "Muñoz", "Søren"]
EDGE_LIST = "source,target\r\nMuñoz,Hélène\r\nHélène,Søren\r\n"
ENCODERS = {
    "utf-8": str.encode,
    "utf-8 with mark": lambda content: content.encode("utf-8-sig"),
    "utf-16le": lambda content: ("\ufeff" + content).encode("utf-16le"),
    "utf-16be": lambda content: ("\ufeff" + content).encode("utf-16be"),
    "windows-1252": lambda content: content.encode("cp1252"),
}
GRAPH = nx.path_graph(NAMES)


@pytest.mark.parametrize("encoding", ENCODERS)
@pytest.mark.parametrize(
    "content",
    [
        EDGE_LIST,
        json.dumps(nx.node_link_data(GRAPH), ensure_ascii=False),
        "\n".join(nx.generate_pajek(GRAPH)),
    ],
    ids=["csv", "json", "pajek"],
)
def test_default_encodings(save, content, encoding):
    assert nb.read(save(ENCODERS[encoding](content))).labels.tolist() == NAMES


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(
    st.text(st.characters(codec="utf-8", exclude_characters="\0\r\ufeff")),
    st.sampled_from(["utf-8", "utf-8 with mark", "utf-16le", "utf-16be"]),
    st.integers(1, 9),
)
def test_unicode_round_trip_at_any_block_size(content, encoding, block_size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_BYTES", block_size)
        stream = io.BytesIO(ENCODERS[encoding](content))
        assert "".join(text.text_blocks(stream)) == text.whole_text(stream) == content


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_first_non_ascii_byte_in_a_late_block(save, monkeypatch, encoding):
    monkeypatch.setattr(text, "BLOCK_BYTES", 64)
    content = "source,target\n" + "a,b\n" * 5000 + "b,Muñoz\n"
    assert nb.read(save(content.encode(encoding))).labels.tolist() == ["Muñoz", "a", "b"]


@pytest.mark.parametrize(
    ("content", "line"),
    [
        ("é b\r".encode() + b"b \xe9\r", 2),
        (b"a b\r\nb \x81\r\n", 2),
        ("a b\n".encode("utf-16le"), 1),
        ("a b\nb c\n".encode("utf-16") + b"c", 3),
    ],
)
def test_undecodable_text_names_the_line_and_the_option(save, content, line):
    with pytest.raises(nb.InputError, match=f"line {line}:.*--encoding"):
        nb.read(save(content))


@pytest.mark.parametrize("encoding", ["cp1251", "shift_jis", "utf-16le", "utf-32"])
def test_encoding_option(save, encoding):
    path = save("from,to,time\n{},{},1\n".format("Юлия", "Яш").encode(encoding))
    assert nb.read(path, encoding=encoding).labels.tolist() == ["Юлия", "Яш"]
    assert next(read_events(path, encoding=encoding)).labels.tolist() == ["Юлия", "Яш"]
    assert read_rows(path, None, encoding) == {"Юлия": {"to": "Яш", "time": 1}}


@pytest.mark.parametrize("encoding", ["klingon", "hex", 5])
def test_unknown_encoding(save, encoding):
    with pytest.raises(nb.InputError, match=r"--encoding .* is unknown"):
        nb.read(save(EDGE_LIST), encoding=encoding)


def test_info_names_an_encoding_other_than_utf8(save):
    result = CliRunner().invoke(main, ["info", str(save(EDGE_LIST.encode("cp1252")))])
    assert "text with commas, windows-1252" in result.stdout


def test_concatenated_files_keep_no_byte_order_mark(save):
    assert nb.read(save(EDGE_LIST.encode("utf-8-sig") * 2)).labels.tolist() == NAMES


@pytest.mark.parametrize("encoding", ENCODERS)
def test_every_prefix_of_a_growing_log_has_the_same_complete_rows(save, encoding):
    header, row = "from,to,time\r\n", "Muñoz,Hélène,2001-03-14\r\n"
    content = ENCODERS[encoding](header + "a,b,2001-03-14\r\n" + row * 2)
    start = len(ENCODERS[encoding](header + "a,b,2001-03-14\r\n"))
    for size in range(start, len(content) + 1):
        (source,) = discover(save(content[:size]), ReadOptions()).sources
        with LogFile.open(source, ReadOptions()) as file:
            parts = list(file.read_events(None, lambda: None))
            assert not file.bad_rows.rows
        assert {name for part in parts for name in part.labels} <= {"a", "b", *NAMES}
    assert sum(map(len, parts)) == 3


def test_monitor_takes_the_encoding(save, tmp_path):
    rows = "".join(f"{name},Яш,2001-03-14\n" for name in ("Юлия", "ЮЛИЯ"))
    path = save(f"from,to,time\n{rows}".encode("cp1251"))
    arguments = ["monitor", str(path), "--store", str(tmp_path / "s"), "--encoding", "cp1251"]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    assert "'Юлия'" in result.stderr
