"""From a TOML file or a model to a scene, or to a line for each mistake in the file."""

import os
import re
import tomllib
import unicodedata
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from pipelines.errors import SceneError
from pipelines.limits import MAX_FRAMES, MAX_SCENE_BYTES
from pipelines.scene.assets import Assets
from pipelines.scene.frame_checks import problems_at, tables_to_check
from pipelines.scene.framing import framed
from pipelines.scene.keys import KeyPath, assign, format_key_path, parse_key_path
from pipelines.scene.kinds import DEFAULT_RENDERER, MODELS, Scene
from pipelines.scene.lines import Lines
from pipelines.scene.model_scene import is_model, model_document
from pipelines.scene.motion import ALL_FRAMES
from pipelines.scene.playback import clip_frames, clock_tracks
from pipelines.scene.problems import Problem, not_one_of, problems_in
from pipelines.scene.raytrace import RaytraceScene
from pipelines.scene.tracks import TrackReader
from pipelines.scene.turntable import add_turntable

_FEW_CHECKS = 500  # of one table at one frame; this many take no noticeable time


def load_scene(
    path: str | os.PathLike[str],
    overrides: Mapping[str, Any] | None = None,
    *,
    frames: Sequence[range] | None = None,
    turntable: int | None = None,
) -> Scene:
    """Read and validate a scene file, and the files that it names. A model file gives a scene of that one object.

    `overrides` replaces values before validation, as in `{"camera.fov": 40, "object[0].radius": 2}`.
    Raises `SceneError`, with the file, place and cause of each mistake on a line of its own.

    `frames` are the rising ranges of frames to validate now; `Scene.at` validates any other when it is asked for.
    By default they are all those of a short animation, and none of a long one.

    `turntable` makes it that many frames of one full turn.
    """
    assets = Assets(Path(path).parent)
    if is_model(Path(path)):
        text, document = "", model_document(Path(path), assets, overrides or {}, turntable, _validate)
    else:
        text, document = _read(Path(path))
    if turntable is not None:
        add_turntable(Path(path), document, turntable)
    problems: list[Problem] = []
    overridden: list[KeyPath] = []
    for key, value in (overrides or {}).items():
        try:
            overridden.append(parse_key_path(key))
        except ValueError as error:
            raise SceneError(f"{path}: {error}") from error
        try:
            overridden[-1] = assign(document, overridden[-1], value)
        except ValueError as error:
            problems.append(Problem(overridden[-1], str(error)))

    renderer = document.get("renderer", DEFAULT_RENDERER)
    if isinstance(renderer, str) and renderer in MODELS:
        scene, found = _validate(document, renderer, assets)
        problems += found
        if scene:
            tables = tables_to_check(scene)
            if frames is None:
                frames = ALL_FRAMES if sum(tables.values()) <= _FEW_CHECKS else ()
            if isinstance(scene, RaytraceScene) and (scene.camera.fit or scene.camera.is_orthographic):
                frames = ALL_FRAMES  # `framed` reads them all
            problems += problems_at(scene, tables, frames)
            if not problems and isinstance(scene, RaytraceScene):
                try:
                    scene = framed(scene)
                except ValueError as error:
                    problems.append(Problem(("camera", error.args[0]), error.args[1]))
            if not problems:
                is_checked = not tables or frames == ALL_FRAMES
                return scene if is_checked else scene.checked_by(_FrameCheck(path, text, overridden, tables, frames))
    else:
        problems.append(Problem(("renderer",), not_one_of(MODELS, renderer)))
    raise SceneError(_report(path, problems, Lines(text), overridden))


@dataclass(frozen=True)
class _FrameCheck:
    """Reports a bad frame just as loading would have. A class, so that a scene can be pickled."""

    file: str | os.PathLike[str]
    text: str
    overridden: list[KeyPath]
    tables: dict[KeyPath, int]
    checked: Sequence[range]

    def __call__(self, scene: Scene, frame: int) -> None:
        if any(frame in span for span in self.checked):
            return
        if problems := list(problems_at(scene, self.tables, [range(frame, frame + 1)])):
            raise SceneError(_report(self.file, problems, Lines(self.text), self.overridden))


def _validate(document: dict[str, Any], renderer: str, assets: Assets) -> tuple[Scene | None, list[Problem]]:
    reader = TrackReader(document, MODELS[renderer])
    last = max((keyframes.frames[-1] for keyframes in reader.tracks.values()), default=0)
    has_length = "frames" in document
    document.setdefault("frames", last + 1)
    try:
        scene = MODELS[renderer].model_validate(document, by_name=False, context=assets)
    except ValidationError as error:
        others = [problem for problem in problems_in(error, renderer) if not reader.has_reported(problem.path)]
        return None, reader.problems + others
    if not has_length and (frames := clip_frames(scene)) > scene.frames:
        if frames > MAX_FRAMES:
            cause = f"one pass of the clip is past the limit of {MAX_FRAMES} frames; set frames"
            return None, [*reader.problems, Problem(("frames",), cause)]
        scene = scene.changed({"frames": frames})
    return scene.loaded(clock_tracks(scene) | reader.tracks, assets.paths), reader.problems


def _read(path: Path) -> tuple[str, dict[str, Any]]:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_SCENE_BYTES + 1)
        if len(content) > MAX_SCENE_BYTES:
            raise SceneError(f"{path}: larger than the {MAX_SCENE_BYTES >> 20} MiB limit for a scene file")
        text = content.decode("utf-8-sig")
    except OSError as error:
        raise SceneError(f"{path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise SceneError(f"{path}: not UTF-8 text (byte {error.start}); save it as UTF-8") from error
    try:
        document = tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise SceneError(f"{path}: not valid TOML: {error}{_lookalike(text, str(error))}") from error
    if not document:
        raise SceneError(f"{path}: the file is empty, or has only comments")
    return text, document


def _lookalike(text: str, complaint: str) -> str:
    """Names the character at a TOML error if it is not ASCII, such as a pasted curly quote or no-break space."""
    place = re.search(r"line (\d+), column (\d+)\)$", complaint)
    found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
    return "" if found.isascii() else f"; the character there is {unicodedata.name(found, repr(found))}"


def _report(file: str | os.PathLike[str], problems: list[Problem], lines: Lines, overridden: list[KeyPath]) -> str:
    """A line for each problem, in the order of the file."""
    entries = []
    for path, cause in problems:
        is_overridden = any(path[: len(other)] == other for other in overridden)
        line = None if is_overridden else lines.find(path)
        place = f"{file}:{line}" if line else file
        entries.append((line or 0, f"{place}: {format_key_path(path)}{' (overridden)' * is_overridden}: {cause}"))
    return "\n".join(entry for _, entry in sorted(entries, key=lambda entry: entry[0]))
