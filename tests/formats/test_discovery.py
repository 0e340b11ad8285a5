import functools
import gzip
import http.server
import io
import os
import pickle
import shutil
import sys
import tarfile
import threading
import zipfile
from concurrent.futures import ThreadPoolExecutor

import fsspec
import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from fsspec.implementations.memory import MemoryFileSystem

import nbdask as nb
from nbdask.formats import Failure, ReadOptions, discover, limits, tu

EDGE, PATH = b"1 2\n", b"1 2\n2 3\n"
TU = {
    "SET_A.txt": b"1, 2\n2, 1\n4, 5\n5, 6\n",
    "SET_graph_indicator.txt": b"1\n1\n1\n2\n2\n2\n",
    "SET_graph_labels.txt": b"-1\n1\n",
    "SET_node_labels.txt": b"0\n" * 6,
}


def zipped(members):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def tarred(members, mode="w:gz"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def sources(inputs, **options):
    return discover(inputs, ReadOptions(**options)).sources


def loaded(inputs):
    return [item for source in sources(inputs) for item in source.load()]


def names(inputs, **options):
    return [graph.name for graph in nb.read_all(inputs, **options)]


def test_folders(save, tmp_path):
    for name in ("day-10.txt", "day-2.csv", "sub/v1.2.edges", "README.md", ".hidden", ".git/x"):
        save(EDGE, name)
    save("{}", "store/zarr.json")
    (tmp_path / "sub/loop").symlink_to(tmp_path)
    found = discover(tmp_path, ReadOptions())
    assert [source.name for source in found.sources] == ["day-2", "day-10", "sub/v1.2"]
    assert all(name in found.notes[0] for name in ("README.md", ".hidden", ".git", "store"))


def test_globs(save, tmp_path):
    for name in ("a/edges.csv", "b/edges.csv", "b/other.csv", "[c].txt"):
        save(EDGE, name)
    assert names(f"{tmp_path}/*/edges.csv") == ["a/edges", "b/edges"]
    assert names(f"{tmp_path}/**/o*.csv") == ["b/other"]
    assert names(tmp_path / "[c].txt") == ["[c]"]


def test_the_rest_goes_on_after_a_bad_input(save, tmp_path):
    (tmp_path / "empty").mkdir()
    inputs = ["gone.txt", "no*match", "empty", save(b"PK\3\4", "bad.zip"), save("", "void.txt")]
    *failures, graph = loaded([tmp_path / item for item in inputs] + [42, save(EDGE)])
    assert [type(failure) for failure in failures] == [Failure] * 6
    assert [failure.name for failure in failures[:5]] == [
        "gone",
        "no*match",
        "empty",
        "bad",
        "void",
    ]
    assert graph.n_edges == 1


@pytest.mark.parametrize(
    ("pack", "name"),
    [(zipped, "nets.zip"), (tarred, "nets.tar.gz"), (tarred, "nets.tgz"), (zipped, "nets")],
)
def test_archives(save, tmp_path, pack, name):
    members = {
        "nets/a.txt": EDGE,
        "nets/b.txt.gz": gzip.compress(PATH),
        "nets/inner.zip": zipped({"c.txt": EDGE}),
        "../up.txt": EDGE,
        "__MACOSX/._a.txt": b"\0",
    }
    path = save(pack(members), f"deep/{name}")
    assert names(path) == ["nets/a", "nets/b", "nets/inner/c", "nets/up"]
    assert [item for item in tmp_path.rglob("*") if item.is_file()] == [path]


def test_an_archive_of_one_file_takes_its_name(save):
    assert names(save(zipped({"jazz.txt": EDGE}), "jazz.txt.zip")) == ["jazz"]


def test_konect_side_files_are_ignored(save):
    members = {
        "x/out.x": b"% sym\n1 2\n",
        "x/meta.x": b"a: b",
        "x/ent.x.name": b"a",
        "x/README.x": b"a",
    }
    assert names(save(tarred(members, "w:bz2"), "x.tar.bz2")) == ["x/out.x"]


def test_a_tar_cut_between_members_is_refused(save):
    whole = tarred({"a.txt": EDGE, "b.txt": EDGE}, "w")
    with pytest.raises(nb.InputError, match="cut short"):
        nb.read_all(save(whole[:1024], "nets.tar"))


@pytest.mark.parametrize("pack", [zipped, tarred])
def test_threads_share_an_archive(save, pack):
    members = {
        f"{size}.txt": "".join(f"0 {n + 1}\n" for n in range(size * 99)).encode()
        for size in range(1, 41)
    }
    with ThreadPoolExecutor(4) as pool:
        graphs = pool.map(lambda source: next(source.load()), sources(save(pack(members), "a.zip")))
        assert [graph.n_edges for graph in graphs] == [size * 99 for size in range(1, 41)]


def test_unpacking_has_limits(save, monkeypatch):
    nested = EDGE
    for level in range(4):
        nested = zipped({"a.zip" if level else "a.txt": nested})
    monkeypatch.setattr(limits, "ANY_RATIO_BYTES", 2**16)
    bomb = b"\n" * 2**22
    for content, name in [
        (nested, "a.zip"),
        (zipped({"a": bomb}), "b.zip"),
        (gzip.compress(bomb), "c.gz"),
    ]:
        with pytest.raises(nb.TooLargeError):
            nb.read_all(save(content, name))


def test_tu_sets(save, tmp_path, edges):
    for name, content in TU.items():
        save(content, f"SET/{name}")
    archive = save(zipped({f"SET//{name}": content for name, content in TU.items()}), "z/SET.zip")
    folder = tmp_path / "SET"
    for given in (folder, folder / "SET_A.txt", sorted(folder.iterdir()), archive, archive.parent):
        found = [(g.name, g.n_nodes, edges(g), g.metadata["class"]) for g in nb.read_all(given)]
        assert found == [("SET/1", 3, ["1~2"], -1), ("SET/2", 3, ["4~5", "5~6"], 1)]


def test_a_tu_set_is_parsed_once(save, monkeypatch):
    members = {
        "BIG_A.txt": "".join(f"{2 * n + 1}, {2 * n + 2}\n" for n in range(1000)),
        "BIG_graph_indicator.txt": "".join(f"{n // 2 + 1}\n" for n in range(2000)),
    }
    passes, blocks = [], tu.text_blocks
    monkeypatch.setattr(tu, "text_blocks", lambda stream: passes.append(1) or blocks(stream))
    assert len(nb.read_all(save(zipped(members), "BIG.zip"))) == 1000
    assert len(passes) == len(members)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"SET_A.txt": b"1, 4\n"}, "joins two graphs"),
        ({"SET_A.txt": b"1, 2\n1, 7\n"}, "_A.txt: line 2"),
        ({"SET_graph_labels.txt": b"1\n"}, "1 rows for 2 graphs"),
    ],
)
def test_faulty_tu_sets(save, change, cause):
    with pytest.raises(nb.InputError, match=cause):
        nb.read_all(save(zipped(TU | change), "SET.zip"))


