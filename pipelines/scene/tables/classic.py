"""What the `classic` renderer can draw: grey spheres and planes, under directional lights."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator

from pipelines.limits import MAX_LIGHTS, MAX_OBJECTS
from pipelines.scene.tables.base import BaseScene
from pipelines.scene.values import ONE, Direction, Hex, NonNegative, Positive, TomlTable, Triple, Vector, from_hex

DEFAULT_COLOR = 0.8
_ROOT_LIMIT = 2048 * ONE


def _can_be_normalised(vector: Triple) -> Triple:
    """Finds the squared length as the renderer does, truncating each component and then each square."""
    squared_length = sum(int(component * ONE) ** 2 // ONE for component in vector)
    if not 1 <= squared_length < _ROOT_LIMIT:
        fault = "long" if squared_length else "short"
        raise ValueError(f"too {fault} for the classic renderer's arithmetic; give it a length from 0.01 to 45")
    return vector


def _survives_truncation(radius: float) -> float:
    if radius * ONE < 1:
        raise ValueError(f"{radius} would be cut to 0; the smallest step of Q16.16 is 1/{ONE}")
    return radius


def _is_one_number(value: Any) -> Any:
    if isinstance(value, str) and len(set(channels := from_hex(value))) == 1:
        return channels[0]
    if isinstance(value, list | str):
        raise ValueError('should be one number: the classic renderer is grey; renderer = "raytrace" has colour')
    return value


_Normalisable = Annotated[Direction, AfterValidator(_can_be_normalised)]
_Grey = Annotated[NonNegative, BeforeValidator(_is_one_number, json_schema_input_type=NonNegative | Hex)]


class Sphere(TomlTable):
    """A ball."""

    type: Literal["sphere"] = "sphere"
    center: Vector
    """The middle of the sphere."""
    radius: Annotated[Positive, AfterValidator(_survives_truncation)]
    """Half its width."""
    color: _Grey = DEFAULT_COLOR
    """Linear grey: 0 is black, 1 is white."""


class Checker(TomlTable):
    """Unit squares in two greys."""

    colors: tuple[_Grey, _Grey]
    """The two greys."""


class Plane(TomlTable):
    """Seen only from the side that its normal points to."""

    type: Literal["plane"] = "plane"
    point: Vector
    """Any point on the plane."""
    normal: _Normalisable
    """Points to the side that can be seen."""
    checker: Checker | None = None
    """A pattern of two greys, in place of color."""
    color: _Grey = DEFAULT_COLOR
    """Linear grey: 0 is black, 1 is white."""

    @field_validator("color")
    @classmethod
    def _excludes_other_colors(cls, color: float, info: ValidationInfo) -> float:
        if info.data.get("checker"):
            raise ValueError("give color or checker, not both")
        return color


class DirectionalLight(TomlTable):
    """Parallel light from far away."""

    type: Literal["directional"] = "directional"
    direction: _Normalisable
    """The way the light travels."""
    intensity: _Grey
    """At 3.14, a white surface that faces the light is white."""


_Shape = Annotated[Sphere | Plane, Field(discriminator="type")]


class ClassicScene(BaseScene):
    """A scene for the original Hack ray tracer, whose camera is fixed."""

    renderer: Literal["classic"]
    """Which renderer draws the scene."""
    objects: tuple[_Shape, ...] = Field(default=(), alias="object", max_length=MAX_OBJECTS)
    """The objects, each an [[object]] table."""
    lights: tuple[DirectionalLight, ...] = Field(default=(), alias="light", max_length=MAX_LIGHTS)
    """The lights, each a [[light]] table."""

    @property
    def has_light(self) -> bool:
        return any(self.values_of(self.lights, "intensity"))
