"""Provides attributes that are computed on first use."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar, cast

T = TypeVar("T")


class cached_property(Generic[T]):
    """Caches a property with no lock. Threads that race may each compute the value, and all get the first one.

    The one in Python 3.11's `functools` locks all instances, so two properties that read each other can deadlock.
    """

    def __init__(self, compute: Callable[[Any], T]) -> None:
        self._compute, self.__doc__ = compute, compute.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> T:
        if instance is None:
            return cast(T, self)
        return vars(instance).setdefault(self._compute.__name__, self._compute(instance))
