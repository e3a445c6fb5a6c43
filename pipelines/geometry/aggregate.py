"""All of a scene's geometry, which finds a ray's nearest hit, its next, or whether it has any."""

import operator
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import partial, reduce
from typing import NamedTuple, TypeVar

import numpy as np

from pipelines import world
from pipelines.geometry import accel, q30
from pipelines.geometry.accel.linear import ALL, Linear
from pipelines.geometry.camera import Camera, EitherCamera
from pipelines.geometry.flags import Flag, may, when
from pipelines.geometry.primitives import Primitives
from pipelines.geometry.rays import Hit, Ray, Shadow, TriangleHit
from pipelines.geometry.shapes import plane
from pipelines.geometry.shapes.mesh import AlphaTest, Cover, Layers, Mesh
from pipelines.geometry.shapes.plane import Plane
from pipelines.geometry.shapes.shape import Primitive, dispatch
from pipelines.memo import Memo
from pipelines.world.booleans import Boolean
from pipelines.world.shapes import Shape, Solid
from vecfix import Fix, Int32, Mask, Vec3, branch, gather, maximum, minimum, product, sub, where
from vecfix.primitives import MAX
from vecfix.search.instances import Key

T = TypeVar("T")

_ENDLESS_HALF = 4096  # of an endless boolean's box, which holds every camera, light and other solid


class Visibility(IntEnum):
    """Each primitive has one, and a ray hits only those that have at least its own."""

    HIDDEN = -1
    SHADOWLESS = 0
    GLOWING = 1  # and shadowless
    CASTING = 2


class Shadowless(NamedTuple):
    """A scene has this if something in it casts no shadow, or is hidden in some frames."""

    visibilities: Int32  # of each primitive
    has_meshes: Flag  # among those that cast none


class _Hiding(NamedTuple):
    """Under this alpha test, some meshes are all hole."""

    shadowless: Shadowless
    least_visibility: Int32
    others: AlphaTest | None

    @property
    def cuts_shadows(self) -> Flag:
        return self.shadowless.has_meshes | (self.others.cuts_shadows if self.others else False)

    @property
    def has_blending(self) -> bool:
        return bool(self.others and self.others.has_blending)

    @property
    def has_decals(self) -> Flag:
        return self.others.has_decals if self.others else False

    def serving(self, purpose: Int32) -> "_Hiding":
        return self._replace(others=self.others and self.others.serving(purpose))

    def cover(self, ray: Ray, hit: Hit) -> Cover:
        is_seen = gather(self.shadowless.visibilities, hit.primitive) >= self.least_visibility
        cover = self.others.cover(ray, hit) if self.others else Cover(Fix(1), Int32(0))
        return cover._replace(opacity=where(is_seen, cover.opacity, 0))


