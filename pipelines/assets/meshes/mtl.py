"""Wavefront MTL: the materials of an OBJ file."""

import math
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pipelines import exact
from pipelines.assets.meshes import text
from pipelines.assets.meshes.locating import is_absolute
from pipelines.assets.meshes.materials import blended, normal_mapped, share
from pipelines.assets.meshes.sources import Sources
from pipelines.limits import MAX_LIGHT
from pipelines.world.materials import ALPHA, BLUE, GREEN, Image, Material
from pipelines.world.vectors import lengths

Statements = dict[str, str]  # of one material: what follows each keyword, which is in lower case

_NORMAL_MAPS, _BUMP_MAPS = ("norm", "map_kn"), ("map_bump", "bump")
_MAPS = "map_kd", "map_d", "map_ke", "map_pr", "map_pm", *_NORMAL_MAPS, *_BUMP_MAPS
_BLENDERS_MAPS = {"map_ns": "map_pr", "map_refl": "map_pm", "refl": "map_pm"}  # what it means by these
_BLENDER = re.compile(rb"\W*Blender")  # its first comment
_BY_BLENDER = "by blender"  # marks a material's statements, and cannot be a keyword
_IGNORED = {
    **dict.fromkeys(("map_ks", "map_ns", "refl", "map_refl"), "specular maps"),
    "disp": "displacement maps",
}
_LEAST_HUE, _LENGTH_ERROR = 0.1, 0.2  # of a normal map's typical texel, as a vector
_MIRRORING, _REFRACTING = (3, 5), (4, 6, 7)  # illumination models
_COMMENT = re.compile(r"(?<=\.\w{3})\s+#\s.*")  # after a file's name
_NUMBER = r"\s+[-+]?[\d.]+(?:e[-+]?\d+)?(?=\s)"
_OPTION = re.compile(rf"-(?:(o|s|t|mm)((?:{_NUMBER}){{1,3}})|([a-z]+)\s+(\S+))\s+", re.IGNORECASE | re.ASCII)


class _MapStatement(NamedTuple):
    name: str
    options: dict[str, list[str]]

    @classmethod
    def of(cls, rest: str) -> "_MapStatement":
        options, start = {}, 0
        while found := _OPTION.match(rest, start):
            options[(found[1] or found[3]).lower()], start = (found[2] or found[4]).lower().split(), found.end()
        return cls(_COMMENT.sub("", rest[start:]).strip('"'), options)

    def pair(self, option: str, default: float) -> tuple[float, float]:
        words = self.options.get(option, [])
        given: list[float] = np.nan_to_num(text.numbers(words if text.are_numbers(words) else [])).tolist()
        u, v, *_ = [*given, default, default]
        return u, v


def read_library(content: bytes, folder: str) -> dict[str, Statements]:
    """Returns materials by name.

    Textures are renamed from the library's `folder` to the model's. Raises `MeshError`.
    """
    library: dict[str, Statements] = {}
    statements: Statements = {}
    is_blenders = _BLENDER.match(content)
    for keyword, rest in map(text.statement, text.lines(content)):
        keyword = _BLENDERS_MAPS.get(keyword, keyword) if is_blenders else keyword
        if keyword == "newmtl":
            statements = library[rest] = {_BY_BLENDER: ""} if is_blenders else {}
        elif keyword in _MAPS and (name := _MapStatement.of(rest).name) and not is_absolute(name):
            statements[keyword] = (folder.removeprefix("./") + name).join(rest.rsplit(name, 1))
        else:
            statements[keyword] = rest
    return library


def texture_names(materials: Iterable[Statements]) -> Iterator[str]:
    for statements in materials:
        yield from (_MapStatement.of(statements[key]).name for key in _MAPS if statements.get(key))


