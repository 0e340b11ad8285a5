"""The fingerprint of a user's measure covers code that is imported on first use."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import nbdask as nb

SCRIPT = """
import dataclasses, json, pickle, cloudpickle, networkx as nx, numpy as np, nbdask as nb
{statement}

@dataclasses.dataclass(frozen=True)
class Scaled(nb.Measure):
    name = "scaled"

    def describe(self, graph):
        return nb.Description(np.array([{function}(graph.n_edges)], float))

    def compare(self, first, second):
        return float(abs(first.values[0] - second.values[0]))

recipe = Scaled().description_recipe
copy = pickle.loads(cloudpickle.dumps(Scaled()))
corpus = nb.Corpus("store")
distance = corpus.compare({{"a": nx.path_graph(2), "b": nx.path_graph(3)}}, Scaled())["a", "b"]
assert Scaled().description_recipe == copy.description_recipe == recipe
print(json.dumps([distance, corpus.last_run.described]))
"""
MODULE_GETATTR = """
def __getattr__(name):
    if name != "scale":
        raise AttributeError(name)
    from helpers.scaling import scale
    return scale
"""
CLOSURE = """
def make_scale():
    from helpers import scaling
    return lambda value: scaling.scale(value)
scale = make_scale()
"""
LAZY_MODULES = """
__lazy_modules__ = ["helpers.scaling"]
from helpers.scaling import scale
"""
requires_lazy_keyword = pytest.mark.skipif(
    sys.version_info < (3, 15), reason="the lazy keyword needs Python 3.15"
)
KEYWORD_CASES = {
    "lazy from": ("lazy from helpers.scaling import scale", "scale", ""),
    "lazy submodule": ("lazy import helpers.scaling", "helpers.scaling.scale", ""),
    "lazy alias": ("lazy import helpers.scaling as scaling", "scaling.scale", ""),
    "lazy re-export": ("import helpers", "helpers.scale", "lazy from .scaling import scale"),
    "lazy modules": (LAZY_MODULES, "scale", ""),
}


@pytest.mark.parametrize(
    ("statement", "function", "package_source"),
    [
        *(
            pytest.param(*case, id=name, marks=requires_lazy_keyword)
            for name, case in KEYWORD_CASES.items()
        ),
        pytest.param("import helpers", "helpers.scale", MODULE_GETATTR, id="module getattr"),
        pytest.param(CLOSURE, "scale", "", id="module in a closure"),
    ],
)
def test_edit_behind_deferred_import_invalidates_results(
    tmp_path, statement, function, package_source
):
    (tmp_path / "helpers").mkdir()
    (tmp_path / "helpers/__init__.py").write_text(package_source)
    (tmp_path / "script.py").write_text(SCRIPT.format(statement=statement, function=function))
    environment = os.environ | {"PYTHONPATH": str(Path(nb.__file__).parents[1])}

    def run_script(factor):
        (tmp_path / "helpers/scaling.py").write_text(f"def scale(x):\n    return {factor} * x\n")
        command = [sys.executable, "-B", "script.py"]
        result = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True)
        assert result.returncode == 0, result.stderr.decode()
        return json.loads(result.stdout)

    assert run_script(2) == [2, 2]
    assert run_script(3) == [3, 2]
    assert run_script(3) == [3, 0]
