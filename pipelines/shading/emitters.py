"""Aiming at glowing shapes, and sharing their light with the paths that hit them by chance.

Both ways count by the balance heuristic, under which neither can bring more than the shape emits. Where the odds are
too lopsided to hold, the chance hit takes all: the two shares still add up to 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from pipelines.geometry.directions import (
    FINE_ONE,
    along,
    bounded,
    halved,
    limited,
    normalized,
    other_side,
    over,
    stretched,
    times,
)
from pipelines.geometry.rays import Ray
from pipelines.geometry.sampling import Dice, across, exactly_on_circle, fine_root
from pipelines.geometry.shapes import KINDS, Shape, by_kind
from pipelines.geometry.surfaces import Surface
from pipelines.geometry.world import World
from pipelines.shading.emitter_tables import WALL, Lottery, Piece, lottery
from pipelines.shading.scattering import PULL_BITS
from vecfix import Fix, Int32, Mask, Vec3, branch, count, gather, loop, maximum, minimum, product, where

_TINY = Fix.from_raw(1)
_MARGIN = Fix.from_raw(8)  # a shadow ray stops this far above its target, clear of all rounding


class View(NamedTuple):
    """An emitter, as seen along a ray. The ray stands for a solid angle of π × (span / distance)² × facing."""

    distance: Fix
    facing: Fix  # fine; 0 or less if the ray is wasted


class Aim(NamedTuple):
    direction: Vec3
    limit: Fix  # for the shadow ray
    view: View


@dataclass(frozen=True)
class Emitters:
    lottery: Lottery
    kinds: frozenset[str]

    @classmethod
    def of(cls, things: Sequence[Any], kinds: frozenset[str]) -> "Emitters":
        return cls(lottery(things), kinds)

    def aim(self, world: World, start: Ray, dice: Dice) -> tuple[Piece, Aim]:
        piece, (u, v) = self._drawn(dice.single("emitter").steps), dice.pair("light")
        shape, origin = world.shapes[piece.shape], start.origin
        cases = {
            "sphere": lambda: _at_sphere(shape, origin, u, v),
            "box": lambda: _at_solid(shape, origin, *_on_box(shape, piece.part, u, v)),
            "cylinder": lambda: _at_solid(shape, origin, *_on_cylinder(shape, piece.part, u, v)),
            "mesh": lambda: _at_triangle(world, piece.part, origin, u, v),
        }
        nothing = Aim(start.direction, Fix(0), View(Fix(1), Fix(0)))
        # A solid is convex, so it cannot light its own outside.
        solid = where(piece.shape < world.first_triangle, piece.shape, -2)
        is_useful = (piece.fairness > 0) & (start.side >> 1 != solid)
        aim = branch(is_useful, lambda: by_kind(shape.kind, cases, self.kinds), nothing)
        return piece, aim._replace(direction=bounded(aim.direction))

    def aimed_share(self, piece: Piece, view: View, pull: Fix) -> Fix:
        """The fine share of the emitter's light that an aimed ray brings."""
        share, is_aimed = self._balance(piece.shape, view, pull)
        return where(is_aimed, times(share, piece.fairness), 0)

    def chance_share(self, world: World, surface: Surface, pull: Fix) -> Fix:
        """The same for a path that hit it. From inside a solid, which then glows all around, nothing is aimed."""
        view = View(surface.hit.distance, -along(surface.ray.direction, surface.face))
        if "sphere" in self.kinds:
            shape = world.shapes[surface.shape]
            view = branch(shape.kind == KINDS.index("sphere"), lambda: _cone(shape, surface.ray.origin)[0], view)
        share, is_aimed = self._balance(surface.shape, view, pull)
        return where(is_aimed & ~(surface.hit.is_behind & (surface.shape < world.first_triangle)), share, FINE_ONE)

    def _balance(self, shape: Int32, view: View, pull: Fix) -> tuple[Fix, Mask]:
        """odds / (1 + odds), for the odds of finding this ray by chance rather than by aim; and whether they fit."""
        span = gather(self.lottery.spans, shape)
        # The odds are ratio² × facing. The ratio has 25 fraction bits, and 1 + odds has 20.
        ratio = product(span, minimum(pull, 1023) << (25 - PULL_BITS)).over(
            maximum(view.distance, _TINY), saturate=True
        )
        is_aimed = (span > 0) & (pull < 1023) & (ratio < 16384) & (view.facing > 0)
        ratio = maximum(minimum(ratio, 16384), 0)
        faced = times(ratio, maximum(limited(view.facing), 0))
        rest = over(Fix(16), 16 + times(ratio, faced))
        return limited(product(ratio, times(faced, rest)).narrow(20, rounding="nearest", overflow="saturate")), is_aimed

    def _drawn(self, ticket: Int32) -> Piece:
        firsts = self.lottery.first_tickets

        def halve(bounds: tuple[Int32, Int32]) -> tuple[Int32, Int32]:
            low, high = bounds
            middle = (low + high) >> 1
            return where(gather(firsts, middle) <= ticket, (middle, high), (low, middle))

        low, _ = loop(lambda ends: ends[1] > ends[0] + 1, halve, (Int32(0), count(firsts)), limit=32)
        return self.lottery.pieces[low]


