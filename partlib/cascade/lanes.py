"""A run of `int32` values that a kernel keeps in vector registers.

Numba vectorizes a loop but leaves its running sums in memory. Holding them as one LLVM vector
makes a filter several times as fast, on whatever vector unit the processor has. What is multiplied
comes in *pairs*, two `int16` to a lane, since one instruction then does the work of two. Nothing
here checks bounds: `load` and `store` touch `LANES` elements of a contiguous array, taken as flat.
"""

from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic as typed_intrinsic
from numba.extending import models, register_model

# Callers leave out the first parameter, which Numba's own annotations do not know.
intrinsic: Any = typed_intrinsic

# Kernels hold four running sums, which must fit in the registers. No result depends on this.
_FEATURES = getattr(config, "CPU_FEATURES", None) or binding.get_host_cpu_features().flatten()
LANES = 32 if "+avx512f" in _FEATURES else 16
_VECTOR = ir.VectorType(ir.IntType(32), LANES)
_PAIRS = ir.VectorType(ir.IntType(16), 2 * LANES)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_LANES = _Lanes()


def _address(context: Any, builder: Any, kind: Any, array: Any, start: Any, vector: Any) -> Any:
    data = context.make_array(kind)(context, builder, array).data
    return builder.bitcast(builder.gep(data, [start]), vector.as_pointer())


def _everywhere(builder: Any, value: Any, vector: Any) -> Any:
    first = builder.insert_element(vector(None), value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), vector.count)(None))


def _is_flat(array: Any, *dtypes: Any) -> bool:
    return array.dtype in dtypes and array.layout == "C"


@intrinsic
def zeros(typing: Any) -> Any:
    """`zeros()`: all lanes 0."""
    return _LANES(), lambda *_: ir.Constant(_VECTOR, None)


@intrinsic
def spread(typing: Any, array: Any, place: Any) -> Any:
    """`spread(array, place)`: `array[place]` in every lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        at = _address(context, builder, signature.args[0], args[0], args[1], _VECTOR.element)
        return _everywhere(builder, builder.load(at, typ=_VECTOR.element), _VECTOR)

    return (_LANES(array, types.intp), emit) if _is_flat(array, types.int32) else None


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """`load(array, start)`: `array[start : start + LANES]`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        at = _address(context, builder, signature.args[0], args[0], args[1], _VECTOR)
        return builder.load(at, align=4, typ=_VECTOR)

    return (_LANES(array, types.intp), emit) if _is_flat(array, types.int32) else None


@intrinsic
def load_bytes(typing: Any, array: Any, start: Any, count: Any) -> Any:
    """`load_bytes(array, start, count)`: `2 * LANES` bytes as pairs, all 0 after `count`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        small = ir.VectorType(ir.IntType(8), 2 * LANES)
        at = _address(context, builder, signature.args[0], args[0], args[1], small)
        widened = builder.sext if array.dtype.signed else builder.zext
        values = widened(builder.load(at, align=1, typ=small), _PAIRS)
        limit = _everywhere(builder, args[2], _PAIRS)
        is_wanted = builder.icmp_signed("<", _PAIRS([*range(2 * LANES)]), limit)
        return builder.bitcast(builder.select(is_wanted, values, _PAIRS(None)), _VECTOR)

    is_bytes = _is_flat(array, types.int8, types.uint8)
    return (_LANES(array, types.intp, types.int16), emit) if is_bytes else None


@intrinsic
def store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """`store(array, start, lanes)`: `array[start : start + LANES] = lanes`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        at = _address(context, builder, signature.args[0], args[0], args[1], _VECTOR)
        builder.store(args[2], at, align=4)

    return (types.void(array, types.intp, _LANES), emit) if _is_flat(array, types.int32) else None


@intrinsic
def add_products(typing: Any, total: Any, first: Any, second: Any) -> Any:
    """`add_products(total, first, second)`: to each lane, the dot product of its two pairs."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        wide = ir.VectorType(ir.IntType(32), 2 * LANES)
        both = builder.mul(*(builder.sext(builder.bitcast(x, _PAIRS), wide) for x in args[1:]))
        halves = (_VECTOR([*range(half, 2 * LANES, 2)]) for half in range(2))
        sums = builder.add(*(builder.shuffle_vector(both, both, each) for each in halves))
        return builder.add(args[0], sums)

    return _LANES(_LANES, _LANES, _LANES), emit


@intrinsic
def total(typing: Any, lanes: Any) -> Any:
    """`total(lanes)`: their sum."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        name = f"llvm.vector.reduce.add.v{LANES}i32"
        kind = ir.FunctionType(_VECTOR.element, [_VECTOR])
        return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)

    return types.int32(_LANES), emit


@intrinsic
def blend(
    typing: Any, target: Any, place: Any, source: Any, left: Any, right: Any, share: Any
) -> Any:
    """Write 4 bytes from `target[place]` on: the `uint16` at `left` and at `right` of `source`,
    which are in 256ths, mixed with this `share` of 256 for the right ones."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        small, half, wide = (ir.VectorType(ir.IntType(bits), 4) for bits in (8, 16, 32))
        source = signature.args[2], args[2]
        places = (_address(context, builder, *source, start, half) for start in args[3:5])
        first, second = (builder.zext(builder.load(at, align=2, typ=half), wide) for at in places)
        step = builder.mul(builder.sub(second, first), _everywhere(builder, args[5], wide))
        total = builder.add(builder.add(builder.shl(first, wide(8)), step), wide(32768))
        at = _address(context, builder, signature.args[0], args[0], args[1], small)
        builder.store(builder.trunc(builder.lshr(total, wide(16)), small), at, align=1)

    return types.void(target, types.intp, source, types.intp, types.intp, types.int32), emit


@intrinsic
def maximum(typing: Any, first: Any, second: Any) -> Any:
    """`maximum(first, second)`: the greater in each lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.icmp_signed(">", *args), *args)

    return _LANES(_LANES, _LANES), emit
