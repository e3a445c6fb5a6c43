"""A look is a shader over a traced frame's planes.

`ink`, `toon`, `hatch` and `outline` are written as a user's would be, and the first three share `lines`. `loading`
traces such a file. `tones` settles what must not change from frame to frame, and `style` hands that to a look.
"""
