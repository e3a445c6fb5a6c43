"""What the `classic` renderer can draw: grey spheres and planes, under directional lights."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from pipelines.scene.values import Direction, NonNegative, Positive, Side, Table, Vector

DEFAULT_COLOR = 0.8


class Sphere(Table):
    type: Literal["sphere"] = "sphere"
    center: Vector
    radius: Positive
    color: NonNegative = DEFAULT_COLOR


class Checker(Table):
    colors: tuple[NonNegative, NonNegative]


class Plane(Table):
    """Seen only from the side that its normal points to."""

    type: Literal["plane"] = "plane"
    point: Vector
    normal: Direction
    color: NonNegative = DEFAULT_COLOR
    checker: Checker | None = None

    @model_validator(mode="after")
    def _has_one_finish(self) -> Self:
        if self.checker is not None and "color" in self.model_fields_set:
            raise ValueError("give color or checker, not both")
        return self


class DirectionalLight(Table):
    type: Literal["directional"] = "directional"
    direction: Direction  # the way the light travels
    intensity: NonNegative


class ClassicScene(Table):
    renderer: Literal["classic"]
    size: tuple[Side, Side] = (512, 256)
    objects: tuple[Annotated[Sphere | Plane, Field(discriminator="type")], ...] = Field(default=(), alias="object")
    lights: tuple[DirectionalLight, ...] = Field(default=(), alias="light")
