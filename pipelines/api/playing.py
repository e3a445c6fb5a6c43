"""A scene or a shader that plays for ever, as in the window or a ROM. Its frames are numbered without end."""

from dataclasses import dataclass

from pipelines.dither import Dither, dither_for
from pipelines.renderers import program_for, update_for
from pipelines.runtime.program import Program
from pipelines.scene import Scene
from pipelines.shaders import Shader
from pipelines.state import State, Update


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
        return source.settings.most_frames if isinstance(source, Shader) and source.update else source.frames

    def update(self, frame: int = 0) -> Update | None:
        """What takes this frame's state to the next frame's. None if there is no state."""
        if isinstance(self.source, Shader):
            return self.source.update
        return update_for(self.source, frame) if self.source.has_state else None

    def program(self, frame: int = 0, state: State | None = None) -> Program:
        if isinstance(self.source, Shader):
            return self.source.program(frame % self.period, state=state)
        return program_for(self.source, frame % self.period, state=state)

    def dither(self, frame: int = 0) -> Dither:
        source = self.source
        return source.dither if isinstance(source, Shader) else dither_for(source.at(frame % self.period))
