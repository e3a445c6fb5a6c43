"""What the `hack` commands make of a file that is no program, and which files they replace."""

import os
import shutil
import sys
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
    output = Path(command.split()[-1])

    def write(name, value, *options):
        Path(f"{name}.asm").write_text(f"@SCREEN\nM={value}\n")
        Path(f"{name}.py").write_text(f"SIZE = 2, 2\ndef shade(p):\n    return p.u * {value}\n")
        return vecfix("hack", *command.format(name).split(), *options).exit_code, output.read_bytes()

    first, second = write("a", 0), write("a", 1)
    assert first[0] == second[0] == 0 and first != second
    assert write("b", 0) == (1, second[1])  # another input's
    output.write_bytes(b"// my note\n" + second[1])
    assert write("a", 0) == (1, b"// my note\n" + second[1])
    shutil.rmtree(".vecfix")
    output.write_bytes(second[1])  # the user's, though it looks like ours
    assert write("a", 0) == (1, second[1]) and not Path(".vecfix").exists()
    assert write("a", 0, "--overwrite") == first


@pytest.mark.parametrize(
    "commands",
    [("convert a.png", "hack run a.asm --screen out/a.png"), ("convert a.png -f hack", "hack asm a.asm -o out/a.hack"),
     ("shade a.py -f hack", "hack compile a.py -o out/a.hack"),
     ("hack asm a.asm -o out/a", "hack disasm a.asm -o out/a"),
     ("convert in", "hack run a.asm --screen out/sub/a.screen.bin")],
)  # fmt: skip
@pytest.mark.parametrize("order", [1, -1])
def test_no_command_replaces_anothers_output(vecfix, commands, order):
    Path("in/sub").mkdir(parents=True)
    for name in "a.png", "in/sub/a.png":
        Image.new("L", (512, 256), 0).save(name)
    Path("a.asm").write_text(MINE)
    Path("a.py").write_text("SIZE = 2, 2\nshade = lambda p: p.u")
    first, second = (command.split() for command in commands[::order])
    output = Path(commands[1].split()[-1])
    assert vecfix(*first).exit_code == 0
    before, result = output.read_bytes(), vecfix(*second)
    assert (result.exit_code, output.read_bytes()) == (1, before) and "another command" in result.stderr


def test_a_file_with_nothing_to_lose_needs_no_flag(vecfix):
    Path("a.asm").write_text("@1")
    for before, after in (b"", b"\n"), (b"0000000000000001\r\n", b"\r\n"):
        Path("a.hack").write_bytes(before)
        assert vecfix("hack", "asm", "a.asm").exit_code == 0
        assert Path("a.hack").read_bytes() == b"0000000000000001" + after


def test_a_screenshot_is_an_input_like_any_other_picture(vecfix):
    Path("a.asm").write_text(MINE)
    vecfix("hack", "run", "a.asm", "--screen", "shots/a.png")
    assert vecfix("convert", ".", "-f", "pbm").exit_code == 0 and Path("out/shots/a.pbm").exists()


@pytest.mark.skipif(sys.platform == "win32", reason="needs links and pipes")
def test_a_link_is_written_through_and_a_pipe_is_refused(vecfix):
    Path("link.hack").symlink_to("roms/a.hack")
    for word in 0, 1:
        Path("a.asm").write_text(f"@{word}")
        assert vecfix("hack", "asm", "a.asm", "-o", "link.hack").exit_code == 0
        assert Path("roms/a.hack").read_text() == f"{word:016}\n"
    os.mkfifo("pipe")
    assert "not a file" in vecfix("hack", "asm", "a.asm", "-o", "pipe", "--overwrite").stderr
