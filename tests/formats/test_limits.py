"""Small files that expand, or that declare large sizes, are handled in little memory."""

import bz2
import gzip
import io
import lzma
import os
import subprocess
import sys
import tarfile
import tracemalloc
import zipfile
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa
import pytest
from compression import zstd
from pyarrow import ipc, parquet
from scipy import io as scipy_io
from scipy import sparse

import nbdask as nb
from nbdask.formats import limits

MEBIBYTE = 2**20


@contextmanager
def assert_peak_memory(limit):
    """Count the allocations of Python, NumPy and Arrow."""
    previous = pa.default_memory_pool()
    pa.set_memory_pool(pool := pa.proxy_memory_pool(previous))
    POOLS.append(pool)
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] + pool.max_memory() < limit
    finally:
        tracemalloc.stop()
        pa.set_memory_pool(previous)


POOLS = []
"""Arrow buffers may outlive a test, and need their pool when they are freed."""


@pytest.fixture(autouse=True)
def load_readers(save):
    """Keep imports and compilation out of the measurements."""
    nb.read(save("1 2\n" * 50_000, "warm.txt"))
    nb.read(save(write_parquet(pa.table({"source": ["a"], "target": ["b"]})), "warm.parquet"))


def write_parquet(table, **options):
    parquet.write_table(table, buffer := io.BytesIO(), compression="zstd", **options)
    return buffer.getvalue()


def write_arrow(table, open_writer, compression="zstd"):
    options = ipc.IpcWriteOptions(compression=compression)
    with open_writer(buffer := io.BytesIO(), table.schema, options=options) as writer:
        writer.write_table(table)
    return buffer.getvalue()


def write_zip(name, content):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return buffer.getvalue()


def write_tar(content):
    member = tarfile.TarInfo("net.txt")
    member.size = len(content)
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w") as archive:
        archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def write_mat(array):
    scipy_io.savemat(buffer := io.BytesIO(), {"A": array}, do_compression=True)
    return buffer.getvalue()


