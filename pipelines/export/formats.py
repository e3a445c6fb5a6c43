"""The table of output formats. Reading it imports no encoder, so a run pays only for the formats it writes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, BinaryIO

from pipelines.errors import PipelineError
from pipelines.export import Append, Content, MovieInfo

if TYPE_CHECKING:
    from pipelines.frame import Frame

LAYOUTS = "gfx", "ssd1306", "epd-black", "epd-white", "playdate"
_H264_BLOCKS = 139_264  # of 16×16 pixels, in a frame of the standard's highest level


@dataclass(frozen=True)
class Format:
    name: str
    suffix: str
    encoder: str  # "module:function" in this package, from a frame to the file's content, or to a piece of a movie
    for_hack: bool = False  # the frame must fit the Hack screen
    writer: str | None = None  # "module:function", the context manager that joins a movie's pieces

    @property
    def is_movie(self) -> bool:
        """One file holds all the frames."""
        return self.writer is not None

    def encode(self, frame: "Frame") -> Content:
        return _load(self.encoder)(frame)

    @contextmanager
    def movie(self, file: BinaryIO, info: MovieInfo) -> Iterator[Append]:
        """Streams into an empty, seekable file. Append each of the `info.frames` pieces, in order."""
        assert self.writer is not None
        appended = 0
        with _load(self.writer)(file, info) as write:

            def append(piece: Content) -> None:
                nonlocal appended
                write(piece)
                appended += 1

            yield append
            if appended != info.frames:
                raise ValueError(f"a movie of {info.frames} frames was given {appended}")

    def path(self, stem: Path) -> Path:
        return stem.with_name(stem.name + self.suffix)


FORMATS = {
    entry.name: entry
    for entry in (
        Format("png", ".png", "pictures:dithered_png"),
        Format("gray", ".gray.png", "pictures:gray_png"),
        Format("rgb", ".rgb.png", "pictures:rgb_png"),
        Format("npy", ".npy", "pictures:linear_npy"),
        Format("screen", ".screen.bin", "hack:screen_bin", for_hack=True),
        Format("verifier", ".verify.hack", "hack:verifier_hack", for_hack=True),
        Format("gif", ".gif", "gif:compress", writer="gif:movie"),
        Format("apng", ".apng", "apng:compress", writer="apng:movie"),
        Format("mp4", ".mp4", "mp4:pack", writer="mp4:movie"),
    )
}
DEFAULT_FORMATS = FORMATS["png"], FORMATS["screen"]


def choose_formats(requested: Sequence[Format], size: tuple[int, int], is_animation: bool = False) -> Sequence[Format]:
    """The requested formats if they can all hold a frame of this size; with no request, the defaults that can."""
    from hack_target.screen import HEIGHT, WIDTH

    width, height = size
    too_small = [entry for entry in FORMATS.values() if entry.for_hack and (width > WIDTH or height > HEIGHT)]
    for entry in requested:
        if entry in too_small:
            raise PipelineError(
                f"{width}x{height} does not fit the Hack screen, as format {entry.name} needs; "
                f"use --size {WIDTH}x{HEIGHT} or less"
            )
    if FORMATS["mp4"] in requested:
        _check_mp4(width, height)
    defaults = (*DEFAULT_FORMATS, FORMATS["gif"]) if is_animation else DEFAULT_FORMATS
    return requested or [entry for entry in defaults if entry not in too_small]


def _check_mp4(width: int, height: int) -> None:
    if find_spec("av") is None:
        raise PipelineError("format mp4 needs PyAV; install the extra `video`: pip install 'vecfix[video]'")
    if -(-width // 16) * -(-height // 16) > _H264_BLOCKS:
        raise PipelineError(f"{width}x{height} is too large for format mp4; use --size 8192x4352 or less")


def _load(name: str) -> Any:
    return resolve_name(f"{__package__}.{name}")
