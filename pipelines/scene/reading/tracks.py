"""Finding and validating the keyframes in a scene's document, and making those that play its models' clips."""

import re
from functools import lru_cache
from typing import Any

import numpy as np
from pydantic import TypeAdapter, ValidationError

from pipelines.assets.meshes.clips import Clip
from pipelines.assets.meshes.playlists import ClipSequence
from pipelines.limits import MAX_FRAMES
from pipelines.scene.reading.fields import Key, item_annotations, keys_of, types_of
from pipelines.scene.reading.problems import Problem, cause_of, not_one_of
from pipelines.scene.tables.base import BaseScene
from pipelines.scene.tables.objects import meshes_in
from pipelines.scene.values import TomlTable
from pipelines.scene.values.keys import KeyPath
from pipelines.scene.values.motion import EASES, Cues, Keyframes
from pipelines.scene.values.splines import handles_of


class TrackReader:
    """Takes the keyframes out of a document and leaves their values at frame 0, for the model to validate as a still.

    A `place` is a key path in the file, and a `path` is the same in field names.
    """

    def __init__(self, document: dict[str, Any], model: type[TomlTable]) -> None:
        self.tracks: dict[KeyPath, Keyframes] = {}
        self.problems: list[Problem] = []
        self._faulty: set[KeyPath] = set()
        is_timed = _is_valid(keys_of(model)["fps"].annotation, document.get("fps"))
        self._fps: float = document["fps"] if is_timed else model.model_fields["fps"].default
        self._read_table(document, model, (), ())

    def has_reported(self, place: KeyPath) -> bool:
        """Tells whether a place is inside faulty keyframes.

        They stay in the document, so the model reports them again.
        """
        return any(place[:depth] in self._faulty for depth in range(1, len(place) + 1))

    def _read_table(self, table: dict[str, Any], model: type[TomlTable], place: KeyPath, path: KeyPath) -> None:
        keys = keys_of(model)
        for word, value in table.items():
            if word in keys and isinstance(value, dict | list):
                key = keys[word]
                table[word] = self._read(value, key, key.annotation, (*place, word), (*path, key.name))

    def _read(self, value: Any, key: Key, annotation: Any, place: KeyPath, path: KeyPath) -> Any:
        if isinstance(value, list):
            items = item_annotations(annotation)
            for index, item in enumerate(value if key.tables else value[: len(items)]):
                if isinstance(item, dict | list):
                    inner = items[index] if items else None
                    value[index] = self._read(item, key, inner, (*place, index), (*path, index))
        elif key.is_named and annotation is not None:
            for name, item in value.items():
                if isinstance(item, dict):
                    self._read(item, key, None, (*place, name), (*path, name))
        elif key.takes_cues:
            if "ease" in value:
                self.problems.append(Problem((*place, "ease"), "clips have no ease; blend sets their cross-fade"))
            elif keyframes := self._keyframes(value, Any, place):
                return Cues(keyframes.frames, keyframes.values, self._fps)
            self._faulty.add(place)
        elif key.can_move:
            if keyframes := self._keyframes(value, annotation, place):
                self.tracks[path] = keyframes
                return keyframes.at(0)
            self._faulty.add(place)
        elif value and all(str(word).isdigit() or word == "ease" for word in value):
            why = "only its numbers and vectors can" if key.tables else "it is the same for the whole animation"
            self.problems.append(Problem(place, f"cannot have keyframes; {why}"))
            self._faulty.add(place)
        elif model := key.tables[0] if len(key.tables) == 1 else types_of(key.tables).get(str(value.get("type"))):
            self._read_table(value, model, place, path)
        return value

    def _keyframes(self, table: dict[Any, Any], annotation: Any, place: KeyPath) -> Keyframes | None:
        known = len(self.problems)
        ease = table.get("ease", "linear")
        if not isinstance(ease, str) or ease not in EASES:
            self.problems.append(Problem((*place, "ease"), not_one_of(EASES, ease)))
        if not table.keys() - {"ease"}:
            self.problems.append(Problem(place, "has no keyframes; write them by frame, as in { 0 = 1, 24 = 2 }"))
        values: dict[int, Any] = {}
        cuts = []
        for word, value in ((str(word), value) for word, value in table.items() if word != "ease"):
            if cause := _fault_in_keyframe(word, value, values):
                self.problems.append(Problem((*place, word), cause))
                continue
            if isinstance(value, dict):
                value = value["cut"]
                cuts.append(int(word))
            try:
                values[int(word)] = _adapter(annotation).validate_python(value)
            except ValidationError as error:
                self.problems += (Problem((*place, word, *each["loc"]), cause_of(each)) for each in error.errors())
        if self.problems[known:]:
            return None
        frames = tuple(sorted(values))
        keyframes = Keyframes(frames, tuple(values[frame] for frame in frames), ease, tuple(sorted(cuts)))
        if ease != "spline" or isinstance(keyframes.values[0], bool):
            return keyframes
        is_size = "scale" in place[-2:] and np.min(keyframes.values) > 0  # To overshoot 0 would mirror the object.

        def is_valid(value: Any) -> bool:
            return _is_valid(annotation, value) and not (is_size and np.min(value) <= 0)

        return keyframes._replace(handles=handles_of(frames, keyframes.values, {*cuts}, is_valid))


def _fault_in_keyframe(word: str, value: Any, earlier: dict[int, Any]) -> str | None:
    if not re.fullmatch("[0-9]+", word):
        return "unknown key; a table here holds keyframes, whose keys are frame numbers from 0, and ease"
    if len(word) > 20 or int(word) > MAX_FRAMES:
        return f"is past the limit of {MAX_FRAMES} frames"
    if int(word) in earlier:
        return f"frame {int(word)} is given twice"
    if isinstance(value, dict) and value.keys() != {"cut"}:  # which is also how TOML reads `1.5 = 2`
        return "a keyframe is a whole frame number with a plain number or vector, as in 24 = 1.5 or 24 = { cut = 1.5 }"
    return None


def _is_valid(annotation: Any, value: Any) -> bool:
    try:
        _adapter(annotation).validate_python(value)
    except ValidationError:
        return False
    return True


@lru_cache(maxsize=256)
def _adapter(annotation: Any) -> TypeAdapter[Any]:
    return TypeAdapter(annotation)


_LAST = 1 << MAX_FRAMES.bit_length()  # a power of two, so that a frame's time does not depend on it


def clip_frames(scene: BaseScene) -> int:
    """Returns the frames in one pass of the longest clip that is played."""
    return max((clip.frames(scene.fps) for clip in _playing(scene).values()), default=1)


def clock_tracks(scene: BaseScene) -> dict[KeyPath, Keyframes]:
    """Returns keyframes that make each playing mesh's `time` frame / fps."""
    clock = Keyframes((0, _LAST), (0.0, _LAST / scene.fps))
    return {(*path, "time"): clock for path in _playing(scene)} if scene.frames > 1 else {}


def _playing(scene: BaseScene) -> dict[KeyPath, Clip | ClipSequence]:
    meshes = meshes_in(getattr(scene, "objects", ()), getattr(scene, "parts", {}))
    return {path: each.clip for path, each in meshes if each.clip and "time" not in each.model_fields_set}
