"""The `vecfix` command, a module to each subcommand. They import numpy only once they run."""

try:
    from pipelines.cli import interrupts
except KeyboardInterrupt:
    raise SystemExit(130) from None

with interrupts.Guard():
    import gc
    from typing import Any

    import click

    from pipelines.cli.check import check
    from pipelines.cli.convert import convert
    from pipelines.cli.escaping import escaped_output
    from pipelines.cli.hack import hack
    from pipelines.cli.init import init
    from pipelines.cli.messages import show_error
    from pipelines.cli.preview import preview
    from pipelines.cli.profile import profile
    from pipelines.cli.render import render
    from pipelines.cli.schema import schema
    from pipelines.cli.selftest import selftest
    from pipelines.cli.shade import shade
    from pipelines.cli.sprites import sprites
    from pipelines.cli.view import view
    from pipelines.errors import PipelineError


class _Vecfix(click.Group):
    """Gives every subcommand the same exit statuses, and escapes all that it prints."""

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        """Runs the installed command."""
        with interrupts.Guard():
            try:
                return super().__call__(*args, **kwargs)
            finally:
                gc.freeze()  # or Python would spend up to a tenth of a second collecting modules as it exits

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        with escaped_output():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> object:
        ctx.color = True  # or click would drop a name's escape sequences from a pipe, where they should be shown
        with escaped_output():
            try:
                return super().invoke(ctx)
            except PipelineError as error:
                show_error(error)
                ctx.exit(1)
            except KeyboardInterrupt:
                click.echo("Interrupted", err=True)
                ctx.exit(interrupts.STATUS)


@click.group(
    "vecfix",
    cls=_Vecfix,
    commands=[render, sprites, shade, convert, view, preview, profile, init, check, schema, selftest, hack],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="vecfix")
def main() -> None:
    """Render scenes in exact Q16.16 fixed point, for the nand2tetris Hack screen and as ordinary pictures."""
