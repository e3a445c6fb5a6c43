"""How the materials of models' files vary over their triangles."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from pipelines.assets.meshes.surface import Surface
from pipelines.geometry import q30
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.scene.face_materials import FaceMaterial
from pipelines.scene.memo import Memo
from pipelines.shading.faces import Cutouts, Faces, Starts
from pipelines.shading.material import LEAST_ALPHA, LobeCdf, Material
from pipelines.shading.mipmaps import Footprint
from pipelines.shading.spectrum import modulate, plus
from vecfix import Fix, Int32, Mask, Table, branch, maximum, where
from vecfix.tables import Between


class _Traits(NamedTuple):
    """Of a row of the materials."""

    has_vertex_colors: Mask
    has_file_roughness: Mask
    has_file_highlight: Mask
    is_unlit: Mask
    is_light: Mask


@dataclass(frozen=True)
class ModelMaterials:
    starts: Table[Starts]
    faces: Faces
    traits: Table[_Traits]
    has_unlit: bool
    has_blending: bool

    @classmethod
    def of(
        cls,
        primitives: Sequence[tuple[int, Surface | None]],
        objects: Sequence[Sequence[FaceMaterial]],
        is_color: bool,
        memo: Memo,
    ) -> "ModelMaterials | None":
        """From each primitive's object and surface at rest, and each object's materials. None if no face needs it."""
        files = [tuple(each.file for each in own) for own in objects]
        is_painted = [len(own) > 1 or bool(own[0].color_map) for own in files]
        painted = {(n, surface): (surface, files[n]) for n, surface in primitives if surface and is_painted[n]}
        if not (surfaces := list(dict.fromkeys(painted.values()))):
            return None
        first_of = dict(zip(surfaces, np.cumsum([0, *(len(each.faces) for each, _ in surfaces)]), strict=False))
        first_faces = {key: first_of[each] for key, each in painted.items()}
        first_rows = np.cumsum([len(objects), *(len(own) - 1 for own in objects)])
        starts = Starts(
            Int32([first_faces.get((n, surface), -1) if surface else -1 for n, surface in primitives]),
            Int32(first_rows[[n for n, _ in primitives]]),
        )
        rows = rows_of(objects)
        traits = [
            (
                each.has_vertex_colors,
                each.has_file_roughness,
                each.has_file_highlight,
                each.file.is_unlit,
                each.is_light,
            )
            for each in rows
        ]
        return cls(
            Table.of(starts, Between(-1, 2**28)),
            memo.get("faces", (surfaces, is_color), lambda: Faces.of(surfaces, is_color)),
            Table.of(_Traits(*map(Mask, np.transpose(traits)))),
            any(each.file.is_unlit for each in rows),
            any(each.file.is_blended for each in rows),
        )

    @property
    def cutouts(self) -> Cutouts | None:
        faces = self.faces
        return Cutouts(self.starts, faces.opacity, faces.has_holes) if faces.has_holes or faces.has_one_sided else None

    def row_of(self, primitive: Int32, triangle: Int32, own: Int32) -> Int32:
        """`own` is the row of the primitive's object."""
        starts = self.starts[primitive]
        number = branch(starts.face >= 0, lambda: self.faces[starts.face + triangle].material, Int32(-1))
        return where(number < 0, own, starts.material + number)

    def is_light(self, interaction: SurfaceInteraction, row: Int32) -> Mask:
        """Whether a path tracer samples the glow there."""
        face = self.starts[interaction.index].face_of(interaction.triangle)
        return branch(face >= 0, lambda: self.traits[row].is_light & ~self.faces[face].is_backed, Mask(True))

    def applied(
        self, material: Material, row: Int32, interaction: SurfaceInteraction, footprint: Footprint | None
    ) -> Material:
        face = self.starts[interaction.index].face_of(interaction.triangle)
        return branch(
            face >= 0, lambda: self._on_face(material, self.traits[row], face, interaction, footprint), material
        )

    def _on_face(
        self,
        material: Material,
        traits: _Traits,
        face: Int32,
        interaction: SurfaceInteraction,
        footprint: Footprint | None,
    ) -> Material:
        assert interaction.hit.triangle
        faces, weights, color, emit = self.faces, interaction.hit.triangle.barycentrics, material.color, material.emit
        level_for = partial(footprint.level, interaction) if footprint else None
        if faces.color_maps:
            color = modulate(color, faces.color_maps.lookup(face, weights, level_for))
        if faces.corner_colors:
            color = where(traits.has_vertex_colors, modulate(color, faces.vertex_color(face, weights)), color)
        if faces.emit_maps:
            emit = modulate(emit, faces.emit_maps.lookup(face, weights, level_for))
        if self.has_unlit:
            color, emit = where(traits.is_unlit, (0, plus(emit, color)), (color, emit))
        material = material._replace(color=color, emit=emit)
        if faces.finish_maps:
            _, roughness, metal = faces.finish_maps.lookup(face, weights, level_for)
            roughness, metal = where(traits.has_file_roughness, roughness, 1), where(material.is_file_metal, metal, 1)
            highlight = where(traits.has_file_highlight, material.highlight * metal, material.highlight)
            material = _finished(material, roughness, metal)._replace(highlight=highlight)
        if self.has_blending:
            opacity = branch(material.is_blended, lambda: faces.opacity.at(face, weights), Fix(1))
            material = where(opacity < 1, _blended(material, opacity), material)
        return material


def rows_of(objects: Sequence[Sequence[FaceMaterial]]) -> list[FaceMaterial]:
    """Each object's own material has the object's number. Those of files follow."""
    return [own[-1] for own in objects] + [each for own in objects for each in own[:-1]]


def _finished(material: Material, roughness: Fix, metal: Fix) -> Material:
    """With those two multiplied by a texel's."""
    alpha = material.alpha * roughness * roughness
    alpha = where(material.alpha > 0, maximum(alpha, q30.of(LEAST_ALPHA)), 0)
    material = material._replace(metal=material.metal * metal, alpha=alpha)
    dielectric = (q30.ONE - material.cdf.coat) * (1 - material.metal)
    return material._replace(
        cdf=LobeCdf(material.cdf.coat, q30.ONE - dielectric, q30.ONE - dielectric * (1 - material.glass))
    )


def _blended(material: Material, opacity: Fix) -> Material:
    """Matte, over glass that neither bends light nor tints it."""
    none, clear = Fix(0), 1 - opacity
    return material._replace(
        emit=modulate(material.emit, opacity),
        reflect=none,
        metal=none,
        highlight=material.highlight * opacity,
        glass=clear,
        ior=Fix(1),
        cdf=LobeCdf(none, none, clear << 14),
    )
