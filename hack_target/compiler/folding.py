"""Folds each of a program's graphs for the values that it is given: the pixel's, its routines' and the update's."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import replace
from itertools import chain
from typing import NamedTuple

from hack_target.compiler.in_place import in_place
from hack_target.compiler.program import ScreenProgram, varying_inputs
from hack_target.compiler.specialise import Specialiser
from vecfix.graph.fold import Folded
from vecfix.graph.ranges import ANY, Range
from vecfix.graph.statements import Block, Graph, Ids, Node

_LIMITS = [0, *(1 << bits for bits in (8, 15, 16, 20, 27, 31))]
_MOST_ROUNDS = 32


class Callee(NamedTuple):
    """Holds an outlined routine, folded for the ranges of the arguments at all of its calls."""

    folded: Folded
    arguments: Sequence[Range]


class FoldedProgram(NamedTuple):
    program: ScreenProgram
    pixel: Block
    folder: Specialiser  # which made `pixel`, and knows its values
    callees: Mapping[int, Callee]
    update: Folded | None
    unrolled: Counter[Ids]  # as a `Specialiser` counts them, in all of the graphs


def folded_program(program: ScreenProgram, routines: Sequence[Graph], rolled: Set[Ids]) -> FoldedProgram:
    """Folds the program and its outlined `routines`. The loops in `rolled` are not unrolled."""
    unrolled, callers, callees = Counter[Ids](), list[Folded](), dict[int, Callee]()

    def fold(graph: Graph, arguments: Sequence[Range] = ()) -> tuple[Folded, Specialiser]:
        varying = varying_inputs(program) | {~place: bounds for place, bounds in enumerate(arguments)}
        specialiser = Specialiser(program.inputs, varying, rolled)
        callers.append(specialiser.fold(graph))
        unrolled.update(specialiser.unrolled)
        return callers[-1], specialiser

    main, folder = fold(program.graph)
    for number, routine in reversed(list(enumerate(routines))):  # a routine calls only earlier ones
        passed = [
            [ranges[arg] for arg in each.args]
            for body, ranges in callers
            for each in body.walk()
            if isinstance(each, Node) and each.op == "call" and each.mode.slot == number
        ]
        if passed:
            arguments = [Range.spanning(*chain(*bounds)) for bounds in zip(*passed, strict=True)]
            callees[number] = Callee(fold(routine, arguments)[0], arguments)
    update = in_place(fold(program.animation.update)[0]) if program.animation else None
    return FoldedProgram(program, main.body, folder, callees, update, unrolled)


def with_state_bounds(program: ScreenProgram) -> ScreenProgram:
    """Bounds the state: it widens the bounds until an update keeps within them, and then narrows them once."""
    if not (animation := program.animation):
        return program
    first = [Range(int(program.inputs[slot].min()), int(program.inputs[slot].max())) for slot in animation.state]

    def assuming(bounds: list[Range]) -> ScreenProgram:
        return replace(program, bounds={**program.bounds, **dict(zip(animation.state, bounds, strict=True))})

    bounds = first
    for _ in range(_MOST_ROUNDS):
        body, ranges = Specialiser(program.inputs, varying_inputs(assuming(bounds)), set()).fold(animation.update)
        reached = [Range.spanning(*start, *ranges[result]) for start, result in zip(first, body.yields, strict=True)]
        if all(new.inside(*old) for old, new in zip(bounds, reached, strict=True)):
            return assuming(reached)
        bounds = list(map(_widened, bounds, reached))
    return assuming([ANY] * len(first))


def _widened(old: Range, new: Range) -> Range:
    low = old.low if new.low >= old.low else next(-limit for limit in _LIMITS if -limit <= new.low)
    return Range(low, old.high if new.high <= old.high else next(limit - 1 for limit in _LIMITS if limit > new.high))
