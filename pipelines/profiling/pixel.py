"""Follows one pixel through its program on the reference, and notes what each source line hands on."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any, NamedTuple

from pipelines.profiling.work import own_line, place
from pipelines.runtime.program import Program
from pipelines.shaders.mistakes import is_library
from vecfix import FixError
from vecfix.engines import portable
from vecfix.errors import Line
from vecfix.graph import Block, Branch, Loop, Node, Statement
from vecfix.primitives import ONE
from vecfix.reference import Replay

_FIRST_PASSES = 2  # a loop shows these and its last
_MOST_VALUES = 8


@dataclass
class Step:
    line: Line
    remark: str = ""
    values: Sequence[tuple[int, int]] = ()  # id and raw value
    steps: list["Step"] = field(default_factory=list)


class _Run(NamedTuple):
    """Neighbouring operations of one line, or one branch or loop. It yields what other lines read."""

    line: Line
    block: Block


def follow(program: Program, x: int, y: int) -> dict[str, Any]:
    """Returns the pixel's `steps`, and then its `light` or else its `fault`, as plain data."""
    follower = _Follower(program, x, y)

    def plain(step: Step) -> dict[str, Any]:
        return {
            "line": place(step.line),
            "text": step.line.text,
            "remark": step.remark,
            "values": [{"raw": raw, "type": portable(program.graph).types[value]} for value, raw in step.values],
            "steps": [plain(inner) for inner in step.steps],
        }

    light, fault = None, None
    try:
        light = [{"raw": raw, "type": "Fix"} for raw in follower.block(portable(program.graph).body)]
    except FixError as error:
        fault = f"{error.operation} at {place(own_line(error.source))}: {error.reason}"
    steps = [step for step in follower.steps if not is_library(step.line.file)] or follower.steps
    return {"pixel": [x, y], "steps": [plain(step) for step in steps], "light": light, "fault": fault}


def pixel_text(followed: dict[str, Any]) -> Iterator[str]:
    yield "Pixel ({}, {})".format(*followed["pixel"])
    yield from _steps_text(followed["steps"], "  ")
    if followed["light"]:
        yield f"Light: {_values_text(followed['light'])}"


def _steps_text(steps: list[dict[str, Any]], indent: str, above: str = "") -> Iterator[str]:
    """Yields the steps as text. A source line that goes on from the step above is not named again."""
    for step in steps:
        heading = "" if step["line"] == above else f"{step['line']}  {step['text']}"
        title = "  ".join(filter(None, [heading, step["remark"] and f"[{step['remark']}]"]))
        outcome = [f"-> {_values_text(step['values'])}"] if step["values"] else []
        if step["steps"]:
            yield indent + title
            yield from _steps_text(step["steps"], indent + "| ", step["line"])
            yield from (indent + text for text in outcome)
        else:
            yield indent + "  ".join(filter(None, [title, *outcome]))
        above = step["line"]


def _values_text(values: list[dict[str, Any]]) -> str:
    more = [f"and {len(values) - _MOST_VALUES} more"] * (len(values) > _MOST_VALUES)
    return ", ".join([*(_value_text(value["raw"], value["type"]) for value in values[:_MOST_VALUES]), *more])


def _value_text(raw: int, kind: str) -> str:
    decimal = f"{raw / ONE:.5f}".rstrip("0")
    decimal += "0" * decimal.endswith(".")
    return {"Fix": decimal, "Int32": str(raw), "Mask": str(bool(raw))}[kind]


class _Follower(Replay):
    def __init__(self, program: Program, x: int, y: int) -> None:
        super().__init__(portable(program.graph), program.inputs(range(x, x + 1), range(y, y + 1)), None)
        self.steps: list[Step] = []  # where the next one goes
        self._runs: dict[int, list[_Run]] = {}
        self._passes: dict[int, _Passes] = {}  # by the body of each loop that is running

    def block(self, block: Block) -> list[int]:
        if id(block) not in self._runs:
            self._runs[id(block)] = list(_runs(block))
        step_of_pass = None
        if passes := self._passes.get(id(block)):
            step_of_pass = passes.begin()
            self.steps = step_of_pass.steps
        for run in self._runs[id(block)]:
            self._follow(run)
        results = self.read(block.yields)
        if step_of_pass:
            step_of_pass.values = list(zip(block.yields, results, strict=True))
        return results

    def _follow(self, run: _Run) -> None:
        step, outer, last = Step(run.line), self.steps, run.block.statements[-1]
        if isinstance(last, Branch):
            step.remark = "taken" if self.values[last.mask] else "skipped"
        elif isinstance(last, Loop):
            self._passes[id(last.body)] = _Passes(step)
        self.steps = step.steps
        try:
            step.values = list(zip(run.block.yields, super().block(run.block), strict=True))
        except FixError:
            outer.append(step)
            raise
        finally:
            self.steps = outer
        if step.values or step.remark:
            outer.append(step)

    def operation(self, node: Node) -> int:
        try:
            return super().operation(node)
        except FixError as error:
            # A division's middle operand only scales it.
            operands = node.args[::2] if node.op == "divide" and len(node.args) == 3 else node.args
            values = list(zip(operands, self.read(operands), strict=True))
            self.steps.append(Step(own_line(node.source), f"{error.operation} faults on", values))
            raise


class _Passes:
    """Keeps a loop's first passes and its latest, however many there are."""

    def __init__(self, loop: Step) -> None:
        self._loop, self._count = loop, 0
        loop.remark = "0 passes"

    def begin(self) -> Step:
        self._count += 1
        loop, folded = self._loop, self._count - _FIRST_PASSES - 1
        loop.remark = f"{self._count} pass{'es' * (self._count > 1)}"
        if folded > 0:
            del loop.steps[-min(folded, 2) :]
            loop.steps.append(Step(loop.line, f"{folded} pass{'es' * (folded > 1)} not shown"))
        loop.steps.append(Step(loop.line, f"pass {self._count}"))
        return loop.steps[-1]


def _runs(block: Block) -> Iterator[_Run]:
    given = tuple(node for node in block.statements if isinstance(node, Node) and not node.args)
    if given:
        yield _Run(own_line(given[0].source), Block(given, ()))
    readers = Counter([*block.yields, *(value for statement in block.statements for value in statement.reads)])
    for (line, _), group in groupby((each for each in block.statements if not _is_given(each)), _run_key):
        statements = tuple(group)
        inside = Counter(value for statement in statements for value in statement.reads)
        made = (value for statement in statements for value in statement.results)
        yield _Run(line, Block(statements, tuple(value for value in made if readers[value] > inside[value])))


def _is_given(statement: Statement) -> bool:
    return isinstance(statement, Node) and not statement.args


def _run_key(statement: Statement) -> tuple[Line, int | None]:
    return own_line(statement.source), None if isinstance(statement, Node) else id(statement)
