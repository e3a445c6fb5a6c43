"""A world is one frame of a ray-traced scene as plain data. Nothing in it tells which kind of file it came from."""

from typing import NamedTuple

from pipelines.exact import Axes, Triple
from pipelines.memo import Memo
from pipelines.world.lights import Fog, Light
from pipelines.world.materials import Material
from pipelines.world.shapes import Shape


class Primitive(NamedTuple):
    shape: Shape
    materials: range  # among the world's: the shape's own, and then those that a mesh's faces name, from 0
    object: int  # the place in the scene of the object that it comes from
    solid: int  # a boolean shares this number with its operands, and comes before them
    is_visible: bool = True  # If false, no ray hits it. A hidden instance has no size, too.


class Camera(NamedTuple):
    size: tuple[int, int]  # of the frame, in pixels
    position: Triple
    axes: Axes  # right, up and forward
    fov: float  # vertical, in degrees
    half_film: tuple[float, float]  # of the rectangle that parallel rays start from; 0 for a perspective camera
    extent: float  # the largest coordinate of a ray's start, or of the point that it looks at
    aperture: float = 0  # the radius of the lens
    focus: float = 1

    @property
    def is_orthographic(self) -> bool:
        return self.half_film[1] > 0


class Sampling(NamedTuple):
    is_path_traced: bool
    samples: int  # for each pixel
    bounces: int
    seed: int = 0


class Animation(NamedTuple):
    """This tells what the scene's other frames hold, so that one kernel can be made for all of them."""

    is_color: bool  # false if one channel is enough
    # `aperture`, `lamp size` and the materials' parameters, that have a keyframe other than 0; `visible`, if keyframes
    # hide a primitive; and `position`, if the camera may be in other things from frame to frame.
    keyed: frozenset[str]
    brightest: float  # the sum of all the lights' brightest channels, and that of the brightest glow


class World(NamedTuple):
    """What holds still is the same object from frame to frame, which makes it quick to compare."""

    primitives: tuple[Primitive, ...]  # planes, solids, booleans, their operands and instances, in that order
    materials: tuple[Material, ...]
    lights: tuple[Light, ...]
    fog: Fog | None
    camera: Camera
    sampling: Sampling
    animation: Animation
    memo: Memo  # for what is built from it
    is_general: bool = False  # its tables are for the kernel that draws any world

    @property
    def visible_primitives(self) -> list[Primitive]:
        return [each for each in self.primitives if each.is_visible]

    def materials_of(self, primitive: Primitive) -> tuple[Material, ...]:
        return self.materials[primitive.materials.start : primitive.materials.stop]

    def general(self) -> "World":
        animation, memo = self.animation._replace(is_color=True), self.memo.inner("general")
        return self._replace(animation=animation, memo=memo, is_general=True)

    def uses(self, parameter: str) -> bool:
        """True if some material's parameter is not 0, in this frame or another."""
        return parameter in self.animation.keyed or any(getattr(each, parameter) for each in self.materials)
