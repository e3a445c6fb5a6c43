"""Error diffusion to a palette. What is diffused is the weight of each slot of a pixel's mixture, not its colour.

Each pixel takes the slot that is owed most, among those that it has weight in. No slot is ever owed much more than one
dot, so a flat area keeps its colour, however thin or lopsided the palette is.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from pipelines.colour.luminance import WHITE, bands, raw_light
from pipelines.colour.palettes import Palette
from pipelines.dither import Dither
from pipelines.dither.diffusion import Diffusion, binary_weights, tone_thresholds
from pipelines.dither.mixing import mixer_for
from vecfix.native import native

_ONE = 1 << 16
_WEIGHT_PLACES = 8  # a row of thresholds serves 2^8 weights
_ROWS = 512  # half are for weights that rounding has left just outside 0..1
_DRAWS = 16  # tables of thresholds, of which noise picks one for each pixel
_NEVER = 1 << 27
_MARGIN = 2  # columns to either side of a row of errors


@dataclass(frozen=True)
class PaletteDiffusion(Dither):
    table: Diffusion
    palette: Palette

    def indices(self, linear: NDArray[np.int32], skip: NDArray[np.bool_] | None = None) -> NDArray[np.uint8]:
        linear, mixer = raw_light(linear), mixer_for(self.palette)
        indices = np.empty(linear.shape[:2], np.uint8)
        if not indices.size:
            return indices
        errors = np.zeros((3, 4 * (linear.shape[1] + 2 * _MARGIN)), np.int32)
        carried = np.array([0, 1], np.int64)  # the rows so far, and the state of the noise
        scan, thresholds = _scanner(self.table, skip is not None), _thresholds(self.table.keeps_tone)
        for band in bands(linear):
            mixtures = mixer.mixtures(linear[band])
            if skip is not None:
                mixtures[..., 3][skip[band]] = -1
            scan(mixtures.reshape(len(mixtures), -1), indices[band], mixer.indices.ravel(), thresholds, errors, carried)
        return indices


@cache
def _thresholds(keeps_tone: bool) -> NDArray[np.int32]:
    """Tabulates 4 × threshold − slot, by draw, weight and slot, so that a score ends in its slot's number.

    The thresholds are those of `tone_thresholds`, for the reasons that it gives. A slot with no weight never wins.
    """
    step = 1 << _WEIGHT_PLACES
    levels = np.minimum(np.arange(_ROWS * 3 // 4) * step - step // 2, WHITE - step // 2)[1:]
    lowest, spread = tone_thresholds().reshape(-1, 2)[levels].T[..., None]
    draws = np.arange(_DRAWS)[:, None, None]
    shuffled = (draws * (1, 7, 11, -1) + (0, 3, 6, -1)) % _DRAWS  # the darkest and the lightest slot draw opposites
    thresholds = np.full((_DRAWS, _ROWS, 4), _NEVER, np.int32)
    thresholds[:, 1 : len(levels) + 1] = lowest + spread * (2 * shuffled + 1) // (2 * _DRAWS) if keeps_tone else 0
    return (4 * thresholds - np.arange(4)).astype(np.int32).ravel()


@cache
def _scanner(table: Diffusion, has_skips: bool) -> Callable[..., None]:
    """Compiles the scan with the weights as constants. A pixel whose cell is −1 takes no error and passes none on."""
    places, (a1, a2, b0, b1, b2, b3, b4, c0, c1, c2, c3, c4) = binary_weights(table)
    half = 1 << places - 1

    def scan(
        mixtures: NDArray[np.int32],
        indices: NDArray[np.uint8],
        slots: NDArray[np.uint8],
        thresholds: NDArray[np.int32],
        errors: NDArray[np.int32],
        carried: NDArray[np.int64],
    ) -> None:
        u, (height, width), noise = np.uint64, indices.shape, carried[1]

        def score(owed: int, weight: int, draws: int, slot: int) -> int:
            row = weight + (1 << _WEIGHT_PLACES) - 1 >> _WEIGHT_PLACES & _ROWS - 1
            return 4 * owed - thresholds[u(draws + 4 * row + slot)]

        for y in range(height):
            number, mixture, chosen = carried[0] + y, mixtures[y], indices[y]
            start, stride = (width - 1, -1) if y & 1 else (0, 1)
            # The last two rows hold the errors that their pixels left. Gathering them is free to run in SIMD.
            here, above, top, s = errors[number % 3], errors[(number + 2) % 3], errors[(number + 1) % 3], 4 * stride
            p0, p1, p2, p3, p4 = above[8 - 2 * s :], above[8 - s :], above[8:], above[8 + s :], above[8 + 2 * s :]
            q0, q1, q2, q3, q4 = top[8 + 2 * s :], top[8 + s :], top[8:], top[8 - s :], top[8 - 2 * s :]
            row = here[8:]
            for i in range(u(4 * width)):
                near = b0 * p0[i] + b1 * p1[i] + b2 * p2[i] + b3 * p3[i] + b4 * p4[i]
                row[i] = np.int32(near + c0 * q0[i] + c1 * q1[i] + c2 * q2[i] + c3 * q3[i] + c4 * q4[i] + half)
            # The errors of the last two pixels. A row starts below the end of the last one, which hands them on.
            at, back = 4 * start, 8 + 4 * start + (s if width > 1 else 0)
            e0, e1, e2 = above[8 + at], above[9 + at], above[10 + at]
            f0, f1, f2 = above[back], above[back + 1], above[back + 2]
            for step in range(width):
                x = start + stride * step
                at = 4 * x
                w0, two, three, cell = mixture[u(at)], mixture[u(at + 1)], mixture[u(at + 2)], mixture[u(at + 3)]
                noise = noise * 69069 & 0xFFFFFFFF  # a congruential generator, the same for every frame
                w1, w2, w3 = two - w0, three - two, _ONE - three
                v0 = w0 + (row[u(at)] + a1 * e0 + a2 * f0 >> places)
                v1 = w1 + (row[u(at + 1)] + a1 * e1 + a2 * f1 >> places)
                v2 = w2 + (row[u(at + 2)] + a1 * e2 + a2 * f2 >> places)
                v3 = _ONE - v0 - v1 - v2  # the four errors add up to 0, so only three are kept
                draws = 4 * _ROWS * (noise * _DRAWS >> 32)
                darker = max(score(v0, w0, draws, 0), score(v1, w1, draws, 1))
                slot = max(darker, max(score(v2, w2, draws, 2), score(v3, w3, draws, 3))) & 3
                f0, f1, f2 = e0, e1, e2
                e0, e1, e2 = v0 - _ONE * (slot == 0), v1 - _ONE * (slot == 1), v2 - _ONE * (slot == 2)
                if has_skips and cell < 0:
                    cell = e0 = e1 = e2 = f0 = f1 = f2 = 0
                chosen[u(x)] = slots[u(4 * cell + slot)]
                row[u(at)], row[u(at + 1)], row[u(at + 2)], row[u(at + 3)] = e0, e1, e2, 0
            for i in range(4 * _MARGIN):  # the margins repeat the columns at the sides, so that little error is lost
                here[i], row[4 * width + i] = row[i & 3], row[4 * width - 4 + (i & 3)]
        carried[0], carried[1] = carried[0] + height, noise

    return native(scan)
