"""Scenes: validated, immutable data, read from TOML. Loading one never runs code."""

from pipelines.scene.loading import load_scene, make_scene
from pipelines.scene.tables import Scene
from pipelines.scene.tables.classic import ClassicScene
from pipelines.scene.tables.raycast import RaycastScene
from pipelines.scene.tables.raytrace import PathtraceScene, RaytraceScene
from pipelines.scene.warnings import warnings_for

__all__ = [
    "ClassicScene",
    "PathtraceScene",
    "RaycastScene",
    "RaytraceScene",
    "Scene",
    "load_scene",
    "make_scene",
    "warnings_for",
]
