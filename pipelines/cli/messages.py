"""Errors and warnings that do not stop a batch, on stderr."""

from pathlib import Path

import click

from pipelines.errors import PipelineError


def show_error(error: PipelineError) -> None:
    """A scene's error has a line for each mistake."""
    for line in str(error).split("\n"):
        click.ClickException(line).show()


def show_warning(source: Path, warning: str) -> None:
    click.echo(f"Warning: {click.format_filename(source)}: {warning}", err=True)
