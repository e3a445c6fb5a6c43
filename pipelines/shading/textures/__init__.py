"""Textures, which multiply the parameters of materials. `KINDS` names the class that holds each kind."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from pipelines.shading.faces import Painted
from pipelines.shading.spectrum import Spectrum, as_spectrum, modulate
from pipelines.shading.textures.images import Images
from pipelines.shading.textures.patterns import Patterns
from pipelines.shading.textures.texture import Context, Kind, Slots, interpolated
from pipelines.world import World
from pipelines.world.materials import ALPHA, RED, Binding, Image, Material, Pattern, Texture, VertexColors
from pipelines.world.shapes import Instance
from pipelines.world.surface import stacked
from vecfix import Fix, Int32, Table, Vec3, branch, clamp, for_each, tree, where
from vecfix.tables import Between


@dataclass(frozen=True)
class CornerColors(Kind):
    corners: Table[tuple[Spectrum, ...]]

    @classmethod
    def of(cls, slots: Slots) -> "CornerColors":
        def build() -> CornerColors:
            given = [each.attributes.get("color") for each in surfaces]
            colors = stacked(given, [len(each.faces) for each in surfaces], 1) if surfaces else None
            colors = np.empty((0, 3, 4)) if colors is None else colors
            colors = colors[..., slots.channels].swapaxes(0, 1)
            return cls(Table.of(tuple(as_spectrum(each, colors.shape[2] == 3) for each in colors), Between(0, 1)))

        surfaces = [each.surface for each in slots.painted] if any(slots.textures) else []
        return slots.memo.get(("corner colours", slots.is_filtered), (surfaces, slots.channels), build)

    def evaluate(self, slot: Int32, context: Context) -> Spectrum:
        corners = self.corners[context.face]
        return tree.map_leaves(lambda *each: clamp(interpolated(each, context.weights), 0, 1), *corners)


KINDS: dict[type, type[Kind]] = {Pattern: Patterns, Image: Images, VertexColors: CornerColors}
_NUMBERS = {texture: number for number, texture in enumerate(KINDS)}

Subset = dict[int, tuple[str, ...]]  # the kinds that some materials have, each with the names of their patterns


class _Slot(NamedTuple):
    kind: Int32  # its place in KINDS, or -1 if the slot is empty
    channels: dict[str, Int32]  # by parameter, the channel that multiplies it, or -1


@dataclass(frozen=True)
class Textures:
    """These are the textures of some parameters. One lookup serves all that a texture multiplies."""

    slots: Table[_Slot]
    each: Int32 | None  # how many slots each material has, if more than one
    kinds: dict[int, Kind]  # those that occur

    @classmethod
    def of(cls, world: World, parameters: Collection[str], painted: Sequence[Painted], zoom: int) -> "Textures | None":
        """Those of `opacity` must stand alone. They read alpha, and are not filtered, so that holes keep their size."""
        bound = [_bindings(each, parameters) for each in world.materials]
        is_general = world.is_general
        if not (most := max([int(is_general), *map(len, bound)])):
            return None
        slots = [each for own in bound for each in [*own.items(), *[(None, [])] * (most - len(own))]]
        bindings = [each for _, own in slots for each in own]
        is_alpha, is_wide = "opacity" in parameters, world.animation.is_color or any(map(_needs_three, bindings))
        solids = {each.materials.start for each in world.primitives if not isinstance(each.shape, Instance)}
        on_solids = [each for row in solids for each in bound[row]]
        source = Slots(
            textures=(),
            channels=slice(ALPHA, ALPHA + 1) if is_alpha else slice(0, 3 if is_wide else 1),
            is_filtered=not is_alpha,
            painted=painted,
            is_on_solids=(is_general and not is_alpha) or any(isinstance(each, Image) for each in on_solids),
            zoom=zoom,
            memo=world.memo,
            is_general=is_general,
        )
        numbers, kinds = [_NUMBERS.get(type(texture), -1) for texture, _ in slots], {}
        for number, kind in enumerate(KINDS.values()):
            if number in numbers or (is_general and not (is_alpha and kind is Patterns)):
                held = [(world.materials[n // most], texture) for n, (texture, _) in enumerate(slots)]
                own = [each if other == number else None for each, other in zip(held, numbers, strict=True)]
                kinds[number] = kind.of(source._replace(textures=own))
        channels = {
            name: _column(next((each.channel for each in own if each.parameter == name), -1) for _, own in slots)
            for name in sorted(parameters if is_general else {each.parameter for each in bindings})
        }
        return cls(Table.of(_Slot(_column(numbers), channels)), Int32(most) if most > 1 or is_general else None, kinds)

    @property
    def parameters(self) -> list[str]:
        return list(self.slots.layout.row.channels)

    @property
    def needs_footprint(self) -> bool:
        return any(kind.needs_footprint for kind in self.kinds.values())

    def for_only(self, subset: Subset) -> "Textures | None":
        """Returns a copy without the code that other textures need."""
        kinds = {number: kind.for_only(subset[number]) for number, kind in self.kinds.items() if number in subset}
        return replace(self, kinds=kinds) if kinds else None

    def applied(self, values: dict[str, Any], material: Int32, context: Context) -> dict[str, Any]:
        """Multiplies a material's parameters by its textures."""

        def apply(slot: Int32, values: dict[str, Any]) -> dict[str, Any]:
            number, channels = self.slots[slot]

            def multiplied(kind: Kind) -> dict[str, Any]:
                texel = context.primitives.call(kind.evaluate, slot, context)
                products = {name: modulate(old, _part(texel, channels[name], old)) for name, old in values.items()}
                if len(values) == 1:
                    return products
                return {name: where(channels[name] < 0, old, products[name]) for name, old in values.items()}

            for own, kind in self.kinds.items():
                values = branch(number == own, partial(multiplied, kind), values)
            return values

        if self.each is None:
            return apply(material, values)
        return for_each(self.each, lambda slot, values: apply(material * self.each + slot, values), values)


def subset_of(materials: Iterable[Material]) -> Subset:
    found = {
        (_NUMBERS[type(one.texture)], getattr(one.texture, "name", "")) for each in materials for one in each.bindings
    }
    return {number: tuple(name for own, name in sorted(found) if own == number) for number, _ in sorted(found)}


def _column(numbers: Iterable[int]) -> Int32:
    return Int32(np.fromiter(numbers, np.int32))


def _bindings(material: Material, parameters: Collection[str]) -> dict[Texture, list[Binding]]:
    found: dict[Texture, list[Binding]] = {}
    for each in material.bindings:
        if each.parameter in parameters:
            found.setdefault(each.texture, []).append(each)
    return found


def _needs_three(binding: Binding) -> bool:
    """True if it reads a channel that a grey scene would not keep."""
    reads_more = binding.channel != RED or binding.parameter == "normal"
    return reads_more and isinstance(binding.texture, Image) and np.ndim(binding.texture.picture.pixels) > 2


def _part(texel: Spectrum, channel: Int32, like: Spectrum) -> Spectrum:
    if isinstance(texel, Fix) or isinstance(like, Vec3):
        return texel
    return where(channel == 0, texel.x, where(channel == 1, texel.y, texel.z))
