"""How a native function's arguments and results travel: in one buffer, in slots of eight bytes."""

from collections.abc import Iterable
from struct import Struct
from typing import Any, NamedTuple

import numpy as np

SLOT_BYTES = 8
_FLAGS = 0x1 | 0x400  # numpy's C_CONTIGUOUS and WRITEABLE


class Parameter(NamedTuple):
    """What compiled code assumes of an argument. An array's slot holds the address of its Python object."""

    dtype: str | None  # None for None
    dimensions: int | None = None  # None for a number
    is_contiguous: bool = False
    is_writable: bool = False

    @classmethod
    def of(cls, argument: Any) -> "Parameter":
        if argument is None:
            return cls(None)
        if isinstance(argument, np.ndarray):
            flags = argument.flags
            return cls(_name(argument.dtype), argument.ndim, flags.c_contiguous, flags.writeable)
        return cls(_name(np.dtype(type(argument))))


def dispatch_key(arguments: Iterable[Any]) -> tuple[object, ...]:
    """Arguments with equal keys have equal parameters. This is quicker to make."""
    key: list[object] = []
    for each in arguments:
        key += (each.dtype, each.ndim, each.flags.num & _FLAGS) if isinstance(each, np.ndarray) else (type(each),)
    return tuple(key)


def slots(dtypes: Iterable[str]) -> Struct:
    return Struct("".join(f"{np.dtype(dtype).char}0q" for dtype in dtypes))  # "0q" pads to the next slot


def _name(dtype: np.dtype) -> str:
    if dtype.kind not in "biuf" or not dtype.isnative:
        raise TypeError(f"a native function takes None, and numbers and arrays in this machine's formats, not {dtype}")
    return dtype.name
