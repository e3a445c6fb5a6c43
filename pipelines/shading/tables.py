"""A world as the tables that a kernel reads, and all that an integrator asks of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from pipelines.geometry import q30
from pipelines.geometry.aggregate import Aggregate, Shadowless, Visibility, raw_box
from pipelines.geometry.camera import Camera, PerspectiveCamera
from pipelines.geometry.flags import Flag, flag, may, unless, when
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import EPSILON, WORLD, Ray, Shadow
from pipelines.geometry.shapes.mesh import START, Layers, Purpose
from pipelines.limits import MAX_LIGHT
from pipelines.shading.alpha_test import AlphaTest, Shell, shells_of
from pipelines.shading.bsdf import Bsdf
from pipelines.shading.fog import Fog
from pipelines.shading.glass import Glass, may_hold
from pipelines.shading.lights import Lights
from pipelines.shading.lights.light import LightSample, Reference
from pipelines.shading.lights.reflection import Receiver
from pipelines.shading.lobes import SPECULAR, Scattering
from pipelines.shading.materials import Features, Materials
from pipelines.shading.media import Media
from pipelines.shading.paths import Path, Vertex
from pipelines.shading.sampler import Sampler
from pipelines.shading.spectrum import (
    Radiance,
    SampleWeight,
    Spectrum,
    max_component,
    modulate,
    plus,
    scaled,
    tinted,
    to_q30,
    weighted,
)
from pipelines.shading.textures.footprint import Footprint
from pipelines.shading.units import Units
from pipelines.world import World
from pipelines.world.lights import PointLight
from pipelines.world.shapes import Instance
from pipelines.world.surface import Surface
from pipelines.world.transform import Transform
from vecfix import Fix, Int32, Mask, Vec3, branch, maximum, where
from vecfix.numbers import LARGEST

T = TypeVar("T")

_ROM_FACES = 1024
_SEE_THROUGH = "glass", "cutoff", "is_blended"


@dataclass(frozen=True)
class WorldTables:
    aggregate: Aggregate
    materials: Materials
    lights: Lights
    fog: Fog | None
    glass: Glass | None
    bounces: Int32
    is_color: bool
    is_path_traced: bool
    may_overflow: bool  # light can pass the end of Q16.16 before it is weighted
    lobes_see_alike: Flag  # no fog or shadowless object tells a matte lobe from a glossy one, so one ray serves both
    # A kernel fills these in.
    in_view: Aggregate | None = None  # what the camera rays of one pixel can hit
    camera_media: Media | None = None
    sample: Int32 | None = None  # its number in the pixel, if `raytrace` takes several

    @classmethod
    def of(cls, world: World, units: Units) -> "WorldTables":
        """What holds still is the same object from frame to frame."""
        memo, inputs = world.memo, (world.primitives, world.materials, world.lights, world.fog, world.sampling, units)
        tables, glass_boxes, mesh_boxes, shells = memo.get("tables", inputs, lambda: _tables(world, units))
        if mesh_boxes is not None and not may_hold(mesh_boxes, world.camera, units.zoom):
            tables = replace(tables, aggregate=tables.aggregate.seen_from_outside())
        if shells and isinstance(test := tables.aggregate.alpha_test, AlphaTest):
            held = {each.row for each in shells if may_hold(each.box[None], world.camera, units.zoom)}
            test = test.opened([each for each in shells if each.row not in held], len(world.materials))
            tables = replace(tables, aggregate=replace(tables.aggregate, alpha_test=test))
        if tables.glass:
            may_change = world.is_general or "position" in world.animation.keyed
            may_hold_camera = flag(may_hold(glass_boxes, world.camera, units.zoom), may_change)
            tables = replace(tables, glass=replace(tables.glass, may_hold_camera=may_hold_camera))
        if (textures := tables.materials.textures) and textures.needs_footprint:
            view = world.camera, world.sampling.samples, units.zoom
            footprint = memo.get("footprint", view, lambda: Footprint.of(*view))
            tables = replace(tables, materials=replace(tables.materials, footprint=footprint))
        return tables

    @property
    def has(self) -> Features:
        return self.materials.has

    def gray(self, value: float) -> Spectrum:
        return Vec3(value, value, value) if self.is_color else Fix(value)

    @property
    def darkness(self) -> Radiance:
        return Radiance(self.gray(0), self.gray(0) if self.may_overflow else None)

    def add(self, total: Radiance, term: Spectrum, throughput: Spectrum = 1) -> Radiance:
        """`throughput` is what `total` has still to be multiplied by, on its way to the pixel."""
        return total.plus(term, lambda: self.lights.sample_weight.of(modulate(throughput, term)))

    def in_pixel(self, camera: Camera, x: Int32, y: Int32) -> "WorldTables":
        """Does once what all the camera rays of a pixel share."""
        tables = replace(self, in_view=self.aggregate.culled_to_pixel(camera, x, y))
        return tables.seen_from(camera.position) if isinstance(camera, PerspectiveCamera) else tables

    def seen_from(self, origin: Vec3) -> "WorldTables":
        """The copy serves the paths that start at one point, unless this already does."""
        tables, has_glass = self, self.glass.is_used if self.glass else False
        if self.glass and not self.camera_media:
            around = partial(self.glass.media_at, origin, self.aggregate, self.materials)
            tables = replace(tables, camera_media=when(has_glass, around, Media()))
        if self.is_path_traced or self.lights.viewpoint or has_glass is True:
            return tables
        # A path gets past a plane only through glass.
        lights = self.lights.seen_from(self.aggregate, q30.clamp_abs(origin, WORLD), unless(has_glass))
        return replace(tables, lights=lights)

    def start(self, ray: Ray, throughput: Spectrum) -> Path:
        """The tables must have been `seen_from` the ray's origin, unless the path has ended already."""
        unbent, media = (Int32(0), self.camera_media or Media()) if self.glass else (None, None)
        if not self.is_path_traced:
            after = START if self.aggregate.has_blending else None
            return Path(ray, throughput, Int32(0), unbent, media, after, None, None)
        is_diffuse = Mask(False) if self.fog or self.aggregate.shadowless or self.has.single_sided else None
        return Path(ray, throughput, Int32(0), unbent, media, None, SPECULAR, is_diffuse)

    def follow(self, path: Path, on_surface: Callable[[Vertex], T], missed: T, coverage: Fix = q30.ONE) -> T:
        """Traces the path's ray. A uniform Q2.30 `coverage` makes each blended face stop it or not, at random."""
        if not self.aggregate.primitives.kinds:
            return missed
        aggregate = self.in_view.unculled_where(~path.is_camera_ray) if self.in_view else self._seen_by(path)
        aggregate = aggregate.through(Layers(path.after or START, maximum(coverage, EPSILON), Mask(True)))
        aggregate = aggregate.serving(self._purpose_of(path))
        if self.glass and path.media:
            boundary = aggregate.primitives.call(self.glass.boundary, path.ray, path.media, aggregate, self.materials)
            surface = partial(self.glass.surface, path.ray, boundary, path.media, aggregate, self.materials)
            return branch(boundary.hit.found, lambda: on_surface(Vertex(*surface())), missed)
        hit = aggregate.intersect(path.ray)

        def on_hit() -> T:
            interaction = SurfaceInteraction.of(aggregate.primitives, path.ray, hit)
            return on_surface(Vertex(*self.materials.at(interaction), None))

        return branch(hit.found, on_hit, missed)

    def parted(self, path: Path, vertex: Vertex) -> tuple[Path, Path]:
        """Returns the share of a path that the surface covers, and the share that goes on behind it."""
        if not (path.after and (hit := vertex.interaction.hit).triangle):
            return path, path.ended()
        covered = modulate(path.throughput, hit.triangle.opacity)
        behind = path._replace(throughput=path.throughput - covered, after=self.aggregate.key_of(hit))
        return path._replace(throughput=covered), behind

    def fog_along(self, path: Path, distance: Fix) -> tuple[Spectrum, Spectrum]:
        """Returns the share of light that comes from that far along the path's ray, and the glow that fog adds."""
        if not self.fog:
            return 1, 0
        clarity = when(self.fog.is_used, partial(self.fog.transmittance, path.ray, distance), Fix(1))
        clarity = clarity if path.is_diffuse is None else where(path.is_diffuse, Fix(1), clarity)
        return clarity, self.fog.glow(clarity)

    def background(self, path: Path) -> Radiance:
        """Returns what the path sees if its ray hits nothing. Only the excess has the path's throughput in it."""
        clarity, glow = self.fog_along(path, LARGEST)
        throughput = tinted(path.throughput if self.is_path_traced else to_q30(path.throughput), clarity)
        light = self.lights.along(path.ray, path.sqrt_pdf, throughput if self.may_overflow else None)
        return light._replace(value=plus(modulate(light.value, clarity), glow))

    def receiver(self, vertex: Vertex, color: Spectrum, throughput: Spectrum) -> Receiver:
        def glint(to_light: Vec3) -> Spectrum:
            return when(has_highlights, lambda: vertex.material.glint(vertex.interaction, to_light), self.gray(0))

        has_highlights = self.has.highlights
        return Receiver(vertex.interaction, color, throughput, glint if may(has_highlights) else None, has_highlights)

    def direct_light(self, path: Path, receiver: Receiver, sampler: Sampler | None = None) -> tuple[Radiance, Spectrum]:
        """Returns the light that a surface reflects from the delta lights, and a colour that must still multiply it."""
        view = self.lights.viewpoint
        origin = receiver.interaction.spawn_origin(clears_planes=unless(view.is_used) if view else True)
        reference = Reference(receiver.interaction, origin, self.materials, sampler, self.sample)
        shadow = partial(self._shadow, path)
        light = self.lights.from_deltas(self.aggregate, receiver, reference, self.darkness, shadow, bool(self.glass))
        return light, receiver.colors[1]

    def _shadow(self, path: Path, aggregate: Aggregate, ray: Ray, max_distance: Fix, tests_planes: Mask) -> Shadow:
        """A delta light's shadow ray goes on through glass."""
        aggregate = aggregate.serving(Int32(Purpose.LAMP.value))
        if not (self.glass and path.media):
            return aggregate.shadow(ray, max_distance, tests_planes)
        through = partial(self.glass.transmittance, ray, max_distance, aggregate, path.media, self.materials)
        stopped = partial(aggregate.shadow, ray, max_distance, tests_planes)
        return when(self.glass.is_used, lambda: Shadow(Mask(False), through()), stopped)

    def with_sampled_light(self, total: Radiance, path: Path, bsdf: Bsdf, origin: Vec3, sampler: Sampler) -> Radiance:
        """Adds the path's throughput times what its surface reflects from a sample of each other light."""
        matte, glossy = bsdf.throughputs(path.throughput, self.lobes_see_alike)

        def lit(total: Radiance) -> Radiance:
            for light in self.lights.samples(Reference(bsdf.interaction, origin, self.materials, sampler)):
                weighed = path._replace(throughput=_weighed(light, bsdf, matte, glossy))
                estimate = partial(self._estimate, light, weighed, bsdf, origin, sampler.dithers()[0])
                total = self.add(total, branch(~weighed.has_ended, estimate, 0))
            return total

        return branch(max_component(plus(matte, glossy)) > 0, partial(lit, total), total)

    def _estimate(self, light: LightSample, path: Path, bsdf: Bsdf, origin: Vec3, dither: Fix) -> Spectrum:
        """The shadow ray sees what the path's next ray would, so that their weights add up to 1."""
        assert light.direction is not None
        ray = bsdf.interaction.spawn_ray(origin, light.direction)
        clarity, _ = self.fog_along(path._replace(ray=ray), light.max_distance)
        is_occluded, share = self._seen_by(path).shadow(ray, light.max_distance)
        throughput = tinted(path.throughput, clarity)
        term = weighted(light.radiance, throughput if share is None else scaled(throughput, share), dither)
        return where(is_occluded, 0, term)

    def _purpose_of(self, path: Path) -> Int32:
        """A ray that a light's sample could stand in for must see what the sample's shadow ray does."""
        if path.sqrt_pdf is None or path.is_diffuse is None:
            is_view = Mask(True)
        else:
            is_view = (path.sqrt_pdf == SPECULAR) & ~path.is_diffuse
        triangles = self.aggregate.primitives.triangles
        # Where no ray can meet a back, none is looked for.
        return where(
            is_view & (triangles.shows_backs if triangles else False), Int32(Purpose.VIEW.value), Purpose.GATHER.value
        )

    def _seen_by(self, path: Path) -> Aggregate:
        """Light on its way to a matte surface passes what casts no shadow, unless that glows and so must be found."""
        if path.is_diffuse is None:
            return self.aggregate
        return self.aggregate.seen_by(
            where(path.is_diffuse, Int32(Visibility.GLOWING.value), Visibility.SHADOWLESS.value)
        )


