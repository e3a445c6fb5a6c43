"""Writes the code of a region: its branches, loops and copies, with comments that lead back to the Python lines."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence

from hack_target.compiler import comparisons
from hack_target.compiler.faults import as_comment, place
from hack_target.compiler.flow import Condition, IfElse, Region, While
from hack_target.compiler.memory import SCRATCH
from hack_target.compiler.operations import Operations
from hack_target.compiler.words import Value
from vecfix.errors import Source
from vecfix.graph.ranges import Ranges
from vecfix.graph.statements import Ids, Node

_PASSES = 4  # a guess, for telling hot code from cold


class Note(str):
    """This comment starts the code of a statement."""

    source: Source


class RegionWriter:
    """`write_node` writes a single operation, given its operands and its result. `sizes` has the arrays' cells."""

    def __init__(
        self,
        operations: Operations,
        ranges: Ranges,
        places: Mapping[int, int],
        write_node: Callable[[Node, Sequence[Value], Value], None],
        sizes: Mapping[int, int],
    ) -> None:
        self._operations, self._code = operations, operations.code
        self._ranges, self._places, self._write_node, self._sizes = ranges, places, write_node, sizes

    def value(self, value: int) -> Value:
        bounds = self._ranges[value]
        if bounds.constant is not None:
            return Value(SCRATCH, bounds)
        return Value(self._places[value], bounds, self._sizes.get(value, 0))

    def region(self, region: Region) -> None:
        for step in region.steps:
            if isinstance(step, IfElse):
                self._if_else(step)
            elif isinstance(step, While):
                self._while(step)
            elif step.op not in ("input", "array") and (step.may_fault or self._ranges[step.id].constant is None):
                self._node(step)

    def copy_all(self, sources: list[Value], targets: list[Value]) -> None:
        """Copies values in parallel: every source is read before it is overwritten."""
        pending = [pair for pair in zip(sources, targets, strict=True) if pair[1].range.constant is None]
        readers = Counter(source.place for source, _ in pending)
        while pending:
            ready = (at for at, (a, b) in enumerate(pending) if readers[b.place] == (a.place == b.place))
            if (first := next(ready, None)) is not None:
                readers[pending[first][0].place] -= 1
                self._operations.move(*pending.pop(first))
            else:  # a cycle: set one of its values aside
                held = next(a for a, b in pending if a.place != b.place and any(a.place == c.place for _, c in pending))
                self._operations.move(held, spare := self._operations.spare(held))
                pending = [(a._replace(place=spare.place) if a.place == held.place else a, b) for a, b in pending]
                readers[spare.place] += readers.pop(held.place)

    def jump(self, test: Condition, yes: str, no: str) -> None:
        match test.op, [self.value(value) for value in test.values]:
            case "less", [a, b]:
                self._operations.less(a, b, yes, no)
            case "equal", [a, b]:
                comparisons.equal(self._code, a, b, yes, no)
            case "set", [mask]:
                comparisons.equal(self._code, mask, comparisons.constant(0), no, yes)
            case "not", _:
                self.jump(test.parts[0], no, yes)
            case _:
                second = self._code.label()
                self.jump(test.parts[0], *((second, no) if test.op == "and" else (yes, second)))
                self._code.mark(second)
                self.jump(test.parts[1], yes, no)

    def _note(self, source: Source) -> None:
        lines = source.lines
        text = f"{' < '.join(map(place, lines[:3]))}: {lines[0].text[:100]}" if lines else ""
        note = Note(as_comment(f"{source.operation} {text}".rstrip()))
        note.source = source
        self._code.lines.append(note)

    def _node(self, node: Node) -> None:
        self._note(node.source)
        self._write_node(node, [self.value(arg) for arg in node.args], self.value(node.id))

    def _assign(self, sources: Ids, targets: Ids, source: Source) -> None:
        before = len(self._code.lines)
        self._note(source)
        self.copy_all([self.value(value) for value in sources], [self.value(value) for value in targets])
        if len(self._code.lines) == before + 1:
            self._code.lines.pop()

    def _if_else(self, branch: IfElse) -> None:
        then, otherwise, done = (self._code.label() for _ in range(3))
        self._note(branch.source)
        self.jump(branch.test, then, otherwise)
        self._operations.frequency /= 2
        for label, side in (then, branch.then), (otherwise, branch.otherwise):
            self._code.mark(label)
            self.region(side)
            self._assign(side.yields, branch.results, branch.source)
            self._code.jump(done)
        self._operations.frequency *= 2
        self._code.mark(done)

    def _while(self, loop: While) -> None:
        head, body, done = (self._code.label() for _ in range(3))
        self._assign(loop.initial, loop.state, loop.source)
        self._operations.frequency *= _PASSES
        self._code.mark(head)
        self.region(loop.head)
        self._note(loop.source)
        self.jump(loop.test, body, done)
        self._code.mark(body)
        self._operations.poll()
        self.region(loop.body)
        self._assign(loop.body.yields, loop.state, loop.source)
        self._code.jump(head)
        self._operations.frequency /= _PASSES
        self._code.mark(done)
        self._assign(loop.state, loop.results, loop.source)
