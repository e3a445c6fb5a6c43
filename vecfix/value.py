"""Defines what `Fix`, `Int32` and `Mask` share: an immutable array of 32-bit values, or a kernel's stand-in."""

import math
from collections.abc import Iterator, Sequence
from typing import Any, ClassVar, Generic, Self, TypeVar, cast

import numpy as np

from vecfix import conversion, primitives
from vecfix.errors import FixError, current_source
from vecfix.graph import Type
from vecfix.limbs import operations, planes
from vecfix.primitives import MAX, MIN, Mode
from vecfix.tracing import Symbol, Trace, active_trace

A = TypeVar("A")
V = TypeVar("V", bound="Value")
PLAIN = Mode()


class Value:
    """A value is held packed in int32, as limbs, or both. Each form is made when it is first asked for."""

    __slots__ = ("_limbs", "_raw", "_symbol")
    __array_ufunc__ = None  # so that `array + value` comes here instead of leaving fixed point

    TYPE: ClassVar[Type] = "Int32"  # in the graph

    _raw: np.ndarray | None
    _limbs: np.ndarray | None
    _symbol: Symbol | None

    def _hold(self, raw: Any = None, limbs: np.ndarray | None = None, symbol: Symbol | None = None) -> None:
        self._raw = None if raw is None else _frozen(np.asarray(raw, np.int32))
        self._limbs = None if limbs is None else _frozen(limbs)
        self._symbol = symbol

    @classmethod
    def adopt(cls, raw: Any = None, limbs: np.ndarray | None = None, symbol: Symbol | None = None) -> Self:
        """Wrap one of the three forms, unchecked and uncopied: nothing else may write to it."""
        value = cls.__new__(cls)
        value._hold(raw, limbs, symbol)
        return value

    def __setstate__(self, state: tuple[None, dict[str, Any]]) -> None:
        """A copy's arrays are read-only too."""
        slots = state[1]
        self._hold(slots["_raw"], slots["_limbs"], slots["_symbol"])

    def _as(self, kind: type[V]) -> V:
        """Returns the same bits, read as another type."""
        if self._symbol and (trace := active_trace()):
            trace.retype(self._symbol, kind.TYPE)
        return kind.adopt(self._raw, self._limbs, self._symbol)

    def symbol_in(self, trace: Trace) -> Symbol:
        return self._symbol or trace.capture(self.raw, self.TYPE)

    @property
    def raw(self) -> np.ndarray:
        """Returns the bits, as int32."""
        if self._raw is None:
            if self._limbs is None:
                raise TypeError(
                    f"a {type(self).__name__} in a kernel has no value yet, so Python and numpy cannot read it; "
                    "use vecfix's own functions, such as vecfix.sin, where and gather"
                )
            self._raw = _frozen(planes.join(self._limbs))
        return self._raw

    @property
    def limbs(self) -> np.ndarray:
        """Returns the four 8-bit limbs, least significant first, as int16 of shape (4, ...)."""
        if self._limbs is None:
            self._limbs = _frozen(planes.split(self.raw))
        return self._limbs

    @property
    def _is_array(self) -> bool:
        """Is true for the stand-in of a whole array, such as one in a shader's state."""
        return bool(self._symbol and self._symbol.shape)

    @property
    def shape(self) -> tuple[int, ...]:
        if self._is_array:
            return cast(Symbol, self._symbol).shape
        return self.raw.shape if self._limbs is None else self._limbs.shape[1:]

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def reshape(self, *shape: Any) -> Self:
        return self.adopt(self.raw.reshape(*shape))

    def __len__(self) -> int:
        return self.shape[0] if self._is_array else len(self.raw)

    def __iter__(self) -> Iterator[Self]:
        return map(self.__getitem__, range(len(self))) if self._is_array else map(self.adopt, self.raw)

    def __getitem__(self, index: Any) -> Self:
        """Index as in numpy. An `Int32` index, and any index in a kernel, is a `gather`."""
        indices = index if isinstance(index, tuple) else (index,)
        if self._is_array or (not self._symbol and any(isinstance(each, Value) and each._symbol for each in indices)):
            return self._cell(indices)
        if (isinstance(index, Value) and index.TYPE == "Int32") or (self._symbol and isinstance(index, int)):
            return self._gathered(index)
        return self.adopt(self.raw[np.asarray(index) if isinstance(index, Value) else index])

    def _gathered(self, index: Any) -> Self:
        """Returns the cell of a one-dimensional table at each element's index."""
        return self._cell((index,)) if self._is_array else read_row(self, [self], [(MIN, MAX)], index)[0]

    def _cell(self, indices: tuple[Any, ...]) -> Self:
        """Returns `self[row, column]` in a kernel, for any number of dimensions. Each index is checked on its own."""
        if not self._is_array:
            return self.reshape(-1)._gathered(indices[0] if len(indices) == self.ndim == 1 else self._place(indices))
        trace, place = active_trace(), self._place(indices)
        assert trace and self._symbol
        if not trace.holds_arrays:
            return read_row(self, [self], [(MIN, MAX)], place)[0]
        return self.adopt(symbol=trace.load(self._symbol, place.symbol_in(trace)))

    def _place(self, indices: tuple[Any, ...]) -> "Value":
        """Returns the place of an element among all of them, row by row."""
        if len(indices) != self.ndim or any(isinstance(each, slice) for each in indices):
            raise TypeError(
                f"a table of shape {self.shape} takes an index for each dimension, as in table[row, column]"
            )
        place = whole(0)
        for index, side in zip(indices, map(whole, self.shape), strict=True):
            start = compute(Value, "scale", place, side, mode=Mode(signs=(1,)))
            place = compute(Value, "add", start, compute(Value, "index", whole(index), side))
        if place._is_array or (not place._symbol and place.ndim):
            raise TypeError("an index is a single value; for many elements, write tabulate(shape, function)")
        return place

    @property
    def at(self) -> "At[Self]":
        """Lets `array.at[row, column].set(value)` give the array with one element changed."""
        return At(self)

    def _with_element(self, indices: tuple[Any, ...], value: Any) -> Self:
        if (self._symbol and not self._is_array) or not self.ndim:
            raise TypeError("`at` changes an element of an array, and this is a single value")
        (array, value), place = self._alike(value), self._place(indices)
        if trace := active_trace():
            return array.adopt(symbol=trace.store(*(each.symbol_in(trace) for each in (array, place, value))))
        raw = array.raw.copy()
        raw.flat[place.raw.item()] = value.raw
        return array.adopt(raw)

    def _alike(self, other: Any) -> tuple[Any, Any]:
        """Returns this and another value, in one type."""
        return self, cast(Any, type(self))(other)

    def _to_numpy(self) -> np.ndarray:
        return self.raw

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self._to_numpy(), dtype, copy=copy)

    def tolist(self) -> Any:
        return self._to_numpy().tolist()

    def __bool__(self) -> bool:
        if self._symbol or self.ndim:
            raise TypeError(
                f"a {type(self).__name__} has a value for each element, so Python's if, while, and, or, not, min and "
                "max cannot test it; write where(mask, a, b), branch(...), loop(...), &, |, ~, minimum or maximum"
            )
        return bool(self.raw)

    def __repr__(self) -> str:
        name = type(self).__name__
        if self._symbol:
            return f"{name}(<traced, of shape {self.shape}>)" if self._is_array else f"{name}(<traced>)"
        return f"{name}({np.array2string(self._to_numpy(), separator=', ', prefix=name + '(', precision=5)})"


