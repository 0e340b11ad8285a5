"""What goes into a report."""

import networkx as nx
import numpy as np
import pytest

import nbdask as nb
from nbdask.reporting import page, subjects
from tests.reporting.samples import content_of, fortnight

pytest.importorskip("plotly")

GRAPHS = {f"g{m}": nx.gnm_random_graph(20, m, seed=m) for m in range(30, 95, 5)}


@pytest.fixture
def corpus(tmp_path):
    corpus = nb.Corpus(tmp_path / "nets.zarr")
    corpus.add(GRAPHS)
    return corpus


def test_the_numbers_are_those_of_the_store_and_nothing_is_computed(corpus, tmp_path):
    right = corpus.pairwise(rank=7).values
    content = content_of(nb.report(corpus, tmp_path / "r.html"))
    assert (corpus.last_run.described, corpus.last_run.compared) == (0, 0)
    order = content["heatmap"]["order"]
    np.testing.assert_allclose(content["heatmap"]["values"], right[np.ix_(order, order)], rtol=1e-3)
    assert content["neighbours"]["places"] == np.argsort(right)[:, 1:11].tolist()
    np.testing.assert_allclose(content["neighbours"]["distances"], np.sort(right)[:, 1:11], 1e-4)
    values, shown = nb.spectrum(GRAPHS["g30"], rank=7).values, content["spectra"][0]
    upper = np.array(shown["real"]) + 1j * np.array(shown["imag"])
    np.testing.assert_allclose(upper, values[values.imag >= 0], atol=1e-3)


def test_a_graph_is_never_its_own_neighbour_even_among_copies(tmp_path):
    content = content_of(nb.report(nb.pairwise([nx.path_graph(3)] * 3), tmp_path / "r.html"))
    assert content["neighbours"]["places"] == [[1, 2], [0, 2], [0, 1]]


def test_too_many_graphs_are_refused_before_any_work(corpus, tmp_path, monkeypatch):
    monkeypatch.setattr(subjects, "MOST_GRAPHS", 3)
    with pytest.raises(nb.TooLargeError, match="at most 3 graphs, not 13"):
        nb.report(corpus, tmp_path / "r.html")
    assert corpus.status().descriptions == []
    chosen = nb.report(corpus, tmp_path / "r.html", names=["g30", "g40"])
    assert content_of(chosen)["names"] == ["g30", "g40"]


@pytest.mark.parametrize(
    ("subject", "options", "message"),
    [
        (3, {}, "not this int"),
        (fortnight(), {"k": 2}, "no clusters"),
        (fortnight(), {"rank": 2}, "for a corpus"),
        (fortnight(), {"projection": "tsne"}, "choose from mds, umap"),
    ],
)
def test_a_mistake_is_named_and_the_old_file_stays(subject, options, message, tmp_path):
    (path := tmp_path / "r.html").write_text("old")
    with pytest.raises(nb.InputError, match=message):
        nb.report(subject, path, **options)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_without_plotly_the_extra_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(page, "find_spec", lambda name: None)
    with pytest.raises(nb.NbdaskError, match=r"from the extra \[report\]"):
        nb.report(fortnight(), tmp_path / "r.html")
