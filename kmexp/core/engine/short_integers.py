"""Dot products of 16-bit integers, which processors compute four times as fast as float64 ones.

The integers are kept in pairs, as one int32 each, in an array of shape (blocks, pairs, lanes). One
instruction then multiplies a pair of features for all 16 lanes of a block. Nothing is rounded.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from kmexp.core.engine.vectors import WIDTH, address_of, call_llvm, emit_prefetch

# So many rows meet a block at once. Their sums just fit the 16 registers of AVX2.
ROWS_AT_ONCE = 6
_PAIRS_AHEAD = 64  # of prefetching

_INT16, _INT32, _INT64 = map(ir.IntType, (16, 32, 64))
_PAIRS = ir.VectorType(_INT32, WIDTH)
_FLOATS = ir.VectorType(ir.DoubleType(), WIDTH)


def _store_rounded(_: Any, pairs: Any, index: Any, lanes: Any) -> Any:
    """Round 16 floats, and write them as the 8 pairs from `index` on along the second axis."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        block, first, lane = cgutils.unpack_tuple(builder, values[1])
        rounded = call_llvm(builder, f"llvm.rint.v{WIDTH}f64", _FLOATS, values[2])
        short = builder.trunc(builder.fptosi(rounded, _PAIRS), ir.VectorType(_INT16, WIDTH))
        packed = builder.bitcast(short, ir.VectorType(_INT32, WIDTH // 2))
        for pair in range(WIDTH // 2):
            place = block, builder.add(first, _INT64(pair)), lane
            address = address_of(context, builder, pairs, values[0], place)
            builder.store(builder.extract_element(packed, _INT32(pair)), address)

    return types.none(pairs, types.UniTuple(types.int64, 3), lanes), lower


def _dot_products(
    _: Any, blocks: Any, block: Any, rows: Any, listed: Any, first: Any, count: Any, out: Any
) -> Any:
    """Multiply the lanes of a block by `ROWS_AT_ONCE` rows, over their first `count` pairs.

    `rows` has one lane. For each i from `first` on, `out[i]` gets the products with `listed[i]`.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        def address(argument: int, *place: Any) -> Any:
            return address_of(context, builder, signature.args[argument], values[argument], place)

        zero = _INT64(0)
        places = [builder.add(values[4], _INT64(offset)) for offset in range(ROWS_AT_ONCE)]
        starts = [address(2, builder.load(address(3, place)), zero, zero) for place in places]
        sums = [cgutils.alloca_once_value(builder, _PAIRS(None)) for _ in places]
        block_start = builder.bitcast(address(0, values[1], zero, zero), _PAIRS.as_pointer())
        with cgutils.for_range(builder, values[5]) as loop:
            lanes = builder.load(builder.gep(block_start, [loop.index]), align=4)
            emit_prefetch(
                builder, builder.gep(block_start, [builder.add(loop.index, _INT64(_PAIRS_AHEAD))])
            )
            for start, running in zip(starts, sums, strict=True):
                pair = builder.load(builder.gep(start, [loop.index]))
                products = _multiply_pairs(builder, lanes, _repeat(builder, pair))
                builder.store(builder.add(builder.load(running), products), running)
        for place, running in zip(places, sums, strict=True):
            target = builder.bitcast(address(6, place, zero), _FLOATS.as_pointer())
            builder.store(builder.sitofp(builder.load(running), _FLOATS), target, align=8)

    whole = types.int64
    return types.none(blocks, whole, rows, listed, whole, whole, out), lower


store_rounded, dot_products = map(intrinsic, (_store_rounded, _dot_products))


def _pick(builder: Any, vector: Any, lanes: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(_PAIRS, list(lanes)))


def _repeat(builder: Any, pair: Any) -> Any:
    return _pick(builder, builder.insert_element(_PAIRS(None), pair, _INT32(0)), [0] * WIDTH)


def _multiply_pairs(builder: Any, a: Any, b: Any) -> Any:
    """Multiply the halves of each lane and add them. LLVM turns this into one instruction."""
    short, wide = ir.VectorType(_INT16, 2 * WIDTH), ir.VectorType(_INT32, 2 * WIDTH)
    products = builder.mul(*(builder.sext(builder.bitcast(pairs, short), wide) for pairs in (a, b)))
    return builder.add(*(_pick(builder, products, range(half, 2 * WIDTH, 2)) for half in (0, 1)))