def _weighed(light: LightSample, bsdf: Bsdf, matte: Spectrum, glossy: Spectrum) -> Spectrum:
    """Sums the lobes' throughputs, each times the share of a light's sample that is its due."""
    direction, pdf = light.direction, light.pdf
    assert pdf and direction is not None

    def through(throughput: Spectrum, lobe: Callable[[Vec3], Scattering]) -> Spectrum:
        sqrt_pdf, lobe_weight = lobe(direction)
        weight = light.doubled(pdf.light_weight(sqrt_pdf))
        return scaled(throughput, q30.mul(weight if light.share is None else q30.mul(weight, light.share), lobe_weight))

    total = through(matte, bsdf.matte)
    if not bsdf.has.rough:
        return total
    return branch(max_component(glossy) > 0, lambda: plus(total, through(glossy, bsdf.glossy)), total)


def _tables(world: World, units: Units) -> tuple[WorldTables, np.ndarray, np.ndarray | None, list[Shell]]:
    """Returns the tables, the raw box of each glass solid, and the results of `_sealed_meshes` and `shells_of`."""
    memo, (is_path, samples, bounces, _) = world.memo, world.sampling
    if units.zoom > 1:
        zoom = Transform.scaling(units.zoom)
        zoomed = (each._replace(shape=each.shape.transformed(zoom)) for each in world.primitives)
        world = world._replace(primitives=memo.get("zoomed", (world.primitives, zoom), partial(tuple, zoomed)))
    build = partial(Aggregate.of, world.primitives, memo, is_incoherent=is_path)
    aggregate = memo.get("aggregate", (world.primitives, is_path), build, is_shared=True)
    if world.is_general:
        aggregate = memo.get(
            "general aggregate", (world.primitives, is_path), partial(aggregate.general, world.primitives)
        )
    looks = [each.materials for each in world.primitives], _surfaces_at_rest(world), world.materials, units
    materials = memo.get("materials", looks, lambda: Materials.of(world, units))
    has_glass = world.is_general or (materials.has.glass and world.primitives)
    glass, boxes = Glass.of(world) if has_glass else (None, np.empty(0))
    weight = SampleWeight(Int32(samples * units.gain), q30.of(1 / math.sqrt(samples * units.gain)))
    shells = shells_of(world) if materials.has.single_sided else []
    alpha_test = AlphaTest.of(world, materials, aggregate.primitives, bool(shells))
    # Every ray passes what is hidden. In the general kernel, this also lets all rays share one function.
    may_hide = world.is_general or "visible" in world.animation.keyed
    casts_all = all(each.casts_shadow for each in world.materials)
    shadowless = _shadowless(world) if may_hide or not casts_all else None
    aggregate = replace(aggregate, alpha_test=alpha_test, shadowless=shadowless)
    lighting = world.lights, world.sampling, world.animation, units, is_path and (world.primitives, world.materials)
    tables = WorldTables(
        aggregate.seen_by(Visibility.SHADOWLESS) if may_hide else aggregate,
        materials,
        memo.get("light tables", lighting, lambda: Lights.of(world, units, weight)),
        Fog.of(world, units),
        glass,
        Int32(bounces),
        units.is_color,
        is_path,
        _may_overflow(world, materials.has),
        flag(not world.fog and casts_all, world.is_general),
    )
    return tables, boxes, _sealed_meshes(world), shells


