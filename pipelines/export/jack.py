"""A Jack class that draws the frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from hack_target.jack import class_name, jack_class
from pipelines.export import Append, MovieInfo


@contextmanager
def writer(file: BinaryIO, info: MovieInfo, at: tuple[int, int]) -> Iterator[Append]:
    frames: list[NDArray[np.bool_]] = []
    yield frames.append
    name = class_name(info.name)
    made = jack_class(name, frames, at=at)
    file.write(made.text.encode("ascii"))
    info.note(f"class {name} takes about {made.rom_words:,} words of ROM")
    for warning in made.warnings:
        info.warn(warning)
