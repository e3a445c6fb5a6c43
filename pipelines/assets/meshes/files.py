"""From a mesh file to a model, or to a message that names the file and the cause."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from pipelines.assets.meshes import obj, ply
from pipelines.assets.meshes.model import Model
from pipelines.assets.meshes.polygons import MeshError
from pipelines.assets.meshes.sources import Sources
from pipelines.assets.meshes.stl import read_stl
from pipelines.assets.meshes.tidying import surface_of
from pipelines.assets.pictures.budget import Pictures
from pipelines.errors import PipelineError

SUFFIXES = ".obj", ".stl", ".ply", ".gltf", ".glb"
# Formats of models that are not read, by their suffixes.
OTHER_FORMATS = {
    f".{suffix}": name
    for name, suffixes in {
        "3D Studio": "3ds max",
        "3MF": "3mf",
        "ACIS": "sat sab",
        "Alembic": "abc",
        "AMF": "amf",
        "AutoCAD": "dwg dxf",
        "Blender": "blend blend1",
        "Blockbench": "bbmodel",
        "CATIA": "catpart catproduct 3dxml",
        "Cinema 4D": "c4d",
        "COLLADA": "dae zae",
        "DirectX": "x",
        "Draco": "drc",
        "FBX": "fbx",
        "FreeCAD": "fcstd brep",
        "Fusion": "f3d f3z",
        "IFC": "ifc",
        "IGES": "iges igs",
        "Inventor": "ipt iam",
        "JT": "jt",
        "LDraw": "ldr mpd",
        "LightWave": "lwo lws lxo",
        "Maya": "ma mb",
        "MikuMikuDance": "pmd pmx",
        "MilkShape": "ms3d",
        "OFF": "off",
        "OpenSCAD": "scad",
        "Parasolid": "x_t x_b",
        "Quake": "md2 md3 md5mesh mdl iqm",
        "Qubicle": "qb qbcl",
        "Revit": "rvt",
        "Rhino": "3dm",
        "SketchUp": "skp",
        "SolidWorks": "sldprt sldasm",
        "STEP": "step stp",
        "USD": "usd usda usdc usdz",
        "VOX": "vox",
        "VRM": "vrm",
        "VRML": "wrl vrml",
        "VTK": "vtk vtp vtu",
        "X3D": "x3d x3db x3dv",
        "ZBrush": "ztl zpr",
    }.items()
    for suffix in suffixes.split()
}
EXPORT_ADVICE = "export the model as glTF (.glb)"


def read_model(
    path: Path,
    on_side_file: Callable[[Path], object] = lambda _: None,
    pictures: Pictures | None = None,
    *,
    materials: bool = True,
    poses: bool = True,
    smooth: bool = False,
    folders: Iterable[Path] = (),
) -> Model:
    """`pictures` is shared by the models of one scene. Side files may lie in `folders`, besides the model's own.

    Without `materials`, no MTL file or texture is read. Without `poses`, no skin, morph target or clip is.
    With `smooth`, a glTF mesh that has no normals gets computed ones, as other formats always do.
    """
    try:
        if name := OTHER_FORMATS.get(path.suffix.lower()):
            raise MeshError(f"the {name} format is not read; {EXPORT_ADVICE}")
        if path.suffix.lower() not in SUFFIXES:
            raise MeshError(f"its format is not read: a name should end in {', '.join(SUFFIXES)}; {EXPORT_ADVICE}")
        budget = pictures or Pictures()
        while True:
            sources = Sources(path, folders, budget if materials else None, on_side_file, poses, smooth)
            with np.errstate(all="ignore"):  # coordinates that are not finite get their own message
                model = _model(path.suffix.lower(), sources)
            if pictures or not budget.shrink():  # a scene shrinks the pictures of all its models together
                warnings = tuple(f"{path.name}: {each}" for each in sources.warnings)
                return replace(model, warnings=warnings, faults=tuple(sources.faults))
    except OSError as error:
        raise PipelineError(f"{path}: {error.strerror}") from error
    except MeshError as error:
        raise PipelineError(f"{path}: {error}") from error


def side_files(path: Path, folders: Iterable[Path] = ()) -> list[Path]:
    """Returns the buffers, material libraries and textures that a model names and may read; of any other file, none."""
    found: list[Path] = []
    if (suffix := path.suffix.lower()) not in (".obj", ".ply", ".gltf", ".glb"):
        return found
    with suppress(OSError, MeshError):
        sources = Sources(path, folders, on_side_file=found.append)
        if suffix in (".obj", ".ply"):
            names = obj.texture_names(sources) if suffix == ".obj" else ply.texture_names(sources.content)
        else:
            from pipelines.assets.meshes.gltf import container

            names = container.side_files(container.parsed(sources.content)[0])
        for name in names:
            with suppress(MeshError):
                sources.locate(name)
    return list(dict.fromkeys(found))


def _model(suffix: str, sources: Sources) -> Model:
    if not sources.content:
        raise MeshError("the file is empty")
    if suffix == ".stl":
        return Model.rigid(surface_of(read_stl(sources.content)))
    if suffix in (".obj", ".ply"):
        return obj.read_obj(sources) if suffix == ".obj" else ply.read_ply(sources)
    from pipelines.assets.meshes.gltf.reading import read_gltf  # only glTF waits for its schema to be built

    return read_gltf(sources)
