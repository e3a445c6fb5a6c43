"""The tables that a scene file may hold, as pydantic models. `MODELS` names that of each renderer's whole scene."""

from typing import TypeAlias

from pipelines.scene.tables.classic import ClassicScene
from pipelines.scene.tables.raycast import RaycastScene
from pipelines.scene.tables.raytrace import PathtraceScene, RaytraceScene

Scene: TypeAlias = RaytraceScene | ClassicScene | RaycastScene | PathtraceScene

MODELS: dict[str, type[Scene]] = {
    "raytrace": RaytraceScene,
    "classic": ClassicScene,
    "raycast": RaycastScene,
    "pathtrace": PathtraceScene,
}
DEFAULT_RENDERER = "raytrace"
