"""From scene files to pictures: scenes, renderers, tiles, dithering, export and the command line."""

# This module imports nothing, because it runs before the command can catch Ctrl-C.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from pipelines.api.rendering import render, render_shader, shade  # noqa: F401
    from pipelines.api.saving import save  # noqa: F401
    from pipelines.assets.palettes import load_palette  # noqa: F401
    from pipelines.errors import PipelineError, SceneError  # noqa: F401
    from pipelines.image.frame import Frame  # noqa: F401
    from pipelines.looks.loading import load_look  # noqa: F401
    from pipelines.scene import load_scene, make_scene  # noqa: F401
    from pipelines.shaders import ShaderError, Texture, load_shader, text  # noqa: F401
    from pipelines.state import key_code  # noqa: F401

# Imported on first use, so that `vecfix --help` does not wait for numpy.
_MODULES = {
    "Frame": "image.frame",
    "PipelineError": "errors",
    "SceneError": "errors",
    "ShaderError": "shaders",
    "Texture": "shaders",
    "key_code": "state",
    "load_look": "looks.loading",
    "load_palette": "assets.palettes",
    "load_scene": "scene",
    "load_shader": "shaders",
    "make_scene": "scene",
    "render": "api.rendering",
    "render_shader": "api.rendering",
    "save": "api.saving",
    "shade": "api.rendering",
    "text": "shaders",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> object:
    from importlib import import_module

    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
