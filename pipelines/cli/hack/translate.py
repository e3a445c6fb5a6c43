"""`vecfix hack asm` and `disasm`: between assembly and machine code."""

from pathlib import Path

import click

from pipelines.cli.hack.options import destination, overwrite_option
from pipelines.cli.messages import show_warning
from pipelines.cli.options import ANY_PATH, FILE_PATH
from pipelines.errors import PipelineError

_STDOUT = Path("-")


@click.command()
@click.argument("source", metavar="FILE.asm", type=FILE_PATH)
@click.option("-o", "--output", metavar="FILE", type=ANY_PATH, help="Where to write; - is stdout. [default: FILE.hack]")
@overwrite_option
def asm(source: Path, output: Path | None, overwrite: bool) -> None:
    """Assemble a program into a .hack file.

    Takes the dialects of both official tools, and lists every mistake with its line.
    """
    from hack_target.assembler import to_hack_text
    from pipelines.cli.hack.programs import ProgramFile

    program = ProgramFile(source, default_suffix=".asm")
    if not program.is_assembly:
        raise PipelineError(f"{source}: is machine code already; `vecfix hack disasm` turns it into assembly")
    _write(to_hack_text(program.rom), source, output or source.with_suffix(".hack"), program.rom.size, overwrite)


@click.command()
@click.argument("source", metavar="FILE.hack", type=FILE_PATH)
@click.option("-o", "--output", metavar="FILE", type=ANY_PATH, default="-", help="Where to write. [default: stdout]")
@overwrite_option
def disasm(source: Path, output: Path, overwrite: bool) -> None:
    """Turn a .hack file back into assembly.

    The result has a label at each jump target, and assembles to the same words.
    """
    from hack_target.disassembler import disassemble, is_documented
    from pipelines.cli.hack.programs import ProgramFile

    program = ProgramFile(source, default_suffix=".hack")
    if raw := [address for address, word in enumerate(program.rom.tolist()) if not is_documented(word)]:
        show_warning(
            source,
            f"undocumented instructions ({len(raw):,}, the first at {program.location(raw[0])}) are written as .word, "
            "which the official tools do not read",
        )
    _write(disassemble(program.rom), source, output, program.rom.size, overwrite)


def _has_text(path: Path, text: str) -> bool:
    try:
        return path.is_file() and path.stat().st_size == len(text) and path.read_bytes() == text.encode("ascii")
    except OSError:
        return False


def _write(text: str, source: Path, output: Path, instructions: int, overwrite: bool) -> None:
    if output == _STDOUT:
        click.echo(text, nl=False)
        return
    if overwrite or not _has_text(output, text.replace("\n", "\r\n")):  # the same lines, saved on Windows, are left
        destination(output, source, overwrite).write(text.encode("ascii"))
    names = " -> ".join(map(click.format_filename, (source, output)))
    click.echo(f"{names} ({instructions:,} instruction{'s' * (instructions != 1)})", err=True)
