"""A frame's program and its dither, joined into one graph for the Hack back end.

The Hack RAM has no room for a frame of light, so each dither is a step that takes one pixel as it is traced.
"""

from pipelines.hack_rom.program import playing_program, screen_program

__all__ = ["playing_program", "screen_program"]
