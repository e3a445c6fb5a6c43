"""Exact Q16.16 arithmetic on whole arrays: write a function once, and get the same bits from every engine."""

from vecfix.control import branch, for_each, loop, where
from vecfix.engines import ENGINES
from vecfix.errors import FixError
from vecfix.kernels import kernel
from vecfix.mask import Mask
from vecfix.math.common import ceil, clamp, floor, fract, length, mix, mod, sign, smoothstep, sqrt
from vecfix.math.exponentials import exp, log, pow
from vecfix.math.randomness import random, random_bits
from vecfix.math.trigonometry import PI, TAU, atan2, cos, sin, tan
from vecfix.numbers import Fix, Int32, add, div, maximum, minimum, mul, sub
from vecfix.tables import Table, count, gather
from vecfix.vectors import Vec3
from vecfix.wide import Wide, product

__all__ = [
    "ENGINES",
    "PI",
    "TAU",
    "Fix",
    "FixError",
    "Int32",
    "Mask",
    "Table",
    "Vec3",
    "Wide",
    "add",
    "atan2",
    "branch",
    "ceil",
    "clamp",
    "cos",
    "count",
    "div",
    "exp",
    "floor",
    "for_each",
    "fract",
    "gather",
    "kernel",
    "length",
    "log",
    "loop",
    "maximum",
    "minimum",
    "mix",
    "mod",
    "mul",
    "pow",
    "product",
    "random",
    "random_bits",
    "sign",
    "sin",
    "smoothstep",
    "sqrt",
    "sub",
    "tan",
    "where",
]
