"""The lights, sky and fog of a `raytrace` or `pathtrace` scene."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, StrictBool, ValidationInfo, field_validator, model_validator

from pipelines.limits import MAX_COORDINATE
from pipelines.scene.values import (
    Coordinate,
    Direction,
    Finite,
    Length,
    Number,
    Point,
    Radiance,
    TomlTable,
    Triple,
    UnitInterval,
    clear_of,
)
from pipelines.scene.values.assets import Assets, file_name
from pipelines.world.lights import Panorama


class Lamp(TomlTable):
    """The keys that every light takes."""

    switch_keys = ("visible",)

    visible: StrictBool = True
    """If false, it gives no light."""


class DirectionalLight(Lamp):
    """Parallel light from far away, like the sun's."""

    type: Literal["directional"] = "directional"
    direction: Direction
    """The way the light travels."""
    intensity: Radiance
    """A number or [r, g, b]. At 3.14, a white surface that faces the light is white."""
    angle: Annotated[Finite, Field(ge=0, le=90)] = 0.0
    """Degrees from the middle of its disc to the edge, which softens shadows. The sun's is 0.27."""


class PointLight(Lamp):
    """Light from one point, which fades with the square of the distance."""

    type: Literal["point"] = "point"
    position: Point
    """Where the light is."""
    intensity: Radiance
    """A number or [r, g, b]: the strength at a distance of 1."""
    range: Length | None = None
    """The distance at which it has faded to nothing. Without it, there is none."""
    radius: Annotated[Finite, Field(ge=0, le=MAX_COORDINATE)] = 0.0
    """It shines from a ball of this size, which softens shadows."""


class SpotLight(PointLight):
    """A point light that shines only within a cone."""

    related_keys = ("position", "look_at")

    type: Literal["spot"] = "spot"  # type: ignore[assignment]
    look_at: Point
    """A point on its axis."""
    angle: Annotated[Finite, Field(ge=0.01, le=180)]
    """Degrees from the axis to the edge."""
    softness: UnitInterval = 0.0
    """The outer share of the angle, over which it fades to nothing."""

    @field_validator("look_at")
    @classmethod
    def _is_clear_of_position(cls, look_at: Triple, info: ValidationInfo) -> Triple:
        return clear_of("position", look_at, info)


Light = Annotated[DirectionalLight | PointLight | SpotLight, Field(discriminator="type")]


def _read_panorama(name: Any, info: ValidationInfo) -> Panorama:
    return (
        name if isinstance(name, Panorama) else (info.context or Assets()).panorama(file_name(name, "a picture file"))
    )


class Sky(TomlTable):
    """A picture or a gradient that takes the place of background."""

    panorama: Annotated[Panorama | None, PlainValidator(_read_panorama, json_schema_input_type=str)] = Field(
        default=None, alias="file"
    )
    """A longitude-latitude picture, which may be Radiance HDR, relative to the scene file."""
    intensity: Radiance = (1.0, 1.0, 1.0)
    """Multiplies the picture: a number or [r, g, b]."""
    rotate: Number = 0.0
    """Turns the picture about y, in degrees."""
    zenith: Radiance | None = None
    """Straight up, in a gradient: a number or [r, g, b]."""
    horizon: Radiance | None = None
    """All around, in a gradient: a number or [r, g, b]."""
    nadir: Radiance | None = None
    """Straight down. Without it, all below the horizon is like the horizon."""

    @model_validator(mode="after")
    def _is_picture_or_gradient(self) -> Self:
        for key in ("zenith", "horizon", "nadir") if self.panorama else ("intensity", "rotate"):
            if key in self.model_fields_set:
                raise ValueError(f"give file or {key}, not both" if self.panorama else f"{key} needs a file")
        if not (self.panorama or (self.zenith and self.horizon)):
            raise ValueError("needs a file, or both zenith and horizon")
        return self


class Fog(TomlTable):
    """Fades what is far away to one colour."""

    color: Radiance
    """A number or [r, g, b]."""
    distance: Length
    """Through this much fog, 37% of a thing still shows."""
    top: Coordinate | None = None
    """The y at which it ends, so that the sky shows above. Without it, fog is everywhere."""
