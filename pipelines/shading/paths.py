"""A path of rays from the camera, and the tree of them that glass and blended mirrors make."""

from typing import NamedTuple

from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import Ray
from pipelines.geometry.shapes.mesh import START
from pipelines.limits import MAX_CLEAR_FACES
from pipelines.shading.glass import Passage
from pipelines.shading.materials import Material
from pipelines.shading.media import Media
from pipelines.shading.spectrum import Spectrum, filled, max_component
from vecfix import Fix, Int32, Mask, add, clamp, minimum, sub, where
from vecfix.search.instances import Key

_LEAST_SPLIT = 1 / 4096  # a branch with less throughput than this is dropped, which bounds a pixel's work
_MOST_SPLITS = 30  # along one path; after that it takes only the stronger branch


class Vertex(NamedTuple):
    """This is what a ray finds at a surface."""

    interaction: SurfaceInteraction
    material: Material
    passage: Passage | None  # in a scene with glass

    @property
    def is_matched(self) -> Mask:
        """True at glass that has the same index on both its sides."""
        return self.passage.is_matched & (self.material.glass > 0) if self.passage else Mask(False)


class Path(NamedTuple):
    """A field that the scene or the integrator has no use for is None."""

    ray: Ray
    throughput: Spectrum  # 0 once it has ended
    depth: Int32  # how many surfaces have scattered it
    unbent: Int32 | None  # how many of those it went straight through, which is no bounce
    media: Media | None
    after: Key | None  # the last blended face that its ray has gone on behind
    sqrt_pdf: Fix | None  # of the ray's direction, at the surface that it left
    is_diffuse: Mask | None  # it has left a matte surface, so it gathers light, which no fog dims

    @property
    def bounces(self) -> Int32:
        return self.depth if self.unbent is None else sub(self.depth, self.unbent, overflow="wrap")

    @property
    def has_ended(self) -> Mask:
        return max_component(self.throughput) <= 0

    @property
    def is_camera_ray(self) -> Mask:
        return self.depth == 0

    def ended(self) -> "Path":
        return self._replace(throughput=filled(self.throughput, 0))

    def goes_unbent(self, vertex: Vertex) -> Mask:
        """True if it would take no bounce to go through the glass there. The limit only ensures that a path ends."""
        return vertex.is_matched & (self.depth < MAX_CLEAR_FACES)

    def scattered(
        self, vertex: Vertex, ray: Ray, throughput: Spectrum, is_refracted: Mask | bool, is_unbent: Mask | bool
    ) -> "Path":
        path = self._replace(ray=ray, throughput=throughput, depth=add(self.depth, 1, overflow="wrap"))
        if vertex.passage and self.unbent is not None:
            unbent = add(self.unbent, Int32(Mask(is_unbent)), overflow="wrap")
            path = path._replace(unbent=unbent, media=where(is_refracted, vertex.passage.beyond, self.media))
        return path._replace(after=self.after and START)


class Splits(NamedTuple):
    """This walks a tree of paths with no stack, by tracing each again from the camera. Bit n is about split n."""

    seconds: Int32 = Int32(0)  # where this path takes the second branch
    pending: Int32 = Int32(0)  # where a second branch is still to be traced
    first_new: Int32 = Int32(0)  # the first split that no earlier path came to
    passed: Int32 = Int32(0)  # how many splits this path has passed

    @property
    def is_new(self) -> Mask:
        """True once the path has left those before it, whose light has been counted."""
        return self.passed >= self.first_new

    def choose(self, first: Spectrum, second: Spectrum) -> tuple[Mask, "Splits"]:
        """Takes the throughputs of two branches, and returns whether this path takes the second."""
        first, second, passed = max_component(first), max_component(second), clamp(self.passed, 0, _MOST_SPLITS)
        is_split, bit = (minimum(first, second) >= _LEAST_SPLIT) & (passed < _MOST_SPLITS), 1 << passed
        pending = self.pending | where(is_split & self.is_new, bit, 0)
        takes_second = where(is_split, self.seconds & bit != 0, second > first)
        return takes_second, self._replace(pending=pending, passed=passed + Int32(is_split))

    def following(self) -> "Splits":
        """Returns the start of the next path. There must be one pending."""
        count = self.pending.bit_length()
        bit = 1 << (count - 1)
        return Splits(self.seconds & (bit - 1) | bit, self.pending ^ bit, count)
