"""A digest of a user's own code, so that results stored before an edit are not served after it."""

import copyreg
import dis
import hashlib
import marshal
import random
import re
import sys
import types
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import fields
from functools import cached_property
from importlib.util import find_spec
from itertools import chain
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np

_ADDRESS = re.compile(r" at 0x\w+")
_PYTHONS_OWN = ("__", "_abc_")
_PLAIN = {bool, int, float, complex, str, bytes, type(None)}
_LAZY_IMPORT: Any = getattr(types, "LazyImportType", ())
"""The placeholder that `lazy import` binds, from Python 3.15."""
_MARSHAL_VERSION = 2
"""The last that does not record which equal values are one object."""


def is_built_in(kind: type) -> bool:
    return kind.__module__.partition(".")[0] == "nbdask"


def own_members(measure: Any) -> list[tuple[str, Any]]:
    """What the user's classes define and the instance holds, less its fields."""
    kinds = [kind for kind in type(measure).__mro__ if not is_built_in(kind)]
    spaces = [_uncached(measure, vars(measure)), *map(vars, kinds)]
    parameters = {item.name for item in fields(measure)}
    return [
        (name, value)
        for space in spaces
        for name, value in sorted(space.items())
        if name not in parameters and (name == "__call__" or not name.startswith(_PYTHONS_OWN))
    ]


class Fingerprint:
    """The same for the same code and values, in any process.

    It reads bytecode, since a class from a notebook has no source, and comments should not count.
    """

    def __init__(self, measure: Any) -> None:
        self.attributes: set[str] = set()
        """Those that the code has named so far."""
        homes = {kind.__module__.partition(".")[0] for kind in type(measure).__mro__}
        self._packages = homes - {"nbdask", *sys.stdlib_module_names} | {"__main__"}
        self._hash = hashlib.sha256()
        self._seen: dict[int, tuple[int, object]] = {}
        """Each object is held too, or its id could pass to another."""

    def add(self, root: Any) -> str:
        """Take in a value and all that it leads to, and give the digest of everything so far."""
        waiting = [root]
        while waiting:
            value = waiting.pop()
            if type(value) in _PLAIN:
                self._write(value)
            elif id(value) in self._seen:
                self._write([self._seen[id(value)][0]])
            else:
                # Whether equal tuples are one object varies between runs, and they close no cycle.
                if type(value) not in (tuple, frozenset):
                    self._seen[id(value)] = len(self._seen), value
                try:
                    parts = self._parts(value)
                except Exception:  # A lock, an open file, or whatever else pickle would refuse.
                    parts = [_shown(value)]
                self._write((type(value).__name__, len(parts)))
                if _is_flat(parts):
                    self._write(parts)
                else:
                    waiting += reversed(parts)
        return self._hash.hexdigest()[:12]

    def _write(self, plain: Any) -> None:
        self._hash.update(marshal.dumps(plain, _MARSHAL_VERSION))

    def _parts(self, value: Any) -> list[Any]:
        if type(value) in (list, tuple):
            return list(value)
        if type(value) is dict:
            return [tuple(value), tuple(value.values())] if value else []
        if isinstance(value, set | frozenset):
            return sorted(value, key=_shown)
        if type(value) in (np.ndarray, np.memmap):
            return _array_parts(value)
        if isinstance(value, ModuleType):
            return [value.__name__]
        if isinstance(value, CodeType):
            arguments = value.co_varnames[: value.co_argcount + value.co_kwonlyargcount]
            return [value.co_code, value.co_names, arguments, *value.co_consts]
        if isinstance(value, FunctionType):
            return self._function_parts(value)
        if isinstance(value, MethodType):
            return [value.__func__, value.__self__]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, property | cached_property):
            return [value.fget if isinstance(value, property) else value.func]
        if isinstance(value, type):
            return _class_parts(value) if self._is_own(value.__module__) else [_shown(value)]
        return self._object_parts(value)

    def _object_parts(self, value: Any) -> list[Any]:
        held = getattr(value, "__dict__", {})
        # Decorators, numba among them, keep here what they stand for, beside their caches.
        if "__wrapped__" in held and not self._is_own(type(value).__module__):
            return [held["__wrapped__"]]
        try:
            return _state(value)
        except Exception:
            if not self._is_own(type(value).__module__):
                raise
            return [type(value), _uncached(value, held)]

    def _function_parts(self, function: FunctionType) -> list[Any]:
        closed = []
        cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
        for name, cell in cells:
            with suppress(ValueError):  # A variable that has no value yet.
                closed.append(None if name == "__class__" else cell.cell_contents)  # For super().
        if not self._is_own(function.__globals__.get("__name__")):
            wrapped = vars(function).get("__wrapped__")
            return [function.__module__, function.__qualname__, wrapped or closed]
        defaults = function.__defaults__, function.__kwdefaults__
        return [function.__code__, defaults, closed, vars(function), *self._named(function, closed)]

    def _named(self, function: FunctionType, closed: list[Any]) -> list[Any]:
        """The globals that it reads, and what it may take from the user's modules."""
        steps, space = list(_instructions(function.__code__)), function.__globals__
        variables, attributes, imported = set(), set(), []
        for at, step in enumerate(steps):
            if step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                variables.add(step.argval)
            elif step.opname == "IMPORT_NAME":
                level, taken = steps[at - 2].argval, steps[at - 1].argval
                with suppress(Exception):  # It will fail again where it runs, or is optional.
                    if level or self._is_own(step.argval):
                        imported.append(__import__(step.argval, space, None, taken, level))
            elif step.opcode in dis.hasname:
                attributes.add(step.argval)
        self.attributes |= attributes
        values = [_load_global(space, name) for name in sorted(variables) if name in space]
        values += imported + [value for value in closed if _is_module(value)]
        modules = set()
        for value in values:
            if _is_module(value) and value not in modules and self._is_own(value.__name__):
                modules.add(value)
                values += _load_attributes(value, attributes)
        return values

    def _is_own(self, module: str | None) -> bool:
        """Whether it is of the measure's package, or else is no installed library."""
        package = (module or "").partition(".")[0]
        if package in self._packages or package in sys.stdlib_module_names or package == "nbdask":
            return package in self._packages
        with suppress(ImportError, ValueError):
            if spec := find_spec(package):
                return "-packages" not in str(spec.origin or spec.submodule_search_locations)
        return True


