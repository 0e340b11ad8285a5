"""Redraw the README's picture: python docs/images/draw.py"""

from pathlib import Path

from matplotlib.figure import Figure

import nbdask as nb

MODELS = {
    "Barabási–Albert": nb.models.barabasi_albert,
    "Erdős–Rényi": nb.models.erdos_renyi,
    "hyperbolic": nb.models.hyperbolic,
    "Watts–Strogatz": nb.models.watts_strogatz,
}
DRAWS = 16

kinds = [kind for kind in MODELS for _ in range(DRAWS)]
spectra = [nb.spectrum(MODELS[kind](300, 12, seed=seed)) for seed, kind in enumerate(kinds)]

figure = Figure(figsize=(11, 3.9), layout="compressed")
left, right = figure.subplots(1, 2, width_ratios=(1.5, 1))
nb.plots.spectrum(spectra, color=kinds, ax=left).get_legend().remove()
nb.plots.heatmap(nb.pairwise(spectra), color=kinds, ax=right)
left.set_title("Non-backtracking spectra")
right.set_title("Distances between them", pad=14)
figure.savefig(Path(__file__).with_name("models.png"), dpi=90)
