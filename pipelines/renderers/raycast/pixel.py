"""One pixel of a `raycast` scene.

`_wall` reads nothing of the row and `_plane` nothing of the column, so the graph's hoisting runs each once for a whole
column or row. What is left for a pixel is to choose the nearer, and to look up a texel.
"""

from typing import NamedTuple

from pipelines.renderers.raycast.atlas import Atlas, Level
from pipelines.renderers.raycast.grid import Grid
from pipelines.renderers.raycast.sprites import Sprites
from pipelines.renderers.raycast.view import FINE, Air, Pose, Shade, View, scaled
from pipelines.runtime.program import Program
from pipelines.scene import RaycastScene
from pipelines.scene.maps import PLAIN_WALL
from pipelines.scene.raycast import Finish, Wall
from pipelines.shading.spectrum import Spectrum, as_spectrum
from vecfix import Fix, Int32, Mask, Table, add, branch, clamp, div, kernel, maximum, minimum, mul, product, where
from vecfix.numbers import LARGEST

_FLOOR, _CEILING = 0, 1  # finishes are numbered so; the kinds of wall follow


class World(NamedTuple):
    grid: Grid
    atlas: Atlas
    tints: Table[Spectrum]
    has_ceiling: Mask


class _Surface(NamedTuple):
    depth: Fix
    level: Level
    shade: Shade


@kernel
def cast_pixel(x: Int32, y: Int32, view: View, world: World, air: Air, sprites: Sprites | None) -> Spectrum:
    across, down = view.middle(x, 0), view.middle(y, 1)
    direction, slope = view.direction(across), div(Fix(down) >> 1, view.focal, overflow="saturate")
    wall, along = _wall(direction, view, world, air)
    plane, is_sky = _plane(down, view, world, air)

    def on_wall() -> Spectrum:
        drop = add(mul(slope, wall.depth, overflow="wrap", rounding="floor"), 1 - view.height, overflow="wrap")
        return wall.shade.on(world.atlas.texels[wall.level.texel_at(along, clamp(drop.steps, 0, 0xFFFF))])

    def on_plane() -> Spectrum:
        place = (
            _share_of_cell(at, each / FINE, plane.depth) for at, each in zip(view.position, direction, strict=True)
        )
        return plane.shade.on(world.atlas.texels[plane.level.texel_at(*place)])

    is_wall = wall.depth < plane.depth
    seen = branch(is_wall, on_wall, on_plane)
    if sprites is None:
        return seen
    depth = where(is_wall, wall.depth, where(is_sky, LARGEST, plane.depth))
    return sprites.over(seen, across, down, wall.depth, depth, air)


def _wall(direction: tuple[Fix, Fix], view: View, world: World, air: Air) -> tuple[_Surface, Int32]:
    hit = world.grid.cast(view.position, direction)
    finish = _CEILING + hit.wall
    # One copy of the picture serves both ways, so a slanting face is allowed some shimmer to stay sharp.
    footprint = div(view.footprint(hit.depth), clamp(hit.squareness * 2, 1 / 16, 1), overflow="saturate")
    shade = air.shade(scaled(world.tints[finish], where(hit.is_side, air.side_light, 1)), air.clarity(hit.depth))
    return _Surface(hit.depth, world.atlas.level(finish, footprint), shade), hit.along


def _plane(down: Int32, view: View, world: World, air: Air) -> tuple[_Surface, Mask]:
    """The floor or the ceiling, and whether it is open sky. The horizon itself is infinitely far."""
    finish, gap = where(down > 0, (Int32(_FLOOR), view.height), (_CEILING, 1 - view.height))
    depth = where(down == 0, LARGEST, product(gap * 2, view.focal).over(Fix(maximum(abs(down), 1)), saturate=True))
    is_sky = (down <= 0) & ~world.has_ceiling
    slant = maximum(minimum(depth, 512) / (gap * 4), 1)
    level = world.atlas.level(finish, mul(view.footprint(depth), slant, overflow="saturate"))
    return _Surface(depth, level, air.shade(world.tints[finish], where(is_sky, Fix(0), air.clarity(depth)))), is_sky


def _share_of_cell(start: Fix, direction: Fix, depth: Fix) -> Int32:
    """Wrapping drops the whole cells, and leaves 32 bits of fraction."""
    origin = mul(start.steps, 1 << 16, overflow="wrap")
    return add(origin, mul(direction.steps, depth.steps, overflow="wrap"), overflow="wrap") >> 16 & 0xFFFF


def program(scene: RaycastScene, _planes: tuple[str, ...]) -> Program:
    is_color, pose = scene.is_color, Pose.of(scene)
    contents = scene.map, scene.walls, scene.floor, scene.ceiling, is_color
    world = scene.memo.get("world", contents, lambda: _world(scene, is_color))
    weather = scene.background, scene.fade, scene.side_light, is_color
    air = scene.memo.get("air", weather, lambda: Air.of(scene, is_color))
    sprites = Sprites.of(scene, pose, is_color) if scene.sprites else None
    return Program.of(cast_pixel.bind, scene.size, View.of(scene, pose), world, air, sprites)


def _world(scene: RaycastScene, is_color: bool) -> World:
    walls = Wall(symbol=PLAIN_WALL), *scene.walls  # of two with one symbol, the later counts
    finishes = scene.floor, scene.ceiling or Finish(), *walls
    symbols, pictures = [wall.symbol for wall in walls], [finish.texture for finish in finishes]
    return World(
        grid=scene.memo.get("grid", (scene.map, symbols), lambda: Grid.of(scene.rows, symbols)),
        atlas=scene.memo.get("atlas", (pictures, is_color), lambda: Atlas.of(pictures, is_color)),
        tints=Table.of(as_spectrum([finish.color for finish in finishes], is_color)),
        has_ceiling=Mask(scene.ceiling is not None),
    )
