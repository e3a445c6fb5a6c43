"""Jack classes: one that draws the frames, and one of sprites that show them."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import BinaryIO

import numpy as np
from numpy.typing import NDArray

from hack_target.jack import JackClass, class_name, jack_class, sprite_class
from hack_target.machine import LARGEST_CONSTANT
from pipelines.errors import PipelineError
from pipelines.export import Append, MovieInfo
from pipelines.image.frame import Frame

CutOut = tuple[NDArray[np.bool_], NDArray[np.bool_]]  # a frame's bits and its mask


@contextmanager
def writer(file: BinaryIO, info: MovieInfo, at: tuple[int, int]) -> Iterator[Append]:
    _check_length(info)
    frames: list[NDArray[np.bool_]] = []
    yield frames.append
    name = class_name(info.name)
    _save(file, info, name, jack_class(name, frames, at=at, durations=info.durations))


def cut_out(frame: Frame) -> CutOut:
    return frame.bits, frame.mask


@contextmanager
def sprite(file: BinaryIO, info: MovieInfo) -> Iterator[Append]:
    _check_length(info)
    pieces: list[CutOut] = []
    yield pieces.append
    frames, masks = zip(*pieces, strict=True)
    name = class_name(info.name)
    _save(file, info, f"{name}Sprite", sprite_class(name, frames, masks, info.durations))


def _check_length(info: MovieInfo) -> None:
    if info.frames > LARGEST_CONSTANT:
        raise PipelineError(f"Jack cannot number more than {LARGEST_CONSTANT:,} frames; pick fewer with --frames")


def _save(file: BinaryIO, info: MovieInfo, name: str, made: JackClass) -> None:
    file.write(made.text.encode("ascii"))
    info.note(f"class {name} takes {made.vm_commands:,} VM commands")
    for warning in made.warnings:
        info.warn(warning)
