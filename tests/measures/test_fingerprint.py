"""A stored result of a user's measure is served only to the code that computed it."""

import os
import subprocess
import sys
from dataclasses import dataclass

import networkx as nx
import numpy as np
import pytest

import nbdask as nb
from nbdask.measures import NBD, measure_of, resolve_measure

CELL = """
import dataclasses, functools, logging, threading
import numpy as np, nbdask as nb

POWER, WEIGHTS, KINDS = 1, np.ones(2000), {"a", "b", "c", "d"}
TABLE, LOCK, LOG = {"shift": 0}, threading.Lock(), logging.getLogger("mine")

class Scaler:
    def __init__(self):
        self.factor = 1
    def apply(self, value):
        return value * self.factor + 0.0

SCALER = Scaler()

@functools.cache
def raised(value, extra=0):
    return raised(-value) if value < 0 else value**POWER + extra

def adding(amount):
    return lambda value: value + amount

add = adding(0)

@dataclasses.dataclass(frozen=True)
class Mine(nb.Measure):
    name = "mine"
    offset = 0

    @property
    def more(self):
        return 0 + self.offset

    def describe(self, graph):  # A comment.
        with LOCK:
            LOG.debug("%s", KINDS)
        total = sum(add(raised(int(degree))) for degree in graph.degrees) + TABLE["shift"]
        return nb.Description(np.array([SCALER.apply(total + self.more) * WEIGHTS[1000]]))

    def compare(self, first, second):
        return float(abs(first.values[0] - second.values[0]))

    def compare_seconds(self, n_values):
        return 1e-6
"""
GRAPHS = {"ring": nx.cycle_graph(5), "clique": nx.complete_graph(5)}


def run_cell(text):
    space = {"__name__": "__main__"}
    exec(compile(text, "<cell>", "exec"), space)
    return space


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("in graph.degrees)", "in graph.degrees[1:])"),
        ("KINDS = 1,", "KINDS = 2,"),
        ("value**POWER", "value * 2**POWER"),
        ("extra=0", "extra=1"),
        ("adding(0)", "adding(1)"),
        ('"shift": 0', '"shift": 1'),
        ("offset = 0", "offset = 1"),
        ("return 0 +", "return 1 +"),
        ("self.factor = 1", "self.factor = 2"),
        ("+ 0.0", "+ 0.5"),
        ("add = ", "WEIGHTS[1000] = 2\nadd = "),
    ],
)
def test_any_edit_that_reaches_describe_changes_both_recipes(old, new):
    assert CELL.count(old) == 1
    before, after = (run_cell(text)["Mine"]() for text in (CELL, CELL.replace(old, new)))
    assert before.description_recipe != after.description_recipe
    assert before.distance_recipe != after.distance_recipe


def test_a_corpus_computes_again_just_what_an_edit_changes(tmp_path):
    corpus = nb.Corpus(tmp_path)

    def run(text):
        distance = corpus.compare(GRAPHS, run_cell(text)["Mine"]())["ring", "clique"]
        return distance, corpus.last_run.described, corpus.last_run.compared

    assert run(CELL) == (10, 2, 1)
    assert run("\n\n" + CELL.replace("A comment", "Another").replace("1e-6", "1e-5")) == (10, 0, 0)
    assert run(CELL.replace("return float(", "return 3 * float(")) == (30, 0, 1)
    assert run(CELL.replace("KINDS = 1,", "KINDS = 2,")) == (60, 2, 1)
    assert run(CELL) == (10, 0, 0)


def test_one_instance_follows_a_value_that_changes_between_calls(tmp_path):
    space, corpus = run_cell(CELL), nb.Corpus(tmp_path)
    measure = space["Mine"]()
    assert corpus.compare(GRAPHS, measure)["ring", "clique"] == 10
    assert corpus.nearest("ring", 1, measure)["distance"].tolist() == [10]
    space["SCALER"].factor = 2
    assert corpus.nearest("ring", 1, measure)["distance"].tolist() == [20]
    assert corpus.pairwise(measure)["ring", "clique"] == 20


def test_a_script_resumes_in_another_process_and_sees_an_edit_of_its_module(tmp_path):
    script = CELL.replace("import dataclasses", "import helpers, dataclasses")
    script = script.replace("+ extra", "+ helpers.extra()") + "print(Mine().distance_recipe)"
    (tmp_path / "script.py").write_text(script)

    def recipe(extra, hash_seed):
        (tmp_path / "helpers.py").write_text(f"def extra(): return {extra}")
        settings = os.environ | {"PYTHONHASHSEED": hash_seed}
        return subprocess.check_output([sys.executable, "-B", tmp_path / "script.py"], env=settings)

    assert recipe(0, "1") == recipe(0, "2") != recipe(1, "1")


def test_a_parameter_that_is_no_field_counts_too():
    class Plain(run_cell(CELL)["Mine"]):
        def __init__(self, offset):
            self.offset = offset

    assert Plain(1).description_recipe == Plain(1).description_recipe != Plain(2).description_recipe


