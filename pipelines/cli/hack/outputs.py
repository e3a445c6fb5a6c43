"""Overwrite protection for the `hack` commands, which recognise their own earlier output by its content."""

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

_CHECKSUM_LINE = b"// vecfix replaces this file only while the lines above have the CRC-32 %08x.\n"
_CHECKSUM_LENGTH = len(_CHECKSUM_LINE % 0)


def replacing(
    path: Path, source: Path, is_own: Callable[[bytes], bool], overwrite: bool
) -> AbstractContextManager[BinaryIO]:
    """Like `saving`, but without `overwrite` an existing file must be empty, or its content must pass `is_own`."""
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


def with_checksum(listing: bytes) -> bytes:
    """Append a comment with the listing's CRC-32, so that a later edit can be detected."""
    return listing + _CHECKSUM_LINE % zlib.crc32(listing)


def has_valid_checksum(content: bytes) -> bool:
    text = content.replace(b"\r\n", b"\n")
    return with_checksum(text[:-_CHECKSUM_LENGTH]) == text


def is_machine_code(content: bytes) -> bool:
    """Whether it is only lines of 16 binary digits. A comment would mean that a person has edited it."""
    return re.fullmatch(rb"(?:[01]{16}\r?\n)++", content) is not None


def is_disassembly(content: bytes) -> bool:
    from hack_target.assembler import assemble
    from hack_target.disassembler import disassemble

    text = content.decode(errors="replace").replace("\r\n", "\n")
    with suppress(HackError):
        return disassemble(assemble(text)) == text
    return False
