"""Checkers, stripes, noise and marble: each gives the share of its second colour at a point of an object."""

import operator
from functools import reduce

from pipelines.geometry import q30
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import EPSILON
from pipelines.sdf.value_noise import noise
from pipelines.shading.mipmaps import Footprint
from pipelines.shading.textures import Frequency
from vecfix import Fix, Int32, Mask, add, branch, clamp, for_each, fract, maximum, minimum, mul, smoothstep, sub, where

# A solid's cells are read this share of one under its surface, as a flat face often lies between two.
_DEPTH = Fix(1 / 256)
_VEIN_WANDER = 3  # how many veins' spacing the whole range of the noise moves one by


def is_odd_cell(frequency: Frequency, interaction: SurfaceInteraction) -> Mask:
    """Of a checker: squares on a plane, and cubes through anything else."""
    x, _, z = phases = _phases(frequency, interaction)

    def in_cubes() -> Int32:
        return reduce(operator.xor, _under_surface(phases, interaction))

    return branch(interaction.is_plane, lambda: x ^ z, in_cubes) & 0x10000 != 0


def faded_checker(frequency: Frequency, interaction: SurfaceInteraction, footprint: Footprint) -> Fix:
    """Under a box filter along each axis. One that is two cells wide gives the mean."""
    x, _, z = phases = _phases(frequency, interaction)
    phases = where(interaction.is_plane, [x, Int32(0x8000), z], _under_surface(phases, interaction))
    widths = footprint.cells(interaction, frequency.high)
    contrast = Fix(1)
    for phase, width in zip(phases, widths, strict=True):
        part, width = Fix.from_raw(phase & 0xFFFF), clamp(width, EPSILON, 2)
        own = clamp(minimum(2 * minimum(part, 1 - part), minimum(width, 2 - width)) / width)
        contrast *= where(phase & 0x10000 != 0, -own, own)
    return (1 - contrast) >> 1


def stripes(frequency: Frequency, interaction: SurfaceInteraction) -> Fix:
    """Slabs across the object's x axis."""
    phases = _phases(frequency, interaction)
    return Fix.from_raw(where(interaction.is_plane, phases[0], _under_surface(phases, interaction)[0]) & 0x10000)


def noise_or_marble(frequency: Frequency, interaction: SurfaceInteraction, is_marble: Mask) -> Fix:
    """Marble's veins are slanted sheets that the noise pushes about."""
    x, y, z = map(Fix.from_raw, _phases(frequency, interaction))

    def add_octave(octave: Int32, total: Fix) -> Fix:
        finer = (mul(each, 1 << (octave & 3), overflow="wrap") for each in (x, y, z))
        return clamp(total + (noise(*finer, seed=octave) * (8 / 15) >> (octave & 3)))

    cloud = for_each(4, add_octave, Fix(0))  # as `fbm`, in a quarter of the code
    across = fract(add(add(x, y >> 1, overflow="wrap"), cloud * _VEIN_WANDER, overflow="wrap"))
    vein = maximum(1 - 2 * minimum(across, 1 - across), 0)
    return clamp(where(is_marble, (vein * vein) * (vein * vein), smoothstep(0.25, 0.75, cloud)))


def _phases(frequency: Frequency, interaction: SurfaceInteraction) -> list[Int32]:
    return [frequency.phase(each, interaction.unit) for each in interaction.local_position]


def _under_surface(phases: list[Int32], interaction: SurfaceInteraction) -> list[Int32]:
    depths = q30.mul(interaction.local_normal, _DEPTH)
    return [sub(phase, depth.steps, overflow="wrap") for phase, depth in zip(phases, depths, strict=True)]
