"""`camera.fit` finds the one point to look at, and the one distance from it, that frame a whole animation.

Each edge of the frame is a plane through the camera. The objects are inside it if their support along its normal is
no more than the camera's, which gives the least distance in closed form.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pipelines import exact
from pipelines.limits import MIN_LENGTH
from pipelines.scene.lowering.shapes import tree_of
from pipelines.scene.staging.boolean_hulls import BooleanHulls
from pipelines.scene.staging.clouds import Pose, Poses, extent_of
from pipelines.scene.tables.camera import MAX_REACH, Camera, Framing
from pipelines.scene.tables.expansion import Item, Placed, shapes_in, shown
from pipelines.scene.tables.raytrace import RaytraceScene
from pipelines.scene.tables.shapes import Mesh, SceneObject, Solid
from pipelines.scene.values.motion import ALL_FRAMES, at_frame, distinct_frames, keyed_frames
from pipelines.world.bounds import Support
from pipelines.world.transform import Transform
from pipelines.world.vectors import dot

_PAIRS_AT_ONCE = 1 << 16  # of a hull and a direction
_CENTRING_STEPS = 16
_STAND_OFF = 4  # spans in front of the objects, so that an orthographic frame that looks down starts above a floor

# For two opposite edges of the frame and each view: the outward normals, and the subject's support along them.
_Edges = tuple[np.ndarray, np.ndarray]


def framed(scene: RaytraceScene) -> RaytraceScene:
    """Works out the scene's `fit`. Raises `ValueError` with the camera's key at fault, and the cause."""
    if scene.camera.fit and (subject := Subject(scene)):
        return scene.framed_by(_framing_of(scene, subject))
    if scene.camera.fit and not any(map(_is_bounded, scene.shapes)):  # objects that draw nothing leave the camera be
        raise ValueError("fit", "there is nothing to fit: the scene shows no object other than planes")
    motion = scene.motion.get("camera", {})
    frames = distinct_frames(ALL_FRAMES, max(keyed_frames(motion), default=0), scene.frames)
    for frame in frames if scene.camera.is_orthographic else ():
        if (reach := _reach(at_frame(scene.camera, motion, frame), scene.size)) > MAX_REACH:
            raise ValueError(
                "span", f"the frame's edge reaches {reach:.0f} along an axis, past the limit of {MAX_REACH}"
            )
    return scene


def _is_bounded(thing: SceneObject) -> bool:
    return not thing.figure.is_empty if isinstance(thing, Mesh) else isinstance(thing, Solid)


def _framing_of(scene: RaytraceScene, subject: "Subject") -> Framing:
    motion = scene.motion.get("camera")
    cameras = [at_frame(scene.camera, motion, frame) for frame in range(scene.frames)] if motion else [scene.camera]
    views = _Views(subject, cameras, scene.size)
    framing = views.orthographic() if scene.camera.is_orthographic else views.perspective()
    reach = max(_reach(camera.framed(framing), scene.size) for camera in cameras)
    if reach > MAX_REACH:
        remedy = "make the scene smaller" if scene.camera.is_orthographic else "widen fov, or make the scene smaller"
        raise ValueError("fit", f"would move the camera out to {reach:.0f}, past the limit of {MAX_REACH}; {remedy}")
    return framing


def _reach(camera: Camera, size: tuple[int, int]) -> float:
    return camera.reach(size) + getattr(camera, "aperture", 0)


class _Group(NamedTuple):
    """These hulls share one convex set. Each has a row in the arrays."""

    support: Support
    moves: bool  # if so, each hull counts only in its own frame
    frames: np.ndarray
    axes: np.ndarray
    origins: np.ndarray


class Subject:
    """This holds what each frame draws, but for planes. Some frames may draw nothing."""

    def __init__(self, scene: RaytraceScene) -> None:
        found: dict[tuple[Support | Pose, bool], list[tuple[int, Transform]]] = defaultdict(list)
        poses, solids, moving = Poses(scene.frames), BooleanHulls(), _moving_objects(scene)

        def hulls_of(items: Sequence[Item]) -> Iterator[tuple[Support | Pose, Transform]]:
            meshes: dict[int, tuple[Pose, Transform]] = {}  # by identity, which the copies of one share
            for item in filter(None, map(shown, items)):
                if isinstance(item, Placed) and isinstance(mesh := item.model, Mesh):
                    if id(mesh) not in meshes:
                        meshes[id(mesh)] = poses.of(mesh, extent_of(mesh)), mesh.placement.transform
                    pose, own = meshes[id(mesh)]
                    yield pose, item.placement.after(own)
                else:
                    yield from solids.of(tree_of(item))

        for frame in range(scene.frames if moving else 1):
            for number, items in enumerate(scene.at(frame).expanded):
                for shape, transform in hulls_of(items) if number in moving or frame == 0 else ():
                    found[shape, number in moving].append((frame, transform))
        self._groups: list[_Group] = []
        for (shape, moves), places in found.items():
            if not isinstance(shape, Pose) or len(shape.cloud):
                rows = zip(*((frame, each.axes, each.origin) for frame, each in places), strict=True)
                frames, axes, origins = map(np.array, rows)
                support = shape.cloud if isinstance(shape, Pose) else shape
                self._groups.append(_Group(support, moves, frames, axes, origins))

    def __bool__(self) -> bool:
        return bool(self._groups)

    def support(self, directions: np.ndarray) -> np.ndarray:
        """Takes a direction for each frame, or one for all frames. A frame that draws nothing gives -inf."""
        best, count = np.full(len(directions), -np.inf), len(directions)
        for support, moves, frames, axes, origins in self._groups:
            pairs = len(frames) if moves else len(frames) * count
            for start in range(0, pairs, _PAIRS_AT_ONCE):
                pair = np.arange(start, min(start + _PAIRS_AT_ONCE, pairs))
                hull, view = (pair, frames[pair] % count) if moves else divmod(pair, count)
                along = directions[view]
                np.maximum.at(best, view, support(dot(axes[hull], along[:, None])) + dot(origins[hull], along))
        return best

    def center(self, axes: np.ndarray) -> np.ndarray:
        """Returns the middle of its bounding box along three orthonormal axes."""
        x, y, z = (axis * (self.support(axis[None]) - self.support(-axis[None])) / 2 for axis in axes)
        return x + y + z


def _moving_objects(scene: RaytraceScene) -> set[int]:
    def moves(shape: Placed) -> bool:
        return scene.frames > 1 and (shape.moves or (isinstance(shape.model, Mesh) and shape.model.clip is not None))

    return {number for number, items in enumerate(scene.expanded) if any(map(moves, shapes_in(items)))}


class _Views:
    """There is a camera for each frame, or one for all. Axis 0 is across the frame, and axis 1 up it."""

    def __init__(self, subject: Subject, cameras: Sequence[Camera], size: tuple[int, int]) -> None:
        self._subject, self._cameras = subject, cameras
        self._fit, self._aspects = cameras[0].fit, (size[0] / size[1], 1.0)
        bases = np.array([camera.axes for camera in cameras])
        self._sides, self._forward = (bases[:, 0], bases[:, 1]), bases[:, 2]
        # The ways in which the target may leave the centre, by axis. A camera that turns keeps its pivot there.
        if np.abs(bases - bases[0]).max() < 1e-9:
            self._center, self._shifts = subject.center(bases[0]), {0: bases[0, 0], 1: bases[0, 1]}
        else:
            axes = np.array(exact.axes_around(cameras[0].up))
            self._center = subject.center(axes)
            self._shifts = {1: axes[1]} if dot(self._sides[1], axes[1]).min() > 0.3 else {}

    def orthographic(self) -> Framing:
        edges = [self._edges(axis, 0.0) for axis in (0, 1)]
        target = self._center + sum(self._balance(edges[axis], shift) for axis, shift in self._shifts.items())
        half = max(_excess(each, target).max() / aspect for each, aspect in zip(edges, self._aspects, strict=True))
        span = max(float(2 * half / self._fit), MIN_LENGTH)
        front = float((self._subject.support(-self._forward) + dot(self._forward, target)).max()) + span / 64
        room = MAX_REACH - np.abs(target).max() - front - span * exact.length((*self._aspects, 0)) / 2
        return Framing(tuple(target.tolist()), front + max(min(_STAND_OFF * span, float(room) - 1), 0), span)

    def perspective(self) -> Framing:
        tangents = np.array([camera.tangent for camera in self._cameras]) * self._fit
        slopes = [tangents * aspect for aspect in self._aspects]
        edges = [self._edges(axis, slopes[axis]) for axis in (0, 1)]
        offsets = {axis: self._balance(edges[axis], shift, slopes[axis]) for axis, shift in self._shifts.items()}

        def distance(edges: _Edges, slopes: np.ndarray) -> float:
            return float((_excess(edges, self._center + sum(offsets.values())) / slopes).max())

        # The axis with room to spare is centred between planes that close in until they touch the subject too.
        needs = [distance(edges[axis], slopes[axis]) for axis in (0, 1)]
        loose, share = int(needs[1] < needs[0]), 1.0
        for _ in range(_CENTRING_STEPS if loose in offsets and max(needs) > 0 else 0):
            if (ratio := needs[loose] / needs[1 - loose]) > 0.995 or share < 0.01:
                break
            share *= max(ratio, 0.1)
            closer = self._edges(loose, slopes[loose] * share)
            offsets[loose] = self._balance(closer, self._shifts[loose], slopes[loose] * share)
            needs[loose] = distance(closer, slopes[loose] * share)
        least = max(MIN_LENGTH, *(distance(edges[axis], slopes[axis]) for axis in (0, 1)))
        return Framing(tuple((self._center + sum(offsets.values())).tolist()), least, None)

    def _edges(self, axis: int, slopes: np.ndarray | float) -> _Edges:
        """`slopes` are the tangents of the planes' angles from the line of sight."""
        normals = np.array([sign * self._sides[axis] - np.reshape(slopes, (-1, 1)) * self._forward for sign in (1, -1)])
        return normals, np.array([self._subject.support(each) for each in normals])

    def _balance(self, edges: _Edges, shift: np.ndarray, slopes: np.ndarray | float = 1.0) -> np.ndarray:
        """Returns the multiple of `shift` that moves the target to where two opposite edges need the same distance."""
        needs, rates = _excess(edges, self._center) / slopes, dot(edges[0], shift) / slopes
        high = float(np.abs(_excess(edges, self._center))[np.isfinite(needs)].max()) * 4
        low = -high
        for _ in range(50):
            middle = (low + high) / 2
            first, second = (needs - rates * middle).max(1)
            low, high = (middle, high) if first > second else (low, middle)
        return shift * middle


def _excess(edges: _Edges, point: np.ndarray) -> np.ndarray:
    """Returns how far the subject reaches past each plane, if the planes go through this point."""
    return edges[1] - dot(edges[0], point)
