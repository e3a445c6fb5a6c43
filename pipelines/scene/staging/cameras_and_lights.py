"""Turns a model file's own camera and lights into keys of a scene's document."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, Generic, NamedTuple

import numpy as np

from pipelines import exact
from pipelines.assets.meshes.model import CameraOrLight, Light
from pipelines.limits import MAX_COORDINATE, MAX_LIGHT, MAX_LIGHTS, MIN_LENGTH
from pipelines.scene.staging import studio
from pipelines.scene.staging.clouds import extent_of
from pipelines.scene.staging.surface_samples import SurfaceSamples, outside_frame
from pipelines.scene.tables.camera import MAX_REACH, Camera
from pipelines.scene.tables.raytrace import RaytraceScene
from pipelines.scene.tables.shapes import Mesh
from pipelines.world.transform import map_points
from pipelines.world.vectors import dot, unit

_LEAST_LIT = 0.1  # the share of what is seen that the file's lights must reach
_OVERHEAD = 0.8  # the cosine of an angle from straight up
_FAR = MAX_COORDINATE / 2  # a light beyond this is as good as directional


class _Track(NamedTuple, Generic[CameraOrLight]):
    """This is a camera or a light, placed in the scene."""

    poses: Mapping[int, CameraOrLight]  # by frame

    @property
    def first(self) -> CameraOrLight:
        return next(iter(self.poses.values()))

    @property
    def reach(self) -> float:
        return max(abs(each) for pose in self.poses.values() for each in pose.position)

    def keyed(self, vector_of: Callable[[CameraOrLight], Sequence[float]]) -> Any:
        """Returns a vector, or its keyframes if it changes."""
        values = {str(frame): list(vector_of(pose)) for frame, pose in self.poses.items()}
        first = list(vector_of(self.first))
        return first if all(each == first for each in values.values()) else values


def camera_keys(scene: RaytraceScene, mesh: Mesh) -> dict[str, Any] | None:
    """Returns the keys of the file's first camera, or None if it is missing, out of range or looking away."""
    tracks = _tracks(scene, mesh, mesh.figure.cameras) if mesh.model.cameras else []
    if not tracks or (track := tracks[0]).reach > _FAR:
        return None
    first = track.first
    # Level with the model's centre, so that an orbit circles the model and a lens is focused on it.
    ahead = exact.dot(exact.moved(_center(mesh), first.position, -1), first.direction)
    distance = min(max(ahead, _size(mesh) / 8), _FAR)
    lens: dict[str, Any] = {"projection": first.projection}
    if first.fov is not None:
        lens["fov"] = min(max(first.fov, 0.01), 179)
    elif first.span is not None:
        lens["span"] = min(max(first.span * _factor(mesh), MIN_LENGTH), MAX_REACH)
    keys = {
        "position": track.keyed(lambda pose: pose.position),
        "look_at": track.keyed(lambda pose: exact.moved(pose.position, pose.direction, distance)),
        "up": track.keyed(lambda pose: pose.up),
    }
    if not mesh.clip:
        points = map_points(extent_of(mesh).points(), mesh.placement.transform.matrix)
        beyond = outside_frame(points, Camera(**keys, **lens), scene.size)
        if (beyond > 0).all(1).any():
            return None
    return keys | lens


def lighting(scene: RaytraceScene, mesh: Mesh, seen: SurfaceSamples) -> dict[str, Any] | None:
    """Returns the keys of the file's lights, or None if they do not light what the camera sees."""
    return _metered(scene, _tracks(scene, mesh, mesh.figure.lights), _factor(mesh), seen) if mesh.model.lights else None


def headlight(scene: RaytraceScene, seen: SurfaceSamples) -> dict[str, Any] | None:
    """Puts a light at a camera under a roof, which would keep other light out. Returns None for any other camera."""
    offsets = seen.points - scene.camera.position
    is_inside = (offsets.min(0) < 0).all() and (offsets.max(0) > 0).all()
    if scene.camera.fit or not is_inside or not (unit(offsets)[:, 1] > _OVERHEAD).any():
        return None
    light, frames = Light("", 0, "point", (1, 1, 1), 1, None), range(scene.frames if "camera" in scene.motion else 1)
    poses = {frame: light._replace(position=scene.at(frame).camera.position) for frame in frames}
    return _metered(scene, [_Track(poses)], 1, seen)


def _metered(
    scene: RaytraceScene, tracks: Sequence[_Track[Light]], factor: float, seen: SurfaceSamples
) -> dict[str, Any] | None:
    """Lux and candela have no white, so all the lights are scaled alike, as by a camera's exposure.

    `factor` is the scene's units for each of the file's.
    """
    tracks = sorted(tracks, key=lambda track: -_strength(track.first, factor))[:MAX_LIGHTS]
    irradiance = sum((_irradiance(track.first, factor, seen) for track in tracks), np.zeros_like(seen.colors))
    radiance = irradiance * seen.colors / np.pi
    if seen.mean(radiance.any(1)) < _LEAST_LIT:
        return None
    gain = studio.gain_for(seen, radiance) * (1 - 2 * studio.AMBIENT)
    return {
        "light": [_light_keys(track, factor, gain) for track in tracks],
        "ambient": 2 * studio.AMBIENT,
        "background": 0 if scene.renderer == "pathtrace" else studio.background(seen),  # a white sky would swamp them
    }


