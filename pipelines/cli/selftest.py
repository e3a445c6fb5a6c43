"""`vecfix selftest`: confirm that this machine gives the same bits as every other."""

import click

from pipelines.errors import PipelineError


@click.command()
def selftest() -> None:
    """Confirm that this machine gives the expected bits.

    Renders every example scene and shader at a small size, and compares its light and its dithered bits with the
    digests that come with vecfix. Writes no pictures.
    """
    from pipelines.examples import golden
    from vecfix import FixError

    recorded, failures = golden.recorded(), 0
    for name, expected in recorded.items():
        try:
            found = golden.digests(golden.ROOT / name)
            problem = ", ".join(f"{what} differs" for what in expected if found.get(what) != expected[what])
        except (PipelineError, FixError) as error:
            problem = str(error)
        click.echo(f"{name}: {problem or 'ok'}", err=True)
        failures += bool(problem)
    if failures:
        raise PipelineError(f"{failures} of {len(recorded)} examples do not give the expected bits")
    click.echo(f"All {len(recorded)} examples give the expected bits.", err=True)
