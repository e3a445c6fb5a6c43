"""Primitives that are compressed by KHR_draco_mesh_compression."""

import numpy as np

from pipelines.assets.meshes.gltf.accessors import Accessors
from pipelines.assets.meshes.gltf.document import Document, Draco, Primitive, item
from pipelines.assets.meshes.polygons import MeshError, check_count


def decompress(document: Document, accessors: Accessors, primitive: Primitive, draco: Draco, place: str) -> np.ndarray:
    """Fills the accessors of the primitive's attributes, and returns its triangles."""
    try:
        import DracoPy
    except ImportError:
        raise MeshError("it is compressed with Draco, which needs: pip install 'vecfix[draco]'") from None
    if primitive.indices is not None:
        check_count(item(document.accessors, primitive.indices, f"{place}.indices").count // 3)
    accessors.spend(len(data := accessors.view(draco.buffer_view, f"{place}'s Draco bufferView")))
    try:
        mesh = DracoPy.decode(bytes(data))
    except (DracoPy.FileTypeException, RuntimeError, TypeError, ValueError):
        raise MeshError(f"{place}: its Draco data is damaged or cut short") from None
    for name, number in draco.attributes.items():
        if (index := primitive.attributes.get(name)) is not None:
            if not (attribute := mesh.get_attribute_by_unique_id(number)):
                raise MeshError(f"{place}: its Draco data has no attribute {number}, for {name[:40]}")
            accessors.supply(index, np.asarray(attribute["data"]), f"{place}.attributes.{name[:40]}")
    return np.asarray(getattr(mesh, "faces", ()), np.int64).reshape(-1, 3)
