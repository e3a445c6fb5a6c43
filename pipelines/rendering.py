"""`render`: from a scene to a frame."""

from pipelines.dither.classic import classic_dither
from pipelines.dither.diffusion import FLOYD_STEINBERG
from pipelines.frame import Frame
from pipelines.renderers import program_for
from pipelines.scene import Scene
from pipelines.scheduling import trace
from pipelines.tiles import cut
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
    dither = classic_dither if scene.renderer == "classic" else FLOYD_STEINBERG
    return Frame(Fix.adopt(trace(program, cut(program.size, tile), engine, workers)), dither)
