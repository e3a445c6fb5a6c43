"""Values nested in tuples, lists, dicts and dataclasses, such as `Vec3`, are handled leaf by leaf."""

import dataclasses
import functools
from collections.abc import Callable, Iterable
from itertools import repeat
from typing import Any

from vecfix.errors import check_depth
from vecfix.tracing import Symbol
from vecfix.value import Value


def map_leaves(function: Callable[..., Any], *trees: Any, depth: int = 1) -> Any:
    """Apply a function to matching leaves. A leaf beside a container stands for each of its items."""
    parts = [_parts(tree) for tree in trees]
    containers = [(tree, items) for tree, items in zip(trees, parts, strict=True) if items is not None]
    if not containers:
        return function(*trees)
    check_depth(depth, "containers")
    model, keys = containers[0]
    for other, items in containers[1:]:
        if items.keys() != keys.keys():
            raise TypeError(f"these must have the same structure: {model!r:.80} and {other!r:.80}")
    mapped = {
        key: map_leaves(
            function,
            *(tree if items is None else items[key] for tree, items in zip(trees, parts, strict=True)),
            depth=depth + 1,
        )
        for key in keys
    }
    if isinstance(model, dict):
        return mapped
    if isinstance(model, tuple | list):
        return getattr(model, "_make", type(model))(mapped.values())
    return type(model)(**mapped)


def values_in(tree: Any) -> list[Value]:
    return flatten(tree)[0]


def with_values(tree: Any, values: Iterable[Value]) -> Any:
    """Returns a tree like this one, holding other values, in the order of `values_in`."""
    supply = iter(values)
    return map_leaves(lambda leaf: next(supply) if isinstance(leaf, Value) else leaf, tree)


def with_symbols(tree: Any, symbols: Iterable[Symbol]) -> Any:
    """Returns a tree like this one, whose values keep their types and stand for these symbols."""
    pairs = zip(values_in(tree), symbols, strict=True)
    return with_values(tree, (value.adopt(symbol=symbol) for value, symbol in pairs))


def signature(tree: Any) -> tuple[Any, ...]:
    """Returns all about a tree but the contents and shapes of its values."""
    return flatten(tree)[1]


def flatten(tree: Any, convert: Callable[[Any], Any] | None = None) -> tuple[list[Value], tuple[Any, ...]]:
    """Returns `values_in` and `signature` in one walk. `convert` is first applied to each leaf that is not a value."""
    values: list[Value] = []
    marks: list[Any] = []
    waiting = [(tree, 1)]
    while waiting:
        node, depth = waiting.pop()
        if isinstance(node, Value):
            values.append(node)
            marks.append(type(node))
        elif isinstance(node, tuple):  # Most containers are, and they need no dict.
            marks.append((type(node), *range(len(node))))
            check_depth(depth, "containers")
            waiting += zip(reversed(node), repeat(depth + 1))
        elif (items := _parts(node)) is not None:
            marks.append((type(node), *items))
            check_depth(depth, "containers")
            waiting += zip(reversed(items.values()), repeat(depth + 1))
        elif convert and (converted := convert(node)) is not node:
            waiting.append((converted, depth))
        else:
            marks.append((type(node), node))
    return values, tuple(marks)


def _parts(tree: Any) -> dict[Any, Any] | None:
    if isinstance(tree, Value):
        return None
    if isinstance(tree, (tuple, list)):
        return dict(enumerate(tree))
    kind: type = type(tree)
    if (names := _field_names(kind)) is not None:
        return {name: getattr(tree, name) for name in names}
    return tree if isinstance(tree, dict) else None


@functools.lru_cache(maxsize=256)
def _field_names(kind: type) -> tuple[str, ...] | None:
    return tuple(field.name for field in dataclasses.fields(kind)) if dataclasses.is_dataclass(kind) else None
