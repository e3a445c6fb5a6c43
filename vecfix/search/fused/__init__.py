"""The routines that `fused` kernels call for a `search`."""
