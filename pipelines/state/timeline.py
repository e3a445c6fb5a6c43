"""The state of any frame, given the keys."""

from collections.abc import Callable, Sequence

from pipelines.state.update import State, Update, cells_in
from vecfix import FixError

_SPACING = 256  # frames between checkpoints
_MOST_CHECKPOINTS, _MOST_CELLS = 512, 1 << 24  # in all of them


class Timeline:
    """Finds any frame's state. Rising frames cost one update each; an earlier one is reached from a checkpoint.

    `update_at(n)` takes frame n's state to frame n + 1's, while `keys[n]` is held. No key is held after the last.
    """

    def __init__(self, update_at: Callable[[int], Update], keys: Sequence[int] = (), engine: str = "fused") -> None:
        self._update_at, self._keys, self._engine = update_at, keys, engine
        self._checkpoints: dict[int, State] = {}  # by frame
        self._latest: tuple[int, State] | None = None

    def state_at(self, frame: int) -> State:
        """Returns a frame's state. Raises `FixError` if an update on the way faults."""
        if not self._checkpoints:
            self._checkpoints[0] = self._update_at(0).initial
        reached = max(number for number in self._checkpoints if number <= frame)
        state, latest = self._checkpoints[reached], self._latest
        if latest and reached <= latest[0] <= frame:
            reached, state = latest
        for number in range(reached, frame):
            key = self._keys[number] if number < len(self._keys) else 0
            try:
                state = self._update_at(number)(state, key, self._engine)
            except FixError as error:
                place = f"the update for frame {number + 1}{error.place and ', '}{error.place}"
                raise type(error)(error.reason, error.source, place=place) from None
            if (number + 1) % _SPACING == 0:
                self._keep(number + 1, state)
            self._latest = number + 1, state
        return state

    def _keep(self, frame: int, state: State) -> None:
        """Adds a checkpoint. When there are too many, those far from this frame thin out first."""
        self._checkpoints[frame] = state
        if len(self._checkpoints) > max(min(_MOST_CHECKPOINTS, _MOST_CELLS // max(cells_in(state), 1)), 3):
            frames = sorted(self._checkpoints)
            neighbours = zip(frames, frames[1:], [*frames[2:], frames[-1]], strict=False)
            gaps = {each: (after - before) / abs(each - frame) for before, each, after in neighbours if each != frame}
            del self._checkpoints[min(gaps, key=gaps.__getitem__)]

    def forget_after(self, frame: int) -> None:
        """Drops the states after this frame. Call it when the keys change from there on."""
        self._checkpoints = {number: state for number, state in self._checkpoints.items() if number <= frame}
        self._latest = self._latest if self._latest and self._latest[0] <= frame else None

    def resume(self, other: "Timeline") -> None:
        """Takes over the known states of a timeline with the same updates and keys."""
        self._checkpoints, self._latest = dict(other._checkpoints), other._latest
