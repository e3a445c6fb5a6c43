"""A model file as a scene of one object."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from pipelines.errors import SceneError
from pipelines.scene.assets import Assets


def is_model(path: Path) -> bool:
    return path.suffix.lower() in (".obj", ".stl", ".ply", ".gltf", ".glb")


def model_document(
    path: Path, assets: Assets, overrides: Mapping[str, Any], turntable: int | None, validate: Callable[..., Any]
) -> dict[str, Any]:
    try:
        model = assets.model(path.name)
    except ValueError as error:
        raise SceneError(str(error)) from error
    size = 2
    while size * model.grain < 2**-9 and size < 512:
        size *= 2
    rotate = [-90 if path.suffix.lower() == ".stl" else 0, 0, 0]
    return {
        "background": 1,
        "ambient": 0.1,
        "camera": {"position": [3, 2.2, 5], "look_at": [0, 0, 0], "fov": 30, "fit": 0.9},
        "object": [{"type": "mesh", "file": path.name, "fit": size, "rotate": rotate}],
        "light": [{"type": "directional", "direction": [1, -3, -3], "intensity": 2.4}],
    }
