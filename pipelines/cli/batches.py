"""The options and the main loop that `render`, `sprites`, `shade` and `convert` share."""

import functools
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, NoReturn

import click

from pipelines.batch.jobs import Job, Settings, Skipped, distinct_jobs
from pipelines.cli import options
from pipelines.cli.messages import show_jack_total
from pipelines.cli.progress import BatchProgress
from pipelines.errors import PipelineError
from pipelines.export.formats import FORMATS
from pipelines.export.layouts import LAYOUTS

# Gives the jobs for one path on the command line, and the files there that it passes over.
JobFinder = Callable[[Path, Settings], Iterable[Job | Skipped]]

_COUNT = click.IntRange(min=1)
_OPTIONS = [
    click.option(
        "-o", "--output", metavar="DIR", type=options.ANY_PATH, default="out", help="Where to write.  [default: out]"
    ),
    click.option(
        "-f",
        "--format",
        "formats",
        metavar="NAME,...",
        multiple=True,
        callback=options.parse_formats,
        help=f"Any of {', '.join(FORMATS)}.  [default: png; screen if the frame fits; gif for an animation]",
    ),
    options.size_option,
    click.option("--frames", metavar="LIST", callback=options.parse_frames, help="Only these frames, as in 3,10-19."),
    options.dither_option,
    options.palette_option,
    options.gamma_option,
    options.transparent_option,
    click.option(
        "--rotate",
        type=click.Choice((0, 90, 180, 270)),
        default=0,
        help="Turn the finished frame clockwise, for a panel that is mounted on its side.",
    ),
    click.option("--invert", is_flag=True, help="Write the negative of a black-and-white or grey dithered picture."),
    click.option("--columns", metavar="N", type=_COUNT, help="Frames in a row of format sheet."),
    click.option(
        "--at",
        metavar="X,Y",
        default="0,0",
        show_default=True,
        callback=options.parse_position,
        help="The pixel of the Hack screen where the picture's top left corner goes.",
    ),
    options.clock_option("Instructions a second that an animated ROM is paced for."),
    click.option(
        "--layout",
        metavar="NAME",
        type=click.Choice(LAYOUTS, case_sensitive=False),
        help=f"The display that formats h, bin and bmp are for: {', '.join(LAYOUTS)}.",
    ),
    click.option(
        "--engine",
        metavar="NAME",
        default="fused",
        show_default=True,
        callback=options.parse_engine,
        help="fused (SIMD) or limbs (the Hack computer's 16-bit arithmetic). Both give the same bits.",
    ),
    click.option(
        "--scheduler",
        metavar="WHERE",
        default="threads",
        show_default=True,
        callback=options.parse_scheduler,
        help="threads, processes, or a dask scheduler's tcp://HOST:PORT or tls://HOST:PORT.",
    ),
    click.option("-j", "--workers", metavar="N", type=_COUNT, help="Threads or processes.  [default: one a core]"),
    click.option("--tile", metavar="N", type=_COUNT, help="Trace NxN squares.  [default: sized to be quick]"),
    click.option("--force", is_flag=True, help="Render again what is up to date."),
    click.option("--overwrite", is_flag=True, help="Replace your own files, and other inputs' or commands' outputs."),
    click.option("--json", "as_json", is_flag=True, help="Print a line of JSON for each frame to stdout."),
]


def batch_command(finder: Callable[..., JobFinder]) -> Callable[..., None]:
    """Makes the callback of a command that has a `paths` argument.

    `finder` gets the options that change the picture: `size`, `dither`, `palette`, `gamma`, `transparent` and the
    command's own. Those that were not given are None.
    """

    @functools.wraps(finder)
    def callback(paths: Sequence[Path], as_json: bool, **given: Any) -> None:
        settings, palette_file = settings_from(given)
        run(paths, finder(**given), settings, as_json, palette_file)

    return batch_options()(callback)


def batch_options(*left_out: str, **helps: str) -> Callable[[Any], Any]:
    """Adds the shared options. Both arguments name options as the callback does, to drop them or reword their help."""

    def decorate(callback: Any) -> Any:
        for option in reversed(_OPTIONS):
            option(callback)
        callback.__click_params__ = [each for each in callback.__click_params__ if each.name not in left_out]
        for each in callback.__click_params__:
            if each.name in helps:
                each.help = helps[each.name]
        return callback

    return decorate


def settings_from(given: dict[str, Any]) -> tuple[Settings, Path | None]:
    """Takes the batch's own options out of a command's. Also returns the palette's file, and leaves its colours."""
    settings = Settings(**{each.name: given.pop(each.name) for each in fields(Settings) if each.name in given})
    for entry in settings.formats:
        if "layout" in entry.takes and settings.layout is None:
            raise click.UsageError(f"format {entry.name} needs --layout, one of {', '.join(LAYOUTS)}.")
    given["palette"], palette_file = given["palette"]
    return settings, palette_file


def run(
    paths: Sequence[Path],
    find_jobs: JobFinder,
    settings: Settings,
    as_json: bool,
    palette_file: Path | None,
    combine: Callable[[list[Job]], list[Job]] = list,
) -> NoReturn:
    """Runs the batch and exits. `combine` may replace the jobs, once all are found."""
    from pipelines.batch.runner import run_batch

    found: list[Job | Skipped] = []
    unusable: dict[Path, PipelineError] = {}
    for path in paths:
        try:
            found += find_jobs(path, settings)
        except PipelineError as error:
            unusable[path] = error
    jobs = combine(distinct_jobs((job for job in found if isinstance(job, Job)), settings.formats))
    if palette_file:
        jobs = [replace(job, assets=(*job.assets, palette_file)) for job in jobs]
    with closing(BatchProgress(len(jobs), as_json)) as progress:
        for skipped in dict.fromkeys(entry for entry in found if isinstance(entry, Skipped)):
            progress.warn(skipped.path, f"passed over: {skipped.reason}")
        for path, cause in unusable.items():
            progress.reject(path, cause)
        run_batch(jobs, settings, progress)
    progress.summarise(len(jobs) + len(unusable))
    if progress.jack_classes:
        from hack_target.jack import commands_in

        show_jack_total(settings.output, [commands_in(path.read_text("ascii")) for path in progress.jack_classes])
    click.get_current_context().exit(1 if progress.failures else 0)
