"""Runs the named benchmarks, or all of them."""

import importlib
import platform

import click

from benchmarks.harness import MissingPeer

SUITES = ("frames", "raycast", "meshes", "batches", "dither", "startup", "emulator", "snowman", "cornell")


@click.command()
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
def main(suites: tuple[str, ...]) -> None:
    click.echo(f"{platform.system()} {platform.machine()}, Python {platform.python_version()}")
    for name in suites or SUITES:
        click.echo(name)
        try:
            for figure in importlib.import_module(f"benchmarks.{name}").figures():
                click.echo(figure)
        except MissingPeer as missing:
            click.echo(f"  skipped: {missing}")


main()
