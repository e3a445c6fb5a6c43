"""A traced shader, and its program for each frame."""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pipelines.dither import Dither, named_dither
from pipelines.limits import MAX_SHADER_PASSES
from pipelines.runtime.finish import Finish
from pipelines.runtime.program import Plane, Program
from pipelines.shaders.mistakes import ShaderFault
from pipelines.shaders.pixel import Pixel
from pipelines.shaders.settings import Settings
from pipelines.shaders.tracing import CappedLoop, trace_shader
from vecfix import Fix, FixError, Int32
from vecfix.graph import Loop

_LONG_LOOP = 1024  # passes


class Shader:
    """The function is traced once, here: size, frame and time are run-time inputs. Raises `ShaderError`."""

    def __init__(self, function: Callable[[Pixel], Any], settings: Settings) -> None:
        self.function, self.settings = function, settings
        self.size, self.frames, self.fps = settings.size, settings.frames, settings.fps
        self._graph, self._tables = trace_shader(function, settings.transparent)

    def program(self, frame: int = 0, size: tuple[int, int] | None = None) -> Program:
        size = self.size if size is None else replace(self.settings, size=size).size
        values = *map(Int32, size), *self.settings.clock(frame)
        planes, finish = (Plane("alpha", Fix, 1),) * self.settings.transparent, Finish(self.settings.transparent)
        return _ShaderProgram(self._graph, (*(value.raw for value in values), *self._tables), size, planes, finish)

    @property
    def dither(self) -> Dither:
        settings = self.settings
        return named_dither(settings.dither, settings.exposure, settings.contrast, settings.gamma, settings.palette)

    @property
    def fingerprint(self) -> str:
        """A hash of what was traced, so it covers every module and file that the function drew on."""
        digest = hashlib.sha256(repr((self._graph.digest, self.settings, [*map(len, self._tables)])).encode())
        for table in self._tables:
            digest.update(np.ascontiguousarray(table, "<i4").data)
        return digest.hexdigest()


@dataclass(frozen=True)
class _ShaderProgram(Program):
    """Its faults point at the user's line."""

    def run(self, columns: range, rows: range, engine: str, out: np.ndarray | None = None) -> np.ndarray:
        try:
            if engine != "fused" and self._may_run_away():
                super().run(columns, rows, "fused")  # the same fault, in milliseconds where limbs take minutes
            return super().run(columns, rows, engine, out)
        except FixError as error:
            reason = error.reason
            if isinstance(error.source, CappedLoop):
                reason = (
                    f"still running after {MAX_SHADER_PASSES} passes, the limit for any loop in a shader; "
                    "make its condition turn false, or write a smaller limit=n with on_limit='stop'"
                )
            raise ShaderFault(reason, error.source, error.element, error.place) from None

    def _may_run_away(self) -> bool:
        return any(
            isinstance(loop, Loop) and loop.may_fault and loop.limit > _LONG_LOOP for loop in self.graph.body.walk()
        )
