"""No credential of an input URL reaches a store, a log, an error or a report."""

import base64
import io
import random
import traceback
import zipfile
from urllib.parse import quote

import networkx as nx
import pytest
from click.testing import CliRunner

import nbdask as nb
from nbdask.cli import main
from nbdask.formats import ReadOptions, discover
from tests.corpus.toys import Degrees
from tests.formats.http_server import serve_files
from tests.store.raw import append_raw_records, get_member, make_input_records, read_all_bytes

SECRET = "hunter2"
TRIANGLE, SQUARE = b"1 2\n2 3\n3 1\n", b"1 2\n2 3\n3 4\n4 1\n"
URL_TEMPLATES = [
    "http://ann:{secret}@{host}/{path}",
    "http://{secret}@{host}/{path}",
    "http://ann@example.org:p@{secret}@{host}/{path}",
    "http://{host}/{path}?X-Amz-Expires=60&X-Amz-Signature=a/{secret}/b",
    "http://{host}/{path}?unknown=a'{secret}#{secret}",
    "simplecache::http://ann:{secret}@{host}/{path}",
]


def make_archive(members):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return buffer.getvalue()


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    archive = make_archive({"nets/b.txt": SQUARE, "nets/bad.txt": b"1\n"})
    files = {"/a.txt": TRIANGLE, "/other/a.txt": SQUARE, "/empty.txt": b"\n", "/nets.zip": archive}
    with serve_files(files) as server:
        yield server


def run_command(*arguments):
    return CliRunner().invoke(main, arguments, catch_exceptions=False).output


@pytest.mark.parametrize("template", URL_TEMPLATES)
def test_commands_store_and_print_no_secret(tmp_path, server, template):
    paths = ["a.txt", "nets.zip", "empty.txt", "missing.txt", "other/a.txt", ""]
    urls = [template.format(secret=SECRET, host=server.address, path=path) for path in paths]
    outputs = [
        run_command("compare", *urls, "--store", "store", "--dry-run"),
        run_command("compare", *urls, "--store", "store"),
        run_command("compare", urls[4], "--store", "store"),
        run_command("info", "--json", *urls),
        run_command("status", "store"),
        run_command("status", "store", "--json"),
        run_command("nearest", "store", urls[3]),
        run_command("annotate", "store", urls[0]),
        run_command("remove", "store", urls[0]),
        run_command("list", "store", urls[0]),
        run_command("list", urls[0]),
        run_command("list", "store", "--out", urls[0]),
        repr(discover(urls, ReadOptions()).sources[0].files),
    ]
    assert nb.Corpus("store").names == ["a", "nets/b"]
    assert [output for output in outputs if SECRET in output] == []
    content = read_all_bytes(tmp_path / "store")
    assert server.address.encode() in content
    assert SECRET.encode() not in content


@pytest.mark.parametrize("template", URL_TEMPLATES)
def test_monitor_stores_and_prints_no_secret(tmp_path, server, template):
    rows = "".join(f"{time % 5},{time % 7 + 5},{time}\n" for time in range(60))
    server.files["/log.csv"] = f"source,target,time\n{rows}".encode()
    server.files["/bad.csv"] = f"source,target,time\n{rows}1,2,never\n{rows}".encode()
    log, *bad_logs = (
        template.format(secret=SECRET, host=server.address, path=path)
        for path in ("log.csv", "bad.csv", "missing.csv")
    )
    command = ["monitor", "--store", "store", "--every", "20", log]
    outputs = [run_command(*command), *(run_command(*command, url) for url in bad_logs)]
    assert len(nb.Corpus("store")) == 3
    with pytest.raises(nb.InputError) as caught:
        nb.monitor(log, every=20, aliases=log)
    assert SECRET not in "".join([*outputs, str(caught.value)])
    assert SECRET.encode() not in read_all_bytes(tmp_path / "store")


def test_server_still_receives_credentials(server):
    nb.read(f"http://ann:{SECRET}@{server.address}/a.txt?sig={SECRET}")
    authorization = f"Basic {base64.b64encode(f'ann:{SECRET}'.encode()).decode()}"
    assert set(server.requests) == {(f"/a.txt?sig={SECRET}", authorization)}


@pytest.mark.parametrize(
    "template",
    [
        *URL_TEMPLATES,
        "http://ann:{secret}/x@{host}/{path}",
        "ftp://ann:{secret}#x@{host}/{path}",
        "unknown://ann:{secret}@{host}/{path}?sig={secret}",
    ],
)
@pytest.mark.parametrize("failing_step", ["lookup", "download", "parsing"])
def test_tracebacks_contain_no_secret(server, template, failing_step):
    server.faults += [] if failing_step == "parsing" else [403] * 4
    server.faults_affect_head = failing_step == "lookup"
    url = template.format(secret=SECRET, host=server.address, path="empty.txt")
    with pytest.raises(nb.InputError) as caught:
        nb.pairwise({url: url})
    assert SECRET not in "".join(traceback.format_exception(caught.value))


