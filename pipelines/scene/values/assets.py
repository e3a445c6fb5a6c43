"""The files that a scene names. They are read while it loads, so a loaded scene needs no disk."""

import math
import os
import re
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from pipelines.assets.fonts.font import Font
from pipelines.assets.fonts.reading import FontFile
from pipelines.assets.meshes.arrays import model_of
from pipelines.assets.meshes.files import read_model
from pipelines.assets.meshes.model import Model
from pipelines.assets.meshes.polygons import MeshError
from pipelines.assets.palettes import load_palette, palette_file
from pipelines.assets.pictures.budget import Pictures
from pipelines.assets.pictures.fitting import Size
from pipelines.colour.palettes import Palette
from pipelines.errors import PipelineError
from pipelines.limits import MAX_PICTURE_PIXELS, MAX_TRIANGLES
from pipelines.world.lights import Panorama
from pipelines.world.picture import Picture

if TYPE_CHECKING:
    from pipelines.assets.pictures.light import LinearImage

BACKSLASH_ADVICE = "in double quotes a backslash starts an escape, so write a path with / between folders"

_TOO_MANY_TRIANGLES = f"the scene's meshes together have more than the limit of {MAX_TRIANGLES:,} triangles"
_ESCAPES = {"\b": "b", "\t": "t", "\n": "n", "\f": "f", "\r": "r"}


def file_name(given: object, kind: str) -> str:
    """Raises `ValueError`. A Windows path in TOML's double quotes may parse, with tabs and line ends in it."""
    if isinstance(given, str) and (letter := next((_ESCAPES[each] for each in given if each in _ESCAPES), None)):
        raise ValueError(f"should be the name of {kind}, but its \\{letter} is a control character; {BACKSLASH_ADVICE}")
    if not isinstance(given, str) or not given or re.search("[\0-\x1f\ud800-\udc7f\udd00-\udfff]", given):
        raise ValueError(f"should be the name of {kind}, with / between folders")
    return given


def path_in(folder: Path, name: str) -> Path:
    """Raises `ValueError` for a missing file that only Windows could have found."""
    if "\\" in name and os.sep != "\\" and not os.path.lexists(folder / name):
        raise ValueError(f"{folder / name}: no such file; a backslash separates folders only on Windows, so write /")
    return folder / name


@contextmanager
def encodable_errors() -> Iterator[None]:
    """pydantic loses a message that has surrogate escapes, as a name has whose bytes are not UTF-8."""
    try:
        yield
    except ValueError as error:
        raise ValueError(str(error).encode(errors="backslashreplace").decode()) from error


class _Reading(NamedTuple):
    """This is all that decides what a model may read."""

    path: Path
    folders: frozenset[Path]
    is_smooth: bool


class IncludedText(str):
    """This is a string of an included file. As a file's name, it is relative to that file's folder."""

    folder: Path

    @classmethod
    def of(cls, text: str, folder: Path) -> "IncludedText":
        included = cls(text)
        included.folder = folder
        return included


