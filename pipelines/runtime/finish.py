"""Describes the steps that need a whole frame of a program's planes, and so come after its tiles."""

from typing import NamedTuple

from pipelines.runtime.lettering import Lettering


class OutlineStyle(NamedTuple):
    """The width is in pixels, and all other numbers are raw Q16.16."""

    width: int
    light: tuple[int, ...]  # This is the lines' red, green and blue.
    crease_cosine: int  # Normals with a smaller dot product meet in a crease.
    # A pixel's width in scene units is `footprint + spread · depth`.
    footprint: int
    spread: int


class Finish(NamedTuple):
    is_transparent: bool = False  # The plane `alpha` is the picture's opacity.
    is_premultiplied: bool = False  # The light has been multiplied by alpha.
    outline: OutlineStyle | None = None  # Outlines need the planes `depth`, `normal` and `object`.
    captions: tuple[Lettering, ...] = ()


NO_FINISH = Finish()