def _cone(sphere: Shape, origin: Vec3) -> tuple[View, Fix, Fix]:
    """The whole sphere's view, and the sine and cosine of its angular radius."""
    distance = maximum((sphere.center - origin).length(), _TINY)
    sine = limited(over(sphere.half.x, distance), 16384)
    cosine = other_side(sine)
    facing = over(FINE_ONE >> 1, (FINE_ONE >> 1) + (cosine >> 1))
    return View(distance, where(distance > sphere.half.x, facing, 0)), sine, cosine


def _at_sphere(sphere: Shape, origin: Vec3, u: Fix, v: Fix) -> Aim:
    """Evenly over the cone that it fills."""
    (view, widest, rim), axis = _cone(sphere, origin), normalized(sphere.center - origin)
    cosine = FINE_ONE - times(u, FINE_ONE - rim)
    # How far out the ray passes, in radii. Unlike the cosine, this stays precise for a far, small sphere.
    out = fine_root(limited(times(times(u, limited(view.facing)), (FINE_ONE >> 1) + (cosine >> 1)), 8192) * 2)
    sideways = across(axis, *exactly_on_circle(v, limited(times(out, widest))))
    direction = normalized(stretched(axis, cosine >> 1) + halved(sideways))
    slant = other_side(out)
    return Aim(direction, _short_of(times(view.distance, cosine) - times(sphere.half.x, slant), slant), view)


def _on_box(box: Shape, axis: Int32, u: Fix, v: Fix) -> tuple[Vec3, Vec3]:
    """A point and the normal there, in the shape's own axes."""
    a, b = u - (FINE_ONE - u), v - (FINE_ONE - v)
    place = where(axis == 0, Vec3(FINE_ONE, a, b), where(axis == 1, Vec3(a, FINE_ONE, b), Vec3(a, b, FINE_ONE)))
    return box.half.map(times, place), Vec3(*(where(axis == each, FINE_ONE, 0) for each in range(3)))


def _on_cylinder(cylinder: Shape, part: Int32, u: Fix, v: Fix) -> tuple[Vec3, Vec3]:
    x, z = exactly_on_circle(v, FINE_ONE)
    spoke = Vec3(x, 0, z)
    out, up = where(part == WALL, (FINE_ONE, u - (FINE_ONE - u)), (fine_root(u), FINE_ONE))
    point = stretched(spoke, times(cylinder.half.x, out)) + Vec3(0, times(cylinder.half.y, up), 0)
    return point, where(part == WALL, spoke, Vec3(0, FINE_ONE, 0))


def _at_solid(solid: Shape, origin: Vec3, point: Vec3, normal: Vec3) -> Aim:
    """At the point or at its twin across the centre, whichever is turned towards the origin."""
    point, normal = bounded(solid.axes.to_world(point), 4096), bounded(solid.axes.to_world(normal))
    offset = solid.center - origin
    point, normal = where(along(offset, normal) > 0, (-point, -normal), (point, normal))
    return _towards(offset + point, normal, is_two_sided=False)


def _at_triangle(world: World, triangle: Int32, origin: Vec3, u: Fix, v: Fix) -> Aim:
    assert world.meshes
    (a, b, c), out = world.meshes.corners[triangle], fine_root(u)
    offset = a - origin + stretched(b - a + stretched(c - b, v), out)
    return _towards(offset, world.meshes.facets[triangle].face, is_two_sided=True)


def _towards(offset: Vec3, normal: Vec3, *, is_two_sided: bool) -> Aim:
    direction = normalized(offset)
    distance, facing = maximum(along(offset, direction), 0), -limited(along(direction, normal))
    facing = abs(facing) if is_two_sided else facing
    return Aim(direction, _short_of(distance, facing), View(distance, facing))


def _short_of(distance: Fix, cosine: Fix) -> Fix:
    return maximum(maximum(distance, 0) - over(_MARGIN, maximum(cosine, _TINY)), 0)
