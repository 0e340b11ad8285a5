"""The rules that choose the columns of a table, and the line that reports them."""

import random

import networkx as nx
import pytest
from click.testing import CliRunner

import nbdask as nb
from nbdask.cli import main
from nbdask.formats import read_events

GRAPH = nx.dodecahedral_graph()


def format_table(header, row):
    rows = [
        row.format(a=a, b=b, n=n, c=(a + b) % 20, layer=n // 16 + 1, time=n // 3 * 20)
        for n, (a, b) in enumerate(GRAPH.edges)
    ]
    return "\n".join([header, *rows, ""])


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("source,from,to", "db,p{a},p{b}"),
        ("source,sender,recipient", "SMTP,p{a},p{b}"),
        ("source,target,source_name,target_name", "p{a},p{b},A,B"),
        ("subject,predicate,object", "p{a},likes,p{b}"),
        ("head,relation,tail", "p{a},likes,p{b}"),
        ("year,winner,loser,ratio,at_home", "19{c},p{a},p{b},0.{n},true"),
        ("mentor,kind,year,pupil", "p{a},0.5,1990,p{b}"),
        ("start,end,n", "p{a},p{b},{c}"),
        ("V1,V2,V3", "p{a},p{b},{c}"),
        ("TF,Target,Mode", "p{a},p{b},up"),
        (",hero,friend", ",p{a},p{b}"),
        ("", "p{a},p{b},{c},2001-03-14"),
        ("", "2001-03-14,p{a},p{b}"),
        ("", "p{a},p{b},x{n};y{n}"),
        ("", "p{a}::p{b}::{c}"),
        ("from::to", "p{a}::p{b}"),
    ],
)
def test_unambiguous_tables(save, header, row):
    graph = nb.read(save(format_table(header, row)))
    expected = {frozenset((f"p{a}", f"p{b}")) for a, b in GRAPH.edges}
    assert set(map(frozenset, graph.labels[graph.edges].tolist())) == expected


@pytest.mark.parametrize(
    ("header", "row"),
    [
        ("compound,target,source", "c{a},t{b},ChEMBL"),
        ("ego,alter1,alter2,alter3", "p{a},p{b},p{c},p{n}"),
        ("ego,alter,alter2", "p{a},p{b},p{c}"),
        ("node1,node2,node3", "{a},{b},{c}"),
        ("Pupil,Best friend,Next friend", "p{a},p{b},p{c}"),
        ("buyer,seller,buyer_country,seller_country", "{a},{b},c{a},c{b}"),
        ("left,right,other", "{a},{b},{c}"),
        ("from_ip,to_ip,sender_name,recipient_name", "i{a},i{b},p{a},p{b}"),
        ("", "{layer} {a} {b} 1"),
        ("", "{time} {a} {b}"),
        ("", "1 {a} {b}"),
    ],
)
def test_ambiguous_tables_are_refused_with_their_column_names(save, header, row):
    with pytest.raises(nb.InputError, match="--columns SOURCE,TARGET") as caught:
        nb.read(save(format_table(header, row)))
    assert all(repr(name) in str(caught.value) for name in header.split(",") if name)


@pytest.mark.parametrize("prefix", ["{layer}", "{time}", "{n}", "friend"])
def test_a_leading_column_is_noticed_in_a_large_network(save, prefix):
    graph = nx.gnm_random_graph(3000, 9000, seed=0)
    pairs = random.Random(0).sample(list(graph.edges), 9000)
    rows = [
        f"{prefix.format(n=n, layer=n // 3000, time=n // 3 * 20)} {a} {b}"
        for n, (a, b) in enumerate(pairs)
    ]
    with pytest.raises(nb.InputError, match="--columns"):
        nb.read(save("\n".join(rows)))
    weighted = "".join(f"{a} {b} {n % 99}\n" for n, (a, b) in enumerate(pairs))
    assert nb.read(save(weighted)).n_edges == 9000


def test_names_that_look_like_fractions(edges):
    assert edges("1.1 1.2 5\n1.2 1.3 7\n") == ["1.1~1.2", "1.2~1.3"]


def test_an_unused_column_of_nodes_gets_a_note(save, caplog):
    assert nb.read(save(format_table("from,to,witness", "p{a},p{b},p{c}"))).n_edges == 30
    assert "'witness' holds nodes too" in caplog.text


def test_ipv6_addresses_are_not_split_at_double_colons(edges):
    assert edges("fe80::1 fe80::2\nfe80::2 fe80::3\n") == ["fe80::1~fe80::2", "fe80::2~fe80::3"]


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("time", ["0005", "2359"], ["00:05", "23:59"]),
        ("time", ["9.05", "15.30"], ["09:05", "15:30"]),
        ("time", ["9h05", "15h30"], ["09:05", "15:30"]),
        ("hour", ["0", "23"], ["00:00", "23:00"]),
        ("clock", ["12 AM", "3:15 p.m."], ["00:00", "15:15"]),
    ],
)
def test_a_time_of_day_is_joined_to_the_date(save, name, cells, expected):
    content = f"from,to,date,{name}\n" + "".join(f"a,b,2020-01-31,{cell}\n" for cell in cells)
    (events,) = read_events(save(content))
    assert [str(time)[11:16] for time in events.times] == expected


@pytest.mark.parametrize(
    ("names", "cells", "unused"),
    [("hour,minute", "9,30", "minute"), ("time", "75", "time"), ("time,tz", "9:30,CET", "tz")],
)
def test_an_unused_part_of_the_time_gets_a_note(save, caplog, names, cells, unused):
    list(read_events(save(f"from,to,date,{names}\na,b,2020-01-31,{cells}\n")))
    assert f"leave out the column '{unused}'" in caplog.text


@pytest.mark.parametrize("name", ["status_id", "postId", "ID"])
def test_an_id_is_never_the_time(save, name):
    with pytest.raises(nb.InputError, match="time column"):
        list(read_events(save(f"from,to,{name}\na,b,1450000000000000000\n")))


def test_commands_print_one_line_per_layout(save, tmp_path):
    for name, header in [("a", "from,to"), ("b", "from,to"), ("c", "u,v")]:
        save(format_table(header, "{a},{b}"), f"nets/{name}.csv")
    nets, store = tmp_path / "nets", tmp_path / "store"
    log = save(format_table("from,to,date", "{a},{b},2020-01-31"), "log.csv")
    graph_layouts = ["(source=from, target=to)", "(source=u, target=v)"]
    for arguments, expected in [
        (["compare", nets, "--store", store], graph_layouts),
        (["nearest", store, nets / "c.csv"], graph_layouts[1:]),
        (["embed", nets / "c.csv"], graph_layouts[1:]),
        (["monitor", log, "--store", tmp_path / "m"], ["(source=from, target=to, time=date)"]),
    ]:
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        lines = [line.partition(" as text with commas ")[2] for line in result.stderr.splitlines()]
        assert sorted(filter(None, lines)) == expected, result.stderr
