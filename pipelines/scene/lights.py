"""The lights of a `raytrace` scene."""

from typing import Annotated, Literal

from pydantic import Field

from pipelines.scene.values import Direction, Point, Radiance, TomlTable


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


Light = Annotated[DirectionalLight | PointLight, Field(discriminator="type")]
