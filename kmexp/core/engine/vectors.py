"""A vector of 16 floats for kernels to compute with, as they would with one float.

LLVM maps it to whatever vector registers the processor has. Each lane rounds as a float does.
Arithmetic broadcasts plain numbers. A comparison gives a mask: an integer with a bit per lane.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.cgutils import unpack_tuple
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH_BITS = 4
WIDTH = 1 << WIDTH_BITS
ALL_LANES = (1 << WIDTH) - 1

Lanes: TypeAlias = Any  # it exists only inside compiled code

_CACHE_LINE_BITS = 512
_INT32, _INT64 = ir.IntType(32), ir.IntType(64)
_VECTOR = ir.VectorType(ir.DoubleType(), WIDTH)
_LANE_BITS = ir.VectorType(_INT32, WIDTH)([1 << lane for lane in range(WIDTH)])
_FLAGS = ir.VectorType(ir.IntType(1), WIDTH)


class _LanesType(types.Type):  # type: ignore[misc]
    pass


_LANES = _LanesType("Lanes")
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _shuffle(builder: Any, vector: Any, lanes: Any) -> Any:
    picks = ir.Constant(ir.VectorType(_INT32, len(lanes)), list(lanes))
    return builder.shuffle_vector(vector, vector, picks)


def _as_vector(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _LANES:
        return value
    number = context.cast(builder, value, kind, types.float64)
    first = builder.insert_element(_VECTOR(ir.Undefined), number, _INT32(0))
    return _shuffle(builder, first, [0] * WIDTH)


def call_llvm(builder: Any, name: str, returns: Any, *values: Any) -> Any:
    """Emit a call to the function of LLVM's that has this name."""
    kind = ir.FunctionType(returns, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _llvm(name: str) -> Callable[..., Any]:
    return lambda builder, *vectors: call_llvm(
        builder, f"llvm.{name}.v{WIDTH}f64", _VECTOR, *vectors
    )


def _comparison(sign: str) -> Callable[..., Any]:
    def build(builder: Any, a: Any, b: Any) -> Any:
        flags = builder.fcmp_ordered(sign, a, b)
        return builder.zext(builder.bitcast(flags, ir.IntType(WIDTH)), _INT64)

    return build


def _choice(sign: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(sign, a, b), a, b)


def _flags(builder: Any, mask: Any) -> Any:
    return builder.bitcast(builder.trunc(mask, ir.IntType(WIDTH)), _FLAGS)


def _lowering(build: Callable[..., Any]) -> Callable[..., Any]:
    """Turn `build(builder, *vectors)` into the form in which Numba takes an implementation."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        return build(builder, *(_as_vector(context, builder, *pair) for pair in pairs))

    return lower


def _define_operator(function: Any, build: Callable[..., Any], returns: Any) -> None:
    type_callable(function)(lambda _: lambda a, b: returns if _LANES in (a, b) else None)
    for operands in (_LANES, _LANES), (_LANES, types.Number), (types.Number, _LANES):
        lower_builtin(function, *operands)(_lowering(build))


def _loose(build: Callable[..., Any]) -> Callable[..., Any]:
    """Let LLVM fuse this operation with another loose one, so that the two are rounded once."""
    return lambda builder, a, b: build(builder, a, b, flags=["contract"])


for _name, _build in {
    "add": ir.IRBuilder.fadd,
    "sub": ir.IRBuilder.fsub,
    "mul": _loose(ir.IRBuilder.fmul),
    "truediv": ir.IRBuilder.fdiv,
}.items():
    _define_operator(getattr(operator, _name), _build, _LANES)
    _define_operator(getattr(operator, "i" + _name), _build, _LANES)
for _name, _sign in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define_operator(getattr(operator, _name), _comparison(_sign), types.int64)


def _elementwise(build: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a: (_LANES(a), _lowering(build)))


def _pairwise(build: Callable[..., Any]) -> Any:
    return intrinsic(lambda _, a, b: (_LANES(a, b), _lowering(build)))


def _reduction(step: Callable[..., Any]) -> Any:
    def build(builder: Any, vector: Any) -> Any:
        # Halving in a fixed order gives the same sum on every processor.
        while half := vector.type.count // 2:
            low, high = range(half), range(half, 2 * half)
            vector = step(builder, _shuffle(builder, vector, low), _shuffle(builder, vector, high))
        return builder.extract_element(vector, _INT32(0))

    return intrinsic(lambda _, a: (types.float64(a), _lowering(build)))


broadcast = _elementwise(lambda _, vector: vector)
magnitude = _elementwise(_llvm("fabs"))
square_root = _elementwise(_llvm("sqrt"))
minimum, maximum = _pairwise(_choice("<")), _pairwise(_choice(">"))
least, greatest = _reduction(_choice("<")), _reduction(_choice(">"))
# This sum may be fused with a product or not, so it must serve only bounds, never a result.
loose_add = _pairwise(_loose(ir.IRBuilder.fadd))
total = _reduction(ir.IRBuilder.fadd)
fused_multiply_add = intrinsic(lambda _, a, b, c: (_LANES(a, b, c), _lowering(_llvm("fma"))))


def _where(_: Any, mask: Any, chosen: Any, other: Any) -> Any:
    """Take `chosen` in the lanes of `mask`, and `other` in the rest."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        a, b = (_as_vector(context, builder, values[i], signature.args[i]) for i in (1, 2))
        return builder.select(_flags(builder, values[0]), a, b)

    return _LANES(types.int64, chosen, other), lower


def address_of(context: Any, builder: Any, kind: Any, array: Any, place: Any) -> Any:
    """Emit the address of `array[place]`, where `place` holds one value for each axis."""
    fields = context.make_array(kind)(context, builder, array)
    return cgutils.get_item_pointer(context, builder, kind, fields, place)


def _index_into(array: Any) -> Any:
    return types.UniTuple(types.int64, array.ndim)


def _access(
    context: Any, builder: Any, mask: Any, emit: Callable[[Any], Any], result: Any = None
) -> Any:
    """Emit a load or a store, `emit(flags)`, for a mask that may be None, meaning all lanes.

    Masks are slow before AVX-512. There, the usual case of a full mask takes a branch without one.
    """
    every = _flags(builder, _INT64(ALL_LANES))
    if mask is None or "+avx512f" in context.codegen().magic_tuple()[2]:
        return emit(every if mask is None else _flags(builder, mask))
    outcomes = []
    with builder.if_else(builder.icmp_signed("==", mask, _INT64(ALL_LANES))) as (whole, partial):
        with whole:
            outcomes.append((emit(every), builder.block))
        with partial:
            bits = _LANE_BITS.type(ir.Undefined)
            bits = builder.insert_element(bits, builder.trunc(mask, _INT32), _INT32(0))
            bits = builder.and_(_shuffle(builder, bits, [0] * WIDTH), _LANE_BITS)
            outcomes.append((emit(builder.icmp_signed("==", bits, _LANE_BITS)), builder.block))
    if result is not None:
        result = builder.phi(result)
        for outcome in outcomes:
            result.add_incoming(*outcome)
    return result


def _load(_: Any, array: Any, index: Any, mask: Any = None) -> Any:
    """Read the floats from `array[index]` on. Lanes outside `mask` are not read, and hold 0."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        address = address_of(context, builder, array, values[0], unpack_tuple(builder, values[1]))
        bits, kind = array.dtype.bitwidth, ir.VectorType(context.get_data_type(array.dtype), WIDTH)

        def emit(flags: Any) -> Any:
            name = f"llvm.masked.load.v{WIDTH}f{bits}.p0"
            loaded = call_llvm(builder, name, kind, address, _INT32(bits // 8), flags, kind(None))
            return loaded if kind == _VECTOR else builder.fpext(loaded, _VECTOR)

        given = values[2] if isinstance(mask, types.Integer) else None
        return _access(context, builder, given, emit, _VECTOR)

    return _LANES(array, _index_into(array), mask or types.none), lower


def _store(_: Any, array: Any, index: Any, lanes: Any, mask: Any = None) -> Any:
    """Write the lanes of `mask`, by default all, from `array[index]` on."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = address_of(context, builder, array, values[0], unpack_tuple(builder, values[1]))

        def emit(flags: Any) -> None:
            name = f"llvm.masked.store.v{WIDTH}f64.p0"
            call_llvm(builder, name, ir.VoidType(), values[2], address, _INT32(8), flags)

        _access(context, builder, values[3] if isinstance(mask, types.Integer) else None, emit)

    return types.none(array, _index_into(array), lanes, mask or types.none), lower


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to bring the 16 values from `array[index]` on into the cache. Any index is safe."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> None:
        address = address_of(context, builder, array, values[0], unpack_tuple(builder, values[1]))
        for offset in range(0, WIDTH, _CACHE_LINE_BITS // array.dtype.bitwidth):
            emit_prefetch(builder, builder.gep(address, [_INT64(offset)]))

    return types.none(array, _index_into(array)), lower


def emit_prefetch(builder: Any, address: Any) -> None:
    """Emit a hint that the data at `address` will soon be read."""
    pointer = builder.bitcast(address, cgutils.voidptr_t)
    call_llvm(builder, "llvm.prefetch.p0", ir.VoidType(), pointer, _INT32(0), _INT32(3), _INT32(1))


def _look_up(_: Any, table: Any, places: Any) -> Any:
    """Read `table[place]` for the place in each lane."""

    def lower(context: Any, builder: Any, _: Any, values: Any) -> Any:
        start = context.make_array(table)(context, builder, values[0]).data
        whole, found = builder.fptosi(values[1], ir.VectorType(_INT32, WIDTH)), _VECTOR(None)
        for lane in map(_INT32, range(WIDTH)):
            address = builder.gep(start, [builder.extract_element(whole, lane)])
            found = builder.insert_element(found, builder.load(address), lane)
        return found

    return _LANES(table, places), lower


def _lane(_: Any, lanes: Any, number: Any) -> Any:
    """Return the float in one lane."""

    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return types.float64(lanes, types.int64), lower


def _integer_function(build: Callable[..., Any]) -> Any:
    def lower(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return build(builder, *values)

    return intrinsic(lambda _, number: (types.int64(types.int64), lower))


def _first_lanes(builder: Any, count: Any) -> Any:
    """Return the mask of the first `count` lanes. The count may lie outside 0 to 16."""
    for sign, bound in ("<", _INT64(WIDTH)), (">", _INT64(0)):
        count = builder.select(builder.icmp_signed(sign, count, bound), count, bound)
    return builder.sub(builder.shl(_INT64(1), count), _INT64(1))


where, load, store, look_up, lane_of = map(intrinsic, (_where, _load, _store, _look_up, _lane))
prefetch = intrinsic(_prefetch)
first_lanes = _integer_function(_first_lanes)
lowest_lane = _integer_function(lambda builder, mask: builder.cttz(mask, cgutils.true_bit))
count_lanes = _integer_function(lambda builder, mask: builder.ctpop(mask))
