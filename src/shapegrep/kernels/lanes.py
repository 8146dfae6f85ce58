"""Explicit vectors for Numba: one value holds 32 float32 or 16 float64 lanes.

LLVM splits each into the processor's own registers (four with AVX2, two with AVX-512). Those
independent registers hide the latency of a recurrence, in which each cell waits for the last.
Arrays are contiguous and are indexed flat, with no bounds check.
"""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic, models, register_model

VECTOR_BYTES = 128
SINGLE_LANES = VECTOR_BYTES // 4
DOUBLE_LANES = VECTOR_BYTES // 8
# With AVX-512 a value is only two registers of 32, so more must be under way to hide the latency.
HAS_AVX512 = "+avx512f" in (
    get_host_cpu_features() if config.CPU_FEATURES is None else config.CPU_FEATURES
)
NARROW_LANES = DOUBLE_LANES if HAS_AVX512 else DOUBLE_LANES // 2
# An order of the float64 lanes in which three neighbours in four are at the same place in
# different registers, so that passing values along it takes one shuffle.
CHAIN = tuple(link % 4 * 4 + link // 4 for link in range(DOUBLE_LANES))

Lanes = Any  # Exists only inside compiled code.


class _LanesType(types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any, size: int = VECTOR_BYTES) -> None:
        self.dtype = dtype
        self.count = size * 8 // dtype.bitwidth
        super().__init__(f"Lanes({dtype} x {self.count})")


class _LanesModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: _LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.count))


register_model(_LanesType)(_LanesModel)


def _address(context: Any, builder: Any, signature: Any, args: Any, lanes: _LanesType) -> Any:
    array = signature.args[0]
    data = context.make_array(array)(context, builder, args[0]).data
    return builder.bitcast(builder.gep(data, [args[1]]), context.get_value_type(lanes).as_pointer())


def _load(_: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args, signature.return_type)
        return builder.load(address, align=4)

    return _LanesType(array.dtype)(array, types.intp), build


def _store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args, lanes), align=4)

    return (types.void(array, types.intp, lanes), build) if lanes.dtype == array.dtype else None


def _broadcast(builder: Any, vector: Any, value: Any) -> Any:
    index = ir.IntType(32)
    first = builder.insert_element(vector(ir.Undefined), value, index(0))
    return builder.shuffle_vector(first, first, ir.VectorType(index, vector.count)(None))


