"""The window's behaviour, with no window: it takes keys and drags, and says what to show.

Its methods run on one thread and return at once. Loading, compiling and drawing happen on others.
"""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import click

from hack_target.errors import HackError
from pipelines.api.rendering import render_program
from pipelines.cli.messages import show_error
from pipelines.cli.window.following import Follower
from pipelines.cli.window.keyboard import Keyboard
from pipelines.cli.window.players import Drawing, Pass, Picture, Player
from pipelines.dither import Dither
from pipelines.errors import PipelineError
from pipelines.image.frame import Frame
from pipelines.runtime.program import Program

HELP = """\
Space   play or pause
. ,   step on, step back
R   restart
D   dithered or not
C   print the camera as TOML
+ -   zoom
Drag, wheel   orbit, move in and out
Arrows   walk, in a raycast scene
H   this help
Q, Esc   quit
Hold Ctrl with these if the program reads the keyboard."""

_IDLE_SECONDS = 0.01  # the longest that input waits
_SLOW_SECONDS = 0.5  # a pass that takes longer is announced
_TASK_SECONDS = 0.05  # a pass can be abandoned only between tiles
_DEGREES_A_PIXEL = 0.4
_MISTAKES = PipelineError, HackError, ArithmeticError, MemoryError


class _Job(NamedTuple):
    result: Future[Drawing]
    is_first_pass: bool
    started: float
    abandon: threading.Event


