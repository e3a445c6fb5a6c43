"""A rigged, textured character through `vecfix render`: frames a second on two cores, and memory."""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.batches import Run, run_render
from benchmarks.harness import Figure, MissingPeer, Row
from pipelines.assets.meshes.files import read_model
from tools.make_penguin import penguin

_SCENE = """
background = 1
ambient = 0.2
camera = { position = [1.5, 1.9, 4], look_at = [0, 1.07, 0], fov = 30 }
object = [{ type = "mesh", file = "character.glb", animation = "Waddle" }]
light = [{ type = "directional", direction = [0.5, -0.8, -1], intensity = 3 }]
fps = 60.1  # no pose comes twice
"""


def figures() -> Iterator[Row]:
    if sys.platform == "win32":
        raise MissingPeer("peak memory is read with getrusage, which Windows lacks")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (model := folder / "character.glb").write_bytes(penguin(39, 1024))
        (scene := folder / "character.toml").write_text(_SCENE)

        def animate(frames: int) -> Run:
            return run_render(scene, folder / str(frames), "-f", "png", "--set", f"frames={frames}")

        _, short, long = map(animate, (2, 100, 1000))  # the first fills the kernel cache
        detail = f"{read_model(model).triangles:,} triangles, start-up included"
        yield Figure("frames a second to png, two cores", 1000 / long.seconds, "", at_least=60, detail=detail)
        memory = long.megabytes / short.megabytes
        yield Figure("peak memory, 1,000 frames against 100", memory, "×", 1.2, detail=f"{long.megabytes:.0f} MB")
