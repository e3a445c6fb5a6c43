"""Errors, warnings and progress lines that do not stop a command, on stderr."""

import re
import time
from collections.abc import Sequence
from pathlib import Path

import click

from pipelines.cli.escaping import escaped
from pipelines.errors import PipelineError

BEAT_SECONDS = 5  # between plain lines of progress
BEAT_CYCLES = 1 << 28  # the emulator runs this many between readings of the clock
_WHOLE_LINE = re.compile(r"^  |: |:\Z")


def show_line(line: str) -> None:
    click.echo(escaped(line), err=True)


def show_error(error: PipelineError) -> None:
    """Prints a line for each mistake. Indented lines quote the source or give a hint."""
    for number, line in enumerate(lines_of(str(error))):
        show_line(line if number and line.startswith("  ") else f"Error: {line}")


def lines_of(message: str) -> list[str]:
    """Returns an error's lines, escaped. Ours are indented or have a colon, so any other break is in a name."""
    first, *others = message.split("\n")
    lines = [first]
    for line in others:
        if _WHOLE_LINE.search(lines[-1]) and _WHOLE_LINE.search(line):
            lines.append(line)
        else:
            lines[-1] += f"\n{line}"
    return list(map(escaped, lines))


def show_warning(source: Path, warning: str) -> None:
    show_line(f"Warning: {source}: {warning}")


def show_jack_total(folder: Path, commands: Sequence[int]) -> None:
    """Says what these Jack classes take together. The Java VM emulator crashes on a program that is too long."""
    from hack_target.jack import OS_COMMANDS, VM_BUDGET, VM_COMMANDS

    own, whole = sum(commands), sum(commands) + OS_COMMANDS
    subject = f"{len(commands)} Jack classes take" if len(commands) > 1 else "1 Jack class takes"
    total = f"{subject} {own:,} VM commands, or {whole:,} with the OS, of the VM emulator's {VM_COMMANDS:,}"
    if own > VM_BUDGET:
        verdict = "they do not fit one program" if whole > VM_COMMANDS else "that leaves little for your own code"
        show_warning(folder, f"{total}: {verdict}; use fewer frames or smaller sizes")
    else:
        show_line(f"{total}. That leaves {VM_COMMANDS - whole:,} for your own code")


class Heartbeat:
    """Prints a line only when there has been none for a while."""

    def __init__(self) -> None:
        self._last = time.monotonic()

    def say(self, line: str) -> None:
        if time.monotonic() - self._last > BEAT_SECONDS:
            self._last = time.monotonic()
            show_line(line)
