"""The `pathtrace` renderer: a path integrator, with multiple importance sampling and Russian roulette.

A `[[light]]` has no size, so no path can hit it, and its shadow rays go through glass. Glowing shapes and the
background shine through glass only along refracted paths, which keeps their caustics. So nothing counts twice.
"""

from functools import partial
from typing import NamedTuple, cast

from pipelines.geometry import q30
from pipelines.geometry.aggregate import Aggregate, Visibility
from pipelines.geometry.camera import Camera, Lens, PerspectiveCamera, camera_of
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import Ray
from pipelines.geometry.sampling import sample_disc
from pipelines.limits import MAX_CLEAR_FACES
from pipelines.renderers.film import Film, summed
from pipelines.renderers.planes import Planes
from pipelines.renderers.tables import SceneTables, flatten
from pipelines.runtime.program import Program
from pipelines.scene import PathtraceScene
from pipelines.scene.camera import LensCamera
from pipelines.shading.bsdf import Bsdf
from pipelines.shading.glass import Passage
from pipelines.shading.lights import Highlight, Receiver
from pipelines.shading.lobes import SPECULAR
from pipelines.shading.material import Material
from pipelines.shading.media import Media
from pipelines.shading.sampler import Sampler
from pipelines.shading.spectrum import Radiance, SampleSum, Spectrum, filled, max_component, modulate, plus, weighted
from vecfix import Fix, Int32, Mask, Vec3, branch, kernel, loop, maximum, minimum, mul, random_bits, tree, where
from vecfix.primitives import MAX


class _Path(NamedTuple):
    ray: Ray
    throughput: Spectrum  # Q2.30; 0 when the path has ended
    sqrt_pdf: Fix  # of the ray's direction, at the surface that it left
    depth: Int32  # how many surfaces it has met
    media: Media | None  # in a scene with glass
    unbent: Int32 | None  # how many of those surfaces it went straight through, which is no bounce
    is_diffuse: Mask | None  # it has left a matte surface, so it gathers light, which no fog dims

    @classmethod
    def start(cls, ray: Ray, throughput: Spectrum, media: Media | None, scene: SceneTables) -> "_Path":
        is_diffuse = Mask(False) if scene.fog or scene.aggregate.shadowless else None
        return cls(ray, throughput, SPECULAR, Int32(0), media, Int32(0) if media else None, is_diffuse)

    @property
    def bounces(self) -> Int32:
        return self.depth if self.unbent is None else self.depth - (self.unbent & 63)


class _Pixel(NamedTuple):
    path: _Path
    started: Int32  # how many paths
    total: SampleSum
    excess: Spectrum | None
    planes: Planes  # summed over the camera rays

    @property
    def is_between_paths(self) -> Mask:
        return max_component(self.path.throughput) == 0


@kernel
def trace_pixel(
    x: Int32, y: Int32, camera: Camera, lens: Lens | None, scene: SceneTables, samples: Int32, seed: Int32, film: Film
) -> Planes:
    """One loop serves all of a pixel's paths, so no lane waits for another's longer one."""
    key, is_pinhole = random_bits(seed, y << 14 | x), isinstance(camera, PerspectiveCamera) and not lens
    media = scene.media_at(camera.position) if is_pinhole else Media() if scene.glass else None

    def camera_path(sample: Int32) -> _Path:
        sampler = Sampler.of(key, sample, Int32(0))
        across, down = sampler.get_2d("pixel")
        ray = camera.generate_ray(Fix(x) + (across >> 14), Fix(y) + (down >> 14))
        ray = lens.refract(ray, *sample_disc(*sampler.get_2d("lens"))) if lens else ray
        return _Path.start(ray, filled(scene.black, 16384), media if is_pinhole else scene.media_at(ray.origin), scene)

    def step(pixel: _Pixel) -> _Pixel:
        path, started, total, excess, sums = pixel
        path, started = branch(pixel.is_between_paths, lambda: (camera_path(started), started + 1), (path, started))
        throughput = tree.map_leaves(lambda each: maximum(minimum(each, q30.ONE), 0), path.throughput)
        path = path._replace(ray=path.ray.clamped(), throughput=throughput, depth=path.depth & 63)
        sampler = Sampler.of(key, started - 1, path.depth)
        onward, emitted, reflected, planes = _follow(path, sampler, scene, excess, film)
        sums = where(path.depth == 0, summed(sums, planes), sums)
        return _Pixel(onward, started, total.plus(emitted).plus(reflected.value), reflected.excess, sums)

    ended = _Path.start(Ray(camera.position, camera.forward), scene.black, media, scene)
    start = _Pixel(ended, Int32(0), SampleSum.empty(scene.black), scene.no_excess, film.zero)
    pixel = loop(lambda pixel: ~pixel.is_between_paths | (pixel.started < samples), step, start, limit=MAX)
    light = Radiance(pixel.total.mean(scene.sample_weight.divisor), pixel.excess).in_pixel()
    planes = film.resolve(
        pixel.planes, samples, scene.aggregate, lambda: camera.generate_ray(Fix(x) + 0.5, Fix(y) + 0.5)
    )
    return {"light": light, **planes}


