"""Sixteen numbers worked on at once. Only kernels can call these.

They are LLVM's generic vectors, which it maps to AVX-512, AVX2, SSE or NEON as the CPU allows.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from whyfun.learners.forest.machine import instruction

WIDTH = 16

Lanes = Any
"""WIDTH 32-bit integers, floats or flags. An operator acts on each lane; its right side
is lanes of the same kind, or one number for all of them."""

_I32, _I64 = ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(_I32, WIDTH)


class _Lanes(types.Type):  # type: ignore[misc]
    def __init__(self, scalar: Any) -> None:
        self.scalar = scalar
        super().__init__(f"Lanes({scalar})")


_INTS, _FLOATS, _FLAGS = _Lanes(types.int32), _Lanes(types.float32), _Lanes(types.boolean)
register_model(_Lanes)(
    lambda manager, lanes: models.PrimitiveModel(
        manager, lanes, ir.VectorType(manager.lookup(lanes.scalar).get_value_type(), WIDTH)
    )
)


def _spread(context: Any, builder: Any, value: Any, given: Any, wanted: _Lanes) -> Any:
    if isinstance(given, _Lanes):
        return value
    scalar = context.cast(builder, value, given, wanted.scalar)
    vector = builder.insert_element(context.get_value_type(wanted)(None), scalar, _I32(0))
    return builder.shuffle_vector(vector, vector, _VECTOR(None))


def _define(symbol: Any, on_ints: Any, on_floats: Any = None, gives: Any = None) -> None:
    def typer(left: Any, right: Any) -> Any:
        return (gives or left) if isinstance(left, _Lanes) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right = signature.args
        emit = on_floats if isinstance(left.scalar, types.Float) else on_ints
        return emit(builder, values[0], _spread(context, builder, values[1], right, left))

    type_callable(symbol)(lambda context: typer)
    lower_builtin(symbol, _Lanes, types.Any)(lower)


def _define_comparison(symbol: Any, sign: str) -> None:
    _define(
        symbol,
        lambda builder, left, right: builder.icmp_signed(sign, left, right),
        lambda builder, left, right: builder.fcmp_ordered(sign, left, right),
        gives=_FLAGS,
    )


_define(operator.add, ir.IRBuilder.add, ir.IRBuilder.fadd)
_define(operator.iadd, ir.IRBuilder.add, ir.IRBuilder.fadd)
_define(operator.sub, ir.IRBuilder.sub, ir.IRBuilder.fsub)
_define(operator.mul, ir.IRBuilder.mul, ir.IRBuilder.fmul)
_define(operator.truediv, None, ir.IRBuilder.fdiv)
_define(operator.and_, ir.IRBuilder.and_)
_define(operator.or_, ir.IRBuilder.or_)
_define(operator.xor, ir.IRBuilder.xor)
_define(operator.rshift, ir.IRBuilder.ashr)
_define_comparison(operator.gt, ">")
_define_comparison(operator.ge, ">=")
_define_comparison(operator.eq, "==")
_define_comparison(operator.ne, "!=")


@instruction
def spread(typing: Any, number: Any) -> Any:
    """The same number in every lane."""
    lanes = _FLOATS if isinstance(number, types.Float) else _INTS

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _spread(context, builder, values[0], number, lanes)

    return lanes(number), lower


@instruction
def lane_numbers(typing: Any) -> Any:
    """0, 1, ..., WIDTH - 1."""
    return _INTS(), lambda *_: _VECTOR(list(range(WIDTH)))


@instruction
def where(typing: Any, flags: Any, yes: Any, no: Any) -> Any:
    """`yes` in the flagged lanes and `no` in the others. Two scalars give integers."""
    lanes = _FLOATS if _FLOATS in (yes, no) else _INTS

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        chosen = _spread(context, builder, values[1], yes, lanes)
        return builder.select(values[0], chosen, _spread(context, builder, values[2], no, lanes))

    return lanes(flags, yes, no), lower


@instruction
def load(typing: Any, pointer: Any, offset: Any) -> Any:
    """`pointer[offset : offset + WIDTH]`"""
    lanes = _Lanes(pointer.dtype)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(lanes)
        address = builder.bitcast(builder.gep(values[0], [values[1]]), vector.as_pointer())
        return builder.load(address, align=4, typ=vector)

    return lanes(pointer, types.int64), lower


@instruction
def store(typing: Any, pointer: Any, offset: Any, lanes: Any) -> Any:
    """`pointer[offset : offset + WIDTH] = lanes`"""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = builder.gep(values[0], [values[1]])
        builder.store(values[2], builder.bitcast(address, values[2].type.as_pointer()), align=4)

    return types.void(pointer, types.int64, _Lanes(pointer.dtype)), lower


@instruction
def gather(typing: Any, table: Any, places: Any) -> Any:
    """`table[places[lane]]` in each lane. Both point at 32-bit integers."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = _VECTOR(None)
        for lane in map(_I32, range(WIDTH)):
            place = builder.load(builder.gep(values[1], [lane]))
            cell = builder.load(builder.gep(values[0], [place]))
            vector = builder.insert_element(vector, cell, lane)
        return vector

    return _INTS(table, places), lower


@instruction
def as_floats(typing: Any, lanes: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sitofp(values[0], context.get_value_type(_FLOATS))

    return _FLOATS(_INTS), lower


@instruction
def float_bits(typing: Any, lanes: Any) -> Any:
    """The bits of floats as integers, which keep the order of any that are not negative."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], _VECTOR)

    return _INTS(_FLOATS), lower


@instruction
def bit_set(typing: Any, flags: Any) -> Any:
    """A number with one bit for each flagged lane, the lowest for lane 0."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.zext(builder.bitcast(values[0], ir.IntType(WIDTH)), _I64)

    return types.int64(_FLAGS), lower


@instruction
def largest(typing: Any, lanes: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        reduce = cgutils.get_or_insert_function(
            builder.module, ir.FunctionType(_I32, [_VECTOR]), f"llvm.vector.reduce.smax.v{WIDTH}i32"
        )
        return builder.sext(builder.call(reduce, values), _I64)

    return types.int64(_INTS), lower


@instruction
def in_lane(typing: Any, lanes: Any, lane: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sext(builder.extract_element(*values), _I64)

    return types.int64(_INTS, types.int64), lower
