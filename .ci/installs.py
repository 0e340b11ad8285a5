#!/usr/bin/env python3
"""Install the last commit as users will, outside the checkout: `.ci/installs.py CHECK...`

job     From a git URL, and from a wheel made read-only, run `compare` with a home and without.
extras  With pip and the wheel alone, follow the advice of each feature that needs an extra.

Root runs the read-only install as `nobody`, who must be able to run this interpreter.
"""

import argparse
import csv
import math
import os
import pwd
import re
import shlex
import shutil
import subprocess
import sys
import tarfile
import tempfile
import threading
import time
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
ALSO_IN_WHEEL = "METADATA RECORD WHEEL entry_points.txt licenses/LICENSE"
ALSO_IN_ARCHIVE = "PKG-INFO pyproject.toml .gitignore LICENSE README.md CHANGELOG.md CITATION.cff"
KARATE_TO_NOVEL = 1.5233
WRITE_NETWORKS = """
import networkx as nx
graphs = {"karate": nx.karate_club_graph(), "novel": nx.les_miserables_graph()}
graphs["large"] = graphs["copy"] = nx.barabasi_albert_graph(1000, 3, seed=0)
graphs["copy"] = nx.relabel_nodes(graphs["copy"], lambda node: 999 - node)
for name, graph in graphs.items():
    nx.write_edgelist(graph, f"{name}.txt", data=False)
"""
MAT_7_3_HEADER = b"MATLAB 7.3 MAT-file".ljust(124) + b"\0\2IM"
FEATURES = [
    ("dot", "open('g.dot', 'w').write('graph { a -- b }'); nb.read('g.dot')"),
    ("http", "nb.read(f'{server}/karate.txt')"),
    ("matlab", f"open('g.mat', 'wb').write({MAT_7_3_HEADER}); nb.read('g.mat')"),
    ("plots", "nb.plots.heatmap(matrix())"),
    ("report", "corpus = nb.Corpus('s'); corpus.add(graphs); nb.report(corpus, 'report.html')"),
    ("s3", "nb.read('s3://networks/karate.txt')"),
    ("s3", "nb.Corpus('s3://networks/store.zarr').status()"),
    ("slurm", "import runpy; runpy.run_path(f'{clone}/deploy/slurm.py')"),
    ("umap", "nb.project(matrix(), method='umap')"),
    ("xarray", "matrix().to_xarray()"),
]
BEFORE_A_FEATURE = """
import sys, networkx as nx, nbdask as nb
server, clone = sys.argv[1:]
graphs = {str(n): nx.complete_graph(n) for n in range(4, 24)}
matrix = lambda: nb.pairwise(graphs)
"""


def run(*command: object, **options) -> None:
    subprocess.run([str(word) for word in command], check=True, **options)


def require(condition: object, complaint: str) -> None:
    if not condition:
        sys.exit(f"FAILED: {complaint}")


