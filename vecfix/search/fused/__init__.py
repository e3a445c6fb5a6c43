"""Holds the routines that `fused` kernels call for a `search`."""
