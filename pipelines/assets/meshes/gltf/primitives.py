"""The triangles of each primitive, placed by their nodes and joined into one mesh."""

from collections.abc import Callable

import numpy as np

from pipelines.assets.meshes.gltf.accessors import Accessors
from pipelines.assets.meshes.gltf.container import parsed
from pipelines.assets.meshes.gltf.document import FAN, STRIP, TRIANGLES, Document, Primitive
from pipelines.assets.meshes.gltf.nodes import Transform, instances
from pipelines.assets.meshes.polygons import MeshError, Polygons, check_count, strip_triangles
from pipelines.assets.meshes.vectors import cross, dot, mapped, unit

# Words in the names of extensions that leave geometry alone.
_HARMLESS = "material", "texture", "light", "technique", "image", "animation", "audio", "physics", "xmp"


def read_gltf(content: bytes, read_beside: Callable[[str], bytes]) -> Polygons:
    document, own = parsed(content)
    for name in document.extensions_required:
        if not any(word in name for word in _HARMLESS):
            raise MeshError(f"the extension {name[:80]} is not supported; export it without compression or instancing")
    accessors = Accessors(document, own, read_beside)
    meshes: dict[int, Polygons] = {}
    parts, count = [], 0
    for index, transform in instances(document):
        if index not in meshes:
            meshes[index] = _mesh(document, accessors, index)
        check_count(count := count + len(meshes[index].sizes))
        parts.append(_placed(meshes[index], transform))
    return _joined(parts)


def _mesh(document: Document, accessors: Accessors, index: int) -> Polygons:
    """Points, lines and primitives with no positions are not drawn."""
    parts, count = [], 0
    for number, primitive in enumerate(document.meshes[index].primitives):
        if primitive.mode >= TRIANGLES and (positions := primitive.attributes.get("POSITION")) is not None:
            parts.append(_primitive(accessors, primitive, positions, f"meshes[{index}].primitives[{number}]"))
            check_count(count := count + len(parts[-1].sizes))
    return _joined(parts)


def _primitive(accessors: Accessors, primitive: Primitive, positions: int, place: str) -> Polygons:
    vertices, normals = accessors.read(positions, "VEC3", f"{place}.attributes.POSITION"), None
    if (index := primitive.attributes.get("NORMAL")) is not None:
        normals = accessors.read(index, "VEC3", f"{place}.attributes.NORMAL")
        normals = normals if len(normals) >= len(vertices) else None
    order = None if primitive.indices is None else accessors.read(primitive.indices, "SCALAR", f"{place}.indices")
    count = len(vertices if order is None else order)
    check_count(count // 3 if primitive.mode == TRIANGLES else count - 2)
    corners = _triangles(np.arange(count) if order is None else order[:, 0].astype(np.int64), primitive.mode).ravel()
    try:
        part = Polygons.indexed(vertices, corners, np.full(len(corners) // 3, 3), normals)
    except MeshError as error:
        raise MeshError(f"{place}: {error}") from None
    used, corners = np.unique(corners, return_inverse=True)  # primitives may share one large array
    return part._replace(vertices=vertices[used], corners=corners)


def _triangles(order: np.ndarray, mode: int) -> np.ndarray:
    """As in OpenGL, indices that make no whole triangle are passed over."""
    if mode == STRIP:
        return strip_triangles(order, np.array([len(order)]))
    if mode == FAN:
        steps = np.arange(len(order) - 2)
        return order[np.column_stack([steps + 1, steps + 2, steps * 0])]
    return order[: len(order) // 3 * 3].reshape(-1, 3)


def _placed(mesh: Polygons, transform: Transform) -> Polygons:
    axes = transform.axes
    cofactors = cross(axes[[1, 2, 0]], axes[[2, 0, 1]])
    sign = -1 if dot(cofactors[0], axes[0]) < 0 else 1  # a mirror image winds the other way
    normals = None if mesh.normals is None else unit(mapped(mesh.normals[::sign], cofactors * sign)).astype(np.float32)
    return Polygons(transform.points(mesh.vertices), mesh.corners[::sign], mesh.sizes, normals)


def _joined(parts: list[Polygons]) -> Polygons:
    if len(parts) == 1:
        return parts[0]
    starts = np.cumsum([0, *(len(each.vertices) for each in parts)])
    vertices = np.concatenate([np.empty((0, 3)), *(each.vertices for each in parts)])
    corners = np.concatenate([starts[:0], *(each.corners + start for each, start in zip(parts, starts, strict=False))])
    normals = None
    if any(each.normals is not None for each in parts):
        normals = np.concatenate(
            [np.zeros((len(each.corners), 3), np.float32) if each.normals is None else each.normals for each in parts]
        )
    return Polygons(vertices, corners, np.full(len(corners) // 3, 3), normals)
