"""Sharing what is costly to build between the frames and the scenes of one process."""

import threading
from collections.abc import Callable, Hashable
from typing import Generic, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")


class WeakCache(Generic[T]):
    """Holds the latest result strongly, and earlier ones for as long as anything else does."""

    def __init__(self) -> None:
        self._alive: WeakValueDictionary[Hashable, T] = WeakValueDictionary()
        self._latest: T | None = None
        self._lock = threading.Lock()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if (found := self._alive.get(key)) is None:
                self._latest = None  # so that two need not fit in memory
                found = self._alive[key] = make()
            self._latest = found
            return found


class Owner:
    """Keeps a result alive from among a kernel's arguments. All owners are equal, so it is no part of the signature."""

    def __init__(self, result: object) -> None:
        self._result = result

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Owner)

    def __hash__(self) -> int:
        return 0