def test_a_tu_set_without_its_indicator_is_not_one_graph(save):
    with pytest.raises(nb.InputError, match="graph_indicator"):
        nb.read_all(
            save(zipped({name: TU[name] for name in TU if "indicator" not in name}), "S.zip")
        )


def test_the_fingerprint_follows_the_file_and_the_options(save):
    path = save(EDGE)
    (first,), (again,) = sources(path), sources(path)
    assert first.fingerprint == again.fingerprint != sources(path, min_weight=1)[0].fingerprint
    status = path.stat()
    while path.stat().st_ctime_ns == status.st_ctime_ns:
        path.write_bytes(b"1 3\n")
        os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert sources(path)[0].fingerprint != first.fingerprint
    assert not first.reachable()


def test_a_detached_source_needs_no_files(save, tmp_path):
    save(gzip.compress(EDGE), "in/a.txt.gz")
    save(tarred({"b.txt": PATH, **TU}), "in/all.tgz")
    found = sources(tmp_path / "in")
    assert all(source.reachable() for source in found)
    sent = pickle.dumps([source.detached() for source in found])
    shutil.rmtree(tmp_path / "in")
    assert not any(source.reachable() for source in found)
    assert isinstance(next(found[0].detached().load()), Failure)
    arrived = pickle.loads(sent)
    assert all(source.reachable() for source in arrived)
    assert [source.fingerprint for source in arrived] == [source.fingerprint for source in found]
    assert [graph.n_edges for source in arrived for graph in source.load()] == [1, 2, 1, 2]


def test_urls(tmp_path):
    root = f"memory://{tmp_path.name}"
    for name, content in {"a.txt": EDGE, "sub/b.zip": zipped({"b.txt": PATH})}.items():
        with fsspec.open(f"{root}/{name}", "wb") as file:
            file.write(content)
    assert names(root) == ["a", "sub/b"]
    assert names(f"{root}/*.txt") == names(f"{root}/a.txt") == ["a"]
    assert all(source.reachable() for source in sources(root))
    assert [type(item) for item in loaded([f"{root}/gone", "nothing://a"])] == [Failure] * 2


