"""One module for each shape, and the registry that names them."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from pipelines.geometry.shapes.boolean.operand import Operand
from pipelines.geometry.shapes.boolean.shape import Boolean
from pipelines.geometry.shapes.box import Box
from pipelines.geometry.shapes.cone import Cone
from pipelines.geometry.shapes.cylinder import Cylinder
from pipelines.geometry.shapes.mesh import Mesh
from pipelines.geometry.shapes.plane import Plane
from pipelines.geometry.shapes.shape import AnyShape
from pipelines.geometry.shapes.sphere import Sphere
from pipelines.geometry.shapes.torus import Torus
from vecfix import Int32, branch

T = TypeVar("T")

# By the `type` of an object.
SHAPES: dict[str, type[AnyShape]] = {
    "plane": Plane,
    "sphere": Sphere,
    "box": Box,
    "cylinder": Cylinder,
    "cone": Cone,
    "torus": Torus,
    "mesh": Mesh,
}
# In a kernel, a primitive's kind is its class's place here.
KINDS: tuple[type[AnyShape], ...] = (*SHAPES.values(), Boolean, Operand)


def kind_of(shape: type[AnyShape]) -> int:
    return KINDS.index(shape)


def dispatch(kind: Int32, shapes: Sequence[type[AnyShape]], case: Callable[[type[AnyShape]], T]) -> T:
    """Trace a case for each class, and run each lane's own. `shapes` lists every class that a lane can have."""
    first, *rest = shapes
    if not rest:
        return case(first)
    return branch(kind == kind_of(first), lambda: case(first), lambda: dispatch(kind, rest, case))
