"""The `raytrace` renderer: a Whitted integrator, with hard shadows, mirrors, glass and fog."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from pipelines.geometry import q30
from pipelines.geometry.aggregate import Aggregate
from pipelines.geometry.camera import Camera, PerspectiveCamera, camera_of
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import WORLD, Ray
from pipelines.geometry.sampling import sample_positions
from pipelines.limits import MAX_CLEAR_FACES
from pipelines.renderers.film import Film
from pipelines.renderers.planes import Planes
from pipelines.renderers.tables import MATTE_METAL, SceneTables, flatten
from pipelines.runtime.program import Program
from pipelines.scene import RaytraceScene
from pipelines.shading import optics
from pipelines.shading.lights import Highlight, Receiver
from pipelines.shading.material import Features, Material
from pipelines.shading.media import Media
from pipelines.shading.spectrum import Radiance, SampleSum, Spectrum, filled, max_component, modulate, plus
from vecfix import Fix, Int32, Mask, Table, Vec3, branch, count, kernel, loop, maximum, minimum, product, tree, where
from vecfix.control import sum_over
from vecfix.primitives import MAX

# Where glass splits a ray, a part with less throughput than this is dropped. That bounds a pixel's work.
_LEAST_SPLIT = 1 / 4096
_HALF = Fix(0.5)


class _Sums(NamedTuple):
    """Over a pixel's samples."""

    light: SampleSum
    excess: Spectrum | None
    planes: Planes


class _Path(NamedTuple):
    ray: Ray
    throughput: Spectrum  # 0 when the path has ended
    depth: Int32  # how many surfaces it has met
    media: Media | None  # in a scene with glass
    unbent: Int32 | None  # how many of those surfaces it went straight through, which is no bounce

    @property
    def bounces(self) -> Int32:
        return self.depth if self.unbent is None else (self.depth & 63) - (self.unbent & 63)


class _Splits(NamedTuple):
    """Glass makes a tree of paths. With no stack, each is traced again from the camera. Bit n is about bounce n."""

    refracted: Int32  # where this path goes through the glass
    pending: Int32  # where a refracted path is still to be traced
    first_new: Int32  # the first bounce that no earlier path has counted


class _Shares(NamedTuple):
    """The fractions of the light that a material reflects diffusely, mirrors, and passes to its glass."""

    diffuse: Spectrum
    mirror: Spectrum
    glass: Fix

    @classmethod
    def of(cls, material: Material, has: Features) -> "_Shares":
        mirror, rest = material.reflect, 1 - material.reflect
        if has.metal:
            metal = material.metal
            if has.file_metal:  # most of it is matte, as there may be nothing to mirror but a black sky
                polish = maximum(1 - (material.alpha >> 14) * round(1 / MATTE_METAL**2), 0)
                metal = where(material.is_file_metal, metal * polish >> 1, metal)
            mirror = plus(mirror, modulate(rest, metal, material.color))
            rest = modulate(rest, 1 - metal)
        diffuse = modulate(material.color, modulate(rest, 1 - material.glass))
        if has.rough:  # a blurred reflection needs many rays, so it turns diffuse as it gets rougher
            blur = q30.sqrt(material.alpha) >> 14
            diffuse, mirror = plus(diffuse, modulate(mirror, blur)), modulate(mirror, 1 - blur)
        return cls(diffuse, mirror, modulate(rest, material.glass))


@kernel
def trace_pixel(
    x: Int32, y: Int32, camera: Camera, scene: SceneTables, samples: Table[tuple[Fix, Fix]] | None, film: Film
) -> Planes:
    visible = scene.aggregate.culled_to_pixel(camera, x, y)
    media = None
    if isinstance(camera, PerspectiveCamera):  # once for all rays
        scene, media = _seen_from(scene, q30.clamp_abs(camera.position, WORLD)), scene.media_at(camera.position)

    def camera_ray(across: Fix = _HALF, down: Fix = _HALF) -> Ray:
        return camera.generate_ray(Fix(x) + across, Fix(y) + down)

    if samples is None:
        light, planes = _radiance(camera_ray(), media, visible, scene, scene.no_excess, film)
        return {"light": light.in_pixel(), **film.resolve(planes, Int32(1), visible, camera_ray)}

    def sample(index: Int32) -> _Sums:
        (value, excess), planes = _radiance(camera_ray(*samples[index]), media, visible, scene, scene.no_excess, film)
        return _Sums(SampleSum.of(value), excess, planes)

    sums = sum_over(count(samples), sample, _Sums(SampleSum.empty(scene.black), scene.no_excess, film.zero))
    light = Radiance(sums.light.mean(count(samples)), sums.excess)
    return {"light": light.in_pixel(), **film.resolve(sums.planes, count(samples), visible, camera_ray)}


