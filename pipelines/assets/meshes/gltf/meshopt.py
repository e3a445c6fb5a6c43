"""Buffer views that are compressed by EXT_meshopt_compression or KHR_meshopt_compression."""

from pipelines.assets.meshes.gltf.document import Meshopt
from pipelines.assets.meshes.polygons import MeshError


def decompressed(data: memoryview, layout: Meshopt, place: str) -> memoryview:
    try:
        import meshopt
    except ImportError:
        raise MeshError("it is compressed with meshopt, which needs: pip install 'vecfix[meshopt]'") from None
    try:
        rows = meshopt.decode_gltf_buffer(bytes(data), layout.count, layout.byte_stride, layout.mode, layout.filter)
    except (RuntimeError, ValueError) as error:
        raise MeshError(f"{place}: its meshopt data is damaged or cut short: {error}") from None
    return memoryview(rows.tobytes())
