"""Following a shader, and every file that it reads, as they are edited."""

import time
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from pipelines.shaders import Shader, ShaderError, load_shader
from pipelines.shaders.inputs import files_opened
from pipelines.watching import POLL_SECONDS, stamps_of


def watch_shader(source: Path, overrides: Mapping[str, Any]) -> Iterator[Shader | ShaderError]:
    """As `watch_scene`. The folder is watched too while the shader is broken, as a file may be missing from it."""
    while True:
        stamp = stamps_of((source,))
        current: Shader | ShaderError
        with files_opened() as files:
            try:
                current = load_shader(source, overrides)
            except ShaderError as error:
                current = error
        others = (*files, source.parent) if isinstance(current, ShaderError) else tuple(files)
        stamps = stamp + stamps_of(others)
        while stamps_of((source, *others)) == stamps:
            yield current
            time.sleep(POLL_SECONDS)
        time.sleep(POLL_SECONDS)  # lets the editor finish
