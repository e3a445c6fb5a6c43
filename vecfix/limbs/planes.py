"""Holds numbers as 8-bit limbs in int16: axis 0 is the limb, least significant first, and axis 1 the lane.

A plane with a single lane stands for all lanes. A mask is 0 or -1 in each lane, so that `&` selects.
"""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

Limbs = np.ndarray
Plane = np.ndarray

_SPARSE = 16  # picking a lane out costs about as much as computing this many in place
_BIT_LENGTHS = np.array([limb.bit_length() for limb in range(256)], np.int16)


def split(raw: np.ndarray) -> Limbs:
    """Returns the four limbs of int32 values, in two's complement."""
    octets = np.asarray(raw, "<i4", order="C")[..., None].view(np.uint8)
    return np.moveaxis(octets, -1, 0).astype(np.int16, order="C")


def join(limbs: Limbs) -> np.ndarray:
    return np.moveaxis(limbs, 0, -1).astype(np.uint8, order="C").view("<i4")[..., 0]


def zeros(count: int, *like: np.ndarray) -> Limbs:
    """Returns `count` planes, with as many lanes as the widest of `like`."""
    return np.zeros_like(like[0], np.int16, order="C", shape=(count, max(array.shape[-1] for array in like)))


def resized(limbs: Limbs, count: int, *like: np.ndarray) -> Limbs:
    """Returns a copy, cut or padded with zeros to `count` limbs."""
    copy = zeros(count, limbs, *like)
    copy[: len(limbs)] = limbs[:count]
    return copy


def trimmed(limbs: Limbs) -> Limbs:
    """Drops the top limbs that are zero in every lane."""
    count = len(limbs)
    while count > 1 and not np.count_nonzero(limbs[count - 1]):
        count -= 1
    return limbs[:count]


def mask_of(truth: np.ndarray) -> Plane:
    return -truth.astype(np.int16)


def sign_of(limbs: Limbs) -> Plane:
    """Returns the mask of the lanes that are negative in two's complement."""
    return -(limbs[-1] >> 7)


def nonzero(limbs: Limbs) -> np.ndarray:
    return np.bitwise_or.reduce(limbs, axis=0, initial=0) != 0


def select(mask: Plane, a: Limbs, b: Limbs) -> Limbs:
    return b ^ ((a ^ b) & mask)


def carry(columns: Limbs) -> Limbs:
    """Bring signed column sums back to 0..255 in place. The top column keeps what is left over, and the sign."""
    for low, high in pairwise(columns):
        high += low >> 8
    columns[:-1] &= 255
    return columns


def negated_where(mask: Plane, limbs: Limbs) -> Limbs:
    if not np.count_nonzero(mask):
        return limbs
    negated = carry(limbs * (mask | 1))
    negated[-1] &= 255
    return negated


def bit_length(limbs: Limbs) -> Plane:
    top, position = limbs[0], zeros(1, limbs)[0]
    for index in range(1, len(limbs)):
        here = mask_of(limbs[index] != 0)
        top, position = select(here, limbs[index], top), np.maximum(position, here & 8 * index)
    return position + _BIT_LENGTHS.take(top)


def shift_left(limbs: Limbs, bits: Plane, count: int) -> Limbs:
    """Moves each lane up by its own number of bits, and cuts it to `count` limbs."""
    shifted = resized(limbs, count, bits)
    if np.count_nonzero(bits & 7):
        shifted <<= bits & 7
        carry(shifted)[-1] &= 255
    for places in (1, 2, 4, 8):
        moving = bits & 8 * places
        if movers := np.count_nonzero(moving):
            moved = zeros(count, shifted)
            moved[places:] = shifted[:-places]
            shifted = moved if movers == moving.size else select(mask_of(moving != 0), moved, shifted)
    return shifted


def on_live_lanes(live: np.ndarray, step: Callable[..., None], changed: list[np.ndarray], *read: np.ndarray) -> None:
    """Run `step(*changed, *read)`, which works in place and leaves a finished lane as it is.

    With no live lane it is skipped, and with few it sees only those.
    """
    count = np.count_nonzero(live)
    if count * _SPARSE > live.size:
        step(*changed, *read)
    elif count:
        lanes = np.flatnonzero(live)
        parts = [pick(array, lanes) for array in changed]
        step(*parts, *(pick(array, lanes) for array in read))
        for array, part in zip(changed, parts, strict=True):
            array[..., lanes] = part


def pick(array: np.ndarray, lanes: np.ndarray) -> np.ndarray:
    return array if array.shape[-1] == 1 else array.take(lanes, axis=-1)
