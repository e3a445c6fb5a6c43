"""The byte layouts of 1-bit displays. The command line reads the table, so numpy is imported only to pack."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

from pipelines.errors import PipelineError
from pipelines.export import Append, MovieInfo
from pipelines.export.resampling import Resampling, resample

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Layout(NamedTuple):
    name: str
    one_is_white: bool = True
    has_pages: bool = False  # a byte is 8 pixels down from its lowest bit, and not 8 across from its highest
    screen: tuple[int, int] | None = None  # of a whole frame buffer, where the picture sits at the top left on white
    alignment: int = 1  # of a row, in bytes

    def check_fit(self, size: tuple[int, int]) -> None:
        (width, height), (most_width, most_height) = size, self.screen or size
        if width > most_width or height > most_height:
            raise PipelineError(
                f"{width}x{height} does not fit the screen of --layout {self.name}; "
                f"use --size {most_width}x{most_height} or less"
            )

    def shape(self, size: tuple[int, int]) -> tuple[int, int]:
        """The number of rows or pages, and the bytes in each."""
        width, height = self.screen or size
        if self.has_pages:
            return -(-height // 8), width
        return height, -(-width // (8 * self.alignment)) * self.alignment

    def frame_bytes(self, size: tuple[int, int]) -> int:
        lines, stride = self.shape(size)
        return lines * stride

    def resampling(self, info: MovieInfo) -> Resampling:
        return resample(info, self.frame_bytes(info.size))

    def pack(self, bits: "NDArray[np.bool_]") -> bytes:
        """True is white. Bits that pad a row or a page are 0."""
        import numpy as np

        if self.screen:
            width, height = self.screen
            bits = np.pad(bits, ((0, height - bits.shape[0]), (0, width - bits.shape[1])), constant_values=True)
        ones = bits if self.one_is_white else ~bits
        if self.has_pages:
            return np.packbits(ones, axis=0, bitorder="little").tobytes()
        rows = np.packbits(ones, axis=1)
        return np.pad(rows, ((0, 0), (0, -rows.shape[1] % self.alignment))).tobytes()


LAYOUTS = {
    layout.name: layout
    for layout in (
        Layout("gfx"),
        Layout("ssd1306", has_pages=True),
        Layout("epd-black", one_is_white=False),
        Layout("epd-white"),
        Layout("playdate", screen=(400, 240), alignment=4),
    )
}


@contextmanager
def raw(file: BinaryIO, info: MovieInfo, layout: str) -> Iterator[Append]:
    """Frame after frame, with no header."""
    counts = iter(LAYOUTS[layout].resampling(info).counts)

    def append(bits: "NDArray[np.bool_]") -> None:
        file.writelines([LAYOUTS[layout].pack(bits)] * next(counts))

    yield append
