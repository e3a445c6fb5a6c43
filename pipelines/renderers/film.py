"""The planes of `raytrace` and `pathtrace`. With none requested, nothing here adds to the graph."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, cast

from pipelines.geometry import q30
from pipelines.geometry.aggregate import Aggregate
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import EPSILON, Ray
from pipelines.geometry.shapes.plane import true_distance
from pipelines.renderers.planes import MISSED, Planes, selected
from pipelines.scene import PathtraceScene, RaytraceScene
from pipelines.shading.spectrum import Spectrum, filled
from vecfix import Fix, Int32, add, branch, product, tree, where


def summed(a: Planes, b: Planes) -> Planes:
    return tree.map_leaves(lambda a, b: add(a, b, overflow="wrap"), a, b)


class Film(NamedTuple):
    """The planes that an integrator is asked for. Until `resolve`, alpha counts the hits, a raw step for each."""

    sampled: tuple[str, ...]  # summed over the pixel's camera rays
    centred: tuple[str, ...]  # from one more ray, through its centre
    inverse_zoom: Fix | None  # Q2.30; None without depth
    is_transparent: bool

    @classmethod
    def of(cls, names: Sequence[str], scene: RaytraceScene, zoom: int) -> "Film":
        # The path tracer jitters even a single sample, which would fray an outline.
        is_off_centre = scene.samples > 1 or (isinstance(scene, PathtraceScene) and scene.drawn_outline)
        centred = tuple(name for name in names if is_off_centre and name != "alpha")
        sampled = tuple(name for name in names if name not in centred)
        return cls(sampled, centred, q30.of(1 / zoom) if "depth" in names else None, scene.transparent)

    def background(self, light: Spectrum, depth: Int32 | int) -> Spectrum:
        """What a path sees if it hits nothing. A transparent film gets none directly, so its light is premultiplied."""
        return where(Int32(depth) == 0, filled(light, 0), light) if self.is_transparent else light

    @property
    def zero(self) -> Planes:
        return tree.map_leaves(lambda each: type(each)(0), self.missed)

    @property
    def missed(self) -> Planes:
        return selected(MISSED, self.sampled)

    def at(self, interaction: SurfaceInteraction) -> Planes:
        values = {
            "alpha": lambda: EPSILON,
            "depth": lambda: true_distance(interaction.hit.distance, cast(Fix, self.inverse_zoom)),
            "normal": lambda: q30.to_steps(interaction.shading_normal, 1 << 16),
            "object": lambda: interaction.object,
        }
        return {name: values[name]() for name in self.sampled}

    def resolve(self, sums: Planes, samples: Int32, aggregate: Aggregate, centre_ray: Callable[[], Ray]) -> Planes:
        """The pixel's planes, from the sums of what `at` and `missed` gave for its samples."""
        planes = sums | self._replace(sampled=self.centred)._along(aggregate, centre_ray)
        if "alpha" in planes:
            planes["alpha"] = product(planes["alpha"].steps, Fix(1)).over(samples)
        return planes

    def _along(self, aggregate: Aggregate, make_ray: Callable[[], Ray]) -> Planes:
        if not (self.sampled and aggregate.primitives.shapes):
            return self.missed
        hit = aggregate.intersect(ray := make_ray())
        return branch(hit.found, lambda: self.at(SurfaceInteraction.of(aggregate.primitives, ray, hit)), self.missed)