def _sealed_meshes(world: World) -> np.ndarray | None:
    """Returns the meshes' raw boxes, if no light can get into any of them.

    That spares a Hack ROM the code for their insides, so it is not worked out for more faces than a ROM could hold.
    """
    surfaces = _surfaces_at_rest(world)
    if not 0 < sum(len(each.faces) for each in surfaces) <= _ROM_FACES or any(map(world.uses, _SEE_THROUGH)):
        return None
    if any(each.open_materials or each.is_backed.any() for each in surfaces):
        return None
    if world.uses("is_single_sided") and any(each.sides.any() or each.windings[0].any() for each in surfaces):
        return None
    return np.array([raw_box(each.shape) for each in world.primitives if isinstance(each.shape, Instance)])


def _surfaces_at_rest(world: World) -> list[Surface]:
    return [each.shape.surface_at_rest for each in world.primitives if isinstance(each.shape, Instance)]


def _shadowless(world: World) -> Shadowless:
    by_solid: dict[int, Visibility] = {}  # a boolean's operands follow it
    for each in world.primitives:
        own = world.materials_of(each)
        level = Visibility.GLOWING if any(any(one.emit) for one in own) else Visibility.SHADOWLESS
        by_solid.setdefault(each.solid, Visibility.CASTING if own[0].casts_shadow else level)
    meshes = (by_solid[each.solid] for each in world.primitives if isinstance(each.shape, Instance))
    shown = [by_solid[each.solid] if each.is_visible else Visibility.HIDDEN for each in world.primitives]
    levels = Int32(np.array(shown, np.int32))
    return Shadowless(levels, flag(any(level < Visibility.CASTING for level in meshes), world.is_general))


def _may_overflow(world: World, has: Features) -> bool:
    """Light has no bound near a point light, at the peak of a lobe, or through any number of clear faces."""
    is_unbounded = has.glass or (world.sampling.is_path_traced and has.rough)
    if is_unbounded or any(isinstance(light, PointLight) for light in world.lights):
        return True
    return world.animation.brightest * (1 + world.uses("highlight")) * (world.sampling.bounces + 1) >= MAX_LIGHT
