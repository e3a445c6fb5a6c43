"""Writes the raster scan: the loops over rows and pixels, and the drawing.

A column's work is done while the first row is drawn, and kept in tables for the other rows.
"""

from collections.abc import Sequence

import numpy as np

from hack_target import screen
from hack_target.compiler.flow import Condition, as_region
from hack_target.compiler.hoisting import RasterPlan
from hack_target.compiler.lookups import Lookup
from hack_target.compiler.memory import HOISTED, SCREEN_WORD, X, Y
from hack_target.compiler.memos import worth_memoising
from hack_target.compiler.program import COLUMN_SLOT
from hack_target.compiler.regions import RegionWriter
from hack_target.compiler.rom import Draft, RomWriter
from hack_target.compiler.words import SHORT
from hack_target.machine import SCREEN


class RasterScan:
    def __init__(self, rom: RomWriter, plan: RasterPlan, lookups: Sequence[Lookup]) -> None:
        self._rom, self._program, self._code = rom, rom.program, rom.code
        self._frame, self._lookups = plan.frame, lookups
        self._row, self._column, self._pixel = (as_region(block, rom.ranges) for block in plan[1:4])
        rom.places |= {value: rom.inputs[slot] for value, slot in plan.inputs.items()}
        self._bits = rom.memory.column(16, SHORT, "drawing", 1 << np.arange(16))

    def draft(self) -> Draft:
        rom, code, program = self._rom, self._code, self._program
        x = rom.input(COLUMN_SLOT)
        cached = {value: rom.memory.column(program.width, rom.ranges[value], HOISTED) for value in self._column.yields}
        rom.kept |= {value: (table, x) for value, table in cached.items()}
        rom.keep(self._row.yields)
        for lookup in self._lookups:
            rom.fill(lookup)
        rom.start_frame(self._frame)
        rom.operations.memoised = worth_memoising(self._pixel, rom.ranges, rom.stored.keys() | rom.computed.keys())
        code.emit(f"@{SCREEN} D=A @{SCREEN_WORD} M=D (row)")
        rom.write(self._row, 1 / program.width)
        code.emit("@pixel 0;JMP (column)")
        column = rom.write(self._column, 1 / program.height)
        for value, table in cached.items():
            rom.operations.scatter(table, x, column.value(value))
        code.emit(f"@pixel.start 0;JMP (pixel) @{Y} D=M @column D;JEQ (pixel.start)")
        rom.operations.poll()
        self._finish_pixel(rom.write(self._pixel, 1))
        self._advance()
        rom.finish_frame()
        return rom.draft()

    def _finish_pixel(self, writer: RegionWriter) -> None:
        code, yields = self._code, self._pixel.yields
        code.mark("draw")
        black, white, drawn = (code.label() for _ in range(3))
        writer.jump(Condition("set", yields[:1]), white, black)
        bit = f"@{X} D=M @15 D=D&A @{self._bits.start} A=D+A"
        code.emit(f"({black}) {bit} D=M @{SCREEN_WORD} A=M M=D|M @{drawn} 0;JMP ({white})")
        if self._program.animation:  # the last frame is still on the screen
            code.emit(f"{bit} D=!M @{SCREEN_WORD} A=M M=D&M")
        code.mark(drawn)
        for store in self._program.stores:
            wanted, done = code.label(), code.label()
            if store.when is not None:
                writer.jump(Condition("set", (yields[store.when],)), wanted, done)
            code.mark(wanted)
            index, value = (writer.value(yields[place]) for place in (store.index, store.value))
            self._rom.operations.scatter(self._rom.stored[store.slot], index, value)
            code.mark(done)
        carries = self._program.carries
        targets = [self._rom.input(carry.slot) for carry in carries]
        writer.copy_all([writer.value(yields[carry.result]) for carry in carries], targets)

    def _advance(self) -> None:
        code, last = self._code, self._program.width - 1
        if self._program.serpentine:
            code.emit(f"@{Y} D=M @1 D=D&A @draw.right D;JEQ @{X} D=M @draw.down D;JEQ @{X} M=D-1")
            code.emit(f"@15 D=D&A @pixel D;JNE @{SCREEN_WORD} M=M-1 @pixel 0;JMP (draw.right)")
        code.emit(f"@{X} D=M @{last} D=D-A @draw.down D;JEQ @{X} MD=M+1")
        code.emit(f"@15 D=D&A @pixel D;JNE @{SCREEN_WORD} M=M+1 @pixel 0;JMP (draw.down)")
        words_on = screen.ROW_WORDS
        if not self._program.serpentine:
            code.emit(f"@{X} M=0")
            words_on -= last // screen.WORD_BITS
        code.emit(f"@{words_on} D=A @{SCREEN_WORD} M=D+M @{Y} MD=M+1 @{self._program.height} D=D-A @row D;JLT")
