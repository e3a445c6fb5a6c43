"""Sprites are billboards, which are laid over the picture from the farthest to the nearest.

The host projects them all before a frame, and lists those in view. A ROM projects each as a `Layer`, to the same bits.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pipelines.renderers.raycast.atlas import LEVELS, Atlas, MipLevel, Strip
from pipelines.renderers.raycast.view import DIRECTION_SCALE, Fog, Shading, View, Walker, scaled, summed
from pipelines.scene import RaycastScene
from pipelines.shading.spectrum import Spectrum, as_spectrum
from vecfix import (
    Fix,
    Int32,
    Mask,
    Table,
    add,
    branch,
    clamp,
    count,
    div,
    for_each,
    kernel,
    maximum,
    minimum,
    mul,
    product,
    sub,
    tree,
    where,
)

_NEAREST = Fix(0.01)  # a sprite any closer has been walked through
_WIDEST = 16384  # cells
_WHOLE = 1 << 30


class _Sprite(NamedTuple):
    position: tuple[Fix, Fix]
    size: tuple[Fix, Fix]
    top: Fix  # above the floor
    picture: Int32
    tint: Spectrum


class _Span(NamedTuple):
    """This is a billboard's extent along one screen axis, in half pixels from the centre of the frame."""

    first: Int32
    stop: Int32
    u: Int32  # the texture coordinate at `first`, out of _WHOLE
    rate: Int32  # its change for each half pixel

    @classmethod
    def of(cls, start: Fix, length: Fix, shown: tuple[Fix, Fix], depth: Fix, view: View, axis: int) -> "_Span":
        """Projects the part that is `shown` of a picture's side. All are in cells from the camera's line of sight."""
        limit = Fix(view.size[axis]) / 2
        first, stop = (
            (clamp(product(edge, view.focal).over(depth, saturate=True), -limit, limit).steps + 0x7FFF) >> 15
            for edge in shown
        )
        inside = clamp(product(Fix(first) / 2, depth).over(view.focal, saturate=True), start, start + length) - start
        pitch = product(depth, 8192).over(view.focal, saturate=True)  # cells to a half pixel, in Q2.30
        u, rate = (div(each, length, overflow="saturate").steps for each in (inside, pitch))
        return cls(first, stop, clamp(u, 0, 0xFFFF) << 14, clamp(rate, 0, _WHOLE - 1))

    def contains(self, at: Int32) -> Mask:
        return (self.first <= at) & (at < self.stop)

    def u_at(self, at: Int32) -> Int32:
        gone = mul(sub(at, self.first, overflow="wrap"), self.rate, overflow="wrap")
        return clamp(add(self.u, gone, overflow="wrap") >> 14, 0, 0xFFFF)


class _Billboard(NamedTuple):
    across: _Span
    rows: tuple[Int32, Int32]  # its first and its stop, in half pixels
    strip: Strip  # of its first column
    depth: Fix
    is_above_walls: Mask
    level: MipLevel
    shade: Shading

    def stop_at(self, wall_depth: Fix, wall_top: Callable[[], Int32]) -> Int32:
        """Returns where its rows end in a column. Behind the wall, it shows only in the sky."""
        (first, stop), is_hidden = self.rows, self.depth >= wall_depth
        return branch(is_hidden & self.is_above_walls, lambda: minimum(wall_top(), stop), where(is_hidden, first, stop))

    def texel(self, column: Int32, down: Int32, atlas: Atlas) -> tuple[Spectrum, Fix]:
        """Returns the premultiplied light and the alpha. `column` is the texel at the top of one."""
        light, alpha = atlas.texels[self.strip._replace(top=column).texel_at(down, atlas.row_bits)]
        return self.shade.on(light, alpha), alpha


class Layer(NamedTuple):
    """This is one sprite at one pixel. It has light only in the `pixel_size` squares from each first to each stop."""

    light: Spectrum  # premultiplied
    alpha: Fix
    depth: Fix  # Of two that are equally far, the earlier is in front.
    columns: tuple[Int32, Int32]
    rows: tuple[Int32, Int32]


def over(light: Spectrum, alpha: Fix, behind: Spectrum) -> Spectrum:
    return summed(light, scaled(behind, 1 - alpha))


