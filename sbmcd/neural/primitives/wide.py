"""A weighted sum of long rows, for numba kernels.

numba's cache does not notice a change here: delete `__pycache__` after one.
"""

from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sbmcd.compute.vectors import FUSE, broadcast

_GROUP, _LANES = 8, 8
_INDEX, _FLOATS = ir.IntType(64), ir.VectorType(ir.FloatType(), _LANES)


@intrinsic
def sum_rows(
    _: Any,
    out: Any,
    row: Any,
    other: Any,
    picked: Any,
    factors: Any,
    first: Any,
    last: Any,
    scratch: Any,
    fresh: Any,
    stream: Any,
) -> Any:
    """`simd.add_rows` for long rows: eight at a time and from end to end, as suits the prefetcher.

    `scratch` has two such rows, the first of zeros. With `fresh`, out[row] counts as 0. With
    `stream`, it is written past the cache, which saves reading it, and must be aligned to 16 bytes.
    Other threads see it once the parallel loop has ended.
    """
    index, flag = types.int64, types.boolean
    signature = types.void(out, index, other, picked, factors, index, index, scratch, flag, flag)
    return signature, _generate


def _generate(context: Any, builder: Any, signature: Any, values: list) -> None:
    out, row, other, picked, factors, first, last, scratch, fresh, stream = (
        context.make_array(kind)(context, builder, value)
        if isinstance(kind, types.Array)
        else value
        for kind, value in zip(signature.args, values, strict=True)
    )
    width = builder.extract_value(out.shape, 1)

    def start_of(matrix: Any, row: Any) -> Any:
        return builder.gep(matrix.data, [builder.mul(builder.sext(row, _INDEX), width)])

    def term(at: Any) -> tuple[Any, Any]:
        row, factor = (builder.load(builder.gep(each.data, [at])) for each in (picked, factors))
        return start_of(other, row), broadcast(builder, factor, _LANES)

    own, partial = start_of(out, row), start_of(scratch, _INDEX(1))
    initial = builder.select(fresh, scratch.data, own)
    # A sum of no rows takes a turn too, which writes the zeros.
    limit = builder.add(last, builder.zext(builder.icmp_signed("==", first, last), _INDEX))
    with cgutils.for_range_slice(builder, first, limit, _INDEX(_GROUP)) as (at, _):
        rest = builder.sub(last, at)
        final = builder.icmp_signed("<=", rest, _INDEX(_GROUP))
        source = builder.select(builder.icmp_signed("==", at, first), initial, partial)
        target = builder.select(final, own, partial)
        # There is a loop for each size of group and kind of store.
        done, streams = builder.append_basic_block(), builder.and_(final, stream)
        case = builder.shl(builder.select(final, rest, _INDEX(_GROUP)), _INDEX(1))
        switch = builder.switch(builder.or_(case, builder.zext(streams, _INDEX)), done)
        for number in range(2 * _GROUP + 2):
            switch.add_case(number, block := builder.append_basic_block())
            builder.position_at_end(block)
            terms = [term(builder.add(at, _INDEX(i))) for i in range(number // 2)]
            _sweep(builder, source, terms, target, width, stream=bool(number % 2))
            builder.branch(done)
        builder.position_at_end(done)


def _sweep(builder: Any, source: Any, terms: list, target: Any, width: Any, stream: bool) -> None:
    """Emits target = source + the sum of factor * row over the terms."""

    def place(start: Any, column: Any) -> Any:
        return builder.bitcast(builder.gep(start, [column]), _FLOATS.as_pointer())

    def total(vector: Any, column: Any) -> Any:
        for start, factor in terms:
            product = builder.fmul(factor, builder.load(place(start, column), align=4), flags=FUSE)
            vector = builder.fadd(vector, product, flags=FUSE)
        return vector

    def put(vector: Any, column: Any) -> None:
        store = builder.store(vector, place(target, column), align=16 if stream else 4)
        if stream:
            store.set_metadata("nontemporal", builder.module.add_metadata([ir.IntType(32)(1)]))

    # The last vector may overlap the one before, so its source is read before that is written.
    end = builder.sub(width, _INDEX(_LANES))
    ending = builder.load(place(source, end), align=4)
    with cgutils.for_range_slice(builder, _INDEX(0), end, _INDEX(_LANES)) as (column, _):
        put(total(builder.load(place(source, column), align=4), column), column)
    put(total(ending, end), end)
