"""Works out which of a traced graph's values are `Fix`, `Int32` or `Mask`, for showing them. A graph holds only bits.

A value that no operation gives away, such as a table's cell that is only passed on, is left out.
"""

from collections.abc import Iterator, Mapping
from typing import Literal

from vecfix.graph.statements import Branch, Graph, Ids, Loop, Node
from vecfix.primitives import FRACTION_BITS, ONE

Kind = Literal["Fix", "Int32", "Mask"]

# Functions whose steps, the last included, work on bits: only their name tells what they give.
_GIVE_FIX = frozenset(
    {"sin", "cos", "tan", "atan2", "exp", "log", "pow", "random", "floor", "ceil", "fract", "smoothstep", "length"}
)
_GIVE_INT32 = frozenset({"to_int", "isqrt", "bit_length", "random_bits"})
_FACTORS_ARE_FIX = frozenset({"mul", "dot", "cross"})


def kinds_of(graph: Graph, inputs: Mapping[int, Kind]) -> dict[int, Kind]:
    """`inputs` gives the kinds that are known, by slot."""
    statements = list(graph.body.walk())
    nodes = [node for node in statements if isinstance(node, Node)]
    constants = {node.id: node.mode.number for node in nodes if node.op == "const"}
    kinds = {node.id: kind for node in nodes if (kind := _own_kind(node, inputs, constants))}
    for node in nodes:
        if node.op == "scale" and node.mode.number == FRACTION_BITS and node.source.operation in _FACTORS_ARE_FIX:
            kinds.update((arg, "Fix") for arg in node.args if arg not in kinds)
        elif node.op == "index" or (node.op == "shift_left" and kinds.get(node.id) == "Fix"):
            kinds.setdefault(node.args[0], "Int32")
    families = [family for statement in statements for family in _alike(statement)]
    quotients = (node.args for node in nodes if node.op == "divide" and node.source.operation == "div")
    families += [(dividend, divisor) for dividend, scale, divisor in quotients if constants.get(scale) == ONE]
    whole_products = [node for node in nodes if node.op == "scale" and node.source.operation == "mul"]
    known = -1
    while known < len(kinds):
        known = len(kinds)
        for family in families:
            if len(found := {kinds[value] for value in family if value in kinds}) == 1:
                kinds.update(dict.fromkeys(family, found.pop()))
        for node in whole_products:  # a constant beside a Fix is a Fix, so one here is whole or its partner is
            factors = {kinds.get(arg) for arg in node.args}
            if "Fix" in factors or factors == {"Int32"}:
                kinds.setdefault(node.id, "Fix" if "Fix" in factors else "Int32")
    return kinds


def _own_kind(node: Node, inputs: Mapping[int, Kind], constants: Mapping[int, int]) -> Kind | None:
    function = node.source.operation
    if node.op in ("less", "equal"):
        return "Mask"
    if node.op == "input":
        return inputs.get(node.mode.number)
    if node.op == "const":
        return None
    if function in _GIVE_INT32 or node.op in ("count", "index"):
        return "Int32"
    if function in _GIVE_FIX or node.op == "root" or (node.op == "scale" and node.mode.number):
        return "Fix"
    if node.op == "divide":
        return "Int32" if function in ("floordiv", "mod") else "Fix"
    if node.op == "shift_left" and function != "lshift":
        return "Fix"  # an Int32 converted
    if node.op == "and" and constants.get(node.args[1], -1) != -1 and constants[node.args[1]]:
        return "Int32"
    return None


def _alike(statement: Node | Branch | Loop) -> Iterator[Ids]:
    """Groups of values that have one kind."""
    if isinstance(statement, Branch):
        yield from zip(statement.results, statement.body.yields, statement.otherwise, strict=True)
    elif isinstance(statement, Loop):
        yield from zip(statement.results, statement.state, statement.initial, statement.body.yields, strict=True)
    elif statement.source.operation in _GIVE_FIX | _GIVE_INT32:
        return
    elif statement.op in ("add", "sub", "min", "max", "abs", "within", "and", "or", "xor"):
        yield statement.id, *statement.args
    elif statement.op in ("less", "equal"):
        yield statement.args
    elif statement.op == "select":
        yield statement.id, *statement.args[1:]
    elif statement.op in ("shift_left", "shift_right") and statement.source.operation in ("lshift", "rshift"):
        yield statement.id, statement.args[0]
