"""Draws one pixel of a `raycast` scene.

`_wall` reads nothing of the row and `_plane` nothing of the column, so the graph's hoisting runs each once for a whole
column or row. What is left for a pixel is to choose the nearer, and to look up a texel.
"""

from dataclasses import replace
from typing import NamedTuple

from pipelines.renderers.film import Planes
from pipelines.renderers.raycast.atlas import Atlas, MipLevel, Strip
from pipelines.renderers.raycast.grid import Grid
from pipelines.renderers.raycast.sprites import InView, Layer, Sprites
from pipelines.renderers.raycast.view import DIRECTION_SCALE, Fog, Pose, Shading, View, Walker, scaled
from pipelines.renderers.raycast.walk import Pace, walk
from pipelines.runtime.program import Program
from pipelines.scene import RaycastScene
from pipelines.scene.tables.maps import PLAIN_WALL
from pipelines.scene.tables.raycast import Surface, Wall
from pipelines.shading.spectrum import Spectrum, as_spectrum, filled
from pipelines.state import State, Update
from pipelines.state.update import state_of, with_state
from vecfix import Fix, Int32, Mask, Table, add, branch, div, kernel, maximum, minimum, mul, product, where
from vecfix.numbers import LARGEST

_FLOOR, _CEILING = 0, 1  # indices of surfaces; the kinds of wall follow


class World(NamedTuple):
    grid: Grid
    atlas: Atlas
    tints: Table[Spectrum]
    has_ceiling: Mask


class _SurfaceHit(NamedTuple):
    depth: Fix
    level: MipLevel
    shade: Shading


@kernel
def cast_pixel(
    x: Int32,
    y: Int32,
    walker: Walker,
    view: View,
    world: World,
    fog: Fog,
    sprites: InView | None,
    planes: tuple[str, ...],
    is_transparent: bool,
) -> Planes:
    view = view.following(walker)
    across, down = view.centre(x, 0), view.centre(y, 1)
    seen, wall_depth, is_open = _scenery(across, down, view, world, fog)
    clear = Fix(1)
    if is_transparent:
        seen = where(is_open, filled(seen, 0), seen)
    if sprites is not None:
        seen, clear = sprites.over(seen, across, down, wall_depth, view)
    return {"light": seen, "alpha": where(is_open, 1 - clear, 1)} if planes else {"light": seen}


@kernel
def cast_layers(
    x: Int32, y: Int32, walker: Walker, number: Int32, view: View, world: World, fog: Fog, sprites: Sprites
) -> tuple[Spectrum, Layer]:
    """Returns the light behind all sprites, and what one of them lays over it."""
    view = view.following(walker)
    across, down = view.centre(x, 0), view.centre(y, 1)
    seen, wall_depth, _ = _scenery(across, down, view, world, fog)
    return seen, sprites.layer(number, across, down, wall_depth, view, fog)


def _scenery(across: Int32, down: Int32, view: View, world: World, fog: Fog) -> tuple[Spectrum, Fix, Mask]:
    """Returns the light of the wall, floor or ceiling, the depth of the column's wall, and whether this is open sky."""
    direction = view.direction(across)
    wall, strip = _wall(direction, view, world, fog)
    plane, is_sky = _plane(down, view, world, fog)

    def on_wall() -> Spectrum:
        return wall.shade.on(world.atlas.texels[strip.texel_at(down, world.atlas.row_bits)])

    def on_plane() -> Spectrum:
        place = (
            _floor_coordinate(at, each / DIRECTION_SCALE, plane.depth)
            for at, each in zip(view.position, direction, strict=True)
        )
        return plane.shade.on(world.atlas.texels[plane.level.texel_at(*place)])

    is_wall = wall.depth < plane.depth
    return branch(is_wall, on_wall, on_plane), wall.depth, is_sky & ~is_wall


def _wall(direction: tuple[Fix, Fix], view: View, world: World, fog: Fog) -> tuple[_SurfaceHit, Strip]:
    hit = world.grid.cast(view.position, direction)
    surface = _CEILING + hit.wall
    pitch = product(hit.depth, 8192).over(view.focal, saturate=True)  # cells to a half pixel, in Q2.30
    # Filtering is isotropic, so an oblique face trades some aliasing for sharpness.
    footprint = product(pitch, 2 * view.pixel_size).narrow(14, overflow="saturate")
    slant = maximum(hit.cosine * 2, 1 / 16)
    footprint = branch(slant < 1, lambda: div(footprint, slant, overflow="saturate"), footprint)
    shade = fog.shade(scaled(world.tints[surface], where(hit.is_side, fog.side_light, 1)), fog.transmittance(hit.depth))
    level = world.atlas.level(surface, footprint)
    rows = world.atlas.rows(level)
    rate = product(pitch, rows).narrow(14, overflow="saturate").steps
    strip = Strip(level.column_at(hit.u), rows - 1, mul((1 - view.height).steps, rows, overflow="wrap"), rate)
    return _SurfaceHit(hit.depth, level, shade), strip


