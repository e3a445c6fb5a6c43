"""Turns masks into control flow, for a machine that has jumps and only one lane.

Branches, selects, minima and maxima all become if-else statements. A mask that is used once, as a condition, is never
stored: its comparisons become the jumps themselves.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from typing import NamedTuple

from vecfix.errors import Source
from vecfix.graph.prune import may_fault
from vecfix.graph.ranges import MASK, Range
from vecfix.graph.statements import Block, Branch, Ids, Loop, Node, Statement, Values
from vecfix.lazy import cached_property

_DEEPEST_TEST = 16  # a longer chain of masks is stored along the way


class Condition(NamedTuple):
    """A test is `less`, `equal` or `set` of values, or `not`, `and` or `or` of other tests."""

    op: str
    values: Ids = ()
    parts: tuple["Condition", ...] = ()

    @property
    def reads(self) -> frozenset[int]:
        return frozenset(self.values).union(*(part.reads for part in self.parts))


@dataclass(frozen=True)
class Region:
    """Holds a block of structured code, and the values that it yields."""

    steps: tuple["Step", ...]
    yields: Ids

    @cached_property
    def reads(self) -> frozenset[int]:
        used = frozenset(self.yields).union(*(step.reads for step in self.steps))
        return used.difference(*(step.results for step in self.steps))


@dataclass(frozen=True)
class IfElse:
    results: Ids
    test: Condition
    then: Region
    otherwise: Region
    source: Source

    @cached_property
    def reads(self) -> frozenset[int]:
        return self.test.reads | self.then.reads | self.otherwise.reads


@dataclass(frozen=True)
class While:
    """`head` prepares the test, and yields what it reads."""

    results: Ids
    state: Ids
    initial: Ids
    head: Region
    test: Condition
    body: Region
    source: Source

    @cached_property
    def reads(self) -> frozenset[int]:
        return (self.head.reads | self.body.reads).difference(self.state).union(self.initial)


Step = Node | IfElse | While


def as_region(block: Block, ranges: Values[Range]) -> Region:
    return _Lowering(ranges).region(block)


class _Lowering:
    def __init__(self, ranges: Values[Range]) -> None:
        self._ranges = ranges
        self._constant_masks = ranges.new(Range(-1, -1)), ranges.new(Range(0, 0))

    def region(self, block: Block) -> Region:
        return self._lower(block, ends_in_test=False)[0]

    def _lower(self, block: Block, ends_in_test: bool) -> tuple[Region, Condition]:
        statements = self._with_if_else(block)
        uses = Counter(block.yields)
        for statement in statements:
            uses.update(_uses(statement))
        masks = {node.id: node for node in statements if self._is_logic(node) and isinstance(node, Node)}
        taken: set[int] = set()

        def test(value: int, depth: int = 0) -> Condition:
            if value not in masks or uses[value] > 1 or depth > _DEEPEST_TEST:
                return Condition("set", (value,))
            taken.add(value)
            return expanded(masks[value], depth + 1)

        def expanded(node: Node, depth: int = 0) -> Condition:
            if node.op in ("less", "equal"):
                return Condition(node.op, node.args)
            if node.op == "xor":
                return Condition("not", parts=(test(node.args[0], depth),))
            return Condition(node.op, parts=tuple(test(arg, depth) for arg in node.args))

        last = test(block.yields[0]) if ends_in_test else Condition("set")
        steps: list[Step] = []
        for statement in reversed(statements):  # so that a test takes in its masks before their own turn comes
            if isinstance(statement, IfElse):
                steps.append(replace(statement, test=test(statement.test.values[0])))
            elif isinstance(statement, While):
                steps.append(statement)
            elif statement.op in ("min", "max"):
                smaller = Condition("less", statement.args if statement.op == "min" else statement.args[::-1])
                steps.append(_choice(statement, smaller, *statement.args))
            elif statement.id not in masks:
                steps.append(statement)
            elif statement.id not in taken:
                whole = expanded(statement)
                is_bitwise = whole.parts and all(part.op == "set" for part in whole.parts)
                steps.append(statement if is_bitwise else _choice(statement, whole, *self._constant_masks))
        yields = tuple(sorted(last.reads)) if ends_in_test else block.yields
        return _sunk(Region(tuple(reversed(steps)), yields)), last

    def _is_logic(self, step: Step) -> bool:
        if not isinstance(step, Node) or step.op not in ("less", "equal", "and", "or", "xor"):
            return False
        if step.op == "xor" and self._ranges[step.args[1]].constant != -1:
            return False
        return step.op in ("less", "equal") or all(self._ranges[arg].inside(*MASK) for arg in step.args)

    def _with_if_else(self, block: Block) -> list[Step]:
        """Returns the steps, with one if-else for both sides of a branch, and one for a run of selects by one mask."""
        uses = Counter(block.yields)
        for statement in block.statements:
            uses.update(statement.reads)
        steps: list[Step] = []
        opposites: dict[int, int] = {}
        previous: Branch | None = None  # the last branch, while nothing since then may fault
        for statement in block.statements:
            step = alone = self._step(statement)
            if isinstance(step, Node) and step.op == "xor" and self._is_logic(step):
                opposites[step.id] = step.args[0]
            elif isinstance(statement, Branch) and previous and _is_else_of(statement, previous, opposites, uses):
                [first] = [each for each in steps if isinstance(each, IfElse) and each.results is previous.results]
                spent = statement.mask if uses[statement.mask] == 1 else None
                steps = [each for each in steps if each is not first and each.results != (spent,)]
                step = _both_sides(first, step)
            elif steps and _shares_test(step, steps[-1]):
                step = _side_by_side(steps.pop(), step)
            steps.append(step)
            if isinstance(statement, Branch) and statement.results and step is alone:
                previous = statement
            elif isinstance(statement, Branch) or step is not alone or may_fault(statement):
                previous = None
        return steps

    def _step(self, statement: Statement) -> Step:
        if isinstance(statement, Loop):
            head, test = self._lower(statement.condition, ends_in_test=True)
            body = self.region(statement.body)
            return While(statement.results, statement.state, statement.initial, head, test, body, statement.source)
        if isinstance(statement, Branch):
            sides = self.region(statement.body), Region((), statement.otherwise)
            return IfElse(statement.results, Condition("set", (statement.mask,)), *sides, statement.source)
        if statement.op == "select":
            return _choice(statement, Condition("set", statement.args[:1]), *statement.args[1:])
        return statement


def _sunk(region: Region) -> Region:
    """Moves an operation into the one side of an if-else that reads it, such as a side of a select."""
    readers: dict[int, set[tuple[int, int] | None]] = defaultdict(set)  # a step's place and side, or None
    sides: dict[tuple[int, int], list[Step]] = defaultdict(list)
    kept: list[tuple[int, Step]] = []
    for value in region.yields:
        readers[value].add(None)
    for place, step in reversed(list(enumerate(region.steps))):
        home = None
        if isinstance(step, Node) and step.args and not step.may_fault and len(readers[step.id]) == 1:
            [home] = readers[step.id]
        if home:
            sides[home].append(step)
        else:
            kept.append((place, step))
        for value in step.test.reads if isinstance(step, IfElse) else step.reads:
            readers[value].add(home)
        for number, side in enumerate((step.then, step.otherwise) if isinstance(step, IfElse) else ()):
            for value in side.reads:
                readers[value].add((place, number))

    def entered(place: int, step: Step) -> Step:
        if not isinstance(step, IfElse):
            return step
        then, otherwise = (
            Region((*reversed(sides[place, number]), *side.steps), side.yields)
            for number, side in enumerate((step.then, step.otherwise))
        )
        return replace(step, then=then, otherwise=otherwise)

    return Region(tuple(entered(*each) for each in reversed(kept)), region.yields)


def _uses(step: Step) -> list[int]:
    if isinstance(step, IfElse):
        return [*step.test.values, *step.then.reads, *step.otherwise.reads]
    return list(step.args if isinstance(step, Node) else step.reads)


def _choice(node: Node, test: Condition, a: int, b: int) -> IfElse:
    return IfElse(node.results, test, Region((), (a,)), Region((), (b,)), node.source)


def _is_else_of(second: Branch, first: Branch, opposites: dict[int, int], uses: Counter[int]) -> bool:
    """Returns whether `second` takes the other lanes, and nothing but its `otherwise` reads `first`."""
    only_handed_on = (uses[r] == (r in second.otherwise) and r not in second.body.reads for r in first.results)
    return opposites.get(second.mask) == first.mask and all(only_handed_on)


def _both_sides(first: IfElse, second: Step) -> IfElse:
    assert isinstance(second, IfElse)
    made = dict(zip(first.results, first.then.yields, strict=True))
    then = Region(first.then.steps, tuple(made.get(value, value) for value in second.otherwise.yields))
    return IfElse(second.results, first.test, then, second.then, first.source)


def _shares_test(step: Step, last: Step) -> bool:
    return (
        isinstance(step, IfElse)
        and isinstance(last, IfElse)
        and step.test == last.test
        and step.reads.isdisjoint(last.results)
    )


def _side_by_side(first: Step, second: Step) -> IfElse:
    assert isinstance(first, IfElse) and isinstance(second, IfElse)
    then, otherwise = (
        Region(a.steps + b.steps, a.yields + b.yields)
        for a, b in ((first.then, second.then), (first.otherwise, second.otherwise))
    )
    return IfElse(first.results + second.results, first.test, then, otherwise, first.source)
