"""The steps that need a whole frame of a program's planes, and so come after its tiles."""

from typing import NamedTuple


class OutlineStyle(NamedTuple):
    """Numbers are raw Q16.16, but for the width."""

    width: int  # in pixels
    light: tuple[int, ...]  # red, green and blue
    crease_cosine: int  # normals with a smaller dot product meet in a crease
    # A pixel's width in scene units is `footprint + spread · depth`.
    footprint: int
    spread: int


class Finish(NamedTuple):
    is_transparent: bool = False  # the plane `alpha` is the picture's opacity
    is_premultiplied: bool = False  # the light has been multiplied by it
    outline: OutlineStyle | None = None  # needs the planes `depth`, `normal` and `object`


NO_FINISH = Finish()
