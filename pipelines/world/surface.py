"""A mesh's triangles, which face out and have a normal at each corner.

The attribute `tangent` holds in any pose. At each corner it has the weights of the triangle's three corners, which add
up to 0; the weight of its normal, taken as long as the root of its sides' summed squares; and glTF's handedness.
"""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum

import numpy as np

from pipelines.world import topology
from pipelines.world.transform import IDENTITY_MATRIX, cofactors, map_points, map_vectors
from pipelines.world.vectors import box_of, dot, unit
from vecfix.lazy import cached_property

Attributes = Mapping[str, np.ndarray]  # by name, a row for each corner

_BLANKS = {"color": 1, "material": -1}


class Sides(IntEnum):
    """The bits of the attribute `sides` tell how the file wound a face."""

    TURNED = 1  # the other way
    DOUBLED = 2  # both ways
    INWARD = 4  # towards the inside of a shell


@dataclass(frozen=True)
class Surface:
    """It is compared and hashed by its digest alone."""

    digest: str
    vertices: np.ndarray = field(compare=False, repr=False)  # (v, 3)
    faces: np.ndarray = field(compare=False, repr=False)  # (n, 3)
    normals: np.ndarray | None = field(compare=False, repr=False)  # (n, 3, 3); zero on a flat face, or None if all are
    attributes: Attributes = field(default_factory=dict, compare=False, repr=False)  # each (n, 3, ...)
    rest: "Surface | None" = field(default=None, compare=False, repr=False)  # of which this one is a pose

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
    def hashed(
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
        """This is the longest side of its box."""
        return float((self.box[1] - self.box[0]).max())

    @cached_property
    def grain(self) -> float:
        """This is a typical triangle's length, as a share of its size."""
        return _grain(self.vertices, self.faces) / (self.size or 1)

    @property
    def material_numbers(self) -> np.ndarray:
        """This has the number of each face's material, or -1."""
        return self.attributes["material"][:, 0] if "material" in self.attributes else np.full(len(self.faces), -1)

    @property
    def is_backed(self) -> np.ndarray:
        """This tells for each face whether another lies on its back."""
        return self.attributes["is_backed"][:, 0] if "is_backed" in self.attributes else np.zeros(len(self.faces), bool)

    @property
    def sides(self) -> np.ndarray:
        """This has each face's `Sides`."""
        return self.attributes["sides"][:, 0] if "sides" in self.attributes else np.zeros(len(self.faces), np.int8)

    @cached_property
    def inward_boxes(self) -> dict[int, np.ndarray]:
        """These hold the faces that are `Sides.INWARD`, by the number of their material."""
        if "sides" not in self.attributes:
            return {}
        is_inward = self.sides & Sides.INWARD != 0
        faces, numbers = self.faces[is_inward], self.material_numbers[is_inward]
        return {n: box_of(self.vertices[faces[numbers == n].ravel()]) for n in np.unique(numbers).tolist()}

    @cached_property
    def has_hue(self) -> bool:
        """True if some vertex colour is not grey."""
        return "color" in self.attributes and bool(np.diff(self.attributes["color"][..., :3]).any())

    @cached_property
    def is_partly_clear(self) -> bool:
        """True if some vertex colour is not opaque."""
        return "color" in self.attributes and bool(self.attributes["color"][..., 3].min() < 1)

    def reshaped(self, digest: str, vertices: np.ndarray, normals: np.ndarray | None) -> "Surface":
        return replace(self, digest=digest, vertices=vertices, normals=normals)

    def mapped(self, matrix: np.ndarray) -> "Surface":
        if (matrix == IDENTITY_MATRIX).all():
            return self
        axes = cofactors(matrix)
        sign = -1 if dot(axes[0], matrix[0]) < 0 else 1  # a mirror image winds the other way
        normals = self.normals
        if normals is not None:
            normals = unit(map_vectors(normals[:, ::sign], axes * sign)).astype(np.float32)
        digest = hashlib.sha256(self.digest.encode() + matrix.tobytes()).hexdigest()
        attributes = mirrored(self.attributes) if sign < 0 else self.attributes
        return Surface(digest, map_points(self.vertices, matrix), self.faces[:, ::sign], normals, attributes)

    def selected(self, is_kept: np.ndarray) -> "Surface":
        """Returns a copy with only some of its faces."""
        normals = None if self.normals is None else self.normals[is_kept]
        attributes = {name: values[is_kept] for name, values in self.attributes.items()}
        return self.hashed(*without_unused(self.vertices, self.faces[is_kept]), normals, attributes)

    @cached_property
    def windings(self) -> tuple[np.ndarray, np.ndarray]:
        """This is what `topology.inside_out` gives. Joined pieces may make shells that none has alone."""
        shrunk = (self.vertices - self.box[0]) / (self.size or 1)
        places = topology.welded(shrunk)
        return topology.inside_out(shrunk, self.faces, places, topology.adjacency_of(shrunk, self.faces, places))

    @cached_property
    def open_materials(self) -> set[int]:
        """These are the numbers of the materials with a face at an edge that no other face shares."""
        shrunk = (self.vertices - self.box[0]) / (self.size or 1)
        loose = topology.adjacency_of(shrunk, self.faces, topology.welded(shrunk)).loose
        return set(self.material_numbers[loose // 3].tolist())


def mirrored(attributes: Attributes) -> Attributes:
    """Returns those of a mirror image, whose triangles have their corners reversed."""
    found = {name: values[:, ::-1] for name, values in attributes.items()}
    if "tangent" in found:
        found["tangent"] = found["tangent"][..., [2, 1, 0, 3, 4]] * np.array([1, 1, 1, 1, -1], np.float32)
    return found


def stacked(arrays: Sequence[np.ndarray | None], counts: Sequence[int], blank: int = 0) -> np.ndarray | None:
    """Joins arrays end to end, with that count of blank rows for each that is None. Returns None if all are."""
    if (like := next((each for each in arrays if each is not None), None)) is None:
        return None
    pairs = zip(arrays, counts, strict=True)
    return np.concatenate(
        [np.full((n, *like.shape[1:]), blank, like.dtype) if one is None else one for one, n in pairs]
    )


def stacked_attributes(parts: Sequence[Attributes], counts: Sequence[int]) -> Attributes:
    names = sorted({name for each in parts for name in each})
    found = {name: stacked([each.get(name) for each in parts], counts, _BLANKS.get(name, 0)) for name in names}
    return {name: values for name, values in found.items() if values is not None}


def without_unused(vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    is_used = np.zeros(len(vertices), bool)
    is_used[faces] = True
    return vertices[is_used], (np.cumsum(is_used, dtype=np.int32) - 1)[faces]


def _grain(vertices: np.ndarray, faces: np.ndarray) -> float:
    lengths = np.zeros(len(faces))
    for axis in vertices.T:
        a, b, c = axis[faces.T]
        lengths = np.maximum(lengths, np.maximum(np.maximum(a, b), c) - np.minimum(np.minimum(a, b), c))
    return float(np.median(lengths))
