"""Opens a scene or a shader as the program and the dither of one frame."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pipelines.dither import Dither, dither_for
from pipelines.errors import PipelineError
from pipelines.profiling.timing import Stopwatch
from pipelines.program import Program
from pipelines.renderers import program_for
from pipelines.scene import load_scene
from pipelines.shaders import load_shader


def open_frame(
    watch: Stopwatch, path: Path, frame: int, size: tuple[int, int] | None, overrides: Mapping[str, Any]
) -> tuple[Program, Dither]:
    overrides = {**overrides, "size": list(size)} if size else overrides
    if path.suffix.lower() == ".py":
        with watch.stage("load_and_trace"):  # loading a shader traces it
            shader = load_shader(path, overrides)
        _check_frame(path, frame, shader.frames)
        return shader.program(frame), shader.dither
    with watch.stage("load"):
        scene = load_scene(path, overrides)
    _check_frame(path, frame, scene.frames)
    with watch.stage("trace"):
        program = program_for(scene, frame)
    return program, dither_for(scene.at(frame))


def _check_frame(path: Path, frame: int, frames: int) -> None:
    if frame >= frames:
        raise PipelineError(f"{path}: there is no frame {frame}; the last is {frames - 1}")
