"""Shares a path tracer's shadow rays among the glowing shapes, and among the pieces of each."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from pipelines import exact
from vecfix import Fix, Int32, Table
from vecfix.tables import Between

_TICKETS = 1 << 30
# This share goes to all shapes alike, so that a vast glow, which may even be hidden, does not starve a small lamp.
_EVEN_SHARE = 1 / 8
WALL, CAPS = 0, 1


class Piece(NamedTuple):
    shape: Int32
    part: Int32  # of a box, the axis of two opposite faces; of a cylinder, WALL or CAPS; of a mesh, the triangle
    fairness: Fix  # fine: the chance that its shape's `span` implies, over the chance that it has in whole tickets


class Lottery(NamedTuple):
    spans: Fix  # for each shape, the radius of a disc as large as its area over its chance; 0 if it is never drawn
    first_tickets: Int32  # for each piece
    pieces: Table[Piece]


def lottery(things: Sequence[Any]) -> Lottery:
    """Planes are too large to aim at. A scene that has nothing else to aim at gets one piece that gives no light."""
    parts = dict(_all_parts(things))
    areas = {number: math.fsum(sizes) for number, (_, sizes) in parts.items() if sizes.any()}
    powers = {number: area * max(math.fsum(things[number].emit), 1e-9) for number, area in areas.items()}
    total, spans, rows = math.fsum(powers.values()), np.zeros(len(things)), []
    spare = _TICKETS - sum(len(sizes) + 1 for _, sizes in parts.values())  # each piece rounds its tickets up
    for number, area in areas.items():
        chance = ((1 - _EVEN_SHARE) * powers[number] / total + _EVEN_SHARE / len(areas)) * spare / _TICKETS
        span = math.ceil(math.sqrt(area / chance / math.pi) * 65536) / 65536
        if span < 32767:
            spans[number], (names, sizes) = span, parts[number]
            rows.append(np.stack([np.full(len(sizes), number), names, sizes / (math.pi * span * span) * _TICKETS]))
    shapes, names, due = np.hstack(rows) if rows else np.array([[len(things) - 1.0], [0], [0]])
    tickets = np.maximum(np.ceil(due), 1).astype(np.int64)
    tickets[tickets.argmax()] += _TICKETS - tickets.sum()
    columns = Piece(Int32(shapes.astype(np.int32)), Int32(names.astype(np.int32)), Fix(due / tickets * 16384))
    pieces = Table.of(columns, (Between(0, 2**20), None, Between(0, 16384)))
    return Lottery(Fix(spans), Int32(np.cumsum(tickets) - tickets), pieces)


def _all_parts(things: Sequence[Any]) -> Iterator[tuple[int, tuple[np.ndarray, np.ndarray]]]:
    """For each glowing shape, the names and areas of its parts."""
    first_triangle = 0
    for number, thing in enumerate(things):
        if thing.type == "mesh":
            corners = thing.placed().corners
            if any(thing.emit):
                yield number, (first_triangle + np.arange(len(corners)), _triangle_areas(corners.astype(np.int64)))
            first_triangle += len(corners)
        elif thing.type != "plane" and any(thing.emit):
            areas = _solid_areas(thing)
            yield number, (np.arange(len(areas)), np.array(areas))


def _triangle_areas(corners: np.ndarray) -> np.ndarray:
    x, y, z = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0]).astype(np.float64).T
    return np.sqrt(x * x + y * y + z * z) / 2**33


def _solid_areas(thing: Any) -> list[float]:
    """Only the half that faces a ray is drawn, so only half counts. Sizes are rounded as the world's are."""
    if thing.type == "box":
        x, y, z = (round(side * 32768) / 32768 for side in thing.size)
        return [y * z, z * x, x * y]
    radius = round(thing.radius * 65536) / 65536
    if thing.type == "sphere":
        return [2 * math.pi * radius * radius]
    return [math.pi * radius * exact.length(exact.moved(thing.top, thing.base, -1)), math.pi * radius * radius]
