"""Converts KHR_materials_pbrSpecularGlossiness to a base colour, a share of metal and a roughness."""

from dataclasses import replace

import numpy as np

from pipelines.assets.pictures.budget import Pictures
from pipelines.assets.pictures.fitting import Size
from pipelines.exact import Triple
from pipelines.world.materials import BLUE, GREEN, Image, Material
from pipelines.world.picture import Picture
from pipelines.world.vectors import batches

_DIELECTRIC = 0.04  # what glTF's non-metals reflect head on


def with_specular(
    material: Material, diffuse: Image | None, specular: Triple, gloss: float, both: Image | None, pictures: Pictures
) -> Material:
    """Takes a material whose colour is the diffuse factor. `both` has specular colours, and glossiness as alpha.

    The conversion is not a product, so textures are converted texel by texel.
    """
    factors = np.array([(*material.color, 1), (*specular, gloss)], np.float64)
    if both and diffuse and (both.uv_set, both.transform) != (diffuse.uv_set, diffuse.transform):
        # Their texels do not lie on each other, so the specular colour is taken to be even.
        factors[1] *= _texels(both, (64, 64), np.arange(64 * 64)).sum(0) / 64**2
        both = None
    if not (layout := diffuse or both):
        (r, g, b), (_, roughness, metal) = (each[0].tolist() for each in _converted(*factors[:, None]))
        return replace(material, color=(r, g, b), metal=metal, roughness=roughness)
    if factors[1, :3].max() <= _DIELECTRIC:
        return replace(material, roughness=1 - gloss).textured("color", diffuse)

    def baked(which: int) -> Image:
        def make(size: Size) -> Picture:
            pixels = np.empty((size[0] * size[1], 3), np.int32)
            for part in batches(len(pixels)):
                places = np.arange(*part.indices(len(pixels)))
                given = _texels(diffuse, size, places) * factors[0], _texels(both, size, places) * factors[1]
                pixels[part] = np.rint(_converted(*given)[which] * 65536)
            return Picture.of_light(pixels.reshape(size[1], size[0], 3))

        height, width = np.max([each.picture.pixels.shape[:2] for each in (diffuse, both) if each], 0).tolist()
        key = which, factors.tobytes(), *(each and each.picture.digest for each in (diffuse, both))
        return layout._replace(picture=pictures.get(key, (width, height), make))

    color, finish = baked(0), baked(1)
    material = replace(material, color=(1, 1, 1), roughness=1).textured("color", color)
    if not np.atleast_3d(finish.picture.pixels)[..., -1].any():
        return material
    return replace(material, metal=1).textured("roughness", finish, GREEN).textured("metal", finish, BLUE)


def _converted(diffuse: np.ndarray, specular: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Takes rows of RGBA. Returns base colours, and rows of (0, roughness, metal), as glTF's own texture has them.

    What is reflected beyond a non-metal's share is metal, and the diffuse colour gets the light that this leaves.
    """
    strongest = np.maximum(specular[:, :3].max(1, keepdims=True), _DIELECTRIC)
    mirrored = (strongest - _DIELECTRIC) / (1 - _DIELECTRIC)
    matte = diffuse[:, :3] * (1 - mirrored)
    metal = mirrored / np.maximum(mirrored + matte.max(1, keepdims=True), _DIELECTRIC)
    return matte + specular[:, :3] * (mirrored / strongest), np.hstack([0 * metal, 1 - specular[:, 3:], metal])


def _texels(image: Image | None, size: Size, places: np.ndarray) -> np.ndarray:
    """Returns RGBA from 0 to 1, at places that are counted row by row in a picture of this size."""
    found = np.ones((len(places), 4))
    if image:
        (height, width), (rows, columns) = image.picture.pixels.shape[:2], np.divmod(places, size[0])
        nearest = (2 * rows + 1) * height // (2 * size[1]), (2 * columns + 1) * width // (2 * size[0])
        found[:, :3] = np.atleast_3d(image.picture.pixels)[nearest] / 65536
        if image.picture.alpha is not None:
            found[:, 3] = np.rint(image.picture.alpha[nearest] * (65536 / 65535)) / 65536
    return found
