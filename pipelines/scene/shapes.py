"""The objects of a `raytrace` scene."""

import math
from typing import Annotated, Literal

from pydantic import Field, ValidationInfo, field_validator

from pipelines.limits import MIN_LENGTH
from pipelines.scene.materials import Material, Texture
from pipelines.scene.values import Direction, Length, Lengths, Point, Triple, Vector


class Plane(Material):
    """An endless flat surface, seen from both sides."""

    type: Literal["plane"] = "plane"
    point: Point
    """Any point on the plane. Its checker or texture starts here."""
    normal: Direction
    """At right angles to the plane, of any length."""


class Solid(Material):
    """An object with an inside, which its texture wraps once."""

    @field_validator("texture")
    @classmethod
    def _is_not_tiled(cls, texture: Texture | None) -> Texture | None:
        if texture and "size" in texture.model_fields_set:
            raise ValueError("size is only for a plane's texture; a solid is wrapped in the whole picture")
        return texture


class Sphere(Solid):
    """A ball."""

    type: Literal["sphere"] = "sphere"
    center: Point
    """The middle of the sphere."""
    radius: Length
    """Half its width."""
    rotate: Vector = (0.0, 0.0, 0.0)
    """Turns its checker or texture: degrees about x, then y, then z."""


class Box(Solid):
    """A block with six rectangular faces."""

    type: Literal["box"] = "box"
    center: Point
    """The middle of the box."""
    size: Lengths
    """The full lengths of its sides: [x, y, z], or one number for a cube."""
    rotate: Vector = (0.0, 0.0, 0.0)
    """Turns it about its centre: degrees about x, then y, then z."""


class Cylinder(Solid):
    """A rod with flat ends."""

    related_keys = ("base", "top")

    type: Literal["cylinder"] = "cylinder"
    base: Point
    """The centre of one end."""
    top: Point
    """The centre of the other end."""
    radius: Length
    """Half its width."""

    @field_validator("top")
    @classmethod
    def _is_clear_of_base(cls, top: Triple, info: ValidationInfo) -> Triple:
        # Rounded, because in binary 1.001 - 1 is a little under 0.001.
        if "base" in info.data and round(math.dist(top, info.data["base"]), 9) < MIN_LENGTH:
            raise ValueError(f"should be at least {MIN_LENGTH} from base")
        return top


Shape = Annotated[Sphere | Plane | Box | Cylinder, Field(discriminator="type")]
