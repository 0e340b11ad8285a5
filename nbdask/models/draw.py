"""What every model does before and after it picks its edges."""

from collections.abc import Callable
from functools import wraps
from numbers import Real
from typing import Any, ParamSpec

import numpy as np

from nbdask.arrays import Booleans, Integers
from nbdask.checks import check_range
from nbdask.errors import InputError, TooLargeError
from nbdask.graph import Graph

_MAX_SIZE = 2**31 - 1

Arguments = ParamSpec("Arguments")


def on_plain_numbers[**Arguments](model: Callable[Arguments, Graph]) -> Callable[Arguments, Graph]:
    """Turn NumPy's scalars into Python's, since arithmetic on them wraps around or rounds."""

    def plain(value: Any) -> Any:
        return value.item() if isinstance(value, np.generic) else value

    @wraps(model)
    def call(*given: Arguments.args, **named: Arguments.kwargs) -> Graph:
        return model(*map(plain, given), **{name: plain(named[name]) for name in named})

    return call


class Draw:
    """One graph in the making: checked arguments, a source of randomness and a name."""

    def __init__(self, model: str, n: int, mean_degree: float, seed: int) -> None:
        check_range("n", n, 1, whole=True)
        check_range("mean_degree", mean_degree, 0, n - 1)
        check_range("seed", seed, 0, whole=True)
        if max(n, float(n) * float(mean_degree) / 2) > _MAX_SIZE:
            raise TooLargeError(f"a model graph has at most {_MAX_SIZE:,} nodes and as many edges")
        self.rng = np.random.default_rng(seed)
        self._model, self._n, self._seed = model, n, seed

    def graph(self, sources: Integers, targets: Integers) -> Graph:
        """The simple graph on these pairs. Loops and repeats are the model's, not an input's."""
        simple = Graph.from_edges(sources, targets, np.arange(self._n))
        name = f"{self._model}-{self._n}-{self._seed}"
        return Graph(
            simple.indptr, simple.indices, simple.labels, name, metadata={"model": self._model}
        )


def check_exponent(exponent: float) -> None:
    if not (isinstance(exponent, Real) and 2 < float(exponent) <= 20):
        raise InputError(f"exponent must be above 2 and at most 20: {exponent!r}")


def is_new_edge(sources: Integers, targets: Integers) -> Booleans:
    """Which pairs are neither a loop nor a repeat of an earlier one."""
    keys = np.minimum(sources, targets) << 32 | np.maximum(sources, targets)
    is_new = np.zeros(len(keys), np.bool_)
    is_new[np.unique(keys, return_index=True)[1]] = True
    is_new[sources == targets] = False
    return is_new
