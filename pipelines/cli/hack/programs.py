"""Reading a Hack program from an `.asm` or `.hack` file."""

from pathlib import Path

import click

from hack_target.assembler import assemble_with_symbols, from_hack_text, source_line
from hack_target.machine import SYMBOLS
from pipelines.errors import PipelineError
from pipelines.limits import MAX_HACK_PROGRAM_BYTES


class ProgramFile:
    """The file's suffix tells its language. With any other suffix it is taken to be in `usual`."""

    def __init__(self, path: Path, usual: str) -> None:
        self.name, self.text = click.format_filename(path), _read(path)
        languages = [suffix for suffix in map(str.lower, path.suffixes) if suffix in (".asm", ".hack")]
        self.is_assembly = [usual, *languages][-1] == ".asm"
        if self.is_assembly:
            self.rom, self.symbols = assemble_with_symbols(self.text, self.name)
        else:
            self.rom, self.symbols = from_hack_text(self.text, self.name), SYMBOLS
        if not self.rom.size:
            raise PipelineError(f"{self.name}: holds no instructions")

    def place(self, address: int) -> str:
        """The file and line of an instruction."""
        return f"{self.name}:{source_line(self.text, address)[0]}"


def _read(path: Path) -> str:
    try:
        with path.open("rb") as file:
            content = file.read(MAX_HACK_PROGRAM_BYTES + 1)
    except OSError as error:
        raise PipelineError(f"{path}: {error.strerror}") from error
    if len(content) > MAX_HACK_PROGRAM_BYTES:
        raise PipelineError(f"{path}: over {MAX_HACK_PROGRAM_BYTES >> 20} MiB, the limit for a Hack program")
    if b"\0" in content:
        raise PipelineError(f"{path}: not plain text; if it is a program saved as UTF-16, save it as UTF-8")
    return content.decode(errors="replace")  # only comments hold more than ASCII, so their encoding does not matter
