"""`render` and `shade`: from a scene or a shader to a frame."""

import os
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import lru_cache
from typing import Any

from pipelines.dither import Dither, dither_for
from pipelines.image.frame import Frame
from pipelines.renderers import program_for
from pipelines.runtime.program import Program
from pipelines.runtime.scheduling import Threads, trace
from pipelines.runtime.tiles import cut, task_pixels
from pipelines.scene import Scene
from pipelines.shaders import Pixel, Shader
from pipelines.shaders.settings import Settings
from vecfix import ENGINES


def render(
    scene: Scene,
    engine: str = "fused",
    workers: int | None = None,
    tile: int | None = None,
    frame: int = 0,
    planes: Collection[str] = (),
) -> Frame:
    """Trace one frame of a scene. No choice of engine, workers or tile changes a bit of it.

    `workers` is a number of threads, by default one for each usable core. `tile=N` traces N×N squares in place of
    full-width bands. `planes` names those wanted in `Frame.planes`. Raises `FixError` for the first pixel whose
    arithmetic faults.
    """
    still = scene.at(frame)
    names = [planes] if isinstance(planes, str) else tuple(planes)
    program = program_for(still, 0, names, ahead=1 if engine == "fused" else None)
    return render_program(program, dither_for(still), engine, workers, tile)


def shade(
    function: Callable[[Pixel], Any],
    size: tuple[int, int] = Settings.size,
    *,
    frame: int = 0,
    fps: float = Settings.fps,
    engine: str = "fused",
    workers: int | None = None,
    tile: int | None = None,
    dither: str | None = None,
    palette: Any = "bw",
    gamma: float = 1,
    transparent: bool = False,
    samples: int = 1,
    pixel_size: int = 1,
    overflow: str = "raise",
) -> Frame:
    """As `render`, for a function from a pixel to its light. Raises `ShaderError` if it cannot be traced.

    Each call traces it afresh, and so sees the present value of every global. An unchanged graph is not compiled again.
    """
    settings = Settings(size, fps=fps, dither=dither, gamma=gamma, palette=palette, transparent=transparent)
    settings = replace(settings, samples=samples, pixel_size=pixel_size, overflow=overflow)
    shader = Shader(function, settings)
    return render_shader(shader, frame, engine=engine, workers=workers, tile=tile)


def render_shader(
    shader: Shader,
    frame: int = 0,
    size: tuple[int, int] | None = None,
    *,
    engine: str = "fused",
    workers: int | None = None,
    tile: int | None = None,
) -> Frame:
    """As `render`, for a shader that is already traced, such as `load_shader` gives."""
    return render_program(shader.program(frame, size), shader.dither, engine, workers, tile)


def render_program(
    program: Program,
    dither: Dither,
    engine: str = "fused",
    workers: int | None = None,
    tile: int | None = None,
    *,
    task_seconds: float | None = None,
    advance: Callable[[int], None] = lambda pixels: None,
) -> Frame:
    """Any program's whole frame. `advance` is given each finished tile's pixels, and may raise to stop the rest."""
    if engine not in ENGINES:
        raise ValueError(f"engine must be one of {', '.join(ENGINES)}, not {engine!r}")
    for name, count in ("workers", workers), ("tile", tile):
        if count is not None and count < 1:
            raise ValueError(f"{name} must be at least 1, not {count}")
    threads = _threads(workers)
    pixels = tile**2 if tile else task_pixels(program, engine, task_seconds)
    tiles = cut(program.size, tile, pixels, threads.workers)
    return Frame.of(program, trace(program, tiles, engine, threads, advance), dither, engine, threads.workers)


@lru_cache(maxsize=2)
def _threads(workers: int | None) -> Threads:
    """Kept between frames: starting threads would take a quarter of a quick frame's time."""
    return Threads(workers)


if hasattr(os, "register_at_fork"):  # a child process has none of its parent's threads
    os.register_at_fork(after_in_child=_threads.cache_clear)
