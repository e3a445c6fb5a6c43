"""The camera, and how distance dims what it sees. Depth is measured along its heading, so walls stay straight."""

from typing import NamedTuple

from pipelines import exact
from pipelines.scene import RaycastScene
from pipelines.scene.maps import footing
from pipelines.scene.values import ONE
from pipelines.shading.spectrum import Spectrum, as_spectrum
from vecfix import Fix, Int32, add, div, maximum, minimum, mul, product, tree, where

FINE = 1024  # directions are this many times too long, which keeps ten more bits of them


class Pose(NamedTuple):
    """The camera in floats, for set-up."""

    position: tuple[float, float]
    forward: tuple[float, float]
    right: tuple[float, float]
    focal: float  # the pixels that a cell spans at a depth of 1

    @classmethod
    def of(cls, scene: RaycastScene) -> "Pose":
        camera = scene.camera
        (cos, sin), (ahead, aside) = exact.cos_sin(camera.angle), exact.cos_sin(camera.fov / 2)
        place = footing(scene.rows, camera.position)
        position = (place[0] / ONE, place[1] / ONE) if place else camera.position
        return cls(position, (cos, -sin), (sin, cos), scene.size[0] / 2 * ahead / aside)


class View(NamedTuple):
    position: tuple[Fix, Fix]
    forward: tuple[Fix, Fix]  # times FINE
    to_edge: tuple[Fix, Fix]  # from there to the right edge of the frame
    height: Fix
    focal: Fix
    size: tuple[Int32, Int32]
    pixel_size: Int32

    @classmethod
    def of(cls, scene: RaycastScene, pose: Pose) -> "View":
        reach = scene.size[0] / 2 / pose.focal
        directions = [*(each * FINE for each in pose.forward), *(each * reach * FINE for each in pose.right)]
        x, y, a, b, c, d, height, focal = Fix([*pose.position, *directions, scene.camera.height, pose.focal])
        columns, rows, pixel_size = Int32([*scene.size, scene.pixel_size])
        return cls((x, y), (a, b), (c, d), height, focal, (columns, rows), pixel_size)

    def middle(self, pixel: Int32, axis: int) -> Int32:
        """Of the square that a pixel is drawn with, in half pixels from the middle of the frame."""
        start = pixel - pixel % self.pixel_size
        return start + minimum(start + self.pixel_size, self.size[axis]) - self.size[axis]

    def direction(self, across: Int32) -> tuple[Fix, Fix]:
        """Times FINE. It goes one cell deeper for each step along it."""
        x, y = (a + product(b, across).over(self.size[0]) for a, b in zip(self.forward, self.to_edge, strict=True))
        return x, y

    def footprint(self, depth: Fix) -> Fix:
        """How many cells wide a square of the picture is."""
        return product(depth, Fix(self.pixel_size)).over(self.focal, saturate=True)


class Shade(NamedTuple):
    """What is seen of a texel is `texel * gain + haze`."""

    gain: Spectrum
    haze: Spectrum

    def on(self, texel: Spectrum, cover: Fix | None = None) -> Spectrum:
        """`cover` is the texel's opacity, by which it is already multiplied."""
        return summed(scaled(texel, self.gain), self.haze if cover is None else scaled(self.haze, cover))


class Air(NamedTuple):
    background: Spectrum
    fade: Fix
    side_light: Fix

    @classmethod
    def of(cls, scene: RaycastScene, is_color: bool) -> "Air":
        fade = max(scene.fade, 1 / ONE) if scene.fade else 0
        return cls(as_spectrum(scene.background, is_color), Fix(fade), Fix(scene.side_light))

    def clarity(self, depth: Fix) -> Fix:
        """1 / (1 + (depth / fade)²)."""
        ratio = minimum(div(depth, maximum(self.fade, Fix.from_raw(1)), overflow="saturate"), 180)
        return where(self.fade > 0, 1 / (1 + ratio * ratio), 1)

    def shade(self, tint: Spectrum, clarity: Fix) -> Shade:
        return Shade(scaled(tint, clarity), scaled(self.background, 1 - clarity))


def scaled(light: Spectrum, share: Spectrum) -> Spectrum:
    """Both lie from 0 to 1, as does all light here, so no check is needed."""
    return tree.map_leaves(lambda a, b: mul(a, b, overflow="wrap", rounding="floor"), light, share)


def summed(a: Spectrum, b: Spectrum) -> Spectrum:
    return tree.map_leaves(lambda a, b: add(a, b, overflow="wrap"), a, b)
