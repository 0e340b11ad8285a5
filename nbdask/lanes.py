"""Explicit vector arithmetic for numba.

The simplex method runs many loops of a few hundred steps, too short to repay the checks and
remainders of automatic vectorisation, and a sparse product with a block of vectors is left scalar.
These operations are LLVM's portable vectors, so they become AVX2, AVX-512 or NEON as the machine
allows. They exist only in compiled code, need no alignment, and check no bounds.

Lanes hold floats or signed integers. They take ``+ - * & < ==`` with lanes of the same type, or
with a number on the right, which is converted to that type. Integers wrap around, and are never
widened as numba's scalars are.
"""

import operator
from collections.abc import Callable
from typing import Any, cast

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_jitable, register_model, type_callable

LANES = 16
"""The numbers that `load` and `store` move."""
WIDTH = 8
"""The 64-bit numbers in a *row*, which fills one cache line, and so the vectors in a block.

A sparse product with this many costs little more than with one. Rows take only ``+ - * &``.
"""

type Lanes = Any
type Pointer = Any
"""Where an array's data starts: indexed like it, but with no bounds or reference count to pass."""


def inlined[Function: Callable[..., object]](function: Function) -> Function:
    """Compile as a part of the kernel that calls it. It cannot allocate."""
    options = {"_nrt": False, "forceinline": True, "error_model": "numpy"}
    return cast(Function, register_jitable(**options)(function))


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, width: int = LANES) -> None:
        self.dtype, self.width = dtype, width
        self.is_float = isinstance(dtype, types.Float)
        super().__init__(f"Lanes({dtype}, {width})")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


register_model(_LanesType)(_LanesModel)


class _Call:
    """One use of an operation, while its code is being emitted."""

    def __init__(self, context: Any, builder: Any, signature: Any, values: Any) -> None:
        self.context, self.builder, self.values = context, builder, values
        self.types, self.result = signature.args, signature.return_type

    def lanes(self, index: int, like: _LanesType) -> Any:
        """An argument as lanes of this type: as it is, or a number repeated."""
        if isinstance(self.types[index], _LanesType):
            return self.values[index]
        number = self.context.cast(self.builder, self.values[index], self.types[index], like.dtype)
        empty = self.context.get_value_type(like)(ir.Undefined)
        first = self.builder.insert_element(empty, number, cgutils.int32_t(0))
        zeros = ir.VectorType(cgutils.int32_t, like.width)(None)
        return self.builder.shuffle_vector(first, empty, zeros)

    def address(self) -> Any:
        """The place that the first two arguments, a pointer and an offset, stand for."""
        offset = self.context.cast(self.builder, self.values[1], self.types[1], types.intp)
        vector = self.context.get_value_type(_LanesType(self.types[0].dtype))
        return self.builder.bitcast(self.builder.gep(self.values[0], [offset]), vector.as_pointer())

    def row_address(self) -> Any:
        """The row that the first two arguments, an array and an index, stand for."""
        rows = self.context.make_array(self.types[0])(self.context, self.builder, self.values[0])
        index = self.context.cast(self.builder, self.values[1], self.types[1], types.intp)
        vector = self.context.get_value_type(_LanesType(self.types[0].dtype, WIDTH))
        return self.builder.gep(self.builder.bitcast(rows.data, vector.as_pointer()), [index])

    def compare(self, symbol: str) -> Any:
        """Compare the first two arguments, lane by lane."""
        emit = self.builder.fcmp_ordered if self.types[0].is_float else self.builder.icmp_signed
        return emit(symbol, self.values[0], self.lanes(1, self.types[0]))

    def intrinsic(self, name: str) -> Any:
        """Apply LLVM's function of this name to the first argument."""
        lanes, vector = self.types[0], self.values[0]
        name = f"llvm.{name}.v{LANES}{'f' if lanes.is_float else 'i'}{lanes.dtype.bitwidth}"
        shape = ir.FunctionType(self.context.get_value_type(self.result), [vector.type])
        function = cgutils.get_or_insert_function(self.builder.module, shape, name)
        return self.builder.call(function, [vector])


def _operation(result_type: Callable[..., Any]) -> Callable[[Callable[[_Call], Any]], Any]:
    """Make the decorated emitter callable from compiled code, with this rule for its type."""

    def register(emit: Callable[[_Call], Any]) -> Any:
        type_callable(emit)(lambda _: result_type)
        lower_builtin(emit, types.VarArg(types.Any))(lambda *call: emit(_Call(*call)))
        return emit

    return register


def _pointer_types(arrays: Any) -> Any:
    return types.NamedTuple([types.CPointer(item.dtype) for item in arrays], arrays.instance_class)


@_operation(_pointer_types)
def pointers(call: _Call) -> Any:
    """``pointers(named tuple of contiguous arrays)``, which the caller must keep alive."""
    arrays = zip(call.types[0], cgutils.unpack_tuple(call.builder, call.values[0]), strict=True)
    starts = [
        call.context.make_array(kind)(call.context, call.builder, array).data
        for kind, array in arrays
    ]
    return call.context.make_tuple(call.builder, call.result, starts)


