"""Pictures of a running Hack screen: a screenshot, and a GIF of a run whose length is not known in advance."""

from io import BytesIO
from itertools import groupby
from typing import IO

import numpy as np
from numpy.typing import NDArray

from hack_target import screen
from pipelines.dither.ordered import THRESHOLD
from pipelines.export import MovieInfo
from pipelines.export.formats import FORMATS
from pipelines.export.pictures import dithered_png
from pipelines.image.frame import Frame
from vecfix import Fix

_FPS = 25
_MAX_FRAMES, _MAX_FRAMES_WITH_INTERVAL = 250, 10_000


def screenshot(words: NDArray[np.uint16]) -> bytes:
    """Returns the screen as a PNG file."""
    return dithered_png(_frame(words))


def _frame(words: NDArray[np.uint16]) -> Frame:
    return Frame(Fix.from_raw(screen.unpack(words).astype(np.int32) << 16), THRESHOLD)


class ScreenRecording:
    """Saves a screen to `spool` every `interval` cycles. At the limit, it drops half and doubles the interval."""

    def __init__(self, spool: IO[bytes], interval: int | None) -> None:
        self.interval = interval or 1
        self._max_frames = _MAX_FRAMES_WITH_INTERVAL if interval else _MAX_FRAMES
        self._spool = spool
        self._offsets: list[int] = []
        self._latest = b""

    @property
    def next_cycle(self) -> int:
        """The cycle at which the next frame is due."""
        return len(self._offsets) * self.interval

    def capture(self, words: NDArray[np.uint16]) -> None:
        if len(self._offsets) == self._max_frames:
            self._offsets = self._offsets[::2]
            self.interval *= 2
        self._offsets.append(self._store(words))

    def gif(self, last: NDArray[np.uint16], hold: bool) -> bytes:
        """Returns the movie, which ends with the screen `last`. With `hold`, that shows for a second."""
        file = BytesIO()
        self._offsets += [self._store(last)] * (_FPS if hold else 1)
        info = MovieInfo("screen", (screen.WIDTH, screen.HEIGHT), _FPS, len(self._offsets))
        with FORMATS["gif"].movie(file, info) as append:
            for offset, repeats in groupby(self._offsets):
                self._spool.seek(offset)
                piece = FORMATS["gif"].encode(_frame(screen.from_bytes(self._spool.read(len(self._latest)))))
                for _ in repeats:
                    append(piece)
        return file.getvalue()

    def _store(self, words: NDArray[np.uint16]) -> int:
        content = screen.to_bytes(words)
        if content != self._latest:
            self._spool.write(content)
            self._latest = content
        return self._spool.tell() - len(content)
