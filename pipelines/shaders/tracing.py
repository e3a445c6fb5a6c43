"""From a shader's function to a graph that is sure to end, and gives the same picture in tiles of any size."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import replace
from itertools import islice
from numbers import Real
from typing import Any, cast

import numpy as np

from pipelines.geometry.sampling import sample_positions
from pipelines.limits import MAX_SHADER_OPERATIONS, MAX_SHADER_PASSES
from pipelines.shaders.mistakes import CappedLoop, ShaderError, explained, own_lines, watchdog
from pipelines.shaders.pixel import Pixel
from pipelines.shaders.settings import Settings
from pipelines.shading.spectrum import SampleSum
from vecfix import Fix, Int32, Vec3, clamp, for_each, kernels, maximum, tree
from vecfix.errors import Line
from vecfix.graph import Block, Branch, Graph, Loop, Node, Statement
from vecfix.kernels import Call
from vecfix.tracing import Trace, active_trace
from vecfix.value import Value

_ANY_PIXEL = (Int32(0), Int32(0)), (Int32(1), Int32(1)), (Fix(0), Fix(0))  # stand-ins for the arguments of `Pixel.at`
_MOST_CHANNELS = 4
FRAME_SLOT, TIME_SLOT, STATE_SLOT = 4, 5, 6


def trace_shader(
    function: Callable[..., Any], settings: Settings, state: Any = None
) -> tuple[Graph, tuple[np.ndarray, ...]]:
    """Returns the graph, and the tables that are its inputs after the pixel, size, frame, time and any state."""
    definition = definition_of(function)

    def light(place: Any, size: Any, clock: Any, *state: Any) -> Any:
        def at(sample: tuple[Fix, Fix] | None) -> Any:
            colour, alpha = split_alpha(function(Pixel.at(place, size, clock, settings.pixel_size, sample), *state))
            colour = as_light(colour, definition)
            if not settings.transparent:
                return colour
            # Samples are averaged premultiplied, so that a clear one adds no colour.
            return (colour, Fix(alpha)) if sample is None else (colour * clamp(Fix(alpha)), clamp(Fix(alpha)))

        return at(None) if settings.samples == 1 else _mean(at, settings.samples)

    if state is None:
        call = traced(light, _ANY_PIXEL, function, "shade(pixel)", settings)
    else:
        call = traced(light, (*_ANY_PIXEL, state), function, "shade(pixel, state)", settings)
    return call.graph, tuple(call.inputs[STATE_SLOT + len(tree.values_in(state)) :])


def traced(
    body: Callable[..., Any], arguments: tuple[Any, ...], function: Callable[..., Any], form: str, settings: Settings
) -> Call:
    """Traces `body`, which calls the user's `function` as `form` shows. Raises `ShaderError`."""
    with explained(definition := definition_of(function)):
        _check_signature(function, form, definition)

    def with_whole_arrays(*stand_ins: Any) -> Any:
        trace = cast(Trace, active_trace())
        symbols = (value.symbol_in(trace) for value in tree.values_in(stand_ins))
        whole = [trace.array(each) if trace.inputs[cast(int, each.slot)].ndim else each for each in symbols]
        return body(*tree.with_symbols(stand_ins, whole))

    return traced_within_limits(with_whole_arrays, arguments, function, settings.overflow == "saturate")


def traced_within_limits(
    body: Callable[..., Any], arguments: tuple[Any, ...], function: Callable[..., Any], saturates: bool = False
) -> Call:
    """Traces `body` to a graph of bounded size and loops. Any mistake is put down to the user's `function`."""
    definition = definition_of(function)

    def limited(*stand_ins: Any) -> Any:
        trace = cast(Trace, active_trace())
        trace.max_operations, trace.saturates = MAX_SHADER_OPERATIONS, saturates
        return body(*stand_ins)

    with explained(definition), watchdog():
        call = kernels.trace(limited, *arguments)
    _check_arrays(call.graph, call.inputs, definition)
    return call._replace(graph=Graph(_capped(call.graph.body), call.graph.types))


