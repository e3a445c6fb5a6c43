"""An object's materials: its own keys, and those of a model's file with one property replaced by each key."""

from dataclasses import replace

import numpy as np

from pipelines.memo import Memo
from pipelines.scene.tables import materials as tables
from pipelines.scene.tables.materials import COLOR_KEYS, PATTERN_KEYS
from pipelines.scene.tables.shapes import Mesh, SceneObject
from pipelines.world.materials import ALPHA, BLUE, GREEN, RED, Binding, Image, Material, Pattern, VertexColors
from pipelines.world.picture import Picture

_REPLACEABLE = "emit", "metal", "roughness", "glass", "ior", "tone", "fill"
_MATTE_METAL = 0.25  # under `raytrace`, a model's own metal mirrors nothing once it is this rough
_FAINTEST_HIGHLIGHT = 0.2  # of such a metal, at its roughest


def materials_of(thing: SceneObject, unit: float = 1, memo: Memo | None = None) -> tuple[Material, ...]:
    """Returns the object's own material, and then one for each of its file's.

    Patterns and tiles are `unit` times their size. With a `memo`, a file's metal is made fit for `raytrace`.
    """
    own = _own_material(thing, unit)
    if not isinstance(thing, Mesh):
        return (own,)
    surfaces = [part.surface for part in thing.model.parts]
    colors = VertexColors() if any("color" in each.attributes for each in surfaces) else None
    alphas = colors if colors and any(each.is_partly_clear for each in surfaces) else None

    def is_single_sided(in_file: bool) -> bool:
        return in_file if thing.double_sided is None else not thing.double_sided

    def of_file(file: Material) -> Material:
        keys = _with_keys(thing, thing.replacement_for(file.name))
        given, wanted = keys.model_fields_set, own if keys is thing else _own_material(keys, unit)
        replaced = given & {*_REPLACEABLE} | ({"color"} if given & {*COLOR_KEYS} else set())
        file = file.textured("color", colors).textured("opacity", alphas if file.cutoff else None, ALPHA)
        material = replace(
            file,
            **{name: getattr(wanted, name) for name in (*replaced, "reflect", "highlight", "casts_shadow")},
            is_single_sided=is_single_sided(file.is_single_sided),
            is_thin=file.is_thin and "ior" not in given,
            bindings=(*wanted.bindings, *(each for each in file.bindings if each.parameter not in replaced)),
        )
        material = _following_metal(material, "highlight_tint", material.metal)
        return (
            _half_matte(material, "highlight" in given, memo)
            if memo and file.metal and "metal" not in given
            else material
        )

    return replace(own, is_single_sided=is_single_sided(thing.model.is_single_sided)), *map(
        of_file, thing.model.materials
    )


def _own_material(thing: SceneObject, unit: float) -> Material:
    keys = {name: getattr(thing, name) for name in (*_REPLACEABLE, "reflect", "highlight")}
    texture = _texture_of(thing, unit)
    color = (1, 1, 1) if texture else thing.color
    own = Material(color=color, highlight_tint=thing.metal, casts_shadow=thing.shadow, **keys)
    return own.textured("color", texture)


def _with_keys(mesh: Mesh, table: tables.Material | str | None) -> Mesh:
    """The table's keys win over the mesh's. Those that give a colour count as one key."""
    if not isinstance(table, tables.Material):
        return mesh
    given = table.model_fields_set
    return mesh.changed({key: getattr(table, key) for key in given.union(COLOR_KEYS if given & {*COLOR_KEYS} else ())})


def _texture_of(thing: SceneObject, unit: float) -> Pattern | Image | None:
    if pattern := thing.pattern:
        name = next(key for key in PATTERN_KEYS if getattr(thing, key))
        return Pattern(
            "faded checker" if getattr(pattern, "fade", False) else name, pattern.colors, pattern.size * unit
        )
    if not thing.texture:
        return None
    return Image(thing.texture.picture, 1 if isinstance(thing, Mesh) else thing.texture.size * unit)


def _following_metal(material: Material, parameter: str, value: float) -> Material:
    """Sets a parameter, and multiplies it by the textures that `metal` has."""
    bindings = (each._replace(parameter=parameter) for each in material.bindings if each.parameter == "metal")
    return replace(material, **{parameter: value}, bindings=(*material.bindings, *bindings))  # type: ignore[arg-type]


def _half_matte(material: Material, keeps_highlight: bool, memo: Memo) -> Material:
    """glTF's default is metal, and `raytrace` may have only a black sky for that to mirror. So most of it is matte."""
    metal, roughness = material.metal, material.roughness
    if not keeps_highlight:
        material = _following_metal(material, "highlight", metal * (1 - roughness * (1 - _FAINTEST_HIGHLIGHT)))
    mapped = {each.parameter: each for each in material.bindings}
    if "roughness" not in mapped or not isinstance(image := mapped["roughness"].texture, Image):
        return replace(material, metal=metal * float(_polish(roughness)))

    is_shared = "metal" in mapped and mapped["metal"].texture == image

    def build() -> tuple[Picture, bool]:
        """The share that mirrors goes in the red channel, which glTF leaves free."""
        pixels = np.array(np.broadcast_to(np.atleast_3d(image.picture.pixels), (*image.picture.pixels.shape[:2], 3)))
        shiny = pixels[..., mapped["metal"].channel] if is_shared else 65536
        pixels[..., RED] = np.rint(shiny * _polish(pixels[..., mapped["roughness"].channel] * (roughness / 65536)))
        return Picture(f"{name} polished", pixels), bool(pixels[..., RED].any())

    name = f"{image.picture.digest} at {roughness!r}, with metal: {is_shared}"
    picture, mirrors = memo.get(("polish", name), (), build)
    polished = image._replace(picture=picture)
    bindings = (
        each._replace(texture=polished) if each.texture == image and each.channel in (GREEN, BLUE) else each
        for each in material.bindings
        if not (is_shared and each.parameter == "metal")
    )
    return replace(material, metal=metal * mirrors, bindings=(*bindings, Binding("metal", polished)))


def _polish(roughness: np.ndarray | float) -> np.ndarray:
    """Returns the share of a file's metal that mirrors."""
    return np.maximum(1 - roughness * roughness / _MATTE_METAL**2, 0) / 2