def _plane(down: Int32, view: View, world: World, fog: Fog) -> tuple[_SurfaceHit, Mask]:
    """Returns the floor or the ceiling, and whether it is open sky. The horizon itself is infinitely far."""
    surface, gap = where(down > 0, (Int32(_FLOOR), view.height), (_CEILING, 1 - view.height))
    depth = where(down == 0, LARGEST, product(gap * 2, view.focal).over(Fix(maximum(abs(down), 1)), saturate=True))
    is_sky = (down <= 0) & ~world.has_ceiling
    slant = maximum(minimum(depth, 512) / (gap * 4), 1)
    level = world.atlas.level(surface, mul(view.footprint(depth), slant, overflow="saturate"))
    return _SurfaceHit(
        depth, level, fog.shade(world.tints[surface], where(is_sky, Fix(0), fog.transmittance(depth)))
    ), is_sky


def _floor_coordinate(start: Fix, direction: Fix, depth: Fix) -> Int32:
    """Returns a texture coordinate on the floor, from 0 to 65535. Wrapping drops the whole cells."""
    origin = mul(start.steps, 1 << 16, overflow="wrap")
    return add(origin, mul(direction.steps, depth.steps, overflow="wrap"), overflow="wrap") >> 16 & 0xFFFF


def program(scene: RaycastScene, planes: tuple[str, ...] = (), state: State | None = None) -> Program:
    """Sprites are sorted here, so only a scene without them has the state as its only changing input."""
    walker, view, world, fog = _set_up(scene, is_color := scene.is_color)
    walker = with_state(walker, state) if state else walker
    sprites = Sprites.of(scene, is_color).in_view(walker, view, fog) if scene.sprites else None
    bound = Program.of(cast_pixel.bind, scene.size, walker, view, world, fog, sprites, planes, scene.transparent)
    slots = {} if sprites else {"state": range(2, 2 + len(state_of(walker)))}
    return replace(bound, slots=slots, pixel_size=scene.pixel_size)


def layered_program(scene: RaycastScene) -> Program:
    """Returns a program for a caller that sorts the sprites itself. It yields the light behind them, and a `Layer`."""
    walker, view, world, fog = _set_up(scene, is_color := scene.is_color)
    bound = Program.of(cast_layers.bind, scene.size, walker, Int32(0), view, world, fog, Sprites.of(scene, is_color))
    end = 2 + len(state_of(walker))
    return replace(bound, slots={"state": range(2, end), "layer": range(end, end + 1)}, pixel_size=scene.pixel_size)


def _set_up(scene: RaycastScene, is_color: bool) -> tuple[Walker, View, World, Fog]:
    pose = Pose.of(scene)
    contents = scene.map, scene.walls, scene.floor, scene.ceiling, is_color
    world = scene.memo.get("world", contents, lambda: _world(scene, is_color))
    fog_keys = scene.background, scene.fade, scene.side_light, is_color
    fog = scene.memo.get("fog", fog_keys, lambda: Fog.of(scene, is_color))
    return Walker.of(scene, pose), View.of(scene, pose), world, fog


def update(scene: RaycastScene) -> Update:
    camera = Walker.of(scene, Pose.of(scene))
    call, initial = walk.bind(camera, Int32(0), camera, Pace.of(scene), _grid(scene)), state_of(camera)
    return Update(call.graph, tuple(call.inputs[len(initial) + 1 :]), initial)


def _grid(scene: RaycastScene) -> Grid:
    symbols = [PLAIN_WALL, *(wall.symbol for wall in scene.walls)]
    return scene.memo.get("grid", (scene.map, symbols), lambda: Grid.of(scene.rows, symbols))


def _world(scene: RaycastScene, is_color: bool) -> World:
    walls = Wall(symbol=PLAIN_WALL), *scene.walls  # of two with one symbol, the later counts
    surfaces = scene.floor, scene.ceiling or Surface(), *walls
    pictures = [surface.texture for surface in surfaces]
    return World(
        grid=_grid(scene),
        atlas=scene.memo.get("atlas", (pictures, is_color), lambda: Atlas.of(pictures, is_color)),
        tints=Table.of(as_spectrum([surface.color for surface in surfaces], is_color)),
        has_ceiling=Mask(scene.ceiling is not None),
    )
