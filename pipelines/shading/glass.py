"""What a ray meets at a glass surface, and how much of a light passes through glass.

Faces that lie within `CONTACT` of a glass face make one boundary with it, whatever shapes they belong to. They are
found by a short probe along the normal, so the angle of view does not matter. Rays then leave from its two ends.
"""

from collections import defaultdict
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from pipelines.geometry import q30
from pipelines.geometry.aggregate import Aggregate, raw_box
from pipelines.geometry.flags import Flag, flag, when
from pipelines.geometry.interaction import SurfaceInteraction
from pipelines.geometry.rays import WORLD, Hit, Ray, SurfacePoint
from pipelines.geometry.shapes import plane
from pipelines.geometry.shapes.mesh import UNLESS_OPAQUE, Layers
from pipelines.geometry.shapes.shape import Primitive
from pipelines.limits import MAX_CLEAR_FACES, MAX_MEDIA
from pipelines.shading import optics
from pipelines.shading.materials import Material, Materials
from pipelines.shading.media import MOST_SOLIDS, Media, medium
from pipelines.shading.spectrum import Spectrum, filled, max_component, modulate, scaled
from pipelines.shading.textures import Subset, subset_of
from pipelines.world import Camera, World
from pipelines.world import Primitive as WorldPrimitive
from pipelines.world.shapes import Instance, Plane
from vecfix import Fix, Int32, Mask, Table, Vec3, branch, loop, maximum, minimum, where
from vecfix.numbers import LARGEST
from vecfix.primitives import MAX
from vecfix.tables import Between

CONTACT = 16  # steps

_MARGIN = 2**-10  # around the camera, for rounding
_ROUNDING = 4  # steps; with a ray's own offset, the most that rounding can put between coincident faces
_OUTWARD = 0.2672612, 0.8017837, 0.5345224  # a direction along no likely face or edge
# Of the faces at one boundary, the one with the highest rank shows. A solid's number is added to these.
_ENTERED, _OPAQUE = 1 << 14, 1 << 15


class Passage(NamedTuple):
    """This is what glass does to a ray at one boundary."""

    etas: tuple[Fix, Fix]  # the indices of refraction before and after it
    beyond: Media
    tint: Spectrum  # of the faces that do not show, and of the volume
    origin: Vec3  # of a ray that goes through
    is_film: Mask  # the second index is that of a film, which mirrors light but has the first on both its sides

    @property
    def is_matched(self) -> Mask:
        """True if it does not bend light."""
        return (self.etas[0] == self.etas[1]) | self.is_film

    def refract(self, direction: Vec3, normal: Vec3) -> optics.Refraction:
        bent, reflectance = optics.refract(direction, normal, *self.etas)
        return optics.Refraction(where(self.is_film, direction, bent), reflectance)


class _Face(NamedTuple):
    medium: Int32  # 0 unless it bounds a closed glass solid
    rank: Int32
    tint: Spectrum


class _Contact(NamedTuple):
    """These are the faces that have been found at a boundary."""

    shown: Hit
    face: _Face  # of that hit
    tint: Spectrum  # of the others
    media: Media
    entered: Int32  # how many solids
    is_shared: Mask = Mask(False)

    def with_face(self, hit: Hit, face: _Face) -> "_Contact":
        enters, wins = (face.medium != 0) & ~hit.is_back, face.rank > self.face.rank
        left = where(face.medium != 0, self.media.leaving(face.medium)[0], self.media)
        media = where(enters, self.media.entering(face.medium, self.entered), left)
        shown, shown_face = where(wins, (hit._replace(distance=self.shown.distance), face), self[:2])
        tint = modulate(self.tint, where(wins, self.face.tint, face.tint))
        return _Contact(shown, shown_face, tint, media, (self.entered & 0xFFFF) + Int32(enters), Mask(True))


class Boundary(NamedTuple):
    """This is what a ray meets first."""

    hit: Hit  # the nearest
    face: _Face  # of that hit
    is_far: Mask
    point: SurfacePoint
    contact: _Contact
    clear: Fix  # the Q2.30 share of light that the blended faces before it let through


