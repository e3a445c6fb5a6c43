"""Users' own per-pixel programs.

`loading` runs a shader file, `tracing` turns its function of a `pixel` into a graph, and a `Shader` binds that to each
frame. `mistakes` and `advice` lead whatever goes wrong back to the user's line.
"""

from pipelines.shaders.lettering import text
from pipelines.shaders.loading import load_shader
from pipelines.shaders.mistakes import ShaderError
from pipelines.shaders.pixel import Pixel
from pipelines.shaders.shader import Shader
from pipelines.shaders.textures import Texture

__all__ = ["Pixel", "Shader", "ShaderError", "Texture", "load_shader", "text"]
