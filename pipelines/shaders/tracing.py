"""From a shader's function to a graph that is sure to end, and gives the same picture in tiles of any size."""

import inspect
from collections.abc import Callable, Iterable, Mapping, Set
from dataclasses import replace
from itertools import islice
from numbers import Real
from typing import Any, cast

import numpy as np

from pipelines.limits import MAX_SHADER_OPERATIONS, MAX_SHADER_PASSES
from pipelines.shaders.mistakes import ShaderError, explained, own_lines
from pipelines.shaders.pixel import Pixel
from pipelines.shaders.watchdog import watchdog
from vecfix import Fix, Int32, Vec3, kernels
from vecfix.errors import Line, Source
from vecfix.graph import Block, Branch, Graph, Loop, Node, Statement
from vecfix.tracing import Trace, active_trace
from vecfix.value import Value

_ARGUMENTS = Int32(0), Int32(0), Int32(1), Int32(1), Fix(0), Fix(0)  # stand-ins for those of `Pixel.at`


class CappedLoop(Source):
    """The source of a loop that has the limit of every shader. Raising its own would not cure its fault."""


def trace_shader(function: Callable[[Pixel], Any], has_alpha: bool = False) -> tuple[Graph, tuple[np.ndarray, ...]]:
    """The graph, whose first inputs are the arguments of `Pixel.at`, and the tables that are the rest."""
    code = getattr(inspect.unwrap(function), "__code__", None)
    definition = [Line(code.co_filename, code.co_firstlineno)] if code else []

    def light(*arguments: Any) -> Any:
        cast(Trace, active_trace()).max_operations = MAX_SHADER_OPERATIONS
        colour, alpha = _split_alpha(function(Pixel.at(*arguments)))
        return (_as_light(colour, definition), Fix(alpha)) if has_alpha else _as_light(colour, definition)

    with explained(definition), watchdog():
        _check_signature(function, definition)
        graph, inputs, _ = kernels.trace(light, *_ARGUMENTS)
    _check_arrays(graph, inputs, definition)
    return Graph(_bounded(graph.body), graph.types), tuple(inputs[len(_ARGUMENTS) :])


def _check_signature(function: Callable[..., Any], definition: list[Line]) -> None:
    try:
        inspect.signature(function).bind("pixel")
    except TypeError as error:
        raise ShaderError.at(definition, "a shader takes one argument; write def shade(pixel):") from error


def _split_alpha(result: Any) -> tuple[Any, Any]:
    """From `(colour, alpha)`, or any four values. Other results are opaque."""
    if isinstance(result, np.ndarray):
        result = result.tolist()
    if isinstance(result, tuple | list) and len(result) == 2 and _is_level(result[1]):
        return result[0], result[1]
    if isinstance(result, Iterable) and not isinstance(result, Value | bytes | Set | Mapping):
        parts = tuple(islice(result, 5))
        if [*map(_is_level, parts)] == [True] * 4:
            return parts[:3], parts[3]
    return result, 1


def _as_light(result: Any, definition: list[Line]) -> Fix | Vec3:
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
    """An array in arithmetic would be broadcast against each tile."""
    for node in graph.body.statements:
        if isinstance(node, Node) and node.op == "input" and (shape := inputs[node.mode.slot].shape):
            users = (user for user in graph.body.walk() if isinstance(user, Node) and node.id in user.args)
            raise ShaderError.at(
                own_lines(next(users, node).source.lines) or definition,
                f"an array of shape {shape} is used as one pixel's value; write Vec3(r, g, b) for a colour, "
                "and table[i] or table[row, column] to look something up",
            )


def _bounded(block: Block) -> Block:
    return Block(tuple(map(_bounded_statement, block.statements)), block.yields)


def _bounded_statement(statement: Statement) -> Statement:
    if isinstance(statement, Branch):
        return replace(statement, body=_bounded(statement.body))
    if isinstance(statement, Loop):
        loop = replace(statement, condition=_bounded(statement.condition), body=_bounded(statement.body))
        if loop.limit > MAX_SHADER_PASSES or (loop.limit == MAX_SHADER_PASSES and loop.may_fault):
            return replace(loop, limit=MAX_SHADER_PASSES, may_fault=True, source=CappedLoop(*loop.source))
        return loop
    return statement
