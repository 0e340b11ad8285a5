"""Model graphs that are not drawn yet, so that a worker can draw them."""

import inspect
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np

from nbdask.checks import check_choice, check_range
from nbdask.errors import InputError
from nbdask.graph import Graph
from nbdask.models.draw import Draw
from nbdask.models.geometric import hyperbolic, watts_strogatz
from nbdask.models.heavy_tailed import barabasi_albert, configuration, kronecker
from nbdask.models.uniform import erdos_renyi, stochastic_block

MODELS: dict[str, Callable[..., Graph]] = {
    "barabasi_albert": barabasi_albert,
    "configuration": configuration,
    "erdos_renyi": erdos_renyi,
    "hyperbolic": hyperbolic,
    "kronecker": kronecker,
    "stochastic_block": stochastic_block,
    "watts_strogatz": watts_strogatz,
}

_MOST_SEEDS = 10**6
_TRIAL_EDGES = 10**6
"""Up to this size, drawing one graph is a quick way to have the model check its parameters."""


@dataclass(frozen=True)
class Blueprint:
    """All that decides one model graph. `blueprints` makes them."""

    name: str
    """The name that the graph gets."""
    model: str
    """The name of its function in `nbdask.models`."""
    arguments: Mapping[str, Any]
    """Every argument of the model, defaults included, as plain Python values."""

    @property
    def expected_edges(self) -> int:
        """A rough number of edges, to plan the work."""
        return round(float(self.arguments["n"] * self.arguments["mean_degree"]) / 2)

    def draw(self) -> Graph:
        """The graph, with its model and arguments as metadata."""
        graph = MODELS[self.model](**self.arguments)
        return replace(graph, name=self.name, metadata={"model": self.model, **self.arguments})

    def __str__(self) -> str:
        return f"{self.model}({', '.join(f'{k}={v}' for k, v in self.arguments.items())})"


def blueprints(
    model: str,
    n: int,
    mean_degree: float = 15,
    *,
    seeds: int | Iterable[int] = 1,
    prefix: str | None = None,
    **parameters: Any,
) -> list[Blueprint]:
    """A blueprint for each seed, for `Corpus.generate`. A number of `seeds` counts from 0.

    Each is named ``PREFIX-SEED``, where the prefix is ``MODEL-N`` unless you give it.

    >>> first, second = blueprints("hyperbolic", 500, seeds=2, exponent=2.5)
    >>> print(second)
    hyperbolic(n=500, mean_degree=15.0, exponent=2.5, seed=1)
    >>> second.draw().name
    'hyperbolic-500-1'
    """
    defaults = _own_parameters(model)
    if unknown := [name for name in parameters if name not in defaults]:
        known = ", ".join(["n", "mean_degree", "seeds", *defaults])
        raise InputError(f"{model} takes {known}, not {', '.join(unknown)}")
    Draw(model, n, mean_degree, 0)
    shared = {"n": int(n), "mean_degree": float(mean_degree)}
    shared |= {name: _plain(parameters.get(name, usual), usual) for name, usual in defaults.items()}
    prefix = prefix or f"{model}-{n}"
    made = [Blueprint(f"{prefix}-{seed}", model, shared | {"seed": seed}) for seed in _seeds(seeds)]
    if made and made[0].expected_edges <= _TRIAL_EDGES:
        made[0].draw()
    return made


def _own_parameters(model: str) -> dict[str, Any]:
    check_choice("model", model, MODELS)
    return {
        name: parameter.default
        for name, parameter in inspect.signature(MODELS[model]).parameters.items()
        if parameter.kind is parameter.KEYWORD_ONLY and name != "seed"
    }


def _plain(value: Any, usual: Any) -> Any:
    """One spelling for equal values, so that they name the same graph."""
    if isinstance(usual, float) and isinstance(value, Integral):
        return float(value)
    if isinstance(value, np.ndarray | np.generic):
        return _plain(value.tolist(), usual)
    return [_plain(part, 0.0) for part in value] if isinstance(value, list | tuple) else value


def _seeds(seeds: int | Iterable[int]) -> list[int]:
    if not isinstance(seeds, Iterable):
        check_range("the number of seeds", seeds, 1, _MOST_SEEDS, whole=True)
        return list(range(seeds))
    listed = []
    for seed in seeds:
        check_range("seed", seed, 0, whole=True)
        listed.append(int(seed))
        if len(listed) > _MOST_SEEDS:
            raise InputError(f"one call takes at most {_MOST_SEEDS:,} seeds")
    return listed
