"""A run of `float32` values that a kernel keeps in vector registers.

Numba vectorizes a loop but leaves its running sums in memory. Holding them as one LLVM vector
makes a filter several times as fast, on whatever vector unit the processor has. Nothing here
checks bounds: `load` and `store` touch `LANES` elements of a contiguous 1-D array.
"""

from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.extending import intrinsic as typed_intrinsic
from numba.extending import models, register_model

# Callers leave out the first parameter, which Numba's own annotations do not know.
intrinsic: Any = typed_intrinsic

# Kernels hold four running sums, which must fit in the registers. No result depends on this.
_FEATURES = getattr(config, "CPU_FEATURES", None) or binding.get_host_cpu_features().flatten()
LANES = 32 if "+avx512f" in _FEATURES else 16
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


class _Lanes(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


@register_model(_Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _VECTOR)


_LANES = _Lanes()


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), _VECTOR.as_pointer())


def _is_flat(array: Any) -> bool:
    return (array.dtype, array.ndim, array.layout) == (types.float32, 1, "C")


@intrinsic
def zeros(typing: Any) -> Any:
    """`zeros()`: all lanes 0."""
    return _LANES(), lambda *_: ir.Constant(_VECTOR, None)


@intrinsic
def load(typing: Any, array: Any, start: Any) -> Any:
    """`load(array, start)`: `array[start : start + LANES]`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=4, typ=_VECTOR)

    return (_LANES(array, types.intp), emit) if _is_flat(array) else None


@intrinsic
def store(typing: Any, array: Any, start: Any, lanes: Any) -> Any:
    """`store(array, start, lanes)`: `array[start : start + LANES] = lanes`."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=4)

    return (types.void(array, types.intp, _LANES), emit) if _is_flat(array) else None


@intrinsic
def add_product(typing: Any, total: Any, lanes: Any, factor: Any) -> Any:
    """`add_product(total, lanes, factor)`: `total + lanes * factor`, exact for whole numbers."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), args[2], ir.IntType(32)(0))
        everywhere = ir.Constant(ir.VectorType(ir.IntType(32), LANES), None)
        factors = builder.shuffle_vector(first, first, everywhere)
        product = builder.fmul(args[1], factors, flags=["contract"])
        return builder.fadd(args[0], product, flags=["contract"])

    return _LANES(_LANES, _LANES, types.float32), emit


@intrinsic
def maximum(typing: Any, first: Any, second: Any) -> Any:
    """`maximum(first, second)`: the greater in each lane."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *args), *args)

    return _LANES(_LANES, _LANES), emit
