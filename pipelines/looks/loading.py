"""Traces a look's file, a user's or our own, with a shader's limits and error messages."""

import functools
import hashlib
import inspect
import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from pipelines.image.filters import Filter, Planes
from pipelines.image.looks import Look
from pipelines.looks.style import Style
from pipelines.shaders.inputs import files_opened
from pipelines.shaders.loading import run_file
from pipelines.shaders.mistakes import ShaderError, ShaderFault
from pipelines.shaders.pixel import Pixel
from pipelines.shaders.tracing import as_light, definition_of, split_alpha, traced_within_limits
from vecfix import Fix, FixError, cache, tree

_SOURCE = cache.package_digest(__name__)


def load_look(path: str | os.PathLike[str]) -> Look:
    """Runs the file and traces its `look`. The result is a value for a scene's key `look`. Raises `ShaderError`."""
    path = Path(path)
    if path.suffix.lower() != ".py" or os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a long name)
        raise ShaderError(f"{path}: a look of your own is a .py file")
    with files_opened() as files, run_file(path) as module:
        look = _look_of(vars(module), str(path))
    return replace(look, filter=_UsersFilter(**vars(look.filter)), files=(path, *files))


@functools.cache
def built_in(name: str, last: str = "look") -> Look:
    """Returns one of our own looks, as far as the pass named `last`. Its trace is kept on disk."""
    recipe = cache.digest(_SOURCE, __file__, np.__version__, name, last)
    return cache.kept(recipe, lambda: _look_of(vars(import_module(f"{__package__}.{name}")), name, last))


def _look_of(variables: Mapping[str, Any], file: str, last: str = "look") -> Look:
    look, passes = variables.get("look"), variables.get("PASSES", ())
    if not callable(look):
        raise ShaderError(f"{file}: no function named look; write def look(pixel, planes): and return the light")
    if not (isinstance(passes, tuple | list) and all(map(inspect.isfunction, passes))):
        raise ShaderError(f"{file}: PASSES must be a list of functions, each written as look is")
    functions = {each.__name__: each for each in passes} | {"look": look}
    if len(functions) <= len(passes) or functions.keys() & Planes.RESERVED:
        raise ShaderError(f"{file}: each of PASSES gives a plane, so it needs a name that no other plane has")

    def trace(name: str, body: Callable[..., Any], *stand_ins: Any) -> Any:
        return traced_within_limits(body, stand_ins, functions[name])

    names = list(functions)[: list(functions).index(last) + 1]
    bodies = {name: partial(_drawn if name == "look" else _called, functions[name]) for name in names}
    traced, is_dithered = Filter.of(bodies, Style.blank(), trace), bool(variables.get("DITHERED", True))
    digest = hashlib.sha256(repr((is_dithered, [each.graph.digest for each in traced.passes])).encode())
    for table in (table for each in traced.passes for table in each.values):
        digest.update(repr(table.shape).encode() + np.ascontiguousarray(table, "<i4").tobytes())
    return Look(traced, is_dithered, any(_arity(each) > 2 for each in functions.values()), digest.hexdigest())


def _arity(function: Callable[..., Any]) -> int:
    """Counts the arguments that must be given."""
    return sum(each.default is each.empty for each in inspect.signature(function).parameters.values())


def _called(function: Callable[..., Any], place: Any, size: Any, planes: Planes, style: Style) -> Any:
    count = _arity(function)
    if count < 2:
        raise ShaderError.at(definition_of(function), "a look takes a pixel and its planes; write (pixel, planes)")
    result = function(*(Pixel.at(place, size, style.clock), planes, style)[:count])
    if result is None:
        raise ShaderError.at(definition_of(function), "this function returned None: is a `return` missing?")
    return result


def _drawn(function: Callable[..., Any], place: Any, size: Any, planes: Planes, style: Style) -> Any:
    """Returns the light and the alpha, which is negative if the look leaves that to the frame."""
    result = _called(function, place, size, planes, style)
    light, alpha = split_alpha(result)
    return tree.values_in(as_light(light, definition_of(function))), Fix(-1 if light is result else alpha)


class _UsersFilter(Filter):
    """Makes each fault point at the user's line."""

    def run(self, *args: Any, **kwargs: Any) -> Any:
        try:
            return super().run(*args, **kwargs)
        except FixError as error:
            raise ShaderFault.of(error) from None
