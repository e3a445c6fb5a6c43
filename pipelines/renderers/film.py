"""The film of `raytrace` and `pathtrace`, which sums a pixel's samples. Only planes that are asked for add code."""

from collections.abc import Sequence
from typing import Any, NamedTuple, cast

from pipelines.geometry import q30
from pipelines.geometry.camera import Camera
from pipelines.geometry.flags import Flag, flag, may, when
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.shapes.plane import true_distance
from pipelines.renderers.guides import Features, Guides
from pipelines.runtime.finish import Finish
from pipelines.shading.materials import Material
from pipelines.shading.paths import Path, Vertex
from pipelines.shading.spectrum import Radiance, SampleSum, Spectrum, max_component, plus
from pipelines.shading.tables import WorldTables
from pipelines.world import World
from vecfix import Fix, Int32, Vec3, add, maximum, product, tree, where
from vecfix.numbers import LARGEST

Planes = dict[str, Any]  # of one pixel, by name

MISSED: Planes = {
    "alpha": Fix(0),
    "depth": LARGEST,
    "normal": Vec3(0, 0, 0),
    "object": Int32(-1),
    "albedo": Vec3(0, 0, 0),
    "material": Int32(-1),
}


def selected(planes: Planes, names: Sequence[str]) -> Planes:
    return {name: planes[name] for name in names}


class Sums(NamedTuple):
    """These are over a pixel's samples."""

    light: SampleSum
    excess: Spectrum | None
    planes: Planes
    guides: Guides | None = None

    @classmethod
    def of(cls, light: Radiance, planes: Planes) -> "Sums":
        return cls(SampleSum.of(light.value), light.excess, planes)

    def with_light(self, light: Radiance) -> "Sums":
        excess = self.excess if light.excess is None else plus(self.excess, light.excess)
        return self._replace(light=self.light.plus(light.value), excess=excess)

    def with_planes(self, path: Path, planes: Planes) -> "Sums":
        """Only a camera ray's planes count."""
        sums = tree.map_leaves(lambda a, b: add(a, b, overflow="wrap"), self.planes, selected(planes, [*self.planes]))
        return self._replace(planes=where(path.is_camera_ray, sums, self.planes))

    def mean(self, divisor: Int32) -> Radiance:
        return Radiance(self.light.mean(divisor), self.excess)


class Film(NamedTuple):
    """A sample's alpha is halved, so that the sum of 32,768 fits."""

    sampled: tuple[str, ...]  # the planes that are summed over the pixel's camera rays
    centred: tuple[str, ...]  # those from one more ray, through its centre
    has_centred: Flag
    inverse_zoom: Fix | None  # Q2.30; None without depth
    is_transparent: Flag
    has_guides: Flag

    @classmethod
    def of(cls, names: Sequence[str], world: World, finish: Finish, zoom: int) -> "Film":
        """The general kernel has every plane, of which a program keeps those that are named."""
        is_path, is_general = world.sampling.is_path_traced, world.is_general
        # The path tracer jitters even a single sample, which would fray a line.
        is_off_centre = world.sampling.samples > 1 or (bool(finish.outline or finish.look) if is_path else is_general)
        has_centred = flag(is_off_centre and set(names) - {"alpha"}, is_general)
        has_guides = is_path and flag(finish.denoise, is_general)
        names = list(MISSED) if is_general else names
        centred = tuple(name for name in names if may(has_centred) and name != "alpha")
        sampled = tuple(name for name in names if name not in centred or (is_general and is_path))
        inverse_zoom = q30.of(1 / zoom) if "depth" in names else None
        is_transparent = flag(finish.is_transparent, world.is_general)
        return cls(sampled, centred, has_centred, inverse_zoom, is_transparent, has_guides)

    def blank(self, world: WorldTables) -> Sums:
        sums = Sums.of(world.darkness, tree.map_leaves(lambda each: type(each)(0), self.missed))
        return sums._replace(guides=Guides.blank(world.darkness)) if may(self.has_guides) else sums

    def features(self, world: WorldTables, vertex: Vertex | None) -> Planes:
        """Returns what `guided` needs to find among a ray's planes. A ray that missed has no vertex."""
        if not may(self.has_guides):
            return {}
        missed = Features.missed(world.gray(0))
        return {"features": when(self.has_guides, lambda: Features.at(vertex), missed) if vertex else missed}

    def guided(self, sums: Sums, path: Path, planes: Planes, *light_and_sample: Any) -> Sums:
        """Adds a ray to the guides. The last arguments are those of `Guides.plus`."""
        if not (guides := sums.guides):
            return sums
        added = when(self.has_guides, lambda: guides.plus(path, planes["features"], *light_and_sample), guides)
        return sums._replace(guides=added)

    def background(self, world: WorldTables, path: Path) -> Radiance:
        """A transparent film sees no background directly, so its light is premultiplied."""
        light = world.background(path)
        return when(self.is_transparent, lambda: where(path.is_camera_ray, world.darkness, light), light)

    @property
    def missed(self) -> Planes:
        return selected(MISSED, self.sampled)

    def at(self, interaction: SurfaceInteraction, material: Material, behind: Spectrum | None = None) -> Planes:
        """`behind` is the share of the camera ray that goes on behind a blended face."""
        values = {
            "alpha": lambda: Fix(0.5) if behind is None else 0.5 - (max_component(behind) >> 1),
            "depth": lambda: true_distance(interaction.hit.distance, cast(Fix, self.inverse_zoom)),
            "normal": lambda: q30.to_steps(interaction.shading_normal, 1 << 16),
            "object": lambda: interaction.object,
            "albedo": lambda: tree.map_leaves(lambda _, each: each, MISSED["albedo"], material.albedo),
            "material": lambda: material.number,
        }
        return {name: values[name]() for name in self.sampled}

    def layered(self, planes: Planes, path: Path, found: Planes) -> Planes:
        """Takes in what a path has found. The camera ray's first hit gives the planes, and all its hits give alpha."""
        if not path.after:
            return where(path.is_camera_ray, found, planes)
        planes = where(path.is_camera_ray & (path.after.distance == 0), found, planes) | selected(planes, self._alpha)
        return planes | {name: maximum(planes[name], where(path.is_camera_ray, found[name], 0)) for name in self._alpha}

    def developed(
        self, light: Radiance, sums: Planes, samples: Int32, world: WorldTables, camera: Camera, x: Int32, y: Int32
    ) -> Planes:
        """Returns the pixel's light and planes, from its mean light and the sums of its samples' planes."""
        planes = sums | {name: product(sums[name], Int32(2)).over(samples) for name in self._alpha}
        centre = self._replace(sampled=self.centred)

        def at_centre() -> Planes:
            ray = camera.generate_ray(Fix(x) + 0.5, Fix(y) + 0.5)
            seen = world.seen_from(ray.origin)
            return seen.follow(seen.start(ray, seen.gray(1)), lambda vertex: centre.at(*vertex[:2]), centre.missed)

        planes |= when(self.has_centred, at_centre, selected(centre.missed | planes, self.centred))
        return {"light": light.in_pixel(), **planes}

    @property
    def _alpha(self) -> list[str]:
        return [name for name in self.sampled if name == "alpha"]
