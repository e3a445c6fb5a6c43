"""`tabulate` makes an array, element by element."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from vecfix import kernels, tree
from vecfix.numbers import Int32
from vecfix.tracing import WHOLE_ARRAY, Symbol, active_trace

MAX_ELEMENTS = 1 << 24


def tabulate(shape: int | tuple[int, ...], function: Callable[..., Any]) -> Any:
    """Returns the array of `function(row, column)`, or of `function(index)` in one dimension. Each is an `Int32`.

    A function that returns several values, such as a vector, gives an array in the place of each.
    """
    sides = _checked(shape)
    trace, returned = active_trace(), None

    def element(*indices: Int32) -> Any:
        if (result := function(*indices)) is None:
            raise TypeError("the function of `tabulate` must return an element; is a `return` missing?")
        return kernels.as_values(result)

    if trace is None:
        indices = [Int32(each) for each in np.indices(sides, sparse=True)]
        call = kernels.trace(lambda *indices: (element(*indices), indices), *indices)
        if any(call.inputs[slot].ndim for slot in call.graph.lane_slots if slot >= len(sides)):
            raise TypeError(WHOLE_ARRAY)
        return call.run("fused")[0]

    def symbols(indices: list[Symbol], _place: Symbol) -> list[Symbol]:
        nonlocal returned
        returned = element(*(Int32.adopt(symbol=each) for each in indices))
        return [value.symbol_in(trace) for value in tree.values_in(returned)]

    arrays = trace.tabulate(sides, symbols)
    return tree.with_symbols(returned, arrays)


def _checked(shape: Any) -> tuple[int, ...]:
    sides = tuple(shape) if isinstance(shape, tuple | list) else (shape,)
    if len(sides) not in (1, 2) or not all(isinstance(side, int | np.integer) and side > 0 for side in sides):
        raise ValueError(f"a shape is (rows, columns) or a length, in whole Python numbers from 1, not {shape!r:.60}")
    sides = tuple(map(int, sides))
    if math.prod(sides) > MAX_ELEMENTS:
        raise ValueError(f"an array of shape {sides} has more elements than the limit of {MAX_ELEMENTS:,}")
    return sides
