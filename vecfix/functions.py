"""`call` traces a function once, apart from the kernels that use it, so that `fused` compiles it only once."""

import inspect
import sys
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from vecfix import kernels, tree
from vecfix.graph import Node
from vecfix.graph.ranges import ANY, MASK
from vecfix.primitives import Mode
from vecfix.tracing import Trace, active_trace
from vecfix.value import Value, row_count

Result = TypeVar("Result")

_REMEMBERED_TRACES = 1024
_ANYTHING = np.zeros(1, np.int32)  # a stand-in that may be read lane by lane, or as a table

_traces: dict[Hashable, kernels.Call] = {}


def call(function: Callable[..., Result], /, *args: Any, **kwargs: Any) -> Result:
    """Returns `function(*args, **kwargs)`, with the same bits and faults, but does not inline it in a kernel.

    Every traced value that the function reads must be among its arguments, or in a method's `self`. As for a kernel,
    each signature is traced once, and Python numbers are built in. No range or constant is carried through a call.
    """
    trace = active_trace()
    if trace is None or trace.saturates or trace.max_operations < sys.maxsize:  # Such settings need the whole graph.
        return function(*args, **kwargs)
    if inspect.ismethod(function):
        return call(function.__func__, function.__self__, *args, **kwargs)
    values, signature = tree.flatten((args, kwargs))
    if not (traced := _traces.get((function, signature))):
        if len(_traces) >= _REMEMBERED_TRACES:
            _traces.clear()
        positional, named = tree.with_values((args, kwargs), (value.adopt(_ANYTHING) for value in values))
        traced = _traces[function, signature] = kernels.trace(function, *positional, **named)
    return tree.with_values(traced.results, _recorded(trace, traced, values))


def _recorded(trace: Trace, traced: kernels.Call, values: list[Value]) -> list[Value]:
    """Records a call, and returns its results. One that is an argument or a constant is known without the call."""
    graph, captured = traced.graph, traced.inputs[len(values) :]
    kinds = {node.mode.slot: graph.types[node.id] for node in graph.body.nodes("input")}
    values = values + [
        Value.adopt(symbol=trace.capture(raw, kinds.get(slot, "Int32")))
        for slot, raw in enumerate(captured, len(values))
    ]
    operands = [
        (row_count(values[slot], graph.table_widths[slot]) if op == "count" else values[slot]).symbol_in(trace)
        for op, slot in graph.parameters
    ]
    called, results = trace.record("invoke", operands, Mode(function=graph), "Int32"), []
    for column, (like, value) in enumerate(zip(tree.values_in(traced.results), graph.body.yields, strict=True)):
        match graph.body.definitions[value]:
            case Node(op="input", mode=mode):
                symbol = values[mode.slot].symbol_in(trace)
            case Node(op="const", mode=mode):
                symbol = like.adopt(mode.value).symbol_in(trace)
            case _:
                low, high = MASK if like.TYPE == "Mask" else ANY
                symbol = trace.record("result", [called], Mode(column=column, bounds=(low, high)), like.TYPE)
        results.append(like.adopt(symbol=symbol))
    return results