def test_redaction_is_complete_and_idempotent():
    from nbdask.urls import redact_text, redact_url

    generator = random.Random(0)
    for _ in range(2000):
        noise = "".join(generator.choices("/?#@:&=%'( )é1", k=4))
        template = generator.choice(
            [*URL_TEMPLATES, "sftp://ann:{secret}@{host}/{path}?sas={secret}"]
        )
        host = generator.choice(["host", "host:8080", "[::1]:80"])
        url = template.format(secret=quote(noise, safe="") + SECRET, host=host, path="a@1.txt")
        redacted = redact_url(url)
        assert SECRET not in redacted
        assert f"{host}/a@1.txt" in redacted
        assert redact_url(redacted) == redacted
        assert redact_text(f"a ({url}): failed") == f"a ({redacted}): failed"


def test_new_signature_is_same_input_and_other_query_is_not(server):
    corpus, url = nb.Corpus("store"), f"http://{server.address}/a.txt"
    assert corpus.add(f"{url}?id=1&X-Amz-Signature=old").read == 1
    assert corpus.add(f"{url}?id=1&X-Amz-Signature=new").read == 0
    server.files["/a.txt?id=2"] = server.files["/a.txt?token=2"] = SQUARE
    assert corpus.add(f"{url}?id=2").failures
    assert corpus.add([f"{url}?token=1", f"{url}?token=2"]).failures
    assert corpus["a"].n_edges == 3


@pytest.fixture
def legacy_store(tmp_path, server):
    """A store in which several signatures of a file and of an archive member were recorded."""
    store = tmp_path / "store"
    nb.Corpus(store).compare({"local": nx.cycle_graph(5)}, Degrees())
    member, records = get_member(store, "local"), []
    for signature in (f"1/{SECRET}", f"2 {SECRET}"):
        root, query = f"http://ann:{SECRET}@{server.address}", f"?X-Amz-Signature={signature}"
        failures = {f"x ({root}/a.txt{query})": f"{root}/a.txt{query}: line 1"}
        records += make_input_records(member, "a", f"{root}/a.txt{query}", failures)
        records += make_input_records(member, "nets/b", f"{root}/nets.zip{query}/nets/b.txt")
    append_raw_records(store, [*records, {"annotate": {"name": "a", "values": {"label": 1}}}])
    assert SECRET.encode() in read_all_bytes(store)
    return store


def test_legacy_store_is_redacted_when_read(legacy_store):
    assert "a.txt: line 1" in (status := run_command("status", "store", "--json"))
    run_command("report", "store", "--out", "report.html")
    assert SECRET not in status + (legacy_store.parent / "report.html").read_text()


@pytest.mark.parametrize(
    "write",
    [
        lambda corpus: corpus.add({"new": nx.path_graph(3)}),
        lambda corpus: corpus.annotate({"local": {"label": 2}}),
        lambda corpus: corpus.pairwise("laplacian"),
        lambda corpus: corpus.compact(),
    ],
    ids=["add", "annotate", "pairwise", "compact"],
)
def test_next_write_scrubs_legacy_store(legacy_store, server, write):
    corpus = nb.Corpus(legacy_store)
    write(corpus)
    assert SECRET.encode() not in read_all_bytes(legacy_store)
    assert corpus.names[:3] == ["a", "local", "nets/b"]
    assert corpus["a"].metadata == {"label": 1}
    assert corpus.verify() == []
    # The scrubbed inputs still own their graphs, so changed files replace them without `replace`.
    corpus.add(
        [f"http://{server.address}/{path}?X-Amz-Signature=3" for path in ("a.txt", "nets.zip")]
    )
    assert (corpus["a"].n_edges, corpus["nets/b"].n_edges) == (3, 4)


@pytest.mark.parametrize("padding_count", [5, 1100])
def test_next_write_scrubs_uncommitted_records(tmp_path, padding_count):
    corpus = nb.Corpus(store := tmp_path / "store")
    corpus.add({"local": nx.cycle_graph(5)})
    records = make_input_records(get_member(store, "local"), "a", f"http://ann:{SECRET}@host/a.txt")
    append_raw_records(store, [{"first_position": 0}] * padding_count + records, commit=False)
    assert SECRET.encode() in read_all_bytes(store)
    corpus.annotate({"local": {"label": 1}})
    assert SECRET.encode() not in read_all_bytes(store)
    assert corpus.names == ["local"]