class _Search(NamedTuple):
    """This is the ray itself, and then its probe. One loop serves both, as a search is a lot of code."""

    ray: Ray
    max_distance: Fix
    last: Hit
    is_probe: Mask
    found: Boundary
    goes_on: Mask


@dataclass(frozen=True)
class Glass:
    solids: Table[Int32]  # for each primitive, the number of its closed glass solid, or 0
    textures: Subset | None  # that any glass has; None for all
    is_used: Flag
    may_hold_camera: Flag = False  # a solid other than a plane, in this frame

    @classmethod
    def of(cls, world: World) -> tuple["Glass", np.ndarray]:
        """Returns the tables, and the raw boxes of the glass solids that are no planes."""
        is_keyed, members = "glass" in world.animation.keyed, defaultdict(list)
        for number, each in enumerate(world.primitives):
            members[each.solid].append(number)
        clear = {n for n, each in enumerate(world.materials) if is_keyed or each.glass}
        solids = sorted({each.solid for each in world.visible_primitives if not clear.isdisjoint(each.materials)})
        wholes = {solid: world.primitives[members[solid][0]] for solid in solids}
        closed = [solid for solid, each in wholes.items() if _is_closed(world, each)]
        boxes = {solid: raw_box(wholes[solid].shape) for solid in closed if not isinstance(wholes[solid].shape, Plane)}
        sizes = {solid: sum(box[3:]) - sum(box[:3]) for solid, box in boxes.items()}
        numbers = np.zeros(len(world.primitives), np.int32)
        for rank, solid in enumerate(sorted(closed, key=lambda solid: -sizes.get(solid, np.inf))):
            numbers[members[solid]] = rank % MOST_SOLIDS + 1
        textures = None if world.is_general else subset_of(world.materials[n] for n in clear)
        table, is_used = Table.of(Int32(numbers), Between(0, MOST_SOLIDS)), flag(world.uses("glass"), world.is_general)
        return cls(table, textures, is_used), np.reshape([*boxes.values()], (-1, 6))

    def media_at(self, point: Vec3, aggregate: Aggregate, materials: Materials) -> Media:
        """Returns the solids around the start of a camera ray. The smaller of two solids is the inner."""
        ray, primitives = Ray(q30.clamp_abs(point, WORLD), q30.vectors(_OUTWARD)), aggregate.primitives

        def behind(each: Primitive, media: Media) -> Media:
            own = self._face(Hit(2 * each.number), aggregate, materials).medium
            return where((own != 0) & plane.is_behind(each, ray.origin), media.entering(own, MAX_MEDIA), media)

        def cross(hit: Hit, around: Media, entered: Media) -> tuple[Media, Media]:
            """The point is in what a ray from it leaves without having entered."""
            own = self._face(hit, aggregate, materials).medium
            rest, was_entered = entered.leaving(own)
            left = where(was_entered, (around, rest), (around.entering(own, MAX_MEDIA), entered))
            came = around, where(hit.primitive >= primitives.first_mesh, entered.entering(own), entered)
            return where(own == 0, (around, entered), where(hit.is_back, left, came))

        def advance(state: tuple[Hit, Mask, Media, Media]) -> tuple[Hit, Mask, Media, Media]:
            hit = aggregate.next_hit(ray, LARGEST, state[0], Int32(-1))
            is_bounded = hit.primitive >= primitives.first_solid
            return hit, hit.found, *branch(is_bounded, lambda: cross(hit, *state[2:]), state[2:])

        media = primitives.for_each_plane(behind, Media())
        start = aggregate.no_hit, Mask(True), media, Media()
        walk = partial(loop, lambda state: state[1], advance, start, limit=MAX, on_limit="stop")
        return when(self.may_hold_camera, lambda: walk()[2], media)

    def boundary(
        self, ray: Ray, media: Media, aggregate: Aggregate, materials: Materials, shadow_length: Fix | None = None
    ) -> Boundary:
        """Among its faces an opaque one shows, or else glass that the ray enters, or else glass that it leaves."""
        white, zero, is_shadow = filled(materials.table[0].color, 1), Vec3(0, 0, 0), shadow_length is not None

        def at_nearest(search: _Search, hit: Hit, face: _Face) -> _Search:
            is_entry, is_glass = (face.medium != 0) & ~hit.is_back, face.rank < _OPAQUE
            alone = _Contact(hit, face, white, where(is_entry, media.entering(face.medium), media), Int32(is_entry))
            found = search.found._replace(hit=hit, face=face, contact=alone)

            def with_probe() -> _Search:
                at = SurfaceInteraction.of(aggregate.primitives, ray, hit)
                point = SurfacePoint(at.position, at.geometric_normal, at.shading_normal, at.spawn_offset)
                origin = at.position + q30.to_steps(at.geometric_normal, CONTACT)
                probe = Ray(origin, -at.geometric_normal, 2 * at.solid, at.triangle), Fix.from_raw(2 * CONTACT)
                located = found._replace(is_far=at.is_far, point=point)
                return _Search(*probe, aggregate.no_hit, Mask(True), located, is_glass & ~at.is_far)

            return branch(is_glass | (not is_shadow), with_probe, search._replace(found=found))

        def advance(search: _Search) -> _Search:
            skip, among = where(search.is_probe, search.ray.side >> 1, -1), aggregate.unculled_where(search.is_probe)
            among = among.through(where(search.is_probe, UNLESS_OPAQUE, aggregate.layers or Layers()))
            hit = among.next_hit(search.ray.clamped(), search.max_distance, search.last, skip, is_shadow=is_shadow)
            clear = where(search.is_probe, search.found.clear, hit.triangle.clear) if hit.triangle else q30.ONE
            ended = search._replace(found=search.found._replace(clear=clear), goes_on=Mask(False))

            def on_face() -> _Search:
                face = self._face(hit, aggregate, materials)

                def touching() -> _Search:
                    contact = search.found.contact.with_face(hit, face)
                    return search._replace(last=hit, found=search.found._replace(contact=contact))

                return branch(search.is_probe, touching, lambda: at_nearest(ended, hit, face))

            return branch(hit.found, on_face, ended)

        missed, face = aggregate.no_hit._replace(distance=LARGEST), _Face(Int32(0), Int32(_OPAQUE), white)
        contact = _Contact(missed, face, white, media, Int32(0))
        nothing = Boundary(missed, face, Mask(False), SurfacePoint(zero, zero, zero, zero), contact, q30.ONE)
        length = LARGEST if shadow_length is None else shadow_length
        start = _Search(ray, length, aggregate.no_hit, Mask(False), nothing, Mask(True))
        return loop(lambda search: search.goes_on, advance, start, limit=MAX, on_limit="stop").found

    def surface(
        self, ray: Ray, boundary: Boundary, media: Media, aggregate: Aggregate, materials: Materials
    ) -> tuple[SurfaceInteraction, Material, Passage]:
        """The boundary must have been found."""
        hit, own, is_far, point, contact, _ = boundary
        position = q30.clamp_abs(point.position, WORLD)
        normal, shading_normal = q30.clamp_abs(point.geometric_normal), q30.clamp_abs(point.shading_normal)
        point = SurfacePoint(position, normal, shading_normal, q30.clamp_abs(point.spawn_offset, 2048))
        at = SurfaceInteraction(aggregate.primitives, ray, contact.shown, is_far, *point)
        # An opaque face is not probed, so a ray from it must clear any glass face that rounding has put just behind.
        clearance = where((own.rank < _OPAQUE) | media.is_air, Vec3(0, 0, 0), q30.to_steps(normal, _ROUNDING))
        clearance, depth = where(contact.is_shared, (q30.to_steps(normal, CONTACT),) * 2, (clearance, at.least_offset))
        at = replace(at, spawn_offset=at.spawn_offset + clearance)
        at, material = materials.at(at)
        # Its own exit comes last, so that two faces back to back cancel whichever was hit.
        left, was_inside = contact.media.leaving(own.medium)
        is_exit = (own.medium != 0) & hit.is_back & was_inside
        beyond = where(is_exit, left, contact.media)
        # An open mesh has no inside, but bends light as if glass lay behind its front. So does a forgotten solid.
        is_sheet = (contact.face.medium == 0) | (hit.is_back & ~is_exit & (contact.shown.side == hit.side))
        at_sheet = where(contact.shown.is_back, (material.ior, beyond.ior), (media.ior, material.ior))
        etas = where(is_sheet & (material.ior != 1) & ~material.is_thin, at_sheet, (media.ior, beyond.ior))
        is_film = material.is_thin & (media.ior == beyond.ior)
        etas = etas[0], where(is_film, maximum(material.ior, media.ior), etas[1])
        tint = modulate(contact.tint, material.attenuation)
        return at, material, Passage(etas, beyond, tint, position - depth, is_film)

    def transmittance(
        self, ray: Ray, max_distance: Fix, aggregate: Aggregate, media: Media, materials: Materials
    ) -> Spectrum:
        """Returns the Q2.30 share of a light that comes straight along a shadow ray."""
        target, white = ray.at(q30.clamp_abs(max_distance, plane.FAR)), filled(materials.table[0].color, 16384)
        materials = materials if self.textures is None else materials.for_only(self.textures)

        def advance(walk: _Walk) -> _Walk:
            ray = walk.ray.clamped()
            boundary = self.boundary(ray, walk.media, aggregate.through(UNLESS_OPAQUE), materials, walk.max_distance)
            walk = walk._replace(share=scaled(walk.share, boundary.clear)) if aggregate.has_blending else walk

            def through() -> _Walk:
                interaction, material, passage = self.surface(ray, boundary, walk.media, aggregate, materials)
                # The ray is not bent, so its angle stands for that in the thinner medium, where nothing is trapped.
                etas = minimum(*passage.etas), maximum(*passage.etas)
                reflectance = optics.refract(ray.direction, interaction.shading_normal, *etas).reflectance
                clear = modulate(1 - material.reflect, 1 - material.metal, material.glass, maximum(1 - reflectance, 0))
                share = modulate(walk.share, clear, material.color, passage.tint)
                rest = q30.clamp_abs(target, WORLD) - q30.clamp_abs(passage.origin, WORLD)
                aimed = q30.normalize(rest), where(q30.dot(rest, ray.direction) > 0, rest.length(), 0)
                direction, distance = where(max_distance == LARGEST, (ray.direction, LARGEST), aimed)
                onward = interaction.spawn_refracted_ray(passage.origin, direction)
                goes_on = (max_component(share) > 0) & ~interaction.is_far & (distance > 0)
                return _Walk(onward, distance, passage.beyond, share, goes_on)

            ended = walk._replace(share=where(boundary.hit.found, 0, walk.share), goes_on=Mask(False))
            return branch(boundary.contact.face.rank < _OPAQUE, through, ended)

        start = _Walk(ray, max_distance, media, white, Mask(True))
        return loop(lambda walk: walk.goes_on, advance, start, limit=MAX_CLEAR_FACES, on_limit="stop").share

    def _face(self, hit: Hit, aggregate: Aggregate, materials: Materials) -> _Face:
        row, solid = materials.untextured(aggregate.primitives, hit), self.solids[hit.primitive]
        rank = where(row.glass > 0, solid, _OPAQUE) + where(hit.is_back, Int32(0), _ENTERED)
        is_solid = (row.glass > 0) & (solid > 0) & ~row.is_thin
        return _Face(where(is_solid, medium(solid, row.ior), 0), rank, modulate(row.color, row.attenuation))


def may_hold(boxes: np.ndarray, camera: Camera, zoom: int) -> bool:
    """True if any of the camera's rays may start in one of these raw boxes."""
    reach = ((sum(camera.half_film) + camera.aperture) * zoom + _MARGIN) * 65536
    position = np.multiply(camera.position, zoom * 65536)
    return bool(((boxes[:, :3] <= position + reach) & (position - reach <= boxes[:, 3:])).all(1).any())


def _is_closed(world: World, primitive: WorldPrimitive) -> bool:
    """A mesh is open if its solid glass has an edge that no other face shares."""
    if not isinstance(primitive.shape, Instance):
        return True
    materials, loose = world.materials_of(primitive), primitive.shape.surface_at_rest.open_materials
    at_edges = (materials[min(number + 1, len(materials) - 1)] for number in loose)
    return not any(each.glass and not each.is_thin for each in at_edges)


class _Walk(NamedTuple):
    """This is a shadow ray on its way through glass."""

    ray: Ray
    max_distance: Fix
    media: Media
    share: Spectrum  # Q2.30
    goes_on: Mask
