"""The Hack back end: a graph in, a ROM out.

`compile_screen(ScreenProgram) -> Compiled` raises `HackError` for a program that does not fit.
`explain_fault(ram, asm_text=None) -> str | None` says why a compiled ROM stopped early.
"""

from hack_target.compiler.program import Carry, Compiled, ScreenProgram, Store

__all__ = ["Carry", "Compiled", "ScreenProgram", "Store"]
