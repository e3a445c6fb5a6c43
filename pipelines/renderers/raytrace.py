"""The `raytrace` renderer: a Whitted integrator, with shadows, mirrors, glass and fog."""

from dataclasses import replace

from pipelines.geometry.camera import Camera, camera_of
from pipelines.geometry.rays import Ray
from pipelines.geometry.sampling import sample_positions
from pipelines.renderers.film import Film, Planes, Sums
from pipelines.renderers.kernels import Tracer
from pipelines.runtime.finish import Finish
from pipelines.shading import optics
from pipelines.shading.bsdf import Shares
from pipelines.shading.paths import Path, Splits, Vertex
from pipelines.shading.spectrum import Radiance, Spectrum, max_component, modulate, plus, to_q30
from pipelines.shading.tables import WorldTables
from pipelines.shading.units import Units
from pipelines.world import World
from vecfix import Fix, Int32, Mask, Table, branch, count, kernel, loop, maximum, where
from vecfix.control import sum_over
from vecfix.primitives import MAX

_State = tuple[Path, Splits, Radiance, Planes]


@kernel(cached=True)
def trace_pixel(
    x: Int32, y: Int32, camera: Camera, world: WorldTables, samples: Table[tuple[Fix, Fix]] | None, film: Film
) -> Planes:
    world = world.in_pixel(camera, x, y)

    def sample(across: Fix, down: Fix, index: Int32 | None = None) -> tuple[Radiance, Planes]:
        return _radiance(camera.generate_ray(Fix(x) + across, Fix(y) + down), replace(world, sample=index), film)

    if samples is None:
        return film.developed(*sample(Fix(0.5), Fix(0.5)), Int32(1), world, camera, x, y)
    sums = sum_over(count(samples), lambda index: Sums.of(*sample(*samples[index], index)), film.blank(world))
    return film.developed(sums.mean(count(samples)), sums.planes, count(samples), world, camera, x, y)


def _radiance(ray: Ray, world: WorldTables, film: Film) -> tuple[Radiance, Planes]:
    """Sums the light of every path in the tree that starts with a camera ray."""
    world = world.seen_from(ray.origin)
    first = world.start(ray, world.gray(1))
    state = first, Splits(), world.darkness, film.missed
    if not (world.has.mirrors or world.has.glass or first.after):
        return _follow(state, world, film)[2:]

    def step(state: _State) -> _State:
        path, splits, total, planes = _follow((state[0]._replace(ray=state[0].ray.clamped()), *state[1:]), world, film)
        if world.has.glass or first.after:
            restarts = path.has_ended & (splits.pending != 0)
            path, splits = branch(restarts, lambda: (first, splits.following()), (path, splits))
        return path, splits, total, planes

    return loop(lambda state: ~state[0].has_ended, step, state, limit=MAX)[2:]


def _follow(state: _State, world: WorldTables, film: Film) -> _State:
    """Adds what one ray sees, which is opacity × (fog's glow + clarity × the surface's light), and finds the next."""
    path, splits, total, planes = state
    is_new = splits.is_new if world.has.glass or path.after else Mask(True)

    def on_surface(vertex: Vertex) -> tuple[Path, Splits, Radiance, Spectrum, Radiance, Planes]:
        here, behind = world.parted(path, vertex)
        clarity, glow = world.fog_along(path, vertex.interaction.hit.distance)
        fogged = world.add(total, modulate(where(is_new, here.throughput, 0), glow))
        here, shares = here._replace(throughput=modulate(here.throughput, clarity)), Shares.of(vertex, world.has)
        glowing = world.darkness._replace(value=vertex.material.emit)
        light = branch(is_new & shares.is_lit, lambda: _shade(here, vertex, shares.diffuse, world), glowing)
        found = film.at(vertex.interaction, vertex.material, behind.throughput if path.after else None)
        return *_go_on(here, behind, splits, vertex, shares, world), fogged, here.throughput, light, found

    missed = path.ended(), splits, total, path.throughput, film.background(world, path), film.missed
    onward, splits, total, throughput, light, found = world.follow(path, on_surface, missed)
    total = world.add(total.with_excess_of(light), modulate(where(is_new, throughput, 0), light.value))
    return onward, splits, total, film.layered(planes, path, found)


def _shade(path: Path, vertex: Vertex, diffuse: Spectrum, world: WorldTables) -> Radiance:
    """Returns emit + diffuse × (ambient + Σ E cos θ / π) + the highlights."""
    direct, color = world.direct_light(path, world.receiver(vertex, diffuse, to_q30(path.throughput)))
    return world.add(direct._replace(value=vertex.material.emit), modulate(color, direct.value), path.throughput)


def _go_on(
    here: Path, behind: Path, splits: Splits, vertex: Vertex, shares: Shares, world: WorldTables
) -> tuple[Path, Splits]:
    """Chooses among the path behind a blended face, the mirrored one and the refracted one."""
    (interaction, material, passage), mirrors = vertex, max_component(shares.mirror) > 0
    is_unbent = here.goes_unbent(vertex) & ~mirrors
    bounces = ((here.bounces < world.bounces) | is_unbent) & (mirrors | (shares.glass > 0))
    if here.after:
        passes, splits = splits.choose(where(bounces, here.throughput, 0), behind.throughput)
        bounces, behind = bounces & ~passes, where(passes, behind, behind.ended())

    def bounce() -> tuple[Path, Splits]:
        incident, normal = here.ray.direction, interaction.shading_normal
        ray = interaction.spawn_ray(interaction.spawn_origin(), optics.reflect(incident, normal))
        back = modulate(here.throughput, shares.mirror)
        if not passage:
            return here.scattered(vertex, ray, back, False, False), splits
        direction, reflectance = passage.refract(incident, normal)
        reflectance = where(here.bounces < world.bounces, reflectance, 0)  # with no bounce left, a film passes all
        clear = modulate(here.throughput, shares.glass)
        back = plus(back, modulate(clear, reflectance))
        through = modulate(clear, maximum(1 - reflectance, 0), material.color, passage.tint)
        refracts, chosen = splits.choose(back, through)
        ray, throughput = where(
            refracts, (interaction.spawn_refracted_ray(passage.origin, direction), through), (ray, back)
        )
        return here.scattered(vertex, ray, throughput, refracts, refracts & is_unbent), chosen

    return branch(bounces, bounce, (behind, splits)) if world.has.mirrors or passage else (behind, splits)


def _arguments(world: World, planes: tuple[str, ...], finish: Finish) -> tuple[object, ...]:
    units, memo, samples = Units.of(world), world.memo, world.sampling.samples
    view, has_table = (world.camera, units.zoom, world.is_general), samples > 1 or world.is_general
    positions = memo.get("samples", (samples,), lambda: sample_positions(samples)) if has_table else None
    camera = memo.get("camera", view, lambda: camera_of(*view))
    return camera, WorldTables.of(world, units), positions, Film.of(planes, world, finish, units.zoom)


TRACER = Tracer(trace_pixel, _arguments)
