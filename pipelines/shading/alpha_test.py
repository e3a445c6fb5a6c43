"""Which faces of a mesh a ray passes through: holes, blended faces, and those that are not seen from its side.

The back of a single-sided face is hidden from view, but stops light. A shell that faces inward, such as a room or a
toon model's inverted hull, would then be seen into and yet be dark. So while the camera is outside it, lamps shine in.
Its far side still casts its shadow.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pipelines.geometry.flags import Flag, flag, may
from pipelines.geometry.primitives import Primitives
from pipelines.geometry.rays import Hit, Ray
from pipelines.geometry.shapes.mesh import Cover, Purpose
from pipelines.shading.materials import Materials
from pipelines.shading.spectrum import max_component, modulate
from pipelines.shading.textures.texture import Context
from pipelines.world import World
from pipelines.world.materials import Material
from pipelines.world.shapes import Instance
from pipelines.world.surface import Sides
from pipelines.world.transform import map_points
from pipelines.world.vectors import box_corners, box_of
from vecfix import Fix, Int32, branch, gather, where

_BLACK = 0.05  # a hull this dark reflects too little light to be missed
_SEALED = max(Purpose) + 1


class Shell(NamedTuple):
    """These are the faces of one instance and one material that lie on shells which face inward."""

    row: int  # among the world's materials
    box: np.ndarray  # raw
    admits: Purpose  # the first that may pass


class AlphaTest(NamedTuple):
    materials: Materials
    primitives: Primitives
    cuts_shadows: Flag
    admitted: Int32 | None  # for each material, the first purpose that its shells let through
    purpose: Int32

    @classmethod
    def of(cls, world: World, materials: Materials, primitives: Primitives, has_shells: bool) -> "AlphaTest | None":
        if not (may(materials.has_holes) or materials.has_backed_faces or materials.has.single_sided):
            return None
        cuts_shadows = flag(has_shells, world.is_general) | materials.has_holes
        test = cls(materials, primitives, cuts_shadows, None, Int32(Purpose.GATHER.value))
        return test.opened([], len(world.materials)) if has_shells or world.is_general else test

    @property
    def has_blending(self) -> bool:
        return self.materials.has_blending

    @property
    def has_decals(self) -> Flag:
        return self.materials.has_holes

    def opened(self, shells: Sequence[Shell], rows: int) -> "AlphaTest":
        """Returns a copy in which only these shells let light in."""
        admitted = np.full(rows, _SEALED, np.int32)
        admitted[[each.row for each in shells]] = [each.admits for each in shells]
        return self._replace(admitted=Int32(admitted))

    def serving(self, purpose: Int32) -> "AlphaTest":
        return self._replace(purpose=purpose)

    def cover(self, ray: Ray, hit: Hit) -> Cover:
        return self.primitives.call(AlphaTest._cover, self, ray, hit)

    def _cover(self, ray: Ray, hit: Hit) -> Cover:
        row, number, face = self.materials.row_of(self.primitives, hit)
        material, textures = self.materials.table[row], self.materials.opacity_textures

        def covered() -> Fix:
            assert hit.triangle
            opacity, weights = material.opacity, hit.triangle.barycentrics
            if textures:
                context = Context(self.primitives, (ray, hit), number, weights, None)
                opacity = textures.applied({"opacity": opacity}, row, context)["opacity"]
            shading = opacity
            if self.materials.has.glass:  # A lamp's ray passes a blended face without asking what its glass lets by.
                clear = modulate(
                    1 - material.reflect, 1 - material.metal, material.glass, max_component(material.color)
                )
                is_passed = (self.purpose == Purpose.LAMP.value) & (opacity < 1)
                shading = where(is_passed, modulate(opacity, 1 - clear), opacity)
            return where(opacity < material.cutoff, Fix(0), where(material.is_blended, shading, 1))

        is_hidden = face.is_backed & hit.is_back & (material.glass == 0)
        if self.materials.has.single_sided:
            is_behind = hit.is_back ^ (face.sides & Sides.TURNED.value != 0)
            is_culled = is_behind & (self.purpose == Purpose.VIEW.value) & (face.sides & Sides.DOUBLED.value == 0)
            if self.admitted is not None:
                is_own = (ray.side == hit.side) & (ray.triangle < 0)  # a shading normal has sent it into its own face
                is_way_in = ~is_behind & ~is_own & (face.sides & Sides.INWARD.value != 0)
                is_culled |= is_way_in & (self.purpose >= gather(self.admitted, row))
            is_hidden |= is_culled & material.is_single_sided & ((material.glass == 0) | material.is_thin)
        may_be_clear = ((material.cutoff > 0) | material.is_blended) & self.materials.has_holes
        opacity = branch(may_be_clear & ~is_hidden, covered, where(is_hidden, Fix(0), 1))
        return Cover(opacity, where(may_be_clear, 1 + Int32(material.is_blended), 0))


def shells_of(world: World) -> list[Shell]:
    shells = []
    for each in world.primitives:
        if isinstance(each.shape, Instance):
            for number, box in each.shape.surface.inward_boxes.items():
                row = each.materials[min(number + 1, len(each.materials) - 1)]
                if (material := world.materials[row]).is_single_sided:
                    placed = box_of(map_points(box_corners(box), each.shape.transform.matrix))
                    shells.append(Shell(row, placed.ravel() * 65536, _admitted_by(material)))
    return shells


def _admitted_by(material: Material) -> Purpose:
    """A room's walls must stop the rays that gather their light. A hull has none to give, so the sky shines in too."""
    is_hull = (material.is_unlit or max(material.color) <= _BLACK) and not any(material.emit)
    return Purpose.GATHER if is_hull else Purpose.LAMP
