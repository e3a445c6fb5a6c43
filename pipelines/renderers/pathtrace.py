"""The `pathtrace` renderer: a path integrator, with multiple importance sampling and Russian roulette.

No path can hit a lamp, even one with a size, and its shadow rays go through glass. Glowing shapes and the sky shine
through glass only along refracted paths, which keeps their caustics. So nothing counts twice. Throughputs are Q2.30.
"""

from pipelines.geometry import q30
from pipelines.geometry.camera import Camera, Lens, PerspectiveCamera, camera_of
from pipelines.geometry.flags import flag, when
from pipelines.geometry.rays import Ray
from pipelines.geometry.sampling import sample_disc
from pipelines.renderers.film import Film, Planes, Sums
from pipelines.renderers.kernels import Tracer
from pipelines.runtime.finish import Finish
from pipelines.shading.bsdf import Bsdf
from pipelines.shading.paths import Path, Vertex
from pipelines.shading.sampler import Sampler, Sequence
from pipelines.shading.spectrum import Radiance, Spectrum, max_component, plus, scaled, tinted, weighted
from pipelines.shading.tables import WorldTables
from pipelines.shading.units import Units
from pipelines.world import World
from vecfix import Fix, Int32, Vec3, branch, clamp, kernel, loop, mul, tree, where
from vecfix.primitives import MAX


@kernel(cached=True)
def trace_pixel(
    x: Int32, y: Int32, camera: Camera, lens: Lens, world: WorldTables, samples: Int32, seed: Int32, film: Film
) -> Planes:
    """One loop serves all of a pixel's paths, so no lane waits for another's longer one."""
    sequence = Sequence.of(seed, x, y, samples)
    world = world.seen_from(camera.position) if isinstance(camera, PerspectiveCamera) and not lens.is_used else world

    def camera_path(sample: Int32) -> Path:
        sampler = sequence.at(sample, Int32(0))
        across, down = sampler.get_2d("pixel")
        pinhole = camera.generate_ray(Fix(x) + (across >> 14), Fix(y) + (down >> 14))
        ray = when(lens.is_used, lambda: lens.refract(pinhole, *sample_disc(*sampler.get_2d("lens"))), pinhole)
        return world.seen_from(ray.origin).start(ray, world.gray(16384))

    def step(state: tuple[Path, Int32, Sums]) -> tuple[Path, Int32, Sums]:
        path, started, sums = state
        path, started = branch(path.has_ended, lambda: (camera_path(started), started + 1), (path, started))
        path = path._replace(ray=path.ray.clamped(), throughput=clamp(path.throughput, 0, 16384))
        onward, emitted, reflected, planes = _follow(path, sequence.at(started - 1, path.depth), world, film)
        sums = film.guided(sums, path, planes, emitted, reflected, started - 1, samples)
        return onward, started, sums.with_light(Radiance(emitted, None)).with_light(reflected).with_planes(path, planes)

    start = world.start(Ray(Vec3(0, 0, 0), Vec3(0, 0, 0)), world.gray(0)), Int32(0), film.blank(world)
    sums = loop(lambda state: ~state[0].has_ended | (state[1] < samples), step, start, limit=MAX)[2]
    divisor = world.lights.sample_weight.divisor
    planes = film.developed(sums.mean(divisor), sums.planes, samples, world, camera, x, y)
    return planes | (sums.guides.planes(planes["light"], samples, divisor) if sums.guides else {})


