"""glTF 2 and GLB. trimesh decodes the primitives; the nodes are walked here, as its matrix products go through BLAS."""

import base64
import io
import json
import struct
from collections.abc import Callable, Iterator
from typing import Any
from urllib.parse import unquote, urlsplit

import numpy as np

from pipelines.limits import MAX_MESH_NODES
from pipelines.meshes.polygons import MeshError, Polygons, check_count
from pipelines.meshes.vectors import dot, mapped, unit

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_ONLY_LOOKS = "material", "texture", "light"  # words in the names of extensions that leave geometry alone


def parsed(content: bytes) -> tuple[dict[str, Any], bytes]:
    """The JSON document, and a GLB's own buffer."""
    if not content.startswith(b"glTF"):
        return json.loads(content), b""
    if len(content) < 20 or struct.unpack_from("<I", content, 8)[0] > len(content):
        raise MeshError("cut short: it has less data than its header promises")
    end = 20 + struct.unpack_from("<I", content, 12)[0]
    return json.loads(content[20:end]), content[end + 8 :]


def side_files(document: dict[str, Any]) -> list[str]:
    uris = (buffer.get("uri", "data:") for buffer in document.get("buffers", []))
    return [_file_name(uri) for uri in uris if not uri.startswith("data:")]


def _file_name(uri: str) -> str:
    name = unquote(uri)
    if urlsplit(name).scheme or name.startswith(("/", "\\")):
        raise MeshError(f"the buffer {uri[:80]!r} should be a relative file name; nothing is fetched")
    return name


def read_gltf(content: bytes, read_beside: Callable[[str], bytes]) -> Polygons:
    document, own = parsed(content)
    if not str(document["asset"]["version"]).startswith("2"):
        raise MeshError("only glTF 2 is supported")
    for name in document.get("extensionsRequired", []):
        if not any(word in name for word in _ONLY_LOOKS):
            raise MeshError(f"the extension {name} is not supported; export it without compression or instancing")

    def buffer(uri: str | None) -> bytes:
        if uri is None:
            return own
        return base64.b64decode(uri.partition(",")[2]) if uri.startswith("data:") else read_beside(_file_name(uri))

    buffers = [buffer(each.get("uri")) for each in document.get("buffers", [])]
    decoded: dict[int, list[Polygons]] = {}
    vertices, corners, normals = [np.empty((0, 3))], [np.empty(0, np.int64)], [np.empty((0, 3), np.float32)]
    vertex_count = triangle_count = 0
    for mesh, axes, origin in _instances(document):
        if mesh not in decoded:
            primitives = document["meshes"][mesh]["primitives"]
            drawn = (each for each in primitives if each.get("mode", _TRIANGLES) >= _TRIANGLES)
            decoded[mesh] = [_primitive(document, buffers, each) for each in drawn]
        cofactors = np.cross(axes[[1, 2, 0]], axes[[2, 0, 1]])
        sign = -1 if dot(cofactors[0], axes[0]) < 0 else 1
        for part in decoded[mesh]:
            check_count(triangle_count := triangle_count + len(part.sizes))
            vertices.append(mapped(part.vertices, axes) + origin)
            corners.append(part.corners[::sign] + vertex_count)
            given = np.zeros((len(part.corners), 3)) if part.normals is None else part.normals[::sign]
            normals.append(unit(mapped(given, cofactors * sign)).astype(np.float32))
            vertex_count += len(part.vertices)
    all_normals = np.concatenate(normals) if any(map(np.any, normals)) else None
    return Polygons(np.concatenate(vertices), np.concatenate(corners), np.full(triangle_count, 3), all_normals)


def _primitive(document: dict[str, Any], buffers: list[bytes], primitive: dict[str, Any]) -> Polygons:
    def attribute(index: int | None) -> Any:
        return None if index is None else _accessor(document, buffers, index)

    vertices, normals = attribute(primitive["attributes"]["POSITION"]), attribute(primitive["attributes"].get("NORMAL"))
    order = attribute(primitive["indices"]).ravel() if "indices" in primitive else np.arange(len(vertices))
    steps = np.arange(len(order) - 2)
    if primitive.get("mode") == _STRIP:
        order = order[np.column_stack([steps, steps + 1 + steps % 2, steps + 2 - steps % 2])]
    elif primitive.get("mode") == _FAN:
        order = order[np.column_stack([steps + 1, steps + 2, steps * 0])]
    order = order.reshape(-1, 3).astype(np.int64)
    part = Polygons.indexed(vertices, order.ravel(), np.full(len(order), 3), normals)
    used, corners = np.unique(part.corners, return_inverse=True)  # primitives may share one large array
    return part._replace(vertices=vertices[used], corners=corners)


def _accessor(document: dict[str, Any], buffers: list[bytes], index: int) -> np.ndarray:
    """Decoded as the only content of a document, so that trimesh opens nothing."""
    from trimesh.exchange.gltf import load_gltf

    accessor = document["accessors"][index]
    if "sparse" in accessor or "bufferView" not in accessor:
        raise MeshError(f"accessor {index} is sparse or has no data, which is not supported")
    view = document["bufferViews"][accessor["bufferView"]]
    data = buffers[view["buffer"]]
    if view.get("byteOffset", 0) + view["byteLength"] > len(data):
        raise MeshError(f"buffer {view['buffer']} is cut short, at {len(data):,} bytes")
    alone = {
        "buffers": [{"uri": "data"}],
        "bufferViews": [view | {"buffer": 0}],
        "accessors": [accessor | {"bufferView": 0}],
        "meshes": [{"name": "it", "primitives": [{"mode": 0, "attributes": {"POSITION": 0}}]}],
    }
    resolver: Any = {"data": memoryview(data)}
    loaded = load_gltf(io.BytesIO(json.dumps(alone).encode()), resolver, skip_materials=True)
    return loaded["geometry"]["it"]["vertices"]


def _instances(document: dict[str, Any]) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
    """Each mesh of the default scene, with its axes and origin."""
    if not document.get("scenes"):
        yield from ((mesh, np.eye(3), np.zeros(3)) for mesh in range(len(document.get("meshes", []))))
        return
    roots = document["scenes"][document.get("scene", 0)].get("nodes", [])
    waiting = [(index, np.eye(3), np.zeros(3)) for index in roots]
    seen: set[int] = set()
    while waiting:
        index, outer_axes, outer_origin = waiting.pop()
        if index in seen or len(seen) == MAX_MESH_NODES:
            raise MeshError(f"its nodes should be a tree of at most {MAX_MESH_NODES:,}, each with one parent")
        seen.add(index)
        node = document["nodes"][index]
        axes, origin = _transform(node)
        axes, origin = mapped(axes, outer_axes), mapped(origin, outer_axes) + outer_origin
        waiting += [(child, axes, origin) for child in node.get("children", [])]
        if "mesh" in node:
            yield node["mesh"], axes, origin


def _transform(node: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    if "matrix" in node:
        columns = np.array(node["matrix"], float).reshape(4, 4)
        return columns[:3, :3], columns[3, :3]
    quaternion = np.array(node.get("rotation", (0, 0, 0, 1)), float)
    spin, w = quaternion[:3], quaternion[3]
    twist = 2 * np.cross(spin, np.eye(3)) / (dot(spin, spin) + w * w)
    axes = (np.eye(3) + w * twist + np.cross(spin, twist)) * np.reshape(node.get("scale", (1, 1, 1)), (3, 1))
    return axes, np.array(node.get("translation", (0, 0, 0)), float)
