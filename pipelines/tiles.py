"""Cutting a frame into rectangles that can be traced independently."""

from collections.abc import Iterator
from typing import NamedTuple

# Enough to hide the fixed cost of a task on either engine, yet few enough to share out a Hack-sized frame.
_BAND_PIXELS = 1 << 16


class Tile(NamedTuple):
    columns: range
    rows: range

    @property
    def corner(self) -> tuple[int, int]:
        """(y, x) of the first pixel."""
        return self.rows.start, self.columns.start

    @property
    def region(self) -> tuple[slice, slice]:
        """The tile's index in an array of the whole frame."""
        return slice(self.rows.start, self.rows.stop), slice(self.columns.start, self.columns.stop)


def cut(size: tuple[int, int], side: int | None = None) -> Iterator[Tile]:
    """Squares of the given side, or else full-width bands, in row-major order."""
    width, height = size
    across, down = (side, side) if side else (width, max(1, _BAND_PIXELS // width))
    for top in range(0, height, down):
        for left in range(0, width, across):
            yield Tile(range(left, min(left + across, width)), range(top, min(top + down, height)))
