"""One module for each shape, and the registry that names them."""

from collections.abc import Iterable

from pipelines.geometry.shapes.boolean.operand import Operand
from pipelines.geometry.shapes.boolean.shape import Boolean
from pipelines.geometry.shapes.box import Box
from pipelines.geometry.shapes.cone import Cone
from pipelines.geometry.shapes.cylinder import Cylinder
from pipelines.geometry.shapes.mesh import Mesh
from pipelines.geometry.shapes.plane import Plane
from pipelines.geometry.shapes.shape import Kinds, Shape
from pipelines.geometry.shapes.sphere import Sphere
from pipelines.geometry.shapes.torus import Torus
from pipelines.world import booleans, shapes

# A primitive's kind is its class's place here.
SHAPES: dict[type[shapes.Shape], type[Shape]] = {
    shapes.Plane: Plane,
    shapes.Sphere: Sphere,
    shapes.Box: Box,
    shapes.Cylinder: Cylinder,
    shapes.Cone: Cone,
    shapes.Torus: Torus,
    shapes.Instance: Mesh,
    booleans.Boolean: Boolean,
    booleans.Operand: Operand,
}
KINDS = {shape: kind for kind, shape in enumerate(SHAPES.values())}
OPERAND_KINDS = {shape: kind for shape, kind in KINDS.items() if shape not in (Mesh, Boolean, Operand)}


def kinds_among(members: Iterable[shapes.Shape]) -> Kinds:
    present = {SHAPES[each] for each in set(map(type, members))}
    return {shape: kind for shape, kind in KINDS.items() if shape in present}
