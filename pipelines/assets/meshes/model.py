"""All that is drawn from a model file, in the file's own coordinates."""

import hashlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from typing import Literal, NamedTuple, TypeVar

import numpy as np

from pipelines import exact
from pipelines.assets.meshes.clips import Clip
from pipelines.assets.meshes.hierarchy import Hierarchy
from pipelines.assets.meshes.tidying import LARGEST, SMALLEST
from pipelines.memo import Memo
from pipelines.world.materials import Material
from pipelines.world.surface import Surface
from pipelines.world.transform import IDENTITY_MATRIX


class Skin(NamedTuple):
    nodes: np.ndarray  # of its joints
    inverse_binds: np.ndarray  # for each joint, the map from the surface's space to the joint's
    joints: np.ndarray  # (v, influences)
    weights: np.ndarray  # likewise


class Targets(NamedTuple):
    """These are what each morph target adds, of shape (targets, v, 3)."""

    positions: np.ndarray
    normals: np.ndarray | None


class Part(NamedTuple):
    """This is a surface on a node."""

    node: int
    surface: Surface
    maps: np.ndarray = IDENTITY_MATRIX[None]  # to the node's space, one for each copy
    skin: Skin | None = None
    targets: Targets | None = None
    weights: np.ndarray = np.empty(0)  # of the targets, at rest
    is_still: bool = True  # in every pose of the clip that plays


class Camera(NamedTuple):
    name: str
    node: int
    fov: float | None  # vertical, in degrees; None if it is orthographic
    span: float | None  # from the bottom of an orthographic frame to its top
    position: exact.Triple = (0, 0, 0)
    direction: exact.Triple = (0, 0, -1)  # in which it looks
    up: exact.Triple = exact.Y

    @property
    def projection(self) -> Literal["perspective", "orthographic"]:
        return "orthographic" if self.fov is None else "perspective"


class Light(NamedTuple):
    name: str
    node: int
    kind: Literal["directional", "point", "spot"]
    color: exact.Triple
    intensity: float  # lux if it is directional, and else candela
    cone: tuple[float, float] | None  # a spot's degrees from its axis: where it starts to fade, and where it ends
    range: float | None = None  # in the file's units, whatever its node's scale
    position: exact.Triple = (0, 0, 0)
    direction: exact.Triple = (0, 0, -1)  # in which it shines
    up: exact.Triple = exact.Y


CameraOrLight = TypeVar("CameraOrLight", Camera, Light)


def placed(things: Iterable[CameraOrLight], world: np.ndarray) -> tuple[CameraOrLight, ...]:
    """Returns each one where its node is, given every node's map.

    One whose node has vanished or overflowed is left out.
    """
    found = []
    for each in things:
        _, up, back, (x, y, z) = world[each.node].tolist()
        if abs(world[each.node]).max() <= LARGEST and abs(world[each.node, 1:3]).max(1).min() >= SMALLEST:
            direction = exact.unit(exact.scaled(back, -1))
            found.append(each._replace(position=(x, y, z), direction=direction, up=exact.unit(up)))
    return tuple(found)


@dataclass(frozen=True)
class Model:
    """It is compared and hashed by its digest alone. Cameras and lights are placed as at rest."""

    digest: str
    hierarchy: Hierarchy = field(compare=False, repr=False)
    parts: tuple[Part, ...] = field(compare=False, repr=False)
    materials: tuple[Material, ...] = field(compare=False, repr=False)
    clips: tuple[Clip, ...] = field(default=(), compare=False, repr=False)
    cameras: tuple[Camera, ...] = field(default=(), compare=False, repr=False)
    lights: tuple[Light, ...] = field(default=(), compare=False, repr=False)
    warnings: tuple[str, ...] = field(default=(), compare=False, repr=False)
    faults: tuple[str, ...] = field(default=(), compare=False, repr=False)  # of the materials that were left out
    is_single_sided: bool = field(default=False, compare=False, repr=False)  # of the faces that have no material
    memo: Memo = field(default_factory=Memo, init=False, compare=False, repr=False)

    @classmethod
    def rigid(cls, surface: Surface, materials: Sequence[Material] = (), hierarchy: Hierarchy | None = None) -> "Model":
        """Makes a model of one surface, on the first node."""
        hierarchy = hierarchy or Hierarchy.unmoved([""], [-1])
        digest = digest_of(repr((surface, tuple(materials), hierarchy.names)).encode())
        return cls(digest, hierarchy, (Part(0, surface),), tuple(materials))

    @property
    def triangles(self) -> int:
        """This counts the triangles that are drawn."""
        return sum(len(part.surface.faces) * len(part.maps) for part in self.parts)

    @property
    def stored_triangles(self) -> int:
        """This counts triangles, but the copies of a rigid surface count once."""
        deforming = (len(part.surface.faces) * len(part.maps) for part in self.parts if part.skin or part.targets)
        rigid = {part.surface for part in self.parts if not (part.skin or part.targets)}
        return sum(deforming) + sum(len(each.faces) for each in rigid)

    @property
    def node_names(self) -> tuple[str, ...]:
        return tuple(filter(None, dict.fromkeys(self.hierarchy.names)))

    @property
    def material_names(self) -> tuple[str, ...]:
        return tuple(each.name for each in self.materials if each.name)

    def nodes_named(self, pattern: str) -> list[int]:
        """Finds nodes by a name, or by a pattern with * and ?."""
        return [node for node, name in enumerate(self.hierarchy.names) if matches(name, pattern)]


def matches(name: str, pattern: str) -> bool:
    return bool(name) and (name == pattern or fnmatchcase(name, pattern))


def digest_of(*contents: bytes | memoryview) -> str:
    digest = hashlib.sha256()
    for content in contents:
        digest.update(hashlib.sha256(content).digest())
    return digest.hexdigest()
