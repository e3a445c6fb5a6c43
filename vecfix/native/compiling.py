"""Compiles a native function, through numba's public API, to object code that needs nothing of numba's."""

import math
from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import binding
from numba import types
from numba.extending import intrinsic, overload

from vecfix.fused import jit
from vecfix.native.arguments import SLOT_BYTES, Parameter
from vecfix.native.calling import Native

_OPTIONS = {"error_model": "numpy"}  # dividing by zero raises nothing
# Offsets in numpy's C structure `PyArrayObject`, which are part of its ABI.
_DATA, _SHAPE, _STRIDES = (object.__basicsize__ + SLOT_BYTES * field for field in (0, 2, 3))


class NeedsNumba(Exception):
    """The function cannot run apart from numba."""


def dispatcher(native: Native) -> Any:
    """The function as numba itself would run it."""
    _declare_all()
    return numba.njit(native.function, nogil=True, **_OPTIONS)


def _declare_all() -> None:
    """Let compiled code call each native function. Unlike `njit`, an overload compiles no wrapper for Python."""

    def declare(native: Native) -> None:
        body = native.function
        if native.is_intrinsic:
            generated = intrinsic(body)
            body = lambda *arguments: generated(*arguments)  # noqa: E731
        overload(native, jit_options=_OPTIONS, strict=False)(lambda *_types: body)

    while Native.undeclared:
        declare(Native.undeclared.pop())


def object_code(name: str, native: Native, parameters: Sequence[Parameter]) -> tuple[bytes, list[str], bool]:
    """The code of a `jit.Entry` called `name`, the dtypes of its results, and whether they form a tuple."""
    if numba.config.DISABLE_JIT:
        raise NeedsNumba("NUMBA_DISABLE_JIT is set")
    _declare_all()
    returned: list[Any] = []  # filled in once numba has inferred the result

    @intrinsic
    def store(_context: Any, buffer: Any, result: Any) -> Any:
        is_tuple = isinstance(result, types.BaseTuple)
        members = [types.unliteral(each) for each in (result if is_tuple else [result] * (result != types.none))]
        if not all(isinstance(each, types.Integer | types.Float | types.Boolean) for each in members):
            raise TypeError(f"a native function returns a number, a tuple of numbers or None, not {result}")
        returned[:] = [str(each) for each in members], is_tuple

        def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> None:
            for place, member in enumerate(members):
                value = builder.extract_value(arguments[1], place) if is_tuple else arguments[1]
                value = builder.zext(value, arguments[0].type) if member == types.boolean else value
                address = builder.add(arguments[0], arguments[0].type(SLOT_BYTES * place))
                builder.store(value, builder.inttoptr(address, value.type.as_pointer()))

        return types.none(buffer, result), generate

    arguments = (_argument(each, f"buffer + {SLOT_BYTES * place}") for place, each in enumerate(parameters))
    names = globals() | {"function": native, "store": store, "np": np}
    exec(f"def entry(buffer): store(buffer, function({', '.join(arguments)})); return 0", names)
    entry = _cfunc(names["entry"])
    return _stand_alone(entry.inspect_llvm(), entry.native_name, name), returned[0], returned[1]


def _cfunc(function: Any) -> Any:
    return numba.cfunc(types.int64(types.intp))(function)


# CPython maps and unmaps a chunk of its stack whenever calls cross a chunk's end, as numba's recursion does all the
# time. A frame this large gets a chunk with room for all that it calls.
_cfunc.__code__ = _cfunc.__code__.replace(co_stacksize=1 << 16)


def _argument(parameter: Parameter, slot: str) -> str:
    """An expression for the argument whose slot is at this address."""
    if parameter.dtype is None:
        return "None"
    if parameter.dimensions is None:
        return f"numba.carray(_pointer({slot}), 1, np.{parameter.dtype})[0]"
    data, *fields = (f"_load(_load({slot}) + {field})" for field in (_DATA, _SHAPE, _STRIDES))
    offsets = range(0, SLOT_BYTES * parameter.dimensions, SLOT_BYTES)
    shape, strides = ("".join(f"_load({field} + {offset})," for offset in offsets) for field in fields)
    array = f"numba.carray(_pointer({data}), ({shape}), np.{parameter.dtype})"
    if not parameter.is_contiguous:
        array = f"np.lib.stride_tricks.as_strided({array}, ({shape}), ({strides}))"
    return array if parameter.is_writable else f"_read_only({array})"


@intrinsic
def _pointer(_context: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(signature.return_type))

    return types.voidptr(address), generate


@intrinsic
def _load(_context: Any, address: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], arguments[0].type.as_pointer()))

    return types.intp(address), generate


@intrinsic
def _read_only(_context: Any, array: Any) -> Any:
    return array.copy(readonly=True)(array), lambda _context, _builder, _signature, arguments: arguments[0]


def _stand_alone(assembly: str, entry: str, name: str) -> bytes:
    """With one way in, LLVM can prove that reference counts and error handlers are unused, and drop them."""
    with binding.parse_assembly(assembly, binding.create_context()) as module:
        for symbol in *module.functions, *module.global_variables:
            if symbol.name == entry:
                symbol.name = name
            elif "dynamic.globals" in symbol.name:
                raise NeedsNumba("it holds an address in this process, such as a large global array's")
            elif not symbol.is_declaration:
                symbol.linkage = "internal"
        jit.prune(module)
        needed = [each.name for each in (*module.functions, *module.global_variables) if each.is_declaration]
        if needed := [each for each in needed if not _is_in_any_process(each)]:
            raise NeedsNumba(f"it allocates, raises or otherwise needs {', '.join(needed)}")
        return jit.compile_module(str(module))


def _is_in_any_process(symbol: str) -> bool:
    """One of LLVM's own functions, or of C's mathematics, such as `sqrt` and `sqrtf`."""
    return symbol.startswith("llvm.") or hasattr(math, symbol) or hasattr(math, symbol.removesuffix("f"))
