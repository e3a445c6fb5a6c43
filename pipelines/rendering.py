"""`render`: from a scene to a frame."""

from functools import partial

from pipelines.dither import dither_for
from pipelines.frame import Frame
from pipelines.renderers import program_for
from pipelines.scene import Scene
from pipelines.scheduling import Threads, trace
from pipelines.tiles import cut, task_pixels
from vecfix import ENGINES, Fix


def render(
    scene: Scene, engine: str = "fused", workers: int | None = None, tile: int | None = None, frame: int = 0
) -> Frame:
    """Trace one frame of a scene. No choice of engine, workers or tile changes a bit of it.

    `workers` is a number of threads, by default one for each usable core. `tile=N` traces N×N squares in place of
    full-width bands. Raises `FixError` for the first pixel whose arithmetic faults.
    """
    if engine not in ENGINES:
        raise ValueError(f"engine must be one of {', '.join(ENGINES)}, not {engine!r}")
    for name, count in ("workers", workers), ("tile", tile):
        if count is not None and count < 1:
            raise ValueError(f"{name} must be at least 1, not {count}")
    program = program_for(scene, frame)
    threads = Threads(workers)
    try:
        pixels = tile**2 if tile else threads.run(partial(task_pixels, program, engine))
        linear = trace(program, cut(program.size, tile, pixels), engine, threads)
    finally:
        threads.close(hurry=True)
    return Frame(Fix.adopt(linear), dither_for(scene.at(frame)))
