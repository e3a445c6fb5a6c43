"""A keyboard on which many keys may be down, read as the Hack computer's, which holds one."""

from collections import deque
from collections.abc import Hashable

_MOST_WAITING = 4


class Keyboard:
    def __init__(self) -> None:
        self._held: dict[Hashable, int] = {}  # Hack codes by physical key, oldest first
        self._unread: deque[int] = deque(maxlen=_MOST_WAITING)
        self._last = 0

    def press(self, key: Hashable, code: int) -> None:
        self._held.pop(key, None)
        self._held[key] = code
        self._unread.append(code)

    def release(self, key: Hashable) -> None:
        self._held.pop(key, None)

    def read(self) -> int:
        """Returns one frame's key, the newest that is held. A press shorter than a frame still gets a frame."""
        if not self._unread:
            self._last = next(reversed(self._held.values()), 0)
        else:  # two presses of one key are parted by a frame with none
            self._last = 0 if self._unread[0] == self._last else self._unread.popleft()
        return self._last

    def forget(self) -> None:
        """Drops the presses that no frame has read."""
        self._unread.clear()
