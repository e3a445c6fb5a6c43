"""Scene files and models as the inputs of a batch."""

import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipelines.assets.meshes.files import SUFFIXES, side_files
from pipelines.batch.jobs import Job, Settings, Source, output_stem
from pipelines.batch.keys import Keys
from pipelines.dither import Dither, dither_for
from pipelines.errors import PipelineError
from pipelines.files.reading import visible_files
from pipelines.files.spelling import folded
from pipelines.limits import MAX_SCENE_BYTES
from pipelines.scene import load_scene, warnings_for
from pipelines.scene.reading.includes import document_or_nothing, included_by
from pipelines.scene.staging.model_scene import is_model
from pipelines.scene.values.motion import ALL_FRAMES
from pipelines.state import Timeline, Update

if TYPE_CHECKING:
    from pipelines.runtime.program import Program

# Other tools' settings. Any other *.toml is taken for a scene, so that a mistyped one is reported and not passed over.
_NOT_SCENES = re.compile("cargo|hatch|mise|netlify|pdm|pixi|poetry|pylock|pyproject|ruff|taplo|uv")


class SceneSource(Source):
    def __init__(
        self,
        path: Path,
        overrides: Mapping[str, Any],
        frames: Sequence[range] = ALL_FRAMES,
        turntable: int | None = None,
        keys: Keys | None = None,
        engine: str = "fused",
    ) -> None:
        """Loads a scene and validates `frames`, so that a bad one is found before any is traced."""
        self._scene = scene = load_scene(path, overrides, frames=frames, turntable=turntable)
        self.size, self.frames, self.fps, self.fingerprint = scene.size, scene.frames, scene.fps, scene.fingerprint
        self.planes, self.warnings = scene.planes, warnings_for(scene, frames)
        self.palette, self.is_transparent = scene.palette, scene.transparent
        count = sum(len(range(scene.frames)[each.start : each.stop]) for each in frames)
        self._ahead = count if engine == "fused" else None
        self._timeline = Timeline(self._update_at, keys.recording.keys, engine) if keys else None
        if keys:
            keys.apply_to(self, path, scene.has_state, overrides)

    def picture(self, frame: int, planes: Collection[str]) -> "Program":
        from pipelines.renderers import program_for

        state = self._timeline.state_at(frame) if self._timeline else None
        return program_for(self._scene, frame % self._scene.frames, planes, state, ahead=self._ahead)

    def dither(self, frame: int) -> Dither:
        return dither_for(self._scene.at(frame % self._scene.frames))

    def _update_at(self, frame: int) -> Update:
        from pipelines.renderers import update_for

        return update_for(self._scene, frame)


def find_scenes(path: Path) -> list[Path]:
    """Returns a file itself, or each scene under a folder that no other there includes, or else each model there."""
    try:
        if not path.is_dir():
            if path.suffix.lower() == ".py":
                raise PipelineError(f"{path}: a Python file is not a scene; run a shader with `vecfix shade`")
            return [path]
        files = sorted(visible_files(path, strict=True))
    except OSError as error:
        raise PipelineError(f"{error.filename}: {error.strerror}") from error
    if scenes := list(filter(_is_scene_file, files)):
        return _outermost(scenes)
    # Kits come in several formats. One that is not read gets its message only if there is nothing else.
    if models := [file for file in files if file.suffix.lower() in SUFFIXES] or list(filter(is_model, files))[:1]:
        return models
    raise PipelineError(f"{path}: no *.toml scenes or models in this folder")


def _outermost(files: list[Path]) -> list[Path]:
    """Drops the files that others include. Those that include each other stay, so that their loop is reported."""
    included = {
        os.path.realpath(file): {os.path.realpath(each) for each, _ in included_by(file, document_or_nothing(file))}
        for file in files
        if _may_include(file)
    }
    inner = {each for file, found in included.items() for each in found if file not in included.get(each, ())}
    return [file for file in files if os.path.realpath(file) not in inner]


def _may_include(file: Path) -> bool:
    """True if a file holds the word "include". The test spares most files the parser."""
    with suppress(OSError):
        return file.is_file() and file.stat().st_size <= MAX_SCENE_BYTES and b"include" in file.read_bytes()
    return False


def scene_jobs(
    path: Path, settings: Settings, overrides: Mapping[str, Any], turntable: int | None = None, keys: Keys | None = None
) -> list[Job]:
    """Returns one job for each scene, with the sub-folders of a folder mirrored in the output folder.

    Models that differ only in their format, as a kit's do, get it in their names.
    """
    stems = {file: output_stem(file, path, settings.output) for file in find_scenes(path)}
    uses = Counter(map(folded, stems.values()))
    return [
        Job(
            file,
            stem.with_name(f"{stem.name}-{file.suffix[1:]}") if uses[folded(stem)] > 1 and is_model(file) else stem,
            partial(SceneSource, file, overrides, settings.frames or ALL_FRAMES, turntable, keys, settings.engine),
            (*_files_named_in(file, overrides), *([keys.path] if keys else [])),
        )
        for file, stem in stems.items()
    ]


@contextmanager
def finding_assets(path: Path, overrides: Mapping[str, Any]) -> Iterator[list[Path]]:
    """Gives a list, which ends up holding the files that a scene or shader loaded in the block reads or names."""
    from pipelines.shaders.inputs import files_opened

    with files_opened() as assets:
        yield assets
    assets += _files_named_in(path, overrides)


def _is_scene_file(file: Path) -> bool:
    return file.suffix.lower() == ".toml" and not _NOT_SCENES.fullmatch(file.stem.lower())


def _files_named_in(path: Path, overrides: Mapping[str, Any]) -> tuple[Path, ...]:
    """Finds a scene's assets without validating it, so that all are protected before the first job writes."""
    of_look = getattr(overrides.get("look"), "files", ())
    try:
        own = [(path, each) for each in ({} if is_model(path) else document_or_nothing(path), dict(overrides))]
        documents = [*own, *(each for pair in own for each in included_by(*pair))]
        named = {file.parent / text for file, document in documents for text in _strings(document)}
        files = list(filter(os.path.isfile, named))
        roots = [Path(str(overrides["root"]))] if "root" in overrides else filter(os.path.isdir, named)
        folders = {*(file.parent for file, _ in documents), *roots}
        return (*of_look, *files, *(beside for file in (path, *files) for beside in side_files(file, folders)))
    except (OSError, ValueError, RecursionError):
        return of_look  # loading the scene will say what is wrong


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)
