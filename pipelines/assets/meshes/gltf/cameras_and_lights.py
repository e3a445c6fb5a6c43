"""glTF's cameras, and the lights of KHR_lights_punctual."""

import math
from typing import Any, Literal

from pydantic import Field

from pipelines.assets.meshes.gltf.document import Document, Finite, Name, Object, item
from pipelines.assets.meshes.gltf.nodes import Tree
from pipelines.assets.meshes.materials import share
from pipelines.assets.meshes.model import Camera, Light
from pipelines.assets.meshes.polygons import MeshError
from pipelines.assets.meshes.sources import Sources
from pipelines.assets.meshes.tidying import LARGEST

_DEGREES = 180 / math.pi


class _Perspective(Object):
    yfov: Finite = Field(gt=0, lt=math.pi)


class _Orthographic(Object):
    ymag: Finite


class _Camera(Object):
    name: Name = ""
    type: str = "perspective"
    perspective: _Perspective | None = None
    orthographic: _Orthographic | None = None


class _Spot(Object):
    inner_cone_angle: Finite = 0
    outer_cone_angle: Finite = math.pi / 4


class _Light(Object):
    name: Name = ""
    type: Literal["directional", "point", "spot"]
    color: list[Finite] = Field(default=[1, 1, 1], min_length=3, max_length=4)
    intensity: Finite = Field(default=1, ge=0, le=LARGEST)
    spot: _Spot = _Spot()
    range: Finite = 0


def read_cameras_and_lights(document: Document, tree: Tree, sources: Sources) -> tuple[list[Camera], list[Light]]:
    """Returns each in its node's own space, in the order of the file. A faulty one is left out, with a warning."""
    cameras, lights = [], []
    for number, index, node in sorted(tree.shown, key=lambda each: each[1]):
        try:
            if node.camera is not None:
                given = item(document.cameras, node.camera, f"nodes[{index}].camera")
                cameras.append((node.camera, _camera(given, f"cameras[{node.camera}]", node.name, number)))
            if (light := node.extensions.punctual.light) is not None:
                given = item(document.extensions.punctual.lights, light, f"the light of nodes[{index}]")
                lights.append(_light(given, f"lights[{light}]", node.name, number))
        except MeshError as error:
            sources.warn(f"a camera or light is left out: {error}")
    return [camera for _, camera in sorted(cameras, key=lambda each: each[0])], lights


def _camera(given: Any, place: str, name: str, node: int) -> Camera:
    camera = _Camera.at(given, place)
    if camera.type == "perspective" and camera.perspective:
        return Camera(name or camera.name, node, camera.perspective.yfov * _DEGREES, None)
    if camera.type == "orthographic" and camera.orthographic and camera.orthographic.ymag:
        return Camera(name or camera.name, node, None, 2 * abs(camera.orthographic.ymag))
    raise MeshError(f"{place} should have a perspective with a yfov, or an orthographic with a ymag")


def _light(given: Any, place: str, name: str, node: int) -> Light:
    light = _Light.at(given, place)
    r, g, b = map(share, light.color[:3])
    cone = light.spot.inner_cone_angle * _DEGREES, light.spot.outer_cone_angle * _DEGREES
    reach = min(light.range, LARGEST) if light.range > 0 and light.type != "directional" else None
    return Light(
        name or light.name, node, light.type, (r, g, b), light.intensity, cone if light.type == "spot" else None, reach
    )
