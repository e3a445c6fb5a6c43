"""Each renderer turns a scene into a per-pixel program."""

from pipelines.program import Program
from pipelines.renderers import classic
from pipelines.scene import Scene


def program_for(scene: Scene, frame: int = 0) -> Program:
    return classic.program(scene)
