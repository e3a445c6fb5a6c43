"""Checks that a graph is well formed. The tests turn it on, and then every pass checks what it returns."""

from collections.abc import Iterable, Mapping

from vecfix.graph.ranges import ANY, MASK, Range
from vecfix.graph.statements import Block, Branch, Node, Type, as_text
from vecfix.primitives import OPERATIONS

Facts = Mapping[int, Type] | Mapping[int, Range]  # a traced graph's types, or a folded one's ranges

enabled = False


class MalformedGraph(AssertionError):
    """The compiler has made a mistake. The user's program never causes this."""


def checked(name: str, block: Block, facts: Facts, given: Iterable[int] = ()) -> Block:
    """Checks and returns the block that the pass `name` made. It may read the `given` values without defining them."""
    if enabled:
        try:
            _Checker(facts).block(block, given)
        except MalformedGraph as error:
            error.add_note(f"after {name}:\n{as_text(block, facts)}")
            raise
    return block


class _Checker:
    def __init__(self, facts: Facts) -> None:
        self._facts = facts
        self._defined: set[int] = set()
        self._in_scope: set[int] = set()

    def block(self, block: Block, given: Iterable[int] = ()) -> None:
        own = list(given)
        self._in_scope.update(own)
        for statement in block.statements:
            if isinstance(statement, Node):
                self._node(statement)
            else:
                starts = statement.otherwise if isinstance(statement, Branch) else statement.initial
                state = () if isinstance(statement, Branch) else self._define(statement.state)
                self._read(starts)
                self._read([statement.mask] if isinstance(statement, Branch) else [])
                for inner in statement.blocks:
                    self.block(inner, state)
                self._mask(statement.mask)
                lengths = {len(statement.results), len(starts), len(statement.body.yields), len(state or starts)}
                _demand(len(lengths) == 1, f"the sides of %{statement.mask} differ in their number of values")
            own += self._define(statement.results)
            self._in_scope.update(statement.results)
        self._read(block.yields)
        self._in_scope.difference_update(own)

    def _node(self, node: Node) -> None:
        _demand(node.op in OPERATIONS, f"%{node.id} has the unknown operation {node.op}")
        operation = OPERATIONS[node.op]
        _demand(bool(node.mode.signs) == operation.is_wide, f"%{node.id} has the wrong signs")
        arity = len(node.args) if operation.operands is None else operation.operands + 2 * len(node.mode.signs)
        _demand(len(node.args) == arity, f"%{node.id} has the wrong arity")
        _demand(node.mode.changes.keys() <= {*operation.attributes}, f"%{node.id} has an attribute of no meaning")
        self._read(node.args)
        if node.op == "select":
            self._mask(node.args[0])
        if operation.gives_mask:
            self._mask(node.id)

    def _define(self, values: tuple[int, ...]) -> tuple[int, ...]:
        for value in values:
            _demand(value not in self._defined and value not in self._in_scope, f"%{value} is defined twice")
            _demand(value in self._facts, f"%{value} did not come from the allocator")
            fact = self._facts[value]
            _demand(isinstance(fact, str) or ANY.low <= fact.low <= fact.high <= ANY.high, f"%{value} has no range")
            self._defined.add(value)
        return values

    def _read(self, values: Iterable[int]) -> None:
        for value in values:
            _demand(value in self._in_scope, f"%{value} is read where it is not defined")

    def _mask(self, value: int) -> None:
        fact = self._facts.get(value, ANY)
        _demand(fact == "Mask" if isinstance(fact, str) else fact.inside(*MASK), f"%{value} is not a mask")


def _demand(condition: bool, problem: str) -> None:
    if not condition:
        raise MalformedGraph(problem)
