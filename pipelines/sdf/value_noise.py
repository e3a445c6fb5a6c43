"""Value noise and fractal Brownian motion, in any number of dimensions."""

from typing import Any

from pipelines.sdf.arithmetic import mul_floor
from vecfix import Fix, Int32, add, fract, mul, random, random_bits
from vecfix.components import flattened


def noise(*coordinates: Any, seed: Any = 0) -> Fix:
    """Returns value noise from 0 to 1: `random(seed, x, y, ...)` at whole coordinates, and smoothstep between."""
    return _value_noise(_axes(coordinates), random_bits(seed))


def fbm(*coordinates: Any, octaves: int = 4, seed: Any = 0) -> Fix:
    """Averages layers of noise, each with the next seed, twice as fine and half as strong. It is from 0 to 1."""
    if not isinstance(octaves, int) or not 1 <= octaves <= 14:
        raise ValueError(f"octaves must be a whole Python number from 1 to 14, not {octaves!r}")
    axes, total = _axes(coordinates), Fix(0)
    for octave in range(octaves):
        # Wrapping only makes a fine layer repeat, 65,536 of its cells away.
        finer = (mul(axis, Int32(1 << octave), overflow="wrap") for axis in axes)
        total += noise(*finer, seed=add(seed, octave, overflow="wrap")) << octaves - 1 - octave
    return total / ((1 << octaves) - 1)


def _axes(coordinates: tuple[Any, ...]) -> list[Fix]:
    if not coordinates:
        raise TypeError("noise needs at least one coordinate, as in noise(x, y)")
    return [Fix(axis) for axis in flattened(coordinates)]


def _value_noise(axes: list[Fix], prefix: Int32) -> Fix:
    first, *rest = axes
    cells, part = (first.to_int(), first.to_int() + 1), fract(first)
    low, high = (
        _value_noise(rest, random_bits(cell, prefix=prefix)) if rest else random(cell, prefix=prefix) for cell in cells
    )
    return low + mul_floor(high - low, mul_floor(mul_floor(part, part), 3 - part * 2))