def _splat(_: Any, like: Any, value: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _broadcast(builder, context.get_value_type(signature.return_type), args[1])

    return _LanesType(like.dtype)(like, like.dtype), build


def _load_one(_: Any, array: Any, index: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        value = builder.load(builder.gep(data, [args[1]]))
        return _broadcast(builder, context.get_value_type(signature.return_type), value)

    return _LanesType(array.dtype)(array, types.intp), build


def _llvm_function(name: str) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes, vector = signature.return_type, args[0].type
        full_name = f"llvm.{name}.v{lanes.count}f{lanes.dtype.bitwidth}"
        prototype = ir.FunctionType(vector, [vector] * len(args))
        function = cgutils.get_or_insert_function(builder.module, prototype, full_name)
        return builder.call(function, args)

    return build


def _multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    return a(a, a, a), _llvm_function("fmuladd")


def _absolute(_: Any, a: Any) -> Any:
    return a(a), _llvm_function("fabs")


def _square_root(_: Any, a: Any) -> Any:
    return a(a), _llvm_function("sqrt")


def _with_sign(_: Any, a: Any, b: Any) -> Any:
    return a(a, a), _llvm_function("copysign")


def _binary_parts(_: Any, a: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        whole = ir.VectorType(ir.IntType(32), a.count)
        bits, shift = builder.bitcast(args[0], whole), whole(23)
        power = builder.ashr(builder.sub(bits, whole(0x3F3504F3)), shift)  # Those bits are 0.707.
        factor = builder.bitcast(builder.sub(bits, builder.shl(power, shift)), args[0].type)
        parts = factor, builder.sitofp(power, args[0].type)
        return context.make_tuple(builder, signature.return_type, parts)

    return types.UniTuple(a, 2)(a), build


def _floor(_: Any, a: Any) -> Any:
    return a(a), _llvm_function("floor")


def _gather(_: Any, array: Any, places: Any, shift: Any) -> Any:
    # Plain loads, since a gather instruction is no faster on AMD, nor on a patched Intel.
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        whole, found = ir.IntType(32), args[1].type(ir.Undefined)
        indices = builder.fptosi(args[1], ir.VectorType(whole, places.count))
        for lane in map(whole, range(places.count)):
            index = builder.zext(builder.extract_element(indices, lane), args[2].type)
            value = builder.load(builder.gep(data, [builder.add(index, args[2])]))
            found = builder.insert_element(found, value, lane)
        return found

    return places(array, places, types.intp), build


def _lane_count(_: Any, like: Any) -> Any:
    count = _LanesType(like.dtype).count
    return types.intp(like), lambda context, *_: context.get_constant(types.intp, count)


def _negated(_: Any, a: Any) -> Any:
    return a(a), lambda context, builder, signature, args: builder.fneg(args[0])


def _opaque(_: Any, number: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.asm(ir.FunctionType(args[0].type, [args[0].type]), "", "=r,0", args, False)

    return types.int64(types.int64), build


def _align_spills(_: Any) -> Any:
    # LLVM aligns the stack only for a variable that needs it. Otherwise a spilled register can
    # straddle two pages in one process and not in the next, and slow its loop threefold.
    def build(context: Any, builder: Any, signature: Any, args: Any) -> None:
        slot = cgutils.alloca_once(builder, ir.IntType(64))
        slot.align = 64
        builder.asm(ir.FunctionType(ir.VoidType(), [slot.type]), "", "r", [slot], True)

    return types.void(), build


def _where(_: Any, mask: Any, a: Any, b: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.trunc(args[0], ir.IntType(a.count))
        return builder.select(
            builder.bitcast(bits, ir.VectorType(ir.IntType(1), a.count)), *args[1:]
        )

    return a(types.int64, a, a), build


def _pass_on(_: Any, lanes: Any, entering: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sources = [CHAIN[CHAIN.index(lane) - 1] if lane else len(CHAIN) for lane in sorted(CHAIN)]
        return builder.shuffle_vector(*args, ir.VectorType(ir.IntType(32), len(CHAIN))(sources))

    return lanes(lanes, lanes), build


def _narrow(_: Any, lanes: Any) -> Any:
    result = _LanesType(lanes.dtype, 8 * NARROW_LANES)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        sources = ir.VectorType(ir.IntType(32), result.count)(list(range(result.count)))
        return builder.shuffle_vector(args[0], args[0], sources)

    return result(lanes), build


def _last_lane(_: Any, lanes: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(args[0], ir.IntType(32)(lanes.count - 1))

    return lanes.dtype(lanes), build


def _at_most(_: Any, a: Any, b: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered("<=", *args), ir.IntType(a.count))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(a, a), build


def _lowest_lane(_: Any, mask: Any) -> Any:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return types.int64(types.int64), build


def _lane_by_lane(operation: Any) -> Any:
    def apply(_: Any, a: Any, b: Any) -> Any:
        return a(a, a), lambda context, builder, signature, args: operation(builder, *args)

    return intrinsic(apply)


load = intrinsic(_load)  # (array, index): the lanes that start there
store = intrinsic(_store)  # (array, index, lanes)
load_one = intrinsic(_load_one)  # (array, index): that element in every lane
splat = intrinsic(_splat)  # (array, value): the value in every lane, in the array's precision
multiply_add = intrinsic(_multiply_add)  # (a, b, c): a * b + c
at_most = intrinsic(_at_most)  # (a, b): a mask with a bit set for each lane where a <= b
lowest_lane = intrinsic(_lowest_lane)  # (mask): the position of its lowest set bit
where = intrinsic(_where)  # (mask, a, b): a in the lanes whose bit is set, and b in the others
pass_on = intrinsic(_pass_on)  # (a, b): each lane of a moves along CHAIN, and b's first enters
narrow = intrinsic(_narrow)  # (a): its first NARROW_LANES, which leaves registers for more rows
last_lane = intrinsic(_last_lane)  # (a): the value at the end of CHAIN
align_spills = intrinsic(_align_spills)  # (): for a kernel that runs out of registers
opaque = intrinsic(_opaque)  # (integer): the same, but hidden from the optimiser
with_sign = intrinsic(_with_sign)  # (a, b): a with the sign of b
binary_parts = intrinsic(_binary_parts)  # (float32 a > 0): (f, p) with a = f * 2**p, f near 1
gather = intrinsic(_gather)  # (array, a, shift): the elements at whole a, plus the shift
lane_count = intrinsic(_lane_count)  # (array): how many lanes a value of its precision has
floor = intrinsic(_floor)
negated = intrinsic(_negated)
absolute = intrinsic(_absolute)
square_root = intrinsic(_square_root)
add = _lane_by_lane(lambda builder, a, b: builder.fadd(a, b))
subtract = _lane_by_lane(lambda builder, a, b: builder.fsub(a, b))
multiply = _lane_by_lane(lambda builder, a, b: builder.fmul(a, b))
divide = _lane_by_lane(lambda builder, a, b: builder.fdiv(a, b))
minimum = _lane_by_lane(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
maximum = _lane_by_lane(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
