"""The files that the `hack` commands write."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from pipelines.batch.ledger.destination import Destination

overwrite_option = click.option(
    "--overwrite", is_flag=True, help="Replace your own file, or the output of another command or input."
)


def destination(path: Path, source: Path, overwrite: bool, assets: Iterable[Path] = ()) -> "Destination":
    """Returns an output file that will belong to the running subcommand and its source."""
    from pipelines.batch.ledger.destination import Destination

    return Destination(path, f"hack {click.get_current_context().command.name}", source, overwrite, assets)
