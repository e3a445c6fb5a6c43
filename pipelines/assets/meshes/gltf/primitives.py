"""A glTF mesh: its primitives joined into one surface, with what deforms it."""

import itertools
from importlib.util import find_spec
from typing import NamedTuple

import numpy as np

from pipelines.assets.meshes.gltf.accessors import Accessors
from pipelines.assets.meshes.gltf.document import FAN, STRIP, TRIANGLES, Document, Primitive
from pipelines.assets.meshes.gltf.draco import decompress
from pipelines.assets.meshes.gltf.materials import Materials
from pipelines.assets.meshes.model import Targets
from pipelines.assets.meshes.polygons import MeshError, Polygons, check_corners, check_count, strip_triangles
from pipelines.assets.meshes.sources import Sources
from pipelines.assets.meshes.tangents import with_tangents
from pipelines.assets.meshes.tidying import NothingToDraw, surface_of
from pipelines.world.materials import Material
from pipelines.world.surface import Surface


class Mesh(NamedTuple):
    surface: Surface
    joints: np.ndarray  # (v, influences), with no columns if it has none
    weights: np.ndarray
    targets: Targets | None


class _Primitive(NamedTuple):
    polygons: Polygons
    joints: np.ndarray
    weights: np.ndarray
    moves: np.ndarray  # (v, targets, 3): what morph targets add to positions
    turns: np.ndarray  # and to normals, with no targets if none does


