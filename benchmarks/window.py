"""`vecfix view`: frames shown a second, and the time from a save to the new picture.

It opens a real window if there is a display. Otherwise SDL's dummy driver does all but the last copy to the screen.
"""

import importlib
import os
import shutil
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.harness import SCENES, Figure, MissingPeer, seconds
from hack_target.clock import DEFAULT_CLOCK
from pipelines.cli.window.following import Follower
from pipelines.cli.window.viewer import Viewer
from pipelines.errors import PipelineError

_FRAMES, _SAVES = 192, 9
# The file, the text of a value in it, and the longest that a change may take to show.
_EDITS = [("maze.toml", "fade = 9", 0.2), ("carousel.toml", "radius = 0.", 0.2), ("plasma.py", "x * 2.", None)]
_DIFFUSION = """
from vecfix import random, tabulate
ROWS, COLUMNS, FPS = 256, 512, 1000
STATE = tabulate((ROWS, COLUMNS), random)

def update(heat, key):
    def mean(row, column):
        return sum(heat[(row + y) % ROWS, (column + x) % COLUMNS] for y in (-1, 0, 1) for x in (-1, 0, 1)) / 9

    return tabulate((ROWS, COLUMNS), mean)

def shade(pixel, heat):
    return heat[pixel.y.to_int(), pixel.x.to_int()]
"""


def figures() -> Iterator[Figure]:
    needs_display()
    detail = f"SDL driver {os.environ.get('SDL_VIDEODRIVER', 'of the display')}"
    with _window(SCENES / "maze.toml", size=[1280, 640], fps=1000) as (_, next_picture):
        time = min(seconds(lambda: [next_picture() for _ in range(_FRAMES)]) for _ in range(3)) / _FRAMES
    yield Figure("the maze, dithered and shown, 1280×640", 1 / time, "fps", at_least=60, detail=detail)
    with TemporaryDirectory() as folder:
        (path := Path(folder, "diffusion.py")).write_text(_DIFFUSION, "utf-8")
        rate = _frames_a_processor_second(path)
        yield Figure("a 512×256 array from its neighbours, by processor time", rate, "fps", at_least=60, detail=detail)
        scenes = Path(shutil.copytree(SCENES, Path(folder) / "scenes"))
        for name, value, target in _EDITS:
            delay = statistics.median(_delays(scenes / name, value))
            yield Figure(f"from saving a value of {name} to its picture", delay, "s", at_most=target)


def needs_display() -> None:
    """Chooses SDL's driver for this process and its children, or raises `MissingPeer` if there is no pygame."""
    if sys.platform == "linux" and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        os.environ.setdefault("SDL_VIDEODRIVER", "dummy")
    try:
        importlib.import_module("pipelines.cli.window.display")
    except PipelineError as error:
        raise MissingPeer(str(error)) from error


def edit_seconds(scene: str, edited: str) -> float:
    """Returns the time from saving `edited` over an open scene to its first picture."""
    with _window(Path(scene)) as (viewer, next_picture):
        _settle(viewer)
        shutil.copyfile(edited, scene)
        return seconds(next_picture)


def _settle(viewer: Viewer) -> None:
    while not viewer.is_settled:
        viewer.tick()
        viewer.wait()


def _frames_a_processor_second(path: Path) -> float:
    with _window(path) as (_, next_picture):
        next_picture()  # which compiles the update
        start = time.process_time()
        for _ in range(_FRAMES):
            next_picture()
        return _FRAMES / (time.process_time() - start)


def _delays(path: Path, value: str) -> Iterator[float]:
    """Yields the seconds from each save to its picture. Each save has a number that no cached kernel has."""
    text = path.read_text("utf-8")
    assert value in text
    with _window(path) as (viewer, next_picture):
        viewer.is_playing = False
        for _ in range(_SAVES):
            _settle(viewer)
            digits = f"{'' if value.endswith('.') else '.'}4{time.time_ns() // 1000 % 9973:04}"
            path.write_text(text.replace(value, value + digits, 1), "utf-8")
            yield seconds(next_picture)


@contextmanager
def _window(path: Path, **overrides: Any) -> Iterator[tuple[Viewer, Callable[[], None]]]:
    from pipelines.cli.window.display import Display

    def next_picture() -> None:
        shown = viewer.drawing
        while viewer.drawing is shown:
            viewer.wait()
            display.refresh(viewer)

    with closing(Display(1)) as display, closing(Viewer(path, Follower(path, overrides, DEFAULT_CLOCK))) as viewer:
        next_picture()
        yield viewer, next_picture
