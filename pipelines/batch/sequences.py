"""The numbered frame files that an animation's earlier runs left. A sequence is those with one suffix."""

import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from pipelines.batch.ledger import Ledger, Owner
from pipelines.export.names import frame_name, split_frame_name


class Sequences:
    def __init__(self, ledger: Ledger, owner: Owner, frames: int, suffixes: Collection[str]) -> None:
        """`suffixes` are those of the sequences that this run writes."""
        self._ledger, self._owner, self._frames, self._suffixes = ledger, owner, frames, suffixes

    def renumber(self, note: Callable[[str], None], warn: Callable[[str], None]) -> None:
        """Pads the old frames' names as the new ones are."""
        left = []
        with _reporting(note, "renamed", "old frame") as renamed:
            for path, number, suffix in self._files():
                name = frame_name(number, self._frames) + suffix
                # A sequence that is not being written may still be long, so it never loses a digit.
                if name != path.name and (suffix in self._suffixes or len(name) > len(path.name)):
                    if self._ledger.rename(path, path.with_name(name), self._owner):
                        renamed.append(path.with_name(name))
                    elif os.path.lexists(path):
                        left.append(path)
        if left:
            warn(f"did not rename {_listing(left, 'old frame')}; edited, not this input's, or the new name is taken")

    def remove_surplus(self, note: Callable[[str], None]) -> None:
        """After a complete run, removes the frames that it did not write from the sequences that it wrote."""
        with _reporting(note, "removed", "surplus frame") as removed:
            for path, number, suffix in self._files():
                is_written = number < self._frames and path.name == frame_name(number, self._frames) + suffix
                if suffix in self._suffixes and not is_written and self._ledger.remove(path, self._owner):
                    removed.append(path)

    def _files(self) -> Iterator[tuple[Path, int, str]]:
        """Yields each recorded frame's path, number and suffix. A still yields none, so it touches no frame."""
        for path in self._ledger.recorded_in(self._owner.stem) if self._frames > 1 else ():
            if parts := split_frame_name(path.name):
                yield path, *parts


@contextmanager
def _reporting(note: Callable[[str], None], verb: str, kind: str) -> Iterator[list[Path]]:
    """Gives a list whose files are reported when the block ends, even by an error or Ctrl-C."""
    paths: list[Path] = []
    try:
        yield paths
    finally:
        if paths:
            note(f"{verb} {_listing(paths, kind)}")


def _listing(paths: list[Path], kind: str) -> str:
    """Returns text such as "3 surplus frame files: out/a/0002.png to 0004.png"."""
    first, *rest = sorted(paths, key=lambda path: split_frame_name(path.name) or ())
    return f"{len(paths):,} {kind} files: {first} to {rest[-1].name}" if rest else f"1 {kind} file: {first}"
