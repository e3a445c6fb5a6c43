"""Turns a product that is linear in a loop's counter into a running sum, exact modulo 2^32."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from hack_target.compiler.hoisting import tidied
from hack_target.compiler.tabulation import Series
from vecfix.graph.prune import prune
from vecfix.graph.ranges import Range
from vecfix.graph.simplify import Simplifier
from vecfix.graph.statements import Block, Ids, Node, Values
from vecfix.primitives import MAX, MIN, Mode, products


class Reduced(NamedTuple):
    """`entry` runs before the first pass, and yields each variable's first value and its step."""

    entry: Block
    body: Block
    steps: dict[int, int]  # by variable


class _StepEmitter(Simplifier):
    """Code generation expects folded operations, and most steps are constants."""

    def __init__(self, ranges: Values[Range]) -> None:
        super().__init__()
        self.ranges, self.statements = ranges, self._statements

    def step_of(self, node: Node, operands: Ids) -> int:
        return self._node(node.op, operands, Mode(signs=node.mode.signs, overflow="wrap"), node.source)


def reduced(
    body: Block, slot: int, series: Mapping[int, Series], is_invariant: Callable[[int], bool], ranges: Values[Range]
) -> Reduced:
    """Returns the loop's body with running sums for its linear products. Its counter is the input in `slot`."""
    steps: dict[int, int] = {}  # of each linear value
    multiples: set[int] = set()  # those that take a product
    emitter, zero = _StepEmitter(ranges), ranges.new(Range(0, 0))
    for value, each in series.items():
        if each.slot == slot and (step := each.step) is not None and MIN <= step <= MAX:
            steps[value] = ranges.new(Range(step, step))

    def step_operands(node: Node) -> Ids | None:
        """Returns the operands that give a linear operation's step in place of its result."""
        if node.may_fault or node.mode.overflow == "saturate" or steps.keys().isdisjoint(node.args):
            return None
        if not all(arg in steps or is_invariant(arg) for arg in node.args):
            return None
        if node.op in ("add", "sub"):
            return tuple(steps.get(arg, zero) for arg in node.args)
        if node.op == "shift_left" and node.args[1] not in steps:
            return steps[node.args[0]], node.args[1]
        terms = [(a, b) if a in steps else (b, a) for _, a, b in products(node.mode, node.args)]
        if node.op == "scale" and node.mode.shift == 0 and not any(b in steps for _, b in terms):
            return tuple(factor for a, b in terms for factor in (steps.get(a, zero), b))
        return None

    for node in body.statements:
        if isinstance(node, Node) and node.id not in steps and (operands := step_operands(node)):
            steps[node.id] = emitter.step_of(node, operands)
            if node.op == "scale" or not multiples.isdisjoint(node.args):
                multiples.add(node.id)
    rest = tidied((each for each in body.statements if multiples.isdisjoint(each.results)), body.yields)
    variables = {value: steps[value] for value in sorted(multiples & rest.reads)}
    entry_block = Block((*body.statements, *emitter.statements), (*variables, *variables.values()))
    return Reduced(prune(entry_block, keep_faults=False), rest, variables)
