"""`@native`: a serial loop that numba compiles once. Its object code lives in our cache, and runs without numba."""

from vecfix.native.calling import intrinsic, native

__all__ = ["intrinsic", "native"]
