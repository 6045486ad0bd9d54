"""A vector of 16 numbers for Numba kernels.

Numba vectorises plain loops, but will not keep several vector sums in registers, which is what
a product of matrices needs. LLVM splits these vectors into whatever the processor has.
Nothing here checks bounds: an offset counts elements from the start of a C-contiguous array.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, register_model

intrinsic: Any = extending.intrinsic  # callers leave out the first parameter, unknown to mypy

LANES = 16
_INT32 = ir.IntType(32)
_FLAGS = ("contract", "nsz")


class _Vector(types.Type):
    def __init__(self, dtype: types.Number) -> None:
        self.dtype = dtype
        super().__init__(name=f"Vector({dtype})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, LANES))


def _address(context: Any, builder: Any, array: Any, value: Any, offset: Any) -> Any:
    data = context.make_array(array)(context, builder, value).data
    vector = context.get_value_type(_Vector(array.dtype))
    return builder.bitcast(builder.gep(data, [offset]), vector.as_pointer())


def _spread(context: Any, builder: Any, value: Any, kind: Any, vector: _Vector) -> Any:
    """`value` as a vector: a scalar goes to every lane."""
    if isinstance(kind, _Vector):
        return value
    blank = context.get_value_type(vector)(ir.Undefined)
    scalar = context.cast(builder, value, kind, vector.dtype)
    first = builder.insert_element(blank, scalar, _INT32(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(_INT32, LANES)(None))


def _pick(builder: Any, vector: Any, lanes: range) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INT32, len(lanes))(list(lanes)))


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, array, *arguments[:2]), align=1)

    return _Vector(array.dtype)(array, types.intp), build


def _as_real(builder: Any, value: Any, real: Any) -> Any:
    whole = isinstance(value.type.element, ir.IntType)
    return builder.sitofp(value, real) if whole else builder.fpext(value, real)


@intrinsic
def load_across(_: Any, like: Any, array: Any, offset: Any) -> Any:
    """One lane of 16 successive vectors of integers, in the precision of the array `like`."""
    vector = _Vector(like.dtype)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[1]).data
        first = builder.gep(data, [arguments[2]])
        value = context.get_value_type(_Vector(array.dtype))(ir.Undefined)
        for lane in range(LANES):
            item = builder.load(builder.gep(first, [_INT32(lane * LANES)]))
            value = builder.insert_element(value, item, _INT32(lane))
        return builder.sitofp(value, context.get_value_type(vector))

    return vector(like, array, types.intp), build


@intrinsic
def store(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[2], _address(context, builder, array, *arguments[:2]), align=4)

    return types.void(array, types.intp, _Vector(array.dtype)), build


@intrinsic
def store_rounded(_: Any, array: Any, offset: Any, vector: Any) -> Any:
    """Into an array of integers, which must have room for the values."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        real = arguments[2].type
        name = f"llvm.rint.v{LANES}f{vector.dtype.bitwidth}"
        rint = cgutils.get_or_insert_function(builder.module, ir.FunctionType(real, [real]), name)
        whole = builder.fptosi(builder.call(rint, [arguments[2]]), ir.VectorType(_INT32, LANES))
        narrow = builder.trunc(whole, context.get_value_type(_Vector(array.dtype)))
        builder.store(narrow, _address(context, builder, array, *arguments[:2]), align=1)

    return types.void(array, types.intp, vector), build


@intrinsic
def element(_: Any, array: Any, offset: Any) -> Any:
    """One element, without the test for a negative index that `array[...]` makes."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        return builder.load(builder.gep(data, [arguments[1]], inbounds=True))

    return array.dtype(array, types.intp), build


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Ask for a cache line ahead of its use. Harmless at any offset."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, array, *arguments[:2])
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INT32, _INT32, _INT32])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        read, keep, data = _INT32(0), _INT32(2), _INT32(1)
        builder.call(function, [builder.bitcast(address, cgutils.voidptr_t), read, keep, data])

    return types.void(array, types.intp), build


@intrinsic
def zeros(_: Any, like: Any) -> Any:
    """Zeros of an array's precision."""
    vector = _Vector(like.dtype)
    return vector(like), lambda context, *_: context.get_value_type(vector)(None)


@intrinsic
def filled(_: Any, like: Any, value: Any) -> Any:
    """A number in every lane, in an array's precision."""
    vector = _Vector(like.dtype)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return _spread(context, builder, arguments[1], value, vector)

    return vector(like, value), build


def _across_lanes(operation: Callable[[Any, Any, Any], Any]) -> Any:
    """An intrinsic that folds a vector into one number."""

    def declare(_: Any, vector: Any) -> Any:
        def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            value, width = arguments[0], LANES
            while width > 1:
                width //= 2
                halves = [_pick(builder, value, range(k, k + width)) for k in (0, width)]
                value = operation(builder, *halves)
            return builder.extract_element(value, _INT32(0))

        return vector.dtype(vector), build

    return intrinsic(declare)


