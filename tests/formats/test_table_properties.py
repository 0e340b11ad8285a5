"""Round trips through delimited text, and bounds on the work that any text can cause."""

import csv
import importlib
import io
import pkgutil
import re
import time
from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import nbdask as nb
from nbdask.formats import read_events, tabular, text
from nbdask.formats.metadata import read_rows
from nbdask.formats.tabular.rows import split_rows

SETTINGS = settings(
    derandomize=True, max_examples=120, deadline=None, database=None,
    suppress_health_check=list(HealthCheck),
)  # fmt: skip
DELIMITERS = st.sampled_from("\t,;|")
CELLS = st.text('ab7é東 ,;|"\n#@-', max_size=6).map("x{}x".format)
FRAGMENTS = [
    *'\t\n\r ,;|:"\'#%@<>[](){}-=.\\\0é\ufeff', "::", "\n", "\n", "1", "2", "0.5", "1e+99", "a",
    "\\N", "from,to,time\n", "a,b,", "1 2\n", "2001-03-14", "3/4/01", " 9:30", "a@x.org", "---",
    "% sym dynamic\n", "-1", "source\ttarget\n", "date,hour", "#Fields: ", "9" * 30, "true",
    "NA", "None",
]  # fmt: skip
NOISE = st.lists(st.sampled_from(FRAGMENTS), max_size=40).map("".join)
MODULES = [
    *(f"tabular.{module.name}" for module in pkgutil.iter_modules(tabular.__path__)),
    "delimited", "edges", "events", "logfile", "metadata", "text", "times",
]  # fmt: skip
REPEATED_UNITS = [*'1a \t,"(<@-.', "1,", "1 ", "a@", "{'", "'a',", "1.", "a,", " 1,1", "--"]


def write_csv(rows, delimiter, quoting=csv.QUOTE_MINIMAL):
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, quoting=quoting).writerows(rows)
    return buffer.getvalue()


@SETTINGS
@given(
    st.lists(st.lists(CELLS, min_size=1, max_size=4), min_size=1), DELIMITERS, st.integers(1, 40)
)
def test_the_tokenizer_inverts_the_csv_writer(rows, delimiter, block_size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "BLOCK_BYTES", block_size)
        blocks = text.text_blocks(io.BytesIO(write_csv(rows, delimiter).encode()))
        assert [row for part in split_rows(blocks, delimiter) for row in part.lists()] == rows


@SETTINGS
@given(
    st.lists(st.tuples(CELLS, CELLS), min_size=1), DELIMITERS, st.sampled_from(["utf-8", "utf-16"])
)
def test_edge_list_round_trip(save, pairs, delimiter, encoding):
    pairs = [[name.replace("\n", " ") for name in pair] for pair in pairs]
    content = write_csv([("source", "target"), *pairs], delimiter, csv.QUOTE_ALL)
    graph = nb.read(save(content.encode(encoding)), columns="source,target")
    expected = {frozenset(pair) for pair in pairs if pair[0] != pair[1]}
    assert set(map(frozenset, graph.labels[graph.edges].tolist())) == expected


@SETTINGS
@given(
    st.lists(st.datetimes(datetime(1970, 1, 1), datetime(2068, 1, 1)), min_size=1),
    st.sampled_from(["%Y-%m-%d %H:%M", "%d.%m.%y %H:%M", "%d-%b-%y %I:%M %p", "%d/%m/%Y,%H%M"]),
)
def test_time_round_trip(save, times, form):
    header = "from,to,date,time\n" if "," in form else "from,to,date\n"
    path = save(header + "".join(f"a,b,{moment:{form}}\n" for moment in times))
    (events,) = read_events(path, day_first=True)
    assert events.times.tolist() == [moment.replace(second=0, microsecond=0) for moment in times]


def check_noise(path):
    """Each reader gives a result or an error of our own."""
    readers = [
        nb.read,
        lambda path: nb.read(path, min_weight=1),
        lambda path: list(read_events(path)),
        lambda path: read_rows(path, None),
    ]
    for read in readers:
        try:
            read(path)
        except nb.NbdaskError as error:
            message = str(error)
        else:
            continue
        assert "\n" not in message


@SETTINGS
@given(NOISE)
def test_noise_gives_a_result_or_a_one_line_error(save, content):
    check_noise(save(content))


@pytest.mark.parametrize("module_name", MODULES)
def test_no_regular_expression_is_slower_than_linear(module_name):
    """Quadratic time on 20,000 repeats takes seconds, and linear time milliseconds."""
    module = importlib.import_module(f"nbdask.formats.{module_name}")
    for name, pattern in vars(module).items():
        if isinstance(pattern, re.Pattern) and isinstance(pattern.pattern, str):
            for unit in REPEATED_UNITS:
                for subject in (unit * 20_000 + "!", f"[{unit * 20_000}!]"):
                    start = time.process_time()
                    pattern.fullmatch(subject)
                    assert time.process_time() - start < 0.3, (name, unit)


@pytest.mark.parametrize("unit", REPEATED_UNITS)
def test_long_repetitive_cells_take_linear_time(save, unit):
    check_noise(save("from,to,time\na,b,2001-03-14 9:30\n"))  # Loads the kernels.
    cell = (unit * 20_000).replace('"', '""')
    start = time.process_time()
    for content in (
        f'from,to,time\n"{cell}@","[{cell}@!]",1\n',
        f'from,to,date,weight\na,b,"2001 {cell}!","{{{cell}!"\n',
        f"{cell}! {cell}!\n{cell}!,b\n",
    ):
        check_noise(save(content))
    assert time.process_time() - start < 5
