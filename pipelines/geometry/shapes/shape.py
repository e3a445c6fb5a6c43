"""The interface of a shape, and the records that pass through it.

The methods of a `Shape` are traced into kernels, and see its row as a `Primitive`. Lengths are Q16.16, and directions
Q2.30.
"""

from collections.abc import Callable
from typing import ClassVar, NamedTuple, TypeAlias, TypeVar

from pipelines.geometry import q30
from pipelines.geometry.boolean_tables import Booleans
from pipelines.geometry.rays import EPSILON, NO_TRIANGLE, Crossing, Hit, Interval, Ray
from pipelines.geometry.triangles import Triangles
from vecfix import Fix, Int32, Mask, Vec3, branch, maximum

T = TypeVar("T")

_SHADOW_EPSILON = Fix.from_raw(8)  # a shadow ray stops this far above its target, clear of all rounding


class Primitive(NamedTuple):
    """This is a shape's row in a kernel."""

    number: Int32
    basis: q30.Basis
    center: Vec3
    radius: Fix
    kind: Int32
    half: Vec3
    parameters: tuple[Fix, Fix, Fix, Fix]  # Q2.30
    material: Int32
    object: Int32  # its place in the scene file
    booleans: Booleans | None  # the tables of all the scene's booleans
    triangles: Triangles | None  # of all the scene's meshes
    triangle: Int32 = NO_TRIANGLE  # of a mesh, the one in question


class TextureCoordinates(NamedTuple):
    """They run from 0 to 1 across and down a picture. Where `is_tiled`, they are lengths along a plane."""

    u: Fix
    v: Fix
    wraps_u: Mask = Mask(False)
    is_tiled: Mask = Mask(False)


class View(NamedTuple):
    """This gives a sampled direction's density: it stands for a solid angle of area × cosine / distance²."""

    distance: Fix
    cosine: Fix  # Q2.30; 0 or less if the sampled point faces away


class ShapeSample(NamedTuple):
    direction: Vec3
    max_distance: Fix  # for the shadow ray
    view: View
    is_back: Mask = Mask(False)

    @classmethod
    def of_point(cls, offset: Vec3, normal: Vec3, *, is_two_sided: bool = False) -> "ShapeSample":
        """The point was sampled by area, and lies `offset` from the reference point."""
        direction = q30.normalize(offset)
        distance, cosine = maximum(q30.dot(offset, direction), 0), -q30.clamp_abs(q30.dot(direction, normal))
        is_back, cosine = (cosine < 0, abs(cosine)) if is_two_sided else (Mask(False), cosine)
        return cls(direction, shadow_distance(distance, cosine), View(distance, cosine), is_back)


def shadow_distance(distance: Fix, cosine: Fix) -> Fix:
    """Returns how far a shadow ray may go to a surface that it meets at this cosine."""
    return maximum(maximum(distance, 0) - q30.div(_SHADOW_EPSILON, maximum(cosine, EPSILON)), 0)


class Shape:
    is_convex: ClassVar[bool] = False  # if so, a ray that leaves its outside is never tested against it

    @classmethod
    def intersect(cls, primitive: Primitive, ray: Ray, best: Hit) -> Hit:
        """Returns the ray's first hit on the shape if that is before `best`, and otherwise `best`."""
        raise NotImplementedError

    @classmethod
    def crossing(cls, primitive: Primitive, start: Vec3, direction: Vec3, window: Interval) -> Crossing:
        """A boolean calls this. `start` is the line's offset from the centre, where it is closest."""
        raise NotImplementedError

    @classmethod
    def normal(cls, primitive: Primitive, position: Vec3, outward: Vec3) -> Vec3:
        """Returns the outward geometric normal. `outward` leaves the shape, and picks a face at an edge."""
        raise NotImplementedError

    @classmethod
    def uv(cls, primitive: Primitive, position: Vec3, normal: Vec3) -> TextureCoordinates:
        """The position and its outward normal are in the shape's own axes."""
        raise NotImplementedError

    @classmethod
    def sample(cls, primitive: Primitive, part: Int32, reference: Vec3, u: Fix, v: Fix) -> ShapeSample:
        """Returns a direction from a reference point to one part, for two uniform Q2.30 numbers."""
        raise NotImplementedError

    @classmethod
    def view(cls, primitive: Primitive, reference: Vec3, position: Vec3, by_area: View) -> View:
        """Returns what `sample` would give for a hit. A shape that is not sampled evenly by area overrides this."""
        return by_area


Kinds: TypeAlias = dict[type[Shape], int]  # the classes that occur, with their numbers; no other adds code to a kernel


def dispatch(kind: Int32, kinds: Kinds, case: Callable[[type[Shape]], T]) -> T:
    """Traces a case for each class, and runs each lane's own."""
    (first, number), *rest = kinds.items()
    if not rest:
        return case(first)
    return branch(kind == number, lambda: case(first), lambda: dispatch(kind, dict(rest), case))