def _seen_from(scene: SceneTables, origin: Vec3) -> SceneTables:
    if scene.lights.viewpoint or scene.glass:  # a path gets past a plane only through glass
        return scene
    return replace(scene, lights=scene.lights.seen_from(scene.aggregate, origin))


def _radiance(
    ray: Ray, media: Media | None, visible: Aggregate, scene: SceneTables, excess: Spectrum | None, film: Film
) -> tuple[Radiance, Planes]:
    """The radiance along a camera ray, and the planes of its first hit."""
    missed = Radiance(film.background(_background(ray, scene), 0), excess), film.missed
    if scene.is_empty:
        return missed
    scene = _seen_from(scene, ray.origin)
    has, media = scene.materials.has, media or scene.media_at(ray.origin)
    first = _Path(ray, filled(scene.black, 1), Int32(0), media, Int32(0) if media else None)
    if not (has.mirrors or has.glass or scene.fog):
        hit = visible.intersect(ray)

        def on_surface() -> tuple[Radiance, Planes]:
            interaction = SurfaceInteraction.of(scene.aggregate.primitives, ray, hit)
            material = scene.materials.at(interaction)
            light = _shade(first, interaction, material, material.color, scene, excess)
            return light, film.at(interaction)

        return branch(hit.found, on_surface, missed)

    def step(state: tuple[_Path, _Splits, Radiance, Planes]) -> tuple[_Path, _Splits, Radiance, Planes]:
        path, splits, total, first_planes = state
        path, is_bounced = path._replace(ray=path.ray.clamped()), path.depth != 0
        path, splits, total, planes = _follow(path, visible.unculled_where(is_bounced), splits, total, scene, film)
        if has.glass:
            restarts = (max_component(path.throughput) == 0) & (splits.pending != 0)
            path, splits = branch(restarts, lambda: (first, _next_split(splits)), (path, splits))
        return path, splits, total, where(is_bounced, first_planes, planes)

    state = first, _Splits(Int32(0), Int32(0), Int32(0)), Radiance(scene.black, excess), film.missed
    return loop(lambda state: max_component(state[0].throughput) > 0, step, state, limit=MAX)[2:]


def _background(ray: Ray, scene: SceneTables) -> Spectrum:
    light = scene.background.along(ray)
    return scene.fog.over(light, ray) if scene.fog else light


def _next_split(splits: _Splits) -> _Splits:
    depth = splits.pending.bit_length()
    bit = 1 << (depth - 1)
    return _Splits(splits.refracted & (bit - 1) | bit, splits.pending ^ bit, depth)


def _shade(
    path: _Path,
    interaction: SurfaceInteraction,
    material: Material,
    diffuse: Spectrum,
    scene: SceneTables,
    excess: Spectrum | None,
) -> Radiance:
    """Emitted and diffusely reflected radiance, with highlights, before the path's throughput is applied."""

    def throughput(color: Spectrum = diffuse) -> Spectrum:
        return tree.map_leaves(lambda a, b: product(a, b).narrow(2, overflow="saturate"), path.throughput, color)

    transmittance = scene.transmittance_from(path.media)
    receiver = Receiver(interaction, throughput, scene.sample_weight, transmittance=transmittance)
    if scene.materials.has.highlights:
        highlight = Highlight(diffuse, partial(material.glint, interaction), throughput(Fix(1)))
        receiver = receiver._replace(highlight=highlight)
        ambient = Radiance(modulate(diffuse, scene.ambient), excess)
        reflected, excess = scene.lights.direct_light(scene.aggregate, receiver, ambient)
    else:
        light, excess = scene.lights.direct_light(scene.aggregate, receiver, Radiance(scene.ambient, excess))
        reflected = modulate(diffuse, light)
    return Radiance(material.emit, excess).plus(
        reflected, lambda: scene.sample_weight.of(modulate(path.throughput, reflected))
    )


