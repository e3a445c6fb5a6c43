"""Sprites as a sheet of whole cells or an atlas of trimmed ones, and as JSON in Aseprite's `json-array` form."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.export import Append, MovieInfo, sheet
from pipelines.export.formats import SPRITE_SHEET
from pipelines.export.png_modes import PngMode
from pipelines.export.sheet_grid import grid, shelves
from pipelines.image.frame import Frame

_SAFE_SIDE = 4096  # Any graphics card takes a texture of this many pixels a side.


class Box(NamedTuple):
    x: int
    y: int
    w: int
    h: int


def nothing(_frame: Frame) -> None:
    """A sheet's JSON needs nothing of its pictures."""


def trim(frame: Frame) -> Box:
    """Returns the box of what is opaque, or else the first pixel."""
    rows, columns = (np.flatnonzero(frame.mask.any(axis)).tolist() or [0] for axis in (1, 0))
    return Box(columns[0], rows[0], columns[-1] + 1 - columns[0], rows[-1] + 1 - rows[0])


def trimmed(frame: Frame) -> NDArray[np.uint8]:
    x, y, width, height = trim(frame)
    return sheet.cell(frame)[y : y + height, x : x + width].copy()


@contextmanager
def sheet_png(file: BinaryIO, info: MovieInfo, columns: int | None) -> Iterator[Append]:
    with sheet.writer(file, info, _grid(info, columns)[0]) as append:
        yield append


@contextmanager
def sheet_json(file: BinaryIO, info: MovieInfo, columns: int | None) -> Iterator[Append]:
    (across, down), (width, height) = _grid(info, columns), info.size
    places = [(number % across * width, number // across * height) for number in range(info.frames)]
    file.write(_json(info, [Box(0, 0, width, height)] * info.frames, places, (across * width, down * height)))
    yield lambda _: None


@contextmanager
def atlas_png(file: BinaryIO, info: MovieInfo) -> Iterator[Append]:
    pieces: list[NDArray[np.uint8]] = []
    yield pieces.append
    places, (width, height) = shelves([(piece.shape[1], piece.shape[0]) for piece in pieces])
    blank = PngMode(info.palette, info.is_transparent).blank
    atlas = np.full((height, width, *pieces[0].shape[2:]), blank, np.uint8)
    for piece, (x, y) in zip(pieces, places, strict=True):
        atlas[y : y + piece.shape[0], x : x + piece.shape[1]] = piece
    with sheet.writer(file, info._replace(size=(width, height), frames=1)) as append:
        append(atlas)


@contextmanager
def atlas_json(file: BinaryIO, info: MovieInfo) -> Iterator[Append]:
    trims: list[Box] = []
    yield trims.append
    file.write(_json(info, trims, *shelves([(each.w, each.h) for each in trims])))


def _grid(info: MovieInfo, columns: int | None) -> tuple[int, int]:
    """Gives each tag a row if all are as long, or else makes the sheet about square."""
    (width, height), [model] = info.size, info.sprites
    length, *others = {poses for _, poses in model.clips}
    length = model.directions if length == 1 else length
    has_rows = not others and max(length * width, info.frames // length * height) <= _SAFE_SIDE
    square = min(math.isqrt(info.frames * height // width) + 1, info.frames)
    return grid(info, columns or (length if has_rows else square))


def _json(info: MovieInfo, trims: Sequence[Box], places: Sequence[tuple[int, int]], size: tuple[int, int]) -> bytes:
    """Frames are named by number, as Phaser needs. It and PixiJS read `anchor`, and PixiJS `animations`."""
    frames: list[dict[str, Any]] = []
    tags, pivots, animations = [], [], {}
    for model in info.sprites:
        (width, height), (x, y) = model.size, model.pivot
        cell = Box(0, 0, width, height)
        pivots.append({"frame": len(frames), "bounds": cell._asdict(), "pivot": {"x": x, "y": y}})
        for name, poses in model.tags():
            numbers = range(len(frames), len(frames) + poses)
            tags.append({"name": name, "from": numbers[0], "to": numbers[-1], "direction": "forward"})
            animations[name] = list(map(str, numbers))
            frames += (
                {
                    "filename": str(number),
                    "frame": Box(*places[number], *trims[number][2:])._asdict(),
                    "rotated": False,
                    "trimmed": trims[number] != cell,
                    "spriteSourceSize": trims[number]._asdict(),
                    "sourceSize": {"w": width, "h": height},
                    "duration": round(1000 / model.fps),
                    "anchor": {"x": x / width, "y": y / height},
                }
                for number in numbers
            )
    meta = {
        "app": "vecfix",
        "version": version("vecfix"),
        "image": info.name + SPRITE_SHEET[0].suffix,
        "format": "RGBA8888",
        "size": {"w": size[0], "h": size[1]},
        "scale": "1",
        "pixelsPerUnit": info.sprites[0].scale,
        "frameTags": tags,
        "layers": [{"name": "sprite", "opacity": 255, "blendMode": "normal"}],
        "slices": [{"name": "pivot", "color": "#0000ffff", "keys": pivots}],
    }
    return json.dumps({"frames": frames, "animations": animations, "meta": meta}).encode() + b"\n"
