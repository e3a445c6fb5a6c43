"""Emits a sum with its lanes across the terms, instead of across the elements.

Neighbouring terms of one element, such as the samples of a pixel, then share a group of lanes. Their rays stay close
together, which makes a search several times quicker.
"""

from collections.abc import Callable

from vecfix.fused.assembly import F64, I32, Register
from vecfix.graph import Loop, Node


def emit_sum(
    loop: Loop,
    values: dict[int, Register],
    live: Register,
    emit_body: Callable[[dict[int, Register], Register], list[Register]],
) -> list[Register]:
    """For a loop that `hoist` has listed in `Schedule.transposed`. `emit_body` takes values and live lanes."""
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
        *inputs, taking = (source.offset(elements).load_invariant() for source in sources)
        with function.if_then(taking.any()):
            inner = values | dict(zip(varying, inputs, strict=True))
            inner[loop.state[0]] = places - elements * terms.splat(lanes)
            inner.update(dict.fromkeys(loop.state[1:], function.constant(0, I32, lanes)))
            yields = emit_body(inner, taking)[1:]
            owners, parts = function.spilled(elements), [function.spilled(each.splat(lanes)) for each in yields]
            with function.for_range(function.constant(lanes)) as lane:
                for total, part in zip(totals, parts, strict=True):
                    address = total.offset(owners.offset(lane).load())
                    address.store(address.load().intrinsic("sadd.sat", part.offset(lane).load()))
    return [terms.splat(lanes), *(total.load(I32, lanes) for total in totals)]