@dataclass(frozen=True)
class Aggregate:
    primitives: Primitives
    accelerator: accel.Accelerator
    alpha_test: AlphaTest | None = None
    shadowless: Shadowless | None = None
    least_visibility: Int32 | None = None
    layers: Layers | None = None  # by default, a search stops at the first face that is no hole

    @classmethod
    def of(cls, primitives: Sequence[world.Primitive], memo: Memo, *, is_incoherent: bool = False) -> "Aggregate":
        tables = Primitives.of(primitives, memo)
        return cls(tables, accel.build(_solid_boxes(primitives), int(tables.first_solid), is_incoherent))

    def general(self, primitives: Sequence[world.Primitive]) -> "Aggregate":
        """Returns a copy for the general kernel. It takes the primitives that this was made of."""
        either = accel.Either.of(self.accelerator, partial(_solid_boxes, primitives), int(self.primitives.first_solid))
        return Aggregate(self.primitives.general(), either)

    @property
    def has_blending(self) -> bool:
        return bool(self.alpha_test and self.alpha_test.has_blending)

    def seen_from_outside(self) -> "Aggregate":
        """The copy serves rays that never get inside a mesh."""
        triangles = self.primitives.triangles and replace(self.primitives.triangles, shows_backs=Mask(False))
        return replace(self, primitives=replace(self.primitives, triangles=triangles))

    def through(self, layers: Layers) -> "Aggregate":
        """Returns a copy whose searches pass through some blended faces."""
        return replace(self, layers=layers) if self.alpha_test and may(self.alpha_test.has_decals) else self

    def serving(self, purpose: Int32) -> "Aggregate":
        """Returns a copy for rays of one `Purpose`."""
        return replace(self, alpha_test=self.alpha_test and self.alpha_test.serving(purpose))

    def key_of(self, hit: Hit) -> Key:
        """Returns a hit's place among those that its ray has on meshes."""
        assert self.primitives.triangles and hit.triangle
        return Key(maximum(hit.distance, 0), self.primitives.triangles.instance_of(hit.primitive), hit.triangle.number)

    def seen_by(self, least: Int32 | Visibility) -> "Aggregate":
        """Returns a copy without the primitives of a lower visibility."""
        return replace(self, least_visibility=least if isinstance(least, Int32) else Int32(int(least)))

    def intersect(self, ray: Ray) -> Hit:
        """Returns the nearest hit."""

        def test(each: Primitive, best: Hit) -> Hit:
            return where(self._sees(each.number), Plane.intersect(each, ray, best), best)

        hit = self.primitives.for_each_plane(test, self._search(ray, Hit(), any_hit=False))
        return self._with_meshes(ray, hit, self.layers or Layers())

    @property
    def no_hit(self) -> Hit:
        """This has the fields that `intersect` gives, and comes before every hit."""
        return Hit(distance=Fix(-1), triangle=TriangleHit() if self.primitives.triangles else None)

    def next_hit(self, ray: Ray, max_distance: Fix, last: Hit, skip: Int32, *, is_shadow: bool = False) -> Hit:
        """Returns the first hit after `last`. Of a solid only the first counts, and of primitive `skip` none.

        At one distance, solids come first, then meshes, and then planes, as in `intersect`.
        """
        primitives, is_after_plane = self.primitives, last.found & (last.primitive < self.primitives.first_solid)

        def test(each: Primitive, best: Hit) -> Hit:
            hit = Plane.intersect(each, ray, best)
            is_later = where(is_after_plane, last.is_before(hit), last.distance <= hit.distance)
            counts = self._sees(each.number) & (plane.occludes(each, ray, max_distance) if is_shadow else True)
            return where(is_later & counts, hit, best)

        after = Hit(where(is_after_plane, Int32(MAX), last.side), last.distance), skip
        hit = primitives.for_each_plane(test, self._search(ray, Hit(distance=max_distance), any_hit=False, after=after))
        if not primitives.triangles:
            return hit
        key, layers = self.key_of(last), self.layers or Layers()
        key = key._replace(instance=where(is_after_plane, Int32(MAX), key.instance))
        layers = layers._replace(after=where(last.found, key, layers.after))
        return self._with_meshes(ray, hit, layers)

    def shadow(self, ray: Ray, max_distance: Fix, tests_planes: Mask | bool = True) -> Shadow:
        """Finds whether anything stops the ray before that distance."""

        def test(each: Primitive, occluded: Mask) -> Mask:
            return occluded | (plane.occludes(each, ray, max_distance) & self._sees(each.number))

        occluded = self._search(ray, Hit(distance=max_distance), any_hit=True).found
        occluded = branch(tests_planes, lambda: self.primitives.for_each_plane(test, occluded), occluded)
        if not self.primitives.triangles:
            return Shadow(occluded)
        reach, clear = (
            where(occluded, Fix(0), max_distance),
            Shadow(Mask(False), q30.ONE if self.has_blending else None),
        )
        is_occluded, share = self._on_meshes(Mesh.shadow, clear, ray, reach)
        return Shadow(occluded | is_occluded, share)

    def _sees(self, primitive: Int32) -> Mask:
        if not self.shadowless or self.least_visibility is None:
            return Mask(True)
        return gather(self.shadowless.visibilities, primitive) >= self.least_visibility

    def _with_meshes(self, ray: Ray, hit: Hit, layers: Layers) -> Hit:
        if not self.primitives.triangles:
            return hit
        return self._on_meshes(Mesh.nearest, hit._replace(triangle=TriangleHit()), ray, hit, layers)

    def _on_meshes(self, search: Callable[..., T], otherwise: T, *args: object) -> T:
        primitives, test = self.primitives, self.alpha_test
        if self.shadowless and self.least_visibility is not None and may(self.shadowless.has_meshes):
            test = _Hiding(self.shadowless, self.least_visibility, test)
        first = partial(primitives.__getitem__, primitives.first_mesh)
        return when(primitives.has_meshes, lambda: primitives.call(search, first(), test, *args), otherwise)

    def planes_separate(self, point: Vec3, light: Vec3, *, is_distant: Flag) -> tuple[Mask, Mask]:
        """Returns whether a plane surely lies between a point and a light, and whether the point is on a plane."""

        def test(each: Primitive, so_far: tuple[Mask, Mask]) -> tuple[Mask, Mask]:
            is_between, is_on = plane.separates(each, point, light, is_distant)
            return so_far[0] | (is_between & ~is_on & self._sees(each.number)), so_far[1] | is_on

        return self.primitives.for_each_plane(test, (Mask(False), Mask(False)))

    def culled_to_pixel(self, camera: Camera, x: Int32, y: Int32) -> "Aggregate":
        """The copy serves the camera rays of one pixel. Column and row are culled apart, so that both are hoisted."""

        def between(axis: int, at: Int32) -> Int32 | None:
            if isinstance(camera, EitherCamera):
                return None
            may_see = camera.strip_test(axis, at)
            return self._candidates(lambda solid: may_see(solid.center, solid.radius))

        column, row = between(0, x), between(1, y)
        return self if column is None else self._with_candidates(column & row)

    def culled_to_beam(self, ray: Ray, axes: tuple[Vec3, Vec3]) -> "Aggregate":
        """The copy serves one of a beam of parallel rays. The axes are at right angles to the beam."""
        # Halved and rounded term by term, which is quicker. The radius has a margin for that.
        places = [
            reduce(
                operator.add,
                (product(a, b).narrow(31, rounding="floor") for a, b in zip(ray.origin, axis, strict=True)),
            )
            for axis in axes
        ]

        def is_in_line(solid: Primitive) -> Mask:
            centers = (solid.center.wide_dot(axis).narrow(31, rounding="floor") for axis in axes)
            a, b = (maximum(*pair) - minimum(*pair) for pair in zip(places, centers, strict=True))
            outside = where(self.primitives.is_convex(solid.number), 2 * solid.number, -1)
            return (maximum(a, b) < solid.radius >> 1) & (ray.side != outside)

        return self._with_candidates(self._candidates(is_in_line))

    def unculled_where(self, mask: Mask) -> "Aggregate":
        candidates = self.accelerator.candidates if isinstance(self.accelerator, Linear) else None
        return self if candidates is None else self._with_candidates(where(mask, ALL, candidates))

    def _candidates(self, may_be_hit: Callable[[Primitive], Mask]) -> Int32 | None:
        """Returns None unless the accelerator is a list, which alone gains by culling."""
        if isinstance(self.accelerator, Linear) and self.primitives.solids:
            return self.accelerator.cull(lambda index: may_be_hit(self.primitives[index]))
        return None

    def _with_candidates(self, candidates: Int32 | None) -> "Aggregate":
        if not isinstance(self.accelerator, Linear):
            return self
        return replace(self, accelerator=replace(self.accelerator, candidates=candidates))

    def _search(self, ray: Ray, best: Hit, *, any_hit: bool, after: tuple[Hit, Int32] | None = None) -> Hit:
        """Searches the solids. `after` has the `last` and the `skip` of `next_hit`."""
        arguments = replace(self, alpha_test=None, layers=None), ray, best, any_hit, after
        return when(self.primitives.has_solids, lambda: self.primitives.call(Aggregate._walk, *arguments), best)

    def _walk(self, ray: Ray, best: Hit, any_hit: bool, after: tuple[Hit, Int32] | None) -> Hit:
        primitives, left = self.primitives, ray.side >> 1
        skip = where((ray.side & 1 == 0) & primitives.is_convex(left), left, -1)  # it cannot come back to that
        skip = where(after[1] >= 0, after[1], skip) if after else skip

        def test_solid(index: Int32, best: Hit) -> Hit:
            solid = primitives[index]

            def test() -> Hit:
                hit = primitives.call(_intersect, primitives, index, ray, best)
                return where(after[0].is_before(hit), hit, best) if after else hit

            is_near = _meets_bounding_sphere(solid, ray, best.distance)
            return branch(is_near & (index != skip) & self._sees(index), test, best)

        return self.accelerator.search(ray, skip, best, test_solid, any_hit)


