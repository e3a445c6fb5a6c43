"""This holds the camera and distance fog. Depth is measured along the camera's heading, so walls stay straight."""

from typing import NamedTuple

from pipelines import exact
from pipelines.limits import MAX_PLACE
from pipelines.scene import RaycastScene
from pipelines.scene.tables.maps import open_position
from pipelines.scene.values import ONE
from pipelines.shading.spectrum import Spectrum, as_spectrum
from vecfix import (
    Fix,
    Int32,
    Mask,
    add,
    branch,
    clamp,
    cos,
    div,
    maximum,
    minimum,
    mul,
    product,
    radians,
    sin,
    tree,
    where,
)

DIRECTION_SCALE = 1024  # directions are stored times this, for ten more fraction bits


class Walker(NamedTuple):
    """This is the state between frames. Until it has moved, the view is the scene's own camera, keyframes and all."""

    position: tuple[Fix, Fix]
    heading: Fix  # degrees from 0 to 360, as `camera.angle`
    has_moved: Mask

    @classmethod
    def of(cls, scene: RaycastScene, pose: "Pose") -> "Walker":
        return cls((Fix(pose.position[0]), Fix(pose.position[1])), Fix(scene.camera.angle % 360), Mask(False))


class Pose(NamedTuple):
    """Set-up uses this copy of the camera, in floats."""

    position: tuple[float, float]
    forward: tuple[float, float]
    right: tuple[float, float]
    focal: float  # the pixels that a cell spans at a depth of 1

    @classmethod
    def of(cls, scene: RaycastScene) -> "Pose":
        camera = scene.camera
        (cos, sin), (ahead, aside) = exact.cos_sin(camera.angle), exact.cos_sin(camera.fov / 2)
        place = open_position(scene.rows, camera.position)
        position = (place[0] / ONE, place[1] / ONE) if place else camera.position
        return cls(position, (cos, -sin), (sin, cos), scene.size[0] / 2 * ahead / aside)


class View(NamedTuple):
    position: tuple[Fix, Fix]
    forward: tuple[Fix, Fix]  # times DIRECTION_SCALE
    to_edge: tuple[Fix, Fix]  # from there to the right edge of the frame
    reach: Fix  # the length of `to_edge`
    height: Fix
    focal: Fix
    size: tuple[Int32, Int32]
    pixel_size: Int32

    @classmethod
    def of(cls, scene: RaycastScene, pose: Pose) -> "View":
        reach = scene.size[0] / 2 / pose.focal
        directions = [
            *(each * DIRECTION_SCALE for each in pose.forward),
            *(each * reach * DIRECTION_SCALE for each in pose.right),
            reach * DIRECTION_SCALE,
        ]
        x, y, a, b, c, d, edge, height, focal = Fix([*pose.position, *directions, scene.camera.height, pose.focal])
        columns, rows, pixel_size = Int32([*scene.size, scene.pixel_size])
        return cls((x, y), (a, b), (c, d), edge, height, focal, (columns, rows), pixel_size)

    def following(self, walker: Walker) -> "View":
        def walked() -> tuple[tuple[Fix, Fix], ...]:
            x, y = (each.within(-MAX_PLACE, MAX_PLACE) for each in walker.position)
            east, north = (function(radians(walker.heading)) for function in (cos, sin))
            forward = east * DIRECTION_SCALE, north * -DIRECTION_SCALE
            return (x, y), forward, (north * self.reach, east * self.reach)

        position, forward, to_edge = branch(walker.has_moved, walked, (self.position, self.forward, self.to_edge))
        return self._replace(position=position, forward=forward, to_edge=to_edge)

    def centre(self, pixel: Int32, axis: int) -> Int32:
        """Returns the centre of a pixel's `pixel_size` square, in half pixels from the centre of the frame."""
        start = pixel - pixel % self.pixel_size
        return start + minimum(start + self.pixel_size, self.size[axis]) - self.size[axis]

    def squares_before(self, place: Int32, axis: int) -> Int32:
        """Counts the `pixel_size` squares whose `centre` is less than a place."""
        size, side = self.size[axis], self.pixel_size
        whole = clamp((place + size + side - 1) // (2 * side), 0, (size - 1) // side)  # The last may be cut short.
        return whole + Int32(place > self.centre(size - 1, axis))

    def direction(self, across: Int32) -> tuple[Fix, Fix]:
        """Returns a column's ray, times `DIRECTION_SCALE`. Its component along the heading is 1."""
        steps = (div(each, self.size[0], rounding="nearest") for each in self.to_edge)
        x, y = (each + step * across for each, step in zip(self.forward, steps, strict=True))
        return x, y

    def footprint(self, depth: Fix) -> Fix:
        """Returns the width, in cells, that one `pixel_size` square covers at this depth."""
        return product(depth, Fix(self.pixel_size)).over(self.focal, saturate=True)


class Shading(NamedTuple):
    """A texel is seen as `texel * gain + inscatter`."""

    gain: Spectrum
    inscatter: Spectrum

    def on(self, texel: Spectrum, alpha: Fix | None = None) -> Spectrum:
        """With `alpha`, the texel is premultiplied."""
        return summed(scaled(texel, self.gain), self.inscatter if alpha is None else scaled(self.inscatter, alpha))


class Fog(NamedTuple):
    background: Spectrum
    fade: Fix
    side_light: Fix

    @classmethod
    def of(cls, scene: RaycastScene, is_color: bool) -> "Fog":
        fade = max(scene.fade, 1 / ONE) if scene.fade else 0
        return cls(as_spectrum(scene.background, is_color), Fix(fade), Fix(scene.side_light))

    def transmittance(self, depth: Fix) -> Fix:
        """Returns 1 / (1 + (depth / fade)²)."""
        ratio = minimum(div(depth, maximum(self.fade, Fix.from_raw(1)), overflow="saturate"), 180)
        return where(self.fade > 0, 1 / (1 + ratio * ratio), 1)

    def shade(self, tint: Spectrum, transmittance: Fix) -> Shading:
        gain = clamp(scaled(tint, transmittance))  # already so, but with a known range its product is one instruction
        return Shading(gain, scaled(self.background, 1 - transmittance))


def scaled(light: Spectrum, share: Spectrum) -> Spectrum:
    """The product is unchecked, since all light here lies from 0 to 1."""
    return tree.map_leaves(lambda a, b: mul(a, b, overflow="wrap", rounding="floor"), light, share)


def summed(a: Spectrum, b: Spectrum) -> Spectrum:
    return tree.map_leaves(lambda a, b: add(a, b, overflow="wrap"), a, b)
