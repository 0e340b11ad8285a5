"""Reports in headless Chromium, with the network off."""

import shutil

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import nbdask as nb
from nbdask.reporting.graphs import graphs_content
from nbdask.reporting.page import render
from tests.reporting.samples import LINK, SCRIPT, fortnight

playwright = pytest.importorskip("playwright.sync_api")
pytest.importorskip("plotly")
expect = playwright.expect

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]


@pytest.fixture(scope="module")
def browser():
    if (program := shutil.which("chromium") or shutil.which("chromium-browser")) is None:
        pytest.skip("Chromium is not on PATH")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program, args=QUIET)


@pytest.fixture
def visit(browser):
    """Opens a report, and fails the test on any error, dialog or request to the network."""
    page, faults = browser.new_page(offline=True, viewport={"width": 1440, "height": 1000}), []
    page.on("console", lambda line: line.type == "error" and faults.append(line.text))
    page.on("pageerror", faults.append)
    page.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    page.on("request", lambda one: one.url.startswith(("file:", "data:")) or faults.append(one.url))

    def visit(path):
        page.goto(path.as_uri())
        page.wait_for_selector('body[aria-busy="false"]')
        return page

    yield visit
    page.close()
    assert faults == []


def point_at(page, selector):
    """Plotly lays a pane over its marks, so they cannot be hovered as elements."""
    box = page.locator(selector).first.bounding_box()
    page.mouse.move(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    expect(page.locator("#tooltip")).to_be_visible()


def press(page):
    page.mouse.down()
    page.mouse.up()


def test_a_corpus_can_be_searched_and_its_names_stay_text(visit, tmp_path):
    corpus = nb.Corpus(tmp_path / "nets.zarr")
    sizes = {SCRIPT: 30, "Zürich": 5, "K6": 6, "K9": 9}
    corpus.add(
        {name: nx.complete_graph(n) for name, n in sizes.items()} | {"tree": nx.path_graph(4)}
    )
    corpus.annotate({SCRIPT: {"<b>kind</b>": LINK, "age": 0.5}, "K6": {"age": 900}})
    page = visit(nb.report(corpus, tmp_path / "r.html", title=f"</title>{SCRIPT}$body"))
    selected, results = page.locator("#selected"), page.locator("#results button")
    expect(page.locator("h1")).to_have_text(f"</title>{SCRIPT}$body")

    page.fill("#search", "zurich")
    expect(results).to_have_text(["Zürich"])
    page.press("#search", "Enter")
    expect(page.locator("#neighbours td")).to_have_text(
        ["K6", "1", "tree", "3", "K9", "4", SCRIPT, "25"]
    )
    page.locator("#neighbours button", has_text="tree").click()
    expect(page.locator("#spectrum-note")).to_contain_text("no cycle")
    page.go_back()
    expect(selected).to_have_text("Zürich")

    page.fill("#search", "")
    page.select_option("#colour", label="age")
    expect(page.locator("#map .cbtitle")).to_have_text("age")
    page.select_option("#colour", label="<b>kind</b>")
    expect(page.locator("#map .legendtext")).to_have_text([LINK, "unknown"])
    expect(page.locator("#map .legendtitletext")).to_have_text("<b>kind</b>")
    page.wait_for_timeout(500)  # The map is drawn again once the typing has stopped.
    point_at(page, "#map .scatterlayer .point")
    expect(page.locator("#tooltip")).to_have_text(f"{SCRIPT} <b>kind</b>: {LINK}")
    press(page)
    expect(selected).to_have_text(SCRIPT)
    expect(page.locator("#spectrum .legendtext")).to_have_text([SCRIPT, "K9"])
    expect(page.locator("a[*|href], body b")).to_have_count(0)

    middle = page.locator("#heatmap .ytick").nth(2).text_content()
    point_at(page, "#heatmap .hm image")
    expect(page.locator("#tooltip")).to_have_text(f"distance 0 {middle} {middle}")
    press(page)
    expect(selected).to_have_text(middle)
    policy = page.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    assert policy.startswith("default-src 'none'; script-src 'sha256-")


def test_the_map_opens_in_the_chosen_colours_and_clusters_are_outlined(visit, tmp_path):
    corpus = nb.Corpus(tmp_path / "nets.zarr")
    corpus.add({f"K{n}": nx.complete_graph(n) for n in (4, 5, 6, 20, 21)})
    corpus.annotate({"K4": {"kind": "tiny"}})
    page = visit(nb.report(corpus, tmp_path / "r.html", k=2, color="kind"))
    expect(page.locator("#map .legendtext")).to_have_text(["tiny", "unknown"])
    widths = page.evaluate("byId('heatmap').layout.shapes.slice(0, -1).map((s) => s.x1 - s.x0)")
    assert sorted(widths) == [2, 3]


def test_a_single_graph_has_a_page(visit, tmp_path):
    corpus = nb.Corpus(tmp_path / "one.zarr")
    corpus.add({"alone": nx.petersen_graph()})
    page = visit(nb.report(corpus, tmp_path / "r.html"))
    expect(page.locator("#spectrum .scatterlayer .point")).to_have_count(1)


def test_an_alert_opens_its_explanation(visit, tmp_path):
    page = visit(nb.report(fortnight(), tmp_path / "r.html"))
    page.fill("#search", "sat 01-06")
    page.press("#search", "Enter")
    expect(page.locator("#verdict")).to_have_text("No alert.")
    point_at(page, "#timeline .xy .trace:last-child .point")
    expect(page.locator("#tooltip")).to_contain_text(f"most involved: {SCRIPT}")
    press(page)
    expect(page.locator("#selected")).to_have_text("Wed 2024-01-10")
    expect(page.locator("#explanation td")).to_contain_text([SCRIPT, "50.0%", f"{SCRIPT} – Zoë"])
    page.fill("#search", "zoe")
    expect(page.locator("#results button")).to_have_count(1)
    page.select_option("#column", "distance_to_previous")
    expect(page.locator("#timeline .ytitle")).to_have_text("distance to previous")


def test_five_thousand_full_spectra_fit_in_15_megabytes_and_can_be_searched(visit, tmp_path):
    rng, names = np.random.default_rng(0), [f"networks/graph-{i}" for i in range(5000)]
    points, upper = rng.normal(size=(5000, 8)), rng.uniform(-90, 90, (5000, 150, 2)) @ [1, 1j]
    spectra = [nb.Spectrum(np.column_stack([row, row.conj()]).ravel()) for row in upper]
    metadata = pd.DataFrame(rng.random((5000, 10)), names).add_prefix("column ")
    matrix = nb.DistanceMatrix(cdist(points, points), names, metadata=metadata)
    groups = nb.Clustering(np.arange(5000) % 6, "spectral", matrix)
    content = graphs_content(groups, nb.Projection(points[:, :2], "mds", matrix), spectra, None)
    (path := tmp_path / "r.html").write_bytes(render("graphs", "Many", content))
    assert path.stat().st_size < 15e6

    page = visit(path)
    expect(page.locator("#map .scatterlayer .point")).to_have_count(5000)
    page.fill("#search", "graph-4999")
    page.press("#search", "Enter")
    nearest = names[np.argsort(matrix.values[4999])[1]]
    expect(page.locator("#neighbours button").first).to_have_text(nearest)
    expect(page.locator("#spectrum .scatterlayer .point")).to_have_count(600)
