"""What each plot puts on its axes."""

import subprocess
import sys
from dataclasses import replace

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist

import nbdask as nb
from nbdask.plots import framing
from tests.reporting.samples import fortnight

Figure = pytest.importorskip("matplotlib.figure").Figure

AWKWARD = [r"$\nonsense$", "_hidden", "two\nlines", "x" * 500, "\x07"]


@pytest.fixture
def ax():
    return Figure().subplots()


def on_a_line(places, names=None, **columns):
    names = names or [f"g{place}" for place in places]
    points = np.array(places, float)[:, None]
    return nb.DistanceMatrix(cdist(points, points), names, metadata=pd.DataFrame(columns, names))


def texts(artists):
    return [artist.get_text() for artist in artists]


def test_a_spectrum_has_its_values_and_its_circle(ax):
    assert nb.plots.spectrum(nb.Spectrum.from_values([9, 4j, -4j]), ax=ax) is ax
    assert ax.collections[0].get_offsets().tolist() == [[9, 0], [0, 4], [0, -4]]
    assert np.hypot(*ax.lines[0].get_data()) == pytest.approx(3)


def test_graphs_of_one_name_are_all_drawn(ax):
    nb.plots.spectrum([nx.karate_club_graph()] * 2, ax=ax)
    assert len(ax.collections) == 2


def test_a_plan_has_a_line_for_each_move(ax):
    plan = nb.explain(*(nb.Spectrum.from_values(v) for v in ([5, 3j, -3j], [8, 2j, -2j])))
    nb.plots.transport(plan, names=("a", "b"), ax=ax)
    ends = [line[[0, -1]].tolist() for line in ax.collections[0].get_segments()]
    assert ends == [[[5, 0], [8, 0]], [[0, 3], [0, 2]]]
    assert texts(ax.get_legend().texts)[:2] == ["a", "b"]


@pytest.mark.parametrize(
    ("measure", "radii"), [("nbd", [2, 3]), ("nbd-smooth", [2, 3]), ("laplacian", [])]
)
def test_a_plan_has_circles_only_for_non_backtracking_spectra(ax, measure, radii):
    nb.plots.transport(nb.explain(nx.complete_graph(6), nx.complete_graph(11), measure), ax=ax)
    circles = [line for line in ax.lines if line.get_linestyle() == "--"]
    assert [line.get_xdata().max() for line in circles] == pytest.approx(radii)
    assert ("|λ| = √λ₁" in texts(ax.get_legend().texts)) == bool(radii)


def test_a_heat_map_is_ordered_and_its_names_match_its_cells(ax):
    nb.plots.heatmap(on_a_line([0, 50, 1, 52]), ax=ax)
    places = np.array([int(name[1:]) for name in texts(ax.get_yticklabels())])
    assert {*places[:2]} in ({0, 1}, {50, 52})
    assert ax.images[0].get_array().tolist() == np.abs(places - places[:, None]).tolist()


def test_a_heat_map_takes_a_rectangle(ax):
    nb.plots.heatmap(nb.DistanceMatrix(np.array([[1.0, 2.0]]), ["a"], ["b", "c"]), ax=ax)
    assert texts(ax.get_xticklabels()) == ["b", "c"]


def test_block_means_are_those_of_the_ordered_matrix():
    rng = np.random.default_rng(0)
    values, order = rng.random((11, 11)), rng.permutation(11)
    means, span = framing.block_means(values, order, 4)
    ordered = values[np.ix_(order, order)]
    right = [[ordered[i : i + 3, j : j + 3].mean() for j in (0, 3, 6, 9)] for i in (0, 3, 6, 9)]
    assert span == 3
    np.testing.assert_allclose(means, right)


def test_a_large_tree_accounts_for_every_graph(ax):
    nb.plots.dendrogram(on_a_line(np.random.default_rng(0).permutation(9000)[:300]), ax=ax)
    words = [name.split() for name in texts(ax.get_yticklabels())]
    assert len(words) == 40
    assert sum(1 + int(name[2]) if name[1:] else 1 for name in words) == 300


def test_colours_follow_names_and_not_positions(ax):
    colour = pd.Series({"g9": "far", "g1": "near", "g0": "near"})
    nb.plots.projection(on_a_line([0, 1, 9, 4]), color=colour, ax=ax)
    assert texts(ax.get_legend().texts) == ["far", "near", "unknown"]
    assert ax.collections[1].get_offsets()[0, 0] == pytest.approx(9 - 3.5)


def test_names_on_a_map_never_overlap(ax):
    nb.plots.projection(on_a_line([*range(30), 500]), ax=ax).figure.draw_without_rendering()
    shown = [text for text in ax.artists[0].texts if text.get_visible()]
    boxes = [text.get_window_extent() for text in shown]
    assert "g500" in texts(shown)
    assert all(box.count_overlaps(boxes) == 1 for box in boxes)


