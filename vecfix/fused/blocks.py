"""Emits the statements of one stage for one group of lanes.

A uniform value, the same in every live lane, is a scalar, and a branch or loop on one is an ordinary jump. A
block runs only while some lane in it is live.
"""

import operator
from collections import ChainMap, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import reduce

from vecfix.fused import search
from vecfix.fused.assembly import I32, I64, POINTER, Function, Register
from vecfix.fused.calls import Callee
from vecfix.fused.operations import NodeEmitter, blend
from vecfix.fused.rows import RowSpread, read_rows
from vecfix.fused.sums import emit_sum
from vecfix.graph import Block, Branch, Loop, Node, Statement
from vecfix.graph.hoist import Axes, Schedule
from vecfix.graph.statements import Ids
from vecfix.primitives import TABLE_COUNT


@dataclass
class _Scope:
    live: Register | None  # None when every lane is
    faults: dict[int, Register] = field(default_factory=dict)  # flags not yet tested, by their number of lanes
    searches: dict[tuple[Ids, bool], list[Register]] = field(default_factory=dict)  # their results
    spreads: dict[int, RowSpread] = field(default_factory=dict)  # by the id of an index


@dataclass
class BlockEmitter:
    function: Function
    schedule: Schedule
    lanes: int
    tables: Mapping[int, Register]  # the address of each one's (pointer, length) pair
    values: dict[int, Register]
    on_fault: str  # the label to go to when a live lane has faulted
    callees: dict[str, Callee] = field(default_factory=dict)  # collects them, by name
    # These values lie in memory, at an offset in the arguments and with a width, until a block needs them.
    stored: Mapping[int, tuple[int, int]] = field(default_factory=dict)
    _returned: dict[int, list[Register]] = field(default_factory=dict)  # by the id of a call
    _flags: dict[int, Register] = field(default_factory=dict)  # the faults of speculated nodes
    _spreads: dict[int, RowSpread] = field(default_factory=dict)  # by the id of a checked index
    _shared: ChainMap[Hashable, Register] = field(default_factory=ChainMap)  # a map for each open block

    def block(self, block: Block, live: Register | None = None) -> list[Register]:
        scope, gathers = _Scope(live), defaultdict[tuple[int, ...], list[Node]](list)  # by table and row
        self._shared = self._shared.new_child()
        for node in block.nodes("gather"):
            gathers[node.mode.slot, *node.args].append(node)
        for statement in block.statements:
            if self.stored:
                self._load(self._direct_reads(statement))
            if isinstance(statement, Node) and statement.op == "gather":
                if statement.id not in self.values:  # or it came with an earlier column of its row
                    self._gather(gathers[statement.mode.slot, *statement.args], live)
            elif isinstance(statement, Node):
                self._node(statement, scope)
            else:
                # A lane that has faulted might loop for ever, and untested flags would take up registers.
                self._test_faults(scope)
                results = (
                    self._branch(statement, live) if isinstance(statement, Branch) else self._loop(statement, live)
                )
                self.values.update(zip(statement.results, results, strict=True))
        self._test_faults(scope)
        self._load(block.yields)
        self._shared = self._shared.parents
        return [self.values[value] for value in block.yields]

    def _direct_reads(self, statement: Statement) -> Iterable[int]:
        """Returns the values that a statement needs before any of its blocks runs."""
        if isinstance(statement, Node):
            return statement.args
        if isinstance(statement, Branch):
            return statement.mask, *statement.otherwise
        return statement.reads if statement.is_sum else statement.initial

    def _load(self, values: Iterable[int]) -> None:
        for value in values:
            if value in self.stored and value not in self._shared:
                offset, width = self.stored[value]
                self.values[value] = self._shared[value] = self.function.arguments.offset(offset).load(I32, width)

    def _width(self, value: int) -> int:
        return self.lanes if self.schedule.axes[value] & Axes.COLUMN else 1

    def _test_faults(self, scope: _Scope) -> None:
        for flags in scope.faults.values():
            self.function.jump_if((flags if flags.lanes == 1 else flags.masked(scope.live)).any(), self.on_fault)
        scope.faults.clear()

    def _node(self, node: Node, scope: _Scope) -> None:
        operands, faults = [self.values[arg] for arg in node.args], []
        match node.op:
            case "input":
                return
            case "const":
                result = self.function.constant(node.mode.value)
            case "count":
                result = self.tables[node.mode.slot].offset(1, I64).load_invariant().binary("udiv", node.mode.width)
            case "invoke":
                self._returned[node.id], result = self._call(node, operands, scope), self.function.constant(0)
            case "result":
                result = self._returned[node.args[0]][node.mode.column]
            case "search":
                result = self._search(node, operands, scope)[node.mode.column]
            case "index" if operands[1].lanes == 1 and node.id not in self.schedule.speculated:
                result = self._checked_index(node, operands[0], operands[1], scope)
            case "fault_flag":
                result = self._flags[node.args[0]]
            case "check_flag":
                result, faults = operands[0], operands
            case _:
                operation = NodeEmitter(node, operands, self.schedule.ranges, self._shared)
                result, faults = operation.result, operation.faults
        self.values[node.id] = result
        if node.id in self.schedule.speculated:
            self._flags[node.id] = reduce(operator.or_, (flags.splat(result.lanes) for flags in faults))
        elif node.may_fault:
            for flags in faults:
                earlier = scope.faults.get(flags.lanes)
                scope.faults[flags.lanes] = flags if earlier is None else earlier | flags

    def _checked_index(self, node: Node, index: Register, rows: Register, scope: _Scope) -> Register:
        """Checks only the largest, which a gather needs too. Dead lanes stay out of range."""
        if node.args[0] not in scope.spreads:
            scope.spreads[node.args[0]] = RowSpread.of(index, scope.live)
        self._spreads[node.id] = spread = scope.spreads[node.args[0]]
        self.function.jump_if(spread.last.compare("uge", rows), self.on_fault)
        return index

    def _search(self, node: Node, operands: list[Register], scope: _Scope) -> list[Register]:
        if (key := (node.args, node.mode.any_hit)) not in scope.searches:
            tables = self._counted(node.args[-TABLE_COUNT:])
            scope.searches[key] = search.call(operands[:-TABLE_COUNT], tables, scope.live, node.mode.any_hit)
        return scope.searches[key]

    def _call(self, node: Node, operands: list[Register], scope: _Scope) -> list[Register]:
        self._test_faults(scope)
        operands = operands[: len(node.mode.function.lane_slots)]
        callee = Callee(node.mode.function, self.lanes, tuple(operand.lanes for operand in operands))
        self.callees[callee.name] = callee
        live = scope.live or self.function.constant(-1, I32, self.lanes)
        return callee.call([*operands, *self._counted(node.args[len(operands) :])], live, self.on_fault)

    def _counted(self, counts: Ids) -> list[Register]:
        return [self.tables[self.schedule.counted[count]] for count in counts]

    def _gather(self, nodes: Sequence[Node], live: Register | None) -> None:
        """Read several columns of one row."""
        first = nodes[0]
        row, cells = self.values[first.args[0]], self.tables[first.mode.slot].load_invariant(POINTER)
        spread = self._spreads.get(first.args[0])
        results = read_rows(cells, first.mode.width, [node.mode.column for node in nodes], row, live, spread)
        self.values.update(zip((node.id for node in nodes), results, strict=True))

    def _branch(self, branch: Branch, live: Register | None) -> list[Register]:
        mask, widths = self.values[branch.mask], [self._width(result) for result in branch.results]
        otherwise = [self.values[value].splat(width) for value, width in zip(branch.otherwise, widths, strict=True)]
        taking = mask if mask.lanes == 1 else mask.masked(live)
        with self.function.if_then(taking.any()) as skipped:
            yields = self.block(branch.body, live if mask.lanes == 1 else taking)
            taken = [value.splat(width) for value, width in zip(yields, widths, strict=True)]
            if mask.lanes > 1:
                taken = [self._merged(branch, place, taking) for place in range(len(taken))]
            finished = self.function.block
        return [self.function.phi((skipped, a), (finished, b)) for a, b in zip(otherwise, taken, strict=True)]

    def _merged(self, branch: Branch, place: int, taking: Register) -> Register:
        """Returns one result of a branch whose body has run for some lanes."""
        taken, otherwise = branch.body.yields[place], branch.otherwise[place]
        if self._keeps(branch.body, taken, otherwise):
            return self.values[taken].splat(self.lanes)
        choice = branch.body.definitions.get(taken)
        if isinstance(choice, Node) and choice.op == "select" and choice.args[2] == otherwise:
            taking, taken = taking & self.values[choice.args[0]].splat(self.lanes), choice.args[1]
        return blend(taking, self.values[taken].splat(self.lanes), self.values[otherwise].splat(self.lanes))

    def _keeps(self, block: Block, value: int, original: int) -> bool:
        """Returns whether the value is sure to equal the original in the lanes that are dead in the block."""
        while value != original:
            statement = block.definitions.get(value)
            if not isinstance(statement, Branch | Loop) or (isinstance(statement, Loop) and statement.is_sum):
                return False
            place = statement.results.index(value)
            if isinstance(statement, Branch):
                value = before = statement.otherwise[place]
            else:
                value, before = statement.initial[place], statement.state[place]
            is_masked = self._width(statement.mask) > 1
            if not is_masked and not self._keeps(statement.body, statement.body.yields[place], before):
                return False
        return True

    def _loop(self, loop: Loop, live: Register | None) -> list[Register]:
        """Emits a loop. Where lanes leave at different times, a second copy of the state keeps their results."""
        if loop.state[:1] and loop.state[0] in self.schedule.transposed:
            everyone = live or self.function.constant(-1, I32, self.lanes)
            inner = replace(self, stored={}, _shared=ChainMap())  # its lanes are not those of the registers so far
            return emit_sum(
                loop, self.values, everyone, lambda new, live: replace(inner, values=new).block(loop.body, live)
            )
        function, size, done = self.function, len(loop.state), self.function.label()
        diverges = self._width(loop.condition.yields[0]) > 1
        start = [self.values[a].splat(self._width(b)) for a, b in zip(loop.initial, loop.state, strict=True)]
        if diverges:
            start += [*(value.splat(self.lanes) for value in start), live or function.constant(-1, I32, self.lanes)]
        with function.loop([*start, function.constant(0)]) as carried:
            state, kept, passes = carried[:size], carried[size:-2], carried[-1]
            if diverges:
                live = carried[-2]
                state = [copy if value.lanes > 1 else value for value, copy in zip(state, kept, strict=True)]
            self.values.update(zip(loop.state, state, strict=True))
            [going] = self.block(loop.condition, live)
            if diverges:
                live = going = going.masked(live)
            function.jump_if(~going.any(), done)
            function.jump_if(passes.compare("eq", loop.limit), self.on_fault if loop.may_fault else done)
            following = [a.splat(b.lanes) for a, b in zip(self.block(loop.body, live), state, strict=True)]
            if diverges:
                following += [
                    *(blend(going, a.splat(self.lanes), b) for a, b in zip(following, kept, strict=True)),
                    going,
                ]
            carried[:] = [*following, passes + 1]
        function.begin(done)
        return kept if diverges else state
