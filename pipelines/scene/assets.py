"""The files that a scene names. They are read while it loads, so a loaded scene needs no disk."""

import os
from pathlib import Path
from typing import Any

from pipelines.assets.meshes.files import read_model
from pipelines.assets.meshes.model import Model
from pipelines.assets.meshes.sources import Pictures
from pipelines.assets.palettes import load_palette, palette_file
from pipelines.assets.pictures.picture import Picture
from pipelines.colour.palettes import Palette
from pipelines.errors import PipelineError
from pipelines.limits import MAX_PICTURE_PIXELS, MAX_TRIANGLES


class Assets:
    """Reads each of one scene's files once, however many objects name it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pictures: dict[tuple[Path, bool], Picture | PipelineError] = {}
        self._textures = Pictures(MAX_PICTURE_PIXELS)  # of models; it counts the pixels of all
        self._models: dict[tuple[Path, bool], Model | PipelineError] = {}
        self._spellings: dict[str, Path] = {}  # the first name of each model, by its real path
        self._side_files: list[Path] = []
        self._triangles_left = MAX_TRIANGLES

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(dict.fromkeys([*(path for path, _ in (*self._pictures, *self._models)), *self._side_files]))

    def model(self, name: str, materials: bool = True) -> Model:
        """Raises `ValueError`. A model counts once towards the limit, however many objects name it."""
        path = self._folder / name
        path = self._spellings.setdefault(os.path.realpath(path), path)
        if (key := (path, materials)) not in self._models and self._triangles_left >= 0:
            try:
                model = read_model(path, self._side_files.append, self._textures, materials=materials)
                self._models[key] = model
                self._triangles_left -= model.stored_triangles
            except PipelineError as error:
                self._models[key] = error
        found = self._models.get(key)
        if isinstance(found, PipelineError):
            raise ValueError(str(found))
        if not found or self._triangles_left < 0:
            raise ValueError(f"the scene's meshes together have more than the limit of {MAX_TRIANGLES:,} triangles")
        return found

    def palette(self, given: Any) -> Palette:
        """Raises `ValueError`."""
        if path := palette_file(given, self._folder):
            self._side_files.append(path)
        return load_palette(given, self._folder)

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
            light = read_light(path, self._textures.pixels_left)
        except PipelineError as error:
            return error
        self._textures.pixels_left -= light.colour.shape[0] * light.colour.shape[1]
        if not keep_alpha or light.alpha is None:
            return Picture.of(grey_if_colourless(light.over_white()))
        light.colour[light.alpha == 0] = 0  # colours that cannot be seen must not make a grey scene a colour one
        return Picture.of(grey_if_colourless(light.colour), light.alpha)
