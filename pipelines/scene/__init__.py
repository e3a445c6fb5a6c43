"""Scenes: validated, immutable data, read from TOML. Loading one never runs code."""

from pipelines.scene.classic import ClassicScene
from pipelines.scene.kinds import Scene
from pipelines.scene.loading import load_scene, make_scene
from pipelines.scene.pathtrace import PathtraceScene
from pipelines.scene.raycast import RaycastScene
from pipelines.scene.raytrace import RaytraceScene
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
