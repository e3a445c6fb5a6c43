"""The arrays that a document's accessors describe."""

from collections.abc import Callable

import numpy as np

from pipelines.assets.meshes.gltf.container import Bytes, read_uri
from pipelines.assets.meshes.gltf.document import Document, item
from pipelines.assets.meshes.polygons import MeshError

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4", 5126: "<f4", 5130: "<f8"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4}


class Accessors:
    def __init__(self, document: Document, own: Bytes, read_beside: Callable[[str], bytes]) -> None:
        self._document = document
        self._buffers = [
            read_uri(each.uri, f"buffers[{index}]", read_beside) if each.uri else own
            for index, each in enumerate(document.buffers)
        ]

    def read(self, index: int, form: str, place: str) -> np.ndarray:
        """A row for each element, as a view of the buffer. `form` is the type that the key at `place` needs."""
        accessor, own_place = item(self._document.accessors, index, place), f"accessors[{index}]"
        if accessor.type != form:
            raise MeshError(f"{own_place}.type should be {form} for {place}, not {accessor.type[:20]!r}")
        if accessor.component_type not in _COMPONENTS:
            raise MeshError(f"{own_place}.componentType is {accessor.component_type}, which glTF does not have")
        kind, width = np.dtype(_COMPONENTS[accessor.component_type]), _WIDTHS[form]
        if not accessor.count:
            return np.empty((0, width), kind)
        if accessor.sparse or accessor.buffer_view is None or (accessor.normalized and kind.kind != "f"):
            raise MeshError(f"{own_place} is sparse, quantised or compressed, which is not supported")
        data, stride = self._view(accessor.buffer_view, f"{own_place}.bufferView")
        size = width * kind.itemsize
        if (stride := stride or size) < size:
            raise MeshError(f"{own_place} has elements of {size} bytes, but its view's byteStride is {stride}")
        if (end := accessor.byte_offset + stride * (accessor.count - 1) + size) > len(data):
            raise MeshError(f"{own_place} needs {end:,} bytes, but its view has {len(data):,}")
        return np.ndarray((accessor.count, width), kind, data, accessor.byte_offset, (stride, kind.itemsize))

    def _view(self, index: int, place: str) -> tuple[memoryview, int]:
        """Its bytes and its stride."""
        view = item(self._document.buffer_views, index, place)
        data = item(self._buffers, view.buffer, f"bufferViews[{index}].buffer")
        if (end := view.byte_offset + view.byte_length) > len(data):
            raise MeshError(f"buffers[{view.buffer}] is cut short, at {len(data):,} bytes of at least {end:,}")
        return memoryview(data)[view.byte_offset : end], view.byte_stride
