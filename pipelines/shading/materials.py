"""What each shape is made of, and its colour at a hit."""

import operator
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, NamedTuple

from pipelines.geometry.directions import bounded, stretched
from pipelines.geometry.periods import Frequency
from pipelines.geometry.surfaces import Surface, is_plane, local_point
from pipelines.geometry.world import World
from pipelines.scene import raytrace as model
from pipelines.scene.memo import Memo
from pipelines.shading.light import Light, as_light
from pipelines.shading.textures import Atlas
from vecfix import Fix, Int32, Mask, Table, branch, sub, where
from vecfix.tables import Between

# A solid's checker is read just under its surface, as a flat face often lies right between two cells.
_CHECKER_DEPTH = 1 / 256  # of a cell


class Material(NamedTuple):
    color: Light
    second_color: Light
    is_checker: Mask
    checker: Frequency
    texture: Int32  # -1 for none
    emit: Light
    reflect: Fix
    glass: Fix
    ior: Fix


_KEYS = operator.attrgetter(*model.Material.model_fields)
_SHARE = Between(0, 1)
_BOUNDS = (_SHARE, _SHARE, None, None, None, Between(0, 32767), _SHARE, _SHARE, Between(1, 4))


@dataclass(frozen=True)
class Materials:
    """A row for each of the world's shapes."""

    table: Table[Material]
    atlas: Atlas | None
    has_checkers: bool

    @classmethod
    def of(cls, things: Sequence[Any], is_color: bool, memo: Memo) -> "Materials":
        """The same object from frame to frame, while things only move."""
        inputs = list(map(_KEYS, things)), is_color
        return memo.get("materials", inputs, lambda: cls._build(things, is_color, memo))

    @classmethod
    def _build(cls, things: Sequence[Any], is_color: bool, memo: Memo) -> "Materials":
        colors = [thing.checker.colors if thing.checker else (thing.color,) * 2 for thing in things]
        textures = list(dict.fromkeys(thing.texture for thing in things if thing.texture))
        numbers = {texture: number for number, texture in enumerate(textures)}
        columns = Material(
            color=as_light([first for first, _ in colors], is_color),
            second_color=as_light([second for _, second in colors], is_color),
            is_checker=Mask([thing.checker is not None for thing in things]),
            checker=Frequency.of([thing.checker.size if thing.checker else 1 for thing in things]),
            texture=Int32([numbers.get(thing.texture, -1) for thing in things]),
            emit=as_light([thing.emit for thing in things], is_color),
            reflect=Fix([thing.reflect for thing in things]),
            glass=Fix([thing.glass for thing in things]),
            ior=Fix([thing.ior for thing in things]),
        )
        atlas = Atlas.of(textures, is_color, memo) if textures else None
        return cls(Table.of(columns, _BOUNDS), atlas, any(thing.checker for thing in things))

    def at(self, world: World, surface: Surface) -> Material:
        """With `color` as the pattern or picture has it there."""
        material, atlas = self.table[surface.shape], self.atlas
        color = material.color
        if self.has_checkers:
            color = branch(material.is_checker, lambda: _checker(material, world, surface), color)
        if atlas:
            color = branch(material.texture >= 0, lambda: atlas.color(material.texture, world, surface), color)
        return material._replace(color=color)


def _checker(material: Material, world: World, surface: Surface) -> Light:
    local, unit = local_point(world, surface)
    x, y, z = (material.checker.phase(coordinate, unit) for coordinate in local)

    def on_solid() -> Int32:
        outward = where(surface.hit.is_behind, -surface.face, surface.face)
        depths = stretched(bounded(world.shapes[surface.shape].axes.to_local(outward)), Fix(_CHECKER_DEPTH))
        under = (sub(phase, depth.steps, overflow="wrap") for phase, depth in zip((x, y, z), depths, strict=True))
        return reduce(operator.xor, under)

    odd = branch(is_plane(world, surface), lambda: x ^ z, on_solid) & 0x10000
    return where(odd == 0, material.color, material.second_color)
