"""Reading a model's file and those that it names. They are data: nothing is fetched, and no device is opened."""

import hashlib
import os
import stat
from collections.abc import Callable, Iterable
from pathlib import Path

from pipelines.assets.meshes.locating import Locator
from pipelines.assets.meshes.polygons import MeshError
from pipelines.assets.pictures.budget import Pictures
from pipelines.assets.pictures.fitting import Size
from pipelines.errors import PipelineError
from pipelines.limits import MAX_MESH_BYTES
from pipelines.world.picture import Picture

_MOST_WARNINGS = 100

# How files begin that are often downloaded in a model's place.
_MISTAKES = {
    b"version https://git-lfs": "a Git LFS pointer, not the file itself; run git lfs pull",
    b"<!doctype html": "a web page; download the raw file",
    b"<html": "a web page; download the raw file",
}


class Sources:
    """This holds the files of one model, and the warnings about them. Without `pictures`, materials are not wanted."""

    def __init__(
        self,
        path: Path,
        folders: Iterable[Path] = (),
        pictures: Pictures | None = None,
        on_side_file: Callable[[Path], object] = lambda _: None,
        wants_poses: bool = False,
        wants_smooth: bool = False,
    ) -> None:
        self.content = read_plain(path)
        self._locator, self.pictures, self._on_side_file = Locator(path, folders), pictures, on_side_file
        self.wants_poses, self.wants_smooth = wants_poses, wants_smooth
        self.faults: list[str] = []  # of materials
        self._room = MAX_MESH_BYTES - len(self.content)
        self._located: dict[str, tuple[Path, Path]] = {}  # by name: the file, and its real path
        self._read: dict[Path, bytes | str] = {}  # by real path: the content, or why there is none
        self._textures: dict[tuple[bytes, bool], Picture | None] = {}
        self._warnings: dict[str, None] = {}
        self._ignored: dict[str, None] = {}

    @property
    def wants_materials(self) -> bool:
        return self.pictures is not None

    @property
    def warnings(self) -> tuple[str, ...]:
        features, warnings = list(self._ignored)[:_MOST_WARNINGS], list(self._warnings)
        if len(warnings) > _MOST_WARNINGS:
            warnings[_MOST_WARNINGS:] = [f"and {len(warnings) - _MOST_WARNINGS:,} more warnings"]
        ignored = [f"drawn without what vecfix does not support: {', '.join(features)}"] if features else []
        return (*warnings, *ignored)

    def warn(self, message: str) -> None:
        self._warnings[message] = None

    def fault(self, left_out: str, cause: object) -> None:
        """Warns of a fault for which `materials = true` refuses the model."""
        self.faults.append(str(cause))
        self.warn(f"{left_out} is left out: {cause}")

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
        from pipelines.assets.pictures.reading import first_frame, texture_reader

        def make(size: Size) -> Picture:
            colour, alpha = first_frame(reader, Path(name), size)
            return Picture.of_light(colour, None if alpha is None or alpha.min() == 65_535 else alpha)

        assert self.pictures
        try:
            reader = texture_reader(Path(name), content, is_data=is_data)
            return self.pictures.get((hashlib.sha256(content).digest(), is_data), reader.size, make)
        except TooLargeError as error:
            self.fault("a texture", error)
        except PipelineError as error:
            self.warn(f"a texture is left out: {error}")
        return None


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
