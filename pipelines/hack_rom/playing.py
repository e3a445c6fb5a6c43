"""Traces what changes between the frames of a ROM that plays: the state, the clock, and any keyframed values."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from fractions import Fraction
from typing import Any

import numpy as np

from hack_target.errors import HackError
from pipelines.api.playing import Playable
from pipelines.hack_rom.raster_loop import RasterLoop
from pipelines.renderers.raycast import layered_program
from pipelines.scene import RaycastScene
from pipelines.shaders import Shader
from pipelines.state.update import as_inputs
from vecfix import Int32, gather, product, where
from vecfix.primitives import ONE
from vecfix.splicing import splice

_MOST_KEYFRAMED = 2048  # frames; a value's table for any more would fill half the RAM


class Driver:
    """Traces the step from frame to frame. Raises `HackError` for what a ROM cannot play."""

    def __init__(self, playable: Playable) -> None:
        source, self._period = playable.source, playable.period
        if not isinstance(source, Shader) and not playable.has_state:
            raise HackError(f"--play takes a raycast scene or a shader, and this is a {source.renderer} scene")
        count = 1 if isinstance(source, Shader) or not source.tracks else self._period
        if count > _MOST_KEYFRAMED:
            raise HackError(f"a ROM has no room for the keyframed values of {count:,} frames; lower `frames`")
        self.program, self.dither, self._fps = playable.program(), playable.dither(), source.fps
        self.layers = len(source.sprites) if isinstance(source, RaycastScene) else 0
        if isinstance(source, RaycastScene) and source.sprites:
            self._programs = [layered_program(source.at(frame)) for frame in range(count)]
            self.program = replace(self._programs[0], finish=self.program.finish)
        else:
            self._programs = [playable.program(frame) for frame in range(count)]
        self._updates = [update for frame in range(count) if (update := playable.update(frame))]
        layouts = {(each.graph, each.pixel_size, playable.dither(frame)) for frame, each in enumerate(self._programs)}
        if len(layouts) > 1:
            raise HackError("a ROM cannot play keyframes of exposure, contrast or gamma")

    def trace(self, raster: RasterLoop, layer: Int32 | None = None) -> list[Int32]:
        """Gives `raster` its state and its update. Returns the inputs of the program after the first two."""
        frame, *state = map(raster.state, as_inputs([0, *(self._updates[0].initial if self._updates else ())]))
        slots = self.program.slots
        given = dict(zip(slots.get("state", ()), state, strict=True))
        number = frame.within(0, self._period - 1)
        if layer is not None:
            given[slots["layer"][0]] = layer
        if "frame" in slots:
            given |= {slots["frame"][0]: number << 16, slots["time"][0]: _time(number, self._fps)}

        def update(key: Int32) -> list[Int32]:
            following = [where(number == self._period - 1, Int32(0), number + 1).within(0, self._period - 1)]
            if self._updates:
                values = [_by_frame(each, number) for each in _transposed(each.values for each in self._updates)]
                following += splice(self._updates[0].graph, [*state, key, *values])
            return following

        raster.animate(update)
        columns = enumerate(_transposed(each.values for each in self._programs), start=2)
        return [given[slot] if slot in given else _by_frame(each, number) for slot, each in columns]


def _transposed(rows: Iterable[Sequence[np.ndarray]]) -> Iterable[Sequence[np.ndarray]]:
    return zip(*rows, strict=True)


def _by_frame(values: Sequence[np.ndarray], frame: Int32) -> Any:
    """Returns this frame's value of an input that is given for each frame."""
    if all(each is values[0] or np.array_equal(each, values[0]) for each in values):
        return Int32.adopt(values[0])
    if values[0].ndim:
        raise HackError("a ROM cannot play keyframes of a wall's, floor's or ceiling's color, or of a sprite")
    return gather(Int32.adopt(np.array(values)), frame)


def _time(frame: Int32, fps: float) -> Int32:
    """Returns the raw value of `pixel.time`."""
    whole, part = divmod((ONE / Fraction(str(fps))).limit_denominator(1 << 30), 1)
    divisor = Int32(part.denominator)
    total = product(frame * whole, divisor) + product(frame, Int32(part.numerator))
    return total.over(divisor, rounding="nearest").steps
