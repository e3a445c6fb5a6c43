"""`vecfix hack`: the commands that work on files for the Hack computer."""

import click

from pipelines.cli.hack.verify import verify


@click.group(commands=[verify])
def hack() -> None:
    """Tools for the nand2tetris Hack computer."""
