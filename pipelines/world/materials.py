"""What surfaces are made of, whether a scene's keys or a model's file gave it."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple, TypeAlias

from pipelines.exact import Triple
from pipelines.world.picture import Picture

Wrap = Literal["repeat", "mirror", "clamp"]

RED, GREEN, BLUE, ALPHA = range(4)
MAX_NORMAL_SCALE = 64


class Image(NamedTuple):
    """This is a picture as it lies on a surface. (0, 0) is its top left corner, and (1, 1) its bottom right."""

    picture: Picture
    size: float = 1  # on a plane, the width of one tile
    # The rest is for a mesh, since other shapes have their own coordinates.
    uv_set: int = 0
    transform: tuple[tuple[float, float], ...] = ((1, 0), (0, 1), (0, 0))  # where u and v go, and the origin
    wrap: tuple[Wrap, Wrap] = ("repeat", "repeat")
    is_nearest: bool = False  # when magnified
    is_nearest_far: bool = False  # when minified
    has_mipmaps: bool = True


class Pattern(NamedTuple):
    """Two colours run through an object."""

    name: str  # "checker", "faded checker", "stripes", "noise" or "marble"
    colors: tuple[Triple, Triple]
    size: float


@dataclass(frozen=True)
class VertexColors:
    """This stands for the colours at the corners of a mesh's triangles."""


Texture: TypeAlias = Image | Pattern | VertexColors


class Binding(NamedTuple):
    """A texture multiplies a parameter. A colour takes red, green and blue, and a number takes one channel."""

    parameter: str
    texture: Texture
    channel: int = RED


@dataclass(frozen=True)
class Material:
    """Textures may multiply any of the parameters that are colours or floats, as far as `opacity`.

    A texture on the parameter `normal` is a normal map.

    `reflect`, `metal` and `glass` each take their share of the light that the ones before leave. The rest is matte.
    """

    name: str = ""
    color: Triple = (1, 1, 1)
    emit: Triple = (0, 0, 0)
    reflect: float = 0
    metal: float = 0
    roughness: float = 0
    glass: float = 0
    ior: float = 1.5
    highlight: float = 0
    highlight_tint: float = 0  # the share of the highlight that takes the colour
    opacity: float = 1  # only a mesh's faces can cover less than all
    attenuation: Triple = (1, 1, 1)  # multiplies the light that passes a face of its glass
    normal_scale: float = 0  # multiplies its normal map's tilt
    cutoff: float = 0  # less opacity than this is a hole
    is_blended: bool = False  # what is no hole covers only as much as its opacity
    is_unlit: bool = False  # it glows in its colour, and takes no light
    is_single_sided: bool = False  # a face is not seen from behind, unless it bounds solid glass
    is_thin: bool = False  # its glass is a film, which encloses nothing
    casts_shadow: bool = True
    tone: float | None = None  # for a look, in place of the colour's
    fill: tuple[int, ...] | None = None  # for a look, eight rows of eight bits
    bindings: tuple[Binding, ...] = ()

    @property
    def is_light(self) -> bool:
        """True if its glow is the same all over, so that a path tracer can sample it. Paths meet others by chance."""
        return not (self.textures_of("emit", "opacity") or self.is_unlit or self.opacity < max(self.cutoff, 1))

    @property
    def images(self) -> tuple[Image, ...]:
        return tuple(dict.fromkeys(each.texture for each in self.bindings if isinstance(each.texture, Image)))

    def textures_of(self, *parameters: str) -> list[Texture]:
        return [each.texture for each in self.bindings if each.parameter in parameters]

    def textured(self, parameter: str, texture: Texture | None, channel: int = RED) -> "Material":
        """Returns a copy in which one more texture, if there is one, multiplies a parameter."""
        return replace(self, bindings=(*self.bindings, Binding(parameter, texture, channel))) if texture else self