@intrinsic
def first_lanes(_: Any, vector: Any, count: Any) -> Any:
    """The vector with zeros after its first `count` lanes."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        counts = _spread(context, builder, arguments[1], count, _Vector(types.int32))
        kept = builder.icmp_signed("<", counts.type(list(range(LANES))), counts)
        return builder.select(kept, arguments[0], arguments[0].type(None))

    return vector(vector, count), build


@intrinsic
def above(_: Any, vector: Any, limit: Any) -> Any:
    """A bit for each lane that exceeds `limit`."""

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        bound = _spread(context, builder, arguments[1], limit, vector)
        bits = builder.bitcast(builder.fcmp_ordered(">", arguments[0], bound), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(vector, limit), build


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.add(a, b) if a.type.element == _INT32 else builder.fadd(a, b, flags=_FLAGS)


def _halves(builder: Any, value: Any) -> Any:
    """Each lane read as two integers, widened to 16 bits."""
    narrow = ir.VectorType(ir.IntType(value.type.element.width // 2), 2 * LANES)
    return builder.sext(builder.bitcast(value, narrow), ir.VectorType(ir.IntType(16), 2 * LANES))


@intrinsic
def times(_: Any, vector: Any, other: Any) -> Any:
    """The product with a vector or scalar from X or its rounded copy.

    A lane of int32 holds two integers, as does one of `other`, and gives the sum of the two
    products. That is one instruction on x86.
    """
    kind = other if isinstance(other, _Vector) else _Vector(other)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        left, right = arguments[0], _spread(context, builder, arguments[1], other, kind)
        if isinstance(vector.dtype, types.Float):
            return builder.fmul(left, _as_real(builder, right, left.type), flags=_FLAGS)
        wide = ir.VectorType(_INT32, 2 * LANES)
        products = builder.mul(*(builder.sext(_halves(builder, v), wide) for v in (left, right)))
        return builder.add(*(_pick(builder, products, range(k, 2 * LANES, 2)) for k in (0, 1)))

    return vector(vector, other), build


@intrinsic
def zipped(_: Any, first: Any, second: Any) -> Any:
    """From two vectors of pairs, 32 integers each: pairs of one from each, in two vectors."""
    pairs = _Vector(types.int32)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        both, parts = [_halves(builder, value) for value in arguments], []
        for start in (0, LANES):
            order = [k + side for k in range(start, start + LANES) for side in (0, 2 * LANES)]
            mixed = builder.shuffle_vector(*both, ir.VectorType(_INT32, 2 * LANES)(order))
            parts.append(builder.bitcast(mixed, context.get_value_type(pairs)))
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(pairs, 2)(first, second), build


@intrinsic
def exp(_: Any, vector: Any) -> Any:
    """e^x as 2^k e^r, with k whole and e^r a Taylor sum. x is clipped so that it stays finite."""
    bits = vector.dtype.bitwidth
    limit, degree, mantissa, bias = (80, 7, 23, 127) if bits == 32 else (700, 13, 52, 1023)

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        real, whole = arguments[0].type, ir.VectorType(ir.IntType(bits), LANES)

        def times_plus(a: Any, b: Any, c: Any) -> Any:
            return builder.fadd(builder.fmul(a, b, flags=_FLAGS), c, flags=_FLAGS)

        x = _smaller(builder, _larger(builder, arguments[0], real(-limit)), real(limit))
        # Adding this leaves k + bias, rounded to a whole number, in the lowest bits.
        rounder = real(1.5 * 2**mantissa + bias)
        shifted = times_plus(x, real(1 / math.log(2)), rounder)
        k = builder.fsub(shifted, rounder, flags=_FLAGS)  # these flags forbid undoing the rounding
        r = times_plus(k, real(-math.log(2)), x)
        series = real(1 / math.factorial(degree))
        for power in reversed(range(degree)):
            series = times_plus(series, r, real(1 / math.factorial(power)))
        power_of_two = builder.shl(builder.bitcast(shifted, whole), whole(mantissa))
        return builder.fmul(series, builder.bitcast(power_of_two, real))

    return vector(vector), build


def _larger(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _smaller(builder: Any, a: Any, b: Any) -> Any:
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


def _where_positive(builder: Any, test: Any, value: Any) -> Any:
    return builder.select(builder.fcmp_ordered(">", test, test.type(None)), value, value.type(None))


def _teach(symbols: tuple[Any, ...], operation: Callable[[Any, Any, Any], Any]) -> None:
    def declare(_: Any) -> Any:
        return lambda left, right: left if isinstance(left, _Vector) else None

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        other = _spread(context, builder, arguments[1], *reversed(signature.args))
        return operation(builder, arguments[0], other)

    for symbol in symbols:
        extending.type_callable(symbol)(declare)
        extending.lower_builtin(symbol, _Vector, types.Any)(build)


def larger(vector: Any, other: Any) -> Any:
    """Lane by lane, in kernels. As with the operators, `other` may be a scalar."""


def where_positive(test: Any, vector: Any) -> Any:
    """The vector, with zeros in the lanes where `test` is not above zero."""


def smaller(vector: Any, other: Any) -> Any:
    """As `larger`."""


_teach((operator.add, operator.iadd), _add)
_teach((operator.sub, operator.isub), lambda builder, a, b: builder.fsub(a, b, flags=_FLAGS))
_teach((operator.mul,), lambda builder, a, b: builder.fmul(a, b, flags=_FLAGS))
_teach((operator.truediv,), lambda builder, a, b: builder.fdiv(a, b))
_teach((where_positive,), _where_positive)
_teach((larger,), _larger)
_teach((smaller,), _smaller)
total, greatest = _across_lanes(_add), _across_lanes(_larger)