def _follow(
    path: _Path, sampler: Sampler, scene: SceneTables, excess: Spectrum | None, film: Film
) -> tuple[_Path, Spectrum, Radiance, Planes]:
    """The next ray; the emitted and the reflected light at this ray's hit, times the throughput; and its planes."""
    dither, ended = sampler.get_2d("rounding")[0], path._replace(throughput=scene.black)
    unlit = Radiance(scene.black, excess)
    background = scene.background.along(path.ray)
    if scene.fog:
        background = where(path.is_diffuse, background, scene.fog.over(background, path.ray))
    missed = ended, weighted(film.background(background, path.depth), path.throughput, dither), unlit, film.missed
    if scene.is_empty:
        return missed
    hit, surface = scene.intersect(path.ray, path.media, _seen_by(path.is_diffuse, scene))

    def on_surface() -> tuple[_Path, Spectrum, Radiance, Planes]:
        interaction, material, passage = surface()
        arrived, glow = path, scene.black
        if scene.fog:
            clarity = where(path.is_diffuse, Fix(1), scene.fog.transmittance(path.ray, hit.distance))
            arrived = path._replace(throughput=_tinted(path.throughput, clarity))
            glow = weighted(scene.fog.glow(clarity), path.throughput, dither)

        def emitted() -> Spectrum:
            weight = scene.area_lights.bsdf_weight(interaction, path.sqrt_pdf) if scene.area_lights else q30.ONE
            weight = where(scene.materials.is_light(interaction), weight, q30.ONE)
            return weighted(material.emit, _scaled(arrived.throughput, weight), dither)

        scatter = partial(_scatter, arrived, interaction, material, passage, sampler, scene, unlit)
        scatters = (path.bounces <= scene.bounces) | (passage.is_matched & (material.glass > 0) if passage else False)
        onward, reflected = branch(scatters, scatter, (ended, unlit))
        light = branch(max_component(material.emit) > 0, emitted, 0)
        return onward, plus(light, glow) if scene.fog else light, reflected, film.at(interaction)

    return branch(hit.found, on_surface, missed)


def _seen_by(is_diffuse: Mask | None, scene: SceneTables) -> Aggregate:
    """Light on its way to a matte surface passes what casts no shadow, unless that glows and so must be found."""
    if is_diffuse is None:
        return scene.aggregate
    return scene.aggregate.seen_by(where(is_diffuse, Int32(Visibility.GLOWING.value), Visibility.SHADOWLESS.value))


def _scatter(
    path: _Path,
    interaction: SurfaceInteraction,
    material: Material,
    passage: Passage | None,
    sampler: Sampler,
    scene: SceneTables,
    unlit: Radiance,
) -> tuple[_Path, Radiance]:
    (choice, roulette), has = sampler.get_2d("lobe and roulette"), scene.materials.has
    origin, bsdf = interaction.spawn_origin(), Bsdf(interaction, material, passage, has, choice)
    may_bounce = path.bounces <= scene.bounces if passage else Mask(True)  # if not, it may only go straight on
    if path.is_diffuse is not None:
        path = path._replace(is_diffuse=path.is_diffuse | ~(bsdf.is_specular | bsdf.is_glossy))
    is_lit = ~bsdf.is_specular & (max_component(_tinted(path.throughput, bsdf.color)) > 0)
    is_lit |= (material.highlight > 0) & has.highlights
    reflected = branch(is_lit & may_bounce, lambda: _direct_light(path, bsdf, origin, sampler, scene, unlit), unlit)
    ray, scattering, color, is_refracted = bsdf.sample(origin, sampler)
    throughput = _scaled(_tinted(path.throughput, color), scattering.weight)
    if passage and path.unbent is not None:
        is_unbent = is_refracted & passage.is_matched & (path.unbent < MAX_CLEAR_FACES)
        throughput = where(may_bounce | is_unbent, throughput, 0)
        media = where(is_refracted, passage.beyond, path.media)
        path = path._replace(media=media, unbent=(path.unbent & 63) + Int32(is_unbent))
    throughput = _russian_roulette(throughput, roulette, path.depth)
    # No light is sampled from a far hit, whose position is not known.
    sqrt_pdf = where(interaction.is_far, SPECULAR, scattering.sqrt_pdf)
    return path._replace(ray=ray, throughput=throughput, sqrt_pdf=sqrt_pdf, depth=path.depth + 1), reflected


