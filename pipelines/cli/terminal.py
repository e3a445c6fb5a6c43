"""A 1-bit picture as text. A Braille character has 2×4 dots and is twice as tall as wide, so its dots are square."""

import os

import numpy as np
from numpy.typing import NDArray

_BLANK = 0x2800
_DOTS = np.array([[0x01, 0x08], [0x02, 0x10], [0x04, 0x20], [0x40, 0x80]])  # Unicode's bit for each place in a cell
_DOWN, _ACROSS = _DOTS.shape


def fit(size: tuple[int, int], cells: os.terminal_size) -> tuple[tuple[int, int], int]:
    """Returns the size to render and the whole zoom that best fill the cells, at the aspect ratio of `size`."""
    width, height = size
    room_across, room_down = _ACROSS * max(cells.columns, 1), _DOWN * max(cells.lines, 1)
    if zoom := min(room_across // width, room_down // height):
        return size, zoom
    if room_across * height <= room_down * width:
        return (room_across, max(1, round(room_across * height / width))), 1
    return (max(1, round(room_down * width / height)), room_down), 1


def braille(bits: NDArray[np.bool_], zoom: int = 1) -> list[str]:
    """Returns lines of text with a dot for each white pixel."""
    dots = bits.repeat(zoom, 0).repeat(zoom, 1)
    dots = np.pad(dots, [(0, -dots.shape[0] % _DOWN), (0, -dots.shape[1] % _ACROSS)])
    cells = dots.reshape(len(dots) // _DOWN, _DOWN, -1, _ACROSS).swapaxes(1, 2)
    return ["".join(map(chr, row)) for row in _BLANK + (cells * _DOTS).sum(axis=(2, 3))]
