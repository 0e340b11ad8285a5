"""Seeded random graphs: the paper's six models (section 5.3.1) and the stochastic block model.

Each is ``model(n, mean_degree=15, seed=0)``, has the paper's parameters as its defaults, takes time
near linear in the edges, and gives the same graph for the same arguments. A new version of NumPy
may change its random streams, and with them the graph.
"""

from nbdask.models.blueprint import MODELS, Blueprint, blueprints
from nbdask.models.geometric import hyperbolic, watts_strogatz
from nbdask.models.heavy_tailed import barabasi_albert, configuration, kronecker
from nbdask.models.uniform import erdos_renyi, stochastic_block

__all__ = [
    "MODELS",
    "Blueprint",
    "barabasi_albert",
    "blueprints",
    "configuration",
    "erdos_renyi",
    "hyperbolic",
    "kronecker",
    "stochastic_block",
    "watts_strogatz",
]
