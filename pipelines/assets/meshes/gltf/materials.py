"""glTF's materials, with their textures, samplers and images."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import Field

from pipelines import exact
from pipelines.assets.meshes.gltf.accessors import Accessors
from pipelines.assets.meshes.gltf.container import embedded_data, file_name, is_embedded
from pipelines.assets.meshes.gltf.document import BufferView, Document, Finite, Index, Name, Object, item
from pipelines.assets.meshes.gltf.specular import with_specular
from pipelines.assets.meshes.materials import blended, normal_mapped, share
from pipelines.assets.meshes.polygons import MeshError
from pipelines.assets.meshes.sources import Sources
from pipelines.limits import MAX_LIGHT
from pipelines.world.materials import ALPHA, BLUE, GREEN, Image, Material, Wrap
from pipelines.world.picture import Picture

_STAND_IN = Material(color=(0.8, 0.8, 0.8))  # for a faulty material
_DIAMOND = 0.18  # what it mirrors head on
_NEAREST, _LINEAR = 9728, 9729
_NEAREST_FAR = _NEAREST, 9984, 9986  # the last two choose the nearest texel in a mip level
_WRAPS: dict[int, Wrap] = {33071: "clamp", 33648: "mirror"}


class _Transform(Object):
    offset: tuple[Finite, Finite] = (0, 0)
    rotation: Finite = 0
    scale: tuple[Finite, Finite] = (1, 1)
    tex_coord: Index | None = None


class _ReferenceExtensions(Object):
    transform: _Transform = Field(default=_Transform(), alias="KHR_texture_transform")


class _Reference(Object):
    index: Index
    tex_coord: Index = 0
    extensions: _ReferenceExtensions = _ReferenceExtensions()


class _NormalReference(_Reference):
    scale: Finite = 1


class _MetallicRoughness(Object):
    base_color_factor: list[Finite] = Field(default=[1, 1, 1, 1], min_length=3, max_length=4)
    base_color_texture: _Reference | None = None
    metallic_factor: Finite = 1
    roughness_factor: Finite = 1
    metallic_roughness_texture: _Reference | None = None


class _SpecularGlossiness(Object):
    diffuse_factor: list[Finite] = Field(default=[1, 1, 1, 1], min_length=3, max_length=4)
    diffuse_texture: _Reference | None = None
    specular_factor: list[Finite] = Field(default=[1, 1, 1], min_length=3, max_length=4)
    glossiness_factor: Finite = 1
    specular_glossiness_texture: _Reference | None = None


class _Factors(Object):
    """This holds the keys of the small extensions, which do not clash."""

    emissive_strength: Finite = 1
    ior: Finite = 1.5
    transmission_factor: Finite = 0
    transmission_texture: _Reference | None = None
    thickness_factor: Finite = 0
    attenuation_color: list[Finite] = Field(default=[1, 1, 1], min_length=3, max_length=4)
    attenuation_distance: float = math.inf
    specular_factor: Finite = 1
    specular_color_factor: list[Finite] = Field(default=[1, 1, 1], min_length=3, max_length=4)
    specular_color_texture: _Reference | None = None
    sheen_color_factor: list[Finite] = Field(default=[0, 0, 0], min_length=3, max_length=4)
    sheen_color_texture: _Reference | None = None
    sheen_roughness_factor: Finite = 0


class _Extensions(Object):
    specular_glossiness: _SpecularGlossiness | None = Field(default=None, alias="KHR_materials_pbrSpecularGlossiness")
    unlit: Any = Field(default=None, alias="KHR_materials_unlit")
    strength: _Factors = Field(default=_Factors(), alias="KHR_materials_emissive_strength")
    ior: _Factors = Field(default=_Factors(), alias="KHR_materials_ior")
    transmission: _Factors = Field(default=_Factors(), alias="KHR_materials_transmission")
    volume: _Factors = Field(default=_Factors(), alias="KHR_materials_volume")
    specular: _Factors = Field(default=_Factors(), alias="KHR_materials_specular")
    sheen: _Factors = Field(default=_Factors(), alias="KHR_materials_sheen")


class _Material(Object):
    name: Name = ""
    pbr_metallic_roughness: _MetallicRoughness = _MetallicRoughness()
    normal_texture: _NormalReference | None = None
    occlusion_texture: Any = None
    emissive_factor: list[Finite] = Field(default=[0, 0, 0], min_length=3, max_length=4)
    emissive_texture: _Reference | None = None
    double_sided: bool = False
    alpha_mode: str = "OPAQUE"
    alpha_cutoff: Finite = 0.5
    extensions: _Extensions = _Extensions()


class _Source(Object):
    source: Index | None = None


class _TextureExtensions(Object):
    webp: _Source = Field(default=_Source(), alias="EXT_texture_webp")
    avif: _Source = Field(default=_Source(), alias="EXT_texture_avif")


class _Texture(_Source):
    sampler: Index | None = None
    extensions: _TextureExtensions = _TextureExtensions()


class _Sampler(Object):
    mag_filter: int | None = None
    min_filter: int | None = None
    wrap_s: int = 0
    wrap_t: int = 0


class _Image(Object):
    uri: str | None = None
    buffer_view: Index | None = None


class Materials:
    """Reads those that primitives use, and numbers them in that order."""

    def __init__(self, document: Document, accessors: Accessors, sources: Sources) -> None:
        self._document, self._accessors, self._sources = document, accessors, sources
        self._numbers: dict[int | None, int] = {}
        self._pictures: dict[tuple[int, bool], Picture | None] = {}
        self._views: dict[BufferView, bytes] = {}
        self._blended: dict[int, bool] = {}  # by number: whether any of its vertices is partly clear
        self._volumes: dict[int, _Factors] = {}  # by number, of those that absorb light
        self.found: list[Material] = []

    def number_of(self, index: int | None, colors: np.ndarray | None, place: str) -> int:
        """Returns the number of a primitive's material, or -1 if it needs none."""
        if not self._sources.wants_materials or (index is None and colors is None):
            return -1
        if index not in self._numbers:
            self._numbers[index] = len(self.found)
            try:
                self.found.append(Material(is_single_sided=True) if index is None else self._material(index, place))
            except MeshError as error:
                self._sources.fault("a material", error)
                self._blended.pop(len(self.found), None)
                self.found.append(_STAND_IN)
        number = self._numbers[index]
        if number in self._blended and colors is not None:
            self._blended[number] |= bool(colors[:, 3].min() < 1)
        return number

    def all(self, scale_of: Callable[[int], float]) -> tuple[Material, ...]:
        """`scale_of` tells, by its number, how much nodes enlarge the meshes that have a material."""
        found = [blended(each, self._blended[n]) if n in self._blended else each for n, each in enumerate(self.found)]
        for number, volume in self._volumes.items():
            # Light is taken to go as far as the thickness, and loses half of that at each of two faces.
            depth = volume.thickness_factor * scale_of(number) / volume.attenuation_distance / 2
            r, g, b = (_power(share(each), depth) for each in volume.attenuation_color[:3])
            found[number] = replace(found[number], attenuation=(r, g, b))
        return tuple(found)

    def _material(self, index: int, place: str) -> Material:
        given = _Material.at(item(self._document.materials, index, place), place := f"materials[{index}]")
        pbr, extensions = given.pbr_metallic_roughness, given.extensions
        if older := extensions.specular_glossiness:
            pbr = _MetallicRoughness.model_construct(
                base_color_factor=older.diffuse_factor,
                base_color_texture=older.diffuse_texture,
                metallic_factor=0,
            )
        r, g, b, opacity, *_ = map(share, [*pbr.base_color_factor, 1])
        color_map = self._texture(pbr.base_color_texture, place)
        material = Material(given.name or f"material {index}", (r, g, b), is_single_sided=not given.double_sided)
        specular = None if extensions.unlit is not None else older or _as_specular(pbr, extensions)
        if specular:
            material = self._with_specular(material, color_map, specular, place, alpha_is_gloss=bool(older))
        else:
            material = material.textured("color", color_map)
        if (mode := given.alpha_mode.upper()) in ("MASK", "BLEND"):
            mask = color_map if color_map and color_map.picture.alpha is not None else None
            cutoff = min(max(given.alpha_cutoff, 0), 2) if mode == "MASK" else 0
            material = replace(material, opacity=opacity, cutoff=cutoff).textured("opacity", mask, ALPHA)
        if mode == "BLEND":
            self._blended[len(self.found)] = False
        if extensions.unlit is not None:
            return replace(material, is_unlit=True)
        if given.occlusion_texture:
            self._sources.ignore("occlusion maps")
        if given.normal_texture:
            normal_map = self._texture(given.normal_texture, place, is_data=True)
            material = normal_mapped(material, normal_map, given.normal_texture.scale)
        r, g, b = (
            min(max(each * extensions.strength.emissive_strength, 0), MAX_LIGHT) for each in given.emissive_factor[:3]
        )
        emit_map = self._texture(given.emissive_texture, place) if r or g or b else None
        if not (color_map or extensions.sheen.sheen_color_texture):
            material = _with_sheen(material, extensions.sheen)
        if not specular:
            metal = share(pbr.metallic_factor)
            both = self._texture(pbr.metallic_roughness_texture, place, is_data=True) if metal else None
            material = replace(material, metal=metal, roughness=share(pbr.roughness_factor))
            material = material.textured("roughness", both, GREEN).textured("metal", both, BLUE)
        elif not older and material.metal and pbr.metallic_roughness_texture:
            rough_map = self._texture(pbr.metallic_roughness_texture, place, is_data=True)
            material = material.textured("roughness", rough_map, GREEN)
        glass = share(extensions.transmission.transmission_factor)
        glass_map = self._texture(extensions.transmission.transmission_texture, place, is_data=True) if glass else None
        is_thin = bool(glass) and extensions.volume.thickness_factor <= 0
        if glass and not is_thin and 0 < extensions.volume.attenuation_distance < math.inf:
            self._volumes[len(self.found)] = extensions.volume
        return replace(
            material.textured("emit", emit_map).textured("glass", glass_map),
            emit=(r, g, b) if emit_map or not given.emissive_texture else (0, 0, 0),
            glass=glass,
            ior=min(max(extensions.ior.ior, 1), 4),
            is_thin=is_thin,
        )

    def _with_specular(
        self, matte: Material, diffuse: Image | None, given: _SpecularGlossiness, place: str, alpha_is_gloss: bool
    ) -> Material:
        assert self._sources.pictures
        both = self._texture(given.specular_glossiness_texture, place)
        # A factor is usually left at 1 beside its texture, and without that it would make a mirror of everything.
        r, g, b = map(share, given.specular_factor[:3] if both or not given.specular_glossiness_texture else [0] * 3)
        if both and not alpha_is_gloss and both.picture.alpha is not None:
            both = both._replace(picture=Picture(f"{both.picture.digest} opaque", both.picture.pixels))
        return with_specular(matte, diffuse, (r, g, b), share(given.glossiness_factor), both, self._sources.pictures)

    def _texture(self, reference: _Reference | None, place: str, *, is_data: bool = False) -> Image | None:
        if reference is None:
            return None
        texture = item(self._document.textures, reference.index, f"a texture of {place}")
        texture = _Texture.at(texture, place := f"textures[{reference.index}]")
        choices = texture.source, texture.extensions.webp.source, texture.extensions.avif.source
        if (source := next((each for each in choices if each is not None), None)) is None:
            self._sources.warn(f"{place} is left out: it has no image of a kind that vecfix reads")
            return None
        if (source, is_data) not in self._pictures:
            self._pictures[source, is_data] = self._picture(source, f"{place}.source", is_data)
        if not (picture := self._pictures[source, is_data]):
            return None
        sampler = _Sampler()
        if texture.sampler is not None:
            found = item(self._document.samplers, texture.sampler, f"{place}.sampler")
            sampler = _Sampler.at(found, f"samplers[{texture.sampler}]")
        transform = reference.extensions.transform
        (cos, sin), (across, down) = exact.cos_sin(transform.rotation % math.tau * (180 / math.pi)), transform.scale
        return Image(
            picture,
            uv_set=reference.tex_coord if transform.tex_coord is None else transform.tex_coord,
            transform=((across * cos, -across * sin), (down * sin, down * cos), transform.offset),
            wrap=(_WRAPS.get(sampler.wrap_s, "repeat"), _WRAPS.get(sampler.wrap_t, "repeat")),
            is_nearest=sampler.mag_filter == _NEAREST,
            is_nearest_far=sampler.min_filter in _NEAREST_FAR,
            has_mipmaps=sampler.min_filter not in (_NEAREST, _LINEAR),
        )

    def _picture(self, index: int, place: str, is_data: bool) -> Picture | None:
        image = _Image.at(item(self._document.images, index, place), place := f"images[{index}]")
        if image.uri and not is_embedded(image.uri):
            return self._sources.picture(file_name(image.uri), is_data=is_data)
        content = embedded_data(image.uri, place) if image.uri else b""
        if image.buffer_view is not None:
            view = item(self._document.buffer_views, image.buffer_view, place_of_view := f"{place}.bufferView")
            if view not in self._views:
                self._views[view] = bytes(self._accessors.view(image.buffer_view, place_of_view))
                self._accessors.spend(view.byte_length // 4)
            content = self._views[view]
        return self._sources.picture(place, content, is_data=is_data)


def _as_specular(pbr: _MetallicRoughness, extensions: _Extensions) -> _SpecularGlossiness | None:
    """Describes a non-metal that mirrors more than any real one, as converters from specular-glossiness write it."""
    given, ior = extensions.specular, extensions.ior.ior
    amplitude = 1 - 2 / (max(ior, 1) + 1) if ior else 1  # 0 stands for an infinite index
    color = [share(amplitude * amplitude * each) * share(given.specular_factor) for each in given.specular_color_factor]
    if pbr.metallic_factor > 0 or extensions.transmission.transmission_factor > 0 or max(color[:3]) <= _DIAMOND:
        return None
    return _SpecularGlossiness.model_construct(
        specular_factor=color,
        glossiness_factor=1 - pbr.roughness_factor,
        specular_glossiness_texture=given.specular_color_texture,
    )


def _with_sheen(material: Material, given: _Factors) -> Material:
    """Dark velvet has all its colour in its sheen, so what that reflects on average joins the base colour."""
    roughness = share(given.sheen_roughness_factor)
    albedo = roughness * (0.42 - 0.18 * roughness)  # fitted to the Charlie lobe with Ashikhmin's visibility
    sheen = [share(each) * albedo for each in given.sheen_color_factor[:3]]
    r, g, b = (base * (1 - max(sheen)) + layer for base, layer in zip(material.color, sheen, strict=True))
    return replace(material, color=(r, g, b))


def _power(base: float, exponent: float) -> float:
    """Takes a base from 0 to 1. It multiplies square roots, so that every machine gives the same result."""
    exponent, result = min(exponent, 1023) if exponent > 0 else 0, 1.0
    whole, fraction = divmod(exponent, 1)
    for _ in range(int(whole)):
        result *= base
    for _ in range(30):
        base, (bit, fraction) = math.sqrt(base), divmod(2 * fraction, 1)
        result *= base if bit else 1
    return result
