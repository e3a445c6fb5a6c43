"""The byte layouts of displays. The command line reads the table, so numpy is imported only to pack."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, BinaryIO, NamedTuple, TypeAlias

from pipelines.colour.palettes import PRESETS, Palette, describe, is_grey, nominal
from pipelines.errors import PipelineError
from pipelines.export import Append, MovieInfo
from pipelines.export.timing import Resampling, resample

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

Piece: TypeAlias = "tuple[NDArray[np.uint8], NDArray[np.bool_] | None]"  # a frame's indices, and its mask if any

MOST_BYTES_IN_MEMORY = 16 << 20  # a writer holds this much before it spills to a temporary file


class Layout(NamedTuple):
    name: str
    legend: str = "1 is white"
    preset: str = "bw"
    codes: tuple[int, ...] = (0, 1)  # for each colour of the preset
    depth: int = 1  # bits of a pixel, in each plane
    planes: int = 1  # one after the other; the first holds the lowest bit of each code
    low_first: bool = False  # the first pixel of a byte is in its lowest bits
    has_pages: bool = False  # a byte is 8 pixels down, and not across
    alignment: int = 1  # of a row, in bytes
    screen: tuple[int, int] | None = None  # the largest picture
    fills_screen: bool = False  # a smaller one sits at its top left on white
    clear_code: int | None = None  # for a clear pixel, if not white's

    def check_fit(self, size: tuple[int, int]) -> None:
        (width, height), (most_width, most_height) = size, self.screen or size
        if width > most_width or height > most_height:
            raise PipelineError(
                f"{width}x{height} does not fit the screen of --layout {self.name}; "
                f"use --size {most_width}x{most_height} or less"
            )

    def check_bmp(self, width: int) -> None:
        """Refuses a width that needs padding, which Waveshare's readers of grey and colour BMP files do not skip."""
        step = 1 if self.depth == 1 else 8 if is_grey(PRESETS[self.preset]) else 4
        if spare := width % step:
            nearest = " or ".join(str(each) for each in (width - spare, width - spare + step) if each)
            raise PipelineError(
                f"the driver for --layout {self.name} misreads a BMP that is {width} wide; "
                f"use a multiple of {step}, such as {nearest}, or format h or bin"
            )

    def inks_for(self, palette: Palette) -> list[int]:
        """Returns each colour's place in the preset. A user's own palette must have one colour for each ink."""
        inks = PRESETS[self.preset]
        if is_grey(inks) and is_grey(palette):
            places = [sorted(palette).index(colour) for colour in palette]
        else:
            named = [*enumerate(inks), *enumerate(nominal(inks))]
            places = [min(named, key=lambda ink: _distance(ink[1], colour))[0] for colour in palette]
        if sorted(places) != list(range(len(inks))) or is_grey(inks) != is_grey(palette):
            raise PipelineError(f"--layout {self.name} needs --palette {self.preset}, and this has {describe(palette)}")
        return places

    @property
    def mask(self) -> "Layout":
        """The layout of a mask, in which 1 is opaque."""
        return self._replace(depth=1, planes=1, low_first=self.has_pages)

    def stored_size(self, size: tuple[int, int]) -> tuple[int, int]:
        return self.screen if self.screen and self.fills_screen else size

    def shape(self, size: tuple[int, int]) -> tuple[int, int]:
        """Returns the number of rows or pages in a plane, and the bytes in each."""
        width, height = self.stored_size(size)
        if self.has_pages:
            return -(-height // 8), width
        return height, -(-width * self.depth // (8 * self.alignment)) * self.alignment

    def frame_bytes(self, size: tuple[int, int]) -> int:
        lines, stride = self.shape(size)
        return self.planes * lines * stride

    def resampling(self, info: MovieInfo) -> Resampling:
        return resample(info, self.frame_bytes(info.size) + info.is_transparent * self.mask.frame_bytes(info.size))

    def pack(self, piece: Piece, palette: Palette) -> tuple[bytes, bytes]:
        """Returns the bytes of a frame, and of its mask if it has one."""
        import numpy as np

        indices, mask = piece
        codes = np.array(self.codes, np.uint8)[self.inks_for(palette)][indices]
        if mask is None:
            return self._bytes(codes, margin=1), b""
        if self.clear_code is not None:
            codes[~mask] = self.clear_code
        return self._bytes(codes, margin=1), self.mask._bytes(mask.view(np.uint8), margin=0)

    def _bytes(self, codes: "NDArray[np.uint8]", margin: int) -> bytes:
        import numpy as np

        from pipelines.export.packing import pack_rows

        if self.screen and self.fills_screen:
            (width, height), (rows, columns) = self.screen, codes.shape
            codes = np.pad(codes, ((0, height - rows), (0, width - columns)), constant_values=margin)
        if self.has_pages:
            return pack_rows(codes.T, 1, low_first=self.low_first).T.tobytes()
        planes = [codes >> plane & 1 for plane in range(self.planes)] if self.planes > 1 else [codes]
        return pack_rows(np.vstack(planes), self.depth, low_first=self.low_first, alignment=self.alignment).tobytes()


def _distance(a: tuple[int, ...], b: tuple[int, ...]) -> int:
    return sum((one - other) ** 2 for one, other in zip(a, b, strict=True))


_PLAYDATE = Layout("playdate", alignment=4, screen=(400, 240))
LAYOUTS = {
    layout.name: layout
    for layout in (
        Layout("gfx", clear_code=0),
        Layout("ssd1306", low_first=True, has_pages=True, clear_code=0),
        Layout("epd-black", "1 is black", codes=(1, 0)),
        Layout("epd-white"),
        _PLAYDATE,
        _PLAYDATE._replace(name="playdate-screen", fills_screen=True),
        Layout("epd-gray4", "0 is black and 3 is white", "gray4", tuple(range(4)), depth=2),
        Layout("epd-gray16", "0 is black and 15 is white", "gray16", tuple(range(16)), depth=4, low_first=True),
        Layout("epd-gray16-high", "0 is black and 15 is white", "gray16", tuple(range(16)), depth=4),
        Layout("epd-bwr", "a plane where 0 is black, then one where 0 is red", "bwr", (0b10, 0b11, 0b01), planes=2),
        Layout("epd-bwr-raw", "a plane where 0 is black, then one where 1 is red", "bwr", (0b00, 0b01, 0b11), planes=2),
        Layout(
            "epd-acep7", "0 to 6 are black, white, green, blue, red, yellow, orange", "acep7", (*range(7),), depth=4
        ),
        Layout("epd-spectra6", "0 black, 1 white, 2 yellow, 3 red, 5 blue, 6 green", "spectra6", (0, 1, 2, 3, 5, 6), 4),
    )
}


@contextmanager
def raw(file: BinaryIO, info: MovieInfo, layout: str) -> Iterator[Append]:
    """Writes frame after frame with no header, and then their masks."""
    from shutil import copyfileobj
    from tempfile import SpooledTemporaryFile

    counts = iter(LAYOUTS[layout].resampling(info).counts)

    def append(piece: Piece) -> None:
        count, (data, mask) = next(counts), LAYOUTS[layout].pack(piece, info.palette)
        file.writelines([data] * count)
        masks.writelines([mask] * count)

    with SpooledTemporaryFile(MOST_BYTES_IN_MEMORY) as masks:
        yield append
        masks.seek(0)
        copyfileobj(masks, file)
