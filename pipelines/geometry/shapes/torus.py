"""A torus around its own y axis: the points within `tube` of a circle.

Along a line, a torus is a quartic, whose coefficients lose a thin tube to rounding. So only its turning points come
from the polynomial. At most one crossing lies between two of them, and it is found from the distance to the circle.
"""

from typing import NamedTuple

from pipelines.geometry import q30
from pipelines.geometry.rays import EPSILON, NEVER, Crossing, Hit, Interval, Ray
from pipelines.geometry.sampling import sample_circle_precisely
from pipelines.geometry.shapes import solid
from pipelines.geometry.shapes.shape import Primitive, ShapeSample, TextureCoordinates, View
from pipelines.geometry.shapes.solid import Solid
from vecfix import (
    TAU,
    Fix,
    Int32,
    Mask,
    Vec3,
    Wide,
    add,
    atan2,
    branch,
    length,
    loop,
    maximum,
    minimum,
    mul,
    product,
    where,
)

# A `_Line` is magnified until the outer radius is from 1/4 to 1/2 in Q2.30, so this distance is clear of the torus.
_CLEAR = 8400


class Torus(Solid):
    @classmethod
    def intersect(cls, primitive: Primitive, ray: Ray, best: Hit) -> Hit:
        distance, closest = solid.closest_approach(primitive.center - ray.origin, ray.direction)
        line = _Line.of(primitive, closest, ray.direction)

        def near() -> Hit:
            # A ray that was spawned here knows its side better than the rounded origin does.
            origin, is_own = line.magnified(-distance), ray.side >> 1 == primitive.number
            is_inside = where(is_own, ray.side & 1 != 0, line.is_inside(origin))
            found = line.next_crossing(origin, is_inside)
            hit = Hit(2 * primitive.number + Int32(is_inside), maximum(distance + line.restored(found), 0))
            return where((found != NEVER) & hit.is_before(best), hit, best)

        return branch(line.may_meet(), near, best)

    @classmethod
    def crossing(cls, primitive: Primitive, start: Vec3, direction: Vec3, window: Interval) -> Crossing:
        line = _Line.of(primitive, start, direction)

        def near() -> Crossing:
            before, after = map(line.magnified, window)
            is_inside = line.is_inside(after)
            found = line.next_crossing(after, is_inside)
            return Crossing(line.is_inside(before), is_inside, where(found == NEVER, NEVER, line.restored(found)))

        return branch(line.may_meet(), near, Crossing())

    @classmethod
    def normal(cls, primitive: Primitive, position: Vec3, outward: Vec3) -> Vec3:
        basis = primitive.basis
        x, y, z = q30.clamp_abs(basis.to_local(position - primitive.center), 8192)
        across, up, _ = q30.normalize(Vec3(length(x, z) - _radius(primitive), y, 0))
        local = q30.mul(q30.normalize(Vec3(x, 0, z)), across) + Vec3(0, up, 0)
        return q30.normalize(basis.to_world(q30.shift_right(local)))

    @classmethod
    def uv(cls, primitive: Primitive, position: Vec3, normal: Vec3) -> TextureCoordinates:
        x, y, z = q30.clamp_abs(position, 8192)
        latitude = 0.5 - atan2(y, length(x, z) - _radius(primitive)) / TAU
        return TextureCoordinates(solid.longitude(position), latitude, Mask(True))

    @classmethod
    def sample(cls, primitive: Primitive, part: Int32, reference: Vec3, u: Fix, v: Fix) -> ShapeSample:
        """Samples uniformly in both angles."""
        (x, z), (across, up) = sample_circle_precisely(u, q30.ONE), sample_circle_precisely(v, q30.ONE)
        tube = primitive.half.y
        from_axis = _radius(primitive) + q30.mul(tube, across)
        point = q30.mul(Vec3(x, 0, z), from_axis) + Vec3(0, q30.mul(tube, up), 0)
        normal = q30.mul(Vec3(x, 0, z), across) + Vec3(0, up, 0)
        sample = solid.sample_at(primitive, reference, point, normal, mirrors=False)
        return sample._replace(view=_narrowed(primitive, sample.view, from_axis))

    @classmethod
    def view(cls, primitive: Primitive, reference: Vec3, position: Vec3, by_area: View) -> View:
        x, _, z = q30.clamp_abs(primitive.basis.to_local(position - primitive.center), 8192)
        return _narrowed(primitive, by_area, length(x, z))


