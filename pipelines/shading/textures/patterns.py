"""Checkers, stripes, noise and marble: each mixes two colours by the place in an object."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from typing import NamedTuple, Self

from pipelines.geometry import q30
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import EPSILON
from pipelines.sdf.value_noise import noise
from pipelines.shading.spectrum import Spectrum, as_spectrum
from pipelines.shading.textures.footprint import Footprint
from pipelines.shading.textures.texture import Context, Frequency, Kind, Slots
from pipelines.world.materials import Pattern
from vecfix import (
    Fix,
    Int32,
    Mask,
    Table,
    add,
    branch,
    clamp,
    for_each,
    fract,
    maximum,
    minimum,
    mix,
    mul,
    smoothstep,
    sub,
    where,
)
from vecfix.tables import Between

_NAMES = "checker", "faded checker", "stripes", "noise", "marble"
_BLANK = Pattern("checker", ((0, 0, 0),) * 2, 1)
# A solid's cells are read this share of one under its surface, as a flat face often lies between two.
_DEPTH = Fix(1 / 256)
_VEIN_WANDER = 3  # how many veins' spacing the whole range of the noise moves one by


class _Row(NamedTuple):
    name: Int32  # its place in _NAMES
    colors: tuple[Spectrum, Spectrum]
    frequency: Frequency


@dataclass(frozen=True)
class Patterns(Kind):
    rows: Table[_Row]
    names: tuple[str, ...]  # that occur

    @classmethod
    def of(cls, slots: Slots) -> Self:
        patterns = [each[1] if each else _BLANK for each in slots.textures] or [_BLANK]
        is_color = slots.channels == slice(0, 3)
        first, second = (as_spectrum([each.colors[n] for each in patterns], is_color) for n in (0, 1))
        frequency = Frequency.of([each.size * slots.zoom for each in patterns])
        columns = _Row(Int32([_NAMES.index(each.name) for each in patterns]), (first, second), frequency)
        names = _NAMES if slots.is_general else tuple(sorted({each[1].name for each in slots.textures if each}))
        return cls(Table.of(columns, (None, Between(0, 1), None)), names)

    @property
    def needs_footprint(self) -> bool:
        return "faded checker" in self.names

    def for_only(self, names: tuple[str, ...]) -> Self:
        return replace(self, names=names)

    def evaluate(self, slot: Int32, context: Context) -> Spectrum:
        (number, (first, second), frequency), at = self.rows[slot], context.interaction()

        def is_one_of(*names: str) -> Mask:
            if set(self.names) <= set(names):
                return Mask(True)
            return reduce(operator.or_, (number == _NAMES.index(n) for n in names if n in self.names), Mask(False))

        def mixed(share: Callable[..., Fix], *more: object) -> Spectrum:
            return clamp(mix(first, second, share(frequency, at, *more)))

        cases: dict[tuple[str, ...], Callable[[], Spectrum]] = {
            ("checker",): lambda: where(_is_odd_cell(frequency, at), second, first),
            ("faded checker",): partial(mixed, _faded_checker, context.footprint),
            ("stripes",): partial(mixed, _stripes),
            ("noise", "marble"): lambda: mixed(_noise_or_marble, is_one_of("marble")),
        }
        color = first
        for names, case in cases.items():
            color = branch(is_one_of(*names), case, color) if set(self.names) & set(names) else color
        return color


def _is_odd_cell(frequency: Frequency, interaction: SurfaceInteraction) -> Mask:
    """A checker is squares on a plane, and cubes through anything else."""
    x, _, z = phases = _phases(frequency, interaction)

    def in_cubes() -> Int32:
        return reduce(operator.xor, _under_surface(phases, interaction))

    return branch(interaction.is_plane, lambda: x ^ z, in_cubes) & 0x10000 != 0


def _faded_checker(frequency: Frequency, interaction: SurfaceInteraction, footprint: Footprint) -> Fix:
    """Applies a box filter along each axis. One that is two cells wide gives the mean."""
    x, _, z = phases = _phases(frequency, interaction)
    phases = where(interaction.is_plane, [x, Int32(0x8000), z], _under_surface(phases, interaction))
    widths = footprint.cells(interaction, frequency.high)
    contrast = Fix(1)
    for phase, width in zip(phases, widths, strict=True):
        part, width = Fix.from_raw(phase & 0xFFFF), clamp(width, EPSILON, 2)
        own = clamp(minimum(2 * minimum(part, 1 - part), minimum(width, 2 - width)) / width)
        contrast *= where(phase & 0x10000 != 0, -own, own)
    return (1 - contrast) >> 1


def _stripes(frequency: Frequency, interaction: SurfaceInteraction) -> Fix:
    """Stripes are slabs across the object's x axis."""
    phases = _phases(frequency, interaction)
    return Fix.from_raw(where(interaction.is_plane, phases[0], _under_surface(phases, interaction)[0]) & 0x10000)


def _noise_or_marble(frequency: Frequency, interaction: SurfaceInteraction, is_marble: Mask) -> Fix:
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
