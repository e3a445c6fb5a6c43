"""A number or a vector that changes from frame to frame."""

from bisect import bisect_right
from collections.abc import Callable
from typing import Any, NamedTuple

# Easing curves, from 0..1 to 0..1. Polynomials are the same on every machine.
EASES: dict[str, Callable[[float], float]] = {
    "linear": lambda t: t,
    "smooth": lambda t: t * t * (3 - 2 * t),
    "in": lambda t: t * t,
    "out": lambda t: t * (2 - t),
    "step": lambda t: 0.0,
}


class Keyframes(NamedTuple):
    frames: tuple[int, ...]  # rising
    values: tuple[Any, ...]  # floats, or tuples of one shape
    ease: str = "linear"

    def at(self, frame: int) -> Any:
        """The first and last values hold before and after their frames."""
        after = bisect_right(self.frames, frame)
        if after in (0, len(self.frames)):
            return self.values[after and -1]
        start, end = self.frames[after - 1 : after + 1]
        return _lerp(self.values[after - 1], self.values[after], EASES[self.ease]((frame - start) / (end - start)))


def _lerp(a: Any, b: Any, share: float) -> Any:
    if isinstance(a, tuple):
        return tuple([_lerp(x, y, share) for x, y in zip(a, b, strict=True)])
    value = a + (b - a) * share
    return min(value, b) if a < b else max(value, b)  # rounding must not carry it past a limit that b keeps to
