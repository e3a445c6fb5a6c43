"""Settles a subject's tones from a few small views of it, so that they are the same in every frame.

Colours that blend into each other on a surface form a swatch, which has one tone. So no band of a pattern cuts across
a gradient. All is done in integers, on the square roots of the albedo's channels, from 0 to 255.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.luminance import WHITE

PLANES = frozenset({"normal", "albedo", "material"})  # A view needs these, besides its light.
SIDE, CELL_BITS = 16, 4  # Colours fall into a cube of cells, with this many to a side.
DARK_ALBEDO = 1 / 64  # A darker surface is taken to be this dark, when it divides the light.

_BLEND = 10  # Neighbouring pixels that differ by less in every channel are of one gradient.
_WIDEST_SWATCH = 5  # This is in cells, along any channel.
_LEAST_RANGE = 96  # A subject's lightness is never stretched more than a range of this would be.
_DIM, _PALE = 72, 150  # These are lightnesses.
_LEVEL = 0.95 * WHITE  # A floor's normal rises by more.
_DARKEST, _LIGHTEST, _LIT = 4, 94, 80  # These are percentiles.


@dataclass(frozen=True, eq=False)
class Tones:
    colours: NDArray[np.int64]  # Each cell has its swatch's mean colour.
    tones: NDArray[np.int64]  # Each cell has a raw tone, from 0 for the subject's darkest colour to 1 for its lightest.
    lit: int  # This is the raw light on a well-lit white surface.


_PLACES = np.indices((SIDE,) * 3).reshape(3, -1).T
CELL_COLOURS = _PLACES * 255 // (SIDE - 1)
NEUTRAL = Tones(np.zeros((SIDE**3, 3), np.int64), np.full(SIDE**3, WHITE), WHITE)


def lightness(red: Any, green: Any, blue: Any) -> Any:
    """Takes arrays on the host, and `Int32` in a kernel."""
    return 5 * red + 9 * green + 2 * blue >> 4


def settle(views: Iterable[Mapping[str, NDArray[np.int32]]]) -> Tones:
    """Each view holds raw planes by name."""
    colours = [np.empty((0, 3), np.int64)]
    blends, ratios, floors = ([np.empty(0, np.int64)] for _ in range(3))
    for view in views:
        is_hit, albedo = view["material"] >= 0, view["albedo"].astype(np.int64)
        colour = np.sqrt(albedo.clip(0, WHITE - 1)).astype(np.int64)  # IEEE 754 rounds a root exactly.
        colours.append(colour[is_hit])
        light = np.atleast_3d(view["light"])[is_hit].astype(np.int64).clip(0).max(1)
        ratios.append(light * WHITE // albedo[is_hit].max(1).clip(round(DARK_ALBEDO * WHITE)))
        cell = _cell_of(colour)
        floors.append(cell[is_hit & (view["normal"][..., 1] > _LEVEL)])
        for one, other in (np.s_[1:], np.s_[:-1]), (np.s_[:, 1:], np.s_[:, :-1]):
            pair = is_hit[one] & is_hit[other] & (cell[one] != cell[other])
            pair[pair] = abs(colour[one][pair] - colour[other][pair]).max(1) < _BLEND
            blends.append(np.sort([cell[one][pair], cell[other][pair]], axis=0).T @ [SIDE**3, 1])
    seen = np.concatenate(colours)
    means, swatch = _swatches(seen, np.concatenate(blends))
    levels = lightness(*means.T)
    darkest, lightest = (_percentile(levels[_cell_of(seen)], share, 255) for share in (_DARKEST, _LIGHTEST))
    tones = WHITE - (lightest - levels) * WHITE // max(lightest - darkest, _LEAST_RANGE)
    # Black shows no shadows, so it is not for a pale colour, nor for a wide floor that is only dim.
    is_floor = 4 * np.bincount(swatch[np.concatenate(floors)], minlength=SIDE**3)[swatch] > len(seen)
    is_shaded = (levels > _PALE) | (levels > _DIM) & is_floor
    tones = np.where(is_shaded, np.maximum(tones, WHITE * 2 // 5), tones)
    # Fog and reflections swamp the light of a dark surface, so only the paler half tells how much light there is.
    brightest = seen.max(1)
    lit = _percentile(np.concatenate(ratios)[brightest >= _percentile(brightest, 50, 0) * 7 // 8], _LIT, WHITE)
    return Tones(means, tones.clip(0, WHITE), min(max(lit, WHITE >> 6), WHITE << 6))


def _cell_of(colour: NDArray[np.int64]) -> NDArray[np.int64]:
    return (colour >> CELL_BITS) @ [SIDE * SIDE, SIDE, 1]


def _percentile(values: NDArray[np.int64], share: int, default: int) -> int:
    place = len(values) * share // 100
    return int(np.partition(values, place)[place]) if len(values) else default


def _swatches(seen: NDArray[np.int64], blends: NDArray[np.int64]) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Returns each cell's swatch's colour and number.

    The cells that blend most often join first. One that no view saw joins a neighbour, or else stands alone.
    """
    swatch = np.arange(SIDE**3)
    members = {cell: [cell] for cell in np.unique(_cell_of(seen)).tolist()}
    pairs, counts = np.unique(blends, return_counts=True)
    for pair in pairs[np.argsort(-counts, kind="stable")].tolist():
        one, other = (int(swatch[cell]) for cell in divmod(pair, SIDE**3))
        if one != other and np.ptp(_PLACES[members[one] + members[other]], axis=0).max() <= _WIDEST_SWATCH:
            swatch[members[other]] = one
            members[one] += members.pop(other)
    of_pixel = swatch[_cell_of(seen)]
    areas = np.bincount(of_pixel, minlength=SIDE**3)
    sums = np.stack([np.bincount(of_pixel, channel, SIDE**3) for channel in seen.T], 1).astype(np.int64)

    # Each cell holds its swatch's area and number, so that the largest swatch beside an unseen cell takes it.
    own = np.where(areas[swatch] > 0, areas[swatch] * SIDE**3 + swatch, -1).reshape((SIDE,) * 3)
    near = np.pad(own, 1, constant_values=-1)
    for _ in range(3):
        near = np.moveaxis(np.maximum.reduce([near[:-2], near[1:-1], near[2:]]), 0, 2)
    chosen = np.where(own < 0, near, own).ravel()
    swatch = chosen % SIDE**3
    means = sums[swatch] // np.maximum(areas[swatch], 1)[:, None]
    return np.where(chosen[:, None] < 0, CELL_COLOURS, means), np.where(chosen < 0, np.arange(SIDE**3), swatch)
