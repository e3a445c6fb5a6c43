"""Following a ray from cell to cell until it meets a wall: the DDA of Amanatides and Woo, with no rounding."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipelines.limits import MAX_MAP_SIDE, MAX_PLACE
from pipelines.renderers.raycast.view import DIRECTION_SCALE
from vecfix import Fix, Int32, Mask, Table, clamp, fract, loop, maximum, product, where
from vecfix.numbers import LARGEST
from vecfix.tables import Between

_MAX_STEPS = 2 * (MAX_PLACE + MAX_MAP_SIDE + 2)


class Hit(NamedTuple):
    wall: Int32  # which kind, from 1; 0 if the ray left the map
    depth: Fix
    u: Int32  # the texture coordinate, from 0 at the face's left edge to 65535 at its right
    is_side: Mask  # the face looks up or down the map
    cosine: Fix  # the component of the ray's direction along the face's normal


class _Dda(NamedTuple):
    x: Int32
    y: Int32
    decision: Fix  # the DDA's decision variable: negative if the next step is in x
    cell: Int32
    found: Mask
    is_side: Mask


class Grid(NamedTuple):
    cells: Table[Int32]  # with an open border, which stands for all that lies outside
    width: Int32
    height: Int32

    @classmethod
    def of(cls, rows: Sequence[str], symbols: Sequence[str]) -> "Grid":
        kinds = {symbol: kind for kind, symbol in enumerate(symbols, start=1)}
        cells = np.pad([[kinds.get(symbol, 0) for symbol in row] for row in rows], 1)
        return cls(Table.of(Int32(cells.reshape(-1)), Between(0, 1 << 15)), Int32(len(rows[0])), Int32(len(rows)))

    def cast(self, origin: tuple[Fix, Fix], direction: tuple[Fix, Fix]) -> Hit:
        """The first face that the ray meets from an open cell. It crosses one line a step, so no corner leaks."""
        (x, y), (dx, dy) = origin, direction
        step_x, step_y = (where(each < 0, Int32(-1), 1) for each in direction)
        gap_x, gap_y = (where(d < 0, fract(at), 1 - fract(at)) for at, d in zip(origin, direction, strict=True))
        decision = (product(gap_x, abs(dy)) - product(gap_y, abs(dx))).narrow(rounding="floor")

        def goes_on(dda: _Dda) -> Mask:
            return ~(dda.found | _has_left(dda.x, dx, self.width) | _has_left(dda.y, dy, self.height))

        def step(dda: _Dda) -> _Dda:
            is_side = dda.decision >= 0
            column, row = dda.x + where(is_side, 0, step_x), dda.y + where(is_side, step_y, 0)
            cell, decision = self._at(column, row), dda.decision + where(is_side, -abs(dx), abs(dy))
            return _Dda(column, row, decision, cell, (cell != 0) & (dda.cell == 0), is_side)

        start = _Dda(x.to_int(), y.to_int(), decision, self._at(x.to_int(), y.to_int()), Mask(False), Mask(False))
        end = loop(goes_on, step, start, limit=_MAX_STEPS)
        line, at, inward, beside, sideways = where(end.is_side, (end.y, y, dy, x, dx), (end.x, x, dx, y, dy))
        gap, speed = abs(Fix(line) + where(inward < 0, Fix(1), 0) - at), maximum(abs(inward), Fix.from_raw(1))
        offset = beside - Fix(where(end.is_side, end.x, end.y))
        u = clamp((product(gap, sideways) + product(offset, speed)).over(speed, saturate=True).steps, 0, 0xFFFF)
        return Hit(
            wall=where(end.found, end.cell, 0),
            depth=where(end.found, product(gap, DIRECTION_SCALE).over(speed, saturate=True), LARGEST),
            u=where((inward < 0) ^ end.is_side, 0xFFFF - u, u),
            is_side=end.is_side,
            cosine=speed / DIRECTION_SCALE,
        )

    def is_wall(self, x: Int32, y: Int32) -> Mask:
        return self._at(x, y) != 0

    def _at(self, x: Int32, y: Int32) -> Int32:
        return self.cells[(clamp(y, -1, self.height) + 1) * (self.width + 2) + clamp(x, -1, self.width) + 1]


def _has_left(cell: Int32, direction: Fix, cells: Int32) -> Mask:
    return ((cell < 0) & (direction <= 0)) | ((cell >= cells) & (direction >= 0))
