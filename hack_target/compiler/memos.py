"""Memoisation: finds the wide operations whose operands tend to stay the same from one pixel to the next.

Neighbouring pixels mostly read the same row of a table, so whatever follows from table cells alone seldom changes.
Such an operation keeps its last operands and result, and is skipped while they hold. A wrong guess only costs time.
"""

from collections.abc import Set

from hack_target.compiler.flow import IfElse, Region
from vecfix.graph.ranges import Ranges
from vecfix.graph.statements import Node
from vecfix.primitives import WIDE


def worth_memoising(region: Region, ranges: Ranges, mutable: Set[int]) -> set[int]:
    """The ids of those operations. In a loop, the operands would change with each pass."""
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
