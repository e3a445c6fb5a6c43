"""`@native`: a serial numba function whose machine code lives in our cache.

numba's own `cache=True` never repairs a damaged entry, and fails where no folder is writable. There is no public way
to replace that cache, so this module uses private names, and `pyproject.toml` caps numba's version.
"""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys

from vecfix import cache

Function = TypeVar("Function", bound=Callable[..., Any])


def native(function: Function) -> Function:
    """Compile on the first call, and run without the GIL.

    The cache watches the function's own file, so keep its callees and constants there, or pass them as arguments.
    """
    dispatcher = numba.njit(nogil=True, error_model="numpy")(function)
    if not numba.config.DISABLE_JIT:
        dispatcher._cache = _Overloads(function)
    return dispatcher


class _Overloads(caching.NullCache):
    def __init__(self, function: Callable[..., Any]) -> None:
        source = cache.source_digest(Path(inspect.getfile(function)), Path(__file__))
        settings = numba.config.CPU_NAME, numba.config.CPU_FEATURES, numba.config.ENABLE_AVX, numba.config.BOUNDSCHECK
        self._name = (
            function.__module__,
            function.__qualname__,
            source,
            numba.__version__,
            numpy.__version__,
            repr(settings),
        )

    def load_overload(self, signature: object, context: Any) -> object:
        rtsys.initialize(context)  # all that finished code needs; `context.refresh()` would import the whole compiler
        stored = cache.load((self._name, str(signature)))
        return stored and compiler.CompileResult._rebuild(context, *stored)

    def save_overload(self, signature: object, result: Any) -> None:
        if not result.library.has_dynamic_globals:
            cache.save((self._name, str(signature)), serialize.dumps(result._reduce()))
