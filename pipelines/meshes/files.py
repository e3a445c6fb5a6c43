"""From a mesh file to a model, or to a message that names the file and the cause."""

import stat
from collections.abc import Callable
from pathlib import Path

import numpy as np

from pipelines.errors import PipelineError
from pipelines.limits import MAX_MESH_BYTES
from pipelines.meshes import gltf
from pipelines.meshes.model import Model
from pipelines.meshes.obj import read_obj
from pipelines.meshes.polygons import MeshError, Polygons

_SUFFIXES = ".obj", ".stl", ".ply", ".gltf", ".glb"
# What parsers raise on a file whose structure is not as its format has it.
_MALFORMED = ValueError, LookupError, TypeError, AttributeError, AssertionError, ArithmeticError, RecursionError


def read_model(path: Path, on_side_file: Callable[[Path], object] = lambda _: None) -> Model:
    try:
        with np.errstate(all="ignore"):  # coordinates that are not finite get their own message
            return Model.of(_polygons(path, on_side_file))
    except OSError as error:
        raise PipelineError(f"{error.filename}: {error.strerror}") from error
    except MeshError as error:
        raise PipelineError(f"{path}: {error}") from error


def side_files(path: Path) -> list[Path]:
    """The buffers that a glTF file names; of any other or faulty file, none."""
    if path.suffix.lower() not in (".gltf", ".glb"):
        return []
    try:
        return [path.parent / name for name in gltf.side_files(gltf.parsed(_content(path))[0])]
    except (OSError, MeshError, *_MALFORMED):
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

    try:
        if suffix == ".stl":
            from pipelines.meshes.stl import read_stl  # only these wait for trimesh

            return read_stl(content)
        if suffix == ".ply":
            from pipelines.meshes.ply import read_ply

            return read_ply(content)
        return read_obj(content) if suffix == ".obj" else gltf.read_gltf(content, read_beside)
    except _MALFORMED as error:
        raise MeshError(f"damaged, or not {suffix[1:].upper()} ({type(error).__name__}: {error})") from error


def _content(path: Path, room: int = MAX_MESH_BYTES) -> bytes:
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise MeshError(f"{path.name} is not a plain file")
    if status.st_size > room:
        raise MeshError(f"larger than the {MAX_MESH_BYTES >> 20} MiB limit for a mesh")
    return path.read_bytes()
