"""Shader files as the inputs of a batch."""

import sys
from collections.abc import Collection, Mapping, Sequence
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from pipelines.batch.jobs import Job, Settings, Source, output_stem
from pipelines.batch.keys import Keys
from pipelines.dither import Dither
from pipelines.runtime.program import Program
from pipelines.shaders import Shader, ShaderError, load_shader
from pipelines.shaders.inputs import files_opened
from pipelines.state.update import cells_in


class ShaderSource(Source):
    def __init__(self, loaded: Shader | ShaderError, keys: Sequence[int] = (), engine: str = "fused") -> None:
        if isinstance(loaded, ShaderError):
            raise loaded
        self._shader = loaded
        self.size, self.frames, self.fps, self.fingerprint = loaded.size, loaded.frames, loaded.fps, loaded.fingerprint
        self.palette, self.is_transparent = loaded.settings.palette, loaded.settings.transparent
        self._timeline, self.is_endless = loaded.timeline(keys, engine), loaded.is_endless
        self.state_cells = cells_in(loaded.update.initial) if loaded.update else 0
        self.warnings: list[str] = [*loaded.warnings]

    def picture(self, frame: int, planes: Collection[str]) -> Program:
        state = self._timeline.state_at(frame) if self._timeline else None
        return self._shader.program(frame % self._shader.settings.most_frames, state=state)

    def dither(self, frame: int) -> Dither:
        return self._shader.dither


def shader_jobs(path: Path, settings: Settings, overrides: Mapping[str, Any], keys: Keys | None = None) -> list[Job]:
    """Runs the file at once, to find the files that it reads and protect them before any job writes."""
    loaded: Shader | ShaderError
    with files_opened() as inputs, redirect_stdout(sys.stderr):  # stdout is for --json
        try:
            loaded = load_shader(path, overrides)
        except ShaderError as error:
            if path.suffix.lower() != ".py":
                raise
            loaded = error

    def source() -> ShaderSource:
        opened = ShaderSource(loaded, keys.recording.keys if keys else (), settings.engine)
        if keys:
            keys.apply_to(opened, path, isinstance(loaded, Shader) and loaded.update is not None, overrides)
        elif opened.is_endless and (not settings.formats or any(entry.is_movie for entry in settings.formats)):
            opened.warnings.append("it moves, but has no FRAMES, so only frame 0 is drawn; set FRAMES, or pass --count")
        return opened

    return [Job(path, output_stem(path, path, settings.output), source, (*inputs, *([keys.path] if keys else [])))]
