import shlex
import sys
from importlib import metadata

import pytest
from packaging.requirements import Requirement

from nbdask.errors import missing_extra

PIP = [sys.executable, "-m", "pip", "install"]


def command(package, extra):
    opening, _, rest = str(missing_extra("it", package, extra)).partition(": ")
    assert opening == f"it needs {package}, from the extra [{extra}]"
    return shlex.split(rest)


@pytest.fixture(autouse=True)
def with_pip(monkeypatch):
    monkeypatch.setitem(sys.modules, "pip", shlex)


@pytest.mark.parametrize("extra", ["http", "plots", "report", "s3", "slurm", "umap", "xarray"])
def test_the_command_installs_what_the_extra_requires_into_this_python(extra):
    declared = [Requirement(line) for line in metadata.requires("nbdask")]
    wanted = [it for it in declared if it.marker and it.marker.evaluate({"extra": extra})]
    assert command("a", extra) == PIP + sorted(f"{it.name}{it.specifier}" for it in wanted)


def test_without_pip_the_command_is_uvs(monkeypatch):
    monkeypatch.setitem(sys.modules, "pip", None)
    assert command("a", "plots")[:5] == ["uv", "pip", "install", "--python", sys.executable]


def test_a_source_tree_that_was_never_installed_names_the_package(monkeypatch):
    monkeypatch.setattr(metadata, "distributions", lambda name: [])
    assert command("Plotly", "report") == [*PIP, "Plotly"]
