"""A cache for the set-up that the frames of one scene share."""

import threading
from collections.abc import Callable
from typing import Any, TypeVar

T = TypeVar("T")


class Memo:
    """Keeps the latest result under each name. It lives as long as its scene, and is no part of the scene's value."""

    def __init__(self) -> None:
        self._latest: dict[str, tuple[Any, Any]] = {}
        self._lock = threading.RLock()

    def get(self, name: str, inputs: tuple[Any, ...], make: Callable[[], T]) -> T:
        """Calls `make`, unless `inputs` equal those of the last call. They must be all that the result depends on."""
        with self._lock:
            if name not in self._latest or self._latest[name][0] != inputs:
                self._latest[name] = inputs, make()
            return self._latest[name][1]

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Memo)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Memo, ()
