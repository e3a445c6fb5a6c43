"""From a shader's `STATE` and `update` to a graph."""

from collections.abc import Callable
from typing import Any

from pipelines.shaders.settings import Settings
from pipelines.shaders.tracing import traced
from pipelines.state import MAX_KEY, Update
from pipelines.state.update import state_of
from vecfix import Fix, Int32, Mask, kernels, tree
from vecfix.numbers import as_value
from vecfix.value import Value


class StateError(ValueError):
    """`STATE` is empty, or holds something other than single values."""


def trace_update(update: Callable[[Any, Int32], Any], start: Any, settings: Settings) -> tuple[Update, Any]:
    """Returns the update and frame 0's state. A whole number that `update` makes a `Fix` starts as one."""
    initial = _as_state(start)

    def following(state: Any, key: Int32) -> list[Value]:
        returned = update(state, key.within(0, MAX_KEY))
        return tree.values_in(_conformed(initial, returned))

    while True:
        call = traced(following, (initial, Int32(0)), update, "update(state, key)", settings)
        values = tree.values_in(initial)
        promoted = [Fix(old) if isinstance(new, Fix) else old for old, new in zip(values, call.results, strict=True)]
        if [*map(type, promoted)] == [*map(type, values)]:
            return Update(call.graph, tuple(call.inputs[len(values) + 1 :]), state_of(initial)), initial
        initial = tree.with_values(initial, promoted)


def _as_state(start: Any) -> Any:
    try:
        state = kernels.as_values(start)
    except (TypeError, ValueError, ArithmeticError) as error:
        raise StateError(
            f"STATE must be numbers, values and vectors, in tuples, lists, dicts or dataclasses: {error}"
        ) from error
    if not (values := tree.values_in(state)):
        raise StateError("STATE holds no value")
    if shape := max(value.shape for value in values):
        raise StateError(f"STATE holds an array of shape {shape}; write a list of its values")
    return state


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
