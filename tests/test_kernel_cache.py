import importlib
import inspect
import os
import pkgutil
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numba
import pytest

import nbdask
from nbdask import compiled
from nbdask.compiled.cache import source_files

SOURCES = {
    "__init__": "",
    "constants": "STEP = 1\n",
    "callee": """from nbdask.compiled import kernel
from toy.constants import STEP

@kernel
def advance(x):
    return x + STEP
""",
    "caller": """from nbdask.compiled import kernel
from toy import (
    callee,
)

@kernel
def double_next(x):
    return 2 * callee.advance(x)
""",
}


class Toy:
    """A package of kernels, imported as a new process would import it."""

    def __init__(self, folder, monkeypatch):
        self.folder, self.monkeypatch = folder, monkeypatch
        self.beside = folder / "__pycache__"
        folder.mkdir()
        for name, text in SOURCES.items():
            self.write(name, text)

    def write(self, name, text):
        (self.folder / f"{name}.py").write_text(text)

    def forget(self):
        for name in [name for name in sys.modules if name.partition(".")[0] == "toy"]:
            del sys.modules[name]
        compiled.cache._read.cache_clear()
        compiled.cache._imports.cache_clear()

    def start(self):
        self.forget()
        self.monkeypatch.setattr(compiled, "_IMPORTED_AT", time.time_ns())
        return importlib.import_module("toy.caller").double_next

    def run(self, x=1):
        double_next = self.start()
        return double_next(x), "loaded" if double_next.stats.cache_hits else "compiled"


@pytest.fixture
def toy(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    monkeypatch.setattr(numba.config, "CACHE_DIR", "")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "home"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    toy = Toy(tmp_path / "toy", monkeypatch)
    yield toy
    toy.forget()


def entries(folder):
    return sorted(folder.rglob("caller.*.kernel"))


def test_an_edit_to_anything_that_a_kernel_imports_compiles_it_anew(toy):
    assert [toy.run(), toy.run()] == [(4, "compiled"), (4, "loaded")]
    before = (toy.folder / "constants.py").stat()
    toy.write("constants", "STEP = 2\n")
    os.utime(toy.folder / "constants.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [toy.run(), toy.run()] == [(6, "compiled"), (6, "loaded")]
    assert len(entries(toy.beside)) == 1


def test_a_process_that_outlives_an_upgrade_does_not_store_its_old_code(toy):
    old = toy.start()
    while (toy.folder / "constants.py").stat().st_ctime_ns <= compiled._IMPORTED_AT:
        toy.write("constants", "STEP = 2\n")  # The clock of files ticks coarsely.
    assert old(1) == 4
    assert toy.run() == (6, "compiled")


def test_another_version_of_a_library_compiles_anew(toy, monkeypatch):
    toy.run()
    monkeypatch.setattr(compiled.cache, "_VERSIONS", b"others")
    assert toy.run() == (4, "compiled")


def test_an_entry_that_is_damaged_or_for_other_types_is_replaced(toy):
    toy.run(1)
    (for_integers,) = entries(toy.beside)
    toy.run(0.25)
    (for_floats,) = set(entries(toy.beside)) - {for_integers}
    shutil.copy(for_integers, for_floats)
    for_integers.write_bytes(for_integers.read_bytes()[:-9])
    assert [toy.run(0.25), toy.run(1)] == [(2.5, "compiled"), (4, "compiled")]
    assert [toy.run(0.25), toy.run(1)] == [(2.5, "loaded"), (4, "loaded")]


@pytest.mark.parametrize("n_blocked", range(4))
def test_kernels_go_to_the_first_place_that_takes_them(toy, tmp_path, n_blocked):
    places = [toy.beside, tmp_path / "home", tmp_path / "temporary"]
    for place in places[:n_blocked]:
        place.touch()  # Not even root can make a folder here.
    assert toy.run() == (4, "compiled")
    assert [len(entries(place)) for place in places] == [int(i == n_blocked) for i in range(3)]
    assert toy.run() == (4, "loaded" if n_blocked < 3 else "compiled")


def test_numbas_variable_names_the_only_place(toy, tmp_path, monkeypatch):
    toy.run()
    monkeypatch.setattr(numba.config, "CACHE_DIR", str(tmp_path / "chosen"))
    assert [toy.run(), toy.run()] == [(4, "compiled"), (4, "loaded")]
    assert len(entries(tmp_path / "chosen")) == 1


@pytest.mark.parametrize("part", ["entry", "folder"])
@pytest.mark.parametrize("change", ["group", "world", "owner"])
def test_nothing_is_loaded_that_others_could_have_written(toy, part, change):
    if change == "owner" and os.geteuid() != 0:
        pytest.skip("only root can give a file away")
    toy.run()
    path = toy.beside if part == "folder" else entries(toy.beside)[0]
    if change == "owner":
        os.chown(path, 12345, -1)
    else:
        path.chmod(0o775 if change == "group" else 0o757)
    assert [toy.run(), toy.run()] == [(4, "compiled"), (4, "loaded")]


def test_every_kernel_watches_the_files_of_all_that_its_module_has_imported():
    package = Path(nbdask.__file__).parent
    names = [found.name for found in pkgutil.walk_packages([package], "nbdask.")]
    texts = {name: Path(importlib.util.find_spec(name).origin).read_text() for name in names}
    with_kernels = [name for name in names if "kernel\ndef " in texts[name]]
    assert len(with_kernels) > 10
    for name in with_kernels:
        members = vars(importlib.import_module(name)).values()
        homes = {inspect.getmodule(member) for member in members} - {None}
        files = {Path(home.__file__) for home in homes if home.__name__.startswith("nbdask")}
        assert files <= set(source_files(name)), name