def definition_of(function: Callable[..., Any]) -> list[Line]:
    code = getattr(inspect.unwrap(function), "__code__", None)
    return [Line(code.co_filename, code.co_firstlineno)] if code else []


def _check_signature(function: Callable[..., Any], form: str, definition: list[Line]) -> None:
    try:
        inspect.signature(function).bind(*form.split(","))
    except TypeError as error:
        cause = f"a shader takes one argument, or two if it has STATE and update; write def {form}:"
        if "," in form:
            cause = f"in a shader with STATE and update, this takes two arguments; write def {form}:"
        raise ShaderError.at(definition, cause) from error


def _mean(light_at: Callable[[tuple[Fix, Fix]], Any], samples: int) -> Any:
    """Returns the mean light of the samples, with negative light counted as none."""
    positions, light = sample_positions(samples), None

    def add_sample(index: Int32, total: SampleSum) -> SampleSum:
        nonlocal light
        light = light_at(positions[index])
        channels = [maximum(channel, 0) for channel in tree.values_in(light)]
        return total.plus(cast(Any, channels + [Fix(0)] * (_MOST_CHANNELS - len(channels))))

    # How many channels there are is known only inside the loop. Tracing drops those that go unused.
    total = for_each(samples, add_sample, SampleSum.empty(cast(Any, [Fix(0)] * _MOST_CHANNELS)))
    return tree.with_values(light, tree.values_in(total.mean(Int32(samples))))


def split_alpha(result: Any) -> tuple[Any, Any]:
    """Splits `(colour, alpha)`, or any four values. Other results are opaque."""
    if isinstance(result, np.ndarray):
        result = result.tolist()
    if isinstance(result, tuple | list) and len(result) == 2 and _is_level(result[1]):
        return result[0], result[1]
    if isinstance(result, Iterable) and not isinstance(result, Value | bytes | Set | Mapping):
        parts = tuple(islice(result, 5))
        if [*map(_is_level, parts)] == [True] * 4:
            return parts[:3], parts[3]
    return result, 1


def as_light(result: Any, definition: list[Line]) -> Fix | Vec3:
    if isinstance(result, np.ndarray):
        result = result.tolist()
    if _is_level(result):
        return Fix(result)
    if isinstance(result, Vec3 | tuple | list) and [*map(_is_level, result)] == [True] * 3:
        return Vec3(*result)
    advice = "return light, as a Fix, Vec3, Mask, number or (red, green, blue), with or without alpha after it"
    found = "None: is a `return` missing? It must" if result is None else f"{result!r:.60}, but it must"
    raise ShaderError.at(definition, f"this function returned {found} {advice}")


def _is_level(thing: Any) -> bool:
    return isinstance(thing, Value | Real | np.bool_)


def _check_arrays(graph: Graph, inputs: list[np.ndarray], definition: list[Line]) -> None:
    """Refuses an array in arithmetic, which would be broadcast against each tile."""
    for node in graph.body.statements:
        if isinstance(node, Node) and node.op == "input" and (shape := inputs[node.mode.slot].shape):
            users = (user for user in graph.body.walk() if isinstance(user, Node) and node.id in user.args)
            raise ShaderError.at(
                own_lines(next(users, node).source.lines) or definition,
                f"an array of shape {shape} is used as one pixel's value; write Vec3(r, g, b) for a colour, "
                "and table[i] or table[row, column] to look something up",
            )


def _capped(block: Block) -> Block:
    return Block(tuple(map(_capped_statement, block.statements)), block.yields)


def _capped_statement(statement: Statement) -> Statement:
    if isinstance(statement, Branch):
        return replace(statement, body=_capped(statement.body))
    if isinstance(statement, Loop):
        loop = replace(statement, condition=_capped(statement.condition), body=_capped(statement.body))
        if loop.is_tabulation:  # It is sure to end.
            return loop
        if loop.limit > MAX_SHADER_PASSES or (loop.limit == MAX_SHADER_PASSES and loop.may_fault):
            return replace(loop, limit=MAX_SHADER_PASSES, may_fault=True, source=CappedLoop(*loop.source))
        return loop
    return statement
