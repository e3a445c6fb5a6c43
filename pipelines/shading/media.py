"""The glass solids that a ray is inside."""

from typing import NamedTuple

from pipelines.limits import MAX_MEDIA
from vecfix import Fix, Int32, Mask, where

_IOR_BITS = 18
MOST_SOLIDS = 2 ** (31 - _IOR_BITS) - 1  # their numbers then repeat


def medium(solid: Int32, ior: Fix) -> Int32:
    """Packs both into one word. A smaller solid has a higher number, from 1. Air is 0."""
    return solid << _IOR_BITS | (ior - 1).steps


class Media(NamedTuple):
    """The first of the stack is the one that the ray entered last. When it is full, the oldest is forgotten."""

    stack: tuple[Int32, ...] = (Int32(0),) * MAX_MEDIA

    @property
    def ior(self) -> Fix:
        return 1 + Fix.from_raw(self.stack[0] & (1 << _IOR_BITS) - 1)

    @property
    def is_air(self) -> Mask:
        return self.stack[0] == 0

    def entering(self, new: Int32, ties: Int32 | int = 0) -> "Media":
        """The first `ties` were entered at the same place. Of those, the smaller solid is the inner."""
        stays = [(each > new) & (place < ties) for place, each in enumerate(self.stack)]
        pushed = [new, *(where(stay, new, each) for stay, each in zip(stays[:-1], self.stack, strict=False))]
        return Media(tuple(map(where, stays, self.stack, pushed)))

    def leaving(self, old: Int32) -> tuple["Media", Mask]:
        """Returns the rest of the stack, and whether the ray was in that solid."""
        stack, is_found = [], Mask(False)
        for each, below in zip(self.stack, (*self.stack[1:], Int32(0)), strict=True):
            is_found |= each >> _IOR_BITS == old >> _IOR_BITS
            stack.append(where(is_found, below, each))
        return Media(tuple(stack)), is_found
