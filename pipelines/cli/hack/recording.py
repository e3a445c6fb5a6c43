"""Pictures of a running Hack screen: a screenshot, and a GIF of a run whose length is not known in advance."""

from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from itertools import groupby
from typing import IO, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hack_target import screen
from pipelines.export import Content, MovieInfo
from pipelines.export.formats import FORMATS
from pipelines.export.pictures import dithered_png
from pipelines.image.frame import Frame
from vecfix import Fix

_FPS = 25
_PNG_HEADER_BYTES, _GIF_HEADER_BYTES = 33, 46
_MOST_FRAMES, _MOST_FRAMES_ASKED_FOR = 250, 10_000


def screenshot(words: NDArray[np.uint16]) -> bytes:
    """As a PNG."""
    return dithered_png(_frame(words))


def is_screenshot(content: bytes) -> bool:
    """It is the very file that `screenshot` makes of its pixels."""
    if content[:_PNG_HEADER_BYTES] == screenshot(np.zeros(screen.WORDS, np.uint16))[:_PNG_HEADER_BYTES]:
        with suppress(OSError, SyntaxError, ValueError), Image.open(BytesIO(content)) as image:
            return screenshot(screen.pack(np.asarray(image))) == content
    return False


def is_screen_file(content: bytes) -> bool:
    return len(content) == 2 * screen.WORDS


def is_recording(content: bytes) -> bool:
    """It has the size, palette, loop and first delay of a `Recording`."""
    file = BytesIO()
    Recording(BytesIO(), None).write(file, np.zeros(screen.WORDS, np.uint16), linger=False)
    return content[:_GIF_HEADER_BYTES] == file.getvalue()[:_GIF_HEADER_BYTES]


def _frame(words: NDArray[np.uint16]) -> Frame:
    bits = screen.unpack(words)
    return Frame(Fix.from_raw(bits.astype(np.int32) << 16), dither=lambda _: bits)


class Recording:
    """Screens wait in the `spool` file. When there are too many, every other one goes and the interval doubles."""

    def __init__(self, spool: IO[bytes], interval: int | None) -> None:
        self.interval = interval or 1
        self._most = _MOST_FRAMES_ASKED_FOR if interval else _MOST_FRAMES
        self._spool = spool
        self._offsets: list[int] = []
        self._latest = b""

    @property
    def next_cycle(self) -> int:
        """When the next frame is due."""
        return len(self._offsets) * self.interval

    def capture(self, words: NDArray[np.uint16]) -> None:
        if len(self._offsets) == self._most:
            self._offsets = self._offsets[::2]
            self.interval *= 2
        self._offsets.append(self._store(words))

    def write(self, file: BinaryIO, last: NDArray[np.uint16], linger: bool) -> None:
        """Ends with the `last` screen, for a second if it is to `linger`."""
        self._offsets += [self._store(last)] * (_FPS if linger else 1)
        info = MovieInfo("screen", (screen.WIDTH, screen.HEIGHT), _FPS, len(self._offsets))
        with FORMATS["gif"].movie(file, info) as append:
            for piece in self._pieces():
                append(piece)

    def _store(self, words: NDArray[np.uint16]) -> int:
        content = screen.to_bytes(words)
        if content != self._latest:
            self._spool.write(content)
            self._latest = content
        return self._spool.tell() - len(content)

    def _pieces(self) -> Iterator[Content]:
        for offset, repeats in groupby(self._offsets):
            self._spool.seek(offset)
            piece = FORMATS["gif"].encode(_frame(screen.from_bytes(self._spool.read(len(self._latest)))))
            yield from (piece for _ in repeats)