class Viewer:
    def __init__(self, path: Path, follower: Follower) -> None:
        self._name, self._follower = click.format_filename(path), follower
        self._drawer = ThreadPoolExecutor(1, "vecfix-drawer")
        self._keyboard = Keyboard()
        self._loaded: Player | Exception | None = None
        self._job: _Job | None = None
        self._passes: list[Pass] = []  # of this frame, not yet started
        self._moves: list[Callable[[Player], None]] = []  # to other frames, waiting for the job to end
        self._is_stale = False  # what is being drawn is no longer wanted
        self._due = 0.0  # the time at which the next frame is due
        self._error, self._shows_help = "", False
        self.player: Player | None = None
        self.drawing: Drawing | None = None
        self.is_dithered, self.is_playing, self.is_open = True, True, True

    @property
    def picture(self) -> Picture | None:
        return self.drawing and Picture.of(self.drawing.frame, self.is_dithered)

    @property
    def message(self) -> str:
        """The text to show over the picture."""
        return HELP if self._shows_help else self._error or ("" if self.drawing else f"Loading {self._name} ...")

    @property
    def title(self) -> str:
        is_slow = self._job and time.monotonic() - self._job.started > _SLOW_SECONDS
        is_paused = self.player and self.player.is_animated and not self.is_playing
        notes = self.drawing and self.drawing.caption, is_paused and "paused", is_slow and "working"
        return " - ".join(note for note in (self._name, *notes, "vecfix") if isinstance(note, str) and note)

    @property
    def is_settled(self) -> bool:
        """True if what is shown is final, until the next frame, input or save."""
        is_waiting = self._job or self._passes or self._moves or self._is_stale
        return self._loaded is not None and self._loaded is self._follower.latest and not is_waiting

    def takes(self, code: int) -> bool:
        """True if a Hack key goes to the program, and is not a command."""
        return bool(code and self.player and self.player.reads(code))

    def press(self, key: Hashable, code: int) -> None:
        self._keyboard.press(key, code)

    def release(self, key: Hashable) -> None:
        self._keyboard.release(key)

    def command(self, key: str) -> None:
        match key:
            case "space":
                self.is_playing = not self.is_playing
                self._due = time.monotonic()
                self._keyboard.forget()
            case ".":
                self.is_playing = False
                self._moves.append(lambda player: player.advance(self._keyboard.read()))
            case ",":
                self.is_playing = False
                self._moves.append(lambda player: player.go_back())
            case "r":
                self._moves.append(lambda player: player.restart())
            case "d":
                self.is_dithered = not self.is_dithered
            case "c" if self.drawing:
                click.echo(self.drawing.camera or f"{self._name} has no camera to print", err=not self.drawing.camera)
            case "h" | "f1":
                self._shows_help = not self._shows_help
            case "q" | "escape":
                self.is_open = False

    def drag(self, right: float, down: float, notches: float = 0) -> None:
        """Orbits the camera, by pixels of the window and notches of the wheel."""
        with suppress(PipelineError):  # a bad frame, whose message is already shown
            if self.player and self.player.orbit_by(-right * _DEGREES_A_PIXEL, down * _DEGREES_A_PIXEL, notches):
                self._is_stale = True

    def tick(self) -> None:
        """Takes in a finished pass, and starts the next."""
        now, latest = time.monotonic(), self._follower.latest
        if job := self._job:
            if not job.result.done():
                # A first pass is left to end, or a steady drag would never show anything.
                is_unwanted = self._is_stale or self._moves or self._is_due(now)
                if latest is not self._loaded or (is_unwanted and not job.is_first_pass):
                    job.abandon.set()
                return
            self._finish(job)
        if latest is not self._loaded:
            self._load(latest)
        if not self.player or isinstance(self._loaded, Exception):
            self._moves, self._passes, self._is_stale = [], [], False
            return
        if self.drawing and not self._moves and self._is_due(now):
            late, period = now - self._due, 1 / self.player.fps
            self._moves.append(lambda player: player.advance(self._keyboard.read(), late))
            self._due = now - late % period + period
        if is_new := bool(self._moves or self._is_stale):
            for move in self._moves:
                move(self.player)
            self._moves, self._passes, self._is_stale = [], self.player.passes(), False
        if self._passes:
            abandon = threading.Event()
            self._job = _Job(self._drawer.submit(self._draw, self._passes.pop(0), abandon), is_new, now, abandon)

    def wait(self) -> None:
        """Sleeps until `tick` may have work, but not for long."""
        if self._job:
            wait([self._job.result], _IDLE_SECONDS)
        else:
            until_due = self._due - time.monotonic() if self._is_running else _IDLE_SECONDS
            time.sleep(max(0, min(until_due, _IDLE_SECONDS)))

    def close(self) -> None:
        self._follower.close()
        if self._job:
            self._job.abandon.set()
        self._drawer.shutdown(wait=False)

    @property
    def _is_running(self) -> bool:
        return bool(self.is_playing and self.player and self.player.is_animated and not self._error)

    def _is_due(self, now: float) -> bool:
        return self._is_running and now >= self._due

    def _load(self, latest: Player | Exception | None) -> None:
        self._loaded = latest
        if isinstance(latest, PipelineError):
            self._fail(str(latest))
        elif isinstance(latest, Exception):
            raise latest
        elif latest:
            if self.player:
                latest.resume(self.player)
            self.player, self._is_stale = latest, True

    def _finish(self, job: _Job) -> None:
        self._job = None
        try:
            if self.player and (self._error or not self.drawing):  # time starts when there is a picture
                self._due = time.monotonic() + 1 / self.player.fps
            self.drawing, self._error = job.result.result(), ""
        except CancelledError:
            self._is_stale = True
        except _MISTAKES as error:
            cause = "out of memory; try a smaller --size" if isinstance(error, MemoryError) else str(error)
            self._fail(cause if cause.startswith(self._name) else f"{self._name}: {cause}")
            self._passes = []

    def _fail(self, message: str) -> None:
        if message != self._error:
            show_error(PipelineError(message))
        self._error = message

    def _draw(self, draw: Pass, abandon: threading.Event) -> Drawing:
        def check(_pixels: int) -> None:
            if abandon.is_set():
                raise CancelledError

        def render(program: Program, dither: Dither) -> Frame:
            return render_program(program, dither, task_seconds=_TASK_SECONDS, advance=check)

        drawing = draw(render)
        for is_dithered in {True, self.is_dithered}:  # the frame keeps these, and a first dither may have to compile
            Picture.of(drawing.frame, is_dithered)
        return drawing
