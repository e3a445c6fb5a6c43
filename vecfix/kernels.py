"""`@kernel` traces a Python function once to a graph, and runs that on an engine."""

import functools
import hashlib
import inspect
import io
import pickle
import threading
from collections.abc import Callable, Hashable
from typing import Any, Generic, NamedTuple, TypeVar, overload

import numpy as np

from vecfix import cache, engines, tree
from vecfix.collector import collector_paused
from vecfix.graph import Graph
from vecfix.numbers import Fix, as_value
from vecfix.tracing import Symbol, Trace, active_trace

Result = TypeVar("Result")

_REMEMBERED_TRACES = 64


class Call(NamedTuple):
    """Holds a graph and its inputs: the values among the arguments, in order, then what the function captured."""

    graph: Graph
    inputs: list[np.ndarray]
    results: Any  # what the function returned, with a stand-in of the right type for each result

    def run(self, engine: str) -> Any:
        raws = engines.run(self.graph, self.inputs, engine)
        pairs = zip(tree.values_in(self.results), raws, strict=True)
        return tree.with_values(self.results, (result.adopt(raw) for result, raw in pairs))


def trace(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Call:
    recorder = Trace()
    results = None

    def record() -> list[Symbol]:
        nonlocal results
        stand_ins = [
            value.adopt(symbol=recorder.input(value.raw, value.TYPE)) for value in tree.values_in((args, kwargs))
        ]
        positional, named = tree.with_values((args, kwargs), stand_ins)
        returned = as_values(function(*positional, **named))
        results = tree.with_values(returned, (value.adopt(0) for value in tree.values_in(returned)))
        return [value.symbol_in(recorder) for value in tree.values_in(returned)]

    graph = recorder.graph_of(record)
    return Call(graph, recorder.inputs, results)


def as_values(things: Any) -> Any:
    return tree.map_leaves(lambda leaf: None if leaf is None else as_value(leaf), things)


class Kernel(Generic[Result]):
    """Values among the arguments are run-time inputs. Anything else, Python numbers too, is built into the graph."""

    def __init__(self, function: Callable[..., Result], *, cached: bool = False) -> None:
        functools.update_wrapper(self, function)
        self._function = function
        # The source is read now, while it is surely the source that runs.
        self._source = cache.package_digest(function.__module__) if cached else None
        self._traces: dict[Hashable, Call] = {}
        self._lock = threading.Lock()

    def __call__(self, *args: Any, engine: str = "fused", **kwargs: Any) -> Result:
        if active_trace():
            return self._function(*args, **kwargs)
        return self.bind(*args, **kwargs).run(engine)

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        """A kernel may be a method."""
        return self if instance is None else functools.partial(self, instance)

    def __reduce__(self) -> str:
        """Pickles the kernel by name, as a function is."""
        return self._function.__qualname__

    def bind(self, *args: Any, **kwargs: Any) -> Call:
        """Returns the call, ready to run. Only arguments with a new signature are traced."""
        values, signature = tree.flatten((args, kwargs), _from_numpy)
        if not (call := self._found(signature)):
            with self._lock:
                call = self._traces.get(signature) or self._traced(signature, args, kwargs, len(values))
        return Call(call.graph, [value.raw for value in values] + call.inputs, call.results)

    def bind_if_traced(self, *args: Any, **kwargs: Any) -> Call | None:
        """Does what `bind` does, unless no trace is in memory or in the cache."""
        values, signature = tree.flatten((args, kwargs), _from_numpy)
        call = self._found(signature)
        return call and Call(call.graph, [value.raw for value in values] + call.inputs, call.results)

    def _found(self, signature: Hashable) -> Call | None:
        if call := self._traces.get(signature):
            return call
        if self._source and (stored := cache.load(self._recipe(signature))):
            return self._remembered(signature, stored)
        return None

    def _traced(self, signature: Hashable, args: Any, kwargs: Any, values: int) -> Call:
        positional, named = tree.map_leaves(_from_numpy, (args, kwargs))
        call = trace(self._function, *positional, **named)
        call = call._replace(inputs=call.inputs[values:])
        if self._source:
            with collector_paused():
                cache.save(self._recipe(signature), pickle.dumps(call))
        return self._remembered(signature, call)

    def _remembered(self, signature: Hashable, call: Call) -> Call:
        self._traces[signature] = call
        for oldest in list(self._traces)[:-_REMEMBERED_TRACES]:
            self._traces.pop(oldest, None)
        return call

    def _recipe(self, signature: Hashable) -> str:
        """A trace holds the paths of its source lines, so the same source in another folder has its own."""
        place = inspect.getfile(self._function), self._function.__qualname__
        return cache.digest(self._source, place, np.__version__, _stable_hash(signature))


@overload
def kernel(function: Callable[..., Result]) -> Kernel[Result]: ...
@overload
def kernel(*, cached: bool) -> Callable[[Callable[..., Result]], Kernel[Result]]: ...
def kernel(function: Any = None, *, cached: bool = False) -> Any:
    """Runs a function of values as fused SIMD, or on limbs when it is called with `engine="limbs"`.

    With `cached`, traces are kept on disk. The function must then depend on nothing but its arguments, which must be
    picklable, and the Python source of vecfix and of its own top-level package.
    """
    if cached and function and "<" in function.__qualname__:
        raise TypeError("a cached kernel must be defined by `def`, and not inside another function")
    return Kernel(function, cached=cached) if function else functools.partial(kernel, cached=cached)


def _stable_hash(thing: object) -> str:
    """Returns a hash that is the same in every process, whichever parts are shared and however sets are ordered."""

    class Pickler(pickle.Pickler):
        def persistent_id(self, part: object) -> list[str] | None:
            return sorted(map(_stable_hash, part)) if isinstance(part, set | frozenset) else None

    pickler = Pickler(file := io.BytesIO())
    pickler.fast = True  # keeps no memo
    pickler.dump(thing)
    return hashlib.sha256(file.getvalue()).hexdigest()


def _from_numpy(leaf: Any) -> Any:
    if not isinstance(leaf, np.ndarray):
        return leaf
    return Fix(leaf) if leaf.dtype.kind == "f" else as_value(leaf)
