"""Mixtures of two or three near colours, which replace an exact mixture of far ones where they are almost right.

A colour just off the line between two palette colours would otherwise be put right with dots of a quite different hue.
Each edge and triangle among neighbouring colours offers such a mixture, and each box of the grid takes the best.
The mixture is then a cell like any other, whose walls lead back to the exact cells where its error grows too large.
"""

from itertools import combinations, product
from operator import sub

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.srgb import to_srgb
from pipelines.dither.gamut import WEIGHT_BITS, Cell, Gamut, in_64_bits
from pipelines.dither.simplices import (
    Affine,
    Point,
    Simplex,
    apply,
    barycentric,
    colour_metric,
    cross,
    dot,
    triangulate,
)
from vecfix.lazy import cached_property
from vecfix.native import native

_ONE = 1 << 16
_TOLERANCE = 1900  # of raw light, in each channel. It is under 0.03, which leaves room for the dither's own error
_ERROR = colour_metric(luminance=16, chroma=1)  # the error goes into the hue, where a seam shows least
_NEIGHBOURS = colour_metric(luminance=1, chroma=2)
_DENSE = 64  # with more colours, the exact mixtures' edges lie near enough
_WALLS = 6  # at the tolerance, one to either side in each channel
_ALL_WALLS = (1 << _WALLS) - 1


def near_cells(
    gamut: Gamut, edges: NDArray[np.int32], mixtures: NDArray[np.int32], slots: NDArray[np.uint8]
) -> tuple[list[Cell], NDArray[np.int32]]:
    """Returns the cells that follow the gamut's own, and where each box starts, as `Mixer` keeps it, or else −1.

    `edges` bound the boxes along each axis. `mixtures` are the exact ones at their centres, and `slots` holds the
    palette indices of the exact cells.
    """
    mixes = {face: _Mix(gamut, face) for face in _faces(gamut)}
    offers = [mix for face, mix in mixes.items() if len(face) > 1 and mix.fits_64_bits]
    centres = (edges[:-1] + edges[1:]) // 2
    choices, side = np.full(len(mixtures), -1, np.int32), len(centres)
    _choose(
        np.array([centres, edges[1:] - centres, to_srgb(centres)], np.int64),
        np.array(gamut.palette, np.int64),
        mixtures,
        slots,
        np.array([[*mix.errors, *mix.totals[:2]] for mix in offers], np.int64),
        np.array([mix.indices for mix in offers], np.uint8),
        centres.searchsorted([mix.reach for mix in offers]),
        np.full(len(mixtures), -1, np.int64),
        choices,
    )
    # A palette colour passes through only those mixtures that it is part of.
    for number, place in enumerate(edges[1:-1].searchsorted(gamut.points, "right")):
        box = dot(place, (side * side, side, 1))
        if choices[box] >= 0 and number not in offers[choices[box] >> _WALLS].face:
            choices[box] = -1

    # A box's cell has only the walls that cross it, so most boxes need no test of walls, and the rest need one.
    used = np.flatnonzero(np.bincount(choices[choices >= 0]))
    chosen = [(offers[choice >> _WALLS].face, choice & _ALL_WALLS) for choice in used.tolist()]
    parts = [
        (part, _ALL_WALLS) for face, _ in chosen for size in range(1, len(face)) for part in combinations(face, size)
    ]
    numbers = {key: number for number, key in enumerate(dict.fromkeys(chosen + parts), len(slots))}
    starts = np.full((len(offers) << _WALLS) + 1, -1, np.int32)
    starts[used] = [2 * numbers[face, walls] + bool(walls) for face, walls in chosen]
    return [mixes[face].cell(walls, numbers, gamut.solid_at_corner[face[0]]) for face, walls in numbers], starts[
        choices
    ]


def _faces(gamut: Gamut) -> list[Simplex]:
    """Returns the corners and edges of the exact mixtures, and the edges and triangles among neighbours in sRGB."""
    faces = {face for solid in gamut.solids for size in (1, 2) for face in combinations(solid, size)}
    if len(colours := list(dict.fromkeys(gamut.palette))) <= _DENSE:
        solids = triangulate(colours, [dot(each, apply(_NEIGHBOURS, each)) for each in colours], _NEIGHBOURS)
        faces |= {face for solid in solids for size in (2, 3) for face in combinations(solid, size)}
    return sorted(face for face in faces if len(face) < 3 or _is_triangle(*(gamut.points[each] for each in face)))


def _is_triangle(a: Point, b: Point, c: Point) -> bool:
    return any(cross([*map(sub, b, a)], [*map(sub, c, a)]))


