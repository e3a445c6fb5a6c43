"""The `classic` dither, one pixel at a time.

Its two rows of errors share their cells: this row's lie ahead of the pixel, and the next row's behind it.
"""

from pipelines.colour.luminance import WHITE
from pipelines.dither.classic import NEGATIVE, ROOT_LIMIT, TOO_BRIGHT
from pipelines.hack_rom.raster_loop import INT16, RasterLoop
from pipelines.renderers.classic.arithmetic import sqrt
from vecfix import Fix, Int32, Mask, branch, where
from vecfix.primitives import MAX

_LARGEST_ROOT = 46 << 16


def classic_step(raster: RasterLoop, light: Int32) -> Mask:
    errors = raster.row()
    carry, below, ahead = (raster.register(*INT16) for _ in range(3))

    light = light.within(0, MAX, NEGATIVE).within(0, ROOT_LIMIT - 1, TOO_BRIGHT)
    last_light, root = raster.register(0, ROOT_LIMIT - 1), raster.register(0, _LARGEST_ROOT)
    root.value = branch(light != last_light.value, lambda: sqrt(Fix.from_raw(light)).steps, root.value)
    last_light.value = light
    value = root.value + (errors[raster.x] + carry.value << 1)
    white = value >= WHITE // 2
    sixteenth = _toward_zero(where(white, value - WHITE, value), 4)
    # The shares are halved toward zero. They all have one sign, so one halving serves them all.
    one = _toward_zero(sixteenth, 1)
    three = one + sixteenth
    five = three + sixteenth
    carry.value = _int16(where(raster.x == raster.width - 1, carry.value, five + sixteenth))

    step, has_next_row = raster.serpentine(raster.x), raster.y < raster.height - 1
    has_behind = step > 0
    behind = _int16(where(has_behind & has_next_row, below.value + three, 0))
    below.value = _int16(where(has_next_row, where(has_behind, ahead.value, 0) + five, 0))
    ahead.value = _int16(where(has_next_row, one, 0))
    errors.write(raster.serpentine(step - 1), behind, when=has_behind)
    errors.write(raster.x, below.value, when=step == raster.width - 1)
    return white


def _toward_zero(value: Int32, places: int) -> Int32:
    return where(value < 0, value + ((1 << places) - 1), value) >> places


def _int16(error: Int32) -> Int32:
    return error.within(*INT16, TOO_BRIGHT)
