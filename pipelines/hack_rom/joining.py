"""Traces a dither step around a frame's program."""

from collections.abc import Sequence

from hack_target.compiler import ScreenProgram
from hack_target.errors import HackError
from hack_target.screen import HEIGHT, WIDTH
from pipelines.dither import Dither
from pipelines.dither.classic import classic_dither
from pipelines.dither.diffusion import Diffusion
from pipelines.dither.ordered import Ordered
from pipelines.dither.tone import Toned
from pipelines.hack_rom.classic import classic_step
from pipelines.hack_rom.diffusion import diffusion_step
from pipelines.hack_rom.ordered import ordered_step
from pipelines.hack_rom.scan import Scan
from pipelines.hack_rom.tone import luminance, toned
from pipelines.runtime.program import Program
from vecfix import Int32, Mask
from vecfix.splicing import splice


def screen_program(program: Program, dither: Dither, title: str = "") -> ScreenProgram:
    """Its pixels are the bits that `dither` makes of the program's frame. Raises `HackError` if it cannot be."""
    width, height = program.size
    if width > WIDTH or height > HEIGHT:
        raise HackError(
            f"a {width}x{height} frame does not fit the {WIDTH}x{HEIGHT} Hack screen; choose a smaller one with --size"
        )
    scan = Scan(program.size)
    inputs = [scan.x, scan.y, *map(Int32.adopt, program.values)]
    return scan.program(lambda: _is_white(scan, dither, splice(program.graph, inputs)), title)


def _is_white(scan: Scan, dither: Dither, channels: Sequence[Int32]) -> Mask:
    if isinstance(dither, Toned):
        return _is_white(scan, dither.dither, [toned(channels, dither.exposure, dither.contrast)])
    if isinstance(dither, Diffusion):
        return diffusion_step(scan, dither, luminance(channels))
    if isinstance(dither, Ordered):
        return ordered_step(scan, dither, luminance(channels))
    if dither is classic_dither:
        return classic_step(scan, *channels)
    raise HackError("only vecfix's own dithers can be compiled")
