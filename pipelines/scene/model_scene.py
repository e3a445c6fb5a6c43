"""A model file as the document of a scene of one object."""

import copy
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from pipelines import exact
from pipelines.assets.meshes.model import Model
from pipelines.assets.meshes.polygons import MeshError
from pipelines.assets.meshes.posing import Figure
from pipelines.errors import SceneError
from pipelines.limits import MIN_TRIANGLE
from pipelines.scene import studio
from pipelines.scene.assets import Assets
from pipelines.scene.keys import assign, parse_key_path
from pipelines.scene.kinds import DEFAULT_RENDERER, Scene
from pipelines.scene.problems import Problem
from pipelines.scene.raytrace import RaytraceScene
from pipelines.scene.shapes import Mesh
from pipelines.scene.surface_samples import SurfaceSamples
from pipelines.scene.turntable import STEADY_DITHER, add_turntable

_Document = dict[str, Any]
_Validator = Callable[[_Document, str, Assets], tuple[Scene | None, list[Problem]]]

_SIZE, _MAX_SIZE = 2, 512
_FOV, _FIT = 30, 0.9


def is_model(path: Path) -> bool:
    return path.suffix.lower() in (".obj", ".stl", ".ply", ".gltf", ".glb")


def model_document(
    path: Path, assets: Assets, overrides: Mapping[str, Any], turntable: int | None, validate: _Validator
) -> _Document:
    """What a scene file would hold, before the overrides. The camera and the lights suit the overridden scene."""
    renderer = overrides.get("renderer", DEFAULT_RENDERER)
    if renderer in ("classic", "raycast"):
        raise SceneError(f"{path}: renderer (overridden): {renderer} cannot draw a model; raytrace and pathtrace can")
    try:
        model = assets.model(path.name)
    except ValueError as error:
        raise SceneError(str(error)) from error
    mesh = {"type": "mesh", "file": path.name, "fit": _size_for(model)}
    if path.suffix.lower() == ".stl":  # CAD programs and printers have z up
        mesh["rotate"] = [-90, 0, 0]
    camera = {
        "position": [0, 0, 5],
        "look_at": [0, 0, 0],
        "fov": _FOV,
        "fit": 0 if "camera.span" in overrides else _FIT,
    }
    document: _Document = {"object": [mesh], "camera": camera}

    def draft() -> RaytraceScene | None:
        """The scene so far. None if it has a mistake, which loading will report."""
        copied = copy.deepcopy(document)
        if turntable is not None:
            add_turntable(path, copied, turntable)
        for key, value in overrides.items():
            with suppress(ValueError):
                if (place := parse_key_path(key))[0] != "light":
                    assign(copied, place, value)
        scene = validate(copied, renderer, assets)[0] if renderer in ("raytrace", "pathtrace") else None
        return scene if isinstance(scene, RaytraceScene) and _has_the_model(scene) else None

    if not (scene := draft()):
        return document
    surface = SurfaceSamples.of(cast(Mesh, scene.objects[0]))
    camera["position"] = list(exact.scaled(studio.viewpoint(surface), 2.5 * cast(int, mesh["fit"])))
    scene = draft() or scene
    return document | studio.lighting(scene, surface) | ({"dither": STEADY_DITHER} if scene.frames > 1 else {})


def _size_for(model: Model) -> int:
    """Its longest side in the scene: more than usual only if Q16.16 would not resolve its triangles."""
    size, grain = _SIZE, 1.0
    with suppress(MeshError):  # which loading will report
        grain = Figure.of(model).grain
    while size * grain < 4 * MIN_TRIANGLE and size < _MAX_SIZE:
        size *= 2
    return size


def _has_the_model(scene: RaytraceScene) -> bool:
    return bool(scene.objects) and isinstance(scene.objects[0], Mesh)
