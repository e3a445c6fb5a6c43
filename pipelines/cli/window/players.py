"""What the window can show: a scene or a shader, or a Hack ROM.

The viewer changes a player's frame only while none of its passes is running.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hack_target import screen
from hack_target.compiler import explain_fault
from hack_target.emulator import Computer
from hack_target.errors import HackError
from pipelines.api.playing import Playable
from pipelines.cli.hack.programs import ProgramFile
from pipelines.cli.window.orbit import Orbit, as_toml, with_lights_turned
from pipelines.colour.palettes import FULL, Palette
from pipelines.dither import Dither
from pipelines.dither.ordered import THRESHOLD
from pipelines.image.frame import Frame
from pipelines.renderers.raycast.view import Pose, Walker
from pipelines.renderers.raycast.walk import ARROWS
from pipelines.runtime.program import Program
from pipelines.scene import PathtraceScene, RaycastScene, RaytraceScene
from pipelines.state import State
from pipelines.state.update import with_state
from vecfix import Fix
from vecfix.primitives import ONE

Render = Callable[[Program, Dither], Frame]

_REFINEMENT = 4  # times the samples of the pass before, so the early passes add a third to the work
_ROM_FPS = 60
_MOST_LATE = 0.1  # seconds that a ROM makes up in one frame

_GREYS: Palette = tuple((level, level, level) for level in range(256))


class Drawing(NamedTuple):
    frame: Frame
    caption: str
    camera: str = ""  # as TOML


Pass = Callable[[Render], Drawing]


class Player(ABC):
    size: tuple[int, int]
    fps: float
    is_animated = True

    @abstractmethod
    def passes(self) -> list[Pass]:
        """Returns ever better drawings of the present frame. The last is exact, and the others are denoised."""

    @abstractmethod
    def reads(self, key: int) -> bool:
        """True if the program reads this Hack key."""

    @abstractmethod
    def advance(self, key: int, late: float = 0) -> None:
        """Moves to the next frame, which was due `late` seconds ago."""

    @abstractmethod
    def restart(self) -> None: ...

    def go_back(self) -> None:  # noqa: B027 (not every player can)
        """Moves back by one frame."""

    def orbit_by(self, yaw: float, pitch: float, notches: float) -> bool:
        """Moves the camera. Returns False if there is none to move."""
        return False

    def resume(self, earlier: "Player") -> None:  # noqa: B027 (not every player can)
        """Carries on from where the player of the file's last version was."""


class FramePlayer(Player):
    """Plays a scene or a shader. Frame n is what a batch renders for the same keys."""

    def __init__(self, playable: Playable, lights_follow: bool = False) -> None:
        self._playable, self._source, self._lights_follow = playable, playable.source, lights_follow
        self.size, self.fps, self.has_state = self._source.size, self._source.fps, playable.has_state
        self.is_animated = self.has_state or playable.period > 1
        self._number, self._orbit = 0, Orbit()
        self.keys: list[int] = []  # one for each frame before this, if there is state
        self._timeline = playable.timeline(self.keys)
        self._last: tuple[object, Frame] | None = None

    def passes(self) -> list[Pass]:
        counts: list[int | None] = [None]
        if isinstance(self._source, PathtraceScene):
            most = self._source.samples // 2
            counts = [*(count for power in range(8) if (count := _REFINEMENT**power) <= most), None]
        return [partial(self._draw, self._number, self._orbit, samples) for samples in counts]

    def reads(self, key: int) -> bool:
        return key in ARROWS if isinstance(self._source, RaycastScene) else self.has_state

    def advance(self, key: int, late: float = 0) -> None:
        """Moves on by one frame. None is skipped, so a slow scene plays slowly."""
        self._number += 1
        self.keys += [key] * self.has_state

    def restart(self) -> None:
        self._orbit = Orbit()
        self._rewind(0)

    def go_back(self) -> None:
        self._rewind(max(self._number - 1, 0) if self.has_state else (self._number - 1) % self._playable.period)

    def orbit_by(self, yaw: float, pitch: float, notches: float) -> bool:
        if not isinstance(self._source, RaytraceScene):
            return False
        self._orbit = self._orbit.moved(self._source.at(self._number % self._playable.period), yaw, pitch, notches)
        return True

    def resume(self, earlier: Player) -> None:
        """Carries on from an earlier player. Its keys are played again, unless they would give the same state."""
        if not isinstance(earlier, FramePlayer) or self.has_state != earlier.has_state:
            return
        self._number = earlier._number if self.has_state else earlier._number % earlier._playable.period
        self.keys += earlier.keys
        if self._timeline and earlier._timeline and self._playable.updates_as(earlier._playable):
            self._timeline.resume(earlier._timeline)
        if getattr(self._source, "camera", None) == getattr(earlier._source, "camera", None):
            self._orbit = earlier._orbit

    def _rewind(self, number: int) -> None:
        self._number = number
        del self.keys[number:]
        if self._timeline:
            self._timeline.forget_after(number)

    def _draw(self, number: int, orbit: Orbit, samples: int | None, render: Render) -> Drawing:
        playable, source = self._playable, self._source
        state = self._timeline.state_at(number) if self._timeline else None
        phase, camera = number % playable.period, ""
        if isinstance(source, RaytraceScene):
            still = source.at(phase)
            moved = orbit.camera(still)
            camera = as_toml(moved, position=moved.position, **({"fit": 0} if source.camera.fit else {}))
            lit = with_lights_turned(still, moved) if self._lights_follow and orbit != Orbit() else still
            changes = {"lights": lit.lights, "samples": samples or still.samples}
            changes |= {"denoise": True} if samples else {}
            playable = Playable(still.seen_by(moved).model_copy(update=changes))
        elif isinstance(source, RaycastScene) and state:
            camera = _walked_camera(source.at(phase), state)
        if not self._last or self._last[0] != (phase, state, orbit, samples):
            program = playable.program(phase, state, ahead=0)
            self._last = (phase, state, orbit, samples), render(program, playable.dither(phase))
        captions = [f"frame {number if self.has_state else phase}"] * self.is_animated
        if isinstance(source, PathtraceScene):
            captions.append(f"{samples or source.samples} of {source.samples} samples")
        return Drawing(self._last[1], ", ".join(captions), camera)


