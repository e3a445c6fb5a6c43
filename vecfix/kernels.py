"""`@kernel` traces a Python function once to a graph, and runs that on an engine."""

import functools
import threading
from collections.abc import Callable, Hashable
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from vecfix import engines, tree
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


def trace(function: Callable[..., Any], *args: Any, **kwargs: Any) -> Call:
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

    def __init__(self, function: Callable[..., Result]) -> None:
        functools.update_wrapper(self, function)
        self._function = function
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
        raws = [value.raw for value in values]
        with self._lock:
            call = self._traces.get(signature)
            if call is None:
                if len(self._traces) == _REMEMBERED_TRACES:
                    del self._traces[next(iter(self._traces))]
                positional, named = tree.map_leaves(_from_numpy, (args, kwargs))
                call = trace(self._function, *positional, **named)
                call = self._traces[signature] = call._replace(inputs=call.inputs[len(raws) :])
        return Call(call.graph, raws + call.inputs, call.results)


def kernel(function: Callable[..., Result]) -> Kernel[Result]:
    """Run a function of values as fused SIMD, or on limbs when it is called with `engine="limbs"`."""
    return Kernel(function)


def _from_numpy(leaf: Any) -> Any:
    if not isinstance(leaf, np.ndarray):
        return leaf
    return Fix(leaf) if leaf.dtype.kind == "f" else as_value(leaf)
