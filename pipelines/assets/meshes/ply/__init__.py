"""PLY, text or binary."""

from pipelines.assets.meshes.ply.colors import texture_names
from pipelines.assets.meshes.ply.faces import read_ply

__all__ = ["read_ply", "texture_names"]
