"""The graph: a list of operations, masked branches and masked loops over numbered values, each assigned once."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from vecfix.errors import Source
from vecfix.primitives import Mode

Ids = tuple[int, ...]


@dataclass(frozen=True)
class Node:
    """One primitive operation."""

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
    """Statements, and the values that they hand to whatever encloses them."""

    statements: tuple["Statement", ...]
    yields: Ids

    @cached_property
    def reads(self) -> frozenset[int]:
        """The values used here and made outside."""
        used = frozenset(self.yields).union(*(statement.reads for statement in self.statements))
        return used.difference(*(statement.results for statement in self.statements))

    @cached_property
    def last_reads(self) -> list[frozenset[int]]:
        """For each statement, the values that the block does not need after it."""
        needed, spent = set(self.yields), []
        for statement in reversed(self.statements):
            spent.append(statement.reads - needed)
            needed |= statement.reads
        return spent[::-1]

    def walk(self) -> Iterator["Statement"]:
        """Every statement, at any depth."""
        for statement in self.statements:
            yield statement
            if not isinstance(statement, Node):
                for block in statement.blocks:
                    yield from block.walk()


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

    @property
    def blocks(self) -> tuple[Block, ...]:
        return self.condition, self.body

    @cached_property
    def reads(self) -> frozenset[int]:
        return (self.condition.reads | self.body.reads).difference(self.state).union(self.initial)


Statement = Node | Branch | Loop


@dataclass(frozen=True, eq=False)
class Graph:
    """A whole kernel. Plain data: it can be pickled and sent to another process."""

    body: Block

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Graph) and self.digest == other.digest

    def __hash__(self) -> int:
        return hash(self.digest)

    @cached_property
    def digest(self) -> str:
        """Names what the graph computes, whichever lines it was traced from."""
        return hashlib.sha256(repr(self.body).encode()).hexdigest()

    @cached_property
    def lane_slots(self) -> Ids:
        """The inputs that are read lane by lane, and so broadcast together."""
        return tuple(sorted(mode.number for mode in self._modes("input")))

    @cached_property
    def table_widths(self) -> dict[int, int]:
        """The inputs that are read as tables, with the cells in a row of each."""
        return dict(sorted((mode.number, mode.width) for mode in self._modes("count")))

    def _modes(self, op: str) -> Iterator[Mode]:
        return (node.mode for node in self.body.walk() if isinstance(node, Node) and node.op == op)