def write_npz(array):
    np.savez_compressed(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def build_constant_table():
    return pa.table({"source": np.zeros(2**23, np.int64), "target": np.zeros(2**23, np.int64)})


def build_dictionary_table():
    names = pa.DictionaryArray.from_arrays(np.zeros(2**14, np.int8), ["a" * 2**16])
    return pa.table({"source": names, "target": np.arange(2**14) % 2})


BLOCK = b"1 2\n" * 2**20
EXPANDING_FILES = {
    "net.gz": lambda: gzip.compress(BLOCK) * 20,
    "net.bz2": lambda: bz2.compress(b" " * 2**22) * 20,
    "net.xz": lambda: lzma.compress(BLOCK, preset=0) * 20,
    "net.zst": lambda: zstd.compress(BLOCK) * 20,
    "net.json.gz": lambda: gzip.compress(b"[" + b"[1,2]," * 2**20) * 20,
    "nested.zip": lambda: write_zip("net.gz", gzip.compress(BLOCK, 1) * 20),
    "net.tar.zst": lambda: zstd.compress(write_tar(BLOCK * 20)),
    "net.xlsx": lambda: write_zip("xl/sharedStrings.xml", BLOCK * 20),
    "net.npz": lambda: write_npz(np.zeros((3200, 3200))),
    "net.mat": lambda: write_mat(np.zeros((3200, 3200))),
    "net.parquet": lambda: write_parquet(build_constant_table()),
    "net.arrow": lambda: write_arrow(build_constant_table(), ipc.new_file),
    "net.arrows": lambda: write_arrow(build_constant_table(), ipc.new_stream),
    "long.arrow": lambda: write_arrow(pa.table({"a": ["a" * 2**27], "b": ["b"]}), ipc.new_file),
    "dictionary.arrow": lambda: write_arrow(build_dictionary_table(), ipc.new_file),
}


@pytest.mark.parametrize("name", EXPANDING_FILES)
def test_expansion_is_refused_before_parsing(save, monkeypatch, name):
    path = save(EXPANDING_FILES[name](), name)
    monkeypatch.setattr(limits, "ANY_RATIO_BYTES", 60 * MEBIBYTE)
    # gzip reads 128 KiB ahead, so its ratio shows only after some megabytes were parsed.
    limit = (80 if name == "net.gz" else 50) * MEBIBYTE
    with assert_peak_memory(limit), pytest.raises(nb.TooLargeError, match="500 times"):
        nb.read(path)


def test_parquet_dictionary_is_expanded_in_bounded_batches(save, monkeypatch):
    path = save(write_parquet(build_dictionary_table(), store_schema=False), "net.parquet")
    monkeypatch.setattr(limits, "ANY_RATIO_BYTES", 60 * MEBIBYTE)
    with assert_peak_memory(250 * MEBIBYTE), pytest.raises(nb.TooLargeError):  # Of 1 GiB.
        nb.read(path)


@pytest.mark.parametrize("compress", [gzip.compress, zstd.compress])
def test_high_ratio_below_the_limit_is_read_whole(save, compress):
    graph = nb.read(save(compress(BLOCK * 3 + b"2 3\n"), "net.txt.zst"))
    assert (graph.name, graph.n_edges, graph.dropped.repeated) == ("net", 2, 3 * 2**20 - 1)


def test_truncated_zstd_is_refused(save):
    with pytest.raises(nb.InputError, match="cut short"):
        nb.read(save(zstd.compress(b"1 2\n2 3\n")[:-3], "net.zst"))


@pytest.mark.parametrize("open_writer", [ipc.new_file, ipc.new_stream])
@pytest.mark.parametrize("compression", [None, "lz4", "zstd"])
def test_ordinary_arrow_files_are_read(edges, open_writer, compression):
    table = pa.table({"source": pa.array(["a", "b"]).dictionary_encode(), "target": ["b", "c"]})
    assert edges(write_arrow(table, open_writer, compression), "net.arrow") == ["a~b", "b~c"]


def write_sparse(shape):
    matrix = sparse.coo_array((np.array([1.0, 2, 3]), ([0, 0, 1], [1, 2, 2])), shape)
    sparse.save_npz(buffer := io.BytesIO(), matrix)
    return buffer.getvalue()


def write_sparse6():
    size = bytes(63 + (2**26 >> shift & 63) for shift in range(30, -1, -6))
    bits = "".join(f"{step}{node:026b}" for step, node in ((1, 0), (1, 0), (0, 1))) + "111"
    return b":~~" + size + bytes(63 + int(bits[i : i + 6], 2) for i in range(0, 84, 6))


BANNER = "%%MatrixMarket matrix coordinate real general\n"
OVERSIZED_FILES = {
    "square.mtx": f"{BANNER}90000000 90000000 3\n1 2 1\n1 3 2\n2 3 3\n",
    "rectangle.mtx": f"{BANNER}50000000 49999999 3\n1 2 1\n1 3 2\n2 3 3\n",
    "square.npz": write_sparse((9 * 10**7,) * 2),
    "rectangle.npz": write_sparse((5 * 10**7, 4 * 10**7)),
    "net.net": "*Vertices 90000000\n*Edges\n1 2\n1 3\n2 3\n",
    "net.graph": "90000000 3\n2 3\n1 3\n1 2\n",
    "net.s6": write_sparse6(),
    "net.dl": "dl n=90000000 format=edgelist1 data:\n1 2\n1 3\n2 3\n",
    "net.tntp": "<NUMBER OF NODES> 90000000\n<NUMBER OF LINKS> 3\n1 2\n1 3\n2 3\n",
}


@pytest.mark.parametrize("name", OVERSIZED_FILES)
def test_memory_follows_the_entries(save, caplog, name):
    path, is_two_mode = save(OVERSIZED_FILES[name], name), "rectangle" in name
    with assert_peak_memory(50 * MEBIBYTE):
        graph = nb.read(path, bipartite=is_two_mode)
    assert (graph.n_nodes, graph.n_edges) == (3 + is_two_mode, 3)
    assert "isolated nodes: the input declares" in caplog.text


def test_density_counts_the_omitted_nodes(edges):
    content = OVERSIZED_FILES["square.mtx"]
    assert edges(content, density=2 / (9e7 * (9e7 - 1) / 2)) == ["1~3", "2~3"]


def test_isolated_nodes_are_kept_up_to_a_million(save):
    assert nb.read(save(f"{BANNER}1000000 1000000 1\n1 2 1\n")).n_nodes == 10**6


def test_fuzzing_under_caps_on_time_and_memory(tmp_path):
    command = [sys.executable, "-m", "tests.formats.fuzz", "0", "25"]
    environment = os.environ | {"TMPDIR": str(tmp_path)}
    root = Path(__file__).parents[2]
    result = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (0, "0 failures in 600 files\n"), result.stderr
