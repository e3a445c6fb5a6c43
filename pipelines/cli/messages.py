"""Errors, warnings and progress lines that do not stop a command, on stderr."""

import time
from pathlib import Path

import click

from pipelines.errors import PipelineError

BEAT_SECONDS = 5  # between plain lines of progress
BEAT_CYCLES = 1 << 28  # that the emulator runs between readings of the clock


def show_error(error: PipelineError) -> None:
    """A line for each mistake; indented lines quote the source or give a hint."""
    for line in str(error).split("\n"):
        click.echo(line if line.startswith(" ") else f"Error: {line}", err=True)


def show_warning(source: Path, warning: str) -> None:
    click.echo(f"Warning: {click.format_filename(source)}: {warning}", err=True)


class Heartbeat:
    """Prints a line only when there has been none for a while."""

    def __init__(self) -> None:
        self._last = time.monotonic()

    def say(self, line: str) -> None:
        if time.monotonic() - self._last > BEAT_SECONDS:
            self._last = time.monotonic()
            click.echo(line, err=True)