class Meshes:
    """Reads each mesh once, however many nodes have it."""

    def __init__(self, document: Document, accessors: Accessors, materials: Materials, sources: Sources) -> None:
        self._document, self._accessors, self._materials, self._sources = document, accessors, materials, sources
        self._read: dict[int, Mesh | None] = {}
        self._triangles = 0
        self.is_smoothed = False  # whether any got normals that the file lacks
        self.why_empty = "it has no faces; points and lines cannot be drawn"

    def __getitem__(self, index: int) -> Mesh | None:
        """Returns None if the mesh has nothing to draw."""
        if index not in self._read:
            self._read[index] = self._mesh(index)
        return self._read[index]

    def _mesh(self, index: int) -> Mesh | None:
        parts = []
        for number, primitive in enumerate(self._document.meshes[index].primitives):
            if primitive.mode < TRIANGLES:
                self._sources.ignore("points and lines")
            elif (positions := primitive.attributes.get("POSITION")) is not None:
                parts.append(self._primitive(primitive, positions, f"meshes[{index}].primitives[{number}]"))
        if not parts:
            return None
        polygons, *columns = zip(*parts, strict=True)
        joints, weights, moves, turns = map(self._stacked, columns)
        smooths, can_deform = self._sources.wants_smooth, bool(joints.size or moves.size)
        self.is_smoothed |= smooths and any(each.normals is None for each in polygons)
        try:
            surface = surface_of(Polygons.joined(polygons), can_deform=can_deform, smooths=smooths)
        except NothingToDraw as error:
            self.why_empty = str(error)
            return None
        surface = with_tangents(surface, self._materials.found, follows_winding=True)
        if not moves.size:
            return Mesh(surface, joints, weights, None)
        targets = Targets(moves.swapaxes(0, 1).copy(), turns.swapaxes(0, 1).copy() if turns.size else None)
        return Mesh(surface, joints, weights, targets)

    def _stacked(self, arrays: tuple[np.ndarray, ...]) -> np.ndarray:
        """Returns the primitives' rows, padded with zeros to the most columns."""
        shape = sum(map(len, arrays)), max(each.shape[1] for each in arrays), *arrays[0].shape[2:]
        self._accessors.spend(int(np.prod(shape)))
        stacked, start = np.zeros(shape, arrays[0].dtype), 0
        for each in arrays:
            stacked[start : start + len(each), : each.shape[1]] = each
            start += len(each)
        return stacked

    def _primitive(self, primitive: Primitive, positions: int, place: str) -> _Primitive:
        if not self._sources.wants_poses:
            unskinned = {name: index for name, index in primitive.attributes.items() if "JOINTS" not in name}
            primitive = primitive.model_copy(update={"attributes": unskinned, "targets": []})
        corners = self._corners(primitive, positions, place)
        count = len(self._accessors.stored(positions, "VEC3", f"{place}.attributes.POSITION"))
        try:
            check_corners(corners, count)
        except MeshError as error:
            raise MeshError(f"{place}: {error}") from None
        used, corners = np.unique(corners, return_inverse=True)  # primitives may share one large array

        def optional(name: str, form: str) -> np.ndarray | None:
            """Returns an attribute at each corner. One that is too short is passed over."""
            index, own = primitive.attributes.get(name), f"{place}.attributes.{name}"
            if index is None or len(self._accessors.stored(index, form, own)) < count:
                return None
            return self._accessors.floats(index, form, own, used).astype(np.float32)[corners]

        colors = optional("COLOR_0", "VEC3 VEC4") if self._sources.wants_materials and len(used) else None
        attributes = {}
        if colors is not None:
            colors = np.pad(np.nan_to_num(colors).clip(0, 1), ((0, 0), (0, 4 - colors.shape[1])), constant_values=1)
            attributes["color"] = colors
        number = self._materials.number_of(primitive.material, colors, f"{place}.material")
        material, normals = self._materials.found[number] if number >= 0 else Material(), optional("NORMAL", "VEC3")
        if material.normal_scale and normals is not None and (tangents := optional("TANGENT", "VEC4")) is not None:
            attributes["file_tangent"] = np.nan_to_num(tangents, posinf=0, neginf=0)
        if number >= 0:
            attributes["material"] = np.full(len(corners), number, np.int32)
        for uv_set in sorted({0, *(each.uv_set for each in material.images)}):
            if (uvs := optional(f"TEXCOORD_{uv_set}", "VEC2")) is not None:
                attributes[f"uv{uv_set}"] = uvs
        vertices = self._accessors.floats(positions, "VEC3", f"{place}.attributes.POSITION", used)
        polygons = Polygons(vertices, corners, np.full(len(corners) // 3, 3), normals, attributes)
        changes = (self._changes(primitive, name, used, place) for name in ("POSITION", "NORMAL"))
        return _Primitive(polygons, *self._influences(primitive, used, place), *changes)

    def _corners(self, primitive: Primitive, positions: int, place: str) -> np.ndarray:
        draco = primitive.extensions.draco
        if draco and (find_spec("DracoPy") or "KHR_draco_mesh_compression" in self._document.extensions_required):
            triangles = decompress(self._document, self._accessors, primitive, draco, place)
            self._count(len(triangles))
            return triangles.ravel()
        order = None
        if primitive.indices is not None:
            order = self._accessors.stored(primitive.indices, "SCALAR", f"{place}.indices")[:, 0]
        count = len(
            self._accessors.stored(positions, "VEC3", f"{place}.attributes.POSITION") if order is None else order
        )
        self._count(count // 3 if primitive.mode == TRIANGLES else max(count - 2, 0))
        return _triangles(np.arange(count) if order is None else order.astype(np.int64), primitive.mode).ravel()

    def _count(self, triangles: int) -> None:
        self._triangles += triangles
        check_count(self._triangles)

    def _influences(self, primitive: Primitive, used: np.ndarray, place: str) -> tuple[np.ndarray, np.ndarray]:
        """Returns the joints and weights of the used vertices, from every set of four."""
        joints, weights = [np.empty((len(used), 0))], [np.empty((len(used), 0))]
        for number in itertools.count():
            names = f"JOINTS_{number}", f"WEIGHTS_{number}"
            indices = [index for name in names if (index := primitive.attributes.get(name)) is not None]
            if len(indices) < 2:
                break
            for name, index, found in zip(names, indices, (joints, weights), strict=True):
                found.append(self._accessors.finite(index, "VEC4", f"{place}.attributes.{name}", used))
        return np.hstack(joints).astype(np.int32), np.maximum(np.hstack(weights), 0)

    def _changes(self, primitive: Primitive, name: str, used: np.ndarray, place: str) -> np.ndarray:
        """Returns what each morph target adds to an attribute."""
        targets = primitive.targets if name == "POSITION" or any(name in each for each in primitive.targets) else []
        self._accessors.spend(len(used) * len(targets))
        changes = np.zeros((len(used), len(targets), 3), np.float32)
        for number, target in enumerate(targets):
            if (index := target.get(name)) is not None:
                changes[:, number] = self._accessors.finite(index, "VEC3", f"{place}.targets[{number}].{name}", used)
        return changes


def _triangles(order: np.ndarray, mode: int) -> np.ndarray:
    """As in OpenGL, indices that make no whole triangle are passed over."""
    if mode == STRIP:
        return strip_triangles(order, np.array([len(order)]))
    if mode == FAN:
        steps = np.arange(len(order) - 2)
        return order[np.column_stack([steps + 1, steps + 2, steps * 0])]
    return order[: len(order) // 3 * 3].reshape(-1, 3)
