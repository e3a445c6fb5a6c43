"""Chooses between a tracer's general kernel, which draws any world, and a special one with only the code it needs.

Both give the same bits. The general one is slower, but is compiled only once.
"""

import math
import os
import pickle
import threading
from collections import Counter
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import partial
from typing import Any
from weakref import WeakSet

from pipelines.image.denoising import GUIDES
from pipelines.runtime.finish import Finish
from pipelines.runtime.program import ANY_PIXEL, Program
from pipelines.runtime.scheduling import CPU_COUNT
from pipelines.world import World
from vecfix import cache, tree
from vecfix.graph import Graph
from vecfix.kernels import Kernel

# Over this many rays on each core, a special kernel saves about the time that it takes to compile.
_REPAYING_RAYS = 2_000_000
_MOST_CORES = 8

_chosen = WeakSet[Graph]()  # the special kernels that are compiled, or soon will be
_started: set[Hashable] = set()  # by `_compile_later`
_rays_drawn = Counter[Hashable]()  # by the general kernel, for each special one that it has stood in for


@dataclass(frozen=True)
class Tracer:
    kernel: Kernel[Any]
    arguments: Callable[[World, tuple[str, ...], Finish], tuple[Any, ...]]  # of the kernel, after the pixel

    def special(self, world: World, planes: tuple[str, ...], finish: Finish) -> Program:
        return self._bound(world, self.arguments(world, planes, finish))

    def general(self, world: World, planes: tuple[str, ...], finish: Finish) -> Program:
        program = self._bound(world, self.arguments(world.general(), planes, finish))
        return program.with_only([*planes, *(GUIDES if finish.denoise else ())], world.animation.is_color)

    def soonest(self, world: World, planes: tuple[str, ...], finish: Finish, frames: int) -> Program:
        """Returns the program with which `fused` should be first to finish this many frames like this one.

        0 stands for the window, where nobody should wait, and where any edit may come next.
        """
        arguments, rays = self.arguments(world, planes, finish), _rays(world)
        special, call = partial(self._bound, world, arguments), self.kernel.bind_if_traced(*ANY_PIXEL, *arguments)
        program = call and Program.of_call(call, world.camera.size)
        enough = _REPAYING_RAYS * min(CPU_COUNT, _MOST_CORES)
        if (
            (program and (program.graph in _chosen or program.is_compiled))
            or self._is_first_use()
            or rays * frames >= enough
            or os.environ.get("VECFIX_SPECIALISE") == "1"
        ):
            program = program or special()
            _chosen.add(program.graph)
            if not frames:
                _compile_later(self.kernel, special, partial(self.general, world, planes, finish))
            return program
        key = self.kernel, tree.signature(arguments)
        _rays_drawn[key] += rays
        if _rays_drawn[key] >= enough:  # More came than was known of.
            _compile_later(key, special)
        return self.general(world, planes, finish)

    def _bound(self, world: World, arguments: tuple[Any, ...]) -> Program:
        return Program.of(self.kernel.bind, world.camera.size, *arguments)

    def _is_first_use(self) -> bool:
        """Returns True once for each cache. A first picture need not wait for all the features that it lacks."""
        mark = "used", self.arguments.__module__, cache.package_digest(__name__)
        if is_first := not cache.load(mark):
            cache.save(mark, pickle.dumps(True))
        return is_first


def _compile_later(key: Hashable, *programs: Callable[[], Program]) -> None:
    """Traces and compiles them in order on another thread, once for each key."""

    def compile_all() -> None:
        for program in programs:
            program().compile()

    if key not in _started:
        _started.add(key)
        threading.Thread(target=compile_all, name="vecfix-compiler").start()


def _rays(world: World) -> int:
    """Roughly counts the rays in a frame."""
    bounces = 2 if world.sampling.is_path_traced or world.uses("glass") else 1
    return math.prod(world.camera.size) * world.sampling.samples * bounces * max(len(world.lights) - 1, 2)