def test_http(save, tmp_path):
    pytest.importorskip("aiohttp")
    save(gzip.compress(PATH), "a b.txt.gz")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            root = f"http://127.0.0.1:{server.server_port}"
            graph, failure = loaded([f"{root}/a%20b.txt.gz?raw=1", f"{root}/gone.txt"])
        finally:
            server.shutdown()
    assert (graph.name, graph.n_edges, failure.name) == ("a b", 2, "gone")


@pytest.mark.parametrize(("package", "extra"), [("aiohttp", "http"), ("s3fs", "s3")])
def test_a_url_names_the_extra_that_it_lacks(monkeypatch, package, extra):
    monkeypatch.setitem(sys.modules, package, None)
    monkeypatch.delattr(fsspec, "url_to_fs")  # Whatever happens, nothing is fetched.
    with pytest.raises(nb.InputError, match=rf"needs {package}, from the extra \[{extra}\]"):
        nb.read(f"{extra}://nets.invalid/a.txt")


FRAME = pd.DataFrame({"weight": [5, 6, 7], "Target": [2, 3, 4], "Source": [1, 2, 3]})


@pytest.mark.parametrize(
    "thing",
    [
        FRAME,
        FRAME.astype(float),
        FRAME.astype(str).astype("category"),
        FRAME.set_axis(["x", "y", "z"]),
        FRAME.set_index(["Source", "Target"]),
        pa.table(FRAME),
        pd.DataFrame([[1, 2], [2, 3], [3, 4]]),
        pd.DataFrame({"a": [1, "2", 3], "b": [2, 3, 4]}),
        np.array([[1, 2], [2, 3], [3, 4]]),
        np.array([[1, 2], [2, 3], [3, 4]], ">i2"),
        np.array([[1, 2, 0.5], [2, 3, 1], [3, 4, 2]]),
        np.array([[1, 2, 3, 2], [2, 3, 4, 1]]),
        [(1, 2), (2, 3), (3, 4)],
        nx.path_graph([1, 2, 3, 4]),
    ],
)
def test_objects_in_memory(edges, thing):
    assert edges(nb.read(thing)) == edges(*nb.read_all(thing)) == ["1~2", "2~3", "3~4"]


def test_igraph(edges):
    igraph = pytest.importorskip("igraph")
    graph = igraph.Graph.TupleList([("a", "b", 1), ("b", "c", 5)], weights=True)
    graph.add_vertex("lone")
    assert (nb.read(graph).n_nodes, edges(nb.read(graph))) == (4, ["a~b", "b~c"])
    assert edges(nb.read(graph, min_weight=2)) == ["b~c"]


def test_options_apply_in_memory():
    karate = nx.karate_club_graph()
    heavy = sum(weight >= 4 for *_, weight in karate.edges(data="weight"))
    assert nb.read(karate, min_weight=4).n_edges == heavy
    assert (
        nb.read(nx.disjoint_union(karate, nx.path_graph(3)), largest_component=True).n_nodes == 34
    )
    assert names({"t": FRAME}, group_by="weight") == ["t/5", "t/6", "t/7"]
    with pytest.raises(nb.InputError, match="row 2: the target is empty"):
        nb.read(pd.DataFrame({"source": [1, 2], "target": [2, None]}))


def test_names_in_memory(save):
    path, cycle = nx.path_graph(3), nx.cycle_graph(3)
    first = names([path, cycle, path])
    assert first == names(graph for graph in (path, cycle, path))
    assert len(set(first)) == 3
    assert names({"p": path, 7: save(EDGE), "all": save("A_\nBw\n", "x.g6")}) == [
        "p",
        "7",
        "all/1",
        "all/2",
    ]
    assert sources({"g": path})[0].fingerprint != sources({"g": cycle})[0].fingerprint


def test_a_network_of_citations_is_no_citation_file(save, tmp_path):
    for name in ("citation.txt", "copying-model.txt", "CITATION.txt", "LICENSE-MIT", "license.txt"):
        save("1 2\n", name)
    assert [graph.name for graph in nb.read_all(tmp_path)] == ["citation", "copying-model"]


