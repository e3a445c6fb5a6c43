"""From a scene's placed models to the shapes that the tables hold."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from pipelines import exact
from pipelines.geometry.primitives import Owner
from pipelines.geometry.shapes import SHAPES
from pipelines.geometry.shapes.boolean.operand import Operand
from pipelines.geometry.shapes.boolean.shape import Boolean
from pipelines.geometry.shapes.boolean.tree import Node, Tree
from pipelines.geometry.shapes.mesh import Mesh
from pipelines.geometry.shapes.plane import Plane
from pipelines.geometry.shapes.shape import AnyShape
from pipelines.geometry.shapes.solid import Solid
from pipelines.scene.affine import IDENTITY, Affine
from pipelines.scene.expansion import Combined, Item, Placed, shapes_in
from pipelines.scene.shapes import SceneObject


class Contents(NamedTuple):
    """A boolean comes before its operands, and has the material of the first."""

    shapes: list[AnyShape]
    owners: list[Owner]  # of each shape
    models: list[SceneObject]  # that hold the materials, by their numbers

    @classmethod
    def of(cls, objects: Iterable[Iterable[Item]]) -> "Contents":
        contents = cls([], [], [])
        for number, items in enumerate(objects):
            for model, shapes in chain.from_iterable(map(_shapes_of, items)):
                contents.shapes.extend(shapes)
                contents.owners.extend([Owner(len(contents.models), number)] * len(shapes))
                contents.models.append(model)
        return contents

    def transformed(self, by: Affine) -> "Contents":
        return self._replace(shapes=[shape.transformed(by) for shape in self.shapes])


def _shapes_of(item: Item) -> list[tuple[SceneObject, list[AnyShape]]]:
    """Each model, with the shapes that show its material."""
    if isinstance(item, Placed):
        model, placement = item.model, item.placement
        own = [
            each.moving() if item.moves and isinstance(each, Mesh) else each
            for each in SHAPES[model.type].all_of(model)
        ]
        if placement is IDENTITY or not own:
            return [(model, own)]
        # A solid's own axes stay orthonormal, so they cannot stretch a checker.
        stretches_pattern = isinstance(own[0], Solid) and model.has_solid_pattern and not placement.is_similarity
        if own[0].keeps_form(placement) and not stretches_pattern:
            shapes = [each.transformed(placement) for each in own]
            return [(model.with_pattern_scaled(lambda: _pattern_unit(own[0], placement, shapes[0])), shapes)]
    boolean = Boolean(_tree_of(item))
    pairs = zip(shapes_in([item]), boolean.operands, strict=True)
    found: list[tuple[SceneObject, list[AnyShape]]] = [
        (leaf.model.with_pattern_scaled(operand.pattern_unit), [operand]) for leaf, operand in pairs
    ]
    found[0][1].insert(0, boolean)
    return found


def _pattern_unit(own: AnyShape, placement: Affine, placed: AnyShape) -> float:
    """The length along the placed shape's axes that a checker or a texture calls 1."""
    return exact.length(placed.layout().axes[0]) / exact.length(placement.covector(own.layout().axes[0]))


def _tree_of(item: Item) -> Tree:
    if isinstance(item, Combined):
        return Node(item.operation, tuple(map(_tree_of, item.operands)))
    return replace(_operand_of(item), pattern=_pattern_space(item.pattern))


def _operand_of(item: Placed) -> Operand:
    shape = SHAPES[item.model.type].of(item.model)
    assert isinstance(shape, Solid | Plane)
    return Operand(shape, item.placement)


def _pattern_space(pattern: Affine | Placed | None) -> Affine | None:
    return _operand_of(pattern).own_space if isinstance(pattern, Placed) else pattern