@_operation(lambda start, offset: _LanesType(start.dtype))
def load(call: _Call) -> Any:
    """``load(pointer, offset)``: the numbers from this offset on."""
    return call.builder.load(call.address(), align=1)


@_operation(lambda start, offset, lanes: types.none)
def store(call: _Call) -> Any:
    """``store(pointer, offset, lanes or a number)``."""
    call.builder.store(call.lanes(2, _LanesType(call.types[0].dtype)), call.address(), align=1)
    return call.context.get_dummy_value()


def _holds_rows(rows: Any) -> bool:
    """Rows are found without the strides, so any other layout must fail to compile."""
    return bool(rows.ndim == 2 and rows.layout == "C")


@_operation(lambda rows, index: _LanesType(rows.dtype, WIDTH) if _holds_rows(rows) else None)
def load_row(call: _Call) -> Any:
    """``load_row(contiguous array with WIDTH columns, index)``."""
    return call.builder.load(call.row_address(), align=1)


@_operation(lambda rows, index, lanes: types.none if _holds_rows(rows) else None)
def store_row(call: _Call) -> Any:
    """``store_row(contiguous array with WIDTH columns, index, row)``."""
    call.builder.store(call.values[2], call.row_address(), align=1)
    return call.context.get_dummy_value()


@_operation(lambda total, row, number: total)
def add_multiple(call: _Call) -> Any:
    """``add_multiple(total, row, number)``: total + row · number, fused where the machine can."""
    total, row = call.values[:2]
    vector = total.type
    shape, name = ir.FunctionType(vector, [vector] * 3), f"llvm.fmuladd.v{vector.count}f64"
    function = cgutils.get_or_insert_function(call.builder.module, shape, name)
    return call.builder.call(function, [row, call.lanes(2, call.result), total])


@_operation(lambda number, like: _LanesType(like.dtype))
def repeat(call: _Call) -> Any:
    """``repeat(number, like)``: in every lane, as the type that `like` holds or points to."""
    return call.lanes(0, call.result)


@_operation(lambda like: _LanesType(like.dtype))
def ceiling(call: _Call) -> Any:
    """``ceiling(like)``: the largest integer of that type, in every lane."""
    return call.context.get_value_type(call.result)([call.result.dtype.maxval] * LANES)


@_operation(lambda lanes, like: _LanesType(like.dtype))
def convert(call: _Call) -> Any:
    """``convert(lanes, like)``: floats, or narrower integers, as the integers that `like` holds."""
    emit = call.builder.fptosi if call.types[0].is_float else call.builder.sext
    return emit(call.values[0], call.context.get_value_type(call.result))


@_operation(lambda mask, chosen, otherwise: otherwise)
def where(call: _Call) -> Any:
    """``where(mask, lanes or a number, lanes)``."""
    return call.builder.select(call.values[0], call.lanes(1, call.result), call.values[2])


@_operation(lambda left, right: left)
def minimum(call: _Call) -> Any:
    """``minimum(lanes, lanes or a number)``, lane by lane."""
    return call.builder.select(call.compare("<"), call.values[0], call.lanes(1, call.result))


@_operation(lambda lanes: lanes.dtype)
def least(call: _Call) -> Any:
    """``least(lanes)``: the smallest of sixteen integers."""
    return call.intrinsic("vector.reduce.smin")


@_operation(lambda mask: types.int64)
def first_lane(call: _Call) -> Any:
    """``first_lane(mask)``: the first that is true, or `LANES` where none is."""
    bits = call.builder.bitcast(call.values[0], ir.IntType(LANES))
    return call.builder.zext(call.builder.cttz(bits, cgutils.false_bit), ir.IntType(64))


@_operation(lambda lanes: lanes)
def sqrt(call: _Call) -> Any:
    """``sqrt(lanes)``."""
    return call.intrinsic("sqrt")


@_operation(lambda lanes: lanes)
def magnitude(call: _Call) -> Any:
    """``magnitude(lanes)``: the absolute value of floats."""
    return call.intrinsic("fabs")


def _define_operator(function: Any, instruction: str) -> None:
    is_comparison = not instruction[0].isalpha()

    def result_type(left: Any, right: Any) -> Any:
        if isinstance(left, _LanesType) and (right == left or isinstance(right, types.Number)):
            return _LanesType(types.boolean) if is_comparison else left
        return None

    def emit(call: _Call) -> Any:
        if is_comparison:
            return call.compare(instruction)
        apply = getattr(call.builder, "f" * call.result.is_float + instruction)
        return apply(call.values[0], call.lanes(1, call.result))

    type_callable(function)(lambda _: result_type)
    lower_builtin(function, _LanesType, types.Any)(lambda *call: emit(_Call(*call)))


_define_operator(operator.add, "add")
_define_operator(operator.sub, "sub")
_define_operator(operator.mul, "mul")
_define_operator(operator.and_, "and_")
_define_operator(operator.lt, "<")
_define_operator(operator.eq, "==")
