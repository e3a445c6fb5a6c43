"""Shader files as the inputs of a batch."""

import sys
from collections.abc import Collection, Mapping
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from pipelines.batch.jobs import Job, Settings, Source, output_stem
from pipelines.dither import Dither
from pipelines.runtime.program import Program
from pipelines.shaders import Shader, ShaderError, load_shader
from pipelines.shaders.inputs import files_opened


class ShaderSource(Source):
    def __init__(self, loaded: Shader | ShaderError) -> None:
        if isinstance(loaded, ShaderError):
            raise loaded
        self._shader = loaded
        self.size, self.frames, self.fps, self.fingerprint = loaded.size, loaded.frames, loaded.fps, loaded.fingerprint
        self.palette, self.is_transparent = loaded.settings.palette, loaded.settings.transparent

    def picture(self, frame: int, planes: Collection[str]) -> Program:
        return self._shader.program(frame)

    def dither(self, frame: int) -> Dither:
        return self._shader.dither


def shader_jobs(path: Path, settings: Settings, overrides: Mapping[str, Any]) -> list[Job]:
    """The file is run at once, to find the files that it reads and protect them before any job writes."""
    loaded: Shader | ShaderError
    with files_opened() as inputs, redirect_stdout(sys.stderr):  # stdout is for --json
        try:
            loaded = load_shader(path, overrides)
        except ShaderError as error:
            if path.suffix.lower() != ".py":
                raise
            loaded = error
    return [Job(path, output_stem(path, path, settings.output), lambda: ShaderSource(loaded), tuple(inputs))]
