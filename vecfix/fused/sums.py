"""Emits a sum with its lanes across the terms, instead of across the elements.

Neighbouring terms of one element, such as the samples of a pixel, then share a group of lanes. Their rays stay close
together, which makes a search several times quicker.
"""

from collections.abc import Callable

from vecfix.fused.assembly import F64, I32, I64, Register
from vecfix.fused.rows import RowSpread, read_rows
from vecfix.graph import Loop, Node
from vecfix.primitives import MAX


def emit_sum(
    loop: Loop,
    values: dict[int, Register],
    live: Register,
    emit_body: Callable[[dict[int, Register], Register], list[Register]],
) -> list[Register]:
    """Emits a loop that is in `Schedule.transposed`. `emit_body` takes values and live lanes."""
    function, lanes = live.function, live.lanes
    [test] = loop.condition.statements
    assert isinstance(test, Node)
    terms = values[test.args[1]].intrinsic("smax", 0)
    varying = {value: values[value] for value in loop.body.reads - {*loop.state} if values[value].lanes > 1}
    sources = [function.spilled(each) for each in (*varying.values(), live)]
    totals = [function.spilled(function.constant(0, I32, lanes)) for _ in loop.state[1:]]

    with function.for_range(terms * lanes, lanes) as first:
        places = first.splat(lanes) + function.lane_numbers(lanes)
        # Division by way of floats: (place + 0.5) / terms is never within rounding of a whole number.
        elements = ((places.to(F64) + 0.5) * (terms.like(1).to(F64) / terms.to(F64)).splat(lanes)).to(I32)
        spread = RowSpread(elements.lane(lanes - 1), elements.lane(0) < elements.lane(lanes - 1))
        *inputs, taking = (read_rows(source, 1, [0], elements, None, spread)[0] for source in sources)
        with function.if_then(taking.any()):
            inner = values | dict(zip(varying, inputs, strict=True))
            inner[loop.state[0]] = places - elements * terms.splat(lanes)
            inner.update(dict.fromkeys(loop.state[1:], function.constant(0, I32, lanes)))
            parts = [each.splat(lanes) for each in emit_body(inner, taking)[1:]]
            with function.if_then(~spread.differ):
                for total, part in zip(totals, parts, strict=True):
                    whole = function.intrinsic("vector.reduce.add", I64, 1, [part.cast("zext", I64)])
                    _add(total.offset(spread.last), whole.intrinsic("umin", MAX).to(I32))
            with function.if_then(spread.differ):
                owners, *cells = map(function.spilled, (elements, *parts))
                with function.for_range(function.constant(lanes)) as lane:
                    for total, part in zip(totals, cells, strict=True):
                        _add(total.offset(owners.offset(lane).load()), part.offset(lane).load())
    return [terms.splat(lanes), *(total.load(I32, lanes) for total in totals)]


def _add(total: Register, term: Register) -> None:
    total.store(total.load().intrinsic("sadd.sat", term))
