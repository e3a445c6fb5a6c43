"""Defines the graph, in structured SSA form: operations, masked branches and masked loops over numbered values."""

import hashlib
import pickle
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache, wraps
from typing import Any, Literal, TypeVar, cast

from vecfix.collector import collector_paused
from vecfix.errors import Source, check_depth
from vecfix.lazy import cached_property
from vecfix.primitives import Mode, Search

Ids = tuple[int, ...]
Type = Literal["Fix", "Int32", "Mask"]
Fact = TypeVar("Fact")
Derivation = TypeVar("Derivation", bound=Callable[..., Any])


class Values(dict[int, Fact]):
    """Allocates value ids, and keeps one fact about each: its type in a traced graph, and its range in a folded one."""

    def new(self, fact: Fact) -> int:
        self[value := len(self)] = fact
        return value


@dataclass(frozen=True)
class Node:
    """Applies one of `primitives.OPERATIONS`. `id` names its result."""

    id: int
    op: str
    args: Ids
    mode: Mode
    source: Source = field(repr=False)
    may_fault: bool = True

    @property
    def results(self) -> Ids:
        return (self.id,)

    @property
    def reads(self) -> frozenset[int]:
        return frozenset(self.args)


@dataclass(frozen=True)
class Block:
    """Holds statements, and the values that they hand to whatever encloses them."""

    statements: tuple["Statement", ...]
    yields: Ids

    @cached_property
    def reads(self) -> frozenset[int]:
        """Returns the values used here and made outside."""
        used = frozenset(self.yields).union(*(statement.reads for statement in self.statements))
        return used.difference(*(statement.results for statement in self.statements))

    @cached_property
    def last_reads(self) -> list[frozenset[int]]:
        """Returns, for each statement, the values that the block does not need after it."""
        needed, spent = set(self.yields), []
        for statement in reversed(self.statements):
            spent.append(statement.reads - needed)
            needed |= statement.reads
        return spent[::-1]

    @cached_property
    def definitions(self) -> dict[int, "Statement"]:
        """Returns the statement of this block that gives each value."""
        return {result: statement for statement in self.statements for result in statement.results}

    @cached_property
    def size(self) -> int:
        """Returns the number of statements, at any depth."""
        inner = (block for each in self.statements if not isinstance(each, Node) for block in each.blocks)
        return len(self.statements) + sum(block.size for block in inner)

    @cached_property
    def may_fault(self) -> bool:
        return any(not isinstance(each, Branch) and each.may_fault for each in self.walk())

    def nodes(self, op: str) -> Iterator[Node]:
        """Yields this block's own nodes of one operation."""
        return (node for node in self.statements if isinstance(node, Node) and node.op == op)

    def walk(self) -> Iterator["Statement"]:
        """Yields every statement at any depth, each before those inside it."""
        waiting = list(reversed(self.statements))
        while waiting:
            yield (statement := waiting.pop())
            if not isinstance(statement, Node):
                waiting += (inner for block in reversed(statement.blocks) for inner in reversed(block.statements))


@dataclass(frozen=True)
class Branch:
    """`results` are what `body` yields on the lanes in `mask`, and `otherwise` on the rest."""

    results: Ids
    mask: int
    body: Block
    otherwise: Ids
    source: Source = field(repr=False)

    @property
    def blocks(self) -> tuple[Block, ...]:
        return (self.body,)

    @cached_property
    def reads(self) -> frozenset[int]:
        return self.body.reads.union(self.otherwise, [self.mask])


@dataclass(frozen=True)
class Loop:
    """`state` starts as `initial`, and becomes what `body` yields for as long as `condition` yields a set mask.

    A lane that has made `limit` passes and wants another either stops there or faults.
    """

    results: Ids
    state: Ids
    initial: Ids
    condition: Block
    body: Block
    limit: int
    may_fault: bool
    source: Source = field(repr=False)
    is_sum: bool = False  # made by `sum_over`: the first state counts from 0, and the rest are running totals
    # `tabulate` makes a loop over rows around one over columns. The first state counts, and the rest are its arrays.
    is_tabulation: bool = False

    @property
    def blocks(self) -> tuple[Block, ...]:
        return self.condition, self.body

    @property
    def mask(self) -> int:
        """Returns the value that is set in the lanes that want another pass."""
        return self.condition.yields[0]

    @cached_property
    def reads(self) -> frozenset[int]:
        return (self.condition.reads | self.body.reads).difference(self.state).union(self.initial)


Statement = Node | Branch | Loop


def with_blocks(statement: Statement, change: Callable[[Block], Block]) -> Statement:
    """Returns the statement with `change` applied to each of its blocks."""
    if isinstance(statement, Loop):
        return replace(statement, body=change(statement.body), condition=change(statement.condition))
    return replace(statement, body=change(statement.body)) if isinstance(statement, Branch) else statement


def rewritten(block: Block, rewrite: Callable[[Statement], Iterable[Statement] | None]) -> Block:
    """Returns the block with each statement replaced by what `rewrite` gives. For None, it looks inside instead."""
    statements: list[Statement] = []
    for statement in block.statements:
        new = rewrite(statement)
        statements += [with_blocks(statement, lambda inner: rewritten(inner, rewrite))] if new is None else new
    return Block(tuple(statements), block.yields)