def _radius(torus: Primitive) -> Fix:
    return torus.half.x - torus.half.y


def _narrowed(torus: Primitive, view: View, from_axis: Fix) -> View:
    """A sample stands for an area in proportion to its distance from the axis."""
    share = q30.clamp_abs(q30.div(maximum(from_axis, 0), maximum(torus.half.x, EPSILON)))
    return view._replace(cosine=q30.mul(view.cosine, share))


class _Line(NamedTuple):
    """The line and the torus are magnified, in the torus's axes. Distances count from the closest approach."""

    start: Vec3
    direction: Vec3
    radius: Fix
    tube: Fix
    bits: Int32  # the magnification is 2 to this power
    shift: Fix  # from the point that it was given by, to `start`

    @classmethod
    def of(cls, torus: Primitive, start: Vec3, direction: Vec3) -> "_Line":
        bits, basis = maximum(29 - (torus.half.x.steps | 1).bit_length(), 0), torus.basis
        start, radius, tube = (
            mul(each, 1 << bits, overflow="saturate") for each in (start, _radius(torus), torus.half.y)
        )
        shift, start = solid.closest_approach(-q30.clamp_abs(start, 16000), direction)
        start, direction = q30.clamp_abs(basis.to_local(start), _CLEAR), q30.clamp_abs(basis.to_local(direction))
        return cls(start, direction, q30.clamp_abs(radius, 8192), q30.clamp_abs(tube, 8192), bits, shift)

    def magnified(self, distance: Fix) -> Fix:
        scaled = mul(distance, 1 << self.bits, overflow="saturate")
        return q30.clamp_abs(add(scaled, -self.shift, overflow="saturate"), _CLEAR)

    def restored(self, distance: Fix) -> Fix:
        return q30.clamp_abs((q30.clamp_abs(distance, _CLEAR) + self.shift) >> self.bits, 8192)

    def may_meet(self) -> Mask:
        """True if, inside the bounding sphere, the line comes as near to the circle's plane as the tube reaches."""
        outer = self.radius + self.tube
        square = product(outer, outer) - self.start.wide_dot(self.start)
        rise = q30.mul(q30.clamp_abs(_root_or_zero(square), _CLEAR), abs(self.direction.y))
        return ~square.is_negative() & (abs(self.start.y) <= self.tube + rise)

    def at(self, distance: Fix) -> Vec3:
        return self.start + q30.mul(self.direction, distance)

    def excess(self, from_axis: Fix, y: Fix) -> Wide:
        """Returns the squared distance to the circle, less the tube's."""
        out = from_axis - self.radius
        return product(out, out) + product(y, y) - product(self.tube, self.tube)

    def is_inside(self, distance: Fix) -> Mask:
        x, y, z = self.at(distance)
        return self.excess(length(x, z), y).is_negative()

    def next_crossing(self, after: Fix, is_inside: Mask) -> Fix:
        """Returns the first distance past `after` at which it leaves that side, or `NEVER`."""
        near, far, is_found = after, Fix(_CLEAR), Mask(False)
        for point in self._turning_points():
            is_ahead, differs = (point > after) & ~is_found, self.is_inside(point) != is_inside
            near, far = where(is_ahead & ~differs, point, near), where(is_ahead & differs, point, far)
            is_found |= is_ahead & differs
        return branch(is_found | is_inside, lambda: self._root(near, far, is_inside), NEVER)

    def _turning_points(self) -> tuple[Fix, ...]:
        """Returns the roots of the quartic's derivative, t³ + pt + q, rising. Two that are not real are equal."""
        radius, tilt = self.radius, q30.mul(self.radius, self.direction.y)
        squares = self.start.wide_dot(self.start) - product(radius, radius) - product(self.tube, self.tube)
        p = q30.clamp_abs(q30.narrow(squares + product(tilt, tilt * 2)), _CLEAR)
        q = q30.clamp_abs(q30.mul(q30.mul(radius, self.start.y), tilt * 2), _CLEAR)

        def newton(state: tuple[Fix, Fix]) -> tuple[Fix, Fix]:
            root = q30.clamp_abs(state[0], 11300)
            square = q30.mul(root, root)
            value = product(root, square + p) - product(abs(q), q30.ONE)
            step = q30.clamp_abs(value.over(maximum(3 * square + p, EPSILON), saturate=True), 11300)
            return maximum(root - step, 0), step

        # Newton's method descends to the root that is furthest from 0, from an upper bound on its size.
        cube_root = Fix.from_raw(1 << (20 + ((minimum(abs(q).steps.bit_length(), 27) + 2) * 11 >> 5)))
        bound, tolerance = q30.sqrt(-p) + cube_root + (cube_root >> 2), maximum(self.tube >> 4, EPSILON)
        root = loop(lambda state: state[1] > tolerance, newton, (bound, q30.ONE), limit=40, on_limit="stop")[0]
        root = q30.clamp_abs(root, 11300)
        gap = q30.clamp_abs(_root_or_zero(product(root, (root >> 2) - root) - product(p, q30.ONE)), _CLEAR)
        low, high = -(root >> 1) - gap, gap - (root >> 1)
        return tuple(q30.clamp_abs(each, _CLEAR) for each in where(q < 0, (low, high, root), (-root, -high, -low)))

    def _root(self, near: Fix, far: Fix, is_leaving: Mask) -> Fix:
        """Finds the one crossing in a bracket by Cauchy's method, or by bisection where that would leave it."""
        (dx, dy, dz), tolerance = self.direction, maximum(self.tube >> 8, Fix.from_raw(2))

        def refine(state: tuple[Fix, Fix, Fix, Mask]) -> tuple[Fix, Fix, Fix, Mask]:
            distance, near, far = (q30.clamp_abs(each, _CLEAR) for each in state[:3])
            x, y, z = self.at(distance)
            from_axis = maximum(length(x, z), EPSILON)
            out, excess = from_axis - self.radius, self.excess(from_axis, y)
            near, far = where(excess.is_negative() == is_leaving, (distance, far), (near, distance))
            # A further s along the line, the excess is about excess + 2 × slope × s + bend × s².
            receding = q30.clamp_abs((product(x, dx) + product(z, dz)).over(from_axis, saturate=True))
            circling = q30.narrow(product(dx, dx) + product(dz, dz) - product(receding, receding))
            bend = q30.ONE - maximum(product(self.radius, circling).over(from_axis, saturate=True), 0)
            slope = q30.clamp_abs(q30.narrow(product(out, receding) + product(y, dy)), 16000)
            bent = [product(q30.mul(each, bend), each) for each in (out, y, self.tube)]
            root = minimum(_root_or_zero(product(slope, slope) - bent[0] - bent[1] + bent[2]), 16000)
            divisor = where(is_leaving, slope + root, slope - root)
            step = q30.clamp_abs(excess.over(where(divisor == 0, EPSILON, divisor), saturate=True), 20000)
            fits = (distance - step >= near) & (distance - step <= far)
            is_done = (fits & (abs(step) <= tolerance)) | (far - near <= Fix.from_raw(2))
            return where(fits, distance - step, (near + far) >> 1), near, far, is_done

        state = where(is_leaving, near, far), near, far, Mask(False)
        return q30.clamp_abs(loop(lambda state: ~state[3], refine, state, limit=64, on_limit="stop")[0], _CLEAR)


def _root_or_zero(square: Wide) -> Fix:
    return branch(~square.is_negative(), lambda: square.sqrt(saturate=True), 0)
