"""Turns a boolean's tree into a branching program, as a compiler does with `and` and `or`.

Each step tests one operand and jumps forward, so a kernel evaluates any tree with no stack. This is Rossignac's Blist.
"""

from typing import NamedTuple

from pipelines.geometry.boolean_tables import INSIDE, OUTSIDE
from pipelines.world.booleans import Boolean, Operand, Tree
from pipelines.world.bounds import Bounds

_FAN_OUT = 6  # a union of more is split into runs, which each get a bounding sphere
_WORTH_BOUNDING = 3  # operands
_NONE_SETTLED = 1 << 28


class Exit(NamedTuple):
    """This is a `Jump` in Python's numbers."""

    target: int
    settled: int


class Test(NamedTuple):
    """This is a `Step` in Python's numbers."""

    bounds: Bounds
    operand: int
    is_subtracted: bool
    if_inside: Exit
    if_outside: Exit


def program_of(tree: Tree, first_step: int, first_operand: int) -> list[Test]:
    """Steps and operands are numbered on from those of the booleans before it."""
    tests: list[Test] = []  # last first, so that a jump's target is known: its place from the end

    def emit(tree: Tree, first: int, is_subtracted: bool, if_inside: Exit, if_outside: Exit, is_bounded: bool) -> None:
        if isinstance(tree, Operand):
            tests.append(Test(tree.bounds(), first, is_subtracted, if_inside, if_outside))
            return
        children = _children(tree)
        sizes = [len(child.operands) for child in children]
        start = first + sum(sizes)
        for place in reversed(range(len(children))):
            start -= sizes[place]
            inside, outside = if_inside, if_outside
            if place < len(children) - 1:
                onward = Exit(len(tests) - 1, start)
                inside, outside = (inside, onward) if tree.operation == "union" else (onward, outside)
            is_cutter = tree.operation == "difference" and place > 0
            inside, outside = (outside, inside) if is_cutter else (inside, outside)
            emit(children[place], start, is_subtracted != is_cutter, inside, outside, len(children) == 1)
        if not is_bounded and sum(sizes) >= _WORTH_BOUNDING and not tree.bounds().is_endless:
            tests.append(Test(tree.bounds(), -1, is_subtracted, Exit(len(tests) - 1, _NONE_SETTLED), if_outside))

    def forward(exit: Exit) -> Exit:
        return exit if exit.target >= OUTSIDE else exit._replace(target=first_step + len(tests) - 1 - exit.target)

    emit(tree, first_operand, False, Exit(INSIDE, first_operand), Exit(OUTSIDE, first_operand), is_bounded=True)
    return [each._replace(if_inside=forward(each.if_inside), if_outside=forward(each.if_outside)) for each in tests][
        ::-1
    ]


def _children(node: Boolean) -> tuple[Tree, ...]:
    """Keeps their order, but regroups them so that a ray can pass many by at once."""
    children = node.children
    if node.operation == "difference" and len(children) > 2:
        return children[0], Boolean("union", children[1:])
    if node.operation == "union" and len(children) > _FAN_OUT:
        length = max(-(-len(children) // _FAN_OUT), _WORTH_BOUNDING)
        return tuple(Boolean("union", children[start : start + length]) for start in range(0, len(children), length))
    return children