class Sprites(NamedTuple):
    sprites: Table[_Sprite]
    atlas: Atlas
    has_ceiling: Mask

    @classmethod
    def of(cls, scene: RaycastScene, is_color: bool) -> "Sprites":
        sprites = scene.sprites
        numbers = {picture: at for at, picture in enumerate(dict.fromkeys(sprite.texture for sprite in sprites))}
        atlas = scene.memo.get("cutouts", ([*numbers], is_color), lambda: Atlas.of([*numbers], is_color, cutouts=True))
        pictures = np.array([numbers[sprite.texture] for sprite in sprites])
        _, texels_wide, texels_high = atlas.levels.cells.raw.reshape(len(numbers), LEVELS, -1)[pictures, 0].T
        x, y, height, elevation = np.array([(*each.position, each.size, each.elevation) for each in sprites]).T
        width = np.clip(height * texels_wide / texels_high, 2**-15, _WIDEST)
        tints = as_spectrum([sprite.color for sprite in sprites], is_color)
        rows = _Sprite((Fix(x), Fix(y)), (Fix(width), Fix(height)), Fix(elevation + height), Int32(pictures), tints)
        return cls(Table.of(rows), atlas, Mask(scene.ceiling is not None))

    def in_view(self, walker: Walker, view: View, fog: Fog) -> "InView":
        every = _project(Int32(np.arange(int(count(self.sprites)))), self, walker, view, fog)
        shown = np.flatnonzero(every.across.first.raw < every.across.stop.raw)
        order = shown[np.argsort(every.depth.raw[shown], kind="stable")[::-1]]
        values = (each.adopt(np.broadcast_to(each.raw, every.depth.shape)[order]) for each in tree.values_in(every))
        return InView(Table.of(tree.with_values(every, values)), self.atlas)

    def layer(self, number: Int32, across: Int32, down: Int32, wall_depth: Fix, view: View, fog: Fog) -> Layer:
        each = self.billboard(number, view, fog)
        left, right = (view.squares_before(place, 0) for place in each.across[:2])
        stop = each.stop_at(wall_depth, lambda: _wall_top(wall_depth, view))
        top, bottom = (view.squares_before(place, 1) for place in (each.rows[0], stop))
        column = branch(top < bottom, lambda: each.level.column_at(each.across.u_at(across)), Int32(0))
        return Layer(*each.texel(column, down, self.atlas), each.depth, (left, right), (top, bottom))

    def billboard(self, number: Int32, view: View, fog: Fog) -> _Billboard:
        """Projects a sprite. One that is out of view has no columns."""
        sprite, atlas = self.sprites[number], self.atlas
        x, y = (at - eye for at, eye in zip(sprite.position, view.position, strict=True))
        east, south = view.forward
        ahead, aside = (
            each.narrow(15 + DIRECTION_SCALE.bit_length(), rounding="floor", overflow="wrap")
            for each in (product(x, east) + product(y, south), product(y, east) - product(x, south))
        )
        (width, height), depth, aside = sprite.size, clamp(ahead, _NEAREST, 4096), clamp(aside, -4096, 4096)
        left, top = aside - width / 2, view.height - sprite.top
        across = _Span.of(left, width, (left, left + width), depth, view, 0)
        shown = where(self.has_ceiling, maximum(top, view.height - 1), top), minimum(top + height, view.height)
        down = _Span.of(top, height, shown, depth, view, 1)
        level = atlas.level(sprite.picture, div(view.footprint(depth), maximum(width, height), overflow="saturate"))
        rows = atlas.rows(level)
        rate = product(down.rate, rows).narrow(14, rounding="floor", overflow="saturate").steps
        horizon = sub(mul(down.u >> 14, rows, overflow="wrap"), mul(rate, down.first, overflow="wrap"), overflow="wrap")
        return _Billboard(
            across._replace(stop=where(ahead < _NEAREST, across.first, across.stop)),
            (down.first, down.stop),
            Strip(level.start, rows - 1, horizon, rate),
            depth,
            (sprite.top > 1) & ~self.has_ceiling,
            level,
            fog.shade(sprite.tint, fog.transmittance(depth)),
        )


@kernel
def _project(number: Int32, sprites: Sprites, walker: Walker, view: View, fog: Fog) -> _Billboard:
    return sprites.billboard(number, view.following(walker), fog)


class InView(NamedTuple):
    billboards: Table[_Billboard]  # farthest first
    atlas: Atlas

    def over(self, behind: Spectrum, across: Int32, down: Int32, wall_depth: Fix, view: View) -> tuple[Spectrum, Fix]:
        """Composites only the range of the table that meets both this column and this row.

        Returns the light, and the share of `behind` that still shows.
        """
        in_column = self._index_range(
            lambda each: each.across.contains(across) & (each.is_above_walls | (each.depth < wall_depth))
        )
        in_row = self._index_range(lambda each: (each.rows[0] <= down) & (down < each.rows[1]))
        first, stop = maximum(in_column[0], in_row[0]), minimum(in_column[1], in_row[1])
        sky_stop = _wall_top(wall_depth, view)

        def add_one(index: Int32, state: tuple[Spectrum, Fix]) -> tuple[Spectrum, Fix]:
            total, clear = state

            def covered() -> tuple[Spectrum, Fix]:
                each = self.billboards[index]
                light, alpha = each.texel(each.level.column_at(each.across.u_at(across)), down, self.atlas)
                return over(light, alpha, total), scaled(clear, 1 - alpha)

            def in_column() -> tuple[Spectrum, Fix]:
                each = self.billboards[index]
                stop = each.stop_at(wall_depth, lambda: sky_stop)
                return branch((each.rows[0] <= down) & (down < stop), covered, state)

            return branch(self.billboards[index].across.contains(across), in_column, state)

        start = behind, Fix(1)
        return branch(first < stop, lambda: for_each(stop, add_one, start, start=first), start)

    def _index_range(self, overlaps: Callable[[_Billboard], Mask]) -> tuple[Int32, Int32]:
        def widen(index: Int32, indices: tuple[Int32, Int32]) -> tuple[Int32, Int32]:
            return where(overlaps(self.billboards[index]), (minimum(indices[0], index), index + 1), indices)

        return for_each(count(self.billboards), widen, (count(self.billboards), Int32(0)))


def _wall_top(depth: Fix, view: View) -> Int32:
    """Returns the first half pixel below the sky, for a wall at this depth."""
    beyond = add(maximum(depth, 0), Fix.from_raw(1), overflow="saturate")
    return -product((1 - view.height) * 2, view.focal).over(beyond, saturate=True).to_int()
