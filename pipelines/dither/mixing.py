"""Each pixel as a mixture of at most four palette colours, whose mean light is its own, or the nearest in reach.

Every dither to a palette picks among those colours only. So a palette colour passes through, and what is out of reach
leaves no error to smear. In a palette of the user's own, `near_mixes` gives up a little of the mean for calmer dots.
"""

from functools import lru_cache
from itertools import chain, product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.luminance import luminance
from pipelines.colour.palettes import PRESETS, Palette, is_grey
from pipelines.dither.gamut import NEARNESS, WEIGHT_BITS, Cell, Gamut, palette_points
from pipelines.dither.near_mixes import near_cells
from pipelines.dither.simplices import apply, dot
from vecfix.native import native

_ONE = 1 << 16
_SIDE = 64  # of the grid of boxes over the colour cube; their edges are at the squares, so they are small in the dark
_EDGE_PLACES = 4  # the edges are multiples of 2^4
_GROUP = 21  # numbers in a group of walls
_MAX_STEPS = 128  # a walk from cell to cell that takes this many starts again, from each cell in turn


def _channels(palette: Palette, linear: NDArray[np.int32]) -> NDArray[np.int32]:
    """Returns each pixel's red, green and blue in turn, from 0 to 1. A palette of greys sees only luminance."""
    light = luminance(linear) if is_grey(palette) else linear.clip(np.int32(0), np.int32(_ONE))
    return light.repeat(3) if light.ndim == 2 else light.ravel()


