"""The lights, sky and fog of a `raytrace` or `pathtrace` scene."""

from typing import Annotated, Literal

from pydantic import Field, StrictBool, ValidationInfo, field_validator

from pipelines.scene.values import (
    Coordinate,
    Direction,
    Finite,
    Length,
    Point,
    Radiance,
    TomlTable,
    Triple,
    UnitInterval,
    clear_of,
)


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


class PointLight(Lamp):
    """Light from one point, which fades with the square of the distance."""

    type: Literal["point"] = "point"
    position: Point
    """Where the light is."""
    intensity: Radiance
    """A number or [r, g, b]: the strength at a distance of 1."""
    range: Length | None = None
    """The distance at which it has faded to nothing. Without it, there is none."""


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


class Sky(TomlTable):
    """A gradient that takes the place of background."""

    zenith: Radiance
    """Straight up: a number or [r, g, b]."""
    horizon: Radiance
    """All around: a number or [r, g, b]."""
    nadir: Radiance | None = None
    """Straight down. Without it, all below the horizon is like the horizon."""


class Fog(TomlTable):
    """Fades what is far away to one colour."""

    color: Radiance
    """A number or [r, g, b]."""
    distance: Length
    """Through this much fog, 37% of a thing still shows."""
    top: Coordinate | None = None
    """The y at which it ends, so that the sky shows above. Without it, fog is everywhere."""
