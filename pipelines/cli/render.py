"""`vecfix render`: scene files and folders to pictures and verified Hack screens."""

from pathlib import Path
from typing import Any

import click

from pipelines.cli.messages import show_error, show_warning
from pipelines.cli.options import ANY_PATH, parse_engine, parse_formats, parse_size, scene_paths, set_option
from pipelines.errors import PipelineError
from pipelines.export.formats import DEFAULT_FORMATS, FORMATS
from pipelines.jobs import Job, distinct_jobs, find_jobs


@click.command()
@scene_paths
@click.option("-o", "--output", metavar="DIR", type=ANY_PATH, default="out", help="Where to write.  [default: out]")
@click.option(
    "-f",
    "--format",
    "formats",
    metavar="NAME,...",
    multiple=True,
    callback=parse_formats,
    help=f"Any of {', '.join(FORMATS)}.  [default: png, and screen if the frame fits the Hack screen]",
)
@click.option("--size", metavar="WxH", callback=parse_size, help="Frame size, in place of each scene's own.")
@set_option
@click.option(
    "--engine",
    metavar="NAME",
    default="fused",
    show_default=True,
    callback=parse_engine,
    help="fused (SIMD) or limbs (the Hack computer's 16-bit arithmetic). Both give the same bits.",
)
@click.option("-j", "--workers", metavar="N", type=click.IntRange(min=1), help="Threads.  [default: one a core]")
@click.option("--tile", metavar="N", type=click.IntRange(min=1), help="Trace NxN squares, not full-width bands.")
@click.pass_context
def render(context: click.Context, paths: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Render scene files, and every *.toml under a folder.

    A bad scene does not stop the others. Every Hack screen is verified on the emulator before it is written.
    """
    from pipelines.batch import Settings, run_job

    settings = Settings(**options)
    failed = False
    jobs: list[Job] = []
    for path in paths:
        try:
            jobs += find_jobs(path, output)
        except PipelineError as error:
            show_error(error)
            failed = True
    for job in distinct_jobs(jobs, settings.formats or DEFAULT_FORMATS):
        try:
            outcome = run_job(job, settings, show_warning)
        except PipelineError as error:
            show_error(error)
            failed = True
        else:
            files = ", ".join(map(str, outcome.files))
            click.echo(f"{job.source} -> {files}{' (verified)' if outcome.verified else ''}", err=True)
    context.exit(1 if failed else 0)