class Mixer:
    def __init__(self, palette: Palette) -> None:
        self._palette, gamut = palette, Gamut(palette)
        cells, edges = list(gamut.cells()), np.arange(_SIDE + 1, dtype=np.int32) ** 2 << _EDGE_PLACES
        self._boxes = edges[1:-1].searchsorted(np.arange(0, _ONE + 1, 1 << _EDGE_PLACES), "right").astype(np.uint8)
        self._tabulate(cells)
        # The weights tell whether a colour is in a cell that has no other walls, unless they can overflow.
        self._is_plain = np.array([cell.is_solid and cell.fits_64_bits for cell in cells])
        self._starts: NDArray[np.unsignedinteger] = np.ones(_SIDE**3, np.uint16)
        # A coarse grid comes first, so that the fine one has short walks.
        for step in 8, 1:
            at_centres = self._on_grid((edges[:-step:step] + edges[step::step]) // 2)
            self._starts = self._box_starts(edges[::step], at_centres[..., 3])
        if not is_grey(palette) and palette not in PRESETS.values():
            near, starts = near_cells(gamut, edges, at_centres.reshape(-1, 4), self.indices)
            self._tabulate(cells := cells + near)
            kind = np.uint16 if 2 * len(cells) <= 1 << 16 else np.uint32
            self._starts = np.where(starts < 0, self._starts, starts).astype(kind)
        self._by_luminance = self._mixtures(np.arange(_ONE + 1, dtype=np.int32).repeat(3)) if is_grey(palette) else None

    def _tabulate(self, cells: list[Cell]) -> None:
        self.indices = np.array([cell.indices for cell in cells], np.uint8)  # by cell and slot
        # A thin cell's coefficients overflow, but its weights do not, so arithmetic modulo 2^64 gives them exactly.
        totals = np.array([[[each % 2**64 for each in total] for total in cell.totals] for cell in cells], np.uint64)
        totals[..., 3] += 1 << WEIGHT_BITS - 17  # rounds to nearest
        self._tables = totals.ravel(), _wall_groups(cells).ravel(), self._boxes

    def mixtures(self, linear: NDArray[np.int32]) -> NDArray[np.int32]:
        """Returns each pixel's raw weight in its first one, two and three slots, and then its cell."""
        if self._by_luminance is not None:
            return self._by_luminance.take(luminance(linear), axis=0)
        return self._mixtures(_channels(self._palette, linear)).reshape(*linear.shape[:2], 4)

    def _mixtures(self, light: NDArray[np.int32]) -> NDArray[np.int32]:
        count = len(light) // 3
        mixtures = np.empty((count, 4), np.int32)
        _mix(light, mixtures.ravel(), np.empty((2, count), np.uint32), self._starts, *self._tables)
        return mixtures

    def _on_grid(self, levels: NDArray[np.int32]) -> NDArray[np.int32]:
        grid = np.stack(np.meshgrid(levels, levels, levels, indexing="ij", copy=False), axis=-1)
        return self._mixtures(grid.ravel()).reshape(*grid.shape[:3], 4)

    def _box_starts(self, edges: NDArray[np.int32], first: NDArray[np.int32]) -> NDArray[np.uint16]:
        """Returns twice the cell of each box's centre, plus 1 if only walls can tell whether a colour is in it."""
        cells, side = self._on_grid(edges)[..., 3], len(edges) - 1
        is_inside = np.ones(first.shape, bool)
        for red, green, blue in product((slice(side), slice(1, None)), repeat=3):
            is_inside &= cells[red, green, blue] == first
        starts = (2 * first + ~(is_inside | self._is_plain[first])).astype(np.uint16)
        for axis in range(3):
            starts = starts.repeat(_SIDE // side, axis)
        return starts.ravel()


def _wall_groups(cells: list[Cell]) -> NDArray[np.int64]:
    """Packs walls in fours, to be tested at once. Each leads to a group; passing all leads to one, or to ~cell.

    The first groups are those of the cells themselves. The rest hold the walls of cells that have more.
    """
    groups, pending = [], [(number, cell.walls) for number, cell in enumerate(cells)]
    for number, walls in pending:
        four = [(*plane, beyond) for plane, beyond in walls[:4]] + [(0,) * 5] * (4 - len(walls))
        groups.append([*chain(*four), len(pending) if walls[4:] else ~number])
        pending += [(number, walls[4:])] * bool(walls[4:])
    return np.array(groups, np.int64)


@lru_cache(maxsize=8)
def mixer_for(palette: Palette) -> Mixer:
    return Mixer(palette)


def nearest_indices(palette: Palette, linear: NDArray[np.int32]) -> NDArray[np.uint8]:
    """Returns the index of the nearest palette colour to each pixel."""
    indices = np.empty(linear.shape[:2], np.uint8)
    _find_nearest(_channels(palette, linear), _distances(palette), indices.ravel())
    return indices


def nearest_index(palette: Palette, light: tuple[int, ...]) -> int:
    """Returns the index nearest to one colour, whose channels are from 0 to 1. It compiles no loop."""
    distances = _distances(palette)
    return int(distances[np.argmin(distances[:, :4] @ (*light, 1)), 4])


@lru_cache(maxsize=8)
def _distances(palette: Palette) -> NDArray[np.int64]:
    """Tabulates each colour's squared distance from a pixel, less the term that all share, and then its index."""
    duals = ((point, apply(NEARNESS, point), index) for point, index in palette_points(palette).items())
    return np.array([(*(-2 * each for each in dual), dot(point, dual), index) for point, dual, index in duals])


@native
def _colour_at(light: NDArray[np.int32], pixel: int) -> tuple[int, int, int]:
    """Reads a pixel. Indices are unsigned, here and below, or numba would test for a negative one."""
    return light[np.uint64(3 * pixel)], light[np.uint64(3 * pixel + 1)], light[np.uint64(3 * pixel + 2)]


@native
def _find_nearest(light: NDArray[np.int32], distances: NDArray[np.int64], indices: NDArray[np.uint8]) -> None:
    for pixel in range(len(indices)):
        red, green, blue = _colour_at(light, pixel)
        least, index = 1 << 62, 0
        for row in range(len(distances)):
            distance = distances[row, 0] * red + distances[row, 1] * green + distances[row, 2] * blue
            if distance + distances[row, 3] < least:
                least, index = distance + distances[row, 3], distances[row, 4]
        indices[pixel] = index


@native
def _mix(
    light: NDArray[np.int32],
    mixtures: NDArray[np.int32],
    lists: NDArray[np.uint32],
    starts: NDArray[np.unsignedinteger],
    totals: NDArray[np.uint64],
    walls: NDArray[np.int64],
    boxes: NDArray[np.uint8],
) -> None:
    """Fills `mixtures`. The tables are flat, so that their strides are constants.

    Every pixel is first taken to be in its box's cell. Those that may not be then walk through the walls, all a step at
    a time. Short loops over `lists` of pixels keep the processor busier than one long loop with branches would.
    """
    u = np.uint64

    def box(level: int) -> int:
        return boxes[u(level >> _EDGE_PLACES)]

    def past(at: int, otherwise: int, red: int, green: int, blue: int) -> int:
        side = walls[u(at)] * red + walls[u(at + 1)] * green + walls[u(at + 2)] * blue + walls[u(at + 3)]
        return otherwise ^ (otherwise ^ walls[u(at + 4)]) & side >> 63

    def total(at: int, red: int, green: int, blue: int) -> Any:
        wrapped = totals[u(at)] * u(red) + totals[u(at + 1)] * u(green) + totals[u(at + 2)] * u(blue)
        return np.int64(wrapped + totals[u(at + 3)]) >> WEIGHT_BITS - 16

    def store(pixel: int, cell: int) -> int:
        """Stores a pixel's mixture in this cell. Returns 1 if a weight is negative."""
        (red, green, blue), at = _colour_at(light, pixel), 12 * cell
        one, two, three = total(at, red, green, blue), total(at + 4, red, green, blue), total(at + 8, red, green, blue)
        at = 4 * pixel
        mixtures[u(at)], mixtures[u(at + 1)], mixtures[u(at + 2)], mixtures[u(at + 3)] = one, two, three, cell
        return (one | two - one | three - two | _ONE - three) >> 63 & 1

    def step(pixel: int, turn: int) -> int:
        """Returns where the pixel's group of walls leads. `turn` picks the wall that is tried first."""
        (red, green, blue), at = _colour_at(light, pixel), _GROUP * mixtures[u(4 * pixel + 3)]
        onward = past(at + 5 * (turn + 3 & 3), walls[u(at + 20)], red, green, blue)
        onward = past(at + 5 * (turn + 2 & 3), onward, red, green, blue)
        onward = past(at + 5 * (turn + 1 & 3), onward, red, green, blue)
        return past(at + 5 * (turn & 3), onward, red, green, blue)

    moved, walking = lists[0], lists[1]
    for pixel in range(len(moved)):
        red, green, blue = _colour_at(light, pixel)
        moved[pixel] = starts[u((box(red) * _SIDE + box(green)) * _SIDE + box(blue))]
    for pixel in range(len(moved)):
        moved[pixel] = moved[pixel] & 1 | store(pixel, moved[pixel] >> 1)
    unsure = count = steps = 0
    for pixel in range(len(moved)):
        walking[u(unsure)] = pixel
        unsure += moved[pixel]
    for pixel in walking[:unsure]:
        cell, onward = mixtures[u(4 * pixel + 3)], step(pixel, 0)
        mixtures[u(4 * pixel + 3)] = max(onward, ~onward)
        moved[u(count)] = walking[u(count)] = pixel
        count += onward != ~cell
    left = count
    while left:
        steps, walkers, left = steps + 1, walking[:left], 0
        turn = steps * steps * 0x9E37 >> 14  # in one fixed order, a walk over the hull could go in circles
        for pixel in walkers:
            onward = step(pixel, turn)
            mixtures[u(4 * pixel + 3)], walking[u(left)] = max(onward, ~onward), pixel
            left += onward >= 0
        for pixel in walking[: left * (steps % _MAX_STEPS == 0)]:
            mixtures[u(4 * pixel + 3)] = steps // _MAX_STEPS % (len(totals) // 12)
    for pixel in moved[:count]:
        store(pixel, mixtures[u(4 * pixel + 3)])
