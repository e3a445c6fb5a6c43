"""Errors and warnings that do not stop a batch, on stderr."""

from pathlib import Path

import click

from pipelines.errors import PipelineError


def show_error(error: PipelineError) -> None:
    """A line for each mistake; indented lines quote the source or give a hint."""
    for line in str(error).split("\n"):
        click.echo(line if line.startswith(" ") else f"Error: {line}", err=True)


def show_warning(source: Path, warning: str) -> None:
    click.echo(f"Warning: {click.format_filename(source)}: {warning}", err=True)
