"""The table of scene models, by the name of their renderer."""

from typing import TypeAlias

from pipelines.scene.classic import ClassicScene
from pipelines.scene.raytrace import RaytraceScene

Scene: TypeAlias = RaytraceScene | ClassicScene

MODELS: dict[str, type[Scene]] = {"raytrace": RaytraceScene, "classic": ClassicScene}
DEFAULT_RENDERER = "raytrace"
