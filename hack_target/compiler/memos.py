"""Finds the wide operations whose operands tend to stay the same from one pixel to the next.

Neighbouring pixels mostly read the same row of a table, so whatever follows from table cells alone seldom changes.
Such an operation keeps its last operands and result, and is skipped while they hold. A wrong guess only costs time.
"""

from collections.abc import Set

from hack_target.compiler.flow import Fork, Path
from vecfix.graph.ranges import Ranges
from vecfix.graph.statements import Node
from vecfix.primitives import WIDE


def worth_remembering(path: Path, ranges: Ranges, mutable: Set[int]) -> set[int]:
    """The ids of those operations. In a loop, the operands would change with each pass."""
    steady: set[int] = set()
    chosen: set[int] = set()

    def is_steady(value: int) -> bool:
        return value in steady or ranges[value].constant is not None

    def search(path: Path) -> None:
        for step in path.steps:
            if isinstance(step, Fork):
                search(step.then)
                search(step.otherwise)
                for result, *sides in zip(step.results, step.then.yields, step.otherwise.yields, strict=True):
                    if all(map(is_steady, sides)) or not steady.isdisjoint(sides):
                        steady.add(result)
            elif isinstance(step, Node) and step.args:
                is_cell = step.op == "gather" and step.mode.number not in mutable
                if is_cell or (step.op != "gather" and all(map(is_steady, step.args))):
                    steady.add(step.id)
                    chosen.update([step.id] if step.op in WIDE else [])

    search(path)
    return chosen
