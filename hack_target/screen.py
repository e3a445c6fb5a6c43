"""Packs frames as Hack screen words: 32 words a row, the leftmost pixel in the lowest bit, and 1 for black."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hack_target.errors import HackError

WIDTH, HEIGHT = 512, 256
WORD_BITS = 16
ROW_WORDS = WIDTH // WORD_BITS
WORDS = HEIGHT * ROW_WORDS


def pack(bits: ArrayLike) -> NDArray[np.uint16]:
    """Returns the 8,192 words that show a frame (True is white) at the top left of a white screen."""
    frame = as_frame(bits)
    ink = np.zeros((HEIGHT, WIDTH), np.bool_)
    ink[: frame.shape[0], : frame.shape[1]] = ~frame
    return from_bytes(np.packbits(ink, bitorder="little").tobytes())


def unpack(words: ArrayLike) -> NDArray[np.bool_]:
    """Returns the whole screen's pixels. True is white."""
    ink = np.unpackbits(np.frombuffer(to_bytes(words), np.uint8), bitorder="little")
    return (ink == 0).reshape(HEIGHT, WIDTH)


def to_bytes(words: ArrayLike) -> bytes:
    """Returns the content of a `.screen.bin` file."""
    return as_screen(words).astype("<u2").tobytes()


def from_bytes(data: bytes) -> NDArray[np.uint16]:
    """Returns the words of a `.screen.bin` file."""
    if len(data) != 2 * WORDS:
        raise HackError(f"a Hack screen is {2 * WORDS:,} bytes, not {len(data):,}")
    return np.frombuffer(data, "<u2").astype(np.uint16)


def as_frame(bits: ArrayLike) -> NDArray[np.bool_]:
    """Returns the frame as a 2-D bool array. Raises `HackError` if it is not one, or does not fit the screen."""
    frame = np.asarray(bits)
    if frame.dtype != np.bool_ or frame.ndim != 2:
        raise HackError(f"a 1-bit frame is a 2-D array of bool, not a {frame.ndim}-D array of {frame.dtype}")
    height, width = frame.shape
    if width > WIDTH or height > HEIGHT:
        raise HackError(f"a {width}x{height} frame does not fit the {WIDTH}x{HEIGHT} Hack screen")
    return frame


def as_screen(words: ArrayLike) -> NDArray[np.uint16]:
    """Returns the words as a new uint16 array. Raises `HackError` unless there are 8,192."""
    screen = as_words(words)
    if screen.size != WORDS:
        raise HackError(f"a Hack screen is {WORDS:,} words, not {screen.size:,}")
    return screen


def as_words(words: ArrayLike) -> NDArray[np.uint16]:
    """Returns signed or unsigned 16-bit integers as a new flat uint16 array. Raises `HackError` for any other value."""
    array = np.ravel(words)
    if array.size and (array.dtype.kind not in "iu" or array.min() < -0x8000 or array.max() > 0xFFFF):
        raise HackError("Hack words are integers from -32768 to 65535")
    return array.astype(np.uint16)
