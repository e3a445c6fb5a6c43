"""Runs the named benchmarks, or all of them."""

import compileall
import importlib
import os
import platform

import click

from benchmarks.harness import ROOT, SPECIALISE, unless_missing

SUITES = (
    "frames",
    "renderers",
    "solids",
    "cutters",
    "arithmetic",
    "dither",
    "palettes",
    "outlines",
    "batches",
    "startup",
    "examples",
    "folder",
    "edits",
    "release",
    "raycast",
    "window",
    "meshes",
    "character",
    "sprites",
    "embree",
    "snowman",
    "cornell",
    "convergence",
    "denoise",
    "emulator",
    "jack",
)


@click.command()
@click.argument("suites", nargs=-1, type=click.Choice(SUITES))
def main(suites: tuple[str, ...]) -> None:
    click.echo(f"{platform.system()} {platform.machine()}, Python {platform.python_version()}")
    os.environ[SPECIALISE] = "1"  # Warm figures are of special kernels. `users_environment` takes this out again.
    for package in "vecfix", "pipelines", "hack_target":  # as pip does on installing them
        compileall.compile_dir(ROOT / package, quiet=1)
    for name in suites or SUITES:
        click.echo(name)
        for row in unless_missing(importlib.import_module(f"benchmarks.{name}").figures()):
            click.echo(row)


main()
