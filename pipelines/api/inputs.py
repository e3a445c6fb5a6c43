"""Loading a scene or a shader, for the commands that take either and work on one frame."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

from pipelines.dither import Dither, dither_for
from pipelines.errors import PipelineError
from pipelines.renderers import program_for
from pipelines.runtime.program import Program
from pipelines.scene import Scene, load_scene
from pipelines.shaders import Shader, load_shader


def is_shader(path: Path) -> bool:
    return path.suffix.lower() == ".py"


def load_input(path: Path, overrides: Mapping[str, Any], frame: int) -> Scene | Shader:
    """Loads a scene or a shader, by its suffix. Only this frame of a scene is validated."""
    if is_shader(path):
        return load_shader(path, overrides)
    return load_scene(path, overrides, frames=[range(frame, frame + 1)])


def check_frame(path: Path, loaded: Scene | Shader, frame: int) -> None:
    frames = loaded.settings.most_frames if isinstance(loaded, Shader) and loaded.is_endless else loaded.frames
    if frame >= frames:
        raise PipelineError(f"{path}: there is no frame {frame}; the last is {frames - 1}")


def open_frame(
    path: Path,
    frame: int,
    overrides: Mapping[str, Any],
    stage: Callable[[str], AbstractContextManager[object]] = nullcontext,
) -> tuple[Program, Dither]:
    """Returns one frame's program and dither. Each step runs inside `stage(name)`, so that it can be timed."""
    with stage("load_and_trace" if is_shader(path) else "load"):
        loaded = load_input(path, overrides, frame)
    check_frame(path, loaded, frame)
    if isinstance(loaded, Shader):
        return loaded.program(frame), loaded.dither
    with stage("trace"):
        program = program_for(loaded, frame)
    return program, dither_for(loaded.at(frame))
