"""Turns a boolean's tree into a branching program, as a compiler does with `and` and `or`.

Each step tests a union of operands and jumps forward, so a kernel evaluates any tree with no stack. This is Rossignac's
Blist. The operands of a step lie in a bounding volume hierarchy, in whatever order they were given.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from pipelines.geometry.boolean_tables import INSIDE, NO_OPERAND, OUTSIDE
from pipelines.world.booleans import Boolean, Operand, Tree
from pipelines.world.bounds import Bounds

_FAN_OUT = 4
_WORTH_BOUNDING = 3  # operands
_NONE_SETTLED = 1 << 28


class Exit(NamedTuple):
    """This is a `Jump` in Python's numbers."""

    target: int
    settled: int


class Volume(NamedTuple):
    """This is a `Node` in Python's numbers. Those under it follow it in a list."""

    bounds: Bounds
    operand: int
    descendants: int = 0


class Test(NamedTuple):
    """This is a `Step` in Python's numbers."""

    volumes: list[Volume]
    is_subtracted: bool
    if_inside: Exit
    if_outside: Exit


def program_of(tree: Tree, first_step: int, first_operand: int) -> list[Test]:
    """Steps and operands are numbered on from those of the booleans before it."""
    tests: list[Test] = []  # last first, so that a jump's target is known: its place from the end

    def emit(tree: Tree, first: int, is_subtracted: bool, if_inside: Exit, if_outside: Exit, is_bounded: bool) -> None:
        if isinstance(tree, Operand) or all(isinstance(each, Operand) for each in _members(tree)):
            leaves = [Volume(each.bounds(), number) for number, each in enumerate(tree.operands, first)]
            tests.append(Test(_hierarchy(leaves), is_subtracted, if_inside, if_outside))
            return
        children = _children(tree)
        start = first + len(tree.operands)
        for place in reversed(range(len(children))):
            start -= len(children[place].operands)
            inside, outside = if_inside, if_outside
            if place < len(children) - 1:
                onward = Exit(len(tests) - 1, start)
                inside, outside = (inside, onward) if tree.operation == "union" else (onward, outside)
            is_cutter = tree.operation == "difference" and place > 0
            inside, outside = (outside, inside) if is_cutter else (inside, outside)
            emit(children[place], start, is_subtracted != is_cutter, inside, outside, len(children) == 1)
        if not is_bounded and len(tree.operands) >= _WORTH_BOUNDING:
            leaves = [Volume(_bounds(each), NO_OPERAND) for each in _members(tree)]
            if not any(leaf.bounds.is_endless for leaf in leaves):
                tests.append(Test(_hierarchy(leaves), is_subtracted, Exit(len(tests) - 1, _NONE_SETTLED), if_outside))

    def forward(exit: Exit) -> Exit:
        return exit if exit.target >= OUTSIDE else exit._replace(target=first_step + len(tests) - 1 - exit.target)

    emit(tree, first_operand, False, Exit(INSIDE, first_operand), Exit(OUTSIDE, first_operand), is_bounded=True)
    return [each._replace(if_inside=forward(each.if_inside), if_outside=forward(each.if_outside)) for each in tests][
        ::-1
    ]


def _bounds(tree: Tree) -> Bounds:
    """Holds all of the operands that its steps try first, whose flush faces may be the ones that show."""
    if isinstance(tree, Operand):
        return tree.bounds()
    if tree.operation == "union":
        return Bounds.union([_bounds(child) for child in tree.children])
    first = _bounds(tree.children[0])
    return tree.bounds() if first.is_endless else first


def _members(tree: Tree) -> Iterator[Tree]:
    """Yields what a tree is the union of, through any unions inside it."""
    if isinstance(tree, Boolean) and (tree.operation == "union" or len(tree.children) == 1):
        for child in tree.children:
            yield from _members(child)
    else:
        yield tree


def _children(node: Boolean) -> Sequence[Tree]:
    """Keeps their order, but regroups them so that a ray can pass many by at once."""
    if node.operation == "difference" and len(node.children) > 2:
        return node.children[0], Boolean("union", node.children[1:])
    if node.operation != "union":
        return node.children
    members: list[Tree] = []
    for are_operands, run in groupby(_members(node), lambda each: isinstance(each, Operand)):
        trees = tuple(run)
        members += [Boolean("union", trees)] if are_operands else trees
    if len(members) <= _FAN_OUT:
        return members
    length = -(-len(members) // _FAN_OUT)
    return [Boolean("union", tuple(members[start : start + length])) for start in range(0, len(members), length)]


def _hierarchy(leaves: list[Volume]) -> list[Volume]:
    """Lists it depth first, without its root. Siblings are in the order of their first operands."""
    if len(leaves) <= _FAN_OUT:
        return sorted(leaves, key=lambda leaf: leaf.operand)
    subtrees = []
    for part in (quarter for half in _halves(leaves) for quarter in _halves(half)):
        below, bounds = _hierarchy(part), Bounds.union([leaf.bounds for leaf in part])
        subtrees.append([Volume(bounds, below[0].operand, len(below)), *below] if part[1:] else below)
    return [volume for subtree in sorted(subtrees, key=lambda subtree: subtree[0].operand) for volume in subtree]


def _halves(leaves: list[Volume]) -> tuple[list[Volume], list[Volume]]:
    """Splits them at the median, along the axis on which their centres spread the most."""
    spreads = [max(each) - min(each) for each in zip(*(leaf.bounds.center for leaf in leaves), strict=True)]
    axis = spreads.index(max(spreads))
    ordered = sorted(leaves, key=lambda leaf: leaf.bounds.center[axis])
    return ordered[: len(ordered) // 2], ordered[len(ordered) // 2 :]
