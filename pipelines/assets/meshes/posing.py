"""A model in a pose: the few surfaces that draw it, and where each goes."""

import itertools
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pipelines.assets.meshes.clips import Clip, Ending
from pipelines.assets.meshes.deforming import Deformer
from pipelines.assets.meshes.model import Camera, Light, Model, Part, digest_of, placed
from pipelines.assets.meshes.playlists import Playlist, morph_weights, playing
from pipelines.assets.meshes.polygons import MeshError
from pipelines.assets.meshes.tidying import LARGEST, SMALLEST
from pipelines.world.surface import Sides, Surface
from pipelines.world.transform import composed, map_points, stretch
from pipelines.world.vectors import box_corners, box_of, lengths
from vecfix.lazy import cached_property

_MOST_POINTS = 1 << 20  # of one surface's copies; any more, and the corners of its box stand for its vertices
_WALL_FACES = 256  # a piece with more is not worth trying as one wall of a room
_PROBES = 16  # moments of a clip, which measure a model that has no size at rest


class Figure:
    """This holds the visible parts of a model, sorted by how a clip moves them. Times are seconds into the clip.

    Parts that hold still are joined into one surface, and so are those that deform, with what their joints carry.
    Any other part, which moves or is repeated, is an instance.
    """

    def __init__(self, model: Model, clip: int | Playlist | None, hidden: Sequence[int], ending: Ending) -> None:
        self._digest = digest_of(repr((model.digest, clip, hidden, ending)).encode())
        self._hierarchy, self._clip = model.hierarchy, Clip("", 0) if clip is None else playing(model, clip, ending)
        self._cameras, self._lights = model.cameras, model.lights
        self._is_hidden = model.hierarchy.with_descendants(hidden)
        moved = (node for track in self._clip.tracks if track.target != "weights" for node in track.nodes)
        is_moving, rest = model.hierarchy.with_descendants(moved), model.hierarchy.world()
        parts = [each for part in model.parts if (each := _visible(part, self._is_hidden))]
        copies = Counter[Surface]()
        for part in parts:
            copies[part.surface] += len(part.maps)
        joints = (node for part in parts if part.skin for node in part.skin.nodes)
        is_carried = is_moving & model.hierarchy.with_descendants(joints)
        deforms = [
            bool(part.skin or part.targets) or (is_carried[part.node] and copies[part.surface] == 1) for part in parts
        ]
        rigid = [part for part, does in zip(parts, deforms, strict=True) if not does]
        self._moving = [part for part in rigid if is_moving[part.node]]
        still = [_placed(part, rest, True) for part in rigid if not is_moving[part.node]]
        still = [each for each in still if stretch(each.maps).any()] or still  # scale 0 draws nothing, however far off
        single = [each.surface.mapped(each.maps[0]) for each in still if copies[each.surface] == 1]
        self._deforming: tuple[Deformer, Surface] | None = None
        self._rests: dict[Deformer, Surface] = {}
        if deforming := list(itertools.compress(parts, deforms)):
            deformer = Deformer(deforming, self._state(self._clip.seconds / 2)[0])
            at_rest = self._rest_of(deformer.wound_for(rest))
            morphed = {node for track in self._clip.tracks if track.target == "weights" for node in track.nodes}
            if is_moving[deformer.nodes].any() or morphed & deformer.morphed_nodes:
                self._deforming = deformer, at_rest
            else:
                single.append(at_rest)
        self._still = [Part(0, _assembled(single))] if single else []
        self._still += [each for each in still if copies[each.surface] > 1]
        self.rest = self._at_rest(rest)
        self._latest: tuple[float | None, list[Part]] = None, self.rest
        self.box, self.grain = self._measures()

    @classmethod
    def of(
        cls, model: Model, clip: int | Playlist | None = None, hide: tuple[str, ...] = (), ending: Ending = "restart"
    ) -> "Figure":
        """Returns the same object for as long as the model lives. Raises `MeshError`."""

        def build() -> Figure:
            hidden = sorted({node for pattern in hide for node in model.nodes_named(pattern)})
            with np.errstate(all="ignore"):  # coordinates that are not finite get their own message
                return cls(model, clip, hidden, ending)

        return model.memo.get(("figure", clip, hide, ending), (model.digest,), build, is_shared=True)

    @property
    def is_empty(self) -> bool:
        return not self._latest[1]

    @property
    def is_animated(self) -> bool:
        return bool(self._moving or self._deforming)

    @property
    def copies(self) -> int:
        """This counts the instances that draw it."""
        return sum(len(each.maps) for each in self._latest[1])

    @property
    def surfaces(self) -> list[Surface]:
        """These are the surfaces of any one pose."""
        return [each.surface for each in self._latest[1]]

    def parts(self, time: float = 0) -> list[Part]:
        """Returns the pose as rigid parts, whose matrices lead straight to the model's space."""
        latest = self._latest
        if latest[0] == time or not self.is_animated:
            return latest[1]
        world, weights = self._state(time)
        found = [*self._still, *(_placed(part, world, False) for part in self._moving)]
        if self._deforming:
            at_rest = self._rest_of(deformer := self._deforming[0].wound_for(world))
            surface = at_rest.reshaped(f"{self._digest} at {time!r}", *deformer.posed(world, weights))
            found.append(Part(0, replace(surface, rest=at_rest), is_still=False))
        self._latest = time, found
        return found

    def points(self, time: float = 0) -> np.ndarray:
        """Returns the posed vertices. Very many copies of a surface give the corners of their boxes instead."""
        world, weights = self._state(time)
        found = [_points(each) for each in (*self._still, *(_placed(part, world, False) for part in self._moving))]
        deformed = [self._deforming[0].vertices(world, weights)] if self._deforming else []
        return np.concatenate([np.empty((0, 3)), *found, *deformed])

    def joined(self, time: float = 0) -> Surface:
        """Returns the pose as one surface."""
        return Surface.joined([each.surface.mapped(one) for each in self.parts(time) for one in each.maps])

    def cameras(self, time: float = 0) -> tuple[Camera, ...]:
        return placed((each for each in self._cameras if not self._is_hidden[each.node]), self._state(time)[0])

    def lights(self, time: float = 0) -> tuple[Light, ...]:
        return placed((each for each in self._lights if not self._is_hidden[each.node]), self._state(time)[0])

    @cached_property
    def envelope(self) -> np.ndarray:
        """This is a box that holds every pose, though not tightly."""
        if not self.is_animated:
            return self.box
        peaks = [[(track, track.peaks()) for track in clip.tracks] for clip in self._clip.clips]
        distances, stretches = self._hierarchy.extremes(peaks)
        reaches = [0.0]
        for part in self._moving:
            radius = lengths(map_points(box_corners(part.surface.box), part.maps[:, None])).max()
            reaches.append(distances[part.node] + stretches[part.node] * radius)
        if self._deforming:
            reaches += (self._deforming[0].reach(distances, stretches, morph_weights(each)) for each in peaks)
        reach = np.max(reaches)
        return np.array([np.minimum(self.box[0], -reach), np.maximum(self.box[1], reach)])

    def _state(self, time: float) -> tuple[np.ndarray, dict[int, np.ndarray]]:
        """Returns each node's map, and the morph weights that the clip sets."""
        values = self._clip.at(time)
        return self._hierarchy.world(values), morph_weights(values)

    def _rest_of(self, deformer: Deformer) -> Surface:
        if deformer not in self._rests:
            digest = digest_of(f"{self._digest} {deformer.unposed.digest}".encode())
            self._rests[deformer] = deformer.unposed.reshaped(digest, *deformer.posed(self._hierarchy.world(), {}))
        return self._rests[deformer]

    def _at_rest(self, world: np.ndarray) -> list[Part]:
        deformed = [Part(0, self._deforming[1], is_still=False)] if self._deforming else []
        return [*self._still, *(_placed(part, world, False) for part in self._moving), *deformed]

    def _measures(self) -> tuple[np.ndarray, float]:
        """Returns its box at rest, and a typical triangle's length as a share of that box's."""
        if self.is_empty:
            return np.array([[-1.0] * 3, [1.0] * 3]), 1
        rest = self._latest[1]
        box = box_of(np.concatenate([box_of(_points(each)) for each in rest]))
        if np.ptp(box, axis=0).max() < SMALLEST and self.is_animated:
            box = box_of(
                np.concatenate([box_of(self.points(self._clip.seconds * n / _PROBES)) for n in range(_PROBES)])
            )
        if not abs(box).max() <= LARGEST:
            raise MeshError(f"its nodes should keep its coordinates finite, within ±{LARGEST:g}")
        if (size := np.ptp(box, axis=0).max()) < SMALLEST:
            raise MeshError(f"it is under {SMALLEST:g} across")
        grains = [each.surface.grain * each.surface.size * stretch(each.maps).max() / size for each in rest]
        counts = [len(each.surface.faces) * len(each.maps) for each in rest]
        return box, float(np.quantile(grains, 0.5, weights=counts, method="inverted_cdf")) or 1


