"""The paths of one pixel, and the light that they bring to it."""

from typing import NamedTuple

from pipelines.geometry import directions
from pipelines.geometry.camera import Camera, Lens
from pipelines.geometry.directions import FINE_BITS, FINE_ONE, limited
from pipelines.geometry.rays import Ray
from pipelines.geometry.sampling import Dice, on_disc
from pipelines.geometry.surfaces import Surface, departure, surface_at
from pipelines.program import Program
from pipelines.renderers.pathtrace.stage import Stage, staged
from pipelines.scene import PathtraceScene
from pipelines.shading.finishes import Scatterer
from pipelines.shading.light import Light, Tally, dithered, filled, peak, plus
from pipelines.shading.scattering import MIRRORED
from vecfix import Fix, Int32, Mask, branch, kernel, loop, maximum, minimum, mul, product, random_bits, tree, where
from vecfix.primitives import MAX


class _Path(NamedTuple):
    ray: Ray
    weight: Light  # fine: the share of what the ray sees that reaches the pixel; 0 when the path has ended
    pull: Fix  # of the ray's direction, at the surface that it left
    depth: Int32


class _Pixel(NamedTuple):
    path: _Path
    started: Int32  # how many paths
    tally: Tally

    @property
    def is_between_paths(self) -> Mask:
        return peak(self.path.weight) == 0


@kernel
def trace_pixel(x: Int32, y: Int32, camera: Camera, lens: Lens | None, stage: Stage) -> Light:
    """One loop serves all of a pixel's paths, so no lane waits for another's longer one."""
    key = random_bits(stage.seed, y << 14 | x)

    def first_path(sample: Int32) -> _Path:
        dice = Dice.of(key, sample, Int32(0))
        across, down = dice.pair("pixel")
        ray = camera.ray(Fix(x) + (across >> 14), Fix(y) + (down >> 14))
        ray = lens.bent(ray, *on_disc(*dice.pair("lens"))) if lens else ray
        return _Path(ray, filled(stage.background, 16384), MIRRORED, Int32(0))

    def step(pixel: _Pixel) -> _Pixel:
        path, started, tally = pixel
        path, started = branch(pixel.is_between_paths, lambda: (first_path(started), started + 1), (path, started))
        weight = tree.map_leaves(lambda each: maximum(minimum(each, FINE_ONE), 0), path.weight)
        path = path._replace(ray=path.ray.in_range(), weight=weight, depth=path.depth & 63)
        path, emitted, reflected = _follow(path, Dice.of(key, started - 1, path.depth), stage)
        return _Pixel(path, started, tally.plus(emitted).plus(reflected))

    none = filled(stage.background, 0)
    start = _Pixel(_Path(Ray(camera.position, camera.forward), none, MIRRORED, Int32(0)), Int32(0), Tally.empty(none))
    pixel = loop(lambda pixel: ~pixel.is_between_paths | (pixel.started < stage.samples), step, start, limit=MAX)
    return pixel.tally.mean(stage.samples * stage.gain)


def _follow(path: _Path, dice: Dice, stage: Stage) -> tuple[_Path, Light, Light]:
    """The next ray, and what the pixel gets from the light that this one finds emitted, and reflected."""
    world, none, dither = stage.world, filled(path.weight, 0), dice.pair("rounding")[0]
    ended = path._replace(weight=none)
    missed = ended, dithered(stage.background, path.weight, dither), none
    if not world.kinds:
        return missed
    hit = world.nearest(path.ray)
    if stage.has_flat_glass:
        hit = world.preferring_planes(path.ray, hit)

    def on_surface() -> tuple[_Path, Light, Light]:
        surface = surface_at(world, path.ray, hit)
        onward, lit = branch(path.depth <= stage.bounces, lambda: _scatter(path, surface, dice, stage), (ended, none))
        return onward, _emitted(path, surface, dither, stage), lit

    return branch(hit.found, on_surface, missed)


def _emitted(path: _Path, surface: Surface, dither: Fix, stage: Stage) -> Light:
    emit, emitters = stage.emits[surface.shape], stage.emitters

    def glow() -> Light:
        share = emitters.chance_share(stage.world, surface, path.pull) if emitters else FINE_ONE
        return dithered(emit, _dimmed(path.weight, share), dither)

    return branch(peak(emit) > 0, glow, 0)


def _scatter(path: _Path, surface: Surface, dice: Dice, stage: Stage) -> tuple[_Path, Light]:
    world, (draw, survival), (dither, lamp_dither) = stage.world, dice.pair("fate"), dice.pair("rounding")
    start, material = departure(world, surface), stage.materials.at(world, surface)
    scatterer = Scatterer.picked(surface, material, stage.finishes[surface.shape], stage.has, draw)
    weight = _tinted(path.weight, scatterer.tint)

    def direct_light() -> Light:
        ambient = where(scatterer.is_rough, 0, stage.ambient)
        shown = stage.lamps.shining_on(world, surface, ambient, response=scatterer.lit, dither=lamp_dither)
        lit = dithered(shown, weight, dither)
        return plus(lit, _from_emitter(scatterer, start, weight, dice, stage)) if stage.emitters else lit

    lit = branch(scatterer.spreads & (peak(weight) > 0), direct_light, 0)
    ray, lobe, tint = scatterer.onward(world, start, *dice.pair("bounce"))
    weight = _after_roulette(_dimmed(_tinted(path.weight, tint), lobe.kept), survival, path.depth)
    # A far hit has only a stand-in for its point, from which nothing is aimed.
    return _Path(ray, weight, where(surface.is_far, MIRRORED, lobe.pull), path.depth + 1), lit


def _from_emitter(scatterer: Scatterer, start: Ray, weight: Light, dice: Dice, stage: Stage) -> Light:
    assert stage.emitters
    piece, aim = stage.emitters.aim(stage.world, start, dice)
    pull, kept = scatterer.lobe(aim.direction)
    share = directions.times(stage.emitters.aimed_share(piece, aim.view, pull), limited(kept))

    def unless_shadowed() -> Light:
        light = dithered(stage.emits[piece.shape], _dimmed(weight, share), dice.pair("rounding")[0])
        return where(stage.world.blocks(start._replace(direction=aim.direction), aim.limit), 0, light)

    return branch((share > 0) & ~scatterer.surface.is_far, unless_shadowed, 0)


def _after_roulette(weight: Light, draw: Fix, depth: Int32) -> Light:
    """A path under half strength is doubled, or as likely ended, until it is over. All get past their first surface."""
    doublings = maximum(minimum(FINE_BITS - peak(weight).steps.bit_length(), where(depth == 0, Int32(0), 14)), 0)
    factor = where(draw < FINE_ONE >> doublings, 1 << doublings, 0)
    return tree.map_leaves(lambda each: mul(each, factor, overflow="wrap"), weight)


def _tinted(weight: Light, tint: Light) -> Light:
    return tree.map_leaves(lambda a, b: mul(a, limited(b, 1), rounding="floor"), weight, tint)


def _dimmed(weight: Light, share: Fix) -> Light:
    share = limited(share, 16384)
    return tree.map_leaves(
        lambda each: (product(each, share) + product(Int32(1), 8192)).narrow(FINE_BITS, rounding="floor"), weight
    )


def program(scene: PathtraceScene) -> Program:
    return Program.of(trace_pixel.bind, scene.size, *staged(scene))
