"""A longitude-latitude picture of the sky, which is looked up bilinearly and sampled in proportion to that."""

import math
from dataclasses import dataclass

from pipelines.geometry import q30
from pipelines.geometry.rays import EPSILON
from pipelines.geometry.sampling import sample_circle
from pipelines.geometry.shapes.shape import View
from pipelines.memo import Memo
from pipelines.shading.lights.cdf import find_interval
from pipelines.shading.lights.light import LightSample, Pdf
from pipelines.shading.lights.panoramas import TOP_EXPONENT, TOTAL, Texels, irradiance_of, probabilities_of, texels_of
from pipelines.shading.spectrum import Spectrum, max_component
from pipelines.shading.units import Units
from pipelines.world.lights import PictureSky
from vecfix import Fix, Int32, Vec3, atan2, clamp, fract, gather, length, maximum, mul, product, sub, tree, where

_TURNS_PER_RADIAN = q30.of(1 / math.tau)


@dataclass(frozen=True)
class EnvironmentMap:
    """A place in it is Q16.16, in texels from the middle of the first."""

    texels: Texels
    tint: Spectrum  # Q2.30
    exponent: Int32  # of the raw light, for a texel's exponent of 0
    turn: Fix  # Q2.30: how far across the picture +z is
    has_poles: bool  # its first and last rows lie on the poles, and not half a texel from them

    @classmethod
    def of(cls, sky: PictureSky, texels: Texels, units: Units, *, has_poles: bool = False) -> "EnvironmentMap":
        _, exponent = math.frexp(max(sky.tint) * units.gain)
        tint = units.color([math.ldexp(each * units.gain, 14 - exponent) for each in sky.tint])
        shift, turn = Int32((texels.exponent or 0) + exponent + 2), q30.of((0.5 - sky.rotate / 360) % 1)
        return cls(texels._replace(exponent=None), tint, shift, turn, has_poles)

    def towards(self, direction: Vec3) -> LightSample:
        """Returns the light from a direction, and the density with which `sample` gives it."""
        sine, (_, width, height, *_) = length(direction.x, direction.z), self.texels
        u = product(atan2(direction.x, direction.z), _TURNS_PER_RADIAN).narrow(rounding="floor", overflow="wrap")
        v = product(atan2(sine, direction.y), _TURNS_PER_RADIAN).narrow(15, rounding="floor", overflow="wrap")
        u = _wrapped(u + self.turn)
        y = q30.mul(Fix(height - 1), v) if self.has_poles else q30.mul(Fix(height), v) - 0.5
        return self._at(direction, q30.mul(Fix(width), u) - 0.5, y, sine)

    def seen(self, direction: Vec3) -> LightSample:
        """Returns only the light from a direction, for a sky that is not sampled."""
        return self.towards(direction)._replace(direction=None, pdf=None)

    def sample(self, u: Fix, v: Fix) -> LightSample:
        """Chooses a row and a texel in it. What is left of each number places the sample under the texel's tent."""
        _, width, height, cdf, row_cdf, *_ = self.texels
        row = find_interval(row_cdf, Int32(0), height, u)
        start, stop = (Fix.from_raw(gather(row_cdf, row + n)) for n in (0, 1))
        texel = find_interval(cdf, row * width, (row + 1) * width, start + q30.mul(stop - start, v))
        low, high = (Fix.from_raw(gather(cdf, texel + n)) for n in (0, 1))
        across = product(stop - start, v) - product(low - start, q30.ONE)
        x = Fix(texel - row * width) + _tent(across.over(maximum(high - low, EPSILON), saturate=True))
        y = Fix(row) + _tent(q30.div(u - start, maximum(stop - start, EPSILON)))
        down = abs(y + 0.5)  # What passes a pole is folded back.
        down = Fix(height) - abs(Fix(height) - down)
        cosine, sine = sample_circle(q30.div(down, Fix(height)) >> 1, q30.ONE)
        turn = _wrapped(sub(q30.div(x + 0.5, Fix(width)), self.turn, overflow="wrap"))
        forward, right = sample_circle(turn, sine)
        return self._at(q30.normalize(q30.shift_right(Vec3(right, cosine, forward))), x, down - 0.5, sine)

    def _at(self, direction: Vec3, x: Fix, y: Fix, sine: Fix) -> LightSample:
        cells, width, height, _, _, radius, _ = self.texels
        columns = [where(each < 0, width - 1, where(each < width, each, 0)) for each in (x.to_int(), x.to_int() + 1)]
        rows = [clamp(each, 0, height - 1) for each in (y.to_int(), y.to_int() + 1)]
        across, down = ([(1 << 14) - part, part] for part in (fract(x).steps >> 2, fract(y).steps >> 2))
        corners = [cells[row * width + column] for row in rows for column in columns]
        weights = [a * b for b in down for a in across]  # with 28 fraction bits
        exponents = [each.blue_exponent & TOP_EXPONENT for each in corners]
        top = maximum(maximum(*exponents[:2]), maximum(*exponents[2:]))
        scaled = [weight >> clamp(top - own, 0, 31) for weight, own in zip(weights, exponents, strict=True)]

        def mixed(mantissas: list[Int32]) -> Fix:
            first, *rest = (product(each & 0xFFFF, weight) for each, weight in zip(mantissas, scaled, strict=True))
            return sum(rest, first).narrow(14, rounding="floor", overflow="wrap")

        color: Spectrum = mixed([each.red_green for each in corners])
        if isinstance(self.tint, Vec3):
            green, blue = (mixed([each[word] >> 16 for each in corners]) for word in (0, 1))
            color = Vec3(color, green, blue)
        first, *rest = (product(each.probability, weight) for each, weight in zip(corners, weights, strict=True))
        pdf = Pdf(radius, View(sum(rest, first).sqrt(saturate=True), sine))
        radiance, halvings = _shifted(tree.map_leaves(q30.mul, color, self.tint), top + self.exponent)
        return LightSample(direction, radiance, pdf=pdf, halvings=halvings)


