"""A scene or a shader, for the commands that take either and work on one frame of it."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any, TypeAlias

from pipelines.dither import Dither, dither_for
from pipelines.errors import PipelineError
from pipelines.renderers import program_for
from pipelines.runtime.program import Program
from pipelines.scene import Scene, load_scene
from pipelines.shaders import Shader, load_shader

Subject: TypeAlias = Scene | Shader


def is_shader(path: Path) -> bool:
    return path.suffix.lower() == ".py"


def load_subject(path: Path, overrides: Mapping[str, Any], frame: int) -> Subject:
    """Of a scene's frames, only this one is validated."""
    return (
        load_shader(path, overrides)
        if is_shader(path)
        else load_scene(path, overrides, frames=[range(frame, frame + 1)])
    )


def check_frame(path: Path, subject: Subject, frame: int) -> None:
    if frame >= subject.frames:
        raise PipelineError(f"{path}: there is no frame {frame}; the last is {subject.frames - 1}")


def open_frame(
    path: Path,
    frame: int,
    overrides: Mapping[str, Any],
    stage: Callable[[str], AbstractContextManager[object]] = nullcontext,
) -> tuple[Program, Dither]:
    """Each step runs inside `stage(name)`, which may time it."""
    with stage("load_and_trace" if is_shader(path) else "load"):
        subject = load_subject(path, overrides, frame)
    check_frame(path, subject, frame)
    if isinstance(subject, Shader):
        return subject.program(frame), subject.dither
    with stage("trace"):
        program = program_for(subject, frame)
    return program, dither_for(subject.at(frame))