@pytest.mark.parametrize("plot", ["heatmap", "dendrogram", "projection"])
def test_any_name_is_drawn_as_text(plot, ax):
    getattr(nb.plots, plot)(on_a_line(range(5), AWKWARD, kind=AWKWARD), color="kind", ax=ax)
    ax.figure.draw_without_rendering()
    assert {r"\$\nonsense\$", "_hidden", "two lines"} < set(texts(ax.get_legend().texts))


@pytest.mark.parametrize("plot", ["heatmap", "projection"])
@pytest.mark.parametrize("n_graphs", [1, 3])
def test_graphs_that_are_all_alike_can_be_drawn(plot, n_graphs, ax):
    getattr(nb.plots, plot)(np.zeros((n_graphs, n_graphs)), ax=ax).figure.draw_without_rendering()
    assert ax.has_data()


@pytest.mark.parametrize(("end", "side"), [("source", 0), ("target", 1)])
def test_an_embedding_is_coloured_by_degree(end, side, ax):
    graph = nx.karate_club_graph()
    embedded = nb.embed(graph)
    drawn = nb.plots.embedding(embedded, degree=end, ax=ax).collections[0]
    degrees = [graph.degree[node] for node in embedded.edges[:, side]]
    assert sorted(np.column_stack([drawn.get_offsets(), drawn.get_array()]).tolist()) == sorted(
        np.column_stack([embedded.coordinates, degrees]).tolist()
    )


def test_a_timeline_shades_local_weekends_and_marks_alerts(ax):
    from matplotlib.dates import num2date

    nb.plots.timeline(fortnight(), "score", ax=ax)
    shaded = [(f"{num2date(span.get_x()):%a %d %H}", span.get_width()) for span in ax.patches]
    assert shaded == [("Sat 06 00", 2), ("Sat 13 00", 2)]
    ((when, score),) = ax.collections[-1].get_offsets()
    assert (f"{num2date(when):%d %H}", score) == ("10 12", 4)
    assert texts(ax.get_legend().texts) == ["partial", "alert", "threshold", "weekend"]


def test_a_stray_date_does_not_squeeze_a_timeline(ax):
    nb.plots.timeline(replace(fortnight(), n_edges=np.repeat([1, 0, 9], [1, 9, 4])), ax=ax)
    assert np.ptp(ax.get_xlim()) == 4
    assert "10 stray and empty windows" in ax.get_xlabel()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda ax: nb.plots.spectrum([], ax=ax), "no spectrum"),
        (lambda ax: nb.plots.heatmap(on_a_line([0, 1], a=[1, 2]), color="b", ax=ax), "has a"),
        (lambda ax: nb.plots.projection(on_a_line([0, 1]), color=[1], ax=ax), "each of 2"),
        (lambda ax: nb.plots.dendrogram([[0]], ax=ax), "at least two"),
        (lambda ax: nb.plots.timeline(fortnight(), "mood", ax=ax), "choose from"),
        (lambda ax: nb.plots.embedding(nx.path_graph(3), ax=ax), "what embed returns"),
    ],
)
def test_a_mistake_is_named(call, message, ax):
    with pytest.raises(nb.InputError, match=message):
        call(ax)


def test_without_matplotlib_the_extra_is_named():
    script = "import sys; sys.modules['matplotlib'] = None; import nbdask; nbdask.plots.heatmap(0)"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert "needs Matplotlib, from the extra [plots]" in run.stderr


def test_a_heat_map_outlines_its_clusters(ax):
    nb.plots.heatmap(nb.cluster(on_a_line([0, 50, 1, 51, 2]), 2), ax=ax)
    boxes = [(box.get_x() + 0.5, box.get_width()) for box in ax.patches]
    assert boxes in ([(0, 3), (3, 2)], [(0, 2), (2, 3)])


@pytest.mark.parametrize("plot", ["heatmap", "projection"])
def test_a_small_panel_keeps_room_for_its_data(plot):
    figure = Figure((7.2, 3.4), layout="constrained")
    kinds = [f"a rather long kind {i % 4}" for i in range(29)]
    matrix = on_a_line(range(29), [f"a-network-of-{i}" for i in range(29)], kind=kinds)
    full, bare = figure.subplots(1, 2)
    getattr(nb.plots, plot)(matrix, color="kind", ax=full)
    getattr(nb.plots, plot)(matrix, color="kind", names=False, legend=False, ax=bare)
    figure.draw_without_rendering()
    assert min(full.bbox.size) / figure.dpi > 1.8
    assert not full.get_legend().get_window_extent().overlaps(full.bbox)
    assert bare.get_legend() is None
    assert not bare.artists
    assert "a-network-of-0" not in texts(bare.get_yticklabels())