def radiance_map(sky: PictureSky, units: Units, is_sampled: bool, memo: Memo) -> EnvironmentMap:
    def build() -> Texels:
        return texels_of(sky.panorama.pixels, probabilities_of(sky.panorama.pixels) if is_sampled else None)

    return EnvironmentMap.of(sky, memo.get("sky", (sky.panorama, is_sampled), build, is_shared=True), units)


def irradiance_map(sky: PictureSky, units: Units, memo: Memo) -> EnvironmentMap:
    """Towards a normal, the map has the light of a white matte surface that nothing shades."""
    texels = memo.get(
        "irradiance", (sky.panorama,), lambda: texels_of(irradiance_of(sky.panorama), None), is_shared=True
    )
    return EnvironmentMap.of(sky, texels, units, has_poles=True)


def _shifted(mantissas: Spectrum, exponent: Int32) -> tuple[Spectrum, Int32]:
    """Multiplies raw values by 2^exponent, as far as they fit. Returns too how many doublings are left."""
    room = 31 - maximum(max_component(mantissas).steps, 1).bit_length()
    up, down = 1 << clamp(exponent, 0, room), clamp(-exponent - 1, 0, 31)

    def shifted(each: Fix) -> Fix:
        return where(exponent < 0, (each >> down) - (each >> down >> 1), mul(each, up, overflow="wrap"))

    return tree.map_leaves(shifted, mantissas), maximum(exponent - room, 0)


def _wrapped(turns: Fix) -> Fix:
    """Returns the fraction of a Q2.30 number."""
    return Fix.from_raw(turns.steps & (TOTAL - 1))


def _tent(u: Fix) -> Fix:
    """Warps a uniform Q2.30 number to a Q16.16 one from -1 to 1, whose density falls evenly from the middle."""
    side = clamp(u, 0, 16384) - q30.HALF
    offset = (q30.ONE - q30.sqrt(q30.ONE - abs(side) * 2)) >> 14
    return where(side < 0, -offset, offset)
