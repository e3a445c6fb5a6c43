"""A traced shader, and its program for each frame."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pipelines.dither import Dither, named_dither
from pipelines.runtime.finish import Finish
from pipelines.runtime.program import Plane, Program
from pipelines.shaders.mistakes import ShaderFault
from pipelines.shaders.settings import Settings
from pipelines.shaders.state import trace_update
from pipelines.shaders.tracing import FRAME_SLOT, STATE_SLOT, TIME_SLOT, trace_shader
from pipelines.state import State, Timeline, Update
from pipelines.state.update import as_inputs
from vecfix import Fix, FixError, Int32
from vecfix.graph import Loop, Node
from vecfix.lazy import cached_property

_LONG_LOOP = 1024  # passes


class Shader:
    """Traces a shader once: size, frame, time and state are run-time inputs. Raises `ShaderError`.

    With `update`, `state` is frame 0's, and `function` takes each frame's as its second argument.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        settings: Settings,
        state: Any = None,
        update: Callable[[Any, Int32], Any] | None = None,
    ) -> None:
        self.function, self.settings = function, settings
        self.size, self.frames, self.fps = settings.size, settings.frames or 1, settings.fps
        self.warnings: list[str] = []  # about its file
        self.named: set[str] = set()  # the settings that its file or an override gives
        self.update: Update | None = None
        self._slots = {"frame": range(FRAME_SLOT, FRAME_SLOT + 1), "time": range(TIME_SLOT, TIME_SLOT + 1)}
        if update:
            traced, state = trace_update(update, state, settings)
            self.update = _ShaderUpdate(**vars(traced))
            self._slots["state"] = range(STATE_SLOT, STATE_SLOT + len(traced.initial))
        self._graph, self._tables = trace_shader(function, settings, state)
        self._without_keys = self.timeline()

    @cached_property
    def is_endless(self) -> bool:
        """True if the picture changes from frame to frame, and has no set number of frames."""
        inputs = (node for node in self._graph.body.statements if isinstance(node, Node) and node.op == "input")
        reads_clock = any(node.mode.slot in (FRAME_SLOT, TIME_SLOT) for node in inputs)
        return self.settings.frames is None and (reads_clock or self.update is not None)

    def timeline(self, keys: Sequence[int] = (), engine: str = "fused") -> Timeline | None:
        update = self.update
        return None if update is None else Timeline(lambda _: update, keys, engine)

    def program(self, frame: int = 0, size: tuple[int, int] | None = None, state: State | None = None) -> Program:
        """Returns a frame's program. The default `state` is the one that it reaches if no key is ever pressed."""
        size = self.size if size is None else replace(self.settings, size=size).size
        values = [value.raw for value in (*map(Int32, size), *self.settings.clock(frame))]
        if self._without_keys:
            values += as_inputs(state or self._without_keys.state_at(frame))
        settings, inputs = self.settings, (*values, *self._tables)
        planes = (Plane("alpha", Fix, 1),) * settings.transparent
        finish = Finish(settings.transparent, is_premultiplied=settings.transparent and settings.samples > 1)
        return _ShaderProgram(self._graph, inputs, size, planes, finish, self._slots, settings.pixel_size)

    @property
    def dither(self) -> Dither:
        settings = self.settings
        return named_dither(settings.dither, settings.exposure, settings.contrast, settings.gamma, settings.palette)

    @property
    def fingerprint(self) -> str:
        """A hash of what was traced, so it covers every module and file that the function drew on."""
        update = self.update and self.update.graph.digest
        tables = [*self._tables, *((*self.update.values, *as_inputs(self.update.initial)) if self.update else ())]
        digest = hashlib.sha256(repr((self._graph.digest, update, self.settings, [*map(np.size, tables)])).encode())
        for table in tables:
            digest.update(np.ascontiguousarray(table, "<i4").data)
        return digest.hexdigest()


@dataclass(frozen=True)
class _ShaderProgram(Program):
    """Makes each fault point at the user's line."""

    def run(self, columns: range, rows: range, engine: str, out: np.ndarray | None = None) -> np.ndarray:
        try:
            if engine != "fused" and self._may_run_away():
                super().run(columns, rows, "fused")  # the same fault, in milliseconds where limbs take minutes
            return super().run(columns, rows, engine, out)
        except FixError as error:
            raise ShaderFault.of(error) from None

    def __getstate__(self) -> dict[str, Any]:
        """Pickles the state as bytes. A worker would keep an array for later frames, which have no use for it."""
        state = self.slots.get("state", ())
        values = [each.tobytes() if slot in state and each.ndim else each for slot, each in enumerate(self.values, 2)]
        return vars(self) | {"values": values}

    def __setstate__(self, fields: dict[str, Any]) -> None:
        values = (np.frombuffer(each, np.int32) if isinstance(each, bytes) else each for each in fields["values"])
        vars(self).update(fields, values=tuple(values))

    def _may_run_away(self) -> bool:
        return any(
            isinstance(loop, Loop) and loop.may_fault and loop.limit > _LONG_LOOP for loop in self.graph.body.walk()
        )


class _ShaderUpdate(Update):
    """Makes each fault point at the user's line."""

    def __call__(self, state: State, key: int, engine: str = "fused") -> State:
        try:
            return super().__call__(state, key, engine)
        except FixError as error:
            raise ShaderFault.of(error) from None
