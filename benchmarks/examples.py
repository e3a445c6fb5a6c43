"""The README's command, which renders `scenes/`, with an empty cache against a full one."""

from collections.abc import Iterator

from benchmarks.harness import SCENES, Figure, ratio
from benchmarks.processes import cache_after_first_run, first_run, render_seconds


def figures() -> Iterator[Figure]:
    with cache_after_first_run() as cache:
        full = min(render_seconds(SCENES, cache) for _ in range(2))
    yield ratio("scenes/, an empty cache against a full one", first_run()[1], full, at_most=1.6)
