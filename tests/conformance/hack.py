"""Runs a kernel on the emulated Hack computer: each element is a pixel, which reads and writes tables."""

import functools
import math
from dataclasses import replace

import numpy as np

from hack_target.compiler import ScreenProgram, Store, compile_screen, explain_fault
from hack_target.compiler.faults import faulty_pixel
from hack_target.emulator import Computer
from hack_target.machine import KEYBOARD
from vecfix import ENGINES, FixError, tree
from vecfix.errors import Source
from vecfix.graph import Block, Graph, Node, Values
from vecfix.primitives import Mode
from vecfix.splicing import portable

BACK_ENDS = (*ENGINES, "hack")
_SOURCE = Source("test", ())
_NOISE = np.random.default_rng(0).integers(1 << 16, size=KEYBOARD)
_BATCHES = 16, 512  # elements for one run


def run_on(engine, traced, *args):
    return run_on_hack(traced, *args) if engine == "hack" else traced(*args, engine=engine)


def run_on_hack(traced, *args):
    """Like `traced(*args)`, for inputs of up to two dimensions."""
    call = traced.bind(*args)
    call = call._replace(graph=portable(call.graph))
    shapes = {call.inputs[slot].shape for slot in call.graph.lane_slots}
    shape = np.broadcast_shapes(*shapes)
    is_list = len(shapes) == 1 and len(shape) < 2 and not call.graph.table_widths
    results = (_as_list if is_list else _as_frame)(call.graph, call.inputs, shape)
    pairs = zip(tree.values_in(call.results), results, strict=True)
    return tree.with_values(call.results, (result.adopt(raw.reshape(shape)) for result, raw in pairs))


def _as_frame(graph, inputs, shape):
    """The compiler sees the inputs, so it folds, bounds and hoists by them."""
    compiled = compile_screen(_program(graph, inputs, *(1, 1, *shape)[-2:]))
    return _finish(_dirty(compiled.rom), compiled, lambda x, y: (y, x)[2 - len(shape) :])[: len(graph.body.yields)]


def _as_list(graph, inputs, shape):
    """The inputs are put in RAM after start-up, so one ROM serves them all."""
    length = math.prod(shape)
    width = _BATCHES[length > _BATCHES[0]]
    compiled, start_up_cycles = _reading_ram(graph, len(inputs), width)
    results = np.zeros((len(graph.body.yields), length + width), np.int32)
    for first in range(0, length, width):
        computer = _dirty(compiled.rom)
        computer.run(start_up_cycles)
        for slot in graph.lane_slots:
            cells, start = np.resize(inputs[slot].reshape(-1)[first:], width), compiled.stored[slot + 2].start
            computer.ram[start : start + 2 * width] = np.concatenate([cells, cells >> 16]) & 0xFFFF
        tables = _finish(computer, compiled, lambda x, y, first=first: (first + x,)[: len(shape)])
        results[:, first : first + width] = tables[: len(results)]
    return results[:, :length]


@functools.lru_cache(maxsize=256)
def _reading_ram(graph, inputs, width):
    program = _program(graph, [np.zeros(width, np.int32)] * inputs, 1, width)
    never = [Store(slot + 2, 1, 1, when=0) for slot in graph.lane_slots]
    compiled = compile_screen(replace(program, stores=[*program.stores, *never]))
    start_up = Computer(compiled.rom[: compiled.sizes.tables])
    start_up.run()
    return compiled, start_up.cycles


def _dirty(rom):
    computer = Computer(rom)
    computer.ram[:-1] = _NOISE
    return computer


def _finish(computer, compiled, element_at):
    assert computer.run(10**9)
    if pixel := faulty_pixel(computer.ram):
        raise FixError(explain_fault(computer.ram), _SOURCE, element_at(*pixel))
    return [table.read(computer.ram) for table in compiled.stored.values()]


def _program(graph, inputs, rows, columns):
    types, statements, tables = Values(graph.types), [], [np.zeros((), np.int32)] * 2

    def node(op, *args, value=None, **mode):
        statements.append(Node(types.new("Int32") if value is None else value, op, args, Mode(**mode), _SOURCE))
        return statements[-1].id

    x, y = node("input", slot=0), node("input", slot=1)
    element = node("add", x, node("gather", y, slot=2 + len(inputs)))
    tables += [raw.reshape(-1) for raw in inputs] + [np.arange(rows) * columns]
    for statement in graph.body.statements:
        if isinstance(statement, Node) and statement.op == "input":
            height, width = (1, 1, *inputs[statement.mode.slot].shape)[-2:]
            index = [[node("const"), x], [y, element]][height > 1][width > 1]
            node("gather", index, slot=statement.mode.slot + 2, value=statement.id)
        else:
            statements.append(_with_later_slots(statement))
    yields = node("const"), element, *graph.body.yields
    stores = [Store(len(tables) + place, 1, 2 + place) for place in range(len(graph.body.yields))]
    tables += [np.zeros(rows * columns, np.int32)] * len(stores)
    return ScreenProgram(Graph(Block(tuple(statements), yields), types), tables, columns, rows, stores=stores)


def _with_later_slots(statement):
    if isinstance(statement, Node):
        moves = statement.op in ("count", "gather")
        return replace(statement, mode=statement.mode._replace(slot=statement.mode.slot + 2 * moves))
    names = ("condition", "body")[-len(statement.blocks) :]
    blocks = (Block(tuple(map(_with_later_slots, block.statements)), block.yields) for block in statement.blocks)
    return replace(statement, **dict(zip(names, blocks, strict=True)))
