"""The operands of booleans, in a kernel."""

from pipelines import exact
from pipelines.geometry import q30
from pipelines.geometry.boolean_tables import Booleans, OperandRow
from pipelines.geometry.rays import EPSILON, NEVER, Crossing, Interval
from pipelines.geometry.shapes.shape import Primitive, Shape, TextureCoordinates, dispatch
from pipelines.geometry.shapes.solid import closest_approach
from vecfix import Fix, Int32, Vec3, add, branch, maximum, mul, sub, where

_ZERO = Vec3(0, 0, 0)
_UPRIGHT = q30.Basis(*(q30.vectors(axis) for axis in (exact.X, exact.Y, exact.Z)))
_ROUNDING = Fix.from_raw(2)


class Operand(Shape):
    @classmethod
    def normal(cls, primitive: Primitive, position: Vec3, outward: Vec3) -> Vec3:
        booleans, number = _found(primitive)
        row, place = booleans.operands[number], booleans.places[number]
        offset = q30.clamp_abs(mul(position - place.boolean_center, 1 << place.bits, overflow="saturate"), 16000)
        vectors = offset - place.center, where(place.is_subtracted, -outward, outward)

        def unstretched() -> tuple[Vec3, Vec3]:
            return row.stretch.to_local(vectors[0]), q30.normalize(row.stretch.to_local(vectors[1]))

        local, leaving = branch(booleans.has_stretch, unstretched, vectors)
        inner, local = _as_primitive(row), q30.clamp_abs(local, 8192)
        own = dispatch(row.kind, booleans.kinds, lambda shape: shape.normal(inner, local, leaving))
        normal = branch(booleans.has_stretch, lambda: q30.normalize(row.stretch.to_world(own)), own)
        return where(place.is_subtracted, -normal, normal)

    @classmethod
    def uv(cls, primitive: Primitive, position: Vec3, normal: Vec3) -> TextureCoordinates:
        """After a stretch, `normal` is only a direction that leaves the surface."""
        booleans, number = _found(primitive)
        upright = primitive._replace(center=_ZERO, basis=_UPRIGHT)
        outward = q30.normalize(where(booleans.places[number].is_subtracted, -normal, normal))

        def of_shape(shape: type[Shape]) -> TextureCoordinates:
            return shape.uv(upright, position, shape.normal(upright, q30.clamp_abs(position, 8192), outward))

        return dispatch(booleans.operands[number].kind, booleans.kinds, of_shape)


def boolean_of(operand: Primitive) -> Int32:
    """Returns the number of the primitive of the boolean that an operand is in."""
    booleans, number = _found(operand)
    return booleans.places[number].boolean


def crossing(booleans: Booleans, number: Int32, start: Vec3, direction: Vec3, window: Interval) -> Crossing:
    """This is `Shape.crossing`, in the boolean's space."""
    row = booleans.operands[number]

    def unstretched() -> tuple[tuple[Vec3, Vec3, Interval], Fix, Fix]:
        velocity = row.stretch.to_local(direction)
        heading = q30.normalize(velocity)
        speed = maximum(q30.clamp_abs(q30.dot(velocity, heading)), EPSILON)
        shift, closest = closest_approach(-q30.clamp_abs(row.stretch.to_local(start), 8192), heading)
        before, after = (q30.mul(q30.clamp_abs(end, 16000), speed) - shift for end in window)
        return (closest, heading, Interval(before - _ROUNDING, after + _ROUNDING)), shift, speed

    line, shift, speed = branch(row.is_stretched, unstretched, ((start, direction, window), Fix(0), q30.ONE))
    found = dispatch(row.kind, booleans.kinds, lambda shape: shape.crossing(_as_primitive(row), *line))

    def stretched() -> Fix:
        return q30.clamp_abs(q30.div(add(found.next, shift, overflow="saturate"), speed), 16000)

    return found._replace(next=branch(row.is_stretched & (found.next != NEVER), stretched, found.next))


def _found(operand: Primitive) -> tuple[Booleans, Int32]:
    assert operand.booleans
    return operand.booleans, sub(operand.number, operand.booleans.first_operand, overflow="wrap")


def _as_primitive(row: OperandRow) -> Primitive:
    """The primitive is centred on the origin, and has only what `crossing` and `normal` read."""
    known = {"basis": row.basis, "center": _ZERO, "half": row.half, "parameters": row.parameters}
    return Primitive._make(known.get(name) for name in Primitive._fields)
