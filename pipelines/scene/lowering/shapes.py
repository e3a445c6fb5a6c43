"""From a scene's placed objects to a world's primitives."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from pipelines import exact
from pipelines.memo import Memo
from pipelines.scene.lowering.materials import materials_of
from pipelines.scene.tables import shapes as tables
from pipelines.scene.tables.expansion import Combined, Item, Placed, shapes_in, shown
from pipelines.world import Primitive
from pipelines.world.booleans import Boolean, Operand, Tree
from pipelines.world.materials import Material
from pipelines.world.shapes import Instance, Plane, Shape, Solid
from pipelines.world.transform import IDENTITY, Transform, composed


def contents_of(
    objects: Iterable[Iterable[Item]], memo: Memo | None
) -> tuple[tuple[Primitive, ...], tuple[Material, ...]]:
    """The copies of an object share its materials. `memo` is as for `materials_of`."""
    primitives: list[Primitive] = []
    materials: list[Material] = []
    rows: dict[tuple[int, float], range] = {}
    solid = 0
    for number, items in enumerate(objects):
        versions = (each for item in items for each in _versions_of(item))
        for thing, shape, unit, is_visible in ((*each, shows) for item, shows in versions for each in _shapes_of(item)):
            if (key := (id(thing), unit)) not in rows:
                own = materials_of(thing, unit, memo)
                rows[key] = range(len(materials), len(materials) + len(own))
                materials += own
            solid += not isinstance(shape, Operand)
            primitives.append(Primitive(shape, rows[key], number, solid, is_visible))
    return tuple(sorted(primitives, key=lambda each: each.shape.rank)), tuple(materials)


def tree_of(item: Item) -> Tree:
    if isinstance(item, Combined):
        return Boolean(item.operation, tuple(map(tree_of, item.operands)))
    space = _operand_of(item.pattern).own_space if isinstance(item.pattern, Placed) else item.pattern
    return replace(_operand_of(item), pattern_space=space)


def _versions_of(item: Item) -> list[tuple[Item, bool]]:
    """Returns what stands for an item in the world, and whether each is drawn.

    What keyframes hide stays in the world, so that all frames have the same kinds and count of solids, and so one
    kernel. For that, a boolean that can lose operands keeps a whole copy, which is never drawn.
    """
    if isinstance(item, Placed):
        return [(item, item.is_visible)] if item.is_visible or item.is_switched else []
    now = shown(item)
    if any(each.is_switched for each in shapes_in([item])):
        return [(item, False), (now or item, now is not None)]
    return [(now, True)] if now else []


def _shapes_of(item: Item) -> Iterator[tuple[tables.SceneObject, Shape, float]]:
    """Yields each shape, with the object whose materials it shows and the length that their patterns call 1."""
    if isinstance(item, Placed):
        thing, placement = item.model, item.placement
        own: list[Shape] = _instances_of(thing, item) if isinstance(thing, tables.Mesh) else [_shape_of(thing)]
        if placement is IDENTITY or not own:
            yield from ((thing, each, 1) for each in own)
            return
        # A solid's own axes stay orthonormal, so they cannot stretch a pattern.
        stretches_pattern = isinstance(own[0], Solid) and thing.pattern and not placement.is_similarity
        if own[0].keeps_form(placement) and not stretches_pattern:
            shapes = [each.transformed(placement) for each in own]
            is_patterned = thing.pattern or thing.texture or thing.replacements
            unit = _pattern_unit(own[0], placement, shapes[0]) if is_patterned else 1
            yield from ((thing, each, unit) for each in shapes)
            return
    tree = tree_of(item)
    for number, (leaf, operand) in enumerate(zip(shapes_in([item]), tree.operands, strict=True)):
        unit = operand.pattern_unit() if leaf.model.pattern or leaf.model.texture else 1
        if number == 0:  # a boolean has the material of its first operand
            yield leaf.model, tree if isinstance(tree, Boolean) else Boolean("union", (tree,)), unit
        yield leaf.model, operand, unit


def _instances_of(mesh: tables.Mesh, item: Placed) -> list[Shape]:
    placement, space = mesh.placement, Transform(exact.rotated_axes(mesh.rotate), mesh.position)
    outer, size, reach = placement.transform.matrix, placement.size, placement.reach
    is_smooth, moves = mesh.smooth is not False, item.moves
    # A hidden mesh shrinks to a point, so that it takes no time to pose or to trace.
    parts, outer = (mesh.figure.parts(mesh.time), outer) if item.is_visible else (mesh.figure.rest, 0 * outer)
    return [
        Instance(part.surface, Transform.of_matrix(matrix), is_smooth, part.is_still and not moves, space, size, reach)
        for part in parts
        for matrix in composed(part.maps, outer)
    ]


def _pattern_unit(own: Shape, placement: Transform, placed: Shape) -> float:
    return exact.length(placed.layout().axes[0]) / exact.length(placement.covector(own.layout().axes[0]))


def _shape_of(thing: tables.SceneObject) -> Solid | Plane:
    assert isinstance(thing, tables.Solid | tables.Plane)
    return thing.shape


def _operand_of(item: Placed) -> Operand:
    return Operand(_shape_of(item.model), item.placement)
