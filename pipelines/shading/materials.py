"""The table of a scene's materials, which the ray and path tracers share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pipelines.geometry import q30
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.scene.face_materials import FaceMaterial
from pipelines.scene.memo import Memo
from pipelines.shading.material import LEAST_ALPHA, Features, LobeCdf, Material
from pipelines.shading.model_materials import ModelMaterials
from pipelines.shading.spectrum import Spectrum, as_spectrum
from pipelines.shading.textures import Atlas, Frequency, is_odd_cell
from vecfix import Fix, Int32, Mask, Table, branch, where
from vecfix.tables import Between

_SHARE, _Q30_SHARE = Between(0, 1), Between(0, 16384)
_BOUNDS = (_SHARE, _SHARE, None, None, None, Between(0, 32767), *[_SHARE] * 3, Between(1, 4), _Q30_SHARE, _Q30_SHARE)
_MODEL_BOUNDS = _SHARE, None, None
_FAINTEST_HIGHLIGHT = 0.2  # of a model's metal, at its roughest


@dataclass(frozen=True)
class Materials:
    table: Table[Material]
    atlas: Atlas | None
    has: Features
    models: ModelMaterials | None = None

    @classmethod
    def of(
        cls, rows: Sequence[FaceMaterial], has: Features, is_color: bool, zoom: int, gain: int, memo: Memo
    ) -> "Materials":
        materials = [each.keys for each in rows]

        def column(key: str) -> np.ndarray:
            return np.array([getattr(each, key) for each in materials], np.float64)

        colors = [each.checker.colors if each.checker else (each.color,) * 2 for each in materials]
        textures = {texture: n for n, texture in enumerate(dict.fromkeys(m.texture for m in materials if m.texture))}
        reflect, metal, glass, roughness = map(column, ("reflect", "metal", "glass", "roughness"))
        dielectric = (1 - reflect) * (1 - metal)
        is_file_metal = np.array([each.has_file_metal for each in rows], bool)
        columns = Material(
            color=as_spectrum([first for first, _ in colors], is_color),
            second_color=as_spectrum([second for _, second in colors], is_color),
            is_checker=Mask([each.checker is not None for each in materials]),
            checker=Frequency.of([each.checker.size * zoom if each.checker else 1 for each in materials]),
            texture=Int32([textures[each.texture] if each.texture else -1 for each in materials]),
            emit=as_spectrum(column("emit") * gain, is_color),
            reflect=Fix(reflect),
            metal=Fix(metal),
            glass=Fix(glass),
            ior=Fix(column("ior")),
            cdf=LobeCdf(q30.of(reflect), q30.of(1 - dielectric), q30.of(1 - dielectric * (1 - glass))),
            alpha=q30.of(np.where(roughness, np.maximum(roughness * roughness, LEAST_ALPHA), 0)),
            highlight=Fix(is_file_metal * metal * (1 - roughness * (1 - _FAINTEST_HIGHLIGHT))),
            is_file_metal=Mask(is_file_metal),
            is_blended=Mask([each.file.is_blended for each in rows]),
        )
        return cls(
            Table.of(columns, _BOUNDS + _MODEL_BOUNDS),
            Atlas.of(list(textures), is_color, zoom, memo) if textures else None,
            has,
        )

    def at(self, interaction: SurfaceInteraction) -> Material:
        """With what its checker, textures and vertex colours are there."""
        row = self.row_of(interaction.index, interaction.triangle, interaction.material)
        material, atlas = self.table[row], self.atlas

        def checker() -> Spectrum:
            return where(is_odd_cell(material.checker, interaction), material.second_color, material.color)

        color = branch(material.is_checker, checker, material.color) if self.has.checkers else material.color
        if atlas:
            color = branch(material.texture >= 0, lambda: atlas.lookup(material.texture, interaction), color)
        material = material._replace(color=color)
        return self.models.applied(material, row, interaction) if self.models else material

    def row_of(self, primitive: Int32, triangle: Int32, own: Int32) -> Int32:
        """`own` is the primitive's `material`."""
        return self.models.row_of(primitive, triangle, own) if self.models else own

    def is_light(self, interaction: SurfaceInteraction) -> Mask:
        """Whether a path tracer samples the glow there, if it samples its primitive at all."""
        row = self.row_of(interaction.index, interaction.triangle, interaction.material)
        return self.models.is_light(interaction, row) if self.models else Mask(True)
