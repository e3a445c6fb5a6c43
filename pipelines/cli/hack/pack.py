"""`vecfix hack pack`: a folder of pictures, fonts and tile maps as Jack classes that share their drawing code."""

from pathlib import Path

import click

from pipelines.cli.hack.options import destination, overwrite_option
from pipelines.cli.messages import show_jack_total, show_line, show_warning
from pipelines.cli.options import ANY_PATH, dither_option
from pipelines.limits import MAX_GLYPH_SIDE


@click.command()
@click.argument("folder", metavar="DIR", type=ANY_PATH)
@click.option("-o", "--output", metavar="DIR", type=ANY_PATH, default="out", help="Where to write.  [default: out]")
@dither_option
@click.option("--font-size", metavar="N", type=click.IntRange(1, MAX_GLYPH_SIDE), help="Pixels to a TTF font's em.")
@overwrite_option
def pack(folder: Path, output: Path, dither: str | None, font_size: int | None, overwrite: bool) -> None:
    """Make a Jack game's classes from a folder of pictures, fonts and tile maps.

    Each file becomes a class. Numbered pictures, such as coin-0.png and coin-1.png, are the frames of one.
    """
    from hack_target.jack import HEAP_BUDGET
    from hack_target.jack.pack import SHARED, shared_class
    from pipelines.cli.hack.pack_assets import PackReader

    own = PackReader(dither, font_size, show_warning).read(folder)
    shared = [shared_class(name) for name in SHARED if any(name in each.needs for each in own.values())]
    classes = {output / f"{each.name}.jack": each for each in (*own.values(), *shared)}
    files = [destination(path, folder, overwrite) for path in classes]
    for file, (path, each) in zip(files, classes.items(), strict=True):
        file.write(each.text.encode("ascii"))
        heap = f", and {each.heap_words:,} words of heap for each new()" * bool(each.heap_words)
        show_line(f"{path}: {each.vm_commands:,} VM commands{heap}")
    show_jack_total(output, [each.vm_commands for each in classes.values()])
    if (words := sum(each.heap_words for each in own.values())) > HEAP_BUDGET:
        show_warning(output, f"one of each takes {words:,} words of heap, where the OS leaves about {HEAP_BUDGET:,}")
