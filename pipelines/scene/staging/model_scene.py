"""Turns a model file into the document of a scene of one object, and `--turntable` into keys of a document."""

import copy
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from pipelines import exact
from pipelines.assets.meshes.clips import Clip
from pipelines.assets.meshes.extent import Extent
from pipelines.assets.meshes.files import OTHER_FORMATS, SUFFIXES
from pipelines.assets.meshes.model import Model
from pipelines.assets.meshes.placing import Placement
from pipelines.assets.meshes.polygons import MeshError
from pipelines.assets.meshes.posing import Figure
from pipelines.colour.palettes import BLACK_AND_WHITE
from pipelines.errors import SceneError
from pipelines.limits import MAX_FPS, MIN_FPS, MIN_TRIANGLE
from pipelines.scene.reading.problems import Problem
from pipelines.scene.staging import cameras_and_lights, studio
from pipelines.scene.staging.clouds import extent_of
from pipelines.scene.staging.surface_samples import SurfaceSamples
from pipelines.scene.tables import DEFAULT_RENDERER, Scene
from pipelines.scene.tables.raytrace import RaytraceScene
from pipelines.scene.tables.shapes import Mesh
from pipelines.scene.values.assets import Assets
from pipelines.scene.values.keys import KeyPath, as_toml, assign, parse_key_path
from pipelines.world.vectors import box_of

_Document = dict[str, Any]
_Validator = Callable[[_Document, str, Assets], tuple[Scene | None, list[Problem]]]

_SIZE, _MAX_SIZE = 2, 512
_LEAST_DRAWN = 1 / 8  # the longest side of what the first frame draws
_FOV = 30
STEADY_DITHER = "blue-noise"  # what holds still keeps its dots
_FIT = 0.9


def is_model(path: Path) -> bool:
    """True for any known format of models, even one that is not read."""
    return path.suffix.lower() in (*SUFFIXES, *OTHER_FORMATS)


def upright(path: Path) -> list[int]:
    """Returns the `rotate` that stands a model up. In an STL file z is up, as in CAD programs and printers."""
    return [-90 * (path.suffix.lower() == ".stl"), 0, 0]


def model_document(
    path: Path, assets: Assets, overrides: Mapping[str, Any], turntable: int | None, validate: _Validator
) -> _Document:
    """Returns what a scene file would hold, before the overrides. The camera and lights suit the overridden scene."""
    settings: dict[KeyPath, Any] = {}
    for key, value in overrides.items():
        with suppress(ValueError):  # here and below, loading will report a mistake
            settings[parse_key_path(key)] = value
    renderer = overrides.get("renderer", DEFAULT_RENDERER)
    if renderer in ("classic", "raycast"):
        raise SceneError(f"{path}: renderer (overridden): {renderer} cannot draw a model; raytrace and pathtrace can")
    materials, root = (settings.get(("object", 0, key)) for key in ("materials", "root"))
    size = _size_for(model_in(path, assets, materials is not False, root))
    document: _Document = {
        "object": [{"type": "mesh", "file": path.name, "fit": size, "rotate": upright(path)}],
        "camera": {"position": [0, 0, 2.5 * size], "look_at": [0, 0, 0], "fov": _FOV},
        "light": [{"type": "directional", "direction": [0, 0, -1], "intensity": 1} for _ in range(2)],
    }
    if ("camera", "span") not in settings:
        document["camera"]["fit"] = _FIT

    def draft() -> tuple[RaytraceScene, Mesh] | None:
        """Returns the scene so far and its model, if all is well."""
        copied = copy.deepcopy(document)
        if turntable is not None:
            add_turntable(path, copied, turntable)
        for place, value in settings.items():
            with suppress(ValueError):
                if place[0] != "light":
                    assign(copied, place, value)
        scene = validate(copied, renderer, assets)[0] if renderer in ("raytrace", "pathtrace") else None
        if isinstance(scene, RaytraceScene) and scene.objects and isinstance(mesh := scene.objects[0], Mesh):
            return None if mesh.figure.is_empty else (scene, mesh)
        return None

    if not (found := draft()):
        return document
    scene, mesh = found
    if mesh.fit is None:
        size = min(max(2 * float(np.abs(mesh.placement.extent.box).max()), _SIZE), _MAX_SIZE)
    elif ("object", 0, "fit") not in settings and (larger := _size_for_pose(mesh, size)) > size:
        document["object"][0]["fit"] = size = larger
        scene, mesh = draft() or found
    surface, uses_its_own = SurfaceSamples.of(mesh), turntable is None
    is_aimed = any(place[:2] == ("camera", "position") for place in settings)
    if uses_its_own and not is_aimed and (own := cameras_and_lights.camera_keys(scene, mesh)):
        document["camera"] = own
    else:
        document["camera"]["position"] = list(exact.scaled(studio.viewpoint(surface), 2.5 * size))
    if turntable and isinstance(mesh.clip, Clip) and mesh.clip.seconds:
        document["fps"] = _fps_for_whole_passes(turntable, mesh.clip.seconds, scene.fps)
    if scene.frames > 1:
        document["dither"] = STEADY_DITHER
    scene, mesh = draft() or found
    seen = surface.seen_by(scene.camera, scene.size)
    lights = cameras_and_lights.lighting(scene, mesh, seen) if uses_its_own else None
    document |= lights or cameras_and_lights.headlight(scene, seen) or studio.lighting(scene, seen)
    is_inked = scene.palette == BLACK_AND_WHITE and not {("dither",), ("look",)} & settings.keys()
    if is_inked:
        document["look"] = "ink"
    if is_inked or not scene.is_dithered:  # such a look settles its own tones
        document.pop("exposure", None)
    return document


