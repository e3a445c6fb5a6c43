"""Warnings: what is valid in a scene, but is probably a mistake."""

from collections.abc import Iterator, Sequence

from pipelines.scene.kinds import Scene
from pipelines.scene.maps import open_position
from pipelines.scene.motion import ALL_FRAMES, at_frame, distinct_frames, keyed_frames
from pipelines.scene.raycast import RaycastScene
from pipelines.scene.shapes import Mesh

_SURELY_TOO_BRIGHT = 16


def warnings_for(scene: Scene, frames: Sequence[range] = ALL_FRAMES) -> Iterator[str]:
    if scene.renderer == "raycast":
        yield from _walks_into_walls(scene, frames)
    elif not scene.has_light:
        yield "the scene has no light of any kind, so its picture is black; add a [[light]]"
    meshes = ((index, each) for index, each in enumerate(getattr(scene, "objects", ())) if isinstance(each, Mesh))
    first_with = {warning: index for index, mesh in reversed(list(meshes)) for warning in mesh.warnings}
    yield from (
        f"object[{index}]: {warning}" for warning, index in sorted(first_with.items(), key=lambda each: each[1])
    )
    if scene.frames == 1 and any(len(keyframes.frames) > 1 for keyframes in scene.tracks.values()):
        yield "the scene has one frame, so its orbit and keyframes move nothing; set frames"
    for key, channels in _unbounded_colors(scene):
        if _SURELY_TOO_BRIGHT < max(channels) <= 255 and all(channel.is_integer() for channel in channels):
            yield f"{key}: {max(channels):g} is far brighter than white, which is 1 and not 255"


def _walks_into_walls(scene: RaycastScene, frames: Sequence[range]) -> Iterator[str]:
    rows, motion = scene.rows, scene.motion.get("camera", {}).get("position", {})
    for frame in distinct_frames(frames, max(keyed_frames(motion), default=0), scene.frames):
        x, y = at_frame(scene.camera.position, motion, frame)
        if open_position(rows, (x, y)) is None:
            when = f" at frame {frame}" if motion else ""
            yield f"camera.position: [{x:g}, {y:g}]{when} is inside a wall, which the camera sees through"
            return


def _unbounded_colors(scene: Scene) -> Iterator[tuple[str, tuple[float, ...]]]:
    """The colours that may exceed 1, but seldom by much."""
    if scene.renderer == "classic":
        for index, shape in enumerate(scene.objects):
            checker = getattr(shape, "checker", None)
            key, channels = ("checker", checker.colors) if checker else ("color", (shape.color,))
            yield f"object[{index}].{key}", channels
    elif scene.renderer != "raycast":
        for key in "background", "ambient":
            yield key, max(scene.values_of([scene], key), key=max)
