"""The files that a scene names. They are read while it loads, so a loaded scene needs no disk."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pipelines.assets.meshes.files import read_model
from pipelines.assets.meshes.model import Model
from pipelines.errors import PipelineError
from pipelines.limits import MAX_PICTURE_PIXELS, MAX_TRIANGLES


@dataclass(frozen=True)
class Picture:
    """Compared and hashed by its digest alone."""

    digest: str
    pixels: NDArray[np.int32] = field(compare=False, repr=False)
    alpha: NDArray[np.uint16] | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, pixels: NDArray[np.int32], alpha: NDArray[np.uint16] | None = None) -> "Picture":
        """Takes over raw Q16.16 linear light of shape (h, w) or (h, w, 3), and its straight alpha out of 65,535."""
        pixels = pixels.astype("<i4", order="C", copy=False)
        pixels.flags.writeable = False
        digest = hashlib.sha256(repr(pixels.shape).encode())
        digest.update(pixels.data)
        digest.update(b"" if alpha is None else alpha.tobytes())
        return cls(digest.hexdigest(), pixels, alpha)


class Assets:
    """Reads each of one scene's files once, however many objects name it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pictures: dict[tuple[Path, bool], Picture | PipelineError] = {}
        self._pixels_left = MAX_PICTURE_PIXELS
        self._models: dict[Path, Model | PipelineError] = {}
        self._spellings: dict[str, Path] = {}  # the first name of each model, by its real path
        self._side_files: list[Path] = []
        self._triangles_left = MAX_TRIANGLES

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys([*(path for path, _ in self._pictures), *self._models, *self._side_files]))

    def model(self, name: str) -> Model:
        """Raises `ValueError`. A model counts once towards the limit, however many objects name it."""
        path = self._folder / name
        path = self._spellings.setdefault(os.path.realpath(path), path)
        if path not in self._models and self._triangles_left >= 0:
            try:
                self._models[path] = model = read_model(path, self._side_files.append)
                self._triangles_left -= len(model.faces)
            except PipelineError as error:
                self._models[path] = error
        found = self._models.get(path)
        if isinstance(found, PipelineError):
            raise ValueError(str(found))
        if not found or self._triangles_left < 0:
            raise ValueError(f"the scene's meshes together have more than the limit of {MAX_TRIANGLES:,} triangles")
        return found

    def picture(self, name: str, keep_alpha: bool = False) -> Picture:
        """Raises `ValueError`, which pydantic files under the key that is being validated."""
        key = self._folder / name, keep_alpha
        if key not in self._pictures:
            self._pictures[key] = self._read(*key)
        found = self._pictures[key]
        if isinstance(found, PipelineError):
            raise ValueError(str(found))
        return found

    def _read(self, path: Path, keep_alpha: bool) -> Picture | PipelineError:
        # Only a scene with textures waits for Pillow.
        from pipelines.assets.pictures.reading import grey_if_colourless, read_light

        try:
            light = read_light(path, self._pixels_left)
        except PipelineError as error:
            return error
        self._pixels_left -= light.colour.shape[0] * light.colour.shape[1]
        if not keep_alpha or light.alpha is None:
            return Picture.of(grey_if_colourless(light.over_white()))
        light.colour[light.alpha == 0] = 0  # colours that cannot be seen must not make a grey scene a colour one
        return Picture.of(grey_if_colourless(light.colour), light.alpha)
