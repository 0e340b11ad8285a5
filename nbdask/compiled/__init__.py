"""The one place that says how hot loops are compiled."""

import time
from collections.abc import Callable
from contextvars import ContextVar
from functools import cached_property, update_wrapper
from typing import Any, cast

import numpy as np

from nbdask.platforms import require_posix

require_posix()  # Every module that handles a graph or a store imports this one.

_IMPORTED_AT = time.time_ns()
_is_interpreting = ContextVar("is_interpreting", default=False)


def kernel[Function: Callable[..., object]](function: Function) -> Function:
    """Compile with numba, cached on disk and without the GIL, so a worker keeps its heartbeat."""
    import numba

    from nbdask.compiled.cache import KernelCache

    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    dispatcher._cache = KernelCache(function, _IMPORTED_AT)
    return cast(Function, dispatcher)


def light_kernel[Function: Callable[..., object]](function: Function) -> Function:
    """A `kernel` that runs as plain Python for as long as the process has had only tiny inputs.

    Starting numba takes a third of a second, and compiling takes seconds. The result must be the
    same either way, so this is for integer work that is linear in its arrays and counts.
    """
    return cast(Function, LightKernel(function))


class LightKernel:
    steps_left = 30_000
    """The input that all of them together may interpret: a few hundredths of a second."""

    def __init__(self, function: Callable[..., object]) -> None:
        self._function = function
        update_wrapper(self, function)

    def __call__(self, *arguments: Any) -> object:
        if _is_interpreting.get():
            return self._function(*arguments)
        if LightKernel.steps_left > 0:
            LightKernel.steps_left -= max(map(_steps, arguments))
        if LightKernel.steps_left <= 0:
            return self._compiled(*arguments)
        outside = _is_interpreting.set(True)
        try:
            with np.errstate(over="ignore"):  # Hashes wrap around on purpose.
                return self._function(*arguments)
        finally:
            _is_interpreting.reset(outside)

    @cached_property
    def _compiled(self) -> Any:
        return kernel(self._function)

    @property
    def _numba_type_(self) -> object:
        """What numba takes this for in another kernel."""
        return self._compiled._numba_type_


def _steps(argument: Any) -> int:
    return argument.size if isinstance(argument, np.ndarray) else int(argument)
