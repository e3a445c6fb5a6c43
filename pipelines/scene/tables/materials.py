"""What an object is made of: its colour, pattern or texture, and how it reflects, refracts and glows."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import (
    BeforeValidator,
    Field,
    ModelWrapValidatorHandler,
    PlainValidator,
    ValidationInfo,
    field_validator,
    model_validator,
)

from pipelines.image.looks import FILLS
from pipelines.scene.values import BLACK, Color, Finite, Length, Radiance, TomlTable, Triple, UnitInterval
from pipelines.scene.values.assets import Assets, Picture, file_name

PATTERN_KEYS = "checker", "stripes", "noise", "marble"
COLOR_KEYS = *PATTERN_KEYS, "texture", "color"


class Pattern(TomlTable):
    """Two colours that run through an object."""

    colors: tuple[Color, Color]
    """The two colours, each a number or [r, g, b] from 0 to 1."""
    size: Length = 1.0
    """The width of one square, stripe or blotch, or the spacing of veins."""


class Checker(Pattern):
    """Squares on a plane, or cubes through a solid, in two colours."""

    fade: Annotated[bool, Field(strict=True)] = False
    """Blurs it by a pixel, so that far away it fades to its mean in place of moiré."""


def read_picture(name: Any, info: ValidationInfo, *, keep_alpha: bool = False) -> Picture:
    if isinstance(name, Picture):
        return name
    if isinstance(name, np.ndarray):
        return (info.context or Assets()).picture_of(name, keep_alpha)
    return (info.context or Assets()).picture(file_name(name, "a picture file"), keep_alpha)


class Texture(TomlTable):
    """A picture that gives a surface its colour."""

    picture: Annotated[Picture, PlainValidator(read_picture, json_schema_input_type=str)] = Field(alias="file")
    """A picture file, relative to the scene file."""
    size: Length = 1.0
    """On a plane, the width of one tile."""

    @property
    def pixels(self) -> NDArray[np.int32]:
        """These are raw Q16.16 linear light, of shape (h, w) if grey and (h, w, 3) if not."""
        return self.picture.pixels


def _name_to_table(value: Any) -> Any:
    return {"file": value} if isinstance(value, str | np.ndarray) else value


_Rows = Annotated[list[Annotated[int, Field(ge=0, le=255)]], Field(min_length=8, max_length=8)]
_GIVEN_FILL: Any = Literal[tuple(FILLS)] | _Rows


def _fill(given: Any) -> tuple[int, ...]:
    if isinstance(given, str) and given in FILLS:
        return FILLS[given]
    if isinstance(given, list | tuple) and [type(row) is int and 0 <= row < 256 for row in given] == [True] * 8:
        return tuple(given)
    raise ValueError(f"should be one of {', '.join(FILLS)}, or eight rows from 0 to 255, not {given!r:.40}")


class Material(TomlTable):
    """The keys that every object takes."""

    checker: Checker | None = None
    """A pattern of two colours, in place of color."""
    stripes: Pattern | None = None
    """Stripes across the object's x axis, in place of color."""
    noise: Pattern | None = None
    """Cloudy blotches, in place of color."""
    marble: Pattern | None = None
    """Veins of the second colour in the first, in place of color."""
    texture: Annotated[Texture | None, BeforeValidator(_name_to_table, json_schema_input_type=str | Texture)] = None
    """A picture file, relative to the scene file, in place of color."""
    color: Color = (0.8, 0.8, 0.8)
    """A number or [r, g, b], linear from 0 to 1, or "#rrggbb" in sRGB. Glass is 1 unless told."""
    reflect: UnitInterval = 0.0
    """The share of light that is mirrored."""
    metal: UnitInterval = 0.0
    """The share of the surface that mirrors light in its own colour."""
    roughness: UnitInterval = 0.0
    """Blurs what reflect and metal mirror: 0 is polished, and 1 nearly matt."""
    glass: UnitInterval = 0.0
    """The share of the surface that is clear."""
    ior: Annotated[Finite, Field(ge=1, le=4)] = 1.5
    """The index of refraction of the glass."""
    emit: Radiance = BLACK
    """The surface's own light: a number or [r, g, b]. Only under pathtrace does it light other surfaces."""
    highlight: UnitInterval = 0.0
    """The strength of the glint of each [[light]]. roughness widens it."""
    shadow: Annotated[bool, Field(strict=True)] = True
    """If false, it casts none, so a lamp can sit inside it."""
    tone: UnitInterval | None = None
    """For the looks ink and hatch, in place of the colour's own tone: 0 is black, and 1 is paper white."""
    fill: Annotated[tuple[int, ...] | None, PlainValidator(_fill, json_schema_input_type=_GIVEN_FILL)] = None
    """For ink and hatch, a pattern's name, or its eight rows as bytes in which 1 is white."""

    @model_validator(mode="wrap")
    @classmethod
    def _glass_is_clear(cls, table: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if not (isinstance(table, dict) and table.get("glass")) or any(key in table for key in COLOR_KEYS):
            return validate(table)
        material = validate({**table, "color": 1})
        material.model_fields_set.discard("color")  # it is a default, which replaces no colour of a model's
        return material

    @field_validator(*COLOR_KEYS[1:])
    @classmethod
    def _excludes_other_colors(cls, value: Any, info: ValidationInfo) -> Any:
        for other in COLOR_KEYS:
            if value and info.data.get(other):
                raise ValueError(f"give {info.field_name} or {other}, not both")
        return value

    @property
    def pattern(self) -> Pattern | None:
        return self.checker or self.stripes or self.noise or self.marble

    def with_material(self, keys: Mapping[str, Any], default_color: Triple | None) -> Self:
        """Returns a copy that has been given these keys. They include its own."""
        copy = self.changed(dict(keys))
        if copy.model_fields_set.isdisjoint(COLOR_KEYS) and default_color:
            copy = copy.changed({"color": default_color})
            copy.model_fields_set.discard("color")
        return copy


def has_hue(*colors: Triple) -> bool:
    """Channels that take different keyframes along one path can differ by rounding, which is no hue."""
    return any(max(color) - min(color) > 1e-10 for color in colors)
