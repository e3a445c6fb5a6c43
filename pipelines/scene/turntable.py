"""`--turntable`: one full orbit of the camera, as keys of a scene's document."""

from pathlib import Path
from typing import Any

from pipelines.errors import SceneError
from pipelines.scene.kinds import DEFAULT_RENDERER

STEADY_DITHER = "blue-noise"  # what holds still keeps its dots
FIT = 0.9


def add_turntable(path: Path, document: dict[str, Any], frames: int) -> None:
    """The camera circles its `look_at`; with none, it circles the objects and is fitted to them."""
    if (renderer := document.get("renderer", DEFAULT_RENDERER)) in ("classic", "raycast"):
        raise SceneError(f"{path}: a turntable needs a camera that can orbit, which the {renderer} renderer lacks")
    document["frames"] = frames
    document.setdefault("dither", STEADY_DITHER)
    if isinstance(camera := document.setdefault("camera", {}), dict):
        camera["orbit"] = 360
        if "look_at" not in camera:
            camera.setdefault("fit", FIT)
