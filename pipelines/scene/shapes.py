"""The objects of a `raytrace` or `pathtrace` scene."""

import math
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, PlainValidator, ValidationInfo, field_validator, model_validator

from pipelines.assets.meshes.model import Model
from pipelines.assets.meshes.placing import Placement
from pipelines.limits import MIN_LENGTH
from pipelines.scene.assets import Assets
from pipelines.scene.materials import Material, Texture
from pipelines.scene.values import Coordinate, Direction, Length, Lengths, Point, Scale, Triple, Vector


class SceneObject(Material):
    """The keys of a shape, beside those of its material."""

    type: str


class Plane(SceneObject):
    """An endless flat surface, seen from both sides."""

    type: Literal["plane"] = "plane"
    point: Point
    """Any point on the plane. Its checker or texture starts here."""
    normal: Direction
    """At right angles to the plane, of any length."""


class Solid(SceneObject):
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


class _Rod(Solid):
    """A solid around the line between two points."""

    related_keys = ("base", "top")

    base: Point
    """The centre of one end."""
    top: Point
    """The centre of the other end."""

    @field_validator("top")
    @classmethod
    def _is_clear_of_base(cls, top: Triple, info: ValidationInfo) -> Triple:
        # Rounded, because in binary 1.001 - 1 is a little under 0.001.
        if "base" in info.data and round(math.dist(top, info.data["base"]), 9) < MIN_LENGTH:
            raise ValueError(f"should be at least {MIN_LENGTH} from base")
        return top


class Cylinder(_Rod):
    """A rod with flat ends."""

    type: Literal["cylinder"] = "cylinder"
    radius: Length
    """Half its width."""


class Cone(_Rod):
    """A rod that tapers, with flat ends."""

    related_keys = (*_Rod.related_keys, "top_radius", "radius")  # type: ignore[assignment]

    type: Literal["cone"] = "cone"
    top_radius: Annotated[Coordinate, Field(ge=0)] = 0.0
    """Half its width at top."""
    radius: Annotated[Coordinate, Field(ge=0)]
    """Half its width at base."""

    @field_validator("radius")
    @classmethod
    def _has_width(cls, radius: float, info: ValidationInfo) -> float:
        if max(radius, info.data.get("top_radius", MIN_LENGTH)) < MIN_LENGTH:
            raise ValueError(f"should be at least {MIN_LENGTH}, unless top_radius is")
        return radius


def _read_model(name: Any, info: ValidationInfo) -> Model:
    if isinstance(name, Model):
        return name
    if not isinstance(name, str) or not name or not name.isprintable():
        raise ValueError("should be the name of a mesh file, with / between folders")
    return (info.context or Assets(Path())).model(name)


class Mesh(SceneObject):
    """Triangles from a file. They are fitted, scaled, rotated and positioned, in that order."""

    related_keys = ("fit", "scale", "rotate", "position")

    type: Literal["mesh"] = "mesh"
    model: Annotated[Model, PlainValidator(_read_model, json_schema_input_type=str)] = Field(alias="file")
    """An OBJ, STL, PLY, glTF or GLB file, relative to the scene file."""
    fit: Length | None = None
    """Centres the model and makes its longest side this long. Without it, the file's coordinates are kept."""
    scale: Scale = (1.0, 1.0, 1.0)
    """Multiplies its size: a number or [x, y, z]. A negative one mirrors it."""
    rotate: Vector = (0.0, 0.0, 0.0)
    """Turns it about its origin: degrees about x, then y, then z."""
    position: Point = (0.0, 0.0, 0.0)
    """Where its origin goes; with fit, that is its centre."""
    smooth: Annotated[bool, Field(strict=True)] = True
    """Shades with the file's normals, or else with smooth ones that keep creases. If false, every face is flat."""

    @field_validator("texture", mode="before")
    @classmethod
    def _has_no_texture(cls, texture: Any) -> None:
        if texture is not None:
            raise ValueError("a mesh cannot have a texture; give it a color or a checker")

    @model_validator(mode="after")
    def _fits_q16(self) -> Self:
        if complaint := self.placement.complaint():
            raise ValueError(complaint)
        return self

    @property
    def placement(self) -> Placement:
        return Placement(self.model, self.fit, self.scale, self.rotate, self.position)


AnyObject = Annotated[Sphere | Plane | Box | Cylinder | Cone | Mesh, Field(discriminator="type")]
