"""Figures 6 and 10: NBD-ρ as heat maps, and as a tree of the real networks."""

import nbdask as nb
from paper.datasets import MODELS
from paper.output import new_figure
from paper.study import Study


def figure_6(study: Study) -> None:
    size = study.scale.middle_size
    panels = {
        f"Models of size {size}": [f"{model}-{size}" for model in MODELS],
        "P2P and AS": ["P2P", "AS"],
        "Social, less twitter, and CA": ["social", "CA"],
    }
    figure = new_figure(20, 6.2, "Figure 6. NBD-ρ")
    for axes, (title, sets) in zip(figure.subplots(1, 3), panels.items(), strict=True):
        names = [name for one in sets for name in study.sets[one]]
        matrix = study.matrix([name for name in names if name != study.network("twitter")])
        nb.plots.heatmap(matrix, color="set", ordered=False, ax=axes)
        axes.set_title(title, pad=20)
    figure.savefig(study.out / "figure6.png")


def figure_10(study: Study) -> None:
    figure = new_figure(8, 7, "Figure 10. The real networks by NBD-ρ and average linkage")
    nb.plots.dendrogram(study.matrix(study.real_names), color="set", ax=figure.subplots())
    figure.savefig(study.out / "figure10.png")