def _follow(
    path: _Path, aggregate: Aggregate, splits: _Splits, total: Radiance, scene: SceneTables, film: Film
) -> tuple[_Path, _Splits, Radiance, Planes]:
    """Add what one ray sees, and find the next."""
    has, ended = scene.materials.has, path._replace(throughput=scene.black)
    hit, surface = scene.intersect(path.ray, path.media, aggregate)
    is_new = path.bounces >= splits.first_new if has.glass else Mask(True)
    if scene.fog:
        clarity = where(hit.found, scene.fog.transmittance(path.ray, hit.distance), 1)
        glow = where(is_new, modulate(path.throughput, scene.fog.glow(clarity)), 0)
        total = total.plus(glow, lambda: scene.sample_weight.of(glow))
        path = path._replace(throughput=modulate(path.throughput, clarity))

    def on_surface() -> tuple[Radiance, Planes, _Path, _Splits]:
        interaction, material, passage = surface()
        shares = _Shares.of(material, has)
        seen = branch(
            is_new & ((max_component(shares.diffuse) > 0) | ((material.highlight > 0) & has.highlights)),
            lambda: _shade(path, interaction, material, shares.diffuse, scene, total.excess),
            Radiance(material.emit, total.excess),
        )
        mirrors, is_unbent = max_component(shares.mirror) > 0, Mask(False)
        if passage and path.unbent is not None:
            is_unbent = passage.is_matched & ~mirrors & (path.unbent < MAX_CLEAR_FACES)

        def bounce() -> tuple[_Path, _Splits]:
            direction = optics.reflect(path.ray.direction, interaction.shading_normal)
            ray = interaction.spawn_ray(interaction.spawn_origin(), direction)
            throughput, depth = modulate(path.throughput, shares.mirror), minimum(path.depth, 62 if passage else 30) + 1
            mirrored = path._replace(ray=ray, throughput=throughput, depth=depth)
            if not (passage and path.unbent is not None):
                return mirrored, splits
            direction, reflectance = optics.refract(path.ray.direction, interaction.shading_normal, *passage.etas)
            clear = modulate(path.throughput, shares.glass)
            reflected = mirrored._replace(throughput=plus(throughput, modulate(clear, reflectance)))
            transmitted = modulate(clear, maximum(1 - reflectance, 0), material.tint(has), passage.tint)
            ray, unbent = interaction.spawn_refracted_ray(passage.origin, direction), path.unbent + Int32(is_unbent)
            return _split(reflected, _Path(ray, transmitted, depth, passage.beyond, unbent), path.bounces, splits)

        goes_on = ((path.bounces < scene.bounces) | is_unbent) & (mirrors | (material.glass > 0))
        return seen, film.at(interaction), *branch(goes_on, bounce, (ended, splits))

    background = film.background(_background(path.ray, scene), path.depth)
    missed = Radiance(background, total.excess), film.missed, ended, splits
    seen, planes, next_path, splits = branch(hit.found, on_surface, missed)
    term = where(is_new, modulate(path.throughput, seen.value), 0)
    return (
        next_path,
        splits,
        Radiance(total.value, seen.excess).plus(term, lambda: scene.sample_weight.of(term)),
        planes,
    )


def _split(reflected: _Path, refracted: _Path, bounce: Int32, splits: _Splits) -> tuple[_Path, _Splits]:
    """The one that this path takes."""
    back, through = max_component(reflected.throughput), max_component(refracted.throughput)
    is_split, bit = minimum(back, through) >= _LEAST_SPLIT, 1 << maximum(minimum(bounce, 30), 0)
    refracts = where(is_split, splits.refracted & bit != 0, through > back)
    pending = splits.pending | where(is_split & (bounce >= splits.first_new), bit, 0)
    return where(refracts, refracted, reflected), splits._replace(pending=pending)


def program(scene: RaytraceScene, planes: tuple[str, ...] = ()) -> Program:
    tables, zoom = flatten(scene)
    view = scene.fitted_camera, scene.size, zoom
    camera = scene.memo.get("camera", view, lambda: camera_of(*view))
    samples = scene.memo.get("samples", (scene.samples,), lambda: sample_positions(scene.samples))
    film = Film.of(planes, scene, zoom)
    return Program.of(trace_pixel.bind, scene.size, camera, tables, samples if scene.samples > 1 else None, film)
