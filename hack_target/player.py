"""A ROM that plays an animation for ever: for each frame it paints what changed, then waits out the frame's time."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from fractions import Fraction
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hack_target.assembler import Program, assemble_with_symbols
from hack_target.clock import DEFAULT_CLOCK
from hack_target.deltas import FILL, Delta, Mask, Screen, quick_delta, short_delta
from hack_target.errors import HackError
from hack_target.listing import Listing, as_text, size
from hack_target.machine import ROM_WORDS
from hack_target.painter import dirty_computer
from hack_target.screen import WORDS, as_screen
from hack_target.waiting import hurry_through, wait

__all__ = ["DEFAULT_CLOCK", "Player"]

_REPEAT = ["@FRAME0", "0;JMP"]
_ROOM = ROM_WORDS - size(_REPEAT + FILL)
_NOTHING = Delta([], 0)


class _Shot(NamedTuple):
    """A picture that comes up at `frame` and stays until the next, `cycles` later."""

    frame: int
    screen: Screen
    paint: Delta
    cycles: int

    @property
    def label(self) -> str:
        return f"FRAME{self.frame}"

    @property
    def busy(self) -> int:
        """The cycles not spent waiting. The first shot's include the jump back to it."""
        return self.paint.cycles + (0 if self.frame else size(_REPEAT))

    @property
    def late(self) -> bool:
        return self.busy > self.cycles

    @property
    def idle(self) -> int:
        return max(self.cycles - self.busy, 0)

    @property
    def lines(self) -> list[str]:
        return ["", f"({self.label})", *self.paint.lines, *self.waiting]

    @property
    def waiting(self) -> list[str]:
        return [f"// Wait {self.idle:,} cycles.", *wait(self.idle, f"{self.label}.wait")]


class Player:
    """Gathers an animation's `frames` screens, in order, into one ROM for `clock` instructions a second.

    `durations` gives each frame its own seconds, in place of 1 / `fps`.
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
        self._shots: list[_Shot] = []
        self._added = 0
        self._size = 0

    def add(self, words: ArrayLike) -> None:
        """Take the next frame's screen words. Raise `HackError`, saying how many frames fit, if it does not."""
        screen, frame = as_screen(words), self._added
        stale = screen != self._shots[-1].screen if self._shots else np.ones(WORDS, np.bool_)
        cycles = self._start_of(frame + 1) - self._start_of(frame)
        if stale.any():
            shot = _Shot(frame, screen, short_delta(screen, stale, f"FRAME{frame}.fill"), cycles)
            shot = _on_time(shot, stale) if frame else shot  # `finish` sees to the first, once it knows the last.
            self._reserve(size(shot.lines))
            self._shots.append(shot)
        else:
            held = self._shots[-1]
            longer = held._replace(cycles=held.cycles + cycles)
            self._reserve(size(longer.waiting) - size(held.waiting))
            self._shots[-1] = longer
        self._added += 1

    def finish(self) -> Listing:
        """The player, after it has shown every frame twice on the emulator, starting from a dirty screen."""
        if not self._shots:
            raise HackError("an animation needs at least one frame")
        if not (opening := self._opening(len(self._shots))):
            raise self._refusal()
        backdrop, first = opening
        shots = [first, *self._shots[1:]]
        pace = "each frame's own delay" if self._starts else f"{float(self._fps):g} frames"
        lines = [
            f"// Plays {self._added:,} frames for ever on the Hack screen. Made by vecfix.",
            f"// Paced for {pace} and {round(self._clock):,} instructions a second.",
            *backdrop.lines,
            *(line for shot in shots for line in shot.lines),
            *("", *_REPEAT, "", *FILL),
        ]
        text = as_text(lines)
        program = assemble_with_symbols(text, "player")
        _check(program, backdrop, shots)
        return Listing(text, program.rom, self._lateness(shots))

    def _start_of(self, frame: int) -> int:
        """Rounding the start and not the length keeps errors from adding up."""
        if not self._starts:
            return round(frame * self._clock / self._fps)
        if frame > self._frames:
            raise HackError(f"only {self._frames:,} frames were given a duration")
        return round(self._starts[frame] * self._clock)

    def _reserve(self, instructions: int) -> None:
        if self._size + instructions > _ROOM:
            raise self._refusal()
        self._size += instructions

    def _opening(self, count: int) -> tuple[Delta, _Shot] | None:
        """What to paint once, and the first shot, for a loop of `count` shots; None if there is no room.

        `add` reserves room to paint the whole first frame on every round, which does not depend on frames to come.
        Painting only once what the last shot shares with it is quicker, and seldom much longer.
        """
        whole, *others = self._shots[:count]
        stale = whole.screen != self._shots[count - 1].screen
        backdrop = short_delta(whole.screen, ~stale, "BACKDROP.fill")
        first = _on_time(whole._replace(paint=short_delta(whole.screen, stale, "FRAME0.fill")), stale)
        if sum(size(shot.lines) for shot in (first, *others)) + size(backdrop.lines) <= _ROOM:
            return backdrop, first
        return None if others and whole.late and not first.late else (_NOTHING, whole)

    def _refusal(self) -> HackError:
        fitting = self._added
        if self._shots and not self._opening(len(self._shots)):
            # Whatever count the search ends on, it has seen that count fit.
            count = bisect_left(range(1, len(self._shots)), True, key=lambda count: not self._opening(count))
            fitting = self._shots[count].frame
        return HackError(
            f"{f'only the first {fitting:,}' if fitting else 'none'} of {self._frames:,} frames "
            f"{'fits' if fitting == 1 else 'fit'} in the Hack ROM's {ROM_WORDS:,} instructions: try a smaller --size, "
            "an ordered --dither such as bayer, which keeps still areas still, or fewer --frames"
        )

    def _lateness(self, shots: list[_Shot]) -> str:
        late = [shot for shot in shots if shot.late]
        if not late:
            return ""
        rate = self._clock * self._added / sum(shot.busy + shot.idle for shot in shots)
        return (
            f"at {round(self._clock):,} Hz, painting outlasts {len(late):,} of {self._added:,} frames, so the ROM "
            f"plays {float(rate):.4g} frames a second and not {float(self._fps):g}: try a smaller --size or a lower fps"
        )


def _on_time(shot: _Shot, stale: Mask) -> _Shot:
    """Spend more ROM on a shot only if that keeps it from being late."""
    if not shot.late:
        return shot
    quick = shot._replace(paint=quick_delta(shot.screen, stale))
    return shot if quick.late else quick


def _check(program: Program, backdrop: Delta, shots: list[_Shot]) -> None:
    """Play two rounds: each shot must start on its cycle, and show its picture before and after its wait."""
    computer = dirty_computer(program.rom, shots[0].screen)
    computer.run(backdrop.cycles)
    for shot in shots * 2:
        if computer.pc != program.symbols[shot.label]:
            raise HackError(f"the player ROM does not reach frame {shot.frame} on time")
        computer.run(shot.paint.cycles)
        painted = np.array_equal(computer.screen, shot.screen)
        hurry_through(computer, shot.idle, program.symbols)
        if not (painted and np.array_equal(computer.screen, shot.screen)):
            raise HackError(f"the player ROM shows frame {shot.frame} wrong")
        if shot is shots[-1]:
            computer.run(size(_REPEAT))
