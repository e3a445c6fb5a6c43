"""Warnings: what is valid in a scene, but is probably a mistake."""

from collections.abc import Iterator, Sequence

from pipelines.scene.checks.frames import file_path
from pipelines.scene.lowering import lower
from pipelines.scene.tables import Scene
from pipelines.scene.tables.maps import open_position
from pipelines.scene.tables.objects import meshes_in
from pipelines.scene.tables.raycast import RaycastScene
from pipelines.scene.tables.raytrace import RaytraceScene
from pipelines.scene.values.keys import KeyPath, format_key_path
from pipelines.scene.values.motion import ALL_FRAMES, at_frame, distinct_frames, keyed_frames

_SURELY_TOO_BRIGHT = 16


def warnings_for(scene: Scene, frames: Sequence[range] = ALL_FRAMES) -> Iterator[str]:
    if scene.renderer == "raycast":
        yield from _walks_into_walls(scene, frames)
    elif not (scene.has_light if scene.renderer == "classic" else lower(scene.at(0)).animation.brightest):
        yield "the scene has no light of any kind, so its picture is black; add a [[light]]"
    yield from _of_meshes(scene)
    if isinstance(scene, RaytraceScene) and scene.objects:
        yield from _unused_materials(scene)
    yield from cut_captions(scene, scene.size)
    if scene.frames == 1 and any(len(keyframes.frames) > 1 for keyframes in scene.tracks.values()):
        yield "the scene has one frame, so its orbit and keyframes move nothing; set frames"
    for key, channels in _unbounded_colors(scene):
        if _SURELY_TOO_BRIGHT < max(channels) <= 255 and all(channel.is_integer() for channel in channels):
            yield f"{key}: {max(channels):g} is far brighter than white, which is 1 and not 255"


def cut_captions(scene: Scene, size: tuple[int, int]) -> Iterator[str]:
    """Warns of captions that pass the edge of a frame of this size. One that moves is taken to mean it."""
    for index, caption in enumerate(scene.captions):
        if "position" not in scene.motion.get("captions", {}).get(index, ()) and not caption.lettering(size).fits(size):
            yield f"caption[{index}]: does not fit in the {size[0]}x{size[1]} frame, and is cut at its edge"


def _of_meshes(scene: Scene) -> Iterator[str]:
    """Yields each warning once, at the first mesh that has it."""
    first_with: dict[str, KeyPath] = {}
    for path, mesh in meshes_in(getattr(scene, "objects", ()), getattr(scene, "parts", {})):
        for warning in mesh.warnings:
            first_with.setdefault(warning, path)
    return (f"{format_key_path(file_path(scene, path))}: {warning}" for warning, path in first_with.items())


def _unused_materials(scene: RaytraceScene) -> Iterator[str]:
    """An included file may be a library, of which a scene uses only some."""
    used, waiting = set(scene.included_materials), [*scene.objects, *scene.parts.values()]
    while waiting:
        thing = waiting.pop()
        used.update(name for _, name in thing.named_materials)
        waiting += getattr(thing, "objects", ())
    meshes = meshes_in(scene.objects, scene.parts)
    owners = {name: path for path, mesh in meshes for name in mesh.model.material_names}
    for name in scene.materials:
        if name not in used:
            warning = f"{format_key_path(('material', name))}: no object names it, so it changes nothing"
            if name in owners:
                key = format_key_path((*file_path(scene, owners[name]), "materials", name))
                warning += f"; to change the model's material of that name, set its keys under {key}"
            yield warning


def _walks_into_walls(scene: RaycastScene, frames: Sequence[range]) -> Iterator[str]:
    rows, motion = scene.rows, scene.motion.get("camera", {}).get("position", {})
    for frame in distinct_frames(frames, max(keyed_frames(motion), default=0), scene.frames):
        x, y = at_frame(scene.camera.position, motion, frame)
        if open_position(rows, (x, y)) is None:
            when = f" at frame {frame}" if motion else ""
            yield f"camera.position: [{x:g}, {y:g}]{when} is inside a wall, which the camera sees through"
            return


def _unbounded_colors(scene: Scene) -> Iterator[tuple[str, tuple[float, ...]]]:
    """Yields the colours that may exceed 1, but seldom by much."""
    if scene.renderer == "classic":
        for index, shape in enumerate(scene.objects):
            checker = getattr(shape, "checker", None)
            key, channels = ("checker", checker.colors) if checker else ("color", (shape.color,))
            yield f"object[{index}].{key}", channels
    elif scene.renderer != "raycast":
        for key in "background", "ambient":
            yield key, max(scene.values_of([scene], key), key=max)
