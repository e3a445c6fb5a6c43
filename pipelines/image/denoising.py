"""Removes a path tracer's noise with the edge-avoiding à-trous wavelet of Dammertz and others (2010).

As in Schied and others (2017), direct and indirect light are filtered apart, relative to the albedo, and two pixels mix
only if their noise could explain their difference. That is judged over a patch, as in Rousselle and others (2012). Both
pixels of a pair get one weight, so a firefly's light is spread and not lost. No weight jumps, so nothing flickers.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import lru_cache, partial, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pipelines.image.filters import Filter, Planes, split
from pipelines.runtime.program import Plane
from vecfix import (
    Fix,
    Int32,
    Mask,
    Vec3,
    Vec4,
    Wide,
    add,
    branch,
    cache,
    clamp,
    div,
    maximum,
    minimum,
    mul,
    product,
    sub,
    where,
)
from vecfix.primitives import MAX, ONE

GUIDES = {"emitted": Vec3(0), "direct": Vec3(0), "mean_albedo": Vec3(0), "mean_normal": Vec3(0), "noise": Vec3(0)}
PLANES = frozenset({"alpha", "depth"})  # It needs these too.

_FRAME = {"light": Vec3(0), "alpha": Fix(0), "depth": Fix(0), **GUIDES}
_LAYER = {"light": Vec3(0), "noise": Fix(0), "albedo": Vec3(0), "inverse": Vec3(0), "normal": Vec3(0), "depth": Fix(0)}
_SMOOTHED = {"light": Vec3(0), "scattered": Vec3(0), "albedo": Vec3(0), "smooth_albedo": Vec3(0)}

_ONWARD = (1, 0), (0, 1), (1, 1), (-1, 1)  # A pixel holds the weights of its pairs with these neighbours.
_AROUND = [(right, down) for down in (-1, 0, 1) for right in (-1, 0, 1)]
_BAND_PIXELS = 1 << 20  # A larger frame is filtered in bands, which bounds the memory.
_STEP = Fix.from_raw(1)
_BLACK_ALBEDO = 1 / 128  # Every surface has this much more, so that a black one shares its light too.
_MOST_GAP = 1.5  # One pair counts for no more than this in its patch.
_FIREFLY = 2  # A firefly is this many times as bright as all of its neighbours.


class _Layer(NamedTuple):
    """These say how one part of the picture is smoothed. Two pixels that are 1 apart in all do not mix."""

    steps: tuple[int, ...]  # Each level mixes pixels that lie this far apart.
    light: float  # This multiplies the square of a difference in light over its noise.
    normal: float  # This multiplies the square of a difference in normal.
    weight: float  # A neighbour that is just like a pixel has this weight, and the pixel has 1.


_DIRECT = _Layer((1, 2, 4), 1 / 5, 0.5, 1)
_INDIRECT = _Layer((1, 2, 4, 8), 1 / 11, 0.75, 0.8)
_FIREFLIES = _Layer((1, 3, 9), 0, 0.15, 1.8)
_ALBEDO = _Layer((1,), 1 / 2, 1, 0.7)
_REACH = 1 + max(sum(step + 2 for step in each.steps) for each in (_DIRECT, _INDIRECT, _FIREFLIES, _ALBEDO))  # pixels


class _Level(NamedTuple):
    step: Int32
    light: Fix
    normal: Fix
    weight: Fix


@dataclass(frozen=True, eq=False)
class Denoiser:
    """This is a step of a frame's finish."""

    parting: Filter
    level: Filter
    joining: Filter

    def __call__(
        self, traced: NDArray[np.int32], planes: Sequence[Plane], engine: str, workers: int
    ) -> NDArray[np.int32]:
        """Returns raw light of shape (height, width, 3), which is premultiplied if the traced light is."""
        height, width = traced.shape[:2]
        light, rows = np.empty((height, width, 3), np.int32), max(_BAND_PIXELS // width, _REACH)
        with ThreadPoolExecutor(workers, "vecfix-denoise") as threads:
            run = partial(Filter.run, engine=engine, threads=threads if workers > 1 else None)
            for top in range(0, height, rows):
                first = max(top - _REACH, 0)
                band = self._run(traced[first : top + rows + _REACH], planes, run)
                light[top : top + rows] = band[top - first :][:rows]
        return light

    def _run(self, traced: NDArray[np.int32], planes: Sequence[Plane], run: Callable[..., Any]) -> NDArray[np.int32]:
        given = {name: np.atleast_3d(plane.raw) for name, plane in split(traced, planes).items()}
        parts = np.split(run(self.parting, traced, planes), [4, 8, 12, 16, 22], axis=2)
        direct, indirect, fireflies, albedo, lit_guides, albedo_guides = parts
        work = np.dstack([direct, lit_guides, given["mean_normal"], given["depth"]])

        def smoothed(part: NDArray[np.int32], layer: _Layer) -> NDArray[np.int32]:
            for step in layer.steps:
                work[..., :4] = part
                level = [np.array(each, np.int32) for each in (step, *(round(each * ONE) for each in layer[1:]))]
                part = run(self.level, work, _planes_of(_LAYER), arguments=level)
            return part[..., :3]

        layers = (direct, _DIRECT), (indirect, _INDIRECT), (fireflies, _FIREFLIES)
        scattered = np.minimum(sum(smoothed(*each).astype(np.int64) for each in layers), MAX).astype(np.int32)
        work[..., 4:10] = albedo_guides
        joined = np.dstack([given["emitted"], scattered, albedo[..., :3], smoothed(albedo, _ALBEDO)])
        return run(self.joining, joined, _planes_of(_SMOOTHED))


@lru_cache(maxsize=1)
def denoiser() -> Denoiser:
    """Its trace is kept on disk."""

    def traced(planes: dict[str, Any], arguments: Any, *passes: Callable[..., Any]) -> Filter:
        return Filter.of({each.__name__.lstrip("_"): each for each in passes}, arguments, planes=planes)

    def make() -> Denoiser:
        level = traced(_LAYER, _Level(Int32(0), Fix(0), Fix(0), Fix(0)), _spread, _gaps, _weights, _mixed)
        return Denoiser(traced(_FRAME, (), _indirect, _parts), level, traced(_SMOOTHED, (), _joined))

    return cache.kept(cache.digest(cache.package_digest(__name__), __file__, np.__version__), make)


def _planes_of(kinds: dict[str, Any]) -> list[Plane]:
    return [Plane(name, Fix, 3 if isinstance(kind, Vec3) else 1) for name, kind in kinds.items() if name != "light"]


def _indirect(place: Any, size: Any, planes: Planes, _: Any) -> Vec3:
    return maximum(sub(sub(planes.light, planes.emitted, overflow="saturate"), planes.direct, overflow="saturate"), 0)


def _parts(place: Any, size: Any, planes: Planes, _: Any) -> tuple[Any, ...]:
    """Returns each layer with its noise. Then come what the light and the albedo are relative to, with inverses."""
    others = (
        where(_is_inside(place, size, *step), _top(planes.at(*step).indirect), 0) for step in _AROUND if any(step)
    )
    brightest, (direct_noise, noise, albedo_noise) = _top(planes.indirect), maximum(planes.noise, 0)
    certain = sub(brightest, mul(noise, 3, overflow="saturate"), overflow="saturate")
    most = maximum(mul(reduce(maximum, others), _FIREFLY, overflow="saturate"), certain)
    share = where(most < brightest, clamp(div(most, maximum(brightest, _STEP), overflow="saturate")), 1)
    kept, alpha = _scaled(planes.indirect, share), clamp(planes.alpha)
    albedo = clamp(planes.mean_albedo) + alpha * _BLACK_ALBEDO
    return (
        (maximum(planes.direct, 0), direct_noise),
        (kept, _scaled(noise, share)),
        (sub(planes.indirect, kept, overflow="saturate"), Fix(0)),
        (albedo, albedo_noise),
        [(each, Vec3(*map(_inverse, each))) for each in (albedo, Vec3(alpha, alpha, alpha))],
    )


def _spread(place: Any, size: Any, planes: Planes, level: _Level) -> Fix:
    """A pixel's few samples say little about its noise, so its neighbours have a say."""
    return _blurred(lambda *step: planes.at(*step).noise)


def _gaps(place: Any, size: Any, planes: Planes, level: _Level) -> Vec4:
    """Returns how far the light is from each onward neighbour's, in terms of their noise."""

    def gap(right: int, down: int) -> Fix:
        other = planes.at(*_offset(level, right, down))
        difference, own_share, other_share = _compared(planes, other)
        noise = (product(planes.spread, own_share) + product(other.spread, other_share)).narrow(overflow="saturate")
        ratio = clamp(div(_top(abs(difference)), maximum(noise, _STEP), overflow="saturate"), 0, 16)
        return ratio * ratio * clamp(level.light)

    return branch(level.light > 0, lambda: Vec4(*(gap(*each) for each in _ONWARD)), Vec4(0))


def _weights(place: Any, size: Any, planes: Planes, level: _Level) -> Vec4:
    def weight(index: int, right: int, down: int) -> Fix:
        offset = _offset(level, right, down)
        other = planes.at(*offset)
        turn = clamp(planes.normal, -2, 2) - clamp(other.normal, -2, 2)
        # A step in depth counts only where the slope at neither end explains it.
        slopes = _apart(planes.depth, planes.at(-right, -down).depth), _apart(other.depth, other.at(right, down).depth)
        run = mul(maximum(*slopes), level.step, overflow="saturate")
        allowed = maximum(add(run, minimum(planes.depth, other.depth) >> 5, overflow="saturate"), _STEP)
        jump = clamp(div(_apart(planes.depth, other.depth), allowed, overflow="saturate"), 1, 17) - 1
        patch = _blurred(lambda *step: minimum(tuple(planes.at(*step).gaps)[index], _MOST_GAP))
        gap = clamp(maximum(patch, tuple(planes.gaps)[index] >> 3))  # A lone glint is kept if it is certain.
        bend = minimum(turn.dot(turn), 2)
        likeness = clamp(1 - gap - bend * (clamp(level.normal, 0, 4) + (bend >> 2)) - (jump >> 4))
        square = likeness * likeness
        full = clamp(level.weight, 0, 2) >> abs(right * down)
        return where(_is_inside(place, size, *offset), full * square * square, 0)

    return Vec4(*(weight(index, *each) for index, each in enumerate(_ONWARD)))


def _mixed(place: Any, size: Any, planes: Planes, level: _Level) -> tuple[Vec3, Fix]:
    """Returns the weighted mean of the pixel and its eight neighbours, and that mean's noise."""
    total, flows, variance = Fix(1), [], product(planes.noise, planes.noise)
    for index, (right, down) in enumerate(_ONWARD):
        ahead, behind = _offset(level, right, down), _offset(level, -right, -down)
        weight_behind = where(_is_inside(place, size, *behind), tuple(planes.at(*behind).weights)[index], 0)
        for offset, held in (ahead, tuple(planes.weights)[index]), (behind, weight_behind):
            other, weight = planes.at(*offset), clamp(held, 0, 2)
            difference, own_share, other_share = _compared(planes, other)
            noise = mul(other.noise, weight * other_share, overflow="saturate")
            total, variance = total + weight * own_share, variance + product(noise, noise)
            flows.append([product(each, weight) for each in difference])
    change = Vec3(
        *(
            reduce(Wide.__add__, each).over(total, rounding="nearest", saturate=True)
            for each in zip(*flows, strict=True)
        )
    )
    return maximum(add(planes.light, change, overflow="saturate"), 0), variance.sqrt(saturate=True) / total


def _joined(place: Any, size: Any, planes: Planes, _: Any) -> Vec3:
    """A texture that is finer than a pixel has noise too, so the light takes on the smoothed albedo."""
    before, after = (clamp(each, 0, 2) + _STEP for each in (planes.albedo, planes.smooth_albedo))
    change = div(after, before, overflow="saturate")
    return add(planes.light, mul(planes.scattered, change, overflow="saturate"), overflow="saturate")


def _compared(own: Planes, other: Planes) -> tuple[Vec3, Fix, Fix]:
    """Returns the other's light less its own, had both the lesser albedo, and the most that each would keep of it.

    Dividing the light by the albedo would do the same, but could overflow.
    """
    own_share, other_share = (
        clamp(mul(b.albedo, a.inverse, overflow="saturate", rounding="nearest"))
        for a, b in ((own, other), (other, own))
    )
    lights = maximum(_scaled(other.light, other_share), 0), maximum(_scaled(own.light, own_share), 0)
    return lights[0] - lights[1], _top(own_share), _top(other_share)


def _inverse(albedo: Fix) -> Fix:
    """Rounds up, so that equal albedos leave each other's light whole."""
    return 1 / clamp(albedo, 1 / 16384, 2) + _STEP


def _scaled(light: Any, share: Any) -> Any:
    return mul(light, share, overflow="saturate", rounding="nearest")


def _blurred(value_at: Callable[[int, int], Fix]) -> Fix:
    terms = (product(value_at(x, y), Int32(4 >> abs(x) + abs(y))) for x, y in _AROUND)
    return reduce(Wide.__add__, terms).narrow(4, overflow="saturate")


def _offset(level: _Level, right: int, down: int) -> tuple[Any, Any]:
    step = clamp(level.step, 1, 16)
    return right and step * right, down and step * down


def _is_inside(place: Any, size: Any, *offset: Any) -> Mask:
    x, y = (add(at, by, overflow="wrap") for at, by in zip(place, offset, strict=True))
    return (x >= 0) & (x < size[0]) & (y >= 0) & (y < size[1])


def _apart(a: Fix, b: Fix) -> Fix:
    return sub(maximum(a, b), minimum(a, b), overflow="saturate")


def _top(colour: Vec3) -> Fix:
    return reduce(maximum, colour)
