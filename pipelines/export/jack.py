"""A Jack class that draws the frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from hack_target.jack import class_name, jack_class
from hack_target.machine import LARGEST_CONSTANT
from pipelines.errors import PipelineError
from pipelines.export import Append, MovieInfo


@contextmanager
def writer(file: BinaryIO, info: MovieInfo, at: tuple[int, int]) -> Iterator[Append]:
    if info.frames > LARGEST_CONSTANT:
        raise PipelineError(f"Jack cannot number more than {LARGEST_CONSTANT:,} frames; pick fewer with --frames")
    frames: list[NDArray[np.bool_]] = []
    yield frames.append
    name = class_name(info.name)
    made = jack_class(name, frames, at=at, durations=info.durations)
    file.write(made.text.encode("ascii"))
    info.note(f"class {name} takes about {made.rom_words:,} words of ROM")
    for warning in made.warnings:
        info.warn(warning)
