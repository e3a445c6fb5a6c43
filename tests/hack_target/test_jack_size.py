"""The size estimate against a real ROM: Jack, compiled, translated as the book does, assembled and run."""

import numpy as np
import pytest

from hack_target import screen
from hack_target.assembler import assemble
from hack_target.emulator import Computer
from hack_target.jack import jack_class, sprite_class
from tests.hack_target.jack_compiler import compile_jack

PUSH = "@SP A=M M=D @SP M=M+1"
POP = "@SP AM=M-1 D=M"
BASES = {"local": "LCL", "argument": "ARG", "this": "THIS", "that": "THAT"}
FIXED = {"pointer": 3, "temp": 5, "static": 16}
SAVED = ["LCL", "ARG", "THIS", "THAT"]
BINARY = {"add": "D+M", "sub": "M-D", "and": "D&M", "or": "D|M"}


def translate(command, label):
    """One VM command as instructions with spaces between them."""
    match command:
        case "push", "constant", number:
            return f"@{number} D=A {PUSH}"
        case "push", segment, index if segment in BASES:
            return f"@{index} D=A @{BASES[segment]} A=D+M D=M {PUSH}"
        case "push", segment, index:
            return f"@{FIXED[segment] + index} D=M {PUSH}"
        case "pop", segment, index if segment in BASES:
            return f"@{index} D=A @{BASES[segment]} D=D+M @R13 M=D {POP} @R13 A=M M=D"
        case "pop", segment, index:
            return f"{POP} @{FIXED[segment] + index} M=D"
        case ("not",):
            return "@SP A=M-1 M=!M"
        case ("eq" | "lt" | "gt" as test,):
            return f"{POP} A=A-1 D=M-D M=-1 @{label} D;J{test.upper()} @SP A=M-1 M=0 ({label})"
        case "label", name:
            return f"({name})"
        case "goto", name:
            return f"@{name} 0;JMP"
        case "if-goto", name:
            return f"{POP} @{name} D;JNE"
        case "function", name, variables, _:
            return f"({name})" + f" @0 D=A {PUSH}" * variables
        case "call", name, arguments:
            save = " ".join(f"@{register} D=M {PUSH}" for register in SAVED)
            frame = f"D=M @LCL M=D @{arguments + 5} D=D-A @ARG M=D"
            return f"@{label} D=A {PUSH} {save} @SP {frame} @{name} 0;JMP ({label})"
        case ("return",):
            restore = " ".join(f"@R13 AM=M-1 D=M @{register} M=D" for register in reversed(SAVED))
            result = f"{POP} @ARG A=M M=D D=A+1 @SP M=D"
            return f"@LCL D=M @R13 M=D @5 A=D-A D=M @R14 M=D {result} {restore} @R14 A=M 0;JMP"
        case (operation,):
            return f"{POP} A=A-1 M={BINARY[operation]}"


@pytest.mark.parametrize(
    ("height", "width", "x"), [(1, 1, 0), (16, 16, 32), (16, 16, 5), (128, 256, 0), (100, 333, 27)]
)
def test_the_rom_draws_the_picture_and_is_about_the_size_said(height, width, x):
    picture = np.random.default_rng(width).random((height, width)) < 0.5
    made = jack_class("Art", [picture], (x, 3))
    boot = f"@256 D=A @SP M=D {translate(('call', 'Art.draw', 0), 'halt')} @halt 0;JMP".split()
    body = " ".join(translate(command, f"at{n}") for n, command in enumerate(compile_jack(made.text))).split()
    computer = Computer(assemble("\n".join(boot + body)))
    assert computer.run(50_000_000)

    expected = np.ones((256, 512), bool)
    expected[3 : 3 + height, x : x + width] = picture
    assert np.array_equal(screen.unpack(computer.screen), expected)
    assert made.rom_words == pytest.approx(sum(not line.startswith("(") for line in body), rel=0.15)


PROGRAM = """
class Memory {
    static int free;
    function int alloc(int size) { let free = free + size; return (free - size) + 2048; }
    function void deAlloc(int block) { return; }
    function void main() {
        var int sprite;
        let sprite = ArtSprite.new();
        do ArtSprite.show(sprite, 0, 32, 9);
        do ArtSprite.show(sprite, 0, ~32767, 32767);
        do ArtSprite.show(sprite, ~32767, 0, 0);
        do ArtSprite.show(sprite, 0, 32752, ~32767);
        do ArtSprite.show(ArtSprite.new(), 0, ~4, 250);
        return;
    }
}
"""


@pytest.mark.parametrize("density", [0.7, 1])
def test_a_sprite_runs_as_a_rom_whose_comparisons_overflow(density):
    picture, mask = np.random.default_rng(0).random((2, 16, 16)) < [[[0.5]], [[density]]]
    made = sprite_class("Art", [picture], [mask])
    boot = f"@256 D=A @SP M=D {translate(('call', 'Memory.main', 0), 'halt')} @halt 0;JMP".split()
    body = " ".join(translate(command, f"at{n}") for n, command in enumerate(compile_jack(made.text))).split()
    rest = " ".join(translate(command, f"os{n}") for n, command in enumerate(compile_jack(PROGRAM))).split()
    computer = Computer(assemble("\n".join(boot + body + rest)))
    assert computer.run(5_000_000)

    expected = np.ones((256, 512), bool)
    expected[250:, :11] = (picture | ~mask)[:6, 5:]
    assert np.array_equal(screen.unpack(computer.screen), expected)
    assert made.rom_words == pytest.approx(sum(not line.startswith("(") for line in body), rel=0.15)
