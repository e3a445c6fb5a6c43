"""Glowing shapes, which a path tracer samples by their power."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from pipelines import exact
from pipelines.geometry import q30
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import Hit, TriangleHit
from pipelines.geometry.shapes import KINDS, SHAPES, kinds_among
from pipelines.geometry.shapes.mesh import Mesh
from pipelines.geometry.shapes.shape import Kinds, ShapeSample, View, dispatch
from pipelines.geometry.triangle_areas import triangle_areas
from pipelines.memo import Memo
from pipelines.shading.lights.cdf import find_interval
from pipelines.shading.lights.light import Light, LightSample, Pdf, Reference
from pipelines.shading.units import Units
from pipelines.world import World
from pipelines.world.shapes import Instance, Shape, Solid
from vecfix import Fix, Int32, Table, branch, count, gather, where
from vecfix.tables import Between

_TOTAL = 1 << 30  # probabilities are Q2.30
# This share goes to all primitives alike, so that a vast glow, which may even be hidden, does not starve a small one.
_UNIFORM_SHARE = 1 / 8
_SAMPLED_KINDS = {own: KINDS[own] for shape, own in SHAPES.items() if issubclass(shape, Solid | Instance)}


class _Glow(NamedTuple):
    shape: Shape
    radiance: exact.Triple  # the most that it has
    is_lit: tuple[bool, ...]  # for each of its materials


class Emitter(NamedTuple):
    primitive: Int32
    part: Int32
    correction: Fix  # Q2.30: the probability that its primitive's radius implies, over its rounded-up probability


class LightDistribution(NamedTuple):
    radii: Fix  # for each primitive, sqrt(area / (π × probability)); 0 if it is never sampled
    cdf: Int32  # for each emitter, the probability of those before it
    emitters: Table[Emitter]
    triangle_cdfs: Int32  # of the glowing meshes, end to end
    triangle_ranges: Table[tuple[Int32, Int32]]  # for each primitive, the start and the length of its own

    @classmethod
    def of(cls, glows: Sequence[_Glow | None], memo: Memo) -> "LightDistribution":
        """Takes an item for each primitive. With nothing to sample, one emitter gives no light."""
        lit = {n: each for n, each in enumerate(glows) if each and any(each.radiance)}
        meshes = {n: triangle_areas(s, is_lit, memo) for n, (s, _, is_lit) in lit.items() if isinstance(s, Instance)}
        parts = {n: np.array(meshes[n][:1]) if n in meshes else each.shape.areas() for n, each in lit.items()}
        areas = {number: math.fsum(sizes) for number, sizes in parts.items() if sizes.any()}
        powers = {number: area * max(math.fsum(lit[number].radiance), 1e-9) for number, area in areas.items()}
        total, radii, rows = math.fsum(powers.values()), np.zeros(len(glows)), []
        spare = _TOTAL - sum(len(sizes) + 1 for sizes in parts.values())  # each part's probability is rounded up
        for number, area in areas.items():
            chance = ((1 - _UNIFORM_SHARE) * powers[number] / total + _UNIFORM_SHARE / len(areas)) * spare / _TOTAL
            radius = math.ceil(math.sqrt(area / chance / math.pi) * 65536) / 65536
            if radius < 32767:
                radii[number], due = radius, parts[number] / (math.pi * radius * radius) * _TOTAL
                rows.append(np.stack([np.full(len(due), number), np.arange(len(due)), due]))
        primitives, numbers, due = np.hstack(rows) if rows else np.zeros((3, 1))
        pmf = np.maximum(np.ceil(due), 1).astype(np.int64)
        pmf[pmf.argmax()] += _TOTAL - pmf.sum()
        columns = Emitter(Int32(primitives.astype(np.int32)), Int32(numbers.astype(np.int32)), Fix(due / pmf * 16384))
        emitters = Table.of(columns, (Between(0, 2**20), None, Between(0, 16384)))
        triangles = {n: meshes[n][1] for n in areas if n in meshes}
        tables, ranges = dict.fromkeys(triangles.values()), np.zeros((len(glows), 2), np.int32)
        starts = dict(zip(tables, np.cumsum([0, *(len(table.cdf) for table in tables)]), strict=False))
        for number, table in triangles.items():
            ranges[number] = starts[table], len(table.cdf)
        cdfs = Int32.adopt(np.concatenate([np.empty(0, np.int32), *(table.cdf for table in tables)]))
        return cls(
            Fix(radii),
            Int32(np.cumsum(pmf) - pmf),
            emitters,
            cdfs,
            Table.packed(ranges, (Int32(0), Int32(0)), Between(0, 2**29)),
        )

    def sample(self, u: Fix) -> Emitter:
        """Takes a uniform Q2.30 number."""
        return self.emitters[find_interval(self.cdf, Int32(0), count(self.cdf), u)]

    def sample_triangle(self, primitive: Int32, u: Fix) -> Int32:
        """Chooses a triangle of a glowing mesh, by area."""
        start, length = self.triangle_ranges[primitive]
        return find_interval(self.triangle_cdfs, start, start + length, u) - start


@dataclass(frozen=True)
class AreaLights(Light):
    """Paths meet the glow of a plane or of a boolean only by chance."""

    distribution: LightDistribution
    kinds: Kinds  # of the shapes that glow in any frame

    @classmethod
    def of(cls, world: World, units: Units) -> Self | None:
        if not world.sampling.is_path_traced:
            return None
        glows: list[_Glow | None] = []
        for each in world.primitives:
            emits = [one.emit if one.is_light else (0, 0, 0) for one in world.materials_of(each)]
            glow = _Glow(each.shape, max(emits, key=math.fsum), tuple(map(any, emits)))
            may_glow = any(glow.radiance) or "emit" in world.animation.keyed
            glow = glow if each.is_visible else glow._replace(radiance=(0, 0, 0))
            glows.append(glow if may_glow and isinstance(each.shape, Solid | Instance) else None)
        if not (kinds := _SAMPLED_KINDS if world.is_general else kinds_among(each.shape for each in glows if each)):
            return None
        memo = world.memo
        return cls(memo.get("light distribution", (glows,), lambda: LightDistribution.of(glows, memo)), kinds)

    def sample(self, number: Int32, reference: Reference) -> LightSample:
        interaction, origin, materials, sampler, _ = reference
        assert sampler
        emitter, (u, v) = self.distribution.sample(sampler.get_third("light")), sampler.get_2d("light")
        primitives = interaction.primitives
        primitive = primitives[emitter.primitive]
        if Mesh in self.kinds:
            triangle = self.distribution.sample_triangle(emitter.primitive, sampler.get_1d("triangle"))
            primitive = primitive._replace(triangle=triangle)

        def sample() -> ShapeSample:
            return dispatch(primitive.kind, self.kinds, lambda s: s.sample(primitive, emitter.part, origin, u, v))

        is_own = (interaction.index == emitter.primitive) & primitives.is_convex(emitter.primitive)
        nothing = ShapeSample(interaction.shading_normal, Fix(0), View(Fix(1), Fix(0)))
        direction, max_distance, view, is_back = branch((emitter.correction > 0) & ~is_own, sample, nothing)
        side = 2 * primitive.number + Int32(is_back)
        emit = materials.glow(primitives, Hit(side, triangle=TriangleHit(primitive.triangle)))
        pdf = Pdf(gather(self.distribution.radii, emitter.primitive), view)
        return LightSample(direction, emit, max_distance, emitter.correction, pdf)

    def pdf(self, interaction: SurfaceInteraction) -> Pdf:
        """The inside of a solid is never sampled."""
        ray = interaction.ray
        hit, primitive, points = interaction.hit, interaction.primitive, (ray.origin, interaction.position)
        by_area = View(hit.distance, -q30.dot(ray.direction, interaction.geometric_normal))
        view = dispatch(primitive.kind, self.kinds, lambda shape: shape.view(primitive, *points, by_area))
        is_inside = hit.is_back & (interaction.index < interaction.primitives.first_mesh)
        return Pdf(where(is_inside, Fix(0), gather(self.distribution.radii, interaction.index)), view)
