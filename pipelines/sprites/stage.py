"""A model or a scene, set up for sprites: in the file's units, lit, and ready to be posed and seen from any side."""

import hashlib
import math
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pipelines import exact
from pipelines.assets.meshes.model import matches
from pipelines.assets.meshes.posing import Figure
from pipelines.colour.palettes import BLACK_AND_WHITE
from pipelines.errors import SceneError
from pipelines.limits import MAX_FRAMES, MIN_TRIANGLE
from pipelines.memo import Memo
from pipelines.scene import RaytraceScene, warnings_for
from pipelines.scene.loading import load_staged
from pipelines.scene.lowering import lower
from pipelines.scene.staging import studio
from pipelines.scene.staging.model_scene import STEADY_DITHER, is_model, model_in, upright
from pipelines.scene.tables.lights import DirectionalLight
from pipelines.scene.tables.objects import meshes_in
from pipelines.scene.tables.shapes import Plane
from pipelines.scene.values.assets import Assets
from pipelines.scene.values.keys import KeyPath, parse_key_path
from pipelines.scene.values.motion import Keyframes, at_frame, motion_of
from pipelines.sprites.views import Cell, Views
from pipelines.world.transform import Transform

REST = "rest"

_LEAST_SIZE, _MOST_REACH = 1, 64  # of a model in its scene, where Q16.16 has both the precision and the room
_SURROUNDINGS = {"raytrace": 1.0, "pathtrace": 0.2}  # Metal mirrors them, and they light a path-traced model too.


class Clip(NamedTuple):
    name: str
    frames: int
    numbers: Mapping[KeyPath, int]  # of the clip in each mesh that has it; empty for the scene as it is


