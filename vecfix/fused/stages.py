"""Emits a kernel's outer loops: the frame's work once, each column's into scratch memory, then row after row.

The function takes one array of 64-bit words: the spill area's address, rows, columns, the scratch address, each lane
input's address, each table's address and length, and each output's address and row stride. It returns -1, or the first
element of the first group of lanes with a fault. Scratch holds what the column stage yields, for whole groups of lanes.
"""

from itertools import count

from vecfix.fused.assembly import I32, I64, POINTER, Function, Register, concatenated
from vecfix.fused.blocks import BlockEmitter
from vecfix.fused.calls import Callee
from vecfix.graph import Graph, Node
from vecfix.graph.fold import fold
from vecfix.graph.hoist import Axes, Schedule, in_one_stage


class KernelEmitter:
    """There is an output for each result, or a single one in which an element's results lie side by side."""

    def __init__(self, name: str, graph: Graph, schedule: Schedule, outputs: int, lanes: int) -> None:
        self.function, self.schedule, self.lanes = Function(name), schedule, lanes
        self.callees: dict[str, Callee] = {}
        self._words = (self.function.arguments.offset(index, I64) for index in count(1))
        self._rows, self.columns, self._scratch = self.argument(I64), self.argument(I64), self.argument(POINTER)
        self._inputs = {slot: self.argument(POINTER) for slot in graph.lane_slots}
        self.tables = {slot: [next(self._words), next(self._words)][0] for slot in graph.table_widths}
        self._outputs = [(self.argument(POINTER), self.argument(I64)) for _ in range(outputs)]
        self.values: dict[int, Register] = {}

    def argument(self, kind: str) -> Register:
        """Loads the kernel's next argument."""
        return next(self._words).load(kind)

    def emit(self) -> Function:
        function, zero = self.function, self.function.constant(0, I64)
        self._stage(Axes.FRAME, zero, zero, self._returning(zero))

        # A fault in a column waits until the first row has run up to it, as an earlier element may fault too.
        columns_done = function.label()
        with function.loop([zero]) as state:
            [valid_columns] = state
            function.jump_if(~(valid_columns < self.columns), columns_done)
            for index, value in enumerate(self._stage(Axes.COLUMN, valid_columns, valid_columns, columns_done)):
                self._column_value(valid_columns, index).store(value.splat(self.lanes))
            state[0] += self.lanes
        function.begin(columns_done)

        with function.for_range(self._rows) as row:
            first = row * self.columns
            self._stage(Axes.ROW, row, zero, self._returning(first))
            with function.for_range(valid_columns, self.lanes) as column:
                for index, value_id in enumerate(self.schedule.stages[Axes.COLUMN].yields):
                    width = self.lanes if self.schedule.axes[value_id] & Axes.COLUMN else 1
                    self.values[value_id] = self._column_value(column, index).load(I32, width)
                self._store(
                    self._stage(Axes.ELEMENT, first + column, column, self._returning(first + column)), row, column
                )
            function.jump_if(valid_columns < self.columns, self._returning(valid_columns))
        function.write("ret i64 -1")
        return function

    def statements(self, stage: Axes, column: Register, on_fault: str) -> list[Register]:
        """Emit a stage whose inputs are loaded, and return what it yields."""
        emitter = BlockEmitter(
            self.function, self.schedule, self.lanes, self.tables, self.values, on_fault, self.callees
        )
        return emitter.block(self.schedule.stages[stage])

    def _stage(self, stage: Axes, offset: Register, column: Register, on_fault: str) -> list[Register]:
        for node in self.schedule.stages[stage].statements:
            if isinstance(node, Node) and node.op == "input":
                address = self._inputs[node.mode.slot].offset(offset)
                self.values[node.id] = self._load_lanes(address, column) if stage & Axes.COLUMN else address.load()
        return self.statements(stage, column, on_fault)

    def _returning(self, element: Register) -> str:
        """Returns the label of a block that returns this element."""
        failed, onward = self.function.label(), self.function.label()
        self.function.jump(onward)
        self.function.begin(failed)
        self.function.write(f"ret {element}")
        self.function.begin(onward)
        return failed

    def _column_value(self, column: Register, index: int) -> Register:
        return self._scratch.offset(column * len(self.schedule.stages[Axes.COLUMN].yields) + index * self.lanes)

    def _load_lanes(self, address: Register, column: Register) -> Register:
        """Loads a group of lanes. Past the row's end they repeat its last element, and so add no fault or work."""
        function, remaining, padded = self.function, self.columns - column, self.function.buffer(self.lanes)
        with function.if_then(remaining < self.lanes) as whole:
            with function.for_range(remaining.like(self.lanes)) as lane:
                padded.offset(lane).store(address.offset(lane.intrinsic("smin", remaining - 1)).load())
            partial = function.block
        return function.phi((whole, address), (partial, padded)).load(I32, self.lanes)

    def _store(self, results: list[Register], row: Register, column: Register) -> None:
        function, remaining, depth = self.function, self.columns - column, len(results) // max(len(self._outputs), 1)
        vectors, partial = [result.splat(self.lanes) for result in results], remaining < self.lanes
        if depth > 1:
            vectors = [_interleaved(vectors)]
        for (output, stride), vector in zip(self._outputs, vectors, strict=True):
            address, padded = output.offset(row * stride + column * depth), function.buffer(vector.lanes)
            partial.select(padded, address).store(vector)
            with function.if_then(partial), function.for_range(remaining * depth) as cell:
                address.offset(cell).store(padded.offset(cell).load())


def emit_function(callee: Callee) -> tuple[Function, dict[str, Callee]]:
    """Returns the code of a function that kernels call, and the functions that it calls in turn."""
    function, graph, offsets = Function(callee.name), callee.graph, iter(callee.offsets)
    live = function.arguments.offset(next(offsets)).load(I32, callee.lanes)
    places = {slot: (next(offsets), width) for slot, width in zip(graph.lane_slots, callee.widths, strict=True)}
    tables = {slot: function.arguments.offset(next(offsets)).load(POINTER) for slot in graph.table_widths}
    axes = {slot: Axes.ELEMENT if width > 1 else Axes.FRAME for slot, (_, width) in places.items()}
    schedule, failed = in_one_stage(fold(graph), axes), function.label()
    body = schedule.stages[Axes.ELEMENT]
    stored = {node.id: places[node.mode.slot] for node in body.nodes("input")}
    emitter = BlockEmitter(function, schedule, callee.lanes, tables, {}, failed, stored=stored)
    for result, width in zip(emitter.block(body, live), callee.result_widths, strict=True):
        function.arguments.offset(next(offsets)).store(result.splat(width))
    function.write("ret i64 -1")
    function.begin(failed)
    function.write("ret i64 0")
    return function, emitter.callees


def _interleaved(vectors: list[Register]) -> Register:
    padding = [vectors[0]] * ((1 << (len(vectors) - 1).bit_length()) - len(vectors))
    whole = vectors + padding
    front, back = concatenated(whole[: len(whole) // 2]), concatenated(whole[len(whole) // 2 :])
    lanes = vectors[0].lanes
    return front.shuffled(back, [index * lanes + lane for lane in range(lanes) for index in range(len(vectors))])
