"""PLY, text or binary."""

from pipelines.meshes.ply.faces import read_ply

__all__ = ["read_ply"]