class Workshop:
    """A folder with a clone, and the environments made from it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.clone, self.uv = folder, folder / "clone", folder / "tools/bin/uv"
        run("git", "clone", "--quiet", ROOT, self.clone)
        run(sys.executable, "-m", "venv", folder / "tools")
        run(folder / "tools/bin/pip", "install", "--quiet", "uv")

    def new_folder(self, purpose: str) -> Path:
        folder = Path(tempfile.mkdtemp(prefix=f"{purpose}-", dir=self.folder))
        folder.chmod(0o755)
        return folder

    def install(self, *requirements: object) -> Path:
        environment = self.new_folder("environment")
        run(self.uv, "venv", "--quiet", "--python", sys.executable, environment)
        run(self.uv, "pip", "install", "-q", "-p", environment, *requirements, cwd=self.clone)
        return environment

    def networks(self, environment: Path) -> Path:
        folder = self.new_folder("work") / "networks"
        folder.mkdir()
        run(environment / "bin/python", "-c", WRITE_NETWORKS, cwd=folder)
        return folder

    @cached_property
    def wheel(self) -> Path:
        """Built from the source archive. Both must hold the whole package, and little else."""
        run(self.uv, "build", "--quiet", "--out-dir", self.folder / "dist", self.clone)
        (wheel,), (archive,) = (self.folder.glob(f"dist/*.{kind}") for kind in ("whl", "tar.gz"))
        listing = subprocess.check_output(["git", "ls-files", "nbdask"], cwd=self.clone, text=True)
        with zipfile.ZipFile(wheel) as built, tarfile.open(archive) as source:
            in_wheel = {re.sub(r".*\.dist-info/", "", name) for name in built.namelist()}
            in_archive = {name.partition("/")[2] for name in source.getnames()}
        for found, beside in (in_wheel, ALSO_IN_WHEEL), (in_archive, ALSO_IN_ARCHIVE):
            odd = found ^ {*listing.split(), *beside.split()}
            require(not odd, f"missing from a build, or stray: {sorted(odd)}")
        return wheel


def compare(environment: Path, networks: Path, name: str, **options) -> None:
    """The main job, on a local cluster."""
    files = "--store", f"{name}.zarr", "--out", f"{name}.csv"
    command = environment / "bin/nbdask", "compare", networks, *files, "--workers", 1
    run(*command, cwd=networks.parent, **options)
    with (networks.parent / f"{name}.csv").open() as file:
        rows = {next(iter(row.values())): row for row in csv.DictReader(file)}
    is_right = math.isclose(float(rows["karate"]["novel"]), KARATE_TO_NOVEL, abs_tol=1e-4)
    require(is_right and float(rows["large"]["copy"]) < 1e-6, f"wrong distances: {rows}")


@contextmanager
def read_only(environment: Path, work: Path) -> Iterator[dict]:
    """The options of a process that can write to `work`, but not to the environment."""
    folders = [Path(folder) for folder, _, _ in os.walk(environment)]
    stranger = {}
    if os.geteuid() == 0:
        nobody = pwd.getpwnam("nobody")
        stranger = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        for folder, _, _ in os.walk(work):
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
    try:
        for folder in folders:
            folder.chmod(0o555)
        yield stranger
    finally:
        for folder in folders:
            folder.chmod(0o755)


def kernels(folder: Path) -> dict[Path, int]:
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*.kernel")}


def job(shop: Workshop) -> None:
    environment = shop.install(f"nbdask @ git+{shop.clone.as_uri()}")
    compare(environment, shop.networks(environment), "git")
    run(environment / "bin/nbdask", "demo", cwd=shop.folder, stdout=subprocess.DEVNULL)

    environment = shop.install(shop.wheel)
    networks = shop.networks(environment)
    home, temporary = networks.with_name("home"), networks.with_name("temporary")
    home.mkdir()
    temporary.mkdir()
    with read_only(environment, networks.parent) as stranger:
        variables = {"PATH": os.defpath, "TMPDIR": str(temporary)}
        compare(environment, networks, "home", env=variables | {"HOME": str(home)}, **stranger)
        require(kernels(home), "no kernel was kept at home")
        # An unset HOME would be looked up, and that of whoever runs this may be writable.
        homeless = {"env": variables | {"HOME": "/nonexistent"}, **stranger}
        compare(environment, networks, "homeless", **homeless)
        require(kept := kernels(temporary), "without a home, no kernel was kept")
        compare(environment, networks, "again", **homeless)
        require(kernels(temporary) == kept, "the second run compiled again")
    require(not kernels(environment), "the install was not read-only")


def extras(shop: Workshop) -> None:
    run(sys.executable, "-m", "venv", environment := shop.new_folder("environment"))
    run(environment / "bin/pip", "install", "--quiet", shop.wheel)
    run("du", "--summarize", "--human-readable", environment)
    networks = shop.networks(environment)
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=networks))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}"
    variables = dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "dummy")
    variables |= {"AWS_ENDPOINT_URL": address, "AWS_REGION": "us-east-1", "AWS_ALLOW_HTTP": "true"}

    def use(code: str) -> subprocess.CompletedProcess:
        command = [environment / "bin/python", "-c", BEFORE_A_FEATURE + code, address, shop.clone]
        options = {"cwd": networks.parent, "env": variables, "capture_output": True, "text": True}
        return subprocess.run(command, **options)

    commands = set()
    for extra, code in FEATURES:
        said = use(code).stderr
        require(advice := re.search(rf"\[{extra}\]: (.+)\n$", said), f"{code} said: {said}")
        commands.add(advice[1])
    for command in sorted(commands):
        print(command, flush=True)
        run(*shlex.split(command), "--quiet", cwd=networks.parent)
    for extra, code in FEATURES:
        outcome = use(code)
        # The server is no S3, so there it is enough to get as far as an error of its own.
        # The same holds for the MATLAB file, which has only a header.
        is_mock = extra in ("s3", "matlab")
        got_further = is_mock and not re.search("extra|Import|ModuleNot", outcome.stderr)
        require(outcome.returncode == 0 or got_further, f"{code} said: {outcome.stderr}")


CHECKS = {"job": job, "extras": extras}


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("checks", nargs="+", choices=CHECKS)
    parser.add_argument("--keep", action="store_true", help="leave the environments behind")
    arguments = parser.parse_args()
    shop = Workshop(folder := Path(tempfile.mkdtemp(prefix="nbdask-installs-")))
    folder.chmod(0o755)
    try:
        for check in arguments.checks:
            start = time.monotonic()
            CHECKS[check](shop)
            print(f"PASSED: {check}, in {time.monotonic() - start:.0f} s")
    except subprocess.CalledProcessError as error:
        sys.exit(f"FAILED: {shlex.join(error.cmd)}")
    finally:
        if arguments.keep:
            print(f"kept {folder}")
        else:
            shutil.rmtree(folder)


if __name__ == "__main__":
    main()