class Graph:
    """Holds a whole kernel, or a function that kernels call, as plain data.

    An unpickled graph unpacks its statements only when they are read. A kernel that is compiled runs without them.
    """

    _SUMMARY = "digest", "lane_slots", "table_widths", "search", "result_types", "size", "has_calls"

    def __init__(self, body: Block, types: Values[Type]) -> None:
        self._contents = body, types

    @property
    def body(self) -> Block:
        return self._contents[0]

    @property
    def types(self) -> Values[Type]:
        return self._contents[1]

    def __repr__(self) -> str:
        return f"<graph {self.digest}>"

    def __str__(self) -> str:
        return as_text(self.body, self.types)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    def __getstate__(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in (*self._SUMMARY, "_packed")}

    @cached_property
    def _packed(self) -> tuple[int, bytes]:
        """Returns the depth and a pickle. The deepest blocks go first, so that pickle does not recurse."""
        levels = [[self.body]]
        while inner := [
            b for a in levels[-1] for each in a.statements if not isinstance(each, Node) for b in each.blocks
        ]:
            levels.append(inner)
        return len(levels) - 1, pickle.dumps((levels[:0:-1], self._contents))

    @cached_property
    def _contents(self) -> tuple[Block, Values[Type]]:
        check_depth(self._packed[0], "branches and loops")
        with collector_paused():
            return pickle.loads(self._packed[1])[1]

    @cached_property
    def digest(self) -> str:
        """Names what the graph computes, whichever lines it was traced from."""
        return hashlib.sha256(str(self).encode()).hexdigest()

    @cached_property
    def lane_slots(self) -> Ids:
        """Returns the inputs that are read lane by lane, and so broadcast together."""
        return tuple(sorted(mode.slot for mode in self._modes("input")))

    @cached_property
    def table_widths(self) -> dict[int, int]:
        """Returns the inputs that are read as tables, with the cells in a row of each."""
        return dict(sorted((mode.slot, mode.width) for mode in self._modes("count")))

    @cached_property
    def parameters(self) -> list[tuple[str, int]]:
        """Returns the operation and the slot that stand, in this graph, for each operand of an `invoke` to it."""
        return [*(("input", slot) for slot in self.lane_slots), *(("count", slot) for slot in self.table_widths)]

    @cached_property
    def result_types(self) -> tuple[Type, ...]:
        return tuple(self.types[value] for value in self.body.yields)

    @cached_property
    def size(self) -> int:
        """Returns the number of statements, with those of each function that it reaches counted once."""
        return sum(graph.body.size for graph in (self, *self.functions))

    @cached_property
    def functions(self) -> frozenset["Graph"]:
        """Returns the graphs that it calls, directly or not."""
        called = frozenset(mode.function for mode in self._modes("invoke"))
        return called.union(*(function.functions for function in called))

    @cached_property
    def has_calls(self) -> bool:
        return bool(self._modes("invoke"))

    @cached_property
    def search(self) -> type[Search] | None:
        """Returns the implementation of the `search` nodes here or in a function, if there are any."""
        found = [*(mode.search for mode in self._modes("search")), *(each.search for each in self.functions)]
        return next(filter(None, found), None)

    def _modes(self, op: str) -> list[Mode]:
        return self._modes_by_operation.get(op, [])

    @cached_property
    def _modes_by_operation(self) -> dict[str, list[Mode]]:
        modes: dict[str, list[Mode]] = {}
        for node in self.body.walk():
            if isinstance(node, Node):
                modes.setdefault(node.op, []).append(node.mode)
        return modes


def kept_with_graph(derive: Derivation) -> Derivation:
    """Keeps each result on the graph that is the first argument. An equal graph may have other source lines."""

    @wraps(derive)
    def kept(graph: Graph, *args: Any) -> Any:
        derived = vars(graph).setdefault("_derived", {})
        if (derive, args) not in derived:
            derived[derive, args] = derive(graph, *args)
        return derived[derive, args]

    return cast(Derivation, kept)


def as_text(block: Block, facts: Mapping[int, object]) -> str:
    """Returns one line for each statement, with all that decides its bits and faults.

    `facts` has each value's type or range. A `!` marks a statement that may fault.
    """
    lines: list[str] = []

    def write(block: Block, indent: str, ending: str) -> None:
        for statement in block.statements:
            start = indent + ", ".join([f"%{value}: {facts.get(value)}" for value in statement.results]) + " = "
            check = "" if isinstance(statement, Branch) or not statement.may_fault else " !"
            if isinstance(statement, Node):
                lines.append(f"{start}{statement.op}{_attributes(statement.mode)}({_names(statement.args)}){check}")
            elif isinstance(statement, Branch):
                lines.append(f"{start}branch({_names([statement.mask])}) otherwise({_names(statement.otherwise)})")
                write(statement.body, indent + "  ", "yield")
            else:
                state = f"{_names(statement.state)} = {_names(statement.initial)}"
                lines.append(f"{start}{'sum' if statement.is_sum else 'loop'}[limit={statement.limit}]({state}){check}")
                write(statement.condition, indent + "  ", "while")
                write(statement.body, indent + "  ", "yield")
        lines.append(f"{indent}{ending} {_names(block.yields)}")

    write(block, "", "return")
    return "\n".join(lines)


def _names(values: Iterable[int]) -> str:
    return ", ".join([f"%{value}" for value in values])


@lru_cache(maxsize=1024)
def _attributes(mode: Mode) -> str:
    changed = [f"{name}={value!r}" for name, value in mode.changes.items()]
    return f"[{', '.join(changed)}]" if changed else ""
