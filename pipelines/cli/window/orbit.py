"""Moving a scene's camera with the mouse, and writing a camera as TOML."""

import json
import math
from typing import Any, NamedTuple

from pipelines import exact
from pipelines.limits import MIN_LENGTH
from pipelines.scene import RaytraceScene
from pipelines.scene.tables.camera import MAX_REACH, Camera
from pipelines.scene.tables.lights import DirectionalLight
from pipelines.scene.values import TomlTable
from pipelines.world.transform import Transform

_STEEPEST = 89  # degrees above or below level
_NOTCH = 1.15  # one notch of the wheel changes the distance by this factor


class Orbit(NamedTuple):
    """Moves the camera from wherever the scene has it, so that an animated camera keeps its own motion."""

    yaw: float = 0  # degrees, anticlockwise as seen from up
    pitch: float = 0  # degrees toward up
    scale: float = 1  # of the distance
    depth: float = 0  # of the pivot, for a camera with no `look_at`

    def moved(self, still: RaytraceScene, yaw: float, pitch: float, notches: float) -> "Orbit":
        """Returns the orbit after a drag. It stops short of the poles, the centre and the edge of the world."""
        level = _elevation(still.fitted_camera)
        pitch = max(-_STEEPEST - level, min(self.pitch + pitch, _STEEPEST - level)) if pitch else self.pitch
        orbit = Orbit(self.yaw + yaw, pitch, self.scale / _NOTCH**notches, self.depth or _depth(still))
        camera = orbit.camera(still)
        is_usable = min(camera.distance, camera.span or 1) >= MIN_LENGTH and camera.reach(still.size) <= MAX_REACH
        return orbit if is_usable else self

    def camera(self, still: RaytraceScene) -> Camera:
        """Returns the moved camera. Its numbers are rounded, so that the printed camera gives the same picture."""
        camera = still.fitted_camera
        if self == Orbit():
            return camera
        centre = camera.look_at or exact.moved(camera.position, camera.forward, self.depth)
        arm = exact.turned(exact.moved(camera.position, centre, -1), camera.axes[0], -self.pitch)
        arm = exact.scaled(exact.turned(arm, exact.unit(camera.up), self.yaw), self.scale)
        digits = 4 - math.floor(math.log10(exact.length(arm)))
        position, target = (tuple(round(x, digits) + 0.0 for x in each) for each in (exact.moved(centre, arm), centre))
        span = camera.span and float(f"{camera.span * self.scale:.5g}")
        return camera.model_copy(update={"position": position, "look_at": target, "span": span})


def with_lights_turned(still: RaytraceScene, camera: Camera) -> RaytraceScene:
    """Turns the directional lights with the camera, so that they keep their places beside it."""
    before, after = still.camera.axes, Transform(camera.axes)

    def turned(light: Any) -> Any:
        if not isinstance(light, DirectionalLight):
            return light
        parts = [exact.dot(light.direction, axis) for axis in before]
        return light.model_copy(update={"direction": after.vector(parts)})

    return still.model_copy(update={"lights": tuple(map(turned, still.lights))})


def as_toml(camera: TomlTable, **changes: Any) -> str:
    """Writes as TOML the camera's keys that are in `changes`, or that differ from their defaults."""
    fields = type(camera).model_fields
    values = {name: value for name, value in vars(camera).items() if value != fields[name].default} | changes
    return "\n".join(["[camera]", *(f"{name} = {json.dumps(values[name])}" for name in fields if name in values)])


def _elevation(camera: Camera) -> float:
    return math.degrees(math.asin(max(-1, min(-exact.dot(camera.forward, exact.unit(camera.up)), 1))))


def _depth(still: RaytraceScene) -> float:
    """Returns the mean depth of the objects ahead of the camera, planes aside."""
    camera, names = still.fitted_camera, ("center", "base", "position")
    origins = (origin for each in still.objects for name in names if (origin := getattr(each, name, None)))
    depths = [exact.dot(exact.moved(origin, camera.position, -1), camera.forward) for origin in origins]
    ahead = [depth for depth in depths if depth > MIN_LENGTH]
    return sum(ahead) / len(ahead) if ahead else 1.0