def model_in(path: Path, assets: Assets, materials: bool, root: object) -> Model:
    """Reads a lone model that can be drawn at rest, or raises `SceneError`."""
    try:
        folder = None if root is None else assets.root(as_toml(root))
    except ValueError as error:
        raise SceneError(f"{path}: object[0].root (overridden): {error}") from error
    try:
        Figure.of(model := assets.model(path.name, materials, folder))
    except ValueError as error:
        raise SceneError(str(error)) from error
    except MeshError as error:
        raise SceneError(f"{path}: {error}") from error
    return model


def _size_for(model: Model) -> float:
    """Returns the model's longest side in the scene. It grows only if Q16.16 would not resolve the triangles."""
    figure = Figure.of(model)
    size, placement = _SIZE, Placement(figure, 0, None, (1, 1, 1), (0, 0, 0), (0, 0, 0), Extent.of(model, figure))
    while placement._replace(fit=size).size * figure.grain < 4 * MIN_TRIANGLE and size < _MAX_SIZE:
        size *= 2
    return size


def _size_for_pose(mesh: Mesh, size: float) -> float:
    """Enlarges a model whose first frame draws only a speck of the box that is fitted, as far as there is room."""
    if len(points := extent_of(mesh).points(mesh.time)):
        share = np.ptp(box_of(points), axis=0).max() / np.ptp(mesh.placement.box, axis=0).max()
        while size * share < _LEAST_DRAWN and mesh.placement._replace(fit=size).reach < _MAX_SIZE > size:
            size *= 2
    return size


def _fps_for_whole_passes(frames: int, seconds: float, fps: float) -> float:
    """Returns the rate near `fps` at which a clip ends with the last frame, so that a turntable loops."""
    passes = max(round(frames / fps / seconds), 1)
    return min(max(frames / (passes * seconds), MIN_FPS), MAX_FPS)


def add_turntable(path: Path, document: dict[str, Any], frames: int) -> None:
    """The camera circles its `look_at`; with none, it circles the objects and is fitted to them."""
    if (renderer := document.get("renderer", DEFAULT_RENDERER)) in ("classic", "raycast"):
        raise SceneError(f"{path}: a turntable needs a camera that can orbit, which the {renderer} renderer lacks")
    document["frames"] = frames
    document.setdefault("dither", STEADY_DITHER)
    if isinstance(camera := document.setdefault("camera", {}), dict):
        camera["orbit"] = 360
        if "look_at" not in camera:
            camera.setdefault("fit", _FIT)
