"""The files that a scene names. They are read while it loads, so a loaded scene needs no disk."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipelines.errors import PipelineError
from pipelines.limits import MAX_PICTURE_PIXELS


@dataclass(frozen=True)
class Picture:
    """Compared and hashed by its digest alone."""

    digest: str
    pixels: NDArray[np.int32] = field(compare=False, repr=False)

    @classmethod
    def of(cls, pixels: NDArray[np.int32]) -> "Picture":
        """Takes over raw Q16.16 linear light of shape (h, w) or (h, w, 3)."""
        pixels = pixels.astype("<i4", order="C", copy=False)
        pixels.flags.writeable = False
        digest = hashlib.sha256(repr(pixels.shape).encode())
        digest.update(pixels.data)
        return cls(digest.hexdigest(), pixels)


class Assets:
    """Reads each of one scene's files once, however many objects name it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pictures: dict[Path, Picture | PipelineError] = {}
        self._pixels_left = MAX_PICTURE_PIXELS

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(self._pictures)

    def picture(self, name: str) -> Picture:
        """Raises `ValueError`, which pydantic files under the key that is being validated."""
        path = self._folder / name
        if path not in self._pictures:
            self._pictures[path] = self._read(path)
        found = self._pictures[path]
        if isinstance(found, PipelineError):
            raise ValueError(str(found))
        return found

    def _read(self, path: Path) -> Picture | PipelineError:
        from pipelines.reading import read_linear  # only a scene with textures waits for Pillow

        try:
            pixels = read_linear(path, self._pixels_left)
        except PipelineError as error:
            return error
        self._pixels_left -= pixels.shape[0] * pixels.shape[1]
        return Picture.of(pixels)
