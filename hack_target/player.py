"""Builds a ROM that plays an animation for ever: it paints what changed, then waits until the next frame is due."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hack_target.assembler import Program, assemble_with_symbols
from hack_target.delay import delay, fast_forward
from hack_target.deltas import FILL, Delta, Mask, Screen, compact_delta, fast_delta
from hack_target.errors import HackError
from hack_target.listing import Listing, as_text, size
from hack_target.machine import ROM_WORDS
from hack_target.painter import scrambled_computer
from hack_target.screen import WORDS, as_screen

_REPEAT = ["@FRAME0", "0;JMP"]
_CAPACITY = ROM_WORDS - size(_REPEAT + FILL)
_NOTHING = Delta([], 0)


class _Picture(NamedTuple):
    """A distinct picture first shows at `frame`, and lasts `cycles`, which includes the time to paint it."""

    frame: int
    screen: Screen
    paint: Delta
    cycles: int

    @property
    def label(self) -> str:
        return f"FRAME{self.frame}"

    @property
    def busy(self) -> int:
        """Returns the cycles spent painting, and for the first picture those of the jump back from the last."""
        return self.paint.cycles + (0 if self.frame else size(_REPEAT))

    @property
    def late(self) -> bool:
        return self.busy > self.cycles

    @property
    def idle(self) -> int:
        return max(self.cycles - self.busy, 0)

    @property
    def lines(self) -> list[str]:
        return ["", f"({self.label})", *self.paint.lines, *self.delay_lines]

    @property
    def delay_lines(self) -> list[str]:
        return [f"// Wait {self.idle:,} cycles.", *delay(self.idle, f"{self.label}.wait")]


class Player:
    """Builds one ROM from `frames` screens, added in order, for a computer that runs `clock` instructions a second.

    `durations` gives each frame its own length in seconds, in place of 1 / `fps`.
    """

    def __init__(
        self, fps: float | Fraction, clock: float, frames: int, durations: Sequence[Fraction] | None = None
    ) -> None:
        for name, value in ("frame rate", fps), ("clock", clock):
            if not 0 < value < math.inf:
                raise HackError(f"the {name} should be a number above 0, not {value}")
        self._fps, self._clock, self._frames = Fraction(fps), Fraction(clock), frames
        self._starts: list[Fraction] = []
        if durations:
            if len(durations) != frames or not all(0 < duration < math.inf for duration in durations):
                raise HackError(f"{frames:,} frames need as many durations, each above 0")
            self._starts = list(accumulate(map(Fraction, durations), initial=Fraction(0)))
            self._fps = frames / self._starts[-1]
        self._pictures: list[_Picture] = []
        self._added = 0
        self._size = 0

    def add(self, words: ArrayLike) -> None:
        """Append a frame's screen words. If the ROM is full, raises a `HackError` that says how many frames fit."""
        screen, frame = as_screen(words), self._added
        dirty = screen != self._pictures[-1].screen if self._pictures else np.ones(WORDS, np.bool_)
        cycles = self._start_of(frame + 1) - self._start_of(frame)
        if dirty.any():
            picture = _Picture(frame, screen, compact_delta(screen, dirty, f"FRAME{frame}.fill"), cycles)
            picture = _on_time(picture, dirty) if frame else picture  # Frame 0 is left to `finish`.
            self._reserve(size(picture.lines))
            self._pictures.append(picture)
        else:
            held = self._pictures[-1]
            longer = held._replace(cycles=held.cycles + cycles)
            self._reserve(size(longer.delay_lines) - size(held.delay_lines))
            self._pictures[-1] = longer
        self._added += 1

    def finish(self) -> Listing:
        """Assemble the ROM, and check it by playing every frame twice on the emulator."""
        if not self._pictures:
            raise HackError("an animation needs at least one frame")
        if not (split := self._split_first(len(self._pictures))):
            raise self._overflow_error()
        backdrop, first = split
        pictures = [first, *self._pictures[1:]]
        pace = "each frame's own delay" if self._starts else f"{float(self._fps):g} frames"
        lines = [
            f"// Plays {self._added:,} frames for ever on the Hack screen. Made by vecfix.",
            f"// Paced for {pace} and {round(self._clock):,} instructions a second.",
            *backdrop.lines,
            *(line for picture in pictures for line in picture.lines),
            *("", *_REPEAT, "", *FILL),
        ]
        text = as_text(lines)
        program = assemble_with_symbols(text, "player")
        _check(program, backdrop, pictures)
        return Listing(text, program.rom, self._slow_warning(pictures))

    def _start_of(self, frame: int) -> int:
        """Returns the cycle at which a frame starts. Rounding starts, and not lengths, avoids drift."""
        if not self._starts:
            return round(frame * self._clock / self._fps)
        if frame > self._frames:
            raise HackError(f"only {self._frames:,} frames were given a duration")
        return round(self._starts[frame] * self._clock)

    def _reserve(self, instructions: int) -> None:
        if self._size + instructions > _CAPACITY:
            raise self._overflow_error()
        self._size += instructions

    def _split_first(self, count: int) -> tuple[Delta, _Picture] | None:
        """Split frame 0 into a backdrop and a picture, for a loop of `count` pictures, if the ROM has room.

        The backdrop holds the words that the first and last pictures share, and is painted only once. That is faster,
        but may need more ROM than `add` reserved. If it does not fit, frame 0 is painted whole, unless it is then late.
        """
        whole, *others = self._pictures[:count]
        dirty = whole.screen != self._pictures[count - 1].screen
        backdrop = compact_delta(whole.screen, ~dirty, "BACKDROP.fill")
        first = _on_time(whole._replace(paint=compact_delta(whole.screen, dirty, "FRAME0.fill")), dirty)
        if sum(size(picture.lines) for picture in (first, *others)) + size(backdrop.lines) <= _CAPACITY:
            return backdrop, first
        return None if others and whole.late and not first.late else (_NOTHING, whole)

    def _overflow_error(self) -> HackError:
        fitting = self._added
        if self._pictures and not self._split_first(len(self._pictures)):
            # Fitting may not be monotonic in the count, but bisection ends on a count that it found to fit.
            count = bisect_left(range(1, len(self._pictures)), True, key=lambda count: not self._split_first(count))
            fitting = self._pictures[count].frame
        return HackError(
            f"{f'only the first {fitting:,}' if fitting else 'none'} of {self._frames:,} frames "
            f"{'fits' if fitting == 1 else 'fit'} in the Hack ROM's {ROM_WORDS:,} instructions: try a smaller --size, "
            "an ordered --dither such as bayer, which keeps still areas still, or fewer --frames"
        )

    def _slow_warning(self, pictures: list[_Picture]) -> str:
        late = [picture for picture in pictures if picture.late]
        if not late:
            return ""
        rate = self._clock * self._added / sum(picture.busy + picture.idle for picture in pictures)
        return (
            f"at {round(self._clock):,} Hz, painting outlasts {len(late):,} of {self._added:,} frames, so the ROM "
            f"plays {float(rate):.4g} frames a second and not {float(self._fps):g}: try a smaller --size or a lower fps"
        )


def _on_time(picture: _Picture, dirty: Mask) -> _Picture:
    """Switch a late picture to the faster, longer code, if that makes it on time."""
    if not picture.late:
        return picture
    fast = picture._replace(paint=fast_delta(picture.screen, dirty))
    return picture if fast.late else fast


def _check(program: Program, backdrop: Delta, pictures: list[_Picture]) -> None:
    """Play the loop twice. Each picture must start on the right cycle, and be right before and after its delay."""
    computer = scrambled_computer(program.rom, pictures[0].screen)
    computer.run(backdrop.cycles)
    for picture in pictures * 2:
        if computer.pc != program.symbols[picture.label]:
            raise HackError(f"the player ROM does not reach frame {picture.frame} on time")
        computer.run(picture.paint.cycles)
        painted = np.array_equal(computer.screen, picture.screen)
        fast_forward(computer, picture.idle, program.symbols)
        if not (painted and np.array_equal(computer.screen, picture.screen)):
            raise HackError(f"the player ROM shows frame {picture.frame} wrong")
        if picture is pictures[-1]:
            computer.run(size(_REPEAT))
