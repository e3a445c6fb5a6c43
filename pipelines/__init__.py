"""From scene files to pictures: scenes, renderers, tiles, dithering, export and the command line."""

# This module imports nothing, because it runs before the command can catch Ctrl-C.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from pipelines.api.rendering import render, render_shader, shade
    from pipelines.errors import PipelineError, SceneError
    from pipelines.image.frame import Frame
    from pipelines.scene import load_scene
    from pipelines.shaders import ShaderError, Texture, load_shader

__all__ = [
    "Frame",
    "PipelineError",
    "SceneError",
    "ShaderError",
    "Texture",
    "load_scene",
    "load_shader",
    "render",
    "render_shader",
    "shade",
]

# Imported on first use, so that `vecfix --help` does not wait for numpy.
_HOMES = {
    "Frame": "image.frame",
    "PipelineError": "errors",
    "SceneError": "errors",
    "ShaderError": "shaders",
    "Texture": "shaders",
    "load_scene": "scene",
    "load_shader": "shaders",
    "render": "api.rendering",
    "render_shader": "api.rendering",
    "shade": "api.rendering",
}


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
