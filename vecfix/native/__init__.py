"""`@native` has numba compile a serial loop, such as error diffusion. Whole-array work belongs in numpy or a kernel.

The object code goes in our cache, and later runs link it without numba. Loading from numba's own cache would double the
time that a command takes to start.
"""

import ctypes
import hashlib
import inspect
import operator
import os
import pickle
import threading
from collections.abc import Callable, Iterator
from pathlib import Path
from types import CodeType
from typing import Any, TypeVar, cast

import numpy as np

from vecfix import cache
from vecfix.collector import collector_paused

Function = TypeVar("Function", bound=Callable[..., Any])

_lock = threading.Lock()


def native(function: Function) -> Function:
    """Compiles the function at its first call with each kind of arguments. It runs without the GIL.

    It takes arrays, whole numbers and None, by position, and returns a whole number, a tuple of them or None. It may
    read constants and call other native functions, but may neither allocate arrays nor raise.
    """
    return cast(Function, _Native(function))


def intrinsic(definition: Callable[..., Any]) -> Any:
    """Does what `numba.extending.intrinsic` does, for native functions to call, but does not import numba."""
    return _Native(definition, is_intrinsic=True)


class _Native:
    def __init__(self, function: Callable[..., Any], *, is_intrinsic: bool = False) -> None:
        self.function, self.is_intrinsic = function, is_intrinsic
        self._source = cache.source_digest(Path(inspect.getfile(function)))  # The file may be edited before a call.
        self._linked: dict[object, tuple[Callable[[Any], int], int | None]] = {}

    def __call__(self, *arguments: Any) -> Any:
        kinds = tuple(map(_kind, arguments))
        if kinds not in self._linked:
            with _lock:
                self._linked[kinds] = self._linked.get(kinds) or self._link(kinds, arguments)
        entry, count = self._linked[kinds]
        words = [word for argument in arguments for word in _words(argument)]
        buffer = (ctypes.c_int64 * max(len(words), count or 1))(*words)
        entry(buffer)
        return buffer[0] if count is None else tuple(buffer[:count]) or None

    def _link(self, kinds: object, arguments: tuple[Any, ...]) -> tuple[Callable[[Any], int], int | None]:
        from vecfix.fused import jit

        used = list(self._dependencies())
        compiler = cache.source_digest(*sorted(Path(__file__).parent.glob("*.py")), Path(jit.__file__))
        settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
        recipe = [_identity(each) for each in used], kinds, compiler, settings
        name = f"native_{hashlib.sha256(repr(recipe).encode()).hexdigest()}"
        if not (stored := cache.load(recipe)):
            with collector_paused():
                from vecfix.native import compiling

                for each in used:
                    if isinstance(each, _Native):
                        compiling.declare(each, each.function, is_intrinsic=each.is_intrinsic)
                stored = compiling.object_code(name, self, arguments)
            cache.save(recipe, pickle.dumps(stored))
        code, count = stored
        return jit.link(name, [code]), count

    def _dependencies(self) -> Iterator[Any]:
        """Yields this function, the native functions that it calls and the constants that they read, from any file."""
        yield self
        names, scope = sorted(set(_names(self.function.__code__))), self.function.__globals__
        modules = [vars(scope[name]) for name in names if inspect.ismodule(scope.get(name))]
        named = [each[name] for each in (scope, *modules) for name in names if name in each]
        for value in *named, *(cell.cell_contents for cell in self.function.__closure__ or ()):
            if isinstance(value, _Native):
                yield from value._dependencies()
            elif isinstance(value, int | float | tuple | np.generic | np.ndarray):
                yield value


def _names(code: CodeType) -> Iterator[str]:
    """Yields the globals and attributes that the code and its inner functions name."""
    yield from code.co_names
    for inner in filter(inspect.iscode, code.co_consts):
        yield from _names(inner)


def _identity(used: Any) -> object:
    if isinstance(used, _Native):
        return used._source, used.function.__qualname__, used.function.__code__.co_firstlineno
    return pickle.dumps(used)


def _kind(argument: Any) -> object:
    """Returns all that compiled code assumes of an argument."""
    if isinstance(argument, np.ndarray) and argument.dtype.kind in "biuf" and argument.dtype.isnative:
        flags = argument.flags
        return argument.dtype, argument.ndim, flags.c_contiguous, flags.fnc, flags.writeable, flags.aligned
    if argument is None or (isinstance(argument, int | np.integer) and -(2**63) <= argument < 2**63):
        return argument is None
    raise TypeError(f"a native function takes arrays of numbers, 64-bit whole numbers and None, not {argument!r:.60}")


def _words(argument: Any) -> tuple[int, ...]:
    """Returns the 64-bit words in which an argument travels. `compiling.py` reads them back."""
    if isinstance(argument, np.ndarray):
        return argument.ctypes.data, *argument.shape, *argument.strides
    return () if argument is None else (operator.index(argument),)
