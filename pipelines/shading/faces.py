"""Which material each triangle of a mesh has. No pose changes these tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipelines.geometry.rays import Hit, TriangleHit
from pipelines.world import World
from pipelines.world.materials import Image
from pipelines.world.shapes import Instance
from pipelines.world.surface import Surface
from vecfix import Int32, Mask, Table, branch, gather, where
from vecfix.tables import Between


class Painted(NamedTuple):
    """This is a surface at rest whose faces differ, by their materials, textures or sides."""

    surface: Surface
    images: tuple[tuple[Image, ...], ...]  # of each of its primitive's materials

    @property
    def materials(self) -> np.ndarray:
        """This has each face's place among its primitive's materials."""
        return np.minimum(self.surface.material_numbers + 1, len(self.images) - 1)


class Face(NamedTuple):
    material: Int32  # among its primitive's
    is_backed: Mask  # another face lies on its back
    sides: Int32  # the bits of `Sides`


PLAIN = Face(Int32(0), Mask(False), Int32(0))


@dataclass(frozen=True)
class Faces:
    """Faces are numbered through all the painted surfaces."""

    firsts: Int32  # for each primitive, the number of its first face, or -1 if it is not painted
    rows: Table[Face]

    @classmethod
    def of(cls, world: World) -> tuple["Faces | None", tuple[Painted, ...]]:
        """Returns the tables, or None if no face needs them, and the surfaces in the order of their faces."""
        meshes = {
            number: (each.shape.surface_at_rest, each.materials)
            for number, each in enumerate(world.primitives)
            if isinstance(each.shape, Instance)
        }
        painted = {}
        for surface, rows in dict.fromkeys(meshes.values()):
            materials = world.materials[rows.start : rows.stop]
            if (
                materials[1:]
                or materials[0].bindings
                or (materials[0].is_single_sided and "sides" in surface.attributes)
            ):
                painted[surface, rows] = Painted(surface, tuple(each.images for each in materials))
        if not ((surfaces := tuple(dict.fromkeys(painted.values()))) or world.is_general):
            return None, ()
        first_of = dict(zip(surfaces, np.cumsum([0, *(len(each.surface.faces) for each in surfaces)]), strict=False))
        firsts = {key: first_of[each] for key, each in painted.items()}
        numbers = [firsts.get(meshes[n], -1) if n in meshes else -1 for n in range(len(world.primitives))]
        table = world.memo.get("faces", surfaces, lambda: _table(surfaces), is_shared=True)
        return cls(Int32(np.array(numbers, np.int32)), table), surfaces

    def at(self, hit: Hit) -> tuple[Int32, Face]:
        """Returns the number of the face that was hit, or -1, and its row."""
        first = gather(self.firsts, hit.primitive)
        number = where(first < 0, Int32(-1), first + (hit.triangle or TriangleHit()).number)
        return number, branch(number >= 0, lambda: self.rows[number], PLAIN)


def _table(surfaces: Sequence[Painted]) -> Table[Face]:
    materials = np.concatenate([np.empty(0, int), *(each.materials for each in surfaces)])
    is_backed = np.concatenate([np.empty(0, bool), *(each.surface.is_backed for each in surfaces)])
    sides = np.concatenate([np.empty(0, np.int32), *(each.surface.sides for each in surfaces)])
    return Table.of(Face(Int32(materials), Mask(is_backed), Int32(sides)), (Between(0, 2**28), None, None))
