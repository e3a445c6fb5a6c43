"""Finds a native function's object code for the arguments at hand, and calls it."""

import ctypes
import hashlib
import inspect
import os
import pickle
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any, ClassVar, TypeVar, cast

from vecfix import cache
from vecfix.collector import collector_paused
from vecfix.native.arguments import Parameter, dispatch_key, slots

Function = TypeVar("Function", bound=Callable[..., Any])

_lock = threading.Lock()


def native(function: Function) -> Function:
    """Compile on the first call with each kind of arguments, and run without the GIL.

    It takes arrays, numbers and None, by position, and returns a number, a tuple of numbers or None. It may call other
    native functions. It should neither allocate arrays nor raise: code that needs numba's runtime cannot be cached.
    The cache watches the function's own file, so keep its callees and constants there, or pass them as arguments.
    """
    return cast(Function, Native(function))


def intrinsic(definition: Callable[..., Any]) -> Any:
    """`numba.extending.intrinsic`, for native functions to call, without importing numba."""
    return Native(definition, is_intrinsic=True)


class Native:
    undeclared: ClassVar[list["Native"]] = []  # those that numba has yet to be told of

    def __init__(self, function: Callable[..., Any], *, is_intrinsic: bool = False) -> None:
        self.function, self.is_intrinsic = function, is_intrinsic
        self._source = cache.source_digest(Path(inspect.getfile(function)))
        self._overloads: dict[object, Callable[..., Any]] = {}
        self.undeclared.append(self)

    def __call__(self, *arguments: Any) -> Any:
        key = dispatch_key(arguments)
        if not (call := self._overloads.get(key)):
            with _lock:
                call = self._overloads[key] = self._overloads.get(key) or self._load(arguments)
        return call(*arguments)

    def _load(self, arguments: tuple[Any, ...]) -> Callable[..., Any]:
        from vecfix.fused import jit

        parameters = tuple(map(Parameter.of, arguments))
        title, line = self.function.__qualname__, self.function.__code__.co_firstlineno
        settings = sorted(item for item in os.environ.items() if item[0].startswith("NUMBA_"))
        compiler = cache.source_digest(*sorted(Path(__file__).parent.glob("*.py")), Path(jit.__file__))
        recipe = self._source, title, line, parameters, compiler, settings
        name = f"native_{hashlib.sha256(repr(recipe).encode()).hexdigest()}"
        if not (stored := cache.load(recipe)):
            with collector_paused():
                from vecfix.native import compiling

                try:
                    stored = compiling.object_code(name, self, parameters)
                except compiling.NeedsNumba as reason:
                    warnings.warn(f"{title} is compiled in every run, since {reason}", RuntimeWarning, stacklevel=3)
                    return compiling.dispatcher(self)
            cache.save(recipe, pickle.dumps(stored))
        code, results, is_tuple = stored
        return _caller(jit.link(name, [code]), parameters, results, is_tuple)


def _caller(
    entry: Callable[[Any], int], parameters: tuple[Parameter, ...], results: list[str], is_tuple: bool
) -> Callable[..., Any]:
    dtypes = [each.dtype if each.dimensions is None else None for each in parameters]
    objects = [place for place, dtype in enumerate(dtypes) if dtype is None]
    given, returned = slots(dtype or "uintp" for dtype in dtypes), slots(results)
    new_buffer = ctypes.c_int64 * max(len(parameters), len(results))

    def call(*arguments: Any) -> Any:
        buffer, values = new_buffer(), list(arguments)
        for place in objects:
            values[place] = id(values[place])
        given.pack_into(buffer, 0, *values)
        entry(buffer)
        return returned.unpack_from(buffer) if is_tuple else returned.unpack_from(buffer)[0] if results else None

    return call
