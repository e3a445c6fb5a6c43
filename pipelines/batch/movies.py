"""One job's open movie files, each written a frame at a time."""

from collections.abc import Iterator
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any

from pipelines.batch.jobs import Listener
from pipelines.batch.ledger import Ledger
from pipelines.batch.plans import Output, Plan
from pipelines.errors import PipelineError
from pipelines.export import Append


class MovieWriters:
    def __init__(self, ledger: Ledger, listener: Listener) -> None:
        self._ledger, self._listener = ledger, listener
        self._drafts: dict[Output, tuple[ExitStack, Append]] = {}
        self.failed: set[Output] = set()

    def append(self, plan: Plan, output: Output, frame: int, piece: Any) -> None:
        """Adds a piece; the last puts the file in place. A movie that has raised ignores its later pieces."""
        if output in self.failed:
            return
        try:
            draft, append = self._drafts.pop(output) if output in self._drafts else self._open(plan, output)
            with draft:
                append((frame, piece))
                if frame != plan.last:
                    self._drafts[output] = draft.pop_all(), append
        except Exception:
            self.failed.add(output)
            raise

    def abandon(self) -> None:
        while self._drafts:
            _, (draft, _) = self._drafts.popitem()
            with suppress(OSError, PipelineError):  # a full disk fails the last flush too
                draft.__exit__(GeneratorExit, GeneratorExit(), None)

    def _open(self, plan: Plan, output: Output) -> tuple[ExitStack, Append]:
        note, warn = partial(self._listener.note, plan.job.path), partial(self._listener.warn, plan.job.path)
        info = plan.movie_info(output)._replace(note=note, warn=warn)
        with ExitStack() as draft:
            file = draft.enter_context(self._ledger.writing(output.path, output.key, plan.owner))
            append = draft.enter_context(output.format.movie(file, info))
            return draft.pop_all(), _in_order(plan.frames(), append)


def _in_order(frames: Iterator[int], append: Append) -> Append:
    """Returns a function that takes each frame with its piece, in any order."""
    early: dict[int | None, Any] = {}
    due = next(frames, None)

    def take(numbered: tuple[int, Any]) -> None:
        nonlocal due
        early.update([numbered])
        while due in early:
            append(early.pop(due))
            due = next(frames, None)

    return take
