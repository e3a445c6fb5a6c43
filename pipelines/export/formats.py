"""The table of output formats. Reading it imports no encoder, so a run pays only for the formats it writes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, BinaryIO

from pipelines.colour.palettes import BLACK_AND_WHITE, FULL, MAX_COLOURS, Palette, describe
from pipelines.errors import PipelineError
from pipelines.export import Append, Content, MovieInfo
from pipelines.export.layouts import LAYOUTS
from pipelines.export.sheet_grid import grid
from pipelines.image.planes import PLANES, SURFACE_PLANES

if TYPE_CHECKING:
    from pipelines.image.frame import Frame

_H264_BLOCKS = 139_264  # of 16×16 pixels, in a frame of the standard's highest level
_BITS, _INDICES = "pictures:bits", "pictures:indices_and_mask"


@dataclass(frozen=True)
class Format:
    name: str
    suffix: str
    encoder: str  # "module:function" in this package, from a frame to the file's content, or to a piece of a movie
    for_hack: bool = False  # the frame must fit the Hack screen
    writer: str | None = None  # "module:function", the context manager that joins a movie's pieces
    takes: tuple[str, ...] = ()  # keyword arguments of the writer, or of the encoder if there is none
    options: tuple[tuple[str, Any], ...] = ()  # their values
    namer: str | None = None  # "module:function", from the input's stem to the file's
    still: "Format | None" = None  # takes a movie's place if there is only one frame
    companion: "Format | None" = None  # a file that must lie in the same folder
    planes: tuple[str, ...] = ()  # that the encoder reads from `Frame.planes`
    extra_planes: tuple[str, ...] = ()  # that it reads if the frame has them
    is_shared: bool = False  # the same name and bytes whatever the input
    is_one_bit: bool = False  # as is every format for Hack

    @property
    def is_movie(self) -> bool:
        """True if one file holds all the frames."""
        return self.writer is not None

    @property
    def is_verified(self) -> bool:
        """True if the file is checked on the emulator, which cannot run Jack."""
        return self.for_hack and not self.suffix.endswith(".jack")

    def given(self, **options: object) -> "Format":
        """Returns a copy with the options that it takes. Its `repr` and the frames then decide the bytes."""
        return replace(self, options=tuple((name, options[name]) for name in self.takes))

    def check(self, info: MovieInfo) -> None:
        """Raises `PipelineError` for a movie that `movie` would refuse before its first frame."""
        if "layout" in self.takes:
            LAYOUTS[str(dict(self.options)["layout"])].resampling(info)
        if "columns" in self.takes:
            grid(info, dict(self.options)["columns"])

    def encode(self, frame: "Frame") -> Content:
        return _load(self.encoder)(frame, **dict(() if self.is_movie else self.options))

    @contextmanager
    def movie(self, file: BinaryIO, info: MovieInfo) -> Iterator[Append]:
        """Streams into an empty, seekable file. Append each of the `info.frames` pieces, in order."""
        assert self.writer is not None
        appended = 0
        with _load(self.writer)(file, info, **dict(self.options)) as write:

            def append(piece: Content) -> None:
                nonlocal appended
                write(piece)
                appended += 1

            yield append
            if appended != info.frames:
                raise ValueError(f"a movie of {info.frames} frames was given {appended}")

    def path(self, stem: Path) -> Path:
        name = _load(self.namer)(stem.name) if self.namer else stem.name
        if "size" in self.takes:  # as Playdate names its image tables; letters stand for a size not yet known
            name += "-table-{}-{}".format(*dict(self.options).get("size", "WH"))
        return stem.with_name(name + self.suffix)


def _screen(name: str, suffix: str, encoder: str, companion: Format | None = None) -> Format:
    return Format(name, suffix, encoder, for_hack=True, takes=("at",), companion=companion)


def _rom(name: str) -> Format:
    still = _screen(name, f".{name}", f"roms:painter_{name}")
    return replace(still, encoder=_BITS, writer=f"roms:player_{name}", takes=("at", "clock"), still=still)


_HALT = Format("halt", ".asm", "hack:halt_asm", namer="names:halt_stem", is_shared=True)
FORMATS = {
    entry.name: entry
    for entry in (
        Format("png", ".png", "pictures:dithered_png"),
        Format("gray", ".gray.png", "pictures:gray_png"),
        Format("rgb", ".rgb.png", "pictures:rgb_png"),
        Format("npy", ".npy", "pictures:linear_npy"),
        Format("passes", ".passes.npz", "pictures:passes_npz", planes=PLANES, extra_planes=SURFACE_PLANES),
        Format("sheet", ".png", "sheet:cell", writer="sheet:writer", takes=("columns", "size")),
        Format("bmp", ".bmp", "bmp:bmp"),
        Format("pbm", ".pbm", "pictures:pbm", is_one_bit=True),
        Format("xbm", ".xbm", "c_source:xbm", takes=("name",), is_one_bit=True),
        _screen("screen", ".screen.bin", "hack:screen_bin"),
        _screen("verifier", ".verify.hack", "hack:verifier_hack"),
        _rom("hack"),
        _rom("asm"),
        _screen("tst", ".tst", "hack:script", companion=_HALT),
        _screen("mem", ".mem", "hack:hex_words"),
        Format("jack", ".jack", _BITS, for_hack=True, writer="jack:writer", takes=("at",), namer="names:jack_stem"),
        Format("sprite", "Sprite.jack", "jack:cut_out", for_hack=True, writer="jack:sprite", namer="names:jack_stem"),
        Format("h", ".h", _INDICES, writer="c_source:header", takes=("layout",)),
        Format("bin", ".bin", _INDICES, writer="layouts:raw", takes=("layout",)),
        Format("gif", ".gif", "gif:compress", writer="gif:movie"),
        Format("apng", ".apng", "apng:compress", writer="apng:movie"),
        Format("mp4", ".mp4", "mp4:pack", writer="mp4:movie"),
    )
}
DEFAULT_FORMATS = FORMATS["png"], FORMATS["screen"]
# `vecfix sprites` always writes one of these pairs.
SPRITE_SHEET = (
    Format("sprites", ".sprites.png", "sheet:cell", writer="aseprite:sheet_png", takes=("columns",)),
    Format("sprites", ".sprites.json", "aseprite:nothing", writer="aseprite:sheet_json", takes=("columns",)),
)
ATLAS = (
    Format("atlas", ".sprites.png", "aseprite:trimmed", writer="aseprite:atlas_png"),
    Format("atlas", ".sprites.json", "aseprite:trim", writer="aseprite:atlas_json"),
)
_DRIVER_BMP = replace(FORMATS["bmp"], takes=("layout",))


def choose_formats(
    requested: Sequence[Format],
    size: tuple[int, int],
    is_animation: bool = False,
    at: tuple[int, int] = (0, 0),
    layout: str | None = None,
    palette: Palette = BLACK_AND_WHITE,
    is_transparent: bool = False,
) -> Sequence[Format]:
    """Checks that the requested formats can hold such a frame. With no request, returns the defaults that can."""
    from hack_target.screen import HEIGHT, WIDTH

    (width, height), (x, y) = size, at
    fits_hack = x + width <= WIDTH and y + height <= HEIGHT
    is_one_bit, fits_gif = palette == BLACK_AND_WHITE, palette != FULL and len(palette) + is_transparent <= MAX_COLOURS
    defaults = (*DEFAULT_FORMATS, FORMATS["gif" if fits_gif else "apng"]) if is_animation else DEFAULT_FORMATS
    chosen = requested or [entry for entry in defaults if (fits_hack and is_one_bit) or any(at) or not entry.for_hack]
    chosen = [_DRIVER_BMP if layout and entry.name == "bmp" else entry for entry in chosen]
    for entry in chosen:
        if (entry.for_hack or entry.is_one_bit) and not is_one_bit:
            raise PipelineError(
                f"format {entry.name} is 1-bit, and cannot hold {describe(palette)}; use --palette bw or another format"
            )
        if entry.name == "gif" and not fits_gif:
            raise PipelineError(
                f"format gif has {MAX_COLOURS} colours, too few for {describe(palette)}"
                f"{' and clear' * is_transparent}; use format apng"
            )
        if entry.for_hack and not fits_hack:
            raise PipelineError(
                f"{width}x{height}{f' at {x},{y}' * any(at)} does not fit the Hack screen, as format {entry.name} "
                f"needs; use --size {WIDTH - x}x{HEIGHT - y} or less{', or another --at' * any(at)}"
            )
        if layout and "layout" in entry.takes:
            LAYOUTS[layout].check_fit(size)
            LAYOUTS[layout].inks_for(palette)
        if layout and entry is _DRIVER_BMP:
            LAYOUTS[layout].check_bmp(width)
        if entry.name == "mp4":
            _check_mp4(width, height)
    return chosen


def _check_mp4(width: int, height: int) -> None:
    if find_spec("av") is None:
        raise PipelineError("format mp4 needs PyAV: pip install av")
    if -(-width // 16) * -(-height // 16) > _H264_BLOCKS:
        raise PipelineError(f"{width}x{height} is too large for format mp4; use --size 8192x4352 or less")


def _load(name: str) -> Any:
    return resolve_name(f"{__package__}.{name}")
