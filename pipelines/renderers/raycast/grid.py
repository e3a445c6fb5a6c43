"""Follows a ray from cell to cell until it meets a wall, by the DDA of Amanatides and Woo, with no rounding."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipelines.limits import MAX_MAP_SIDE, MAX_PLACE
from pipelines.renderers.raycast.view import DIRECTION_SCALE
from vecfix import Fix, Int32, Mask, Table, add, branch, clamp, fract, loop, maximum, product, sub, where
from vecfix.numbers import LARGEST
from vecfix.tables import Between

_MAX_STEPS = 2 * (MAX_PLACE + MAX_MAP_SIDE + 2)
_OUTSIDE = -1
_DIRECTION_BITS = 15 + DIRECTION_SCALE.bit_length()


class Hit(NamedTuple):
    wall: Int32  # which kind, from 1; 0 if the ray left the map
    depth: Fix
    u: Int32  # the texture coordinate, from 0 at the face's left edge to 65535 at its right
    is_side: Mask  # the face looks up or down the map
    cosine: Fix  # the component of the ray's direction along the face's normal


class _Dda(NamedTuple):
    """This is a ray's place in the table of cells, whose first column and row are the border."""

    x: Int32
    y: Int32
    decision: Fix  # the DDA's decision variable: negative if the next step is in x
    is_side: Mask
    cell: Int32


class Grid(NamedTuple):
    cells: Table[Int32]  # kinds of wall, and 0 for floor, in a border that stands for all that lies outside
    width: Int32
    height: Int32

    @classmethod
    def of(cls, rows: Sequence[str], symbols: Sequence[str]) -> "Grid":
        kinds = {symbol: kind for kind, symbol in enumerate(symbols, start=1)}
        cells = np.pad([[kinds.get(symbol, 0) for symbol in row] for row in rows], 1, constant_values=_OUTSIDE)
        table = Table.of(Int32(cells.reshape(-1)), Between(_OUTSIDE, 1 << 15))
        return cls(table, Int32(len(rows[0])), Int32(len(rows)))

    def cast(self, origin: tuple[Fix, Fix], direction: tuple[Fix, Fix]) -> Hit:
        """Finds the first face that the ray meets from an open cell. It crosses one line a step, so no corner leaks."""
        (x, y), (dx, dy) = origin, direction
        end = self._walk(origin, direction)
        column, row, found = end.x - 1, end.y - 1, end.cell > 0
        line, at, inward, beside, sideways = where(end.is_side, (row, y, dy, x, dx), (column, x, dx, y, dy))
        gap, speed = abs(Fix(line) + where(inward < 0, Fix(1), 0) - at), maximum(abs(inward), Fix.from_raw(1))
        offset = beside - Fix(where(end.is_side, column, row))
        depth = product(gap, DIRECTION_SCALE).over(speed, saturate=True)
        travel = product(depth, sideways).narrow(_DIRECTION_BITS, rounding="floor", overflow="wrap")
        u = clamp(add(offset, travel, overflow="wrap").steps, 0, 0xFFFF)
        return Hit(
            wall=maximum(end.cell, 0),
            depth=where(found, depth, LARGEST),
            u=where((inward < 0) ^ end.is_side, 0xFFFF - u, u),
            is_side=end.is_side,
            cosine=speed / DIRECTION_SCALE,
        )

    def is_wall(self, x: Int32, y: Int32) -> Mask:
        return self._at(x + 1, y + 1) > 0

    def _walk(self, origin: tuple[Fix, Fix], direction: tuple[Fix, Fix]) -> _Dda:
        """Ends in the wall that the ray meets, or outside the map."""
        (x, y), (dx, dy) = (each.to_int() + 1 for each in origin), direction
        step_x, step_y = (where(each < 0, Int32(-1), 1) for each in direction)
        gap_x, gap_y = (where(d < 0, fract(at), 1 - fract(at)) for at, d in zip(origin, direction, strict=True))
        last_x, last_y = ((1 << (side + 1).bit_length()) - 1 for side in (self.width, self.height))
        run, rise = abs(dx), abs(dy)
        decision = (product(gap_x, rise) - product(gap_y, run)).narrow(rounding="floor")

        def approaches(state: tuple[_Dda, Mask]) -> Mask:
            dda, found = state
            return (dda.cell != 0) & ~(found | _has_left(dda.x, dx, self.width) | _has_left(dda.y, dy, self.height))

        def approach(state: tuple[_Dda, Mask]) -> tuple[_Dda, Mask]:
            """Takes a step from outside the map or inside a wall."""
            dda, is_side = state[0], state[0].decision >= 0
            x, y = dda.x + where(is_side, 0, step_x), dda.y + where(is_side, step_y, 0)
            cell = self._at(x, y)
            return _Dda(x, y, dda.decision + where(is_side, -run, rise), is_side, cell), (cell > 0) & (dda.cell < 0)

        def cross(dda: _Dda) -> _Dda:
            """Takes a step from open floor, which cannot pass the border. The masks only show the compiler that."""
            x, y, decision, is_side = branch(
                dda.decision >= 0,
                lambda: (dda.x, dda.y + step_y & last_y, sub(dda.decision, run, overflow="wrap"), Mask(True)),
                lambda: (dda.x + step_x & last_x, dda.y, add(dda.decision, rise, overflow="wrap"), Mask(False)),
            )
            return _Dda(x, y, decision, is_side, self.cells[y * (self.width + 2) + x])

        start = _Dda(x, y, decision, Mask(False), self._at(x, y)), Mask(False)
        inside, _ = loop(approaches, approach, start, limit=_MAX_STEPS)
        inside = inside._replace(x=clamp(inside.x, 0, last_x), y=clamp(inside.y, 0, last_y))
        return loop(lambda dda: dda.cell == 0, cross, inside, limit=_MAX_STEPS)

    def _at(self, x: Int32, y: Int32) -> Int32:
        return self.cells[clamp(y, 0, self.height + 1) * (self.width + 2) + clamp(x, 0, self.width + 1)]


def _has_left(place: Int32, direction: Fix, cells: Int32) -> Mask:
    return ((place < 1) & (direction <= 0)) | ((place > cells) & (direction >= 0))
