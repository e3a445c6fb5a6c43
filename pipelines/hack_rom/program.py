"""Traces a dither step around a frame's program."""

import math
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction

from hack_target.compiler import Blocks, ScreenProgram
from hack_target.errors import HackError
from hack_target.screen import HEIGHT, WIDTH, WORD_BITS
from pipelines.api.playing import Playable
from pipelines.colour.luminance import WHITE, pixel_luminance
from pipelines.colour.palettes import BLACK_AND_WHITE, describe
from pipelines.dither import Dither
from pipelines.dither.classic import Classic
from pipelines.dither.diffusion import Diffusion
from pipelines.dither.ordered import Ordered
from pipelines.dither.tone import Toned
from pipelines.hack_rom.classic import classic_step
from pipelines.hack_rom.diffusion import diffusion_step
from pipelines.hack_rom.layers import layered
from pipelines.hack_rom.meshes import WorldWalk
from pipelines.hack_rom.playing import Driver
from pipelines.hack_rom.raster_loop import RasterLoop
from pipelines.runtime.program import Program
from vecfix import Int32, Mask, Table, minimum, where
from vecfix.splicing import splice
from vecfix.tables import Between

_MAX_RANKS = 1 << 12  # the instructions that put any more in RAM would fill the ROM


def screen_program(program: Program, dither: Dither, title: str = "") -> ScreenProgram:
    """Traces a graph that draws the same bits as `dither` does on the host. Raises `HackError` if it cannot fit."""
    return _traced(program, dither, title, None)


def playing_program(playable: Playable, title: str = "", clock: int = 0) -> ScreenProgram:
    """Traces a graph that draws every frame in turn, and reads the keyboard. Raises `HackError` if it cannot fit.

    With a `clock`, in instructions a second, no frame is shorter than 1 / fps.
    """
    driver = Driver(playable)
    program, period = _traced(driver.program, driver.dither, title, driver), clock / Fraction(str(playable.source.fps))
    assert program.animation
    return replace(program, animation=program.animation._replace(period=math.ceil(period)))


def _traced(program: Program, dither: Dither, title: str, driver: Driver | None) -> ScreenProgram:
    width, height = program.size
    if width > WIDTH or height > HEIGHT:
        raise HackError(
            f"a {width}x{height} frame does not fit the {WIDTH}x{HEIGHT} Hack screen; choose a smaller one with --size"
        )
    if dither.palette != BLACK_AND_WHITE:
        raise HackError(f"the Hack screen cannot show {describe(dither.palette)}; add --set palette=bw")
    if program.finish.look:
        raise HackError("a ROM sees one pixel at a time, so its only look is photo; add --set look=photo")
    if program.finish.denoise:
        raise HackError("a ROM sees one pixel at a time, so it cannot denoise; add --set denoise=false")
    if program.finish.outline:
        raise HackError("a ROM has no room for the planes that outlines need; add --set outline.enabled=false")
    if program.finish.is_transparent:
        raise HackError("the Hack screen has no clear pixels; add --set transparent=false")
    if program.finish.captions:
        raise HackError("a compiled ROM draws no captions; add --set 'caption=[]', or use vecfix render -f hack")
    if program.planes:
        raise HackError("a ROM draws only light, and this program has other planes")
    raster, size = RasterLoop(program.size), min(program.pixel_size, WIDTH)
    plain = dither.dither if isinstance(dither, Toned) else dither

    def results(x: Int32, y: Int32, layer: Int32 | None = None) -> Sequence[Int32]:
        values = driver.trace(raster, layer) if driver else map(Int32.adopt, program.values)
        return splice(program.graph, [x, y, *values], WorldWalk())

    def toned(channels: Sequence[Int32]) -> Sequence[Int32]:
        return [dither.pixel_light(channels)] if isinstance(dither, Toned) else channels

    layers = driver.layers if driver else 0
    if not (isinstance(plain, Ordered) and len(plain.ranks()) <= WORD_BITS and (driver or size > 1)):
        if layers:
            raise HackError("a ROM plays sprites only through a small ordered dither; add --dither bayer")
        return raster.program(lambda: _is_white(raster, plain, toned(results(raster.x, raster.y))), title)

    def level(channels: Sequence[Int32]) -> Int32:
        return _level(plain, toned(channels))

    def in_block(layer: Int32 | None = None) -> Sequence[Int32]:
        return results(raster.x * size, raster.y * size, layer)

    if not layers:
        return raster.program(lambda: level(in_block()), title, Blocks(size, plain.ranks()))
    shade, described = layered(raster, layers, program.channels, in_block, level)
    return raster.program(shade, title, Blocks(size, plain.ranks(), described))


def _level(dither: Ordered, channels: Sequence[Int32]) -> Int32:
    """Counts the dither's thresholds that the light reaches. Each lies in the middle of an equal step."""
    step, light = WHITE // dither.ranks().size, minimum(pixel_luminance(channels), WHITE - 1)  # one word
    whole = light >> step.bit_length() - 1
    return where(light & step // 2 == 0, whole, whole + 1)


def _is_white(raster: RasterLoop, dither: Dither, channels: Sequence[Int32]) -> Mask:
    if isinstance(dither, Diffusion):
        return diffusion_step(raster, dither, pixel_luminance(channels))
    if isinstance(dither, Ordered):
        return pixel_luminance(channels) >= dither.threshold(raster.x, raster.y, _rank_table(dither))
    if isinstance(dither, Classic):
        return classic_step(raster, *channels)
    raise HackError("only vecfix's own dithers can be compiled")


def _rank_table(dither: Ordered) -> Table[Int32]:
    ranks = dither.ranks()
    if ranks.size > _MAX_RANKS:
        raise HackError(
            f"this dither's table has {ranks.size:,} cells, too many for the Hack computer; "
            "choose another with --dither, such as bayer"
        )
    return Table.of(Int32(ranks.ravel()), Between(0, ranks.size - 1))
