"""How the forest is compiled, and the bare pointers and branch-free steps that Numba lacks."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from whyfun.kernels import kernel

Pointer = Any
"""An array's first element, with no bounds, negative indices or reference count."""

part = kernel(cache=False, forceinline=True, no_cpython_wrapper=True, no_cfunc_wrapper=True)
"""Compile a function into the kernels that call it."""

instruction: Callable[[Callable[..., Any]], Any] = intrinsic
"""Define a function by its signature and the LLVM instructions that it stands for."""


@instruction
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


@instruction
def at(typing: Any, pointer: Any, offset: Any) -> Any:
    """A pointer to `pointer[offset]`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.gep(values[0], [values[1]])

    return pointer(pointer, types.int64), lower


@instruction
def choose(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no` for whole numbers, without a branch for the CPU to guess."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        chosen = builder.select(*values)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return types.int64(types.boolean, types.int64, types.int64), lower


@instruction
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


@instruction
def lowest_bit(typing: Any, bits: Any) -> Any:
    """The place of the lowest bit that is set, which there must be."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.true_bit)

    return types.int64(types.int64), lower
