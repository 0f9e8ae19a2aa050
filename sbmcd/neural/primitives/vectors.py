"""A numba type for `LANES` floats that stay in registers on any processor, and its operations.

A place is a C-contiguous float32 array and an index into it as if it were flat. Nothing checks
bounds.
"""

from collections.abc import Callable
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.extending import intrinsic, models, register_model

LANES = 32
_FUSE = ("contract",)
_LANE, _FLOATS = ir.IntType(32), ir.VectorType(ir.FloatType(), LANES)


class _Vector(types.Type):
    pass


_VECTOR = _Vector("vector")
register_model(_Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def _broadcast(builder: Any, scalar: Any, lanes: int) -> Any:
    """Emits a vector with the scalar in every lane."""
    zeros = ir.VectorType(scalar.type, lanes)(None)
    vector = builder.insert_element(zeros, scalar, _LANE(0))
    return builder.shuffle_vector(vector, zeros, ir.VectorType(_LANE, lanes)(None))


def _add_lanes(builder: Any, vector: Any) -> Any:
    """Emits the sum of a vector's lanes, a power of two."""
    while half := vector.type.count // 2:
        halves = (ir.VectorType(_LANE, half)(list(range(at, at + half))) for at in (0, half))
        parts = (builder.shuffle_vector(vector, vector, each) for each in halves)
        vector = builder.fadd(*parts, flags=_FUSE)
    return builder.extract_element(vector, _LANE(0))


def _emitted(signature: Any, emit: Callable[..., Any]) -> Any:
    """What `intrinsic` wants. `emit` gets the builder and the arguments, a place as a pointer."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        if isinstance(kind := signature.args[0], types.Array):
            start = context.make_array(kind)(context, builder, values[0]).data
            place = builder.bitcast(builder.gep(start, [values[1]]), _FLOATS.as_pointer())
            values = place, *values[2:]
        return emit(builder, *values)

    return signature, generate


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    return _emitted(_VECTOR(array, types.int64), lambda builder, at: builder.load(at, align=4))


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    def emit(builder: Any, place: Any, value: Any) -> None:
        builder.store(value, place, align=4)

    return _emitted(types.void(array, types.int64, _VECTOR), emit)


@intrinsic
def filled(_: Any, scalar: Any) -> Any:
    return _emitted(
        _VECTOR(types.float32), lambda builder, value: _broadcast(builder, value, LANES)
    )


@intrinsic
def dot(_: Any, left: Any, right: Any) -> Any:
    def emit(builder: Any, *factors: Any) -> Any:
        return _add_lanes(builder, builder.fmul(*factors, flags=_FUSE))

    return _emitted(types.float32(_VECTOR, _VECTOR), emit)


@intrinsic
def positive_bits(_: Any, vector: Any) -> Any:
    """A word with bit i set if lane i is above 0 or NaN."""

    def emit(builder: Any, value: Any) -> Any:
        above = builder.fcmp_unordered(">", value, _FLOATS(None))
        return builder.zext(builder.bitcast(above, ir.IntType(LANES)), ir.IntType(64))

    return _emitted(types.int64(_VECTOR), emit)


@intrinsic
def add_product(_: Any, vector: Any, left: Any, right: Any) -> Any:
    """vector + left * right."""

    def emit(builder: Any, value: Any, *factors: Any) -> Any:
        return builder.fadd(value, builder.fmul(*factors, flags=_FUSE), flags=_FUSE)

    return _emitted(_VECTOR(_VECTOR, _VECTOR, _VECTOR), emit)


@intrinsic
def add(_: Any, left: Any, right: Any) -> Any:
    return _emitted(_VECTOR(_VECTOR, _VECTOR), lambda builder, *terms: builder.fadd(*terms))