def test_links_in_a_tar_are_read_or_named(save):
    buffer = io.BytesIO(tarred({"d/a.txt": PATH}, "w"))
    with tarfile.open(fileobj=buffer, mode="a") as archive:
        for name, kind, target in [
            ("d/hard.txt", tarfile.LNKTYPE, "d/a.txt"),
            ("d/soft.txt", tarfile.SYMTYPE, "a.txt"),
            ("d/stray.txt", tarfile.SYMTYPE, "../../outside.txt"),
        ]:
            link = tarfile.TarInfo(name)
            link.type, link.linkname = kind, target
            archive.addfile(link)
    save(EDGE, "outside.txt")
    *graphs, stray = loaded(save(buffer.getvalue(), "in/d.tar"))
    assert [(graph.name, graph.n_edges) for graph in graphs] == [
        (f"d/{name}", 2) for name in ("a", "hard", "soft")
    ]
    assert "link to no file" in stray.cause


def test_a_tar_may_start_like_a_zip(save):
    assert names(save(tarred({"PKU.txt": EDGE}, "w"), "nets.tar")) == ["nets/PKU"]


def test_a_path_means_what_it_does_to_the_system(save, tmp_path, monkeypatch):
    for content, name in [(EDGE, "a.txt"), (PATH, "x/a.txt"), (EDGE, "x/y/b.txt"), (EDGE, "~$c")]:
        save(content, name)
    (tmp_path / "link").symlink_to(tmp_path / "x/y")
    monkeypatch.chdir(tmp_path)
    assert nb.read("link/../a.txt").n_edges == nb.read("link/../a.*").n_edges == 2
    assert nb.read("~$c").n_edges == 1


def test_brackets_in_a_url_are_no_glob_where_the_file_exists(tmp_path):
    root = f"memory://{tmp_path.name}"
    for name, content in {"net[1].txt": EDGE, "net1.txt": PATH, "d[x]/a.txt": EDGE}.items():
        fsspec.filesystem("memory").pipe(f"{root}/{name}", content)
    assert names([f"{root}/net[1].txt", f"{root}/d[x]"]) == ["net[1]", "a"]
    assert names(f"{root}/net[12].txt") == ["net1"]


def test_the_files_of_a_remote_folder_keep_its_host_and_chain(save, tmp_path, monkeypatch):
    class Hosted(MemoryFileSystem):
        """Like fsspec's SFTP, FTP and HDFS, it leaves the host out of its paths."""

        protocol = "hosted"

        @classmethod
        def _strip_protocol(cls, path):
            return fsspec.utils.infer_storage_options(path)["path"].rstrip("/")

    monkeypatch.setitem(sys.modules["fsspec.registry"]._registry, "hosted", Hosted)
    Hosted().pipe(f"/{tmp_path.name}/a.txt", EDGE)
    folder = f"hosted://ann@server:2222/{tmp_path.name}"
    for given in (folder, f"{folder}/", f"{folder}/*.txt"):
        assert [source.location for source in sources(given)] == [f"{folder}/a.txt"]
    archive = save(zipped({"nets/a.txt": EDGE}), "all.zip")
    assert names(f"zip://nets::file://{archive}") == ["a"]
    assert names(f"zip://::file://{archive}") == ["nets/a"]


def test_a_table_that_dask_wrote_in_parts_is_one_graph(tmp_path):
    dataframe = pytest.importorskip("dask.dataframe")
    karate = nx.to_pandas_edgelist(nx.karate_club_graph())
    dataframe.from_pandas(karate, npartitions=3).to_parquet(tmp_path / "karate.parquet")
    (tmp_path / "karate.parquet/_SUCCESS").touch()
    for given in (tmp_path, tmp_path / "karate.parquet"):
        graph = nb.read(given)
        assert (graph.name, graph.n_nodes, graph.n_edges) == ("karate", 34, 78)
    karate[["target", "weight", "source"]].to_parquet(tmp_path / "karate.parquet/part.3.parquet")
    with pytest.raises(nb.InputError, match="different columns"):
        nb.read(tmp_path)


def test_a_store_is_no_folder_of_networks(save, tmp_path):
    save("{}", "zarr.json")
    with pytest.raises(nb.InputError, match="nbdask status"):
        nb.read_all(tmp_path)


def test_quotes_in_a_frame_are_not_those_of_csv():
    frame = pd.DataFrame({"source": ['a""', 'a"'], "target": ["b", "c"]})
    assert nb.read(frame).labels.tolist() == ['a"', 'a""', "b", "c"]


def test_files_that_are_only_named_like_parts_stay_apart(tmp_path):
    names = ["part-0-control", "part-1-treated"]
    for name in names:
        pd.DataFrame({"from": [1], "to": [2]}).to_parquet(tmp_path / f"{name}.parquet")
    assert [graph.name for graph in nb.read_all(tmp_path)] == names
