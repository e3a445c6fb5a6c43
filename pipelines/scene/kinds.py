"""The table of scene models, by the name of their renderer."""

from typing import TypeAlias

from pipelines.scene.classic import ClassicScene
from pipelines.scene.raycast import RaycastScene
from pipelines.scene.raytrace import RaytraceScene

Scene: TypeAlias = RaytraceScene | ClassicScene | RaycastScene

MODELS: dict[str, type[Scene]] = {"raytrace": RaytraceScene, "classic": ClassicScene, "raycast": RaycastScene}
DEFAULT_RENDERER = "raytrace"
