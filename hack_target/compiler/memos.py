"""Finds the wide operations whose operands tend to stay the same from one pixel to the next.

Neighbouring pixels mostly read the same row of a table, so whatever follows from table cells alone seldom changes.
Such an operation keeps its last operands and result, and is skipped while they hold. A wrong guess only costs time.
"""

from collections.abc import Set

from hack_target.compiler.flow import IfElse, Region
from vecfix.graph.ranges import Ranges
from vecfix.graph.statements import Block, Node
from vecfix.primitives import WIDE


def worth_memoising(region: Region, ranges: Ranges, mutable: Set[int]) -> set[int]:
    """Returns the operations that should keep their last result. None is in a loop, whose operands keep changing."""
    stable: set[int] = set()
    chosen: set[int] = set()

    def is_stable(value: int) -> bool:
        return value in stable or ranges[value].constant is not None

    def search(region: Region) -> None:
        for step in region.steps:
            if isinstance(step, IfElse):
                search(step.then)
                search(step.otherwise)
                for result, *sides in zip(step.results, step.then.yields, step.otherwise.yields, strict=True):
                    if all(map(is_stable, sides)) or not stable.isdisjoint(sides):
                        stable.add(result)
            elif isinstance(step, Node) and step.args:
                is_cell = step.op == "gather" and step.mode.slot not in mutable
                if is_cell or (step.op != "gather" and all(map(is_stable, step.args))):
                    stable.add(step.id)
                    chosen.update([step.id] if step.op in WIDE else [])

    search(region)
    return chosen


def cut_at_keys(block: Block, invariant: Set[int], ranges: Ranges, passes: int) -> list[Block]:
    """Cuts a loop's body into parts. Each but the last yields keys: the only values that change and are read after it.

    While they stay the same, so does the result. They are a table's cells, or a coordinate that has lost its low bits.
    """

    def is_coarse(node: Node) -> bool:
        if node.op == "and":
            return (mask := ranges[node.args[1]].constant) is not None and mask % 2 == 0
        return node.op in ("shift_right", "stored_value") and ranges[node.id].high - ranges[node.id].low < passes

    statements, parts, start = block.statements, list[Block](), 0
    for stop, node in enumerate(statements, start=1):
        if not isinstance(node, Node) or not (node.op == "gather" or (not parts and is_coarse(node))):
            continue
        rest = Block(statements[stop:], block.yields)
        is_costly = any(isinstance(each, Node) and each.op in WIDE for each in rest.walk())
        keys = sorted(value for value in rest.reads - invariant if ranges[value].constant is None)
        cells = (each for each in statements[start:stop] if isinstance(each, Node) and each.op == "gather")
        if is_costly and node.id in keys and {node.id, *(each.id for each in cells)}.issuperset(keys):
            parts.append(Block(statements[start:stop], tuple(keys)))
            start = stop
    return [*parts, Block(statements[start:], block.yields)]
