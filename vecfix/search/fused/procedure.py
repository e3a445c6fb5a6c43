"""Provides variables and structured control, for a routine that is written by hand. LLVM's optimiser must run on it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from vecfix.fused.assembly import Function, Register


class Variable(NamedTuple):
    address: Register
    initial: Register

    def get(self) -> Register:
        return self.address.load(self.initial.kind, self.initial.lanes)

    def set(self, value: Register) -> None:
        self.address.store(value)


class Procedure(Function):
    def variable(self, initial: Register) -> Variable:
        return Variable(self.spilled(initial), initial)

    def lane_mask(self, bits: Register, lanes: int) -> Register:
        """Turns the bits of a number into a comparison's lanes, with lane 0 lowest."""
        return (bits.splat(lanes) & self.constant(1, lanes=lanes) << self.lane_numbers(lanes)).compare("ne", 0)

    @contextmanager
    def while_(self, condition: Callable[[], Register]) -> Iterator[None]:
        done = self.label()
        with self.loop([]):
            self.jump_if(~condition(), done)
            yield
        self.begin(done)

    @contextmanager
    def for_bits(self, bits: Register) -> Iterator[Register]:
        """Yields the place of each set bit, from the lowest."""
        rest = self.variable(bits)
        with self.while_(lambda: rest.get().compare("ne", 0)):
            yield rest.get().trailing_zeros()
            rest.set(rest.get() & (rest.get() - 1))

    @contextmanager
    def if_else(self, condition: Register) -> Iterator[Callable[[], None]]:
        """Yields a function that ends the first side and begins the second."""
        second, after = self.label(), self.label()

        def otherwise() -> None:
            self.jump(after)
            self.begin(second)

        self.jump_if(~condition, second)
        yield otherwise
        self.jump(after)
        self.begin(after)
