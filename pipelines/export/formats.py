"""The table of output formats. Reading it imports no encoder, so a run pays only for the formats it writes."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING

from pipelines.errors import PipelineError
from pipelines.export import Content

if TYPE_CHECKING:
    from pipelines.frame import Frame


@dataclass(frozen=True)
class Format:
    name: str
    suffix: str
    encoder: str  # "module:function" in this package, from a frame to the file's content
    for_hack: bool = False  # the frame must fit the Hack screen

    def encode(self, frame: "Frame") -> Content:
        return resolve_name(f"{__package__}.{self.encoder}")(frame)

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
    )
}
DEFAULT_FORMATS = FORMATS["png"], FORMATS["screen"]


def choose_formats(requested: Sequence[Format], size: tuple[int, int]) -> Sequence[Format]:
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
    return requested or [entry for entry in DEFAULT_FORMATS if entry not in too_small]