def _light_keys(track: _Track[Light], factor: float, gain: float) -> dict[str, Any]:
    light = track.first
    intensity = light.intensity * gain * factor * factor
    if light.kind == "directional":
        keys = {"type": "directional", "direction": track.keyed(lambda pose: pose.direction)}
    elif track.reach > _FAR or intensity > MAX_LIGHT:
        keys = {"type": "directional", "direction": track.keyed(lambda pose: _inward(pose.position))}
    else:
        keys = {"type": light.kind, "position": track.keyed(lambda pose: pose.position)}
        if light.range and light.range * factor <= MAX_COORDINATE:
            keys["range"] = max(light.range * factor, MIN_LENGTH)
    if keys["type"] == "spot":
        inner, outer = _cone(light)
        look_at = track.keyed(lambda pose: exact.moved(pose.position, pose.direction))
        keys |= {"look_at": look_at, "angle": outer, "softness": 1 - inner / outer}
    if keys["type"] == "directional":
        intensity = min(_strength(light, factor) * gain, MAX_LIGHT)
    return keys | {"intensity": list(exact.scaled(light.color, intensity))}


def _cone(light: Light) -> tuple[float, float]:
    """Returns a spot's inner and outer angles, held to what a scene allows."""
    assert light.cone
    outer = min(max(light.cone[1], 0.01), 180)
    return min(max(light.cone[0], 0), outer), outer


def _inward(position: exact.Triple) -> exact.Triple:
    return exact.unit(exact.scaled(position, -1)) if any(position) else (0, -1, 0)


def _strength(light: Light, factor: float) -> float:
    """Returns the light's illuminance at about the model's centre."""
    if light.kind == "directional":
        return light.intensity
    square = exact.dot(light.position, light.position)
    return light.intensity * factor * factor / max(square, 1) * float(_window(light, factor, square))


def _window(light: Light, factor: float, squares: np.ndarray | float) -> np.ndarray | float:
    """Returns the share that a light's range leaves at these squared distances."""
    if not light.range:
        return 1
    reach = max(light.range * factor, MIN_LENGTH)
    ratios = np.minimum(squares / (reach * reach), 1)
    return 1 - ratios * ratios


def _irradiance(light: Light, factor: float, seen: SurfaceSamples) -> np.ndarray:
    """Returns the light that reaches each sample, with no shadows."""
    if light.kind == "directional":
        levels = -dot(seen.normals, np.array(light.direction))
    else:
        offsets = light.position - seen.points
        levels = dot(seen.normals, unit(offsets)) * factor * factor / (dot(offsets, offsets) + 1e-12)
        levels *= _window(light, factor, dot(offsets, offsets))
        if light.kind == "spot":
            inner, outer = (exact.cos_sin(angle)[0] for angle in _cone(light))
            levels *= ((-dot(unit(offsets), np.array(light.direction)) - outer) / max(inner - outer, 1e-12)).clip(0, 1)
    return np.maximum(levels, 0)[:, None] * exact.scaled(light.color, light.intensity)


def _tracks(
    scene: RaytraceScene, mesh: Mesh, at: Callable[[float], Sequence[CameraOrLight]]
) -> list[_Track[CameraOrLight]]:
    """Cameras and lights are fitted with the model, but stay put if the scene then scales, turns or moves it."""
    factor, center = _factor(mesh), _middle(mesh.placement.box) if mesh.fit else (0, 0, 0)
    poses: dict[int, dict[int, CameraOrLight]] = {}
    for frame in range(scene.frames if mesh.clip else 1):
        for each in at(getattr(scene.at(frame).objects[0], "time", 0)):
            position = exact.scaled(exact.moved(each.position, center, -1), factor)
            poses.setdefault(each.node, {})[frame] = each._replace(position=position)
    return [_Track(each) for each in poses.values()]


def _size(mesh: Mesh) -> float:
    """Returns the model's longest side, as fitted."""
    return mesh.fit or float(np.ptp(mesh.placement.extent.box, axis=0).max())


def _factor(mesh: Mesh) -> float:
    """Returns the scene's units for each of the file's."""
    return mesh.fit / float(np.ptp(mesh.placement.box, axis=0).max()) if mesh.fit else 1


def _center(mesh: Mesh) -> exact.Triple:
    """Returns the model's centre, as fitted."""
    return (0, 0, 0) if mesh.fit else _middle(mesh.placement.extent.box)


def _middle(box: np.ndarray) -> exact.Triple:
    return exact.scaled(exact.moved(*box.tolist()), 0.5)
