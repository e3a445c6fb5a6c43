"""Reading a Hack program from an `.asm` or `.hack` file."""

import codecs
from pathlib import Path

import click

from hack_target.assembler import assemble_with_symbols, from_hack_text, language_of, source_line
from hack_target.errors import AssemblyError
from hack_target.machine import SYMBOLS
from pipelines.errors import PipelineError
from pipelines.files.reading import read_limited
from pipelines.limits import MAX_HACK_PROGRAM_BYTES

# Files that users may mistake for a Hack program, by suffix.
_KINDS = {
    ".tst": "a test script; give the .asm or .hack file that it loads",
    ".vm": "VM code; a VM translator turns that into an .asm file",
    ".jack": "Jack source; the Jack compiler and a VM translator turn that into an .asm file",
    ".hdl": "a chip's description",
    ".cmp": "a test's expected output",
    ".out": "a test's output",
    ".mem": "a screen's words",
    ".toml": "a scene; `vecfix hack compile` turns that into a ROM",
    ".py": "Python; `vecfix hack compile` turns a shader into a ROM",
}


class ProgramFile:
    """Loads a program. The suffix, `.asm` or `.hack`, gives its language; for any other, `default_suffix` does."""

    def __init__(self, path: Path, default_suffix: str) -> None:
        self.name, self.text = click.format_filename(path), _read(path)
        languages = [suffix for suffix in map(str.lower, path.suffixes) if suffix in (".asm", ".hack")]
        self.is_assembly = [default_suffix, *languages][-1] == ".asm"
        try:
            if self.is_assembly:
                self.rom, self.symbols = assemble_with_symbols(self.text, self.name)
            else:
                self.rom, self.symbols = from_hack_text(self.text, self.name), SYMBOLS
        except AssemblyError as error:
            language = language_of(self.text)
            if language == (".asm" if self.is_assembly else ".hack"):
                raise
            raise PipelineError(f"{self.name}{_wrong_kind_message(path, language, error)}") from error
        if not self.rom.size:
            raise PipelineError(f"{self.name}: holds no instructions")

    def location(self, address: int) -> str:
        """Returns the file and line of an instruction."""
        return f"{self.name}:{source_line(self.text, address)}"


def _wrong_kind_message(path: Path, language: str | None, error: AssemblyError) -> str:
    """Returns what follows the name in the one error that a file of the wrong kind gets."""
    if language:
        return f": holds {'assembly' if language == '.asm' else 'machine code'}, so its name should end in {language}"
    if kind := _KINDS.get(path.suffix.lower()):
        return f": not a Hack program, but {kind}"
    return f":{error.line}: {error.cause}; the file does not look like a Hack program (.asm or .hack)"


def _read(path: Path) -> str:
    too_large = f"over {MAX_HACK_PROGRAM_BYTES >> 20} MiB, the limit for a Hack program"
    content = read_limited(path, MAX_HACK_PROGRAM_BYTES, too_large)
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        raise PipelineError(f"{path}: saved as UTF-16; save it as UTF-8")
    if b"\0" in content:
        raise PipelineError(f"{path}: not a Hack program, which is plain text in ASCII or UTF-8 (.asm or .hack)")
    return content.decode(errors="replace")  # only comments hold more than ASCII, so their encoding does not matter
