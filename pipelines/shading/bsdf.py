"""How a material scatters light: as shares for `raytrace`, and as one lobe at random for `pathtrace`."""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from pipelines.geometry import q30
from pipelines.geometry.flags import Flag, when
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import Ray
from pipelines.shading import lobes, optics
from pipelines.shading.glass import Passage
from pipelines.shading.lobes import SPECULAR, Scattering
from pipelines.shading.materials import Features, Material
from pipelines.shading.paths import Vertex
from pipelines.shading.sampler import Sampler
from pipelines.shading.spectrum import Spectrum, filled, max_component, modulate, plus, scaled, tinted
from vecfix import Fix, Mask, Vec3, branch, maximum, where


class Shares(NamedTuple):
    """These are the shares of the light that a material reflects diffusely, mirrors, and passes to its glass."""

    diffuse: Spectrum
    mirror: Spectrum
    glass: Fix
    is_lit: Mask  # direct light shows on it

    @classmethod
    def of(cls, vertex: Vertex, has: Features) -> "Shares":
        material = vertex.material
        mirror, rest = (material.reflect, 1 - material.reflect) if has.mirrors else (Fix(0), 1)
        if has.metal:
            mirror = plus(mirror, modulate(rest, material.metal, material.color))
            rest = modulate(rest, 1 - material.metal)
        glass = modulate(rest, material.glass) if has.glass else Fix(0)
        diffuse = modulate(material.color, modulate(rest, 1 - material.glass) if has.glass else rest)
        if has.rough:  # a blurred reflection needs many rays, so it turns diffuse as it gets rougher
            blur = q30.sqrt(material.alpha) >> 14
            diffuse, mirror = plus(diffuse, modulate(mirror, blur)), modulate(mirror, 1 - blur)
        is_lit = (max_component(diffuse) > 0) | ((material.highlight > 0) & has.highlights)
        return cls(diffuse, mirror, glass, is_lit if has.mirrors or has.glass else Mask(True))


class BsdfSample(NamedTuple):
    ray: Ray
    scattering: Scattering
    color: Spectrum
    is_refracted: Mask = Mask(False)


@dataclass(frozen=True)
class Bsdf:
    interaction: SurfaceInteraction
    material: Material
    passage: Passage | None  # in a scene with glass
    has: Features
    choice: Fix  # the uniform Q2.30 number that chooses the lobe

    @property
    def color(self) -> Spectrum:
        is_coat = (self.choice < self.material.cdf.coat) & self.has.mirrors
        return where(is_coat, filled(self.material.color, 1), self.material.color)

    @property
    def is_glossy(self) -> Mask:
        return self._reflects & (self.material.alpha > 0) & self.has.rough

    @property
    def is_specular(self) -> Mask:
        return (self._reflects & ~self.is_glossy) | self._is_glass

    @property
    def _reflects(self) -> Mask:
        return (self.choice < self.material.cdf.metal) & self.has.mirrors

    @property
    def _is_glass(self) -> Mask:
        return ~self._reflects & (self.choice < self.material.cdf.glass) & self.has.glass

    def glossy(self, direction: Vec3) -> Scattering:
        return lobes.rough(
            self.interaction.ray.direction, self.interaction.shading_normal, self.material.alpha, direction
        )

    def matte(self, direction: Vec3) -> Scattering:
        return lobes.lambertian(q30.clamp_abs(q30.dot(direction, self.interaction.shading_normal)))

    def throughputs(self, arriving: Spectrum, takes_both: Flag) -> tuple[Spectrum, Spectrum]:
        """Returns what the matte and the glossy lobe pass of a throughput: each its share, or the chosen one all."""
        colored, (coat, metal, glass) = tinted(arriving, self.material.color), self.material.cdf
        if not (self.has.mirrors or self.has.glass):
            return colored, 0
        chosen = tuple(where(self.choice < each, q30.ONE, 0) for each in self.material.cdf)
        coat, metal, glass = when(takes_both, lambda: (coat, metal, glass), chosen)
        glossy = plus(scaled(arriving, coat), scaled(colored, metal - coat))
        return scaled(colored, q30.ONE - glass), where(self.material.alpha > 0, glossy, 0) if self.has.rough else 0

    def evaluate(self, direction: Vec3) -> Scattering:
        """The lobe must not be specular."""
        matte = self.matte(direction)
        return branch(self.is_glossy, lambda: self.glossy(direction), matte) if self.has.rough else matte

    def sample(self, origin: Vec3, sampler: Sampler) -> BsdfSample:
        """`origin` is the interaction's `spawn_origin`."""
        incident, normal = self.interaction.ray.direction, self.interaction.shading_normal
        material, delta = self.material, Scattering(SPECULAR, q30.ONE)

        def scattered() -> tuple[Vec3, Scattering]:
            direction = lobes.sample_lambertian(normal, *sampler.get_2d("bounce"))
            if self.has.rough:
                glossy = partial(lobes.sample_rough, incident, normal, material.alpha, sampler)
                direction = branch(self.is_glossy, glossy, direction)
            return direction, self.evaluate(direction)

        if self.has.mirrors or self.has.glass:
            direction, scattering = branch(
                ~self.is_specular, scattered, lambda: (optics.reflect(incident, normal), delta)
            )
        else:
            direction, scattering = scattered()
        reflected = BsdfSample(self.interaction.spawn_ray(origin, direction), scattering, self.color)

        def at_glass() -> BsdfSample:
            assert self.passage
            onward, reflectance = self.passage.refract(incident, normal)
            ray = self.interaction.spawn_refracted_ray(self.passage.origin, onward)
            refracted = BsdfSample(ray, delta, modulate(material.color, self.passage.tint), Mask(True))
            # Where the choice fell within the glass lobe's range is uniform again.
            uniform = (self.choice - material.cdf.metal) / maximum(material.cdf.glass - material.cdf.metal, 1)
            return where(uniform < reflectance, reflected._replace(color=filled(self.color, 1)), refracted)

        return branch(self._is_glass, at_glass, reflected) if self.has.glass else reflected
