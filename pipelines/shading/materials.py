"""The table of a scene's materials, which the ray and path tracers share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pipelines.geometry import q30
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.scene import materials as model
from pipelines.scene.memo import Memo
from pipelines.shading.spectrum import Spectrum, as_spectrum
from pipelines.shading.textures import Atlas, Frequency, is_odd_cell
from vecfix import Fix, Int32, Mask, Table, branch, where
from vecfix.tables import Between

_LEAST_ALPHA = 0.001  # any smoother, and the peak of the GGX lobe would not fit


class Features(NamedTuple):
    """What a scene has in any frame. What it lacks adds no code."""

    checkers: bool
    mirrors: bool
    metal: bool
    rough: bool
    glass: bool


class LobeCdf(NamedTuple):
    """The running total of the lobes' shares, in Q2.30. The matte lobe has the rest."""

    coat: Fix
    metal: Fix
    glass: Fix


class Material(NamedTuple):
    color: Spectrum
    second_color: Spectrum
    is_checker: Mask
    checker: Frequency
    texture: Int32  # -1 for none
    emit: Spectrum
    reflect: Fix
    metal: Fix
    glass: Fix
    ior: Fix
    cdf: LobeCdf
    alpha: Fix  # GGX's, in Q2.30

    def etas(self, interaction: SurfaceInteraction) -> tuple[Fix, Fix]:
        """The indices of refraction before and after the surface."""
        return where(interaction.hit.is_back, (self.ior, Fix(1)), (1, self.ior))


_SHARE, _Q30_SHARE = Between(0, 1), Between(0, 16384)
_BOUNDS = (_SHARE, _SHARE, None, None, None, Between(0, 32767), *[_SHARE] * 3, Between(1, 4), _Q30_SHARE, _Q30_SHARE)


@dataclass(frozen=True)
class Materials:
    table: Table[Material]
    atlas: Atlas | None
    has: Features

    @classmethod
    def of(
        cls, materials: Sequence[model.Material], has: Features, is_color: bool, zoom: int, gain: int, memo: Memo
    ) -> "Materials":
        def column(key: str) -> np.ndarray:
            return np.array([getattr(each, key) for each in materials], np.float64)

        colors = [each.checker.colors if each.checker else (each.color,) * 2 for each in materials]
        textures = {texture: n for n, texture in enumerate(dict.fromkeys(m.texture for m in materials if m.texture))}
        reflect, metal, glass, roughness = map(column, ("reflect", "metal", "glass", "roughness"))
        dielectric = (1 - reflect) * (1 - metal)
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
            alpha=q30.of(np.where(roughness, np.maximum(roughness * roughness, _LEAST_ALPHA), 0)),
        )
        return cls(
            Table.of(columns, _BOUNDS), Atlas.of(list(textures), is_color, zoom, memo) if textures else None, has
        )

    def at(self, interaction: SurfaceInteraction) -> Material:
        """With the `color` that its checker or texture has there."""
        material, atlas = self.table[interaction.material], self.atlas

        def checker() -> Spectrum:
            return where(is_odd_cell(material.checker, interaction), material.second_color, material.color)

        color = branch(material.is_checker, checker, material.color) if self.has.checkers else material.color
        if atlas:
            color = branch(material.texture >= 0, lambda: atlas.lookup(material.texture, interaction), color)
        return material._replace(color=color)
