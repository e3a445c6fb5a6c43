"""From a mesh file to a model, or to a message that names the file and the cause."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from pipelines.assets.meshes import obj, ply
from pipelines.assets.meshes.model import Model
from pipelines.assets.meshes.polygons import MeshError
from pipelines.assets.meshes.sources import Pictures, Sources, is_url, located, read_plain
from pipelines.assets.meshes.stl import read_stl
from pipelines.assets.meshes.surface import Surface
from pipelines.errors import PipelineError

SUFFIXES = ".obj", ".stl", ".ply", ".gltf", ".glb"


def read_model(
    path: Path,
    on_side_file: Callable[[Path], object] = lambda _: None,
    pictures: Pictures | None = None,
    *,
    materials: bool = True,
    poses: bool = True,
) -> Model:
    """`pictures` is shared by the models of one scene.

    Without `materials`, no MTL file or texture is read. Without `poses`, no skin, morph target or clip is.
    """
    try:
        if path.suffix.lower() not in SUFFIXES:
            raise MeshError(f"the name of a mesh file should end in one of {', '.join(SUFFIXES)}")
        sources = Sources(path, (pictures or Pictures()) if materials else None, on_side_file, poses)
        with np.errstate(all="ignore"):  # coordinates that are not finite get their own message
            model = _model(path.suffix.lower(), sources)
        return replace(model, warnings=tuple(f"{path.name}: {each}" for each in sources.warnings))
    except OSError as error:
        side = "" if error.filename in (None, str(path)) else f"{error.filename}: "
        raise PipelineError(f"{path}: {side}{error.strerror}") from error
    except MeshError as error:
        raise PipelineError(f"{path}: {error}") from error


def side_files(path: Path) -> list[Path]:
    """The buffers, material libraries and textures that a model names; of any other or faulty file, none."""
    try:
        match path.suffix.lower():
            case ".obj":
                names = obj.side_files(read_plain(path), path.parent)
            case ".ply":
                names = ply.texture_names(read_plain(path))
            case ".gltf" | ".glb":
                from pipelines.assets.meshes.gltf import container

                names = container.side_files(container.parsed(read_plain(path))[0])
            case _:
                names = []
    except (OSError, MeshError):
        return []
    return [located(path.parent, name) for name in names if not is_url(name)]


def _model(suffix: str, sources: Sources) -> Model:
    if not sources.content:
        raise MeshError("the file is empty")
    if suffix == ".stl":
        return Model.rigid(Surface.of(read_stl(sources.content)))
    if suffix in (".obj", ".ply"):
        return obj.read_obj(sources) if suffix == ".obj" else ply.read_ply(sources)
    from pipelines.assets.meshes.gltf.reading import read_gltf  # only glTF waits for its schema to be built

    return read_gltf(sources)
