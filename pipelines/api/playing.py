"""A scene or a shader that plays for ever, as in the window or a ROM. Its frames are numbered without end."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from pipelines.dither import Dither, dither_for
from pipelines.renderers import program_for, update_for
from pipelines.runtime.program import Program
from pipelines.scene import RaycastScene, Scene
from pipelines.shaders import Shader
from pipelines.state import State, Timeline, Update


@dataclass(frozen=True)
class Playable:
    source: Scene | Shader

    @property
    def has_state(self) -> bool:
        return self.source.update is not None if isinstance(self.source, Shader) else self.source.has_state

    @property
    def period(self) -> int:
        """After this many frames, the frame number and the time start again from 0. The state goes on."""
        source = self.source
        if isinstance(source, Shader) and (source.update or source.is_endless):
            return source.settings.most_frames
        return source.frames

    def update(self, frame: int = 0) -> Update | None:
        """Returns the update from this frame's state to the next frame's, or None if there is no state."""
        if isinstance(self.source, Shader):
            return self.source.update
        return update_for(self.source, frame) if self.source.has_state else None

    def timeline(self, keys: Sequence[int] = ()) -> Timeline | None:
        if isinstance(self.source, Shader):
            return self.source.timeline(keys)
        return Timeline(partial(update_for, self.source), keys) if self.has_state else None

    def updates_as(self, other: "Playable") -> bool:
        """True if the same keys are sure to give both the same states."""
        return self._rules() == other._rules()

    def _rules(self) -> object:
        source = self.source
        if isinstance(source, RaycastScene):
            tracks = {path: track for path, track in source.tracks.items() if path[0] == "camera"}
            return source.map, source.camera, tracks, source.fps, source.frames
        update = self.update()
        return update and (update.graph, update.initial, [value.tobytes() for value in update.values])

    def program(self, frame: int = 0, state: State | None = None, *, ahead: int | None = None) -> Program:
        if isinstance(self.source, Shader):
            return self.source.program(frame % self.period, state=state)
        return program_for(self.source, frame % self.period, state=state, ahead=ahead)

    def dither(self, frame: int = 0) -> Dither:
        source = self.source
        return source.dither if isinstance(source, Shader) else dither_for(source.at(frame % self.period))