def material_of(name: str, statements: Statements, sources: Sources) -> Material:
    def numbers(key: str) -> list[float]:
        words = statements.get(key, "").partition("#")[0].removeprefix("-halo").split()
        if text.are_numbers(words):
            return np.nan_to_num(text.numbers(words)).tolist()
        sources.warn(f"material {name[:80]!r}: {key} {' '.join(words)[:60]} is left out, as it should be numbers")
        return []

    def number(key: str, default: float) -> float:
        return next(iter(numbers(key)), default)

    def rgb(key: str, texture: Image | None, default: float, most: float) -> tuple[float, float, float]:
        """Some programs write black beside a texture, to mean the texture alone."""
        given = numbers(key)
        given = [1.0] if texture and not any(given) else given or [default]
        r, g, b = (min(max(each, 0), most) for each in (given if len(given) > 2 else given[:1] * 3)[:3])
        return r, g, b

    for key in sorted(statements.keys() & _IGNORED):
        sources.ignore(_IGNORED[key])
    color_map, emit_map = _texture(statements, "map_kd", sources), _texture(statements, "map_ke", sources)
    # Programs disagree on which way Tr runs, so a wholly clear material is taken for a wholly opaque one.
    opacity, illum = share(number("d", 1 - number("tr", 0) or 1)), number("illum", 2)
    material = Material(
        name or "default",
        color=rgb("kd", color_map, 0.8, 1),
        emit=rgb("ke", emit_map, 0, MAX_LIGHT) if emit_map or not statements.get("map_ke") else (0, 0, 0),
        metal=share(number("pm", 0)),
        roughness=share(number("pr", 0)),
    )
    material = _with_normal_map(material.textured("color", color_map).textured("emit", emit_map), statements, sources)
    ior = min(max(number("ni", 1.5), 1), 4)
    if _BY_BLENDER in statements and illum not in (4, 5, 7):  # today's Blender writes none of these
        # It writes a Principled BSDF: metal as Ka under illum 3 or 6, roughness as Ns, and transmission as Tf.
        # Its d is always plain alpha, and a texture takes the place of the colour.
        material = replace(
            material,
            color=(1, 1, 1) if color_map else material.color,
            metal=share(number("pm", number("ka", 0) if illum in (3, 6) else 0)),
            roughness=share(number("pr", 1 - math.sqrt(share(number("ns", 1000) / 1000)))),
            glass=0 if "ka" in statements else share(number("tf", 0)),  # it never writes both
            ior=ior,
        )
    elif opacity < 1 and illum in _REFRACTING:
        return replace(material, glass=1 - opacity, ior=ior)
    elif illum in (6, 7) and not color_map and any(tint := rgb("tf", None, 0, 1)) and ior > 1:
        return replace(material, color=tint, glass=1, ior=ior)
    elif illum in _MIRRORING and not color_map and "pm" not in statements:
        mirror, matte = rgb("ks", None, 0, 1), material.color
        if any(mirror) and max(mirror) + max(matte) <= 1:  # a brighter Ks was meant only for a highlight
            metal = max(mirror) / (max(mirror) + max(matte))
            material = replace(material, color=exact.moved(matte, mirror, 1), metal=metal)
    if metal_map := _texture(statements, "map_pm", sources, is_data=True):
        material = replace(material, metal=share(number("pm", 1)) or 1).textured("metal", metal_map, BLUE)
    if material.metal and (rough_map := _texture(statements, "map_pr", sources, is_data=True)):
        material = replace(material, roughness=share(number("pr", 1)) or 1).textured("roughness", rough_map, GREEN)
    if mask := _opacity_map(statements, color_map, sources):
        return blended(replace(material, opacity=opacity or 1).textured("opacity", mask, ALPHA))
    if opacity == 1 and color_map and color_map.picture.alpha is not None:
        return replace(material, cutoff=0.5).textured("opacity", color_map, ALPHA)
    return blended(replace(material, opacity=opacity)) if opacity < 1 else material


def _texture(statements: Statements, key: str, sources: Sources, *, is_data: bool = False) -> Image | None:
    if not statements.get(key):
        return None
    statement = _MapStatement.of(statements[key])
    if not (picture := sources.picture(statement.name, is_data=is_data)):
        return None
    (across, up), (left, bottom) = statement.pair("s", 1), statement.pair("o", 0)
    texture = Image(picture, transform=((across, 0), (0, up), (left, 1 - up - bottom)))  # OBJ's v runs upwards
    return texture._replace(wrap=("clamp", "clamp")) if statement.options.get("clamp") == ["on"] else texture


def _with_normal_map(material: Material, statements: Statements, sources: Sources) -> Material:
    """A bump statement was meant for heights, but Blender and others give it normals. Only the picture tells which."""
    for key in (*_NORMAL_MAPS, *_BUMP_MAPS):
        if not (image := _texture(statements, key, sources, is_data=True)):
            continue
        pixels = np.atleast_3d(image.picture.pixels)
        texels = pixels[:: len(pixels) // 64 + 1, :: pixels.shape[1] // 64 + 1].reshape(-1, pixels.shape[2]) / 32768 - 1
        if np.median(np.ptp(texels, axis=1)) > _LEAST_HUE and (
            key in _NORMAL_MAPS or np.median(abs(lengths(texels) - 1) + (texels[:, 2] < 0)) < _LENGTH_ERROR
        ):
            return normal_mapped(material, image, _MapStatement.of(statements[key]).pair("bm", 1)[0])
        sources.ignore("height maps")
    return material


def _opacity_map(statements: Statements, color_map: Image | None, sources: Sources) -> Image | None:
    """A map gives opacity by its picture's alpha, or if it has none by its grey levels."""
    if color_map and _MapStatement.of(statements.get("map_d", "")).name == _MapStatement.of(statements["map_kd"]).name:
        return color_map if color_map.picture.alpha is not None else None
    mask = _texture(statements, "map_d", sources, is_data=True)
    if not mask or mask.picture.alpha is not None:
        return mask
    return mask._replace(picture=mask.picture.grey_as_alpha)
