"""The table of a scene's materials, which the ray and path tracers share."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial, reduce
from typing import cast

import numpy as np

from pipelines.geometry import q30
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.scene.face_materials import FaceMaterial
from pipelines.scene.materials import PATTERN_KEYS
from pipelines.scene.memo import Memo
from pipelines.shading import patterns
from pipelines.shading.material import LEAST_ALPHA, PATTERNS, Features, LobeCdf, Material
from pipelines.shading.mipmaps import Footprint
from pipelines.shading.model_materials import ModelMaterials
from pipelines.shading.spectrum import Spectrum, as_spectrum
from pipelines.shading.textures import Atlas, Frequency
from vecfix import Fix, Int32, Mask, Table, branch, clamp, mix, where
from vecfix.tables import Between

_SHARE, _Q30_SHARE = Between(0, 1), Between(0, 16384)
_BOUNDS = (_SHARE, _SHARE, None, None, None, Between(0, 32767), *[_SHARE] * 3, Between(1, 4), _Q30_SHARE, _Q30_SHARE)
_MODEL_BOUNDS = _SHARE, None, None
_FAINTEST_HIGHLIGHT = 0.2  # of a model's metal, at its roughest


def pattern_of(row: FaceMaterial) -> str | None:
    """Its name among `PATTERNS`."""
    if row.keys.checker and row.keys.checker.fade:
        return "faded checker"
    return next((key for key in PATTERN_KEYS if getattr(row.keys, key)), None)


@dataclass(frozen=True)
class Materials:
    table: Table[Material]
    atlas: Atlas | None
    has: Features
    models: ModelMaterials | None = None
    footprint: Footprint | None = None  # if there are mipmaps, or a checker fades

    @classmethod
    def of(
        cls, rows: Sequence[FaceMaterial], has: Features, is_color: bool, zoom: int, gain: int, memo: Memo
    ) -> "Materials":
        materials = [each.keys for each in rows]

        def column(key: str) -> np.ndarray:
            return np.array([getattr(each, key) for each in materials], np.float64)

        colors = [each.pattern.colors if each.pattern else (each.color,) * 2 for each in materials]
        textures = {texture: n for n, texture in enumerate(dict.fromkeys(m.texture for m in materials if m.texture))}
        reflect, metal, glass, roughness = map(column, ("reflect", "metal", "glass", "roughness"))
        dielectric = (1 - reflect) * (1 - metal)
        is_file_metal = np.array([each.has_file_metal for each in rows], bool)
        glints = np.array([each.has_file_highlight and has.file_highlights for each in rows], bool)
        columns = Material(
            color=as_spectrum([first for first, _ in colors], is_color),
            second_color=as_spectrum([second for _, second in colors], is_color),
            pattern=Int32([PATTERNS.index(name) if (name := pattern_of(each)) else -1 for each in rows]),
            frequency=Frequency.of([each.pattern.size * zoom if each.pattern else 1 for each in materials]),
            texture=Int32([textures[each.texture] if each.texture else -1 for each in materials]),
            emit=as_spectrum(column("emit") * gain, is_color),
            reflect=Fix(reflect),
            metal=Fix(metal),
            glass=Fix(glass),
            ior=Fix(column("ior")),
            cdf=LobeCdf(q30.of(reflect), q30.of(1 - dielectric), q30.of(1 - dielectric * (1 - glass))),
            alpha=q30.of(np.where(roughness, np.maximum(roughness * roughness, LEAST_ALPHA), 0)),
            highlight=Fix(np.where(glints, metal * (1 - roughness * (1 - _FAINTEST_HIGHLIGHT)), column("highlight"))),
            is_file_metal=Mask(is_file_metal),
            is_blended=Mask([each.file.is_blended for each in rows]),
        )
        return cls(
            Table.of(columns, _BOUNDS + _MODEL_BOUNDS),
            Atlas.of(list(textures), is_color, zoom, memo) if textures else None,
            has,
        )

    def at(self, interaction: SurfaceInteraction) -> Material:
        """With what its pattern, textures and vertex colours are there."""
        row = self.row_of(interaction.index, interaction.triangle, interaction.material)
        material, atlas = self.table[row], self.atlas
        color = self._patterned(material, interaction)
        if atlas:
            color = branch(material.texture >= 0, lambda: atlas.lookup(material.texture, interaction), color)
        material = material._replace(color=color)
        return self.models.applied(material, row, interaction, self.footprint) if self.models else material

    def _patterned(self, material: Material, interaction: SurfaceInteraction) -> Spectrum:
        frequency, first, second = material.frequency, material.color, material.second_color

        def has(*names: str) -> Mask:
            masks = (material.pattern == PATTERNS.index(name) for name in names if name in self.has.patterns)
            return reduce(operator.or_, masks, Mask(False))

        def checker() -> Spectrum:
            return where(patterns.is_odd_cell(frequency, interaction), second, first)

        def mixed(share: Callable[[], Fix]) -> Spectrum:
            return clamp(mix(first, second, share()))

        color = branch(has("checker"), checker, first) if "checker" in self.has.patterns else first
        shares: dict[tuple[str, ...], Callable[[], Fix]] = {
            ("faded checker",): lambda: patterns.faded_checker(frequency, interaction, cast(Footprint, self.footprint)),
            ("stripes",): lambda: patterns.stripes(frequency, interaction),
            ("noise", "marble"): lambda: patterns.noise_or_marble(frequency, interaction, has("marble")),
        }
        for names, share in shares.items():
            if set(names) & set(self.has.patterns):
                color = branch(has(*names), partial(mixed, share), color)
        return color

    def row_of(self, primitive: Int32, triangle: Int32, own: Int32) -> Int32:
        """`own` is the primitive's `material`."""
        return self.models.row_of(primitive, triangle, own) if self.models else own

    def is_light(self, interaction: SurfaceInteraction) -> Mask:
        """Whether a path tracer samples the glow there, if it samples its primitive at all."""
        row = self.row_of(interaction.index, interaction.triangle, interaction.material)
        return self.models.is_light(interaction, row) if self.models else Mask(True)
