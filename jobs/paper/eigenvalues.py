"""Figures 1, 4 and 7: where eigenvalues lie, and how many the ρ rule keeps."""

import importlib.util

import numpy as np
import pandas
from scipy.spatial.distance import pdist, squareform

import nbdask as nb
from paper.datasets import MODELS
from paper.output import new_figure, write_table
from paper.study import Study

SHOWN_RANK, WINDOW = 200, 22
UMAP_SETTINGS = {
    "n_neighbors": 75,
    "n_epochs": 1000,
    "min_dist": 0.01,
    "repulsion_strength": 10,
    "negative_sample_rate": 50,
}
"""Appendix 1."""
EXPONENTS, SPREAD_DEGREE = (2.1, 2.3, 2.5, 2.7, 2.9), 12


def figure_1(study: Study) -> None:
    size, rank = study.scale.sizes[-1].label, min(SHOWN_RANK, study.scale.rank)
    model_of = {name: model for model in MODELS for name in study.sets[f"{model}-{size}"]}
    stored = study.spectra(model_of, rank=study.scale.rank)
    spectra = {name: nb.Spectrum.from_values(values[:rank]) for name, values in stored.items()}
    figure = new_figure(19, 5.5, f"Figure 1. The first {rank} eigenvalues, at size {size}")
    left, middle, right = figure.subplots(1, 3)
    nb.plots.spectrum(spectra, color=model_of, ax=left)
    left.set_adjustable("box")
    left.set(xlim=(-WINDOW, WINDOW), ylim=(-WINDOW, WINDOW), title="Near the origin")
    vectors = [np.append(one.values.real, one.values.imag) for one in spectra.values()]
    canberra = nb.DistanceMatrix(squareform(pdist(vectors, "canberra")), list(spectra))
    nb.plots.projection(_map(canberra), color=model_of, ax=middle).set_title(
        "As vectors, by Canberra"
    )
    matrix = study.matrix(model_of, rank=study.scale.rank)
    nb.plots.projection(_map(matrix), color=model_of, ax=right).set_title(
        f"By NBD-{study.scale.rank}"
    )
    figure.savefig(study.out / "figure1.png")


def _map(matrix: nb.DistanceMatrix) -> nb.Projection:
    """The paper's UMAP, where it is installed and there are enough graphs. Otherwise MDS."""
    if len(matrix) <= UMAP_SETTINGS["n_neighbors"] or not importlib.util.find_spec("umap"):
        return nb.project(matrix)
    import umap

    mapper = umap.UMAP(metric="precomputed", random_state=0, n_jobs=1, **UMAP_SETTINGS)
    return nb.Projection(mapper.fit_transform(matrix.values).astype(float), "umap", matrix)


def figure_4(study: Study) -> None:
    n, rank = study.scale.spread_nodes, study.scale.rank // 3
    drawn = [
        one
        for exponent in EXPONENTS
        for one in nb.models.blueprints(
            "configuration",
            n,
            SPREAD_DEGREE,
            seeds=study.scale.repeats,
            prefix=f"CM-{n}-{exponent}",
            exponent=exponent,
        )
    ]
    names = study.extras.generate(drawn, client=study.client).names
    found = study.extras.descriptions(names, "nbd", rank=rank, client=study.client)
    exponent_of = study.extras.metadata().loc[names, "exponent"]
    heights = pandas.Series([one.values.imag for one in found], exponent_of).explode().astype(float)
    by_exponent = heights.groupby(level=0)
    figure = new_figure(7, 4.5, f"Figure 4. The first {rank} eigenvalues of CM graphs, n = {n:,}")
    axes = figure.subplots()
    axes.violinplot([part for _, part in by_exponent], EXPONENTS, widths=0.15)
    axes.set(xlabel="degree exponent γ", ylabel="Im λ", xticks=EXPONENTS)
    figure.savefig(study.out / "figure4.png")
    table = by_exponent.agg(["max", "std"]).add_suffix(" of Im λ")
    write_table(table.reset_index(), study.out / "figure4", digits=1)


def figure_7(study: Study) -> None:
    group_of = {name: group for group, names in study.groups.items() for name in names}
    found = study.corpus.descriptions(group_of, "nbd", client=study.client)
    rows = [(len(one.values), one.evidence["capped"]) for one in found]
    sets = pandas.Index(group_of.values(), name="data set")
    each = pandas.DataFrame(rows, sets, ["r0", "capped"]).groupby(level=0, sort=False)
    table = each["r0"].agg(["median", "min", "max"]).assign(capped=each["capped"].sum())
    figure = new_figure(10, 7, "Figure 7. Eigenvalues above √λ₁. Hatched: cut off at max_rank")
    drawn = [f"{model}-{size.label}" for model in MODELS for size in study.scale.sizes]
    parts = table.loc[drawn], table.loc[study.real_names]
    for axes, part in zip(figure.subplots(2), parts, strict=True):
        spread = part["median"] - part["min"], part["max"] - part["median"]
        hatches = ["//" if count else "" for count in part["capped"]]
        axes.bar(part.index, part["median"], yerr=spread, hatch=hatches, color="#56b4e9")
        axes.set(ylabel="r₀: median and range", yscale="log", ylim=(0.8, None))
        axes.tick_params("x", rotation=90)
    figure.savefig(study.out / "figure7.png")
    write_table(table.reset_index(), study.out / "figure7", digits=0)
