"""The objects that hold or place other objects, and the choice among all objects."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from pipelines.limits import MAX_OBJECTS
from pipelines.scene.tables.shapes import Box, Cone, Cylinder, Mesh, Plane, SceneObject, Sphere, Torus
from pipelines.scene.values import Name, Point, Scale, Vector
from pipelines.scene.values.keys import KeyPath
from pipelines.world.transform import Transform


class Assembly(SceneObject):
    """Its material keys reach the objects inside it, unless they have their own."""

    scale: Scale = (1.0, 1.0, 1.0)
    """Multiplies its size: a number or [x, y, z]. A negative one mirrors it."""
    rotate: Vector = (0.0, 0.0, 0.0)
    """Then turns it about its origin: degrees about x, then y, then z."""
    position: Point = (0.0, 0.0, 0.0)
    """Then moves its origin here."""

    @property
    def placement(self) -> Transform:
        return Transform.of(self.scale, self.rotate, self.position)


class Group(Assembly):
    """Several objects as one."""

    type: Literal["group", "union", "difference", "intersection"]
    """A group only places them. The others make one solid: of all, of the first less the rest, or of what all share."""
    objects: tuple["AnyObject", ...] = Field(alias="object", max_length=MAX_OBJECTS, json_schema_extra={"minItems": 1})
    """The objects inside it."""

    @field_validator("objects")
    @classmethod
    def _holds_something(cls, objects: tuple[Any, ...]) -> tuple[Any, ...]:
        if not objects:
            raise ValueError("should not be empty")
        return objects

    @property
    def is_boolean(self) -> bool:
        return self.type != "group"


class Instance(Assembly):
    """A copy of a part."""

    type: Literal["instance"] = "instance"
    part: Name
    """The NAME of a [part.NAME] table."""


AnyObject = Annotated[
    Sphere | Plane | Box | Cylinder | Cone | Torus | Mesh | Group | Instance, Field(discriminator="type")
]


def meshes_in(objects: Sequence[Any], parts: Mapping[str, Any]) -> Iterator[tuple[KeyPath, Mesh]]:
    """Yields the table of each mesh that is drawn, once, with its path of field names. The parts must exist."""
    seen: set[str] = set()

    def inside(thing: Any, path: KeyPath) -> Iterator[tuple[KeyPath, Mesh]]:
        if isinstance(thing, Mesh):
            yield path, thing
        elif isinstance(thing, Group):
            for number, each in enumerate(thing.objects):
                yield from inside(each, (*path, "objects", number))
        elif isinstance(thing, Instance) and thing.part not in seen:
            seen.add(thing.part)
            yield from inside(parts[thing.part], ("parts", thing.part))

    for number, each in enumerate(objects):
        yield from inside(each, ("objects", number))
