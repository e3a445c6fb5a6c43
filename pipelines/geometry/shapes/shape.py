"""The interface of a shape, and the records that pass through it.

An instance of a `Shape` holds one object's geometry as floats, and fills its row of the tables. The class methods are
traced into kernels, and see that row as a `Primitive`. Lengths are Q16.16, and directions Q2.30.
"""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from pipelines import exact
from pipelines.geometry import q30
from pipelines.geometry.boolean_tables import Booleans
from pipelines.geometry.rays import EPSILON, NO_TRIANGLE, Crossing, Hit, Interval, Ray
from pipelines.geometry.triangles import Triangles
from pipelines.scene.affine import Affine
from pipelines.scene.shapes import SceneObject
from vecfix import Fix, Int32, Mask, Vec3, maximum

Model = TypeVar("Model", bound=SceneObject)

_SHADOW_EPSILON = Fix.from_raw(8)  # a shadow ray stops this far above its target, clear of all rounding


class Layout(NamedTuple):
    """What a shape puts in its row."""

    origin: exact.Triple
    axes: exact.Axes
    radius: float = 0  # of a bounding sphere about the origin
    half: exact.Triple = (0, 0, 0)  # half the sides of a bounding box along the axes
    parameters: tuple[float, float, float, float] = (0, 0, 0, 0)  # for the shape's own use, from -1 to 1


class Transform(NamedTuple):
    origin: Vec3
    basis: q30.Basis


class Primitive(NamedTuple):
    """A shape's row in a kernel."""

    number: Int32
    transform: Transform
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
    """From 0 to 1 across and down a picture; or, where `is_tiled`, lengths along an endless surface."""

    u: Fix
    v: Fix
    wraps_u: Mask = Mask(False)
    is_tiled: Mask = Mask(False)


class View(NamedTuple):
    """Gives a sampled direction's density: it stands for a solid angle of area × cosine / distance²."""

    distance: Fix
    cosine: Fix  # Q2.30; 0 or less if the sampled point faces away


class ShapeSample(NamedTuple):
    direction: Vec3
    max_distance: Fix  # for the shadow ray
    view: View

    @classmethod
    def of_point(cls, offset: Vec3, normal: Vec3, *, is_two_sided: bool = False) -> "ShapeSample":
        """For a point that was sampled by area, `offset` from the reference point."""
        direction = q30.normalize(offset)
        distance, cosine = maximum(q30.dot(offset, direction), 0), -q30.clamp_abs(q30.dot(direction, normal))
        cosine = abs(cosine) if is_two_sided else cosine
        return cls(direction, shadow_distance(distance, cosine), View(distance, cosine))


def shadow_distance(distance: Fix, cosine: Fix) -> Fix:
    """How far a shadow ray may go to a surface that it meets at this cosine."""
    return maximum(maximum(distance, 0) - q30.div(_SHADOW_EPSILON, maximum(cosine, EPSILON)), 0)


class Shape(ABC, Generic[Model]):
    """Subclasses are frozen dataclasses, so that equal geometry is built once."""

    is_convex: ClassVar[bool] = False  # if so, a ray that leaves its outside is never tested against it

    @classmethod
    def of(cls, model: Model) -> Self:
        """For each class that is a `type` of object."""
        raise NotImplementedError

    @classmethod
    def all_of(cls, model: Model) -> list[Self]:
        """The shapes that draw an object. Only a mesh may have more than one."""
        return [cls.of(model)]

    def keeps_form(self, under: Affine) -> bool:
        """Whether a map leaves it a shape of its own class."""
        return True

    @abstractmethod
    def transformed(self, by: Affine) -> Self:
        """By a map under which it keeps its form."""

    @abstractmethod
    def feature_size(self) -> float:
        """The smallest length that Q16.16 must resolve."""

    @abstractmethod
    def extent(self) -> float:
        """The largest of its coordinates and lengths."""

    @abstractmethod
    def layout(self) -> Layout: ...

    @abstractmethod
    def bounds(self) -> np.ndarray:
        """The raw box that an accelerator holds it by, lows then highs: of shape (1, 6), or (0, 6) for none."""

    def areas(self) -> np.ndarray:
        """Of each part that `sample` can be asked for. With none, only the paths that hit it find its light."""
        return np.empty(0)

    @classmethod
    def intersect(cls, primitive: Primitive, ray: Ray, best: Hit) -> Hit:
        """The ray's first hit on the shape if that is before `best`, and otherwise `best`."""
        raise NotImplementedError

    @classmethod
    def crossing(cls, primitive: Primitive, start: Vec3, direction: Vec3, window: Interval) -> Crossing:
        """For a shape that a boolean can hold. `start` is the line's offset from the centre, where it is closest."""
        raise NotImplementedError

    @classmethod
    def normal(cls, primitive: Primitive, position: Vec3, outward: Vec3) -> Vec3:
        """The outward geometric normal. The direction `outward` leaves the shape there, and picks a face at an edge."""
        raise NotImplementedError

    @classmethod
    def uv(cls, primitive: Primitive, position: Vec3, normal: Vec3) -> TextureCoordinates:
        """From a position and its outward normal, both in the shape's own axes."""
        raise NotImplementedError

    @classmethod
    def sample(cls, primitive: Primitive, part: Int32, reference: Vec3, u: Fix, v: Fix) -> ShapeSample:
        """A direction from a reference point to one part, for two uniform Q2.30 numbers."""
        raise NotImplementedError

    @classmethod
    def view(cls, primitive: Primitive, reference: Vec3, position: Vec3, by_area: View) -> View:
        """What `sample` would give for a hit. Only a shape that is not sampled evenly by area overrides this."""
        return by_area


AnyShape = Shape[Any]