def _is_module(value: Any) -> bool:
    """Return whether `value` is a module, ignoring the `__class__` that a proxy reports."""
    return issubclass(type(value), ModuleType)


def _load_global(namespace: dict[str, Any], name: str) -> Any:
    """Return a global as the function would load it, which resolves a lazy import."""
    if isinstance(namespace[name], _LAZY_IMPORT):
        with suppress(Exception):  # The import is optional, or fails again in `describe`.
            namespace[name] = namespace[name].resolve()
    return namespace[name]


def _load_attributes(module: ModuleType, names: set[str]) -> list[Any]:
    """Return the attributes of `module` among `names`, including those that load on access."""
    values = []
    for name in sorted(names):
        if name in vars(module) or not name.startswith("__"):
            with suppress(Exception):  # The name belongs to another object, or its import fails.
                values.append(getattr(module, name))
    return values


def _is_flat(parts: list[Any]) -> bool:
    """Whether these are plain values or tuples of them, which need no visit one by one."""
    kinds = set(map(type, parts))
    return (set(map(type, chain.from_iterable(parts))) if kinds == {tuple} else kinds) <= _PLAIN


def _state(value: Any) -> list[Any]:
    """What pickle would keep. A repr leaves out most of a table, and all that a model learnt."""
    if isinstance(value, np.random.Generator) and value.bit_generator.seed_seq:
        seed: Any = value.bit_generator.seed_seq
        return [type(value.bit_generator), seed.entropy, seed.spawn_key]
    if any(value is getattr(draw, "__self__", None) for draw in (random.random, np.random.random)):
        return []  # Each process seeds these anew, and libraries' objects refer to them.
    if isinstance(value, Mapping) and is_built_in(type(value)):
        return [repr(value)]  # A corpus, whose content is that of files.
    reducer: Any = copyreg.dispatch_table.get(type(value))
    reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return [reduced]
    maker, arguments, state, items, pairs = (*reduced, None, None, None)[:5]
    state = _uncached(value, state) if type(state) is dict else state
    return [maker, arguments, state, tuple(items or ()), tuple(pairs or ())]


def _uncached(owner: Any, held: dict[str, Any]) -> dict[str, Any]:
    """Less the values of cached properties, which appear with use."""
    spaces = list(map(vars, type(owner).__mro__))
    return {
        name: value
        for name, value in held.items()
        if not any(isinstance(space.get(name), cached_property) for space in spaces)
    }


def _array_parts(array: Any) -> list[Any]:
    if array.dtype.names:  # The padding between fields holds anything.
        return [(name, array[name]) for name in array.dtype.names]
    if array.dtype.hasobject:
        return [array.shape, tuple(array.ravel().tolist())]
    digest = hashlib.sha256()
    flags: Any = ["external_loop", "buffered", "zerosize_ok"]
    for piece in np.nditer(array, flags, order="C", buffersize=2**16):
        digest.update(np.asarray(piece).tobytes())
    return [array.dtype.str, array.shape, digest.digest()]


def _class_parts(kind: type) -> list[Any]:
    members = sorted(vars(kind).items())
    written = (
        item for item in members if callable(item[1]) or not item[0].startswith(_PYTHONS_OWN)
    )
    # numba's jitclass keeps the methods apart.
    compiled = getattr(vars(kind).get("class_type"), "jit_methods", None)
    return [*kind.__bases__, *([compiled] if compiled else written)]


def _shown(value: Any) -> str:
    if isinstance(value, frozenset | tuple):
        texts: Iterable[str] = map(_shown, value)
        return ",".join(texts if isinstance(value, tuple) else sorted(texts))
    with suppress(Exception):
        return _ADDRESS.sub("", ascii(value))
    return type(value).__name__


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from (step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG")
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
