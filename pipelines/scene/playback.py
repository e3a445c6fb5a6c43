"""Playing the clips of a scene's models: a mesh with an `animation` and no `time` follows the scene's clock."""

from pipelines.assets.meshes.clips import Clip
from pipelines.limits import MAX_FRAMES
from pipelines.scene.base import BaseScene
from pipelines.scene.keyframes import Keyframes
from pipelines.scene.keys import KeyPath
from pipelines.scene.objects import meshes_in

_LAST = 1 << MAX_FRAMES.bit_length()  # a power of two, so that a frame's time does not depend on it


def clip_frames(scene: BaseScene) -> int:
    """One pass of the longest clip that is played."""
    return max((clip.frames(scene.fps) for clip in _playing(scene).values()), default=1)


def clock_tracks(scene: BaseScene) -> dict[KeyPath, Keyframes]:
    """Keyframes that make each playing mesh's `time` frame / fps."""
    clock = Keyframes((0, _LAST), (0.0, _LAST / scene.fps))
    return {(*path, "time"): clock for path in _playing(scene)} if scene.frames > 1 else {}


def _playing(scene: BaseScene) -> dict[KeyPath, Clip]:
    meshes = meshes_in(getattr(scene, "objects", ()), getattr(scene, "parts", {}))
    return {path: each.clip for path, each in meshes if each.clip and "time" not in each.model_fields_set}
