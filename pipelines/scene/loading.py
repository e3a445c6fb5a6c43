"""From a TOML file, a model or a dict to a scene, or to a line for each mistake in it."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pipelines.errors import SceneError
from pipelines.limits import MAX_FRAMES
from pipelines.scene.checks.frames import check_cost, problems_at, tables_to_check
from pipelines.scene.checks.placement import placement_problems
from pipelines.scene.checks.references import reference_problems
from pipelines.scene.reading.includes import merged
from pipelines.scene.reading.problems import Problem, not_one_of, problems_in
from pipelines.scene.reading.sources import Document, Origins, Source, read_source
from pipelines.scene.reading.tracks import TrackReader, clip_frames, clock_tracks
from pipelines.scene.staging.framing import framed
from pipelines.scene.staging.model_scene import add_turntable, is_model, model_document
from pipelines.scene.tables import DEFAULT_RENDERER, MODELS, Scene
from pipelines.scene.tables.raytrace import RaytraceScene
from pipelines.scene.values.assets import Assets
from pipelines.scene.values.keys import KeyPath, as_toml, assign, parse_key_path
from pipelines.scene.values.motion import ALL_FRAMES

_FEW_CHECKS = 500  # of one table at one frame; this many take no noticeable time


def load_scene(
    path: str | os.PathLike[str],
    overrides: Mapping[str, Any] | None = None,
    *,
    frames: Sequence[range] | None = None,
    turntable: int | None = None,
    root: str | os.PathLike[str] | None = None,
) -> Scene:
    """Read and validate a scene file, and the files that it names. A model file gives a scene of that one object.

    `overrides` replaces values before validation, as in `{"camera.fov": 40, "object[0].radius": 2}`.
    Raises `SceneError`, with the file, place and cause of each mistake on a line of its own.

    `frames` are the rising ranges of frames to validate now; `Scene.at` validates any other when it is asked for.
    By default they are all those of a short animation, and none of a long one.

    `turntable` makes it that many frames of one full turn.

    `root`, or the override of that name, is a folder that stands for the key `root` of every mesh.
    """
    keys = {key: value for key, value in (overrides or {}).items() if key != "root"}

    def stage(assets: Assets) -> Document:
        return model_document(Path(path), assets, keys, turntable, _validate)

    return load_staged(path, {"root": root, **(overrides or {})}, stage, frames, turntable)


def load_staged(
    path: str | os.PathLike[str],
    overrides: Mapping[str, Any],
    stage: Callable[[Assets], Document],
    frames: Sequence[range] | None = ALL_FRAMES,
    turntable: int | None = None,
) -> Scene:
    """Loads a file as `load_scene` does. If it is a model, `stage` gives the document of its scene."""
    overrides = dict(overrides)
    assets = Assets(Path(path).parent, _root_folder(overrides.pop("root", None), path))
    source, document = (Source(path), stage(assets)) if is_model(Path(path)) else read_source(path)
    return _scene_of(Origins(source), document, assets, overrides, frames, turntable)


def make_scene(
    keys: Mapping[str, Any], folder: str | os.PathLike[str] | None = None, *, root: str | os.PathLike[str] | None = None
) -> Scene:
    """Returns a scene from the keys that a file would hold.

    Tuples and numpy arrays serve as arrays, and None as no key.

    The files that it names are relative to `folder`, or else to the working folder. Only a `folder` that is given
    counts as the scene's for the files that its models name. `root` and `SceneError` are as for `load_scene`.
    """
    if not isinstance(keys, Mapping):
        raise TypeError(f"make_scene takes a dict, not {type(keys).__name__}; load_scene takes a path")
    try:
        document = as_toml(keys)
    except ValueError as error:
        raise SceneError(f"scene: {error}") from error
    assets = Assets(None if folder is None else Path(folder), _root_folder(root, "scene"))
    return _scene_of(Origins(Source("scene")), document, assets, {}, None, None)


def _root_folder(given: object, scene: object) -> Path | None:
    try:
        return None if given is None else Assets().root(as_toml(given))
    except ValueError as error:
        raise SceneError(f"{scene}: root: {error}") from error


def _scene_of(
    origins: Origins,
    document: Document,
    assets: Assets,
    overrides: Mapping[str, Any],
    frames: Sequence[range] | None,
    turntable: int | None,
) -> Scene:
    try:
        settings = [(parse_key_path(key), value) for key, value in overrides.items()]
    except ValueError as error:
        raise SceneError(f"{origins.main.name}: {error}") from error
    problems = _override(origins, document, [each for each in settings if each[0][0] == "include"])
    own_materials = _material_names(document) | {str(path[1]) for path, _ in settings if path[:-1][:1] == ("material",)}
    document = merged(origins, document, assets)
    if turntable is not None:
        add_turntable(Path(origins.main.name), document, turntable)
    problems += _override(origins, document, [each for each in settings if each[0][0] != "include"])

    renderer = document.get("renderer", DEFAULT_RENDERER)
    if not (isinstance(renderer, str) and renderer in MODELS):
        raise origins.error([*problems, Problem(("renderer",), not_one_of(MODELS, renderer))])
    scene, found = _validate(document, renderer, assets)
    problems += found
    if not scene:
        raise origins.error(problems)
    scene = scene.having_included(_material_names(document) - own_materials)
    tables = tables_to_check(scene)
    if frames is None:
        frames = ALL_FRAMES if check_cost(scene, tables) <= _FEW_CHECKS else ()
    if isinstance(scene, RaytraceScene) and (scene.camera.fit or scene.camera.is_orthographic):
        frames = ALL_FRAMES  # `framed` reads them all
    if problems := problems + problems_at(scene, tables, frames):
        raise origins.error(problems)
    if isinstance(scene, RaytraceScene):
        try:
            scene = framed(scene)
        except ValueError as error:
            raise origins.error([Problem(("camera", error.args[0]), error.args[1])]) from error
    return scene if not tables or frames == ALL_FRAMES else scene.checked_by(_FrameCheck(origins, tables, frames))


def _material_names(document: Document) -> frozenset[str]:
    return frozenset(tables if isinstance(tables := document.get("material"), dict) else ())


def _override(origins: Origins, document: Document, settings: Sequence[tuple[KeyPath, Any]]) -> list[Problem]:
    problems = []
    for path, value in settings:
        try:
            path = assign(document, path, value)
        except ValueError as error:
            problems.append(Problem(path, str(error)))
        origins.overridden.append(path)
    return problems


@dataclass(frozen=True)
class _FrameCheck:
    """Reports a bad frame just as loading would have. It is a class so that a scene can be pickled."""

    origins: Origins
    tables: dict[KeyPath, int]
    checked: Sequence[range]

    def __call__(self, scene: Scene, frame: int) -> None:
        if any(frame in span for span in self.checked):
            return
        if problems := problems_at(scene, self.tables, [range(frame, frame + 1)]):
            raise self.origins.error(problems)


def _validate(document: dict[str, Any], renderer: str, assets: Assets) -> tuple[Scene | None, list[Problem]]:
    reader = TrackReader(document, MODELS[renderer])
    last = max((keyframes.frames[-1] for keyframes in reader.tracks.values()), default=0)
    has_length = "frames" in document
    document.setdefault("frames", last + 1)
    try:
        scene = MODELS[renderer].model_validate(document, by_name=False, context=assets)
        while assets.shrink_pictures():
            del scene  # with its pictures, before the smaller ones are read
            scene = MODELS[renderer].model_validate(document, by_name=False, context=assets)
    except ValidationError as error:
        others = [problem for problem in problems_in(error, renderer) if not reader.has_reported(problem.path)]
        return None, reader.problems + others
    if isinstance(scene, RaytraceScene) and (others := reference_problems(scene)):
        return None, reader.problems + others
    if not has_length and (frames := clip_frames(scene)) > scene.frames:
        if frames > MAX_FRAMES:
            cause = f"one pass of the clip is past the limit of {MAX_FRAMES} frames; set frames"
            return None, [*reader.problems, Problem(("frames",), cause)]
        scene = scene.changed({"frames": frames})
    scene = scene.loaded(clock_tracks(scene) | reader.tracks, assets.paths)
    if isinstance(scene, RaytraceScene) and (others := list(placement_problems(scene))):
        return None, reader.problems + others
    return scene, reader.problems
