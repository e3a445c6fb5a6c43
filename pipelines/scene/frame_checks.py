"""Validating the frames between keyframes. A value that only has to stay in a range is checked at its keyframes."""

from collections.abc import Iterator, Sequence

from pydantic import AfterValidator, ValidationError

from pipelines.scene.base import BaseScene
from pipelines.scene.keys import KeyPath
from pipelines.scene.motion import at_frame, distinct_frames, field_path, follow, keyed_frames
from pipelines.scene.problems import Problem, cause_of
from pipelines.scene.values import TomlTable


def tables_to_check(scene: BaseScene) -> dict[KeyPath, int]:
    """The path of each table that could be invalid between keyframes, and the last frame in which it moves."""
    fields = (
        path for path in map(field_path, scene.tracks) if _needs_frame_check(follow(scene, path[:-1]), str(path[-1]))
    )
    root, paths = scene.motion, dict.fromkeys(path[:-1] for path in fields)
    return {path: min(scene.frames - 1, max(keyed_frames(follow(root, path)))) for path in paths}


def problems_at(scene: BaseScene, tables: dict[KeyPath, int], spans: Sequence[range]) -> Iterator[Problem]:
    """The first bad frame of each table, among these frames."""
    root = scene.motion
    for path, last in tables.items():
        table, motion = follow(scene, path), follow(root, path)
        for frame in distinct_frames(spans, last, scene.frames):
            try:
                still = at_frame(table, motion, frame)
                type(table).model_validate({name: getattr(still, name) for name in still.model_fields_set})
            except ValidationError as error:
                for details in error.errors():
                    yield Problem(_file_path(scene, (*path, *details["loc"])), f"at frame {frame}: {cause_of(details)}")
                break


def _needs_frame_check(table: TomlTable, name: str) -> bool:
    rules = type(table).model_fields[name].metadata
    is_vector = isinstance(getattr(table, name), tuple)
    return name in table.related_keys or (is_vector and any(isinstance(rule, AfterValidator) for rule in rules))


def _file_path(scene: BaseScene, path: KeyPath) -> KeyPath:
    return tuple(
        step if isinstance(step, int) else type(follow(scene, path[:depth])).model_fields[step].alias or step
        for depth, step in enumerate(path)
    )
