"""Sprites are billboards. Each frame lists those in view, nearest first, with their rectangles on the screen."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.renderers.raycast.atlas import LEVELS, Atlas, MipLevel
from pipelines.renderers.raycast.view import Fog, Pose, scaled, summed
from pipelines.scene import RaycastScene
from pipelines.shading.spectrum import Spectrum, as_spectrum, filled
from vecfix import Fix, Int32, Mask, Table, add, branch, count, for_each, maximum, minimum, mul, sub, where

_NEAREST = 0.01  # a sprite any closer has been walked through
_WHOLE = 1 << 30


class _Span(NamedTuple):
    """This is a billboard's extent along one screen axis, in half pixels from the centre of the frame."""

    first: Int32
    stop: Int32
    u: Int32  # the texture coordinate at `first`, out of _WHOLE
    rate: Int32  # its change for each half pixel

    @classmethod
    def of(cls, start: NDArray[np.float64], length: NDArray[np.float64], limit: int) -> "_Span":
        first, stop = (np.clip(np.ceil(edge), -limit, limit) for edge in (start, start + length))
        coordinates = (np.clip(each / length * _WHOLE, 0, _WHOLE - 1) for each in (first - start, 1))
        return cls(*Int32(np.array([first, stop, *coordinates]).astype(np.int32)))

    def contains(self, at: Int32) -> Mask:
        return (self.first <= at) & (at < self.stop)

    def u_at(self, at: Int32) -> Int32:
        gone = mul(sub(at, self.first, overflow="wrap"), self.rate, overflow="wrap")
        return minimum(add(self.u, gone, overflow="wrap") >> 14, 0xFFFF)


class _Billboard(NamedTuple):
    across: _Span
    down: _Span
    depth: Fix
    is_above_walls: Mask
    level: MipLevel
    tint: Spectrum
    transmittance: Fix


class Sprites(NamedTuple):
    billboards: Table[_Billboard]
    texels: Table[tuple[Spectrum, Fix]]

    @classmethod
    def of(cls, scene: RaycastScene, pose: Pose, is_color: bool) -> "Sprites":
        sprites, (width, height) = scene.sprites, scene.size
        pictures = [sprite.texture for sprite in sprites]
        atlas = scene.memo.get("cutouts", (pictures, is_color), lambda: Atlas.of(pictures, is_color, cutouts=True))
        levels = atlas.levels.cells.raw.reshape(len(sprites), LEVELS, -1)
        x, y, size, elevation = np.array([(*each.position, each.size, each.elevation) for each in sprites]).T
        x, y = x - pose.position[0], y - pose.position[1]
        depth, aside = (x * axis[0] + y * axis[1] for axis in (pose.forward, pose.right))
        scale, sprite_width = 2 * pose.focal / np.maximum(depth, _NEAREST), size * levels[:, 0, 1] / levels[:, 0, 2]
        left, top = (aside - sprite_width / 2) * scale, (scene.camera.height - elevation - size) * scale
        in_view = np.flatnonzero((depth >= _NEAREST) & (left < width) & (left + sprite_width * scale > -width))
        order = in_view[np.argsort(depth[in_view], kind="stable")]

        def seen(column: Any) -> Any:
            return np.asarray(column)[order]

        pairs = levels[:, 0, 2] * scene.pixel_size / (size * scale)  # of texels, to a pixel
        level = levels[np.arange(len(sprites)), np.clip(np.frexp(pairs)[1], 0, LEVELS - 1)]
        fade = scene.fade * scene.fade
        billboards = _Billboard(
            _Span.of(seen(left), seen(sprite_width * scale), width),
            _Span.of(seen(top), seen(size * scale), height),
            Fix(seen(depth)),
            Mask(seen(elevation + size > 1)),
            MipLevel(*Int32(seen(level).T)),
            as_spectrum(seen([sprite.color for sprite in sprites]), is_color),
            Fix(fade / (fade + seen(depth * depth)) if scene.fade else np.ones(len(order))),
        )
        return cls(Table.of(billboards), atlas.texels)

    def over(
        self, behind: Spectrum, across: Int32, down: Int32, wall_depth: Fix, depth: Fix, fog: Fog
    ) -> tuple[Spectrum, Fix]:
        """Composites front to back, over only the range of the table that meets both this column and this row.

        Returns the light, and the share of `behind` that still shows.
        """
        in_column = self._index_range(
            lambda each: each.across.contains(across) & (each.is_above_walls | (each.depth < wall_depth))
        )
        in_row = self._index_range(lambda each: each.down.contains(down))
        first, stop = maximum(in_column[0], in_row[0]), minimum(in_column[1], in_row[1])

        def add_one(index: Int32, state: tuple[Spectrum, Fix]) -> tuple[Spectrum, Fix]:
            (total, clear), each = state, self.billboards[index]

            def covered() -> tuple[Spectrum, Fix]:
                each = self.billboards[index]
                texel, alpha = self.texels[each.level.texel_at(each.across.u_at(across), each.down.u_at(down))]
                seen = fog.shade(each.tint, each.transmittance).on(texel, alpha)
                return summed(total, scaled(seen, clear)), scaled(clear, 1 - alpha)

            return branch(
                each.across.contains(across) & each.down.contains(down) & (each.depth < depth), covered, state
            )

        def layered() -> tuple[Spectrum, Fix]:
            start = filled(behind, 0), Fix(1)
            total, clear = for_each(stop, add_one, start, start=first, until=lambda state: state[1] == 0)
            return summed(total, scaled(behind, clear)), clear

        return branch(first < stop, layered, (behind, Fix(1)))

    def _index_range(self, overlaps: Callable[[_Billboard], Mask]) -> tuple[Int32, Int32]:
        def widen(index: Int32, indices: tuple[Int32, Int32]) -> tuple[Int32, Int32]:
            return where(overlaps(self.billboards[index]), (minimum(indices[0], index), index + 1), indices)

        return for_each(count(self.billboards), widen, (count(self.billboards), Int32(0)))
