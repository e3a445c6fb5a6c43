"""`vecfix init`: a folder of example scenes to start from."""

import shlex
from pathlib import Path

import click

from pipelines.cli.options import ANY_PATH
from pipelines.examples import examples, write_new


@click.command()
@click.argument("folder", metavar="DIR", type=ANY_PATH)
def init(folder: Path) -> None:
    """Write the example scenes to a folder.

    A file that is already there is kept as it is.
    """
    for name, content in examples():
        outcome = "written" if write_new(folder / name, content) else "already there, kept"
        click.echo(f"{click.format_filename(folder / name)}: {outcome}", err=True)
    click.echo(f"Render them with: vecfix render {shlex.quote(click.format_filename(folder))}", err=True)
