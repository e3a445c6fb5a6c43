"""The `pathtrace` renderer: a path integrator, with multiple importance sampling and Russian roulette."""

from typing import NamedTuple, cast

from pipelines.geometry import q30
from pipelines.geometry.camera import Camera, Lens, camera_of
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import Ray
from pipelines.geometry.sampling import sample_disc
from pipelines.renderers.film import Film, summed
from pipelines.renderers.planes import Planes
from pipelines.renderers.tables import SceneTables, flatten
from pipelines.runtime.program import Program
from pipelines.scene import PathtraceScene
from pipelines.scene.camera import LensCamera
from pipelines.shading.bsdf import Bsdf
from pipelines.shading.lights import Receiver
from pipelines.shading.lobes import SPECULAR
from pipelines.shading.sampler import Sampler
from pipelines.shading.spectrum import Radiance, SampleSum, Spectrum, filled, max_component, weighted
from vecfix import Fix, Int32, Mask, Vec3, branch, kernel, loop, maximum, minimum, mul, random_bits, tree, where
from vecfix.primitives import MAX


class _Path(NamedTuple):
    ray: Ray
    throughput: Spectrum  # Q2.30; 0 when the path has ended
    sqrt_pdf: Fix  # of the ray's direction, at the surface that it left
    depth: Int32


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
    key = random_bits(seed, y << 14 | x)

    def camera_path(sample: Int32) -> _Path:
        sampler = Sampler.of(key, sample, Int32(0))
        across, down = sampler.get_2d("pixel")
        ray = camera.generate_ray(Fix(x) + (across >> 14), Fix(y) + (down >> 14))
        ray = lens.refract(ray, *sample_disc(*sampler.get_2d("lens"))) if lens else ray
        return _Path(ray, filled(scene.black, 16384), SPECULAR, Int32(0))

    def step(pixel: _Pixel) -> _Pixel:
        path, started, total, excess, sums = pixel
        path, started = branch(pixel.is_between_paths, lambda: (camera_path(started), started + 1), (path, started))
        throughput = tree.map_leaves(lambda each: maximum(minimum(each, q30.ONE), 0), path.throughput)
        path = path._replace(ray=path.ray.clamped(), throughput=throughput, depth=path.depth & 63)
        sampler = Sampler.of(key, started - 1, path.depth)
        onward, emitted, reflected, planes = _follow(path, sampler, scene, excess, film)
        sums = where(path.depth == 0, summed(sums, planes), sums)
        return _Pixel(onward, started, total.plus(emitted).plus(reflected.value), reflected.excess, sums)

    ended = _Path(Ray(camera.position, camera.forward), scene.black, SPECULAR, Int32(0))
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
    background = film.background(scene.background, path.depth)
    missed = ended, weighted(background, path.throughput, dither), unlit, film.missed
    if scene.is_empty:
        return missed
    hit = scene.aggregate.intersect(path.ray)

    def on_surface() -> tuple[_Path, Spectrum, Radiance, Planes]:
        interaction = SurfaceInteraction.of(scene.aggregate.primitives, path.ray, hit)
        materials = scene.materials
        emit = (materials.at(interaction) if materials.models else materials.table[interaction.material]).emit

        def emitted() -> Spectrum:
            weight = scene.area_lights.bsdf_weight(interaction, path.sqrt_pdf) if scene.area_lights else q30.ONE
            weight = where(materials.is_light(interaction), weight, q30.ONE)
            return weighted(emit, _scaled(path.throughput, weight), dither)

        scatters = path.depth <= scene.bounces
        onward, reflected = branch(scatters, lambda: _scatter(path, interaction, sampler, scene, unlit), (ended, unlit))
        return onward, branch(max_component(emit) > 0, emitted, 0), reflected, film.at(interaction)

    return branch(hit.found, on_surface, missed)


def _scatter(
    path: _Path, interaction: SurfaceInteraction, sampler: Sampler, scene: SceneTables, unlit: Radiance
) -> tuple[_Path, Radiance]:
    (choice, roulette), (dither, light_dither) = sampler.get_2d("lobe and roulette"), sampler.get_2d("rounding")
    origin, bsdf = (
        interaction.spawn_origin(),
        Bsdf(interaction, scene.materials.at(interaction), scene.materials.has, choice),
    )
    throughput = _tinted(path.throughput, bsdf.color)

    def direct_light() -> Radiance:
        glossy = (bsdf.is_glossy, bsdf.glossy) if bsdf.has.rough else None
        receiver = Receiver(interaction, lambda: throughput, scene.sample_weight, glossy, light_dither)
        ambient = Radiance(where(bsdf.is_glossy, 0, scene.ambient), unlit.excess)
        light, excess = scene.lights.direct_light(scene.aggregate, receiver, ambient)
        total = Radiance(weighted(light, throughput, dither), excess)
        if not scene.area_lights:
            return total
        term = _sample_area_light(bsdf, origin, throughput, sampler, scene)
        return total.plus(term, lambda: scene.sample_weight.of(term))

    reflected = branch(~bsdf.is_specular & (max_component(throughput) > 0), direct_light, unlit)
    ray, scattering, color = bsdf.sample(origin, *sampler.get_2d("bounce"))
    onward = _russian_roulette(_scaled(_tinted(path.throughput, color), scattering.weight), roulette, path.depth)
    # No light is sampled from a far hit, whose position is not known.
    return _Path(ray, onward, where(interaction.is_far, SPECULAR, scattering.sqrt_pdf), path.depth + 1), reflected


def _sample_area_light(
    bsdf: Bsdf, origin: Vec3, throughput: Spectrum, sampler: Sampler, scene: SceneTables
) -> Spectrum:
    assert scene.area_lights
    light, emitter, sample = scene.area_lights.sample_light(bsdf.interaction, origin, sampler)
    sqrt_pdf, bsdf_weight = bsdf.evaluate(sample.direction)
    weight = q30.mul(scene.area_lights.light_weight(emitter, sample.view, sqrt_pdf), bsdf_weight)

    def unless_occluded() -> Spectrum:
        emit = scene.materials.table[scene.materials.row_of(light.number, light.triangle, light.material)].emit
        term = weighted(emit, _scaled(throughput, weight), sampler.get_2d("rounding")[0])
        is_occluded = scene.aggregate.is_occluded(
            bsdf.interaction.spawn_ray(origin, sample.direction), sample.max_distance
        )
        return where(is_occluded, 0, term)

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
