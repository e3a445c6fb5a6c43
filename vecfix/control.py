"""Chooses and loops, element by element. All of these take values alone or nested in containers."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeVar

import numpy as np

from vecfix import kernels, tree
from vecfix.graph import Block, Branch, Loop
from vecfix.mask import Mask
from vecfix.numbers import Fix, Int32, add, alike, as_value, fix_operand, maximum
from vecfix.primitives import MAX, Mode
from vecfix.tracing import Shape, Symbol, Trace, active_trace
from vecfix.value import Value, compute

T = TypeVar("T")


def where(mask: Any, a: T, b: Any) -> T:
    """Returns `a` where the mask is set and `b` elsewhere. Both are computed for every element, so either can fault."""
    mask = Mask(mask)
    lists = [side for side in (a, b) if isinstance(side, list) and side]
    if lists and not tree.values_in(lists):
        raise TypeError("a list of numbers could be one array or several values; write Fix([...]) or a tuple")

    def choose(a: Any, b: Any) -> Value | None:
        if a is None and b is None:
            return None
        a, b = _same_type(a, b)
        return compute(type(a), "select", mask, a, b)

    return tree.map_leaves(choose, a, b)


def branch(mask: Any, then: Callable[[], T], otherwise: Any) -> T:
    """Returns `then()` where the mask is set, and `otherwise` elsewhere, which may be a function too.

    A function runs only for its own elements: it cannot fault for the others, and costs nothing where it has none.
    """
    trace = active_trace()
    if trace is None:
        return kernels.trace(lambda: branch(mask, then, otherwise)).run("limbs")
    mask = Mask(mask)
    if not callable(otherwise):
        return _one_sided(trace, mask, then, otherwise)
    return _one_sided(trace, ~mask, otherwise, _one_sided(trace, mask, then, None))


def _one_sided(trace: Trace, mask: Mask, then: Callable[[], Any], otherwise: Any) -> Any:
    taken, given = None, list[Symbol]()

    def body() -> list[Symbol]:
        nonlocal taken, given
        taken = then()
        taken = (
            kernels.as_values(taken) if otherwise is None else tree.map_leaves(_first_of_same_type, taken, otherwise)
        )
        return (given := _symbols(trace, taken))

    block = trace.block_of(body)
    if otherwise is None:  # the other side follows, and fills these lanes
        otherwise = tree.with_values(taken, (value.adopt(0) for value in tree.values_in(taken)))
    skipped = tree.map_leaves(_converted, taken, otherwise)
    test, fallbacks = _single(mask.symbol_in(trace)), _symbols(trace, skipped)
    results = _fresh(trace, taken, map(trace.shape_of, zip(given, fallbacks, strict=True)))
    trace.append(Branch(trace.ids(results), trace.ids([test])[0], block, trace.ids(fallbacks), trace.source()))
    return tree.with_symbols(taken, results)


def loop(
    condition: Callable[[T], Any],
    body: Callable[[T], Any],
    state: T,
    *,
    limit: int,
    on_limit: Literal["raise", "stop"] = "raise",
) -> T:
    """Runs `while condition(state): state = body(state)` for each element on its own, for at most `limit` passes."""
    if on_limit not in ("raise", "stop"):
        raise ValueError(f"on_limit must be 'raise' or 'stop', not {on_limit!r}")
    if not isinstance(limit, int | np.integer) or not 0 <= limit <= MAX:
        raise ValueError(f"limit must be a whole Python number, 0 or more, not {limit!r}")
    trace = active_trace()
    if trace is None:
        return kernels.trace(lambda: loop(condition, body, state, limit=limit, on_limit=on_limit)).run("limbs")
    start = kernels.as_values(state)
    initial = _symbols(trace, start)
    carried, results = (_fresh(trace, start, (trace.shape_of([each]) for each in initial)) for _ in range(2))

    def block_of(function: Callable[[Any], list[Symbol]]) -> Block:
        return trace.block_of(lambda: function(tree.with_symbols(start, trace.localised(carried))))

    def following(current: Any) -> list[Symbol]:
        returned = body(current)
        if returned is None:
            raise TypeError("a loop's body must return the next state")
        following = _symbols(trace, tree.map_leaves(_converted, current, returned))
        if len(following) != len(initial) or any(
            new.shape not in ((), old.shape) for old, new in zip(initial, following, strict=True)
        ):
            raise TypeError(f"a loop's state starts as {current!r:.80}, so its body cannot return {returned!r:.80}")
        return following

    test, step = block_of(lambda current: [_single(Mask(condition(current)).symbol_in(trace))]), block_of(following)
    ids = trace.ids(results), trace.ids(carried), trace.ids(initial)
    trace.append(Loop(*ids, test, step, int(limit), on_limit == "raise", trace.source()))
    return tree.with_symbols(start, results)


def for_each(
    stop: Any, body: Callable[[Int32, T], Any], state: T, *, start: Any = 0, until: Callable[[T], Any] | None = None
) -> T:
    """Runs `state = body(index, state)` for each index in `range(start, stop)`, or until `until(state)`."""

    def goes_on(carried: tuple[Int32, T]) -> Mask:
        index, state = carried
        return index < stop if until is None else (index < stop) & ~Mask(until(state))

    def step(carried: tuple[Int32, T]) -> tuple[Int32, T]:
        index, state = carried
        return compute(Int32, "add", index, Int32(1), mode=Mode(overflow="wrap")), body(index, state)

    return loop(goes_on, step, (Int32(start), state), limit=MAX, on_limit="stop")[1]


def sum_over(count: Int32, term: Callable[[Int32], T], zero: T) -> T:
    """Returns the sum of `term(index)` for each index below `count`, which is at most 2^16. Use it in a kernel.

    Negative terms count as 0 and the sum saturates, so an engine may add them in any order.
    """

    def add_term(index: Int32, total: T) -> T:
        return tree.map_leaves(
            lambda a, b: a if a is None else add(a, maximum(b, 0), overflow="saturate"), total, term(index)
        )

    total, trace = (
        for_each(
            Int32(count).within(0, 2**16),
            add_term,
            tree.with_values(zero, (each.adopt(0) for each in tree.values_in(zero))),
        ),
        active_trace(),
    )
    assert trace
    trace.mark_sum()
    return total


def _single(mask: Symbol) -> Symbol:
    if mask.shape:
        raise TypeError(
            "a branch or a loop cannot test a whole array; work on its elements, in tabulate(shape, function)"
        )
    return mask


def _fresh(trace: Trace, model: Any, shapes: Iterable[Shape]) -> list[Symbol]:
    symbols = trace.fresh(value.TYPE for value in tree.values_in(model))
    return [each._replace(shape=shape) if shape else each for each, shape in zip(symbols, shapes, strict=True)]


def _symbols(trace: Trace, values: Any) -> list[Symbol]:
    return [value.symbol_in(trace) for value in tree.values_in(values)]


def _same_type(a: Any, b: Any) -> tuple[Value, Value]:
    if isinstance(a, Fix) or isinstance(b, Fix):
        return alike(a, b)
    a, b = as_value(a), as_value(b)
    return (a, b) if type(a) is type(b) else alike(a, b)


def _first_of_same_type(a: Any, b: Any) -> Value | None:
    return None if a is None else _same_type(a, b)[0]


def _converted(like: Value | None, leaf: Any) -> Value | None:
    if like is None:
        return None
    if type(leaf) is type(like):
        return leaf
    if isinstance(like, Fix):
        return fix_operand(leaf)
    if isinstance(as_value(leaf), Fix):
        raise TypeError(f"this state starts as {type(like).__name__} but becomes a Fix; start it as Fix(0), not 0")
    return Mask(leaf) if isinstance(like, Mask) else Int32(leaf)
