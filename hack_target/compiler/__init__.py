"""The Hack back end: a graph in, a ROM out.

`specialise` folds the constants in, `staging` takes out the work of rows and columns, `flow` turns masks into jumps and
`slots` places the values. `scan` writes the listing, through `rom`, `regions` and `operations`, and
`fitting` makes it fit.
"""

from hack_target.compiler.faults import explain_fault
from hack_target.compiler.fitting import compile_screen
from hack_target.compiler.program import Carry, Compiled, ScreenProgram, Store

__all__ = ["Carry", "Compiled", "ScreenProgram", "Store", "compile_screen", "explain_fault"]
