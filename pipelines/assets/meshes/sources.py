"""Reading a model's file and those that it names. They are data: nothing is fetched, and no device is opened."""

import hashlib
import os
import re
import stat
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from pipelines.assets.meshes.polygons import MeshError
from pipelines.assets.pictures.picture import Picture
from pipelines.errors import PipelineError
from pipelines.limits import MAX_MESH_BYTES, MAX_PICTURE_PIXELS

WITHOUT_MATERIALS = "materials = false draws the model without it"

# How files begin that are often downloaded in a model's place.
_MISTAKES = {
    b"version https://git-lfs": "a Git LFS pointer, not the file itself; run git lfs pull",
    b"<!doctype html": "a web page; download the raw file",
    b"<html": "a web page; download the raw file",
}


@dataclass
class Pictures:
    """Those of all a scene's models. One that several use is decoded once, and counts once towards the limit."""

    pixels_left: int = MAX_PICTURE_PIXELS
    decoded: dict[tuple[bytes, bool], Picture] = field(default_factory=dict)


class Sources:
    """The files of one model, and the warnings about them. Without `pictures`, materials are not wanted."""

    def __init__(
        self, path: Path, pictures: Pictures | None, on_side_file: Callable[[Path], object], wants_poses: bool
    ) -> None:
        self._folder, self._pictures, self._on_side_file = path.parent, pictures, on_side_file
        self.wants_poses = wants_poses
        self.content = read_plain(path)
        self._room = MAX_MESH_BYTES - len(self.content)
        self._read: dict[str, bytes] = {}
        self._warnings: dict[str, None] = {}
        self._ignored: dict[str, None] = {}

    @property
    def wants_materials(self) -> bool:
        return self._pictures is not None

    @property
    def warnings(self) -> tuple[str, ...]:
        ignored = [f"drawn without what vecfix does not support: {', '.join(self._ignored)}"] if self._ignored else []
        return (*self._warnings, *ignored)

    def warn(self, message: str) -> None:
        self._warnings[message] = None

    def ignore(self, feature: str) -> None:
        self._ignored[feature[:80]] = None

    def read(self, name: str) -> bytes:
        """A file that the model cannot do without. `name` must be relative."""
        if name not in self._read:
            self._on_side_file(path := located(self._folder, name))
            self._read[name] = read_plain(path, self._room)
            self._room -= len(self._read[name])
        return self._read[name]

    def read_optional(self, name: str, kind: str) -> bytes | None:
        try:
            if is_url(name):
                raise MeshError("nothing is fetched")
            return self.read(name)
        except (OSError, MeshError) as error:
            self.warn(f"its {kind} {name[:200]!r} is left out: {getattr(error, 'strerror', error)}")
            return None

    def picture(self, name: str, content: bytes | None = None, *, is_data: bool = False) -> Picture | None:
        """The file of that name, unless `content` is given. Samples are sRGB, unless they are data."""
        # Only a model with textures waits for Pillow.
        from pipelines.assets.pictures.reader import TooLargeError
        from pipelines.assets.pictures.reading import grey_if_colourless, read_texels

        assert self._pictures
        if content is None and (content := self.read_optional(name, "texture")) is None:
            return None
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


def is_url(name: str) -> bool:
    return bool(re.match(r"(?!file:)[a-z][-+.\w]+://", name, re.IGNORECASE))


def is_absolute(name: str) -> bool:
    return bool(re.match(r"[/\\]|[a-zA-Z][-+.\w]*:", name))


def located(folder: Path, name: str) -> Path:
    """Where a file is that was named on another machine: in any letter case, or else beside the model.

    An absolute name is only looked for beside the model.
    """
    steps = [step for step in re.split(r"[/\\]", re.sub("[\0\ud800-\udfff]", "?", name)) if step] or ["."]
    steps = steps[-1:] if is_absolute(name) else steps
    return _in_any_case(folder, steps) or _in_any_case(folder, steps[-1:]) or folder.joinpath(*steps)


def _in_any_case(path: Path, steps: list[str]) -> Path | None:
    for step in steps:
        if not os.path.lexists(path / step):
            try:
                step = min(each.name for each in path.iterdir() if each.name.casefold() == step.casefold())
            except (OSError, ValueError):
                return None
        path /= step
    return path
