"""`vecfix hack`: the commands that work on files for the Hack computer."""

import click

from hack_target.errors import HackError
from pipelines.cli.hack.compile import compile_
from pipelines.cli.hack.pack import pack
from pipelines.cli.hack.run import run
from pipelines.cli.hack.translate import asm, disasm
from pipelines.cli.hack.verify import verify
from pipelines.cli.messages import show_error
from pipelines.errors import PipelineError


class _Hack(click.Group):
    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except HackError as error:
            show_error(PipelineError(error))
            ctx.exit(1)


@click.group(cls=_Hack, commands=[asm, compile_, disasm, pack, run, verify])
def hack() -> None:
    """Tools for the nand2tetris Hack computer."""
