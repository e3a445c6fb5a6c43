"""The arrays that a document's accessors describe."""

import numpy as np

from pipelines.assets.meshes.gltf.container import Bytes
from pipelines.assets.meshes.gltf.document import Accessor, Document, Span, Sparse, item
from pipelines.assets.meshes.gltf.meshopt import decompressed
from pipelines.assets.meshes.polygons import MeshError
from pipelines.limits import MAX_MESH_NUMBERS

_COMPONENTS = {5120: "i1", 5121: "u1", 5122: "<i2", 5123: "<u2", 5124: "<i4", 5125: "<u4", 5126: "<f4", 5130: "<f8"}
_WIDTHS = {"SCALAR": 1, "VEC2": 2, "VEC3": 3, "VEC4": 4, "MAT4": 16}


class Accessors:
    """`form` is the type, or the types with spaces between, that the key at `place` needs."""

    def __init__(self, document: Document, buffers: list[Bytes]) -> None:
        self._document, self._buffers = document, buffers
        self._arrays: dict[int, np.ndarray] = {}
        self._decompressed: dict[int, memoryview] = {}
        self._numbers_left = MAX_MESH_NUMBERS

    def stored(self, index: int, form: str, place: str) -> np.ndarray:
        """Returns a row for each element, in the file's own type; if it can be, as a view of the buffer."""
        accessor, own_place = item(self._document.accessors, index, place), f"accessors[{index}]"
        if accessor.type not in form.split():
            wanted = " or ".join(form.split())
            raise MeshError(f"{own_place}.type should be {wanted} for {place}, not {accessor.type[:20]!r}")
        if index not in self._arrays:
            self._arrays[index] = self._array(accessor, own_place)
        return self._arrays[index]

    def floats(self, index: int, form: str, place: str, rows: np.ndarray | None = None) -> np.ndarray:
        """Returns all rows or some, as float64. Normalised integers run from 0 or -1 to 1."""
        stored = self.stored(index, form, place)
        if rows is not None and len(rows) and rows.max() >= len(stored):
            raise MeshError(f"{place} has {len(stored):,} elements, but vertex {rows.max():,} is used")
        self.spend(len(stored if rows is None else rows) * stored.shape[1])
        values = (stored if rows is None else stored[rows]).astype(np.float64)
        if self._document.accessors[index].normalized and stored.dtype.kind != "f":
            return np.maximum(values / np.iinfo(stored.dtype).max, -1)
        return values

    def finite(self, index: int, form: str, place: str, rows: np.ndarray | None = None) -> np.ndarray:
        if not (abs(values := self.floats(index, form, place, rows)) <= np.finfo(np.float32).max).all():
            raise MeshError(f"{place} should have only finite numbers, within the range of float32")
        return values

    def supply(self, index: int, values: np.ndarray, place: str) -> None:
        """Gives an accessor the values that were decompressed for it."""
        accessor = item(self._document.accessors, index, place)
        if values.shape[1:] != (_WIDTHS.get(accessor.type),):
            raise MeshError(f"{place}: its compressed data is not of the type {accessor.type[:20]!r}")
        self.spend(values.size)
        self._arrays[index] = values

    def spend(self, numbers: int) -> None:
        """A small file can name the same data very often, or have accessors that store none."""
        self._numbers_left -= numbers
        if self._numbers_left < 0:
            raise MeshError(f"its accessors expand to more than the limit of {MAX_MESH_NUMBERS:,} numbers")

    def view(self, index: int, place: str) -> memoryview:
        """A compressed view whose buffer names a file has a plain copy there, which needs no library."""
        view, place = item(self._document.buffer_views, index, place), f"bufferViews[{index}]"
        packed = view.extensions.meshopt
        if not packed or item(self._document.buffers, view.buffer, f"{place}.buffer").uri:
            return self._span(view, place)
        if index not in self._decompressed:
            self.spend(packed.count * packed.byte_stride // 4)
            self._decompressed[index] = decompressed(self._span(packed, f"{place}.extensions"), packed, place)
        return self._decompressed[index]

    def _span(self, view: Span, place: str) -> memoryview:
        data = item(self._buffers, view.buffer, f"{place}.buffer")
        if (end := view.byte_offset + view.byte_length) > len(data):
            raise MeshError(f"buffers[{view.buffer}] is cut short, at {len(data):,} bytes of at least {end:,}")
        return memoryview(data)[view.byte_offset : end]

    def _array(self, accessor: Accessor, place: str) -> np.ndarray:
        kind, shape = _component(accessor.component_type, place), (accessor.count, _WIDTHS[accessor.type])
        if accessor.buffer_view is None or accessor.sparse:
            self.spend(shape[0] * shape[1])
        if accessor.buffer_view is None or not accessor.count:
            values = np.zeros(shape, kind)
        else:
            values = self._strided(accessor.buffer_view, accessor.byte_offset, shape, kind, place)
        return self._patched(values, accessor.sparse, f"{place}.sparse") if accessor.sparse else values

    def _patched(self, values: np.ndarray, sparse: Sparse, place: str) -> np.ndarray:
        where, what, kind = sparse.indices, sparse.values, _component(sparse.indices.component_type, f"{place}.indices")
        rows = self._strided(where.buffer_view, where.byte_offset, (sparse.count, 1), kind, f"{place}.indices")[:, 0]
        if kind.kind != "u" or rows.max(initial=0) >= len(values):
            raise MeshError(f"{place}.indices should be unsigned, and below the accessor's count of {len(values):,}")
        values, shape = values.copy(), (sparse.count, values.shape[1])
        values[rows] = self._strided(what.buffer_view, what.byte_offset, shape, values.dtype, f"{place}.values")
        return values

    def _strided(self, view: int, offset: int, shape: tuple[int, int], kind: np.dtype, place: str) -> np.ndarray:
        data, size = self.view(view, f"{place}.bufferView"), shape[1] * kind.itemsize
        if (stride := self._document.buffer_views[view].byte_stride or size) < size:
            raise MeshError(f"{place} has elements of {size} bytes, but its view's byteStride is {stride}")
        if (end := offset + stride * max(shape[0] - 1, 0) + size) > len(data):
            raise MeshError(f"{place} needs {end:,} bytes, but its view has {len(data):,}")
        return np.ndarray(shape, kind, data, offset, (stride, kind.itemsize))


def _component(code: int, place: str) -> np.dtype:
    if code not in _COMPONENTS:
        raise MeshError(f"{place}.componentType is {code}, which glTF does not have")
    return np.dtype(_COMPONENTS[code])
