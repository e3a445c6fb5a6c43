"""Scenes: validated, immutable data, read from TOML. Loading one never runs code."""

from pipelines.scene.classic import ClassicScene
from pipelines.scene.loading import Scene, load_scene

__all__ = ["ClassicScene", "Scene", "load_scene"]
