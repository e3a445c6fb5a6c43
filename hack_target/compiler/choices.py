"""Does arithmetic on a choice among constants while compiling: `where(m, 2, 5) * 3` becomes `where(m, 6, 15)`.

A picture of a few flat shades then chooses its dither's level at once, and does no arithmetic on light.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple, cast

from vecfix.errors import Source
from vecfix.graph.fold import Folder
from vecfix.graph.ranges import MASK, Range
from vecfix.graph.statements import Ids
from vecfix.primitives import FRACTION_BITS, ONE, OPERATIONS, Fault, Mode, evaluate

_MOST_MASKS = 6
_BIT_TO_FIX = [Range(0, 1), Range(FRACTION_BITS, FRACTION_BITS)]  # the operands of such a shift


class Choice(NamedTuple):
    """A decision tree has masks at its forks, and numbers as its leaves."""

    mask: int
    then: "Choice | int"
    otherwise: "Choice | int"


class ChoiceFolder(Folder):
    def __init__(self) -> None:
        super().__init__()
        self._choices: dict[int, Choice] = {}  # by value

    def _chosen(self, op: str, args: Ids, mode: Mode, source: Source) -> int | None:
        """Returns the operation as a choice, if one operand's masks decide all of its operands."""
        if self._choices.keys().isdisjoint(args) or not OPERATIONS[op].meaning:
            if op == "shift_left" and [self.ranges[arg] for arg in args] == _BIT_TO_FIX:
                is_zero = self._node("equal", (args[0], self._constant(0)), Mode(), source)
                return self._emitted(Choice(is_zero, 0, ONE), source)
            return None
        trees = [tree for tree in map(self._tree, args) if tree is not None]
        widest = max((self._choices[arg] for arg in args if arg in self._choices), key=lambda tree: len(_masks(tree)))
        if len(trees) == len(args) and all(_masks(tree) <= _masks(widest) for tree in trees):
            with suppress(Fault):
                return self._emitted(_applied(op, mode, [widest, *trees]), source)
        return None

    def _note_choice(self, op: str, args: Ids, made: int, result: int) -> None:
        """Notes a value that is a choice. One from before the id `made` may outlive these masks."""
        sides = [self._choices.get(arg, self.ranges[arg].constant) for arg in args]
        is_of_mask = op == "and" and self.ranges[args[0]] == MASK and args[0] not in self._states
        if is_of_mask and isinstance(sides[1], int) and sides[1] > 0:
            op, sides = "select", [*sides, 0]
        if op == "select" and result >= made and sides[1] is not None and sides[2] is not None:
            choice = Choice(args[0], sides[1], sides[2])
            if len(_masks(choice)) <= _MOST_MASKS and self.ranges[result].constant is None:
                self._choices[result] = choice

    def _tree(self, value: int) -> Choice | int | None:
        bounds = self.ranges[value]
        return self._choices.get(value, Choice(value, -1, 0) if bounds == MASK else bounds.constant)

    def _emitted(self, tree: Choice | int, source: Source) -> int:
        if isinstance(tree, int):
            return self._constant(tree)
        sides = self._emitted(tree.then, source), self._emitted(tree.otherwise, source)
        return self._node("select", (tree.mask, *sides), Mode(), source)


def _masks(tree: Choice | int) -> set[int]:
    return set() if isinstance(tree, int) else {tree.mask, *_masks(tree.then), *_masks(tree.otherwise)}


def _given(tree: Choice | int, mask: int, is_set: bool) -> Choice | int:
    """Returns the tree for where a mask is known."""
    if isinstance(tree, int):
        return tree
    if tree.mask == mask:
        return _given(tree.then if is_set else tree.otherwise, mask, is_set)
    return Choice(tree.mask, _given(tree.then, mask, is_set), _given(tree.otherwise, mask, is_set))


def _applied(op: str, mode: Mode, trees: Sequence[Choice | int]) -> Choice | int:
    """Returns the tree of an operation on all but the first of these, which only orders the forks. Raises `Fault`."""
    if (fork := next((tree for tree in trees if isinstance(tree, Choice)), None)) is None:
        return evaluate(op, mode, cast(list[int], trees[1:]))
    then, otherwise = (_applied(op, mode, [_given(tree, fork.mask, side) for tree in trees]) for side in (True, False))
    return then if then == otherwise else Choice(fork.mask, then, otherwise)
