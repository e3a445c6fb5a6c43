"""The state of any frame, given the keys."""

from collections.abc import Callable, Sequence

from pipelines.state.update import State, Update
from vecfix import FixError


class Timeline:
    """Remembers the last frame asked for, so that rising frames cost one update each.

    `update_at(n)` takes frame n's state to frame n + 1's, while `keys[n]` is held. No key is held after the last.
    """

    def __init__(self, update_at: Callable[[int], Update], keys: Sequence[int] = (), engine: str = "fused") -> None:
        self._update_at, self._keys, self._engine = update_at, keys, engine
        self._latest: tuple[int, State] | None = None

    def state_at(self, frame: int) -> State:
        """Raises `FixError` if an update on the way faults."""
        latest = self._latest
        reached, state = latest if latest and latest[0] <= frame else (0, self._update_at(0).initial)
        for number in range(reached, frame):
            key = self._keys[number] if number < len(self._keys) else 0
            try:
                state = self._update_at(number)(state, key, self._engine)
            except FixError as error:
                raise type(error)(error.reason, error.source, place=f"the update for frame {number + 1}") from None
            self._latest = number + 1, state
        return state
