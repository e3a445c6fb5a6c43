"""Traces a raycast scene's sprites as layers, which a ROM sorts and paints over each column."""

from collections.abc import Callable, Sequence

from hack_target.compiler import Layers
from pipelines.hack_rom.raster_loop import RasterLoop
from pipelines.renderers.raycast.sprites import over
from vecfix import Fix, Int32

_SCALARS = 6  # A `Layer` has these values beside its light.


def layered(
    raster: RasterLoop,
    total: int,
    results: int,
    trace: Callable[[Int32], Sequence[Int32]],
    level: Callable[[Sequence[Int32]], Int32],
) -> tuple[Callable[[], Sequence[Int32]], Layers]:
    """Returns the step that yields what `Layers` asks for, and its inputs.

    `trace` gives the `results` of a `layered_program` for a layer's number, and `level` dithers a light.
    """
    channels = (results - _SCALARS) // 2
    inputs, slots = zip(*(raster.given() for _ in range(2 * channels + 2)), strict=True)

    def shade() -> Sequence[Int32]:
        values = trace(inputs[-1])
        behind, light, (alpha, *place) = values[:channels], values[channels:-_SCALARS], values[-_SCALARS:]
        fixes = [*map(Fix.from_raw, inputs[:-1])]
        blend = [over(fixes[at], fixes[channels], fixes[channels + 1 + at]).steps for at in range(channels)]
        return [level(behind), *behind, *place, level(light), *light, alpha, level(blend), *blend]

    return shade, Layers(total, slots[-1], slots[: channels + 1], slots[channels + 1 : -1])
