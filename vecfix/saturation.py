"""Records operations for a trace that saturates. They become ordinary primitives, which every back end has."""

from collections.abc import Sequence

import numpy as np

from vecfix.graph import Type
from vecfix.primitives import OPERATIONS, Mode
from vecfix.tracing import Symbol, Trace

_SATURATE = Mode(overflow="saturate")


def record(trace: Trace, op: str, args: Sequence[Symbol], mode: Mode, gives: Type) -> Symbol:
    """A result that does not fit, or a quotient by zero, is the largest value of its sign. 0 / 0 is 0."""
    if mode.overflow == "raise" and "overflow" in OPERATIONS[op].attributes:
        mode = mode._replace(overflow="saturate")
    if op != "divide":
        return trace.record(op, args, mode, gives)

    def constant(number: int) -> Symbol:
        return trace.capture(np.array(number, np.int32), "Int32")

    *factors, divisor = args
    is_zero = trace.record("equal", [divisor, constant(0)], Mode(), "Mask")
    divisor = trace.record("select", [is_zero, constant(1), divisor], Mode(), "Int32")
    quotient = dividend = trace.record(op, [*factors, divisor], mode, gives)
    if mode.overflow == "wrap":  # which would lose the dividend's sign
        dividend = trace.record("scale", factors, _SATURATE._replace(signs=mode.signs), gives)
    limit = trace.record("shift_left", [dividend, constant(31)], _SATURATE, gives)
    return trace.record("select", [is_zero, limit, quotient], Mode(), gives)
