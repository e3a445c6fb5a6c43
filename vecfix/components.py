"""Applies a function of numbers to vectors, component by component."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any


class Components:
    """Tells the functions of numbers how to take a vector apart. It is made from its components, in order."""

    @classmethod
    def split(cls, thing: Any) -> Sequence[Any]:
        """Returns the components of a vector, or of what stands beside one. Python's numbers are not rounded."""
        raise NotImplementedError


def by_component(function: Callable[..., Any], *arguments: Any) -> Any:
    """Call a function of numbers once, or for each component if any argument is a vector."""
    for argument in arguments:
        if isinstance(argument, Components):
            return type(argument)(*map(function, *map(argument.split, arguments)))
    return function(*arguments)


def flattened(things: Iterable[Any]) -> Iterator[Any]:
    """Yields each number, and the components of each vector."""
    for thing in things:
        yield from thing.split(thing) if isinstance(thing, Components) else (thing,)
