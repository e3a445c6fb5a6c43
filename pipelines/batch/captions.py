"""The captions of converted pictures. They are held by an empty scene, which gives them its keys and keyframes."""

from collections.abc import Mapping, Sequence
from typing import Any

from pipelines.errors import PipelineError, SceneError
from pipelines.scene import Scene, make_scene
from pipelines.scene.values.keys import assign, parse_key_path


def caption_scene(texts: Sequence[str], overrides: Mapping[str, Any]) -> Scene:
    """Raises `PipelineError`. The key `caption[0].scale` is the first caption's, and `caption.scale` is every one's."""
    document: dict[str, Any] = {"renderer": "classic", "caption": [{"text": text} for text in texts]}
    for key, value in overrides.items():
        try:
            table, *rest = parse_key_path(key)
            if table != "caption" or not (texts and rest):
                raise ValueError("convert sets only the keys of a --caption, as in caption.scale=2")
            for index in [rest.pop(0)] if isinstance(rest[0], int) else range(len(texts)):
                assign(document, (table, index, *rest), value)
        except ValueError as error:
            raise PipelineError(f"--set {key}: {error}") from error
    try:
        return make_scene(document)
    except SceneError as error:
        raise PipelineError("\n".join(line.removeprefix("scene: ") for line in str(error).splitlines())) from error
