"""Checks the names of parts and materials, and the size that a scene would expand to, without expanding it."""

from collections.abc import Collection
from typing import NamedTuple

from pipelines.limits import MAX_INSTANCES, MAX_NESTING, MAX_OPERANDS, MAX_SHAPES
from pipelines.scene.reading.problems import Problem, suggestion
from pipelines.scene.tables.objects import Group, Instance
from pipelines.scene.tables.raytrace import RaytraceScene
from pipelines.scene.tables.shapes import Mesh, SceneObject
from pipelines.scene.values.keys import KeyPath, format_key_path


class _Size(NamedTuple):
    """This measures an object, once expanded.

    That of a faulty one is 0, so that those around it report nothing more.
    """

    shapes: int = 0
    instances: int = 0  # of the parts of its meshes
    depth: int = 0
    mesh: KeyPath | None = None  # the place of one that it holds


def reference_problems(scene: RaytraceScene) -> list[Problem]:
    check = _Check(scene)
    sizes = [check.size_of(each, ("object", number), 0) for number, each in enumerate(scene.objects)]
    if (total := sum(size.shapes for size in sizes)) > MAX_SHAPES:
        check.fail(("object",), f"together they expand to {total:,} shapes, past the limit of {MAX_SHAPES:,}")
    elif sum(size.instances for size in sizes) > MAX_INSTANCES:
        check.fail(("object",), f"the scene's meshes together have more than the limit of {MAX_INSTANCES:,} instances")
    for name in scene.parts:
        check.size_of_part(name, 0)
    return check.problems


class _Check:
    def __init__(self, scene: RaytraceScene) -> None:
        self.problems: list[Problem] = []
        self._scene = scene
        self._sizes: dict[str, _Size] = {}
        self._open: list[str] = []  # the parts that are being measured, outermost first
        self._is_too_deep = False

    def fail(self, place: KeyPath, cause: str) -> _Size:
        self.problems.append(Problem(place, cause))
        return _Size()

    def size_of_part(self, name: str, depth: int) -> _Size:
        if name not in self._sizes:
            self._open.append(name)
            self._sizes[name] = self.size_of(self._scene.parts[name], ("part", name), depth)
            self._open.pop()
        return self._sizes[name]

    def size_of(self, thing: SceneObject, place: KeyPath, depth: int) -> _Size:
        """`depth` counts the groups, booleans and instances around it."""
        for key, name in thing.named_materials:
            if name not in self._scene.materials:
                self.fail((*place, *key), _unknown("material", name, self._scene.materials))
        if not isinstance(thing, Group | Instance):
            size = _Size(1, thing.figure.copies, 0, place) if isinstance(thing, Mesh) else _Size(1)
        elif depth < MAX_NESTING:
            size = self._size_inside(thing, place, depth + 1)
        else:
            size = _Size(depth=1)
        if depth + size.depth > MAX_NESTING:
            is_new, self._is_too_deep = not self._is_too_deep, True
            cause = f"groups, booleans and instances lie more than {MAX_NESTING} deep here, which is the limit"
            return self.fail(place, cause) if is_new else _Size()
        copies = thing.repeat.total if thing.repeat else 1
        if (shapes := size.shapes * copies) > MAX_SHAPES:
            return self.fail(place, f"expands to {shapes:,} shapes, past the limit of {MAX_SHAPES:,} for a scene")
        return size._replace(shapes=shapes, instances=size.instances * copies)

    def _size_inside(self, thing: Group | Instance, place: KeyPath, depth: int) -> _Size:
        if isinstance(thing, Instance):
            if thing.part not in self._scene.parts:
                return self.fail((*place, "part"), _unknown("part", thing.part, self._scene.parts))
            if thing.part in self._open:
                circle = " -> ".join([*self._open[self._open.index(thing.part) :], thing.part])
                return self.fail((*place, "part"), f"a part cannot hold itself, but these form a loop: {circle}")
            sizes = [self.size_of_part(thing.part, depth)]
        else:
            sizes = [self.size_of(each, (*place, "object", n), depth) for n, each in enumerate(thing.objects)]
        shapes, mesh = sum(size.shapes for size in sizes), next((size.mesh for size in sizes if size.mesh), None)
        if isinstance(thing, Group) and thing.is_boolean:
            if mesh:
                remedy = 'only solids and planes can be combined; type = "group" takes a mesh'
                return self.fail(place, f"this {thing.type} holds a mesh, {format_key_path(mesh)}, but {remedy}")
            if shapes > MAX_OPERANDS:
                return self.fail(place, f"combines {shapes:,} shapes, past the limit of {MAX_OPERANDS:,} for a boolean")
        return _Size(shapes, sum(size.instances for size in sizes), 1 + max(size.depth for size in sizes), mesh)


def _unknown(kind: str, name: str, names: Collection[str]) -> str:
    return f"there is no [{format_key_path((kind, name))}]{suggestion(name, names)}"
