"""The Hack back end compiles a graph to a ROM.

`folding` puts the constants in. `hoisting`, for the raster scan in `scan`, or `spans`, for the scan in `block_scan`,
takes out the work of frames, rows and columns. `flow` turns masks into jumps and `slots` places the values. A scan
writes its listing through `rom`, `regions` and `operations`, and `fitting` makes it fit. A ROM that plays also has
`polling` for its keys, `counting` for its pace, and `layers` for sprites.
"""

from hack_target.compiler.faults import explain_fault
from hack_target.compiler.fitting import compile_screen
from hack_target.compiler.program import Animation, Blocks, Carry, Compiled, Layers, ScreenProgram, Store

__all__ = [
    "Animation",
    "Blocks",
    "Carry",
    "Compiled",
    "Layers",
    "ScreenProgram",
    "Store",
    "compile_screen",
    "explain_fault",
]
