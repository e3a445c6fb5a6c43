"""Emits a kernel's outer loops: the frame's work once, each column's into scratch memory, then row after row.

The function takes one array of 64-bit words: rows, columns, the scratch address, each lane input's address, each
table's address and length, and each result's address. It returns -1, or the first element of the first group of lanes
with a fault.
"""

from collections.abc import Mapping, Sequence
from itertools import count

from vecfix.fused.assembly import I32, I64, POINTER, Function, Register
from vecfix.fused.blocks import BlockEmitter
from vecfix.graph import Node
from vecfix.graph.hoist import Axes, Schedule


def emit(name: str, schedule: Schedule, inputs: Mapping[int, Axes], tables: Sequence[int], lanes: int) -> str:
    """The LLVM module. Scratch must hold each value that the column stage yields, for whole groups of lanes."""
    return _Kernel(Function(name), schedule, inputs, tables, lanes).emit()


class _Kernel:
    def __init__(
        self, function: Function, schedule: Schedule, inputs: Mapping[int, Axes], tables: Sequence[int], lanes: int
    ) -> None:
        self._function, self._schedule, self._lanes = function, schedule, lanes
        words = (function.arguments.offset(index, I64) for index in count())
        self._rows, self._columns, self._scratch = (next(words).load(kind) for kind in (I64, I64, POINTER))
        self._inputs = {slot: next(words).load(POINTER) for slot in inputs}
        self._tables = {slot: (next(words).load(POINTER), next(words).load(I64).to(I32)) for slot in tables}
        self._outputs = [next(words).load(POINTER) for _ in schedule.stages[Axes.ELEMENT].yields]
        self._values: dict[int, Register] = {}

    def emit(self) -> str:
        function, stages, lanes = self._function, self._schedule.stages, self._lanes
        zero = function.constant(0, I64)
        self._stage(Axes.FRAME, zero, zero, self._returning(zero))

        # A fault in a column waits until the first row has run up to it, as an earlier element may fault too.
        columns_done = function.label()
        with function.repeating([zero]) as state:
            [sound_columns] = state
            function.leave_if(~(sound_columns < self._columns), columns_done)
            for index, value in enumerate(self._stage(Axes.COLUMN, zero, sound_columns, columns_done)):
                self._column_value(sound_columns, index).store(value.spread(lanes))
            state[0] += lanes
        function.begin(columns_done)

        with function.counting(self._rows) as row:
            first = row * self._columns
            self._stage(Axes.ROW, row, zero, self._returning(first))
            with function.counting(sound_columns, lanes) as column:
                for index, value_id in enumerate(stages[Axes.COLUMN].yields):
                    width = lanes if self._schedule.axes[value_id] & Axes.COLUMN else 1
                    self._values[value_id] = self._column_value(column, index).load(I32, width)
                results = self._stage(Axes.ELEMENT, first + column, column, self._returning(first + column))
                for output, result in zip(self._outputs, results, strict=True):
                    self._store_lanes(output.offset(first + column), column, result.spread(lanes))
            function.leave_if(sound_columns < self._columns, self._returning(sound_columns))
        function.write("ret i64 -1")
        return str(function)

    def _returning(self, element: Register) -> str:
        """The label of a block that returns this element."""
        failed, onward = self._function.label(), self._function.label()
        self._function.jump(onward)
        self._function.begin(failed)
        self._function.write(f"ret {element}")
        self._function.begin(onward)
        return failed

    def _column_value(self, column: Register, index: int) -> Register:
        return self._scratch.offset(column * len(self._schedule.stages[Axes.COLUMN].yields) + index * self._lanes)

    def _stage(self, stage: Axes, offset: Register, column: Register, on_fault: str) -> list[Register]:
        block = self._schedule.stages[stage]
        for node in block.statements:
            if isinstance(node, Node) and node.op == "input":
                address = self._inputs[node.mode.number].offset(column if stage == Axes.COLUMN else offset)
                self._values[node.id] = self._load_lanes(address, column) if stage & Axes.COLUMN else address.load()
        emitter = BlockEmitter(self._function, self._schedule, self._lanes, self._tables, self._values, on_fault)
        return emitter.block(block)

    def _load_lanes(self, address: Register, column: Register) -> Register:
        """Past the end of a row, lanes repeat its last element: they stay live, and add no new fault or work."""
        function, remaining, padded = self._function, self._columns - column, self._function.buffer(self._lanes)
        with function.only_if(remaining < self._lanes) as whole:
            with function.counting(remaining.like(self._lanes)) as lane:
                padded.offset(lane).store(address.offset(lane.intrinsic("smin", remaining - 1)).load())
            partial = function.block
        return function.merge((whole, address), (partial, padded)).load(I32, self._lanes)

    def _store_lanes(self, address: Register, column: Register, value: Register) -> None:
        function, remaining, padded = self._function, self._columns - column, self._function.buffer(self._lanes)
        partial = remaining < self._lanes
        partial.choose(padded, address).store(value)
        with function.only_if(partial), function.counting(remaining) as lane:
            address.offset(lane).store(padded.offset(lane).load())
