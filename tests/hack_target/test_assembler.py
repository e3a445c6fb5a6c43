"""The assembler, against the `hack-assembler` package, and what it refuses."""

import pickle
import random
from itertools import product

import pytest

from hack_target.assembler import assemble, assemble_with_symbols, from_hack_text, to_hack_text
from hack_target.errors import AssemblyError, HackError
from hack_target.machine import spell

COMPUTATIONS = "0 1 -1 D A !D !A -D -A D+1 A+1 D-1 A-1 D+A D-A A-D D&A D|A M !M -M M+1 M-1 D+M D-M M-D D&M D|M"
INSTRUCTIONS = [
    "".join(fields)
    for fields in product(
        ["", "M=", "D=", "MD=", "A=", "AM=", "AD=", "AMD="],
        COMPUTATIONS.split(),
        ["", ";JGT", ";JEQ", ";JGE", ";JLT", ";JNE", ";JLE", ";JMP"],
    )
]


def test_every_instruction_agrees_with_hasm_and_is_spelled_back(hasm):
    lines = [*INSTRUCTIONS, "@0", "@32767"]
    rom = assemble("\n".join(lines))
    assert to_hack_text(rom) == hasm("\n".join(lines))
    assert [spell(word) for word in rom.tolist()] == lines


def test_labels_and_variables_agree_with_hasm(hasm):
    generator = random.Random(2)
    labels = [f"Main.f$loop:{n}" for n in range(50)]
    names = [*labels, *(f"R{n}" for n in range(20)), "SP", "LCL", "ARG", "THIS", "THAT", "SCREEN", "KBD", "kbd", "007"]
    lines = [f"@{generator.choice(names)}" for _ in range(2000)] + [f"({label})" for label in labels] + INSTRUCTIONS
    generator.shuffle(lines)
    assert to_hack_text(assemble("\n".join(lines))) == hasm("\n".join(lines))


def test_symbols_are_reported():
    symbols = assemble_with_symbols("@i\n@END\n@j\n(END)").symbols
    assert (symbols["i"], symbols["j"], symbols["END"]) == (16, 17, 3)


@pytest.mark.parametrize(
    ("dialect", "common"),
    [
        ("DM=1", "MD=1"),
        ("ADM=1", "AMD=1"),
        ("D=A+D", "D=D+A"),
        ("D=M+D", "D=D+M"),
        ("D=M&D", "D=D&M"),
        ("D=A|D", "D=D|A"),
        ("\tD = D + 1 ; JGT // up", "D=D+1;JGT"),
        ("\ufeff// é\r\n\r\n( L )\r@ L\r\n0;JMP", "@0\n0;JMP"),
        ("// nothing", ""),
    ],
)
def test_both_dialects_mean_the_same(dialect, common):
    assert assemble(dialect).tolist() == assemble(common).tolist()


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("@32768", "out of range"),
        ("@-1", "out of range"),
        pytest.param("@" + "9" * 5000, "out of range", id="huge"),
        ("@", "decimal number or a name"),
        ("@0x10", "decimal number or a name"),
        ("(START)", "already defined on line 2"),
        ("(R1)", "predefined"),
        ("(1st)", "not a label"),
        ("(OPEN", "not a label"),
        ("DD=1", "unknown destination 'DD'"),
        ("=1", "unknown destination"),
        ("D=A+M", "unknown computation 'A+M'"),
        ("D=", "unknown computation"),
        ("0;", "unknown jump"),
        ("0;jmp", "capitals"),
    ],
)
def test_errors_name_the_file_line_and_cause(line, cause):
    with pytest.raises(AssemblyError) as error:
        assemble(f"// page\f\r\n(START)\n\n{line}\n@0", name="bad.asm")
    assert str(error.value).startswith("bad.asm:4: ")
    assert cause in str(error.value)
    assert str(pickle.loads(pickle.dumps(error.value))) == str(error.value)


def test_the_rom_and_the_ram_have_an_end():
    assert len(assemble("@1\n" * 32768 + "(UNUSED)")) == 32768
    with pytest.raises(AssemblyError, match=":32769: the ROM is full"):
        assemble("@1\n" * 32769)
    with pytest.raises(AssemblyError, match=r":1: .* past the end"):
        assemble("@END\n" * 32768 + "(END)")
    with pytest.raises(AssemblyError, match=":16369: no RAM is left"):
        assemble("".join(f"@v{n}\n" for n in range(16369)))
    with pytest.raises(AssemblyError, match=":32769: the ROM is full"):
        from_hack_text(f"{0:016b}\n" * 32769)
    with pytest.raises(HackError, match="not 32,769"):
        to_hack_text([0] * 32769)


def test_hack_text_round_trips_however_it_was_saved():
    words = list(range(0, 65536, 51))
    text = to_hack_text(words)
    assert text == "".join(f"{word:016b}\n" for word in words)
    assert from_hack_text("\ufeff" + text.replace("\n", " \r\n\r\n")).tolist() == words
    assert to_hack_text([]) == ""


@pytest.mark.parametrize("line", ["0" * 15, "0" * 17, "0" * 15 + "2", "D=A"])
def test_bad_hack_text_names_its_line(line):
    with pytest.raises(AssemblyError, match=r"a\.hack:2: expected 16 binary digits"):
        from_hack_text(f"{1:016b}\n{line}\n", name="a.hack")
