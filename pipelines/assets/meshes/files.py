"""From a mesh file to a model, or to a message that names the file and the cause."""

import stat
from collections.abc import Callable
from pathlib import Path

import numpy as np

from pipelines.assets.meshes.model import Model
from pipelines.assets.meshes.obj import read_obj
from pipelines.assets.meshes.ply import read_ply
from pipelines.assets.meshes.polygons import MeshError, Polygons
from pipelines.assets.meshes.stl import read_stl
from pipelines.errors import PipelineError
from pipelines.limits import MAX_MESH_BYTES

_SUFFIXES = ".obj", ".stl", ".ply", ".gltf", ".glb"
_READERS = {".obj": read_obj, ".stl": read_stl, ".ply": read_ply}
# How files begin that are often downloaded in a model's place.
_MISTAKES = {
    b"version https://git-lfs": "a Git LFS pointer, not the file itself; run git lfs pull",
    b"<!doctype html": "a web page; download the raw file",
    b"<html": "a web page; download the raw file",
}


def read_model(path: Path, on_side_file: Callable[[Path], object] = lambda _: None) -> Model:
    try:
        with np.errstate(all="ignore"):  # coordinates that are not finite get their own message
            return Model.of(_polygons(path, on_side_file))
    except OSError as error:
        side = "" if error.filename in (None, str(path)) else f"{error.filename}: "
        raise PipelineError(f"{path}: {side}{error.strerror}") from error
    except MeshError as error:
        raise PipelineError(f"{path}: {error}") from error


def side_files(path: Path) -> list[Path]:
    """The buffers that a glTF file names; of any other or faulty file, none."""
    if path.suffix.lower() not in (".gltf", ".glb"):
        return []
    from pipelines.assets.meshes.gltf import container

    try:
        return [path.parent / name for name in container.side_files(container.parsed(_content(path))[0])]
    except (OSError, MeshError):
        return []


def _polygons(path: Path, on_side_file: Callable[[Path], object]) -> Polygons:
    if (suffix := path.suffix.lower()) not in _SUFFIXES:
        raise MeshError(f"the name of a mesh file should end in one of {', '.join(_SUFFIXES)}")
    if not (content := _content(path)):
        raise MeshError("the file is empty")
    room = MAX_MESH_BYTES - len(content)

    def read_beside(name: str) -> bytes:
        nonlocal room
        on_side_file(path.parent / name)
        data = _content(path.parent / name, room)
        room -= len(data)
        return data

    if suffix in _READERS:
        return _READERS[suffix](content)
    from pipelines.assets.meshes.gltf.primitives import read_gltf  # only glTF waits for its schema to be built

    return read_gltf(content, read_beside)


def _content(path: Path, room: int = MAX_MESH_BYTES) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise MeshError(f"{path.name} is not a plain file")
    if status.st_size > room:
        raise MeshError(f"larger than the {MAX_MESH_BYTES >> 20} MiB limit for a mesh")
    content = path.read_bytes()
    for start, mistake in _MISTAKES.items():
        if content[:100].lstrip().lower().startswith(start):
            raise MeshError(f"{path.name} is {mistake}")
    return content
