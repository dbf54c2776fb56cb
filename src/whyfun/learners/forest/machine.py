"""What the forest's kernels need and Numba lacks: short vectors and bare pointers.

Vectors are LLVM's generic ones, which it maps to AVX-512, AVX2, SSE or NEON as the CPU allows.
Nothing here can be called from Python.
"""

import operator
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from whyfun.kernels import kernel

WIDTH = 16

Pointer = Any
"""An array's first element, with no bounds, negative indices or reference count."""
Lanes = Any
"""WIDTH 32-bit numbers. Operators act on each lane, and spread a scalar over all of them."""

part = kernel(cache=False, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
"""Compile a function into the kernels that call it."""

_I32 = ir.IntType(32)
_builtin: Any = intrinsic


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
    return builder.shuffle_vector(vector, vector, ir.VectorType(_I32, WIDTH)(None))


def _define(symbols: list[Any], on_ints: Any, on_floats: Any = None, gives: Any = None) -> None:
    """Give lanes an operator, whose right side is lanes of the same kind or a scalar."""

    def typer(left: Any, right: Any) -> Any:
        return (gives or left) if isinstance(left, _Lanes) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        left, right = signature.args
        emit = on_floats if left == _FLOATS else on_ints
        return emit(builder, values[0], _spread(context, builder, values[1], right, left))

    for symbol in symbols:
        type_callable(symbol)(lambda context: typer)
        lower_builtin(symbol, _Lanes, types.Any)(lower)


_emit = ir.IRBuilder
_define([operator.add, operator.iadd], _emit.add, _emit.fadd)
_define([operator.sub], _emit.sub, _emit.fsub)
_define([operator.mul], _emit.mul, _emit.fmul)
_define([operator.truediv], None, _emit.fdiv)
_define([operator.and_], _emit.and_)
_define([operator.or_], _emit.or_)
_define([operator.xor], _emit.xor)
_define([operator.ge], lambda builder, a, b: builder.icmp_signed(">=", a, b), gives=_FLAGS)
_define([operator.ne], lambda builder, a, b: builder.icmp_signed("!=", a, b), gives=_FLAGS)


@_builtin  # type: ignore[untyped-decorator]
def lane_numbers(typing: Any) -> Any:
    """0, 1, ..., WIDTH - 1."""
    return _INTS(), lambda *_: ir.VectorType(_I32, WIDTH)(list(range(WIDTH)))


@_builtin  # type: ignore[untyped-decorator]
def zeros(typing: Any) -> Any:
    return _INTS(), lambda *_: ir.VectorType(_I32, WIDTH)(None)


@_builtin  # type: ignore[untyped-decorator]
def where(typing: Any, flags: Any, number: Any) -> Any:
    """The whole number in the flagged lanes, and 0 in the others."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        chosen = _spread(context, builder, values[1], number, _INTS)
        return builder.select(values[0], chosen, chosen.type(None))

    return _INTS(flags, number), lower


@_builtin  # type: ignore[untyped-decorator]
def load(typing: Any, pointer: Any) -> Any:
    """The next WIDTH 32-bit integers."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = context.get_value_type(_INTS)
        return builder.load(builder.bitcast(values[0], vector.as_pointer()), align=4, typ=vector)

    return _INTS(pointer), lower


@_builtin  # type: ignore[untyped-decorator]
def gather(typing: Any, table: Any, places: Any) -> Any:
    """`table[places[lane]]` in each lane. Both point at 32-bit integers."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector = ir.VectorType(_I32, WIDTH)(None)
        for lane in map(_I32, range(WIDTH)):
            place = builder.load(builder.gep(values[1], [lane]))
            cell = builder.load(builder.gep(values[0], [place]))
            vector = builder.insert_element(vector, cell, lane)
        return vector

    return _INTS(table, places), lower


@_builtin  # type: ignore[untyped-decorator]
def as_floats(typing: Any, lanes: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sitofp(values[0], context.get_value_type(_FLOATS))

    return _FLOATS(lanes), lower


@_builtin  # type: ignore[untyped-decorator]
def float_bits(typing: Any, lanes: Any) -> Any:
    """The bits of floats as integers, which keep the order of any that are not negative."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.bitcast(values[0], context.get_value_type(_INTS))

    return _INTS(lanes), lower


@_builtin  # type: ignore[untyped-decorator]
def largest(typing: Any, lanes: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        reduce = cgutils.get_or_insert_function(
            builder.module,
            ir.FunctionType(_I32, [values[0].type]),
            f"llvm.vector.reduce.smax.v{WIDTH}i32",
        )
        return builder.sext(builder.call(reduce, values), ir.IntType(64))

    return types.int64(lanes), lower


@_builtin  # type: ignore[untyped-decorator]
def in_lane(typing: Any, lanes: Any, lane: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sext(builder.extract_element(*values), ir.IntType(64))

    return types.int64(lanes, lane), lower


@_builtin  # type: ignore[untyped-decorator]
def choose(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no` for whole numbers, without a branch for the CPU to guess."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        chosen = builder.select(*values)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), lower


@_builtin  # type: ignore[untyped-decorator]
def following(typing: Any, number: Any) -> Any:
    """`number + 1`, hidden from LLVM so that it leaves a loop as written.

    Unrolling a loop of a few turns adds branches that the CPU guesses wrong, and compile time.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = values[0].type
        hide = ir.InlineAsm(ir.FunctionType(whole, [whole]), "", "=r,0")
        return builder.call(
            hide, [builder.add(values[0], whole(1))], attrs=("readnone", "nounwind")
        )

    return types.int64(types.int64), lower


@_builtin  # type: ignore[untyped-decorator]
def at(typing: Any, pointer: Any, offset: Any) -> Any:
    """A pointer to `pointer[offset]`."""
    return pointer(pointer, types.int64), lambda _, builder, __, values: builder.gep(
        values[0], [values[1]]
    )


@_builtin  # type: ignore[untyped-decorator]
def pointers(typing: Any, fields: Any) -> Any:
    """The named tuple with a pointer in place of each of its C-ordered arrays."""
    kinds = [
        types.CPointer(kind.dtype) if isinstance(kind, types.Array) else kind for kind in fields
    ]
    bare = types.BaseTuple.from_types(kinds, fields.instance_class)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        members = [
            context.make_array(kind)(context, builder, member).data
            if isinstance(kind, types.Array)
            else member
            for kind, member in zip(fields, cgutils.unpack_tuple(builder, values[0]), strict=True)
        ]
        return context.make_tuple(builder, bare, members)

    return bare(fields), lower
