"""The lights of a `raytrace` scene."""

from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator

from pipelines.scene.values import Direction, Finite, Point, Radiance, TomlTable, Triple, UnitInterval, clear_of


class DirectionalLight(TomlTable):
    """Parallel light from far away, like the sun's."""

    type: Literal["directional"] = "directional"
    direction: Direction
    """The way the light travels."""
    intensity: Radiance
    """A number or [r, g, b]. At 3.14, a white surface that faces the light is white."""


class PointLight(TomlTable):
    """Light from one point, which fades with the square of the distance."""

    type: Literal["point"] = "point"
    position: Point
    """Where the light is."""
    intensity: Radiance
    """A number or [r, g, b]: the strength at a distance of 1."""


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
