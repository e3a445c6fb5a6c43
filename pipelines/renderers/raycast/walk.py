"""Updates the raycaster's state, so that the arrow keys walk through the map."""

import math
from collections.abc import Callable
from typing import NamedTuple

from pipelines.limits import MAX_PLACE
from pipelines.renderers.raycast.grid import Grid
from pipelines.renderers.raycast.view import Walker
from pipelines.scene import RaycastScene
from pipelines.state import key_code
from vecfix import Fix, Int32, Mask, branch, clamp, cos, for_each, kernel, maximum, minimum, radians, sin, where

ARROWS = LEFT, UP, RIGHT, DOWN = tuple(map(key_code, ("left", "up", "right", "down")))

_RADIUS = Fix(0.2)  # the walker is a square that reaches this far each way
_LONGEST_STRIDE = 0.5  # with the radius, under a cell, so a stride can meet only the next cell


class Pace(NamedTuple):
    """This is the movement in one frame."""

    stride: Fix
    strides: Int32
    turn: Fix  # degrees

    @classmethod
    def of(cls, scene: RaycastScene) -> "Pace":
        distance = scene.camera.speed / scene.fps
        strides = max(math.ceil(distance / _LONGEST_STRIDE), 1)
        return cls(Fix(distance / strides), Int32(strides), Fix(scene.camera.turn_speed / scene.fps % 360))


@kernel
def walk(walker: Walker, key: Int32, camera: Walker, pace: Pace, grid: Grid) -> Walker:
    """The first arrow key takes over from `camera`, which is where the scene itself has the camera."""

    def moved() -> Walker:
        position, heading, _ = where(walker.has_moved, walker, camera)
        turn = pace.turn * (Int32(key == LEFT) - Int32(key == RIGHT))
        position = branch((key == UP) | (key == DOWN), lambda: strode(position, radians(heading)), position)
        return Walker(position, (heading + turn) % 360, Mask(True))

    def strode(start: tuple[Fix, Fix], angle: Fix) -> tuple[Fix, Fix]:
        stride = where(key == UP, pace.stride, -pace.stride)
        dx, dy = stride * cos(angle), -stride * sin(angle)

        def one_stride(_: Int32, position: tuple[Fix, Fix]) -> tuple[Fix, Fix]:
            x, y = position
            x = _slid(x, y, dx, grid.is_wall)
            return x, _slid(y, x, dy, lambda row, column: grid.is_wall(column, row))

        return for_each(pace.strides, one_stride, start)

    return branch((key >= LEFT) & (key <= DOWN), moved, walker)


def _slid(at: Fix, beside: Fix, move: Fix, is_wall: Callable[[Int32, Int32], Mask]) -> Fix:
    """Moves along one axis, as far as the walls allow. `beside` is the other coordinate.

    Taking the axes in turn slides along a wall, and cannot cut a corner. Only a face seen from an open cell blocks the
    way, so a walker that starts against a wall, or inside one, is not stuck.
    """
    cell, is_forward = at.to_int(), move > 0
    ahead = cell + where(is_forward, 1, -1)
    reach = _RADIUS - Fix.from_raw(1)  # short of a wall that it rests against
    first, second = (
        is_wall(ahead, lane) & ~is_wall(cell, lane) for lane in ((beside - reach).to_int(), (beside + reach).to_int())
    )
    low, high = minimum(at, Fix(cell) + _RADIUS), maximum(at, Fix(cell) + 1 - _RADIUS)
    return clamp(where(first | second, clamp(at + move, low, high), at + move), -MAX_PLACE, MAX_PLACE)
