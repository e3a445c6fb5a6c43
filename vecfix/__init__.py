"""This is exact Q16.16 arithmetic on whole arrays: write a function once, and get the same bits from every engine."""

from vecfix.arrays import tabulate
from vecfix.control import branch, for_each, loop, where
from vecfix.engines import ENGINES
from vecfix.errors import FixError
from vecfix.functions import call
from vecfix.kernels import kernel
from vecfix.mask import Mask
from vecfix.math.common import ceil, clamp, floor, fract, inversesqrt, mix, mod, sign, smoothstep, sqrt, step, trunc
from vecfix.math.exponentials import exp, exp2, log, log2, pow
from vecfix.math.geometry import cross, distance, dot, faceforward, length, normalize, reflect, refract
from vecfix.math.hyperbolic import acosh, asinh, atanh, cosh, sinh, tanh
from vecfix.math.noise import gradient_noise
from vecfix.math.randomness import random, random2, random3, random4, random_bits
from vecfix.math.trigonometry import PI, TAU, acos, asin, atan, atan2, cos, degrees, radians, sin, tan
from vecfix.matrices import Mat2, Mat3
from vecfix.numbers import Fix, Int32, add, div, maximum, minimum, mul, sub
from vecfix.tables import Table, count, gather
from vecfix.vectors import Vec2, Vec3, Vec4
from vecfix.wide import Wide, product

__all__ = [
    "ENGINES",
    "PI",
    "TAU",
    "Fix",
    "FixError",
    "Int32",
    "Mask",
    "Mat2",
    "Mat3",
    "Table",
    "Vec2",
    "Vec3",
    "Vec4",
    "Wide",
    "acos",
    "acosh",
    "add",
    "asin",
    "asinh",
    "atan",
    "atan2",
    "atanh",
    "branch",
    "call",
    "ceil",
    "clamp",
    "cos",
    "cosh",
    "count",
    "cross",
    "degrees",
    "distance",
    "div",
    "dot",
    "exp",
    "exp2",
    "faceforward",
    "floor",
    "for_each",
    "fract",
    "gather",
    "gradient_noise",
    "inversesqrt",
    "kernel",
    "length",
    "log",
    "log2",
    "loop",
    "maximum",
    "minimum",
    "mix",
    "mod",
    "mul",
    "normalize",
    "pow",
    "product",
    "radians",
    "random",
    "random2",
    "random3",
    "random4",
    "random_bits",
    "reflect",
    "refract",
    "sign",
    "sin",
    "sinh",
    "smoothstep",
    "sqrt",
    "step",
    "sub",
    "tabulate",
    "tan",
    "tanh",
    "trunc",
    "where",
]