def _intersect(primitives: Primitives, index: Int32, ray: Ray, best: Hit) -> Hit:
    solid = primitives[index]
    return dispatch(solid.kind, primitives.solids, lambda shape: shape.intersect(solid, ray, best))


def _solid_boxes(primitives: Sequence[world.Primitive]) -> np.ndarray:
    return np.array([raw_box(each.shape) for each in primitives if isinstance(each.shape, Solid | Boolean)], np.int32)


def raw_box(shape: Shape) -> list[int]:
    """Returns the low and then the high corner of its bounds, in steps."""
    bounds = shape.bounds()
    limit = _ENDLESS_HALF if bounds.is_endless else 2 * _ENDLESS_HALF
    return [round(max(-limit, min(each, limit)) * 65536) for each in (*bounds.low, *bounds.high)]


def _meets_bounding_sphere(solid: Primitive, ray: Ray, max_distance: Fix) -> Mask:
    offset = solid.center - ray.origin
    middle = q30.dot(offset, ray.direction)
    ahead = maximum(middle, 0)
    ahead += (ahead >> 19) + Fix.from_raw(3)  # a direction is a little short of unit length
    misses = (product(solid.radius, solid.radius) + product(ahead, ahead) - offset.wide_dot(offset)).is_negative()
    return ~misses & (sub(middle, solid.radius, overflow="saturate") <= max_distance)
