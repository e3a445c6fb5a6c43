"""One output file that the user names, under the same rule and record as a batch's files."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from pipelines.batch.ledger.guard import Ledger, Owner
from pipelines.files.saving import check_writable


class Destination:
    """Checks a file at once, so that a `PipelineError` comes before the command does its work where possible.

    The record is that of the file's folder. Nothing is created before `write`.
    """

    def __init__(self, path: Path, command: str, source: Path, overwrite: bool, assets: Iterable[Path] = ()) -> None:
        self._inputs, self._overwrite = [source, *assets], overwrite
        check_writable(path, self._inputs)
        # A link stays a link, so the record is kept beside its target.
        self._path = Path(os.path.realpath(path)) if path.is_symlink() or ".." in path.parts else path
        self._owner = Owner(source, self._path.stem, command=command)
        with self._ledger() as ledger:
            ledger.check(self._path, "", self._owner)

    def write(self, content: bytes) -> None:
        digest = hashlib.sha256(content)
        with self._ledger() as ledger:
            ledger.check(self._path, digest.hexdigest(), self._owner, digest.digest())
            ledger.write(self._path, content, digest.hexdigest(), self._owner)

    def _ledger(self) -> Ledger:
        is_empty = self._path.is_file() and not self._path.stat().st_size  # as `mktemp` leaves one
        return Ledger(self._path.parent, self._overwrite or is_empty, self._inputs)
