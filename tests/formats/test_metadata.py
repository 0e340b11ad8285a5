import pandas as pd
import pytest

import nbdask as nb
from nbdask.formats.metadata import read_rows


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["0,5", "1,250"], [0.5, 1.25]),
        (["1,200.25", "−2"], [1200.25, -2]),
        (["1\u00a0200,25", "3"], [1200.25, 3]),
        (["#DIV/0!", "3"], [None, 3]),
        (["1,250", "3"], ["1,250", "3"]),
        (["007", "NA"], ["007", "NA"]),
        (["2001_01", "2001-03"], ["2001_01", "2001-03"]),
    ],
)
def test_a_column_is_numbers_where_every_cell_is_one_beyond_doubt(save, cells, expected):
    rows = read_rows(save("name;score\na;{}\nb;{}\n".format(*cells)), None)
    assert [rows[name]["score"] for name in "ab"] == expected


@pytest.mark.parametrize(
    "content",
    [
        'name,size,score\na,"4,941",0.5\nb,62,"1,200.75"\n',
        "name;size;score\na;4.941;0,5\nb;62;1.200,75\n",
        "name;size;score\na;4 941;0,5\nb;\uff16\uff12;1 200,75\n",
        "```\r\n|name|size|score|\r\n|---|---|---|\r\n|a|4941|0.5|\r\n|b|62|1200.75|\r\n```\r\n",
    ],
)
def test_one_column_shows_the_decimal_mark_of_the_others(save, content):
    expected = {"a": {"size": 4941, "score": 0.5}, "b": {"size": 62, "score": 1200.75}}
    assert repr(read_rows(save(content), None)) == repr(expected)


@pytest.mark.parametrize(
    ("content", "cause"),
    [('name,class\na,"x\nb,y\n', "quote opens"), ("name,class\n,x\n,y\n", "'name' is empty")],
)
def test_rows_are_not_lost_in_silence(save, content, cause):
    with pytest.raises(nb.InputError, match=cause):
        read_rows(save(content), None)


def test_a_missing_name_is_not_called_none():
    assert read_rows(pd.DataFrame({"name": ["a", None], "x": [1, 2]}), None) == {"a": {"x": 1}}