class Assets:
    """Reads each of one scene's files once, however many objects name it."""

    def __init__(self, folder: Path | None = None, root: Path | None = None) -> None:
        """Without a `folder` names are relative to the working one, which is not thereby open to models.

        `root` stands for that key of every mesh.
        """
        self._folder, self._root = folder, root
        self.included: list[Path] = []  # scene files
        self._pictures: dict[tuple[Path, bool], Picture | PipelineError] = {}
        self._panoramas: dict[Path, Panorama] = {}
        self._fonts: dict[Path, FontFile] = {}
        self._textures = Pictures(MAX_PICTURE_PIXELS)  # of models
        self._own_pictures = Pictures(MAX_PICTURE_PIXELS)
        self._models: dict[tuple[_Reading, bool | None], Model | PipelineError] = {}
        self._spellings: dict[tuple[str, str], Path] = {}  # the first of each model, by its real path and folder
        self._of_arrays: dict[Hashable, tuple[Any, Any]] = {}  # by identity, with the arrays, which keeps it theirs
        self._array_pixels = 0
        self._counted: set[Model] = set()
        self._side_files: list[Path] = []
        self._triangles_left = MAX_TRIANGLES

    @property
    def paths(self) -> tuple[Path, ...]:
        read = *(path for path, _ in self._pictures), *(reading.path for reading, _ in self._models)
        return tuple(dict.fromkeys([*self.included, *read, *self._side_files]))

    @encodable_errors()
    def model(
        self,
        name: str,
        materials: bool = True,
        root: Path | None = None,
        *,
        is_strict: bool = False,
        is_smooth: bool = False,
    ) -> Model:
        """Raises `ValueError`. A model counts once towards the limit, however many objects name it.

        Unless it `is_strict`, a model whose faces can be read is drawn without what cannot.
        """
        path = path_in(self.folder_of(name), name)
        path = self._spellings.setdefault((os.path.realpath(path), os.path.realpath(path.parent)), path)
        folders = name.folder if isinstance(name, IncludedText) else self._folder, self._root or root
        reading = _Reading(path, frozenset(filter(None, folders)), is_smooth)
        key = reading, None if materials and not is_strict else materials
        if key not in self._models and self._triangles_left >= 0:
            self._models[key] = self._readable_part(reading) if key[1] is None else self._model(reading, materials)
        found = self._models.get(key)
        if isinstance(found, PipelineError):
            raise ValueError(str(found))
        if found and is_strict and found.faults:
            raise ValueError(f"{path}: {found.faults[0]}; without materials = true, the rest is drawn")
        if not found or self._triangles_left < 0:
            raise ValueError(_TOO_MANY_TRIANGLES)
        return found

    def model_of(self, *arrays: Any) -> Model:
        """Takes vertices, faces and texture coordinates. Raises `ValueError`."""
        if (key := tuple(map(id, arrays))) not in self._of_arrays and self._triangles_left >= 0:
            try:
                self._of_arrays[key] = model_of(*arrays), arrays
            except MeshError as error:
                raise ValueError(str(error)) from error
        if key not in self._of_arrays or self._count(self._of_arrays[key][0]) < 0:
            raise ValueError(_TOO_MANY_TRIANGLES)
        return self._of_arrays[key][0]

    def _count(self, model: Model) -> int:
        """Returns the triangles that are left."""
        self._triangles_left -= 0 if model in self._counted else model.stored_triangles
        self._counted.add(model)
        return self._triangles_left

    def shrink_pictures(self) -> bool:
        """Returns true if the pictures passed their budget. All must then be asked for again, and come smaller."""
        if has_shrunk := self._textures.shrink() | self._own_pictures.shrink():
            self._pictures, self._models, self._counted, self._triangles_left = {}, {}, set(), MAX_TRIANGLES
        return has_shrunk

    @encodable_errors()
    def root(self, name: object) -> Path:
        """Raises `ValueError`."""
        path = path_in(self.folder_of(name), file_name(name, "a folder"))
        if not self._root and not os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
            raise ValueError(f"{path} is not a folder")
        return Path(os.path.realpath(path))

    def _readable_part(self, reading: _Reading) -> Model | PipelineError:
        """A scene of version 1 asked only for a model's faces, and must still open."""
        path = reading.path
        if (reading, True) not in self._models:
            self._models[reading, True] = self._model(reading, True)
        if isinstance(whole := self._models[reading, True], Model):
            return whole
        for left_out in "poses", "materials", "materials and poses":
            if isinstance(part := self._model(reading, "materials" not in left_out, "poses" not in left_out), Model):
                cause = str(whole).removeprefix(f"{path}: ")
                return replace(part, warnings=(f"{path.name}: drawn without its {left_out}: {cause}", *part.warnings))
        return part

    def _model(self, reading: _Reading, materials: bool, poses: bool = True) -> Model | PipelineError:
        path, folders, smooth = reading
        try:
            model = read_model(
                path,
                self._side_files.append,
                self._textures,
                materials=materials,
                poses=poses,
                smooth=smooth,
                folders=folders,
            )
        except PipelineError as error:
            return error
        self._count(model)
        return model

    @encodable_errors()
    def palette(self, given: Any) -> Palette:
        """Raises `ValueError`."""
        if palette_file(given) and given:
            self._side_files.append(path_in(self.folder_of(given), file_name(os.fspath(given), "a palette file")))
        return load_palette(given, self.folder_of(given))

    @encodable_errors()
    def picture(self, name: str, keep_alpha: bool = False) -> Picture:
        """Raises `ValueError`, which pydantic files under the key that is being validated."""
        key = path_in(self.folder_of(name), name), keep_alpha
        if key not in self._pictures:
            self._pictures[key] = self._read(*key)
        found = self._pictures[key]
        if isinstance(found, PipelineError):
            raise ValueError(str(found))
        return found

    def picture_of(self, array: np.ndarray, keep_alpha: bool = False) -> Picture:
        """Raises `ValueError`."""
        from pipelines.assets.pictures.arrays import light_of  # Only a scene with textures waits for Pillow.

        if (key := (id(array), keep_alpha)) not in self._of_arrays:
            self._array_pixels += math.prod(array.shape[:2])
            if self._array_pixels > MAX_PICTURE_PIXELS:
                raise ValueError(f"the scene's arrays have more than the limit of {MAX_PICTURE_PIXELS:,} pixels")
            self._of_arrays[key] = _picture(light_of(array), keep_alpha), array
        return self._of_arrays[key][0]

    @encodable_errors()
    def panorama(self, name: str) -> Panorama:
        """Raises `ValueError`."""
        from pipelines.assets.pictures.panoramas import read_panorama  # Only a scene with one waits for the decoders.

        self._side_files.append(path := path_in(self.folder_of(name), name))
        try:
            if path not in self._panoramas:
                self._panoramas[path] = read_panorama(path)
        except PipelineError as error:
            raise ValueError(str(error)) from error
        return self._panoramas[path]

    @encodable_errors()
    def font(self, name: str, characters: Iterable[str], size: int | None) -> Font:
        """Raises `ValueError`."""
        self._side_files.append(path := path_in(self.folder_of(name), name))
        try:
            if path not in self._fonts:
                self._fonts[path] = FontFile(path)
            return self._fonts[path].font(characters, size)
        except PipelineError as error:
            raise ValueError(str(error)) from error

    def folder_of(self, name: object) -> Path:
        """Returns the folder of the file in which a name was written."""
        return name.folder if isinstance(name, IncludedText) else self._folder or Path()

    def _read(self, path: Path, keep_alpha: bool) -> Picture | PipelineError:
        # Only a scene with textures waits for Pillow.
        from pipelines.assets.pictures.reader import PictureReader
        from pipelines.assets.pictures.reading import first_frame

        def make(size: Size) -> Picture:
            return _picture(first_frame(reader, path, size), keep_alpha)

        try:
            reader = PictureReader(path, MAX_PICTURE_PIXELS)
            return self._own_pictures.get((path, keep_alpha), reader.size, make)
        except PipelineError as error:
            return error


def _picture(light: "LinearImage", keep_alpha: bool) -> Picture:
    if not keep_alpha or light.alpha is None:
        return Picture.of_light(light.over_white())
    light.colour[light.alpha == 0] = 0  # colours that cannot be seen must not make a grey scene a colour one
    return Picture.of_light(*light)
