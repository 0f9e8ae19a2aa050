"""Three loops over picked rows, for numba kernels.

Each loop is called as `loop(own, row, other, picked, factors, first, last)`, with C-contiguous
float32 matrices of one width, and runs over i in range(first, last):

    add_rows      own[row] += factors[i] * other[picked[i]]
    spread_row    other[picked[i]] += factors[i] * own[row]
    dot_rows      factors[i] += own[row] . other[picked[i]]

Written as plain loops, they would load and store own[row] for each i, and do the last columns
one at a time. So they are emitted as LLVM vectors, which stay in registers on any processor.

numba's cache does not notice a change here: delete `__pycache__` after one.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from llvmlite import ir  # type: ignore[import-untyped]
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from sbmcd.compute.vectors import FUSE, add_lanes, broadcast

_LANES = (32, 16, 8, 4, 2, 1)
_INDEX = ir.IntType(64)


class _Panel:
    """Emits code for a range of columns, held in two vectors: its first and its last `lanes`.

    The two may overlap, which covers any width without reading past the end of a row.
    """

    def __init__(self, builder: Any, arguments: list, lanes: int, start: Any, stop: Any) -> None:
        self.builder, self.arguments = builder, arguments
        self.vector = ir.VectorType(ir.FloatType(), lanes)
        self.columns = start, builder.sub(stop, _INDEX(lanes))
        self.own = self._places(self._start(*arguments[:2]))

    def _start(self, matrix: Any, row: Any) -> Any:
        width = self.builder.extract_value(matrix.shape, 1)
        return self.builder.gep(matrix.data, [self.builder.mul(row, width)])

    def _places(self, start: Any) -> list:
        builder, pointer = self.builder, self.vector.as_pointer()
        return [builder.bitcast(builder.gep(start, [each]), pointer) for each in self.columns]

    @contextmanager
    def each_picked(self) -> Iterator[tuple[list, Any]]:
        """Loops over i, giving the places of other[picked[i]] and of factors[i]."""
        builder, (other, picked, factors, first, last) = self.builder, self.arguments[2:]

        def start_of(i: Any) -> Any:
            i = builder.select(builder.icmp_signed("<", i, last), i, first)
            row = builder.sext(builder.load(builder.gep(picked.data, [i])), _INDEX)
            return self._start(other, row)

        # Finds each row a turn early: processors may hold loads back behind an unknown store.
        with builder.if_then(builder.icmp_signed("<", first, last)):
            ahead = cgutils.alloca_once_value(builder, start_of(first))
            with cgutils.for_range(builder, last, start=first) as loop:
                places = self._places(builder.load(ahead))
                builder.store(start_of(builder.add(loop.index, _INDEX(1))), ahead)
                yield places, builder.gep(factors.data, [loop.index])

    def load(self, places: list) -> list:
        return [self.builder.load(place, align=4) for place in places]

    def store(self, vectors: list, places: list) -> None:
        for vector, place in zip(vectors, places, strict=True):
            self.builder.store(vector, place, align=4)

    def add_scaled(self, totals: list, factor: Any, vectors: list) -> list:
        builder = self.builder
        scale = broadcast(builder, builder.load(factor), self.vector.count)
        return [
            builder.fadd(total, builder.fmul(scale, vector, flags=FUSE), flags=FUSE)
            for total, vector in zip(totals, vectors, strict=True)
        ]


def _row_loop(emit: Callable[[_Panel], None]) -> Any:
    """Makes a numba function that runs `emit`'s code on panels that cover all columns."""

    def generate(context: Any, builder: Any, signature: Any, values: list) -> None:
        arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else value
            for kind, value in zip(signature.args, values, strict=True)
        ]
        width, step = builder.extract_value(arguments[0].shape, 1), _INDEX(2 * _LANES[0])
        with cgutils.for_range_slice(builder, _INDEX(0), width, step) as (start, _):
            rest = builder.sub(width, start)
            size = builder.select(builder.icmp_signed("<", rest, step), rest, step)
            for lanes in _LANES:
                above = builder.icmp_signed(">", size, _INDEX(lanes if lanes > 1 else 0))
                within = builder.icmp_signed("<=", size, _INDEX(2 * lanes))
                with builder.if_then(builder.and_(above, within)):
                    emit(_Panel(builder, arguments, lanes, start, builder.add(start, size)))

    def typed(
        _: Any, own: Any, row: Any, other: Any, picked: Any, factors: Any, first: Any, last: Any
    ) -> Any:
        if any(each.dtype != types.float32 or each.layout != "C" for each in (own, other, factors)):
            return None
        index = types.int64
        return types.void(own, index, other, picked, factors, index, index), generate

    return intrinsic(typed)


@_row_loop
def add_rows(panel: _Panel) -> None:
    totals = [cgutils.alloca_once_value(panel.builder, each) for each in panel.load(panel.own)]
    with panel.each_picked() as (other, factor):
        panel.store(panel.add_scaled(panel.load(totals), factor, panel.load(other)), totals)
    panel.store(panel.load(totals), panel.own)


@_row_loop
def spread_row(panel: _Panel) -> None:
    own = panel.load(panel.own)
    with panel.each_picked() as (other, factor):
        panel.store(panel.add_scaled(panel.load(other), factor, own), other)


@_row_loop
def dot_rows(panel: _Panel) -> None:
    builder, lanes = panel.builder, panel.vector.count
    left, right = panel.load(panel.own)
    # The columns that both vectors hold must count once.
    gap = broadcast(builder, builder.sub(*reversed(panel.columns)), lanes)
    from_end = ir.VectorType(_INDEX, lanes)(list(range(lanes, 0, -1)))
    right = builder.select(builder.icmp_signed("<=", from_end, gap), right, panel.vector(None))
    with panel.each_picked() as (other, factor):
        first, second = panel.load(other)
        products = builder.fmul(left, first, flags=FUSE), builder.fmul(right, second, flags=FUSE)
        dot = add_lanes(builder, builder.fadd(*products, flags=FUSE))
        builder.store(builder.fadd(builder.load(factor), dot), factor)
