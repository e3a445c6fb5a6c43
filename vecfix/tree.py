"""Values nested in tuples, lists, dicts and dataclasses, such as `Vec3`, are handled leaf by leaf."""

import dataclasses
from collections.abc import Callable, Iterable
from typing import Any

from vecfix.value import Value


def map_leaves(function: Callable[..., Any], *trees: Any) -> Any:
    """Apply a function to matching leaves. A leaf beside a container stands for each of its items."""
    parts = [_parts(tree) for tree in trees]
    containers = [(tree, items) for tree, items in zip(trees, parts, strict=True) if items is not None]
    if not containers:
        return function(*trees)
    model, keys = containers[0]
    for other, items in containers[1:]:
        if items.keys() != keys.keys():
            raise TypeError(f"these must have the same structure: {model!r:.80} and {other!r:.80}")
    mapped = {
        key: map_leaves(
            function, *(tree if items is None else items[key] for tree, items in zip(trees, parts, strict=True))
        )
        for key in keys
    }
    if isinstance(model, dict):
        return mapped
    if isinstance(model, tuple | list):
        return getattr(model, "_make", type(model))(mapped.values())
    return type(model)(**mapped)


def values_in(tree: Any) -> list[Value]:
    items = _parts(tree)
    if items is None:
        return [tree] if isinstance(tree, Value) else []
    return [value for item in items.values() for value in values_in(item)]


def with_values(tree: Any, values: Iterable[Value]) -> Any:
    """A tree like this one, holding other values, in the order of `values_in`."""
    supply = iter(values)
    return map_leaves(lambda leaf: next(supply) if isinstance(leaf, Value) else leaf, tree)


def signature(tree: Any) -> tuple[Any, ...]:
    """All about a tree but the contents and shapes of its values."""
    items = _parts(tree)
    if items is None:
        return type(tree), None if isinstance(tree, Value) else tree
    return type(tree), *((key, signature(item)) for key, item in items.items())


def _parts(tree: Any) -> dict[Any, Any] | None:
    if isinstance(tree, Value):
        return None
    if isinstance(tree, tuple | list):
        return dict(enumerate(tree))
    if dataclasses.is_dataclass(tree) and not isinstance(tree, type):
        return {field.name: getattr(tree, field.name) for field in dataclasses.fields(tree)}
    return tree if isinstance(tree, dict) else None
