"""The files that a scene names. They are read while it loads, so a loaded scene needs no disk."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from pipelines.assets.meshes.files import read_model
from pipelines.assets.meshes.model import Model
from pipelines.assets.meshes.sources import WITHOUT_MATERIALS, Pictures
from pipelines.assets.palettes import load_palette, palette_file
from pipelines.assets.pictures.picture import Picture
from pipelines.colour.palettes import Palette
from pipelines.errors import PipelineError
from pipelines.limits import MAX_PICTURE_PIXELS, MAX_TRIANGLES


class IncludedText(str):
    """A string of an included file. As a file's name, it is relative to that file's folder."""

    folder: Path

    @classmethod
    def of(cls, text: str, folder: Path) -> "IncludedText":
        included = cls(text)
        included.folder = folder
        return included


class Assets:
    """Reads each of one scene's files once, however many objects name it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self.included: list[Path] = []  # scene files
        self._pictures: dict[tuple[Path, bool], Picture | PipelineError] = {}
        self._textures = Pictures(MAX_PICTURE_PIXELS)  # of models
        self._pixels_left = MAX_PICTURE_PIXELS  # for the scene's own pictures
        self._models: dict[tuple[Path, bool | None], Model | PipelineError] = {}
        self._spellings: dict[str, Path] = {}  # the first name of each model, by its real path
        self._side_files: list[Path] = []
        self._triangles_left = MAX_TRIANGLES

    @property
    def paths(self) -> tuple[Path, ...]:
        read = (path for path, _ in (*self._pictures, *self._models))
        return tuple(dict.fromkeys([*self.included, *read, *self._side_files]))

    def model(self, name: str, materials: bool | None = True) -> Model:
        """Raises `ValueError`. A model counts once towards the limit, however many objects name it.

        If `materials` is None, a model whose faces can be read is drawn without what cannot.
        """
        path = self.folder_of(name) / name
        path = self._spellings.setdefault(os.path.realpath(path), path)
        if (key := (path, materials)) not in self._models and self._triangles_left >= 0:
            self._models[key] = self._readable_part(path) if materials is None else self._model(path, materials)
        found = self._models.get(key)
        if isinstance(found, PipelineError):
            raise ValueError(str(found))
        if not found or self._triangles_left < 0:
            raise ValueError(f"the scene's meshes together have more than the limit of {MAX_TRIANGLES:,} triangles")
        return found

    def _readable_part(self, path: Path) -> Model | PipelineError:
        """A scene of version 1 asked only for a model's faces, and must still open."""
        if (path, True) not in self._models:
            self._models[path, True] = self._model(path, True)
        if isinstance(whole := self._models[path, True], Model):
            return whole
        for poses, left_out in (True, "materials"), (False, "materials and poses"):
            if isinstance(part := self._model(path, False, poses), Model):
                cause = str(whole).removeprefix(f"{path}: ").removesuffix(f"; {WITHOUT_MATERIALS}")
                return replace(part, warnings=(f"{path.name}: drawn without its {left_out}: {cause}", *part.warnings))
        return part

    def _model(self, path: Path, materials: bool, poses: bool = True) -> Model | PipelineError:
        try:
            model = read_model(path, self._side_files.append, self._textures, materials=materials, poses=poses)
        except PipelineError as error:
            return error
        self._triangles_left -= model.stored_triangles
        return model

    def palette(self, given: Any) -> Palette:
        """Raises `ValueError`."""
        if path := palette_file(given, self.folder_of(given)):
            self._side_files.append(path)
        return load_palette(given, self.folder_of(given))

    def picture(self, name: str, keep_alpha: bool = False) -> Picture:
        """Raises `ValueError`, which pydantic files under the key that is being validated."""
        key = self.folder_of(name) / name, keep_alpha
        if key not in self._pictures:
            self._pictures[key] = self._read(*key)
        found = self._pictures[key]
        if isinstance(found, PipelineError):
            raise ValueError(str(found))
        return found

    def folder_of(self, name: object) -> Path:
        """That of the file in which a name was written."""
        return name.folder if isinstance(name, IncludedText) else self._folder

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
