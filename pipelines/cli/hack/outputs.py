"""The files that the `hack` commands write. Each replaces only a file that is as the command itself would leave one."""

import os
import re
import zlib
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import BinaryIO

import click

from hack_target.errors import HackError
from pipelines.errors import PipelineError
from pipelines.files.saving import saving
from pipelines.limits import MAX_HACK_PROGRAM_BYTES

overwrite_option = click.option("--overwrite", is_flag=True, help="Replace a file that is not this command's output.")

_SEAL = b"// vecfix replaces this file only while the lines above have the CRC-32 %08x.\n"
_SEAL_LENGTH = len(_SEAL % 0)


def replacing(
    path: Path, source: Path, is_own: Callable[[bytes], bool], overwrite: bool
) -> AbstractContextManager[BinaryIO]:
    """As `saving`. `is_own` judges what is there, by at most its first `MAX_HACK_PROGRAM_BYTES`."""
    target = Path(os.path.realpath(path))
    try:
        if not overwrite and target.is_file() and not target.samefile(source):  # `saving` refuses the input
            with target.open("rb") as file:
                content = file.read(MAX_HACK_PROGRAM_BYTES)
            if content and not is_own(content):
                raise PipelineError(
                    f"{path} is not this command's own output, or was edited; move it, or replace it with --overwrite"
                )
    except OSError as error:
        raise PipelineError(f"cannot write {path}: {error.strerror}") from error
    return saving(path, source)


def sealed(listing: bytes) -> bytes:
    """With a last line that shows any later edit."""
    return listing + _SEAL % zlib.crc32(listing)


def is_sealed(content: bytes) -> bool:
    text = content.replace(b"\r\n", b"\n")
    return sealed(text[:-_SEAL_LENGTH]) == text


def is_machine_code(content: bytes) -> bool:
    """With no comments, which only a person would add."""
    return re.fullmatch(rb"(?:[01]{16}\r?\n)++", content) is not None


def is_disassembly(content: bytes) -> bool:
    from hack_target.assembler import assemble
    from hack_target.disassembler import disassemble

    text = content.decode(errors="replace").replace("\r\n", "\n")
    with suppress(HackError):
        return disassemble(assemble(text)) == text
    return False
