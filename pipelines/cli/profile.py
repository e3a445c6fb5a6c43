"""`vecfix profile`: where one frame's time goes, or one pixel's values."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pipelines.cli import options
from pipelines.errors import PipelineError

if TYPE_CHECKING:
    from pipelines.dither import Dither
    from pipelines.profiling.timing import Stopwatch
    from pipelines.profiling.work import Work
    from pipelines.runtime.program import Program


@click.command()
@options.scene_or_shader
@options.frame_option
@options.size_option
@options.set_option
@options.root_option
@click.option(
    "--engine", metavar="NAME", default="fused", callback=options.parse_engine, help="Which to time: fused or limbs."
)
@click.option(
    "--pixel", metavar="X,Y", callback=options.parse_pixel, help="Print this pixel's values, line by line, instead."
)
@click.option(
    "-o", "--output", metavar="DIR", type=options.ANY_PATH, default="out", help="For the heat map.  [default: out]"
)
@click.option("--overwrite", is_flag=True, help="Replace your own file, or another input's heat map.")
@click.option("--json", "as_json", is_flag=True, help="Print everything as one JSON object.")
def profile(
    source: Path,
    frame: int,
    size: tuple[int, int] | None,
    overrides: dict[str, Any],
    root: Path | None,
    engine: str,
    pixel: tuple[int, int] | None,
    output: Path,
    overwrite: bool,
    as_json: bool,
) -> None:
    """Find where a frame's time goes.

    Reports time by stage, operations by kind and by source line, what was hoisted and the share of live lanes, and
    writes a heat map of each pixel's operations.
    """
    from pipelines.api.inputs import open_frame
    from pipelines.batch.ledger import Ledger
    from pipelines.batch.scenes import finding_assets
    from pipelines.profiling.heat import save_heat_map
    from pipelines.profiling.report import report_text, summarise
    from pipelines.profiling.timing import Stopwatch

    watch = Stopwatch()
    overrides = options.with_choices(overrides, size=size, root=root)
    with finding_assets(source, overrides) as assets:
        program, dither = open_frame(source, frame, overrides, watch.stage)
    heading = {"source": click.format_filename(source), "frame": frame, "size": program.size}
    if pixel:
        _show_pixel(heading, program, *pixel, as_json)
        return
    work = _measure(heading["source"], program, dither, engine, watch)
    report = {**heading, "engine": engine, "seconds": watch.seconds, **summarise(work), "heat_map": None}
    heat_map = output / f"{source.stem}.heat.png"
    try:
        Ledger(output, inputs=assets).check_not_input(heat_map)
        save_heat_map(source, heat_map, work.heat, overwrite)
        report["heat_map"] = click.format_filename(heat_map)
    except PipelineError as error:
        raise PipelineError(f"{heading['source']}: {error}") from error
    finally:  # the figures are printed even if the picture cannot be written
        click.echo(json.dumps(report) if as_json else "\n".join(report_text(report)))


def _show_pixel(heading: dict[str, Any], program: "Program", x: int, y: int, as_json: bool) -> None:
    from pipelines.profiling.pixel import follow, pixel_text

    width, height = program.size
    if x >= width or y >= height:
        raise click.UsageError(f"--pixel {x},{y} is outside the frame, which ends at {width - 1},{height - 1}.")
    followed = heading | follow(program, x, y)
    click.echo(json.dumps(followed) if as_json else "\n".join(pixel_text(followed)))
    if followed["fault"]:
        raise PipelineError(f"{heading['source']}: pixel ({x}, {y}): {followed['fault']}")


def _measure(name: object, program: "Program", dither: "Dither", engine: str, watch: "Stopwatch") -> "Work":
    from pipelines.profiling.timing import time_frame
    from pipelines.profiling.work import measure
    from pipelines.runtime.scheduling import Threads
    from vecfix import FixError

    threads = Threads()
    try:
        work = measure(program, threads)  # first, as its wide bands find a fault soonest
        time_frame(watch, program, dither, engine, threads)
    except FixError as error:
        advice = "see the pixel's values with --pixel {1},{0}".format(*error.element)
        raise PipelineError(f"{name}: {error}\n  hint: {advice}") from error
    finally:
        threads.close(hurry=True)
    return work
