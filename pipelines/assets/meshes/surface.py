"""Triangles in one space, tidied: they face out, and have a normal at each corner."""

import hashlib
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pipelines.assets.meshes import topology
from pipelines.assets.meshes.normals import smooth_normals
from pipelines.assets.meshes.polygons import Attributes, MeshError, Polygons, stacked, stacked_attributes, triangulated
from pipelines.assets.meshes.transforms import IDENTITY, cofactors, map_points, map_vectors
from pipelines.assets.meshes.vectors import across, batches, dot, unit
from vecfix.lazy import cached_property

LARGEST, SMALLEST = 1e20, 1e-20


class NothingToDraw(MeshError):
    """No face has any area."""


@dataclass(frozen=True)
class Surface:
    """Compared and hashed by its digest alone."""

    digest: str
    vertices: np.ndarray = field(compare=False, repr=False)  # (v, 3)
    faces: np.ndarray = field(compare=False, repr=False)  # (n, 3)
    normals: np.ndarray | None = field(compare=False, repr=False)  # (n, 3, 3); zero on a flat face, or None if all are
    attributes: Attributes = field(default_factory=dict, compare=False, repr=False)  # each (n, 3, ...)
    rest: "Surface | None" = field(default=None, compare=False, repr=False)  # of which this one is a pose

    @classmethod
    def of(cls, polygons: Polygons, *, can_deform: bool = False) -> "Surface":
        """If it `can_deform`, every vertex and face is kept, since a pose may open a face that has no area."""
        vertices, faces, corners = _triangles(polygons, can_deform)
        box = box_of(vertices)
        if (size := (box[1] - box[0]).max()) < SMALLEST and not can_deform:
            raise NothingToDraw(f"it is under {SMALLEST:g} across")
        shrunk = (vertices - box[0]) / (size or 1)
        places = topology.welded(shrunk)
        adjacency = topology.adjacency_of(shrunk, faces, places)
        if len(adjacency.crowded) and (single := polygons.without_repeats(can_deform)) is not polygons:
            return cls.of(single, can_deform=can_deform)
        is_turned = topology.inside_out(shrunk, faces, places, adjacency)
        attributes = {}
        if _has_two_looks(polygons.attributes) and (is_backed := topology.backed(shrunk, faces, places)).any():
            is_turned &= ~is_backed
            attributes["is_backed"] = np.repeat(is_backed[:, None], 3, 1)
        faces[is_turned], corners[is_turned] = faces[is_turned, ::-1], corners[is_turned, ::-1]
        given = None if polygons.normals is None else polygons.normals.astype(np.float32)[corners]
        normals = _normals(shrunk, faces, adjacency.turned(is_turned), given)
        attributes |= {name: values[corners] for name, values in polygons.attributes.items()}
        return cls._hashed(vertices, faces, normals, attributes)

    @classmethod
    def joined(cls, parts: Sequence["Surface"]) -> "Surface":
        if len(parts) == 1:
            return parts[0]
        starts, counts = np.cumsum([0, *(len(each.vertices) for each in parts)]), [len(each.faces) for each in parts]
        return cls(
            hashlib.sha256(repr(parts).encode()).hexdigest(),
            np.concatenate([each.vertices for each in parts]),
            np.concatenate([each.faces + np.int32(start) for each, start in zip(parts, starts, strict=False)]),
            stacked([each.normals for each in parts], counts),
            stacked_attributes([each.attributes for each in parts], counts),
        )

    @classmethod
    def _hashed(
        cls, vertices: np.ndarray, faces: np.ndarray, normals: np.ndarray | None, attributes: Attributes
    ) -> "Surface":
        digest = hashlib.sha256(repr((vertices.shape, faces.shape, normals is None, list(attributes))).encode())
        for array in vertices, faces, *([] if normals is None else [normals]), *attributes.values():
            array.flags.writeable = False
            digest.update(np.ascontiguousarray(array).data)
        return cls(digest.hexdigest(), vertices, faces, normals, attributes)

    @cached_property
    def box(self) -> np.ndarray:
        return box_of(self.vertices)

    @property
    def size(self) -> float:
        """The longest side of its box."""
        return float((self.box[1] - self.box[0]).max())

    @cached_property
    def grain(self) -> float:
        """A typical triangle's length, as a share of its size."""
        return _grain(self.vertices, self.faces) / (self.size or 1)

    @property
    def material_numbers(self) -> np.ndarray:
        """Of each face, or -1."""
        return self.attributes["material"][:, 0] if "material" in self.attributes else np.full(len(self.faces), -1)

    @property
    def is_backed(self) -> np.ndarray:
        """For each face, whether another lies on its back."""
        return self.attributes["is_backed"][:, 0] if "is_backed" in self.attributes else np.zeros(len(self.faces), bool)

    @cached_property
    def has_hue(self) -> bool:
        """In its vertex colours."""
        return "color" in self.attributes and bool(np.diff(self.attributes["color"][..., :3]).any())

    def reshaped(self, digest: str, vertices: np.ndarray, normals: np.ndarray | None) -> "Surface":
        return replace(self, digest=digest, vertices=vertices, normals=normals)

    def mapped(self, affine: np.ndarray) -> "Surface":
        if (affine == IDENTITY).all():
            return self
        axes = cofactors(affine)
        sign = -1 if dot(axes[0], affine[0]) < 0 else 1  # a mirror image winds the other way
        normals = self.normals
        if normals is not None:
            normals = unit(map_vectors(normals[:, ::sign], axes * sign)).astype(np.float32)
        digest = hashlib.sha256(self.digest.encode() + affine.tobytes()).hexdigest()
        attributes = {name: values[:, ::sign] for name, values in self.attributes.items()}
        return Surface(digest, map_points(self.vertices, affine), self.faces[:, ::sign], normals, attributes)

    def selected(self, is_kept: np.ndarray) -> "Surface":
        """Only some of its faces."""
        normals = None if self.normals is None else self.normals[is_kept]
        attributes = {name: values[is_kept] for name, values in self.attributes.items()}
        return self._hashed(*_without_unused(self.vertices, self.faces[is_kept]), normals, attributes)

    @cached_property
    def open_materials(self) -> set[int]:
        """Those with a face at an edge that no other face shares."""
        shrunk = (self.vertices - self.box[0]) / (self.size or 1)
        loose = topology.adjacency_of(shrunk, self.faces, topology.welded(shrunk)).loose
        return set(self.material_numbers[loose // 3].tolist())


def box_of(points: np.ndarray) -> np.ndarray:
    """The low and the high corner."""
    return np.transpose([(axis.min(), axis.max()) for axis in points.T])


def box_corners(box: np.ndarray) -> np.ndarray:
    return np.array(list(itertools.product(*box.T)))


def _triangles(polygons: Polygons, keeps_all: bool) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The vertices, faces and polygons' corners of those with three separate corners.

    A flat sliver stays, or rounding would open a crack.
    """
    vertices = polygons.vertices.astype(np.float64)
    is_within = np.abs(vertices) <= LARGEST
    if not is_within.all() and (strays := polygons.corners[~is_within[polygons.corners].all(1)]).size:
        raise MeshError(
            f"a face has a corner at {vertices[strays[0]].tolist()}; coordinates should be finite, within ±{LARGEST:g}"
        )
    corners = triangulated(polygons)
    if not len(corners):
        raise NothingToDraw("it has no faces; points and lines cannot be drawn")
    faces = polygons.corners[corners]
    if keeps_all:
        return vertices, faces.astype(np.int32), corners
    if not any(across(vertices.take(faces[part], 0)).any() for part in batches(len(faces))):
        raise NothingToDraw("none of its faces has any area")
    is_kept = np.concatenate([_has_three_corners(vertices.take(faces[part], 0)) for part in batches(len(faces))])
    return *_without_unused(vertices, faces[is_kept]), corners[is_kept]


def _without_unused(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    is_used = np.zeros(len(vertices), bool)
    is_used[faces] = True
    return vertices[is_used], (np.cumsum(is_used, dtype=np.int32) - 1)[faces]


def _has_two_looks(attributes: Attributes) -> bool:
    """Whether it could matter which of two faces in one place is seen."""
    return "material" in attributes and (len(attributes.keys() - {"node"}) > 1 or np.ptp(attributes["material"]) > 0)


def _has_three_corners(corners: np.ndarray) -> np.ndarray:
    differs = corners != np.roll(corners, 1, 1)
    is_long = differs[..., 0] | differs[..., 1] | differs[..., 2]
    return is_long[:, 0] & is_long[:, 1] & is_long[:, 2]


def _normals(
    vertices: np.ndarray, faces: np.ndarray, adjacency: topology.Adjacency, given: np.ndarray | None
) -> np.ndarray | None:
    """The file's own, on the outer side of their faces, and computed ones where it has none."""
    if given is None:
        return smooth_normals(vertices, faces, adjacency)
    is_missing = np.empty(len(faces), bool)
    for part in batches(len(faces)):
        normals = unit(np.nan_to_num(given[part], posinf=0, neginf=0).astype(np.float64))
        flat = unit(across(vertices.take(faces[part], 0)))[:, None]
        is_missing[part] = dot(normals, normals).min(1) == 0
        is_inward = dot(normals[:, :1] + normals[:, 1:2] + normals[:, 2:], flat)[..., None] < 0
        normals = np.where(is_inward, -normals, normals)
        given[part] = np.where((dot(normals, flat) > 0)[..., None], normals, flat)  # else no surface could have it
    if is_missing.any() and (computed := smooth_normals(vertices, faces, adjacency)) is not None:
        given[is_missing] = computed[is_missing]
    return given


def _grain(vertices: np.ndarray, faces: np.ndarray) -> float:
    lengths = np.zeros(len(faces))
    for axis in vertices.T:
        a, b, c = axis[faces.T]
        lengths = np.maximum(lengths, np.maximum(np.maximum(a, b), c) - np.minimum(np.minimum(a, b), c))
    return float(np.median(lengths))