def _walked_camera(still: RaycastScene, state: State) -> str:
    camera, walker = still.camera, with_state(Walker.of(still, Pose.of(still)), state)
    if not walker.has_moved:
        return as_toml(camera, position=camera.position, angle=camera.angle)
    x, y, angle = (round(float(each), 5) for each in (*walker.position, walker.heading))
    return as_toml(camera, position=(x, y), angle=angle)


class RomPlayer(Player):
    """Plays a ROM. A frame is a sixtieth of a second of the clock."""

    size, fps = (screen.WIDTH, screen.HEIGHT), _ROM_FPS
    _ticks: int
    _owed: int  # cycles that the next pass runs
    _key: int

    def __init__(self, program: ProgramFile, clock: int) -> None:
        self._rom, self._clock = program.rom, clock
        self._assembly = program.text if program.is_assembly else None
        self.restart()

    def passes(self) -> list[Pass]:
        return [self._draw]

    def reads(self, key: int) -> bool:
        return True

    def advance(self, key: int, late: float = 0) -> None:
        """Makes up for late frames, so that the clock keeps time though the display does not."""
        before, self._ticks = self._ticks, self._ticks + 1 + int(min(late, _MOST_LATE) * _ROM_FPS)
        self._owed += self._ticks * self._clock // _ROM_FPS - before * self._clock // _ROM_FPS
        if key != self._key:
            self._key = key
            self._computer.press(key)

    def restart(self) -> None:
        self._computer = Computer(self._rom)
        self._ticks = self._owed = self._key = 0

    def _draw(self, _render: Render) -> Drawing:
        computer, cycles, self._owed = self._computer, self._owed, 0
        if cycles and not computer.halted:
            computer.resume(cycles)
        if computer.halted and (fault := explain_fault(computer.ram, self._assembly)):
            raise HackError(fault)
        light = Fix.adopt(screen.unpack(computer.screen) * np.int32(ONE))
        status = ", waiting for a key" if computer.waiting else ", halted" * computer.halted
        return Drawing(Frame(light, THRESHOLD), f"{computer.cycles:,} cycles{status}")


class Picture(NamedTuple):
    pixels: NDArray[np.uint8]  # indices into the palette, or without one, sRGB of shape (height, width, 3)
    palette: Palette | None
    alpha: NDArray[np.uint8] | None  # straight

    @classmethod
    def of(cls, frame: Frame, is_dithered: bool) -> "Picture":
        if is_dithered:
            alpha = None if frame.alpha is None else frame.mask * np.uint8(255)
            palette = frame.dither.palette
            return cls(frame.pixels, None, alpha) if palette == FULL else cls(frame.indices, palette, alpha)
        levels, greys = (frame.gray, _GREYS) if frame.is_grey else (frame.rgb, None)
        return cls(levels, greys, None if frame.alpha is None else frame.with_alpha(levels)[..., -1])
