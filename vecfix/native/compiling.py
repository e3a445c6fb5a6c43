"""Compiles a function with numba, to object code that needs nothing of numba's.

The code takes the address of a buffer of 64-bit words. It reads its arguments there, and writes its results over them.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from itertools import count
from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba import types
from numba.extending import intrinsic, overload

from vecfix.fused import jit


@cache
def declare(callee: Callable[..., Any], body: Callable[..., Any], *, is_intrinsic: bool) -> None:
    """Tells numba to compile `body` where code calls `callee`. Dividing by zero there raises nothing."""
    generated = intrinsic(body) if is_intrinsic else None
    compiled = (lambda *arguments: generated(*arguments)) if generated else body
    overload(callee, jit_options={"error_model": "numpy"}, strict=False)(lambda *_types: compiled)


def object_code(name: str, function: Callable[..., Any], arguments: Sequence[Any]) -> tuple[bytes, int | None]:
    """Compiles a declared function for arguments like these, to a `jit.Entry` called `name`.

    Returns the code and the number of its results, which is None for a single number.
    """
    if numba.config.DISABLE_JIT:
        raise RuntimeError("vecfix needs numba to compile its loops; unset NUMBA_DISABLE_JIT")
    kinds = [numba.typeof(each) if each is None or isinstance(each, np.ndarray) else types.int64 for each in arguments]
    length = None

    @intrinsic
    def read(_typing: Any, buffer: Any) -> Any:
        return types.Tuple(kinds)(buffer), _read_arguments

    @intrinsic
    def write(_typing: Any, buffer: Any, result: Any) -> Any:
        nonlocal length
        if not all(isinstance(each, types.Integer | types.Boolean) for each in _members(result)):
            raise TypeError(f"a native function returns a whole number, a tuple of them or None, not {result}")
        length = None if _members(result) == [result] else len(_members(result))
        return types.none(buffer, result), _write_results

    @numba.cfunc(types.int64(types.CPointer(types.int64)))
    def entry(buffer: Any) -> int:
        write(buffer, function(*read(buffer)))
        return 0

    return _stand_alone(entry.inspect_llvm(), entry.native_name, name), length


def _read_arguments(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    words = (builder.load(builder.gep(arguments[0], [context.get_constant(types.intp, at)])) for at in count())

    def value(kind: Any) -> Any:
        if not isinstance(kind, types.Array):
            return context.get_dummy_value() if kind == types.none else next(words)
        array = context.make_array(kind)(context, builder)
        data = builder.inttoptr(next(words), array.data.type)
        shape, strides = ([next(words) for _ in range(kind.ndim)] for _ in range(2))
        size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
        context.populate_array(array, data=data, shape=shape, strides=strides, itemsize=size, meminfo=None)
        return array._getvalue()

    return context.make_tuple(builder, signature.return_type, [value(kind) for kind in signature.return_type])


def _write_results(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
    (buffer, result), kind = arguments, signature.args[1]
    for at, member in enumerate(_members(kind)):
        value = builder.extract_value(result, at) if isinstance(kind, types.BaseTuple) else result
        word = context.cast(builder, value, member, types.int64)
        builder.store(word, builder.gep(buffer, [context.get_constant(types.intp, at)]))


def _members(result: Any) -> list[Any]:
    return list(result) if isinstance(result, types.BaseTuple) else [] if result == types.none else [result]


def _stand_alone(assembly: str, entry: str, name: str) -> bytes:
    """Hides all but the entry, so that LLVM can prove reference counts and error handlers unused, and drop them."""
    with binding.parse_assembly(assembly, binding.create_context()) as module:
        for symbol in *module.functions, *module.global_variables:
            if symbol.name == entry:
                symbol.name = name
            elif "dynamic.globals" in symbol.name:
                raise TypeError("a native function cannot hold an address, such as a large global array's")
            elif not symbol.is_declaration:
                symbol.linkage = "internal"
        jit.prune(module)
        needed = [each.name for each in (*module.functions, *module.global_variables) if each.is_declaration]
        if needed := [each for each in needed if not _is_in_any_process(each)]:
            raise TypeError(f"a native function can neither allocate nor raise, but this one needs {', '.join(needed)}")
        return jit.compile_module(str(module))


def _is_in_any_process(symbol: str) -> bool:
    """Returns True for LLVM's own functions and for C's mathematics, such as `sqrt` and `sqrtf`."""
    return symbol.startswith("llvm.") or hasattr(math, symbol) or hasattr(math, symbol.removesuffix("f"))
