"""Keeps what is costly to build, so that the frames of a scene, and scenes that are alike, build it once."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakValueDictionary

T = TypeVar("T")


@dataclass(eq=False)
class _Entry:
    inputs: tuple[Any, ...]
    result: Any = None
    parts: list["_Entry"] = field(default_factory=list)  # that were asked for while it was built, and live with it


_shared: WeakValueDictionary[Hashable, _Entry] = WeakValueDictionary()
_shared_lock = threading.RLock()


class Memo:
    """Holds the latest result under each name. It lives as long as its owner, and is no part of the owner's value."""

    def __init__(self, trunk: "Memo | None" = None) -> None:
        """Memos with one `trunk` each keep their own results, and also find the latest that any of them built.

        So views of a scene that take turns keep what depends on the view, and share what depends on the frame.
        """
        self._trunk, self._inner = trunk, dict[Hashable, Memo]()
        self._latest: dict[Hashable, _Entry] = {}
        self._common: dict[Hashable, _Entry] = trunk._latest if trunk else self._latest
        self._building: list[_Entry] = trunk._building if trunk else []
        self._lock: threading.RLock = trunk._lock if trunk else threading.RLock()

    def get(self, name: Hashable, inputs: tuple[Any, ...], make: Callable[[], T], *, is_shared: bool = False) -> T:
        """Calls `make`, unless `inputs` equal those of the last call. They must be all that the result depends on.

        A shared result is also found by any other memo, for as long as one holds it. Its inputs must be hashable.
        """
        with self._lock:
            entry = self._latest.get(name)
            if entry is None or entry.inputs != inputs:
                common = self._common.get(name)
                if common is None or common is entry or common.inputs != inputs:
                    common = self._find(name, inputs, make) if is_shared else self._build(inputs, make)
                entry = self._latest[name] = self._common[name] = common
            if self._building and is_shared:
                self._building[-1].parts.append(entry)
            return entry.result

    def inner(self, name: Hashable) -> "Memo":
        """Returns a memo that lives as long as this one, and has names of its own."""
        with self._lock:
            if name not in self._inner:
                self._inner[name] = Memo(self._trunk and self._trunk.inner(name))
            return self._inner[name]

    def _find(self, name: Hashable, inputs: tuple[Any, ...], make: Callable[[], Any]) -> _Entry:
        with _shared_lock:
            if (entry := _shared.get((name, inputs))) is None:
                entry = _shared[name, inputs] = self._build(inputs, make)
            return entry

    def _build(self, inputs: tuple[Any, ...], make: Callable[[], Any]) -> _Entry:
        self._building.append(entry := _Entry(inputs))
        try:
            entry.result = make()
        finally:
            self._building.pop()
        return entry

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Memo)

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return Memo, ()