def _assembled(pieces: list[Surface]) -> Surface:
    """Joins the pieces, and marks the faces of those that together make a room."""
    whole, is_wall = Surface.joined(pieces), [len(each.faces) <= _WALL_FACES for each in pieces]
    if sum(is_wall) < 2 or not (is_inward := Surface.joined([*itertools.compress(pieces, is_wall)]).windings[1]).any():
        return whole
    is_room = np.repeat(is_wall, [len(each.faces) for each in pieces])
    is_room[is_room.copy()] = is_inward
    sides = whole.sides | (is_room & ~whole.is_backed & (whole.sides != Sides.DOUBLED)) * Sides.INWARD
    attributes = {**whole.attributes, "sides": np.repeat(sides.astype(np.int8)[:, None], 3, 1)}
    return replace(whole, digest=f"room of {whole.digest}", attributes=attributes)


def _points(part: Part) -> np.ndarray:
    points = part.surface.vertices
    if len(part.maps) > 1 and len(part.maps) * len(points) > _MOST_POINTS:
        points = box_corners(part.surface.box)
    return map_points(points, part.maps[:, None]).reshape(-1, 3)


def _visible(part: Part, is_hidden: np.ndarray) -> Part | None:
    if is_hidden[part.node]:
        return None
    if "node" not in part.surface.attributes or not is_hidden.any():
        return part
    is_shown = ~is_hidden[part.surface.attributes["node"][:, 0]]
    return part._replace(surface=part.surface.selected(is_shown)) if is_shown.any() else None


def _placed(part: Part, world: np.ndarray, is_still: bool) -> Part:
    return Part(0, part.surface, composed(part.maps, world[part.node]), is_still=is_still)