class Stage:
    def __init__(self, path: Path, overrides: Mapping[str, Any], views: Views) -> None:
        """Raises `SceneError`."""
        self.views = views
        self.unit = 1.0  # the length in the scene of one unit of the file
        scene = load_staged(path, overrides, partial(self._document, path, overrides))
        if not isinstance(scene, RaytraceScene):
            raise SceneError(f"{path}: renderer: {scene.renderer} cannot draw sprites; raytrace and pathtrace can")
        # A caption would be cut, and fog would show how far off the camera happens to be.
        keys: dict[str, Any] = {
            "transparent": True,
            "dither": scene.dither or STEADY_DITHER,
            "captions": (),
            "fog": None,
        }
        if is_model(path):
            keys |= {"background": (_SURROUNDINGS[scene.renderer],) * 3} if "background" not in overrides else {}
            if scene.palette == BLACK_AND_WHITE and not {"dither", "look"} & overrides.keys():
                keys["look"] = "ink"
        elif not _has_light(scene):
            keys |= {"lights": self._lamps(), "ambient": (studio.AMBIENT,) * 3}
        tracks = {place: each for place, each in scene.tracks.items() if place[0] not in ("camera", *keys)}
        self.scene = scene.changed(keys).seen_by(type(scene.camera)()).loaded(tracks, scene.assets)
        self.scene = self.scene.having_included(scene.included_materials)
        self._memos = [Memo(self.scene.memo) for _ in range(views.directions)]
        self.fingerprint = hashlib.sha256(repr((self.scene.fingerprint, self.unit, views)).encode()).hexdigest()
        self.warnings = list(warnings_for(self.scene))
        if any(isinstance(each, Plane) for each in scene.objects):
            self.warnings.append("planes are endless, so sprites leave them out")
        self.clip_names: list[str] = []
        self.clips = list(self._chosen_clips(path)) or [Clip(REST, scene.frames if tracks else 1, {})]
        if views.clips and self.clip_names and not self.clips[0].numbers:
            self.warnings.append("it has none of those clips, so it is drawn at rest")
        if (count := sum(clip.frames for clip in self.clips) * views.directions) > MAX_FRAMES:
            raise SceneError(
                f"{path}: {count:,} sprites are past the limit of {MAX_FRAMES:,}; lower --fps or --directions"
            )

    def rest(self) -> RaytraceScene:
        return self.pose(Clip(REST, 1, {}), 0)

    def pose(self, clip: Clip, frame: int) -> RaytraceScene:
        """Returns a still scene, which `view` then shows from any direction without posing it again."""
        still = self.scene.at(frame % self.scene.frames)
        values = {(*place, "animation"): number for place, number in clip.numbers.items()}
        times = {(*place, "time"): frame / still.fps for place in clip.numbers}
        motion = motion_of({place: Keyframes((0,), (value,)) for place, value in {**values, **times}.items()})
        still = at_frame(still, motion, 0)
        return still.changed({"objects": tuple(each for each in still.objects if not isinstance(each, Plane))})

    def view(self, pose: RaytraceScene, direction: int, cell: Cell) -> RaytraceScene:
        def camera() -> Any:
            (width, height), (left, top), pixel = cell.size, cell.pivot, self.unit / cell.scale
            _, up, forward = axes = self.views.axes(direction)
            middle = Transform(axes).vector(((width / 2 - left) * pixel, (top - height / 2) * pixel, 0))
            position = exact.moved(middle, forward, -cell.front * self.unit)
            keys = {"position": position, "look_at": exact.moved(position, forward), "up": up, "span": height * pixel}
            return pose.camera.model_copy(update={**keys, "projection": "orthographic"})

        def lights() -> tuple[Any, ...]:
            vectors = "direction", "position", "look_at"
            return tuple(
                each.changed({key: self.views.turned(value, direction) for key, value in each if key in vectors})
                for each in pose.lights
            )

        memo = self._memos[direction]
        turned = memo.get("turned lights", (direction, pose.lights), lights)
        view = pose.seen_by(memo.get("sprite camera", (direction, cell), camera), memo)
        if (sky := pose.sky) and sky.panorama:
            sky = sky.changed({"rotate": sky.rotate + self.views.turn(direction)})
        return view.changed({"size": cell.size, "lights": turned, "sky": sky})

    def sunlight(self, direction: int) -> exact.Triple:
        """Returns the way that the light which casts the ground's shadow travels: the first that shines down."""
        lights = *self.scene.lights, *self._lamps()
        way = next(each.direction for each in lights if isinstance(each, DirectionalLight) and each.direction[1] < 0)
        return self.views.turned(exact.unit(way), direction)

    def _lamps(self) -> tuple[DirectionalLight, ...]:
        return tuple(DirectionalLight(**keys) for keys in studio.lamps(self.views.axes(0)))

    def _document(self, path: Path, overrides: Mapping[str, Any], assets: Assets) -> dict[str, Any]:
        """Returns what a scene of one model would hold, before the overrides."""
        given = ((parse_key_path(text), value) for text, value in overrides.items())
        own = {key[2]: value for key, value in given if key[:2] == ("object", 0) and key[2:]}
        if not {"scale", "position"} & own.keys() and not own.get("fit"):
            model = model_in(path, assets, own.get("materials") is not False, own.get("root"))
            self.unit = _unit_for(Figure.of(model))
        mesh = {"type": "mesh", "file": path.name, "scale": self.unit, "rotate": upright(path)}
        return {"object": [mesh], "light": studio.lamps(self.views.axes(0)), "ambient": studio.AMBIENT}

    def _chosen_clips(self, path: Path) -> Iterator[Clip]:
        """Yields clips in the order of the patterns. Meshes that have one of the same name play it together."""
        found: dict[str, dict[KeyPath, int]] = {}
        meshes = dict(meshes_in(self.scene.objects, self.scene.parts))
        for place, mesh in meshes.items():
            for number, clip in enumerate(mesh.model.clips):
                name = clip.name or str(number)
                while place in found.get(name, ()):
                    name += f".{number}"
                found.setdefault(name, {})[place] = number
        self.clip_names += found
        for name in dict.fromkeys(name for pattern in self.views.clips for name in found if matches(name, pattern)):
            playing = {place: meshes[place].model.clips[number] for place, number in found[name].items()}
            clips = [clip if meshes[place].loop else clip._replace(ending="hold") for place, clip in playing.items()]
            if fault := next((clip.fault for clip in clips if clip.fault), None):
                raise SceneError(f"{path}: the clip {name!r} cannot be played: {fault}")
            yield Clip(name, max(clip.frames(self.scene.fps) for clip in clips), found[name])


def _has_light(scene: RaytraceScene) -> bool:
    """A gradient sky, a background or a glow lights only a path-traced scene."""
    if scene.renderer == "pathtrace":
        return bool(lower(scene.at(0)).animation.brightest)
    return bool(scene.lights or (scene.sky and scene.sky.panorama)) or any(
        map(any, scene.values_of([scene], "ambient"))
    )


def _unit_for(figure: Figure) -> float:
    """Returns a power of two, so that scaling by it rounds nothing."""
    size, reach = float(np.ptp(figure.box, axis=0).max()), float(np.abs(figure.box).max())
    least = max(_LEAST_SIZE / size, 4 * MIN_TRIANGLE / (size * max(figure.grain, 2**-16)))
    return math.ldexp(1, math.frexp(max(least, min(1, _MOST_REACH / reach)) * (1 - 2**-30))[1])
