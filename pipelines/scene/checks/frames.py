"""Validating the frames between keyframes. A value that only has to stay in a range is checked at its keyframes."""

from collections.abc import Iterator, Sequence

from pydantic import AfterValidator, ValidationError

from pipelines.scene.checks.placement import placement_problems
from pipelines.scene.reading.problems import Problem, cause_of
from pipelines.scene.tables.base import BaseScene
from pipelines.scene.tables.expansion import moving_places
from pipelines.scene.tables.raytrace import RaytraceScene
from pipelines.scene.values import TomlTable
from pipelines.scene.values.keys import KeyPath
from pipelines.scene.values.motion import Motion, at_frame, distinct_frames, field_path, follow, keyed_frames


def tables_to_check(scene: BaseScene) -> dict[KeyPath, int]:
    """Returns the path of each table that could be invalid between keyframes, and the last frame in which it moves.

    The empty path stands for where groups, instances and repeats put their shapes.
    """
    fields = (
        path for path in map(field_path, scene.tracks) if _needs_frame_check(follow(scene, path[:-1]), str(path[-1]))
    )
    root, paths = scene.motion, dict.fromkeys(path[:-1] for path in fields)
    motions = {path: follow(root, path) for path in paths}
    if scene.inherits_keys and moving_places(scene.tracks):
        motions[()] = _object_motion(scene)
    return {path: min(scene.frames - 1, max(keyed_frames(motion))) for path, motion in motions.items()}


def check_cost(scene: BaseScene, tables: dict[KeyPath, int]) -> int:
    """Returns the cost of all frames, counted in checks of one table at one frame."""
    shapes = len(scene.shapes) if () in tables and isinstance(scene, RaytraceScene) else 1
    return sum(last * (1 if path else shapes) for path, last in tables.items())


def problems_at(scene: BaseScene, tables: dict[KeyPath, int], spans: Sequence[range]) -> list[Problem]:
    """Returns the first bad frame of each table, among these frames. Only valid tables are expanded."""
    problems = list(_table_problems(scene, {path: last for path, last in tables.items() if path}, spans))
    if problems or () not in tables:
        return problems
    return _placement_problems(scene, distinct_frames(spans, tables[()], scene.frames))


def _table_problems(scene: BaseScene, tables: dict[KeyPath, int], spans: Sequence[range]) -> Iterator[Problem]:
    root = scene.motion
    for path, last in tables.items():
        table, motion = follow(scene, path), follow(root, path)
        for frame in distinct_frames(spans, last, scene.frames):
            try:
                still = at_frame(table, motion, frame)
                type(table).model_validate({name: getattr(still, name) for name in still.model_fields_set})
            except ValidationError as error:
                for details in error.errors():
                    yield Problem(file_path(scene, (*path, *details["loc"])), f"at frame {frame}: {cause_of(details)}")
                break


def _placement_problems(scene: BaseScene, frames: Iterator[int]) -> list[Problem]:
    for frame in frames:
        if problems := list(placement_problems(at_frame(scene, _object_motion(scene), frame))):
            return [Problem(path, f"at frame {frame}: {cause}") for path, cause in problems]
    return []


def _object_motion(scene: BaseScene) -> dict[str, Motion]:
    return {name: each for name, each in scene.motion.items() if name in ("objects", "parts")}


def _needs_frame_check(table: TomlTable, name: str) -> bool:
    rules = type(table).model_fields[name].metadata
    is_vector = isinstance(getattr(table, name), tuple)
    return name in table.related_keys or (is_vector and any(isinstance(rule, AfterValidator) for rule in rules))


def file_path(scene: BaseScene, path: KeyPath) -> KeyPath:
    """Converts a path of field names to the keys that a file has."""
    holders = (follow(scene, path[:depth]) for depth in range(len(path)))
    return tuple(
        type(holder).model_fields[str(step)].alias or step if isinstance(holder, TomlTable) else step
        for holder, step in zip(holders, path, strict=True)
    )
