"""The example scenes and the files that they use."""

import os
from collections.abc import Iterator
from pathlib import Path

from pipelines.errors import PipelineError
from pipelines.files.saving import cause_of

_IN_WHEEL = Path(__file__).parents[1] / "example-scenes"
_IN_CHECKOUT = Path(__file__).parents[2] / "scenes"
ROOT = _IN_WHEEL if _IN_WHEEL.is_dir() else _IN_CHECKOUT


def examples() -> Iterator[tuple[Path, bytes]]:
    """Yields the relative path and content of each file."""
    for path in sorted(ROOT.rglob("*")):
        relative = path.relative_to(ROOT)
        if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in relative.parts):
            yield relative, path.read_bytes()


def write_new(path: Path, content: bytes) -> bool:
    """Creates a file and the folders above it. Returns False if the name is taken, even by a broken link."""
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if os.path.lexists(path):
            return False
        file = path.open("xb")
        try:
            with file:
                file.write(content)
        except BaseException:
            path.unlink()  # or the next run would keep the partial file, as the user's own
            raise
    except OSError as error:
        raise PipelineError(f"cannot write {path}: {cause_of(error, path)}") from error
    return True
