"""A material at one point of a surface, as the ray and path tracers see it."""

from typing import NamedTuple

from pipelines.geometry import q30
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.scene.materials import PATTERN_KEYS
from pipelines.shading.spectrum import Spectrum, filled, modulate, plus
from pipelines.shading.textures import Frequency
from vecfix import Fix, Int32, Mask, Vec3, clamp, maximum, where

PATTERNS = *PATTERN_KEYS, "faded checker"
LEAST_ALPHA = 0.001  # any smoother, and the peak of the GGX lobe would not fit
_HIGHLIGHT_TAIL = 16384 / 1024  # of its peak, in Q2.30; cut off, so that most of a glass surface needs no shadow ray
_HIGHLIGHT_WIDTHS = 0.06 * 16384, 0.25 * 16384  # as GGX's alpha, in Q2.30: wide enough to see, and no mere sheen


class Features(NamedTuple):
    """What a scene has in any frame. What it lacks adds no code."""

    patterns: tuple[str, ...]  # among PATTERNS
    mirrors: bool
    metal: bool
    rough: bool
    glass: bool
    highlights: bool = False
    file_highlights: bool = False
    file_metal: bool = False
    blending: bool = False


class LobeCdf(NamedTuple):
    """The running total of the lobes' shares, in Q2.30. The matte lobe has the rest."""

    coat: Fix
    metal: Fix
    glass: Fix


class Material(NamedTuple):
    color: Spectrum
    second_color: Spectrum
    pattern: Int32  # its place in PATTERNS, or -1 for none
    frequency: Frequency
    texture: Int32  # -1 for none
    emit: Spectrum
    reflect: Fix
    metal: Fix
    glass: Fix
    ior: Fix
    cdf: LobeCdf
    alpha: Fix  # GGX's, in Q2.30
    highlight: Fix
    is_file_metal: Mask  # its metal is a model's own, not an object's key
    is_blended: Mask  # its glass stands for what alpha blending lets through

    def tint(self, has: Features) -> Spectrum:
        """Of the light that its glass lets through."""
        return where(self.is_blended, filled(self.color, 1), self.color) if has.blending else self.color

    def glint(self, interaction: SurfaceInteraction, to_light: Vec3) -> Spectrum:
        """What its highlight adds to its colour under one light: GGX's distribution, scaled to peak at `highlight`."""
        half_vector = q30.normalize(q30.shift_right(to_light, 2) - q30.shift_right(interaction.ray.direction, 2))
        cosine = q30.clamp_abs(q30.cosine(half_vector, interaction.shading_normal), 16384)
        width = clamp(self.alpha, *_HIGHLIGHT_WIDTHS)
        square, cos_square = q30.mul(width, width), q30.mul(cosine, cosine)
        root = q30.div(square, maximum(q30.ONE - cos_square + q30.mul(square, cos_square), square))
        strength = q30.mul(self.highlight, maximum(q30.mul(root, root) - _HIGHLIGHT_TAIL, 0))
        return modulate(plus(1 - self.metal, modulate(self.color, self.metal)), strength)
