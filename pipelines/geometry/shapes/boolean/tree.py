"""A boolean's tree, and the bounds of its subtrees."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

from pipelines import exact
from pipelines.exact import Triple
from pipelines.geometry.shapes.boolean.operand import Operand
from pipelines.geometry.shapes.plane import Plane
from pipelines.scene.affine import Affine
from pipelines.scene.polytopes import ENDLESS, HalfSpace, corners
from vecfix.lazy import cached_property


class Bounds(NamedTuple):
    """A box and a sphere that each hold a subtree. An endless one has only some half-spaces that it lies in."""

    low: Triple = (-ENDLESS,) * 3
    high: Triple = (ENDLESS,) * 3
    center: Triple = (0.0, 0.0, 0.0)
    radius: float = math.inf
    half_spaces: tuple[HalfSpace, ...] = ()

    @classmethod
    def of_box(cls, low: Triple, high: Triple) -> "Bounds":
        diagonal = exact.moved(high, low, -1)
        return cls(low, high, exact.moved(low, diagonal, 0.5), exact.length(diagonal) / 2)

    @property
    def is_endless(self) -> bool:
        return self.radius == math.inf

    def reach_from(self, point: Triple) -> float:
        return exact.length(exact.moved(self.center, point, -1)) + self.radius


@dataclass(frozen=True)
class Node:
    operation: str  # "union", "intersection" or "difference"
    children: tuple["Tree", ...]

    def transformed(self, by: Affine) -> "Node":
        return Node(self.operation, tuple(child.transformed(by) for child in self.children))

    @cached_property
    def bounds(self) -> Bounds:
        first, *rest = self.children
        if self.operation == "difference":
            planes = [bounds_of(child) for child in rest if isinstance(child, Operand)]
            cuts = tuple(each.complement for plane in planes for each in plane.half_spaces)
            return _overlap([bounds_of(first), Bounds(half_spaces=cuts)])
        parts = [*map(bounds_of, self.children)]
        return _union(parts) if self.operation == "union" else _overlap(parts)


Tree: TypeAlias = Node | Operand


def operands_of(tree: Tree) -> list[Operand]:
    return [tree] if isinstance(tree, Operand) else [each for child in tree.children for each in operands_of(child)]


def bounds_of(tree: Tree) -> Bounds:
    if isinstance(tree, Node):
        return tree.bounds
    if isinstance(plane := tree.unstretched, Plane):
        return Bounds(half_spaces=(HalfSpace.behind(plane.point, plane.axes[1]),))
    center, (radius, half) = tree.own_space.origin, tree.reach
    return Bounds(exact.moved(center, half, -1), exact.moved(center, half), center, radius)


def _union(parts: Sequence[Bounds]) -> Bounds:
    if any(part.is_endless for part in parts):
        return Bounds()
    box = Bounds.of_box(_least([part.low for part in parts]), _greatest([part.high for part in parts]))
    return box._replace(radius=min(box.radius, max(part.reach_from(box.center) for part in parts)))


def _overlap(parts: Sequence[Bounds]) -> Bounds:
    low, high = _greatest([part.low for part in parts]), _least([part.high for part in parts])
    smallest = min(parts, key=lambda part: part.radius)
    box = Bounds.of_box(low, _greatest([low, high]))
    if cuts := tuple(each for part in parts for each in part.half_spaces):
        points = corners(cuts, box.low, box.high)
        if points is None:
            return Bounds(half_spaces=cuts) if smallest.is_endless else smallest
        box = _union([Bounds.of_box(point, point) for point in points or [smallest.center]])
    elif smallest.is_endless:
        return smallest
    return box._replace(center=smallest.center, radius=smallest.radius) if smallest.radius < box.radius else box


def _least(points: Sequence[Triple]) -> Triple:
    x, y, z = map(min, zip(*points, strict=True))
    return x, y, z


def _greatest(points: Sequence[Triple]) -> Triple:
    x, y, z = map(max, zip(*points, strict=True))
    return x, y, z