class At(Generic[A]):
    """Names an element of an array, as in JAX. An index outside its dimension faults."""

    def __init__(self, array: A, indices: tuple[Any, ...] = ()) -> None:
        self._array: Any = array
        self._indices = indices

    def __getitem__(self, index: Any) -> "At[A]":
        return At(self._array, self._indices + (index if isinstance(index, tuple) else (index,)))

    def set(self, value: Any) -> A:
        return self._array._with_element(self._indices, value)

    def add(self, value: Any) -> A:
        return self.set(self._array[self._indices] + value)


def compute(kind: type[V], op: str, *operands: Value, mode: Mode = PLAIN) -> V:
    """Apply a primitive: into the graph while a kernel is traced, and otherwise at once, on limbs."""
    if trace := active_trace():
        record = trace.record_saturating if trace.saturates else trace.record
        return kind.adopt(symbol=record(op, [operand.symbol_in(trace) for operand in operands], mode, kind.TYPE))
    shape = np.broadcast_shapes(*(operand.shape for operand in operands))
    if 0 in shape:
        return kind.adopt(np.empty(shape, np.int32))
    limbs, faults = operations.apply(op, mode, [operand.limbs for operand in operands])
    if faults is not None:
        element = tuple(map(int, np.unravel_index(faults.argmax(), shape)))
        try:
            primitives.evaluate(op, mode, [int(np.broadcast_to(operand.raw, shape)[element]) for operand in operands])
        except primitives.Fault as fault:
            raise FixError(str(fault), current_source(), element) from None
    return kind.adopt(limbs=limbs)


def whole(thing: Any) -> Value:
    """Returns a value or numbers as 32-bit whole numbers. A mask becomes 0 or 1."""
    if not isinstance(thing, Value):
        return Value.adopt(conversion.whole(thing))
    if thing.TYPE == "Fix":
        raise TypeError("a Fix is not a whole number; write x.to_int() to floor it")
    return compute(Value, "and", thing, whole(1)) if thing.TYPE == "Mask" else thing


def row_count(cells: Value, width: int) -> Value:
    """Returns the number of rows of `width` cells in a table. In a kernel it is a run-time value."""
    if trace := active_trace():
        return Value.adopt(symbol=trace.record("count", [], Mode(slot=_slot(trace, cells), width=width), "Int32"))
    return whole(len(cells) // width)


def read_row(cells: Value, kinds: Sequence[V], bounds: Sequence[tuple[int, int]], index: Any) -> list[V]:
    """Returns a table's row at each element's index. Each column has the type of one of `kinds`, and its bounds."""
    trace, width = active_trace(), len(kinds)
    if not trace:
        _require_flat(cells.raw)
    row = compute(Value, "index", whole(index), row_count(cells, width))
    if not trace:
        return [kind.adopt(cells.raw[column::width][row.raw]) for column, kind in enumerate(kinds)]
    slot, args = _slot(trace, cells), [row.symbol_in(trace)]
    modes = (Mode(slot=slot, width=width, column=column, bounds=bound) for column, bound in enumerate(bounds))
    return [
        kind.adopt(symbol=trace.record("gather", args, mode, kind.TYPE))
        for kind, mode in zip(kinds, modes, strict=True)
    ]


def _slot(trace: Trace, cells: Value) -> int:
    slot = cells.symbol_in(trace).slot
    if slot is None:
        raise TypeError("a table must be an array made outside the kernel, branch or loop that reads it")
    _require_flat(trace.inputs[slot] if cells._symbol else cells.raw)
    return slot


def _require_flat(table: np.ndarray) -> None:
    if table.ndim != 1:
        raise ValueError("a table must have one dimension; flatten it with .reshape(-1), or write table[row, column]")


def _frozen(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array
