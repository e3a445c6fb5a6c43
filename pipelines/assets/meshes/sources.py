"""Reading a model's file and those that it names. They are data: nothing is fetched, and no device is opened."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from pipelines.assets.meshes.locating import Locator
from pipelines.assets.meshes.polygons import MeshError
from pipelines.errors import PipelineError
from pipelines.limits import MAX_MESH_BYTES, MAX_PICTURE_PIXELS
from pipelines.world.picture import Picture

WITHOUT_MATERIALS = "materials = false draws the model without it"
_MOST_WARNINGS = 100

# How files begin that are often downloaded in a model's place.
_MISTAKES = {
    b"version https://git-lfs": "a Git LFS pointer, not the file itself; run git lfs pull",
    b"<!doctype html": "a web page; download the raw file",
    b"<html": "a web page; download the raw file",
}


@dataclass
class Pictures:
    """This holds the pictures of all a scene's models.

    One that several use is decoded once, and counts once towards the limit.
    """

    pixels_left: int = MAX_PICTURE_PIXELS
    decoded: dict[tuple[bytes, bool], Picture] = field(default_factory=dict)


class Sources:
    """This holds the files of one model, and the warnings about them. Without `pictures`, materials are not wanted."""

    def __init__(
        self,
        path: Path,
        folders: Iterable[Path] = (),
        pictures: Pictures | None = None,
        on_side_file: Callable[[Path], object] = lambda _: None,
        wants_poses: bool = False,
    ) -> None:
        self.content = read_plain(path)
        self._locator, self._pictures, self._on_side_file = Locator(path, folders), pictures, on_side_file
        self.wants_poses = wants_poses
        self._room = MAX_MESH_BYTES - len(self.content)
        self._located: dict[str, tuple[Path, Path]] = {}  # by name: the file, and its real path
        self._read: dict[Path, bytes | str] = {}  # by real path: the content, or why there is none
        self._textures: dict[tuple[bytes, bool], Picture | None] = {}
        self._warnings: dict[str, None] = {}
        self._ignored: dict[str, None] = {}

    @property
    def wants_materials(self) -> bool:
        return self._pictures is not None

    @property
    def warnings(self) -> tuple[str, ...]:
        features, warnings = list(self._ignored)[:_MOST_WARNINGS], list(self._warnings)
        if len(warnings) > _MOST_WARNINGS:
            warnings[_MOST_WARNINGS:] = [f"and {len(warnings) - _MOST_WARNINGS:,} more warnings"]
        ignored = [f"drawn without what vecfix does not support: {', '.join(features)}"] if features else []
        return (*warnings, *ignored)

    def warn(self, message: str) -> None:
        self._warnings[message] = None

    def ignore(self, feature: str) -> None:
        self._ignored[feature[:80]] = None

    def locate(self, name: str) -> Path:
        """The file may be missing. Raises `MeshError` if the model may not read it."""
        if name not in self._located:
            self._on_side_file(path := self._locator.locate(name))
            self._located[name] = path, Path(os.path.realpath(path))
        return self._located[name][0]

    def folder_of(self, name: str) -> str:
        """Returns what to put before a name that is written in this file, to make it the model's."""
        folder, own = self.locate(name).parent, self._locator.folder
        return (folder.relative_to(own) if folder.is_relative_to(own) else folder).as_posix() + "/"

    def read(self, name: str) -> bytes:
        """Returns the same object, however the file is spelled. Raises `MeshError`."""
        self.locate(name)
        if (real := self._located[name][1]) not in self._read:
            try:
                self._read[real] = content = read_plain(real, self._room)
                self._room -= len(content)
            except (OSError, MeshError) as error:
                self._read[real] = str(getattr(error, "strerror", error))
        if isinstance(found := self._read[real], str):
            raise MeshError(found)
        return found

    def picture(self, name: str, content: bytes | None = None, *, is_data: bool = False) -> Picture | None:
        """Returns the file of that name, unless `content` is given. Samples are sRGB, unless they are data."""
        try:
            content = self.read(name) if content is None else content
        except MeshError as error:
            self.warn(f"its texture {name[:200]!r} is left out: {error}")
            return None
        if (content, is_data) not in self._textures:
            self._textures[content, is_data] = self._decoded(name, content, is_data)
        return self._textures[content, is_data]

    def _decoded(self, name: str, content: bytes, is_data: bool) -> Picture | None:
        # Only a model with textures waits for Pillow.
        from pipelines.assets.pictures.reader import TooLargeError
        from pipelines.assets.pictures.reading import grey_if_colourless, read_texels

        assert self._pictures
        key = hashlib.sha256(content).digest(), is_data
        if key not in self._pictures.decoded:
            try:
                colour, alpha = read_texels(Path(name), content, self._pictures.pixels_left, is_data=is_data)
            except TooLargeError as error:
                raise MeshError(f"its texture {error}; {WITHOUT_MATERIALS}") from None
            except PipelineError as error:
                self.warn(f"a texture is left out: {error}")
                return None
            self._pictures.pixels_left -= colour.shape[0] * colour.shape[1]
            is_opaque = alpha is None or alpha.min() == 65_535
            self._pictures.decoded[key] = Picture.of(grey_if_colourless(colour), None if is_opaque else alpha)
        return self._pictures.decoded[key]


def read_plain(path: Path, room: int = MAX_MESH_BYTES) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise MeshError(f"{path.name} is not a plain file")
    if status.st_size > room:
        raise MeshError(f"larger than the {MAX_MESH_BYTES >> 20} MiB limit for a mesh")
    with path.open("rb") as file:
        content = file.read(status.st_size)  # the system's endless files have a size of 0
    for start, mistake in _MISTAKES.items():
        if content[:100].lstrip().lower().startswith(start):
            raise MeshError(f"{path.name} is {mistake}")
    return content
