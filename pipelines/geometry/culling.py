"""Rules solids out for a whole family of rays at once. Suspects are the bits of a number, one for each solid.

Only a world of few solids, which has no finder, reads them.
"""

from typing import NamedTuple

from pipelines.geometry.camera import Camera
from pipelines.geometry.directions import along, bounded
from pipelines.geometry.rays import WORLD, Ray
from pipelines.geometry.shapes import Shape
from pipelines.geometry.world import World
from vecfix import Fix, Int32, Mask, Vec3, maximum


class Beam(NamedTuple):
    """Two directions at right angles to a set of parallel rays."""

    across: Vec3
    up: Vec3

    def suspects(self, world: World, ray: Ray) -> Int32:
        places = [along(ray.origin, axis) for axis in self]

        def is_in_line(index: Int32, solid: Shape) -> Mask:
            across, up = (abs(place - along(solid.center, axis)) for place, axis in zip(places, self, strict=True))
            return (maximum(across, up) < solid.reach) & (ray.side != 2 * index)

        return world.suspects(is_in_line)


def seen_in_pixel(world: World, camera: Camera, x: Int32, y: Int32) -> Int32:
    """Half of this belongs to the column and half to the row, so neither is done for each pixel."""

    def between(first: Vec3, second: Vec3) -> Int32:
        def is_between(_: Int32, solid: Shape) -> Mask:
            offset = solid.center - bounded(camera.position, WORLD)
            return (along(offset, first) > -solid.reach) & (along(offset, second) < solid.reach)

        return world.suspects(is_between)

    in_column = between(*(camera.edge_normal(0, Fix(x) + side) for side in (0, 1)))
    return in_column & between(*(camera.edge_normal(1, Fix(y) + side) for side in (0, 1)))
