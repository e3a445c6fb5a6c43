"""Runs a kernel on the emulated Hack computer: each element is a pixel, which reads and writes tables."""

from dataclasses import replace
from itertools import count

import numpy as np

from hack_target.compiler import ScreenProgram, Store, compile_screen, explain_fault
from hack_target.compiler.faults import faulty_pixel
from hack_target.emulator import Computer
from vecfix import ENGINES, FixError, tree
from vecfix.errors import Source
from vecfix.graph import Block, Graph, Node
from vecfix.primitives import Mode

BACK_ENDS = (*ENGINES, "hack")
_SOURCE = Source("test", ())
_BATCH = 512  # a row of the screen


def run_on_hack(traced, *args):
    """Like `traced(*args)`, for inputs of up to two dimensions."""
    call = traced.bind(*args)
    lanes = call.graph.lane_slots
    shape = np.broadcast_shapes(*(call.inputs[slot].shape for slot in lanes))
    rows, columns = (1, 1, *shape)[-2:]
    results = np.zeros((len(call.graph.body.yields), rows, columns), np.int32)
    for first in range(0, columns, _BATCH):
        batch = slice(first, first + _BATCH)
        inputs = [
            raw[..., batch] if slot in lanes and raw.shape[-1:] == (columns,) else raw
            for slot, raw in enumerate(call.inputs)
        ]
        program = _as_program(call.graph, inputs, rows, results[..., batch].shape[-1])
        compiled = compile_screen(program)
        computer = Computer(compiled.rom)
        computer.ram[:-1] = np.random.default_rng(0).integers(1 << 16, size=len(computer.ram) - 1)
        assert computer.run(10**9)
        if pixel := faulty_pixel(computer.ram):
            element = (pixel[1], first + pixel[0])[2 - len(shape) :]
            raise FixError(explain_fault(computer.ram), _SOURCE, element)
        for result, store in zip(results, program.stores, strict=True):
            result[:, batch] = compiled.stored[store.slot].read(computer.ram).reshape(rows, -1)
    pairs = zip(tree.values_in(call.results), results, strict=True)
    return tree.with_values(call.results, (result.adopt(raw.reshape(shape)) for result, raw in pairs))


def _as_program(graph, inputs, rows, columns):
    ids, statements, tables = count(10**6), [], [np.zeros((), np.int32)] * 2

    def node(op, *args, number=0, value=None, **mode):
        statements.append(Node(next(ids) if value is None else value, op, args, Mode(number, **mode), _SOURCE))
        return statements[-1].id

    x, y = node("input", number=0), node("input", number=1)
    element = node("add", x, node("scale", y, node("const", number=columns), signs=(1,)))
    tables += [raw.reshape(-1) for raw in inputs]
    for statement in graph.body.statements:
        if isinstance(statement, Node) and statement.op == "input":
            height, width = (1, 1, *inputs[statement.mode.number].shape)[-2:]
            index = [[node("const"), x], [y, element]][height > 1][width > 1]
            node("gather", index, number=statement.mode.number + 2, value=statement.id)
        else:
            statements.append(_with_later_slots(statement))
    yields = node("const", number=-1), element, *graph.body.yields
    stores = [Store(len(tables) + place, 1, 2 + place) for place in range(len(graph.body.yields))]
    tables += [np.zeros(rows * columns, np.int32)] * len(stores)
    return ScreenProgram(Graph(Block(tuple(statements), yields)), tables, columns, rows, stores=stores)


def _with_later_slots(statement):
    if isinstance(statement, Node):
        moves = statement.op in ("count", "gather")
        return replace(statement, mode=statement.mode._replace(number=statement.mode.number + 2 * moves))
    names = ("condition", "body")[-len(statement.blocks) :]
    blocks = (Block(tuple(map(_with_later_slots, block.statements)), block.yields) for block in statement.blocks)
    return replace(statement, **dict(zip(names, blocks, strict=True)))


def run_on(engine, traced, *args):
    return run_on_hack(traced, *args) if engine == "hack" else traced(*args, engine=engine)
