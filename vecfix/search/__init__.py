"""The graph's `search` operation finds where rays meet placed triangle meshes.

Its result is defined without a tree, by the exact test in `triangle` and the tie rule in `instances`. A tree only has
to be conservative, so each back end walks its own: `fused` a four-wide one in float32, `limbs` a binary one level by
level, and a Hack ROM one tree of placed triangles, in integers. The engines reach these through `TriangleSearch`.
"""
