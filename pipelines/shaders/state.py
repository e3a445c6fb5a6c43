"""From a shader's `STATE` and `update` to a graph."""

from collections.abc import Callable
from typing import Any, cast

import numpy as np

from pipelines.shaders.settings import Settings
from pipelines.shaders.tracing import traced
from pipelines.state import MAX_KEY, Update
from pipelines.state.update import state_of
from vecfix import Fix, Int32, Mask, kernels, tree
from vecfix.arrays import MAX_ELEMENTS
from vecfix.numbers import as_value
from vecfix.tracing import Trace, active_trace
from vecfix.value import Value


class StateError(ValueError):
    """`STATE` is empty, or holds something other than values and arrays."""


def trace_update(update: Callable[[Any, Int32], Any], start: Any, settings: Settings) -> tuple[Update, Any]:
    """Returns the update and frame 0's state. A whole number that `update` makes a `Fix` starts as one."""
    initial = _as_state(start)

    def following(state: Any, key: Int32) -> list[Value]:
        trace = cast(Trace, active_trace())
        trace.holds_arrays = True
        results = tree.values_in(_conformed(initial, update(state, key.within(0, MAX_KEY))))
        for old, new in zip(tree.values_in(initial), results, strict=True):
            _check_shape(old.shape, new.symbol_in(trace).shape)
        return results

    while True:
        call = traced(following, (initial, Int32(0)), update, "update(state, key)", settings)
        values = tree.values_in(initial)
        promoted = [Fix(old) if isinstance(new, Fix) else old for old, new in zip(values, call.results, strict=True)]
        if [*map(type, promoted)] == [*map(type, values)]:
            return Update(call.graph, tuple(call.inputs[len(values) + 1 :]), state_of(initial)), initial
        initial = tree.with_values(initial, promoted)


def _as_state(start: Any) -> Any:
    try:
        state = kernels.as_values(tree.map_leaves(_rounded, start))
    except (TypeError, ValueError, ArithmeticError) as error:
        raise StateError(
            f"STATE must be numbers, values, vectors and arrays, in tuples, lists, dicts or dataclasses: {error}"
        ) from error
    if not (values := tree.values_in(state)):
        raise StateError("STATE holds no value")
    for value in values:
        if value.ndim > 2 or not value.size:
            advice = "an array has one or two dimensions, and at least one element; for colours, write Vec3.of(array)"
            raise StateError(f"STATE holds an array of shape {value.shape}, but {advice}")
    if (total := sum(value.size for value in values)) > MAX_ELEMENTS:
        raise StateError(f"STATE holds {total:,} numbers, and the limit is {MAX_ELEMENTS:,}")
    return state


def _rounded(leaf: Any) -> Any:
    """Rounds an array of floats. Unlike a lone constant, it may well hold numbers that round to zero."""
    return Fix(leaf) if isinstance(leaf, np.ndarray) and leaf.ndim and leaf.dtype.kind == "f" else leaf


def _check_shape(old: tuple[int, ...], new: tuple[int, ...]) -> None:
    if new and new != old:
        found = f"one of shape {old}" if old else "single values, as any Python list does"
        advice = f"to start with such an array, write Int32(numpy.zeros({new}, int)) or tabulate({new}, function)"
        raise TypeError(f"update returns an array of shape {new} where STATE has {found}; {advice}")


def _conformed(state: Any, returned: Any) -> Any:
    """Converts what `update` returned to the state's own order and types, except that a `Fix` stays one."""
    if returned is None:
        raise TypeError("update must return the next state; is a `return` missing?")

    def converted(old: Value | None, new: Any) -> Value | None:
        if old is None:
            return None
        new = as_value(new)
        if isinstance(old, Mask):
            return Mask(new)
        return Fix(new) if isinstance(old, Fix) or isinstance(new, Fix) else Int32(new)

    result = tree.map_leaves(converted, state, returned)
    if len({len(tree.values_in(each)) for each in (state, result, kernels.as_values(returned))}) > 1:
        raise TypeError(f"STATE is {state!r:.80}, so update cannot return {returned!r:.80}")
    return result
