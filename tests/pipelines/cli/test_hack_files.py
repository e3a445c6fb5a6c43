"""What the `hack` commands make of a file that is no program, and which files they replace."""

from pathlib import Path

import pytest
from PIL import Image

MINE = "// by hand\n(END)\n@END\n0;JMP\n"
NOT_PROGRAMS = {
    "a.tst": ("load a.asm,\n" + "set RAM[0] 1,\n" * 99, "test script"),
    "a.vm": ("push constant 1\nadd\n" * 99, "VM code"),
    "a.jack": ("class A {\n" + "let a = 1;\n" * 99, "Jack source"),
    "a.cmp": ("| RAM[0] |\n" * 99, "expected output"),
    "a.hdl": ("CHIP A {\n" + "Not(in=a, out=b);\n" * 99, "chip"),
    "a.pbm": ("P1\n2 99\n" + "0 1\n" * 99, "not look like a Hack program"),
    "a.png": ("\x89PNG\r\n\x1a\n\0\0", "not a Hack program"),
    "vm.asm": ("push constant 1\n" * 99, "not look like a Hack program"),
    "text.hack": (MINE * 99, "should end in .asm"),
    "binary.asm": ("0000000000000001\n" * 99, "should end in .hack"),
}


@pytest.mark.parametrize("command", ["run", "asm", "disasm"])
@pytest.mark.parametrize("name", NOT_PROGRAMS)
def test_another_kind_of_file_gets_one_error(vecfix, command, name):
    text, cause = NOT_PROGRAMS[name]
    Path(name).write_bytes(text.encode("latin-1"))
    result = vecfix("hack", command, name)
    (line,) = result.stderr.splitlines()
    assert result.exit_code == 1 and name in line and cause in line


@pytest.mark.parametrize(
    "command",
    ["disasm {}.asm -o x.asm", "asm {}.asm -o x.hack", "compile {}.py -o x.asm", "compile {}.py -o x.hack",
     "run {}.asm --screen x.png", "run {}.asm --screen x.bin", "run {}.asm --gif x.gif"],
)  # fmt: skip
def test_only_a_commands_own_output_is_replaced(vecfix, command):
    for name, value in ("a", 0), ("b", 1):
        Path(f"{name}.asm").write_text(f"@SCREEN\nM={value}\n")
        Path(f"{name}.py").write_text(f"SIZE = 2, 2\ndef shade(p):\n    return p.u * {value}\n")
    output = Path(command.split()[-1])

    def write(name, *options):
        return vecfix("hack", *command.format(name).split(), *options).exit_code, output.read_bytes()

    first, second = write("a"), write("b")
    assert first[0] == second[0] == 0 and first != second
    if output.suffix in (".png", ".gif"):
        Image.new("L", (512, 256), 99).save(output)
    else:
        output.write_bytes(b"// my note\n" + second[1])
    mine = output.read_bytes()
    assert write("a") == (1, mine)
    assert write("a", "--overwrite") == first
