"""Exact Q16.16 arithmetic on whole arrays: write a function once, and get the same bits from every engine."""

from vecfix.control import branch, for_each, loop, where
from vecfix.engines import ENGINES
from vecfix.errors import FixError
from vecfix.kernels import kernel
from vecfix.mask import Mask
from vecfix.numbers import Fix, Int32, add, div, maximum, minimum, mul, sub
from vecfix.tables import Table, count, gather
from vecfix.vectors import Vec3
from vecfix.wide import Wide, product

__all__ = [
    "ENGINES",
    "Fix",
    "FixError",
    "Int32",
    "Mask",
    "Table",
    "Vec3",
    "Wide",
    "add",
    "branch",
    "count",
    "div",
    "for_each",
    "gather",
    "kernel",
    "loop",
    "maximum",
    "minimum",
    "mul",
    "product",
    "sub",
    "where",
]