def _direct_light(
    path: _Path, bsdf: Bsdf, origin: Vec3, sampler: Sampler, scene: SceneTables, unlit: Radiance
) -> Radiance:
    """Times the throughput. A highlight does not depend on the lobe, so it has no noise."""
    (dither, light_dither), interaction = sampler.get_2d("rounding"), bsdf.interaction
    color = where(bsdf.is_specular, 0, bsdf.color) if bsdf.has.highlights else bsdf.color
    throughput, ambient = _tinted(path.throughput, color), where(bsdf.is_glossy, 0, scene.ambient)
    glossy, highlight = (bsdf.is_glossy, bsdf.glossy) if bsdf.has.rough else None, None
    if bsdf.has.highlights:
        highlight = Highlight(color, partial(bsdf.material.glint, interaction), path.throughput)
        ambient = modulate(ambient, color)
    shadows = scene.transmittance_from(path.media)
    receiver = Receiver(interaction, lambda: throughput, scene.sample_weight, glossy, light_dither, highlight, shadows)
    light, excess = scene.lights.direct_light(scene.aggregate, receiver, Radiance(ambient, unlit.excess))
    total = Radiance(weighted(light, path.throughput if highlight else throughput, dither), excess)
    if not scene.area_lights:
        return total
    term = _sample_area_light(path._replace(throughput=throughput), bsdf, origin, sampler, scene)
    return total.plus(term, lambda: scene.sample_weight.of(term))


def _sample_area_light(path: _Path, bsdf: Bsdf, origin: Vec3, sampler: Sampler, scene: SceneTables) -> Spectrum:
    """Its shadow ray sees what the path's next ray would, so that their weights add up to 1."""
    assert scene.area_lights
    light, emitter, sample = scene.area_lights.sample_light(bsdf.interaction, origin, sampler)
    sqrt_pdf, bsdf_weight = bsdf.evaluate(sample.direction)
    weight = q30.mul(scene.area_lights.light_weight(emitter, sample.view, sqrt_pdf), bsdf_weight)

    def unless_occluded() -> Spectrum:
        emit = scene.materials.table[scene.materials.row_of(light.number, light.triangle, light.material)].emit
        ray, throughput = bsdf.interaction.spawn_ray(origin, sample.direction), _scaled(path.throughput, weight)
        if scene.fog:
            throughput = _tinted(
                throughput, where(path.is_diffuse, 1, scene.fog.transmittance(ray, sample.max_distance))
            )
        term = weighted(emit, throughput, sampler.get_2d("rounding")[0])
        return where(_seen_by(path.is_diffuse, scene).is_occluded(ray, sample.max_distance), 0, term)

    return branch((weight > 0) & ~bsdf.interaction.is_far, unless_occluded, 0)


def _russian_roulette(throughput: Spectrum, u: Fix, depth: Int32) -> Spectrum:
    """Multiplies by the power of two that brings it over a half, or ends the path. Every path survives depth 0."""
    shortfall = q30.BITS - max_component(throughput).steps.bit_length()
    doublings = maximum(minimum(shortfall, where(depth == 0, Int32(0), 14)), 0)
    factor = where(u < q30.ONE >> doublings, 1 << doublings, 0)
    return tree.map_leaves(lambda each: mul(each, factor, overflow="wrap"), throughput)


def _tinted(throughput: Spectrum, color: Spectrum) -> Spectrum:
    return tree.map_leaves(lambda a, b: mul(a, b, rounding="floor", overflow="saturate"), throughput, color)


def _scaled(throughput: Spectrum, weight: Fix) -> Spectrum:
    return weighted(throughput, q30.clamp_abs(weight, 16384))


def program(scene: PathtraceScene, planes: tuple[str, ...] = ()) -> Program:
    (tables, zoom), view = flatten(scene), cast(LensCamera, scene.fitted_camera)
    lens = Lens.of(view, zoom) if any(scene.values_of([scene.camera], "aperture")) else None
    camera, film = camera_of(view, scene.size, zoom), Film.of(planes, scene, zoom)
    return Program.of(trace_pixel.bind, scene.size, camera, lens, tables, Int32(scene.samples), Int32(scene.seed), film)
