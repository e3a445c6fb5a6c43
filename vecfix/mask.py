"""Defines `Mask`, a truth value for each element."""

from typing import Any

import numpy as np

from vecfix.value import Value, compute


class Mask(Value):
    """Comparisons give masks. Combine masks with `&`, `|`, `^` and `~`."""

    __slots__ = ()
    TYPE = "Mask"

    def __init__(self, values: Any) -> None:
        if isinstance(values, Mask):
            self._hold(values._raw, values._limbs, values._symbol)
        elif isinstance(values, Value) or (np.size(values) and np.asarray(values).dtype != bool):
            raise TypeError(f"expected a Mask, such as `a > 0`, or booleans, not {values!r:.60}")
        else:
            self._hold(-np.asarray(values).astype(np.int32))

    def to_bool(self) -> np.ndarray:
        return np.asarray(self.raw != 0)

    _to_numpy = to_bool

    def any(self) -> bool:
        return bool(self.raw.any())

    def all(self) -> bool:
        return bool(self.raw.all())

    def __and__(self, other: Any) -> "Mask":
        return compute(Mask, "and", self, Mask(other))

    def __or__(self, other: Any) -> "Mask":
        return compute(Mask, "or", self, Mask(other))

    def __xor__(self, other: Any) -> "Mask":
        return compute(Mask, "xor", self, Mask(other))

    def __invert__(self) -> "Mask":
        return self ^ True

    def __eq__(self, other: Any) -> "Mask":  # type: ignore[override]
        return NotImplemented if other is None else ~(self ^ other)

    def __ne__(self, other: Any) -> "Mask":  # type: ignore[override]
        return NotImplemented if other is None else self ^ other

    __rand__, __ror__, __rxor__ = __and__, __or__, __xor__
