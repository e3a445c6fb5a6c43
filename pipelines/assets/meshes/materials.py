"""What the readers of models share in making materials."""

from dataclasses import replace

import numpy as np

from pipelines.assets.pictures.transfer import ONE, light_table, srgb
from pipelines.world.materials import MAX_NORMAL_SCALE, Image, Material

_FAINTEST = 1 / 512  # a blended surface is cut away where it is less opaque than this, so that it gets no outline
_SRGB_LEVELS = 255 * 16


def blended(material: Material, has_vertex_alpha: bool = False) -> Material:
    """Returns a copy with alpha blending, or with just a cut-out if no part of it is partly clear."""
    masks = [each.picture for each in material.textures_of("opacity") if isinstance(each, Image)]
    if material.opacity < 1 or has_vertex_alpha or any(each.is_partly_clear for each in masks):
        return replace(material, cutoff=_FAINTEST, is_blended=True)
    return replace(material, cutoff=0.5)


def normal_mapped(material: Material, image: Image | None, scale: float) -> Material:
    """Returns a copy with a normal map, if there is one and it has any strength."""
    if not (image and scale):
        return material
    scale = min(max(scale, -MAX_NORMAL_SCALE), MAX_NORMAL_SCALE)
    return replace(material, normal_scale=scale).textured("normal", image)


def from_srgb(levels: np.ndarray) -> np.ndarray:
    """Returns linear RGBA for rows of encoded RGB, both from 0 to 1."""
    steps = np.rint(np.nan_to_num(levels).clip(0, 1) * _SRGB_LEVELS).astype(np.intp)
    light = light_table(srgb, 0, _SRGB_LEVELS, _SRGB_LEVELS)[steps] / ONE
    return np.column_stack([light, np.ones(len(light))]).astype(np.float32)


def share(value: float) -> float:
    """Holds a value to 0..1, and gives 0 if it is not a number."""
    return min(value, 1.0) if value > 0 else 0.0