def _follow(path: Path, sampler: Sampler, world: WorldTables, film: Film) -> tuple[Path, Spectrum, Radiance, Planes]:
    """Returns the next path; the emitted and reflected light of this ray, times the throughput; and its planes."""
    dither, ended = sampler.dithers()[0], (path.ended(), world.darkness)

    def on_surface(vertex: Vertex) -> tuple[Path, Spectrum, Radiance, Planes]:
        (interaction, material, _), (clarity, glow) = vertex, world.fog_along(path, vertex.interaction.hit.distance)
        arrived = path._replace(throughput=tinted(path.throughput, clarity))

        def emitted() -> Spectrum:
            assert path.sqrt_pdf is not None
            weight = where(material.is_light, world.lights.path_weight(interaction, path.sqrt_pdf), q30.ONE)
            return weighted(material.emit, scaled(arrived.throughput, weight), dither)

        light = plus(branch(max_component(material.emit) > 0, emitted, 0), weighted(glow, path.throughput, dither))
        scatters = (path.bounces <= world.bounces) | vertex.is_matched
        onward, reflected = branch(scatters, lambda: _scatter(arrived, vertex, sampler, world), ended)
        return onward, light, reflected, film.at(interaction, material) | film.features(world, vertex)

    (sky, excess), nothing = film.background(world, path), film.missed | film.features(world, None)
    missed = ended[0], weighted(sky, path.throughput, dither), ended[1]._replace(excess=excess), nothing
    return world.follow(path, on_surface, missed, sampler.get_1d("coverage"))


def _scatter(path: Path, vertex: Vertex, sampler: Sampler, world: WorldTables) -> tuple[Path, Radiance]:
    """Chooses one lobe, and returns the path that it scatters and the light that it reflects."""
    choice, roulette = sampler.get_third("bounce"), sampler.get_1d("roulette")
    origin, bsdf = vertex.interaction.spawn_origin(), Bsdf(*vertex, world.has, choice)
    may_bounce = path.bounces <= world.bounces  # if not, it may only go straight on
    if path.is_diffuse is not None:
        path = path._replace(is_diffuse=path.is_diffuse | ~(bsdf.is_specular | bsdf.is_glossy))
    is_lit = ~bsdf.is_specular & (max_component(tinted(path.throughput, bsdf.color)) > 0)
    is_lit |= (vertex.material.highlight > 0) & world.has.highlights
    reflected = branch(is_lit & may_bounce, lambda: _light(path, vertex, bsdf, sampler, world), world.darkness)
    reflected = branch(may_bounce, lambda: world.with_sampled_light(reflected, path, bsdf, origin, sampler), reflected)

    ray, scattering, color, is_refracted = bsdf.sample(origin, sampler)
    is_unbent = is_refracted & path.goes_unbent(vertex)
    throughput = where(may_bounce | is_unbent, scaled(tinted(path.throughput, color), scattering.weight), 0)
    onward = path.scattered(vertex, ray, _russian_roulette(throughput, roulette, path.depth), is_refracted, is_unbent)
    return onward._replace(sqrt_pdf=scattering.sqrt_pdf), reflected


def _light(path: Path, vertex: Vertex, bsdf: Bsdf, sampler: Sampler, world: WorldTables) -> Radiance:
    """Returns the throughput times the lamps' light. A highlight does not depend on the lobe, so it has no noise."""
    (dither, light_dither), color = sampler.dithers(), where(bsdf.is_specular, 0, bsdf.color)
    glossy = (bsdf.is_glossy, bsdf.glossy) if world.has.rough else None
    receiver = world.receiver(vertex, color, path.throughput)._replace(glossy=glossy, dither=light_dither)
    direct, tint = world.direct_light(path, receiver, sampler)
    return direct._replace(value=weighted(direct.value, tinted(path.throughput, tint), dither))


def _russian_roulette(throughput: Spectrum, u: Fix, depth: Int32) -> Spectrum:
    """Multiplies by the power of two that brings it over a half, or ends the path. Every path survives depth 0."""
    shortfall = q30.BITS - max_component(throughput).steps.bit_length()
    doublings = clamp(shortfall, 0, where(depth == 0, Int32(0), 14))
    factor = where(u < q30.ONE >> doublings, 1 << doublings, 0)
    return tree.map_leaves(lambda each: mul(each, factor, overflow="wrap"), throughput)


def _arguments(world: World, planes: tuple[str, ...], finish: Finish) -> tuple[object, ...]:
    units, (_, samples, _, seed), view = Units.of(world), world.sampling, world.camera
    lens = Lens.of(view, units.zoom, flag(view.aperture or "aperture" in world.animation.keyed, world.is_general))
    tables, film = WorldTables.of(world, units), Film.of(planes, world, finish, units.zoom)
    return camera_of(view, units.zoom, world.is_general), lens, tables, Int32(samples), Int32(seed), film


TRACER = Tracer(trace_pixel, _arguments)
