"""The table of scene models, by the name of their renderer."""

from typing import TypeAlias

from pipelines.scene.classic import ClassicScene
from pipelines.scene.pathtrace import PathtraceScene
from pipelines.scene.raycast import RaycastScene
from pipelines.scene.raytrace import RaytraceScene

Scene: TypeAlias = RaytraceScene | ClassicScene | RaycastScene | PathtraceScene

MODELS: dict[str, type[Scene]] = {
    "raytrace": RaytraceScene,
    "classic": ClassicScene,
    "raycast": RaycastScene,
    "pathtrace": PathtraceScene,
}
DEFAULT_RENDERER = "raytrace"