def test_a_subclass_of_nbd_shares_spectra_but_not_distances(tmp_path):
    class Doubled(NBD):
        points = nb.Measure.points

        def compare_tile(self, rows, columns=None):
            return 2 * super().compare_tile(rows, columns)

    @dataclass(frozen=True)
    class Trimmed(NBD):
        skip: int = 0

        def describe(self, graph):
            return nb.Description(super().describe(graph).values[self.skip :])

    corpus = nb.Corpus(tmp_path)
    plain = corpus.compare(GRAPHS, rank=4)["ring", "clique"]
    assert corpus.pairwise(Doubled(4))["ring", "clique"] == 2 * plain
    assert corpus.last_run.described == 0
    for measure in (Trimmed(4, skip=1), Trimmed(4, skip=2)):
        right = nb.distance(*GRAPHS.values(), measure)
        assert corpus.pairwise(measure)["ring", "clique"] == right != plain
        assert measure_of(measure.distance_recipe) is None
    assert measure_of(NBD(4).distance_recipe) == NBD(4)


USING = """
import dataclasses, functools, types
import networkx as nx, numpy as np, pandas as pd, nbdask as nb
from scipy import sparse

{setup}

@dataclasses.dataclass(frozen=True)
class Mine(nb.Measure):
    name = "mine"
    parameter: object = None

    @functools.cached_property
    def one(self):
        return 1

    def describe(self, graph):
        return nb.Description(np.array([graph.degrees.sum() * self.one * float({use})]))

    def compare(self, first, second):
        return float(abs(first.values[0] - second.values[0]))
"""


@pytest.mark.parametrize(
    ("setup", "use"),
    [
        ("X = pd.DataFrame({'a': np.zeros(999)}); X.loc[500] = EDIT", "X.a.sum()"),
        ("X = sparse.csr_array(np.eye(3) * EDIT)", "X.data[0]"),
        ("X = nx.path_graph(3 + EDIT)", "len(X.edges)"),
        ("X = np.random.default_rng(EDIT)", "X.random()"),
        ("from numpy.random import rand", "rand() * EDIT"),
        ("X = np.vectorize(lambda x: x * EDIT)", "X(1)"),
        ("X = types.SimpleNamespace(f=lambda: EDIT)", "X.f()"),
        ("class S:\n  __slots__ = ('a',)\nX = S(); X.a = EDIT", "X.a"),
        ("class S(dict):\n  __getattr__ = dict.__getitem__\nX = S(a=EDIT)", "X.a"),
        ("X = functools.reduce(lambda x, _: [x], range(3000), EDIT)", "len(X)"),
        ("X = EDIT * 10**5000", "X % 7"),
    ],
)
def test_a_value_counts_by_its_content_and_not_by_its_use(setup, use):
    text = USING.format(setup=setup, use=use)
    first, again, edited = (run_cell(text.replace("EDIT", edit))["Mine"]() for edit in "112")
    again.describe(nb.read(GRAPHS["ring"]))
    assert first.description_recipe == again.description_recipe != edited.description_recipe


def test_a_variable_that_is_only_named_like_an_attribute_does_not_count():
    other = run_cell(CELL + "degrees = values = 1")["Mine"]()
    assert other.distance_recipe == run_cell(CELL)["Mine"]().distance_recipe


def test_a_module_that_a_function_imports_counts(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "late_helpers.py").write_text("FACTOR = 1")
    setup = "def factor():\n  from late_helpers import FACTOR\n  return FACTOR"
    kind = run_cell(USING.format(setup=setup, use="factor()"))["Mine"]
    before = kind().description_recipe
    assert kind().description_recipe == before
    sys.modules["late_helpers"].FACTOR = 2
    assert kind().description_recipe != before
    del sys.modules["late_helpers"]


def test_a_description_that_calls_compare_follows_its_edits():
    text = USING.format(setup="ZERO = nb.Description(np.zeros(1))", use="self.compare(ZERO, ZERO)")
    edited = run_cell(text.replace("return float(", "return 1 + float("))["Mine"]()
    assert edited.description_recipe != run_cell(text)["Mine"]().description_recipe


def test_a_later_call_leaves_the_key_of_a_running_one_alone():
    space = run_cell(CELL)
    measure = space["Mine"]()
    running = resolve_measure(measure)
    key, space["POWER"] = running.distance_recipe, 2
    assert resolve_measure(measure).distance_recipe != key == running.distance_recipe


def test_a_field_may_hold_anything(tmp_path):
    kind, corpus = run_cell(USING.format(setup="", use="1"))["Mine"], nb.Corpus(tmp_path)
    corpus.add(GRAPHS)
    for value in ((1, 2), np.zeros(2000), np.eye(1, 2000, 999)[0], np.sum, lambda: 1, np.nan):
        for expected in (2, 0):
            corpus.descriptions(GRAPHS, kind(value))
            assert corpus.last_run.described == expected
            assert corpus.nearest("ring", 1, kind(value))["name"].tolist() == ["clique"]