class _Mix:
    """Finds the nearest point to any colour on the plane, line or point of one face."""

    def __init__(self, gamut: Gamut, face: Simplex) -> None:
        self.face, corners = face, [gamut.points[corner] for corner in face]
        self._weights, total = barycentric(corners, _ERROR)
        self.indices, self.totals = gamut.slots(face, self._weights, total)
        self.fits_64_bits = Cell(self.indices, self.totals, [], is_solid=False).fits_64_bits
        channels, terms = list(zip(*corners, strict=True)), list(zip(*self._weights, strict=True))
        self.errors: list[Affine] = [
            tuple((dot(levels, term) - total * (i == channel) << WEIGHT_BITS) // total for i, term in enumerate(terms))
            for channel, levels in enumerate(channels)
        ]
        self.reach = [(min(levels) - _TOLERANCE, max(levels) + _TOLERANCE) for levels in channels]

    def cell(self, wall_bits: int, numbers: dict[tuple[Simplex, int], int], exact: int) -> Cell:
        """Builds the cell. Too large an error leads to an exact cell, and a negative weight to the other corners."""
        walls = [(plane, exact) for bit, plane in enumerate(self._limits) if wall_bits >> bit & 1]
        walls += [(plane, numbers[others, _ALL_WALLS]) for plane, others in self._sides]
        return Cell(self.indices, self.totals, walls, is_solid=False)

    @cached_property
    def _limits(self) -> list[Affine]:
        return [
            (*(sign * each for each in error[:3]), sign * error[3] + (_TOLERANCE << WEIGHT_BITS))
            for error, sign in product(self.errors, (1, -1))
        ]

    @cached_property
    def _sides(self) -> list[tuple[Affine, Simplex]]:
        others = combinations(self.face, len(self.face) - 1)  # the first leaves out the last corner
        return [(in_64_bits(weight), rest) for weight, rest in zip(self._weights[::-1], others, strict=True) if rest]


@native
def _choose(
    grid: NDArray[np.int64],
    colours: NDArray[np.int64],
    mixtures: NDArray[np.int32],
    slots: NDArray[np.uint8],
    planes: NDArray[np.int64],
    indices: NDArray[np.uint8],
    spans: NDArray[np.int64],
    least: NDArray[np.int64],
    choices: NDArray[np.int32],
) -> None:
    """Gives each box the offer that costs least, if it beats the exact mixture, with a bit for each wall in the box.

    A mixture costs the mean fourth power of its colours' distances in sRGB, so that a few far dots count. An offer's
    cost is raised by a factor of 1.25 + 2 (error / visible error)², so that only a large gain may cause a plain seam.
    The rows of `grid` are the boxes' centres, their half widths, and the centres in sRGB.
    """
    side, u, most = grid.shape[1], np.uint64, _TOLERANCE << WEIGHT_BITS

    def cost(index: int, r: int, g: int, b: int) -> int:
        red, green = colours[u(index), 0] - grid[2, u(r)], colours[u(index), 1] - grid[2, u(g)]
        blue = colours[u(index), 2] - grid[2, u(b)]
        luma = 54 * red + 183 * green + 19 * blue >> 8
        square = (luma * luma >> 2) + (red - luma) * (red - luma) + (blue - luma) * (blue - luma)
        return square * square

    def value(offer: int, plane: int, r: int, g: int, b: int) -> int:
        total = planes[u(offer), plane, 0] * grid[0, u(r)] + planes[u(offer), plane, 1] * grid[0, u(g)]
        return total + planes[u(offer), plane, 2] * grid[0, u(b)] + planes[u(offer), plane, 3]

    for offer in range(len(planes)):
        for r in range(spans[offer, 0, 0], spans[offer, 0, 1]):
            for g in range(spans[offer, 1, 0], spans[offer, 1, 1]):
                has_entered = False
                for b in range(spans[offer, 2, 0], spans[offer, 2, 1]):
                    error = max(abs(value(offer, 0, r, g, b)), abs(value(offer, 1, r, g, b)))
                    error = max(error, abs(value(offer, 2, r, g, b)))
                    one = value(offer, 3, r, g, b) >> WEIGHT_BITS - 16
                    two = value(offer, 4, r, g, b) >> WEIGHT_BITS - 16
                    if (most - error | one | two - one | _ONE - two) < 0:
                        if has_entered:  # the cell is convex
                            break
                        continue
                    has_entered, box = True, u((r * side + g) * side + b)
                    if least[box] < 0:
                        least[box] = before = 0
                        for slot in range(4):
                            total = mixtures[box, slot] if slot < 3 else _ONE
                            least[box] += max(total - before, 0) * cost(slots[u(mixtures[box, 3]), slot], r, g, b)
                            before = total
                    near = one * cost(indices[offer, 0], r, g, b) + (two - one) * cost(indices[offer, 1], r, g, b)
                    near += (_ONE - two) * cost(indices[offer, 3], r, g, b)
                    if near >= least[box]:
                        continue
                    luminance = 54 * grid[0, r] + 183 * grid[0, g] + 19 * grid[0, b] >> 8
                    visible = min(128 + luminance // 6, _TOLERANCE)  # the eye sees a smaller error in the dark
                    sixteenths = (error >> WEIGHT_BITS - 4) // visible
                    near = (near >> 8) * (320 + 2 * sixteenths * sixteenths)
                    if near < least[box]:
                        choice = offer << _WALLS
                        for channel in range(3):
                            room, middle = most, value(offer, channel, r, g, b)
                            room -= (
                                abs(planes[offer, channel, 0]) * grid[1, r]
                                + abs(planes[offer, channel, 1]) * grid[1, g]
                            )
                            room -= abs(planes[offer, channel, 2]) * grid[1, b]
                            choice |= (-middle > room) + 2 * (middle > room) << 2 * channel
                        least[box], choices[box] = near, choice
