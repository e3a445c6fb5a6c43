"""Divides all colours into cells, in each of which a colour is a mixture of the same few palette colours.

Inside the palette's convex hull, a cell is a simplex of its triangulation. Outside, it is all that is nearest to one
face, edge or corner of the hull. So every colour, in reach or not, has weights that are affine within its cell.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations
from math import gcd
from typing import NamedTuple

from pipelines.colour.palettes import Palette, nominal
from pipelines.colour.srgb import from_srgb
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

WEIGHT_BITS = 40  # fraction bits of the weights' coefficients
_SLOTS = 4
NEARNESS = colour_metric(luminance=2, chroma=1)  # a colour out of reach keeps its lightness before its hue
_MIXING = colour_metric(luminance=1, chroma=4)  # greys are mixed from neutral colours, not from opposite hues
_LAST_RESORT = 1 << 256  # a height that keeps a point out of the hull of the lower ones
_PLANE_BITS = 44  # of a coefficient, so that a plane's value at any colour fits 64 bits
_ROUNDING = 1 << 18  # more than rounding the coefficients can take from that value


class Cell(NamedTuple):
    indices: tuple[int, ...]  # into the palette, for each slot, from dark to light; a slot may have no weight
    totals: list[Affine]  # the weight in the first one, two and three slots
    walls: list[tuple[Affine, int]]  # a function that is not negative in the cell, and the cell that lies beyond
    is_solid: bool  # inside the hull, where its only walls are those at which a weight is 0

    @property
    def fits_64_bits(self) -> bool:
        """True if the weights of every colour can be found without overflow."""
        return all(abs(each) < 1 << _PLANE_BITS for total in self.totals for each in total[:3])


def palette_points(palette: Palette) -> dict[Point, int]:
    """Maps each distinct colour's raw light to its palette index. An ink's nominal colour counts as that ink."""
    points: dict[Point, int] = {}
    for index, colour in (*enumerate(palette), *enumerate(nominal(palette))):
        points.setdefault(tuple(map(from_srgb, colour)), index)
    return points


class Gamut:
    def __init__(self, palette: Palette) -> None:
        self.palette, owners = palette, palette_points(palette)
        self.points, self._indices = list(owners), list(owners.values())
        self.solids = solids = _solids(self.points, _heights(palette, self.points))
        self._sides = defaultdict[Simplex, list[Simplex]](list)  # the one or two solids at each facet
        for solid in solids:
            for facet in combinations(solid, len(solid) - 1):
                self._sides[facet].append(solid)
        self._solid_at = {
            face: sides[0]
            for facet, sides in self._sides.items()
            if len(sides) == 1
            for size in range(1, len(facet) + 1)
            for face in combinations(facet, size)
        }  # for each face of the hull
        self._cofaces = defaultdict[Simplex, list[Simplex]](list)
        for face in self._solid_at:
            for part in combinations(face, len(face) - 1):
                self._cofaces[part].append(face)
        self._numbers = {simplex: number for number, simplex in enumerate([*solids, *self._solid_at])}
        self._weights = {simplex: barycentric(self._corners(simplex), NEARNESS) for simplex in self._numbers}
        self.solid_at_corner = {corner: self._numbers[solid] for solid in solids for corner in solid}

    def cells(self) -> Iterator[Cell]:
        for simplex in self._numbers:
            walls = [(in_64_bits(plane), self._numbers[beyond]) for plane, beyond in self._walls(simplex)]
            yield Cell(*self.slots(simplex, *self._weights[simplex]), walls, simplex not in self._solid_at)

    def _corners(self, simplex: Simplex) -> list[Point]:
        return [self.points[corner] for corner in simplex]

    def _walls(self, simplex: Simplex) -> Iterator[tuple[Affine, Simplex]]:
        """Yields a cell's walls: where a corner's weight turns negative, or one more corner's would turn positive."""
        if len(simplex) > 1:
            for corner, weight in zip(simplex, self._weights[simplex][0], strict=True):
                face = tuple(each for each in simplex if each != corner)
                yield weight, next((solid for solid in self._sides.get(face, ()) if solid != simplex), face)
        if solid := self._solid_at.get(simplex):
            outward = []
            for coface in self._cofaces[simplex]:
                added = next(place for place, corner in enumerate(coface) if corner not in simplex)
                outward.append(_negated(self._weights[coface][0][added]))
                yield outward[-1], coface
            # Where the hull bends, those walls already keep out the colours inside it.
            if len(outward) != 2 or not any(cross(*outward)):
                corners = self._corners(simplex)
                columns = zip(corners[0], *self._corners(solid), strict=True)
                inward = tuple(start + sum(others) - len(solid) * start for start, *others in columns)
                yield _negated(barycentric([*corners, inward], NEARNESS)[0][-1]), solid

    def slots(self, simplex: Simplex, weights: list[Affine], denominator: int) -> tuple[tuple[int, ...], list[Affine]]:
        """Returns the slots' indices and running weights. The darkest corner is first, and the lightest last."""
        indices = [self._indices[corner] for corner in simplex]
        *darker, lightest = sorted(range(len(simplex)), key=lambda place: _lightness(self.palette, indices[place]))
        totals = []
        for slot in range(1, _SLOTS):
            sums = (sum(weights[place][i] for place in darker[:slot]) for i in range(4))
            totals.append(tuple(((each << WEIGHT_BITS) + denominator // 2) // denominator for each in sums))
        return tuple(indices[place] for place in (*darker, *[lightest] * (_SLOTS - len(darker)))), totals


def _heights(palette: Palette, points: list[Point]) -> list[int]:
    """Lifts each point. Of all the mixtures that give a colour, the one with the least mean height is used."""
    if nominal(palette) == palette:
        return [dot(point, apply(_MIXING, point)) for point in points]
    # A panel's dark inks are nearly neutral in linear light, but not to the eye, so they are measured in sRGB.
    inks = [dot(ink, apply(_MIXING, ink)) for ink in palette]
    # Nominal colours shape only the space outside the inks' own hull, which then leads smoothly to pure ink.
    return inks + [_LAST_RESORT + dot(point, point) for point in points[len(inks) :]]


def _solids(points: list[Point], heights: list[int]) -> list[Simplex]:
    """Triangulates the palette. A point that would be mixed from others is lowered until it is a corner."""
    while True:
        solids = triangulate(points, heights, NEARNESS)
        if len(corners := set().union(*solids)) == len(points):
            return solids
        heights = [height if number in corners else height * 3 // 4 for number, height in enumerate(heights)]


def _lightness(palette: Palette, index: int) -> int:
    """Returns a key that orders a palette from dark to light."""
    return dot((2126, 7152, 722), map(from_srgb, palette[index]))


def _negated(plane: Affine) -> Affine:
    return tuple(-each for each in plane)


def in_64_bits(plane: Affine) -> Affine:
    """Fits a wall to 64 bits. If it must be rounded it moves outward, so that no colour falls between two cells."""
    divisor = gcd(*plane)
    *slope, constant = (each // divisor for each in plane)
    excess = max(map(abs, slope)).bit_length() - _PLANE_BITS
    if excess <= 0:
        return *slope, constant
    return *(each >> excess for each in slope), (constant >> excess) + _ROUNDING
