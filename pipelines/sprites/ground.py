"""Two steps of a sprite's finish that know where the ground is: a tile's seamless edges, and the shadow."""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.luminance import WHITE
from pipelines.image.filters import split
from pipelines.image.finishing import dilated
from pipelines.memo import Memo
from pipelines.renderers import program_for
from pipelines.runtime.finish import Step
from pipelines.runtime.program import Plane, Program
from pipelines.scene import RaytraceScene
from pipelines.scene.tables import shapes
from pipelines.scene.tables.lights import DirectionalLight
from pipelines.sprites.measures import Square
from pipelines.sprites.stage import Stage
from pipelines.sprites.views import Cell
from vecfix.primitives import MAX

_Mask = NDArray[np.bool_]
_CONTINUED = 8  # pixels, which is further than a built-in look sees
_NEIGHBOURS: tuple[tuple[Any, Any], ...] = (np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1])


class TileEdges(NamedTuple):
    """A tile's ground is drawn as if it went on past its edges, so that it has no line where it meets the next.

    What stands on it keeps its lines. Lengths are in pixels, from the middle of the ground.
    """

    corner: tuple[float, ...]  # where the first pixel's ray starts
    axes: tuple[tuple[float, ...], ...]  # the steps for a column, a row and a raw step of depth
    half_side: float
    line: int  # how far a line can lie outside a shape

    @classmethod
    def of(cls, stage: Stage, square: Square, direction: int, cell: Cell, line: int) -> "TileEdges":
        right, up, forward = np.array(stage.views.axes(direction))
        middle = np.array([square.center[0], square.top, square.center[1]])
        corner = (
            right * (0.5 - cell.pivot[0]) - up * (0.5 - cell.pivot[1]) - (forward * cell.front + middle) * cell.scale
        )
        axes = right, -up, forward * (cell.scale / stage.unit / WHITE)
        return cls(tuple(corner), tuple(map(tuple, axes)), square.side * cell.scale / 2, line)

    def joined(self, program: Program) -> Program:
        """The program must have the plane `depth`."""
        finish = program.finish
        look = finish.look and partial(self._look, finish.look)
        outline = finish.outline and partial(self._outline, finish.outline)
        return replace(program, finish=finish._replace(look=look, outline=outline))

    def _look(self, step: Step, traced: NDArray[np.int32], planes: Sequence[Plane], engine: str) -> Any:
        is_hit, is_top, is_near_raised, continued = self._parts(traced, planes)
        drawn: Any = np.where(is_top[..., None], step(continued, planes, engine), step(traced, planes, engine))
        drawn[~is_hit & ~is_near_raised, -1] = 0
        return drawn

    def _outline(self, step: Step, traced: NDArray[np.int32], planes: Sequence[Plane], engine: str) -> Any:
        is_hit, is_top, is_near_raised, continued = self._parts(traced, planes)
        lines = step(traced, planes, engine)
        elsewhere = lines.mask & (is_hit | is_near_raised)
        return lines._replace(mask=np.where(is_top, step(continued, planes, engine).mask, elsewhere))

    def _parts(self, traced: NDArray[np.int32], planes: Sequence[Plane]) -> tuple[_Mask, _Mask, _Mask, Any]:
        """Returns what is hit, the ground's top, what is at or beside anything higher, and the continued planes."""
        depth = split(traced, planes)["depth"].raw
        rows, columns = np.indices(depth.shape)
        x, y, z = (
            start + columns * a + rows * b + depth * c for start, a, b, c in zip(self.corner, *self.axes, strict=True)
        )
        is_hit = depth < MAX
        is_raised, is_side = is_hit & (y > 0.5), np.maximum(abs(x), abs(z)) > self.half_side - 1 / 16
        is_top = is_hit & ~is_raised & ~is_side
        source: NDArray[np.intp] = rows * depth.shape[1] + columns
        is_filled = is_top.copy()
        for pair in _NEIGHBOURS * _CONTINUED:
            for one, other in pair, pair[::-1]:
                takes = is_filled[other] & ~is_filled[one] & ~is_raised[one]
                source[one][takes] = source[other][takes]
                is_filled[one] |= takes
        return is_hit, is_top, dilated(is_raised, self.line), traced.reshape(depth.size, -1)[source]


class Shadows:
    """Finds the shadow in a picture of its own, with a white ground and one light."""

    def __init__(self, stage: Stage, ground: float) -> None:
        self._stage, self._scene = stage, RaytraceScene(bounces=0)
        self._memos = [Memo(self._scene.memo) for _ in range(stage.views.directions)]
        self._ground = shapes.Plane(point=(0, ground * stage.unit, 0), normal=(0, 1, 0), color=(1, 1, 1))

    def added(self, program: Program, view: RaytraceScene, direction: int, ahead: int | None) -> Program:
        way = self._stage.sunlight(direction)
        sun = DirectionalLight.model_construct(direction=way, intensity=(math.pi / -way[1],) * 3)
        keys = {name: getattr(view, name) for name in ("size", "parts", "materials")}
        scene = self._scene.changed({**keys, "objects": (self._ground, *view.objects), "lights": (sun,)})
        scene = scene.seen_by(view.camera, self._memos[direction])
        shadow = partial(_shadow, program_for(scene, 0, ["object"], ahead=ahead))
        return replace(program, finish=program.finish._replace(shadow=shadow))


def _shadow(program: Program, _traced: Any, _planes: Any, engine: str) -> _Mask:
    """Returns every other pixel of the shadow, which darkens any ground by half with one bit of alpha."""
    width, height = program.size
    planes = split(program.run(range(width), range(height), engine), program.planes)
    is_dark = np.atleast_3d(planes["light"].raw).max(2) < WHITE // 2
    return is_dark & (planes["object"].raw == 0) & (np.indices((height, width)).sum(0) % 2 == 0)
